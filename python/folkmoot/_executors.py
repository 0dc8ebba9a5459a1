"""Spreads a simulation's trials over a `concurrent.futures` executor."""

from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Executor, wait

from . import _native

_POLL_SECONDS = 0.1


def run_trials(order: bytes, start: int, end: int) -> bytes:
    """One task. The order holds the whole study, so a worker needs no files."""
    return _native.run_trials(order, start, end)


def spread(
    executor: Executor, order: bytes, ranges: list[tuple[int, int]]
) -> Generator[bytes | None, None, None]:
    """Gives each range's counts as they come. Closing it cancels the rest."""
    pending = {executor.submit(run_trials, order, start, end) for start, end in ranges}
    try:
        while pending:
            done, pending = wait(pending, _POLL_SECONDS, return_when=FIRST_COMPLETED)
            for future in done:
                yield future.result()
            if not done:
                # This gives the caller a turn, in which it can stop.
                yield None
    finally:
        for future in pending:
            future.cancel()
