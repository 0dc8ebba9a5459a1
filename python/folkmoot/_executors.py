"""Spreads a simulation's trials over a `concurrent.futures` executor."""

from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Executor, wait

from . import _native


def run_trials(order: bytes, start: int, end: int) -> bytes:
    """One task. The order holds the whole study, so a worker needs Folkmoot and no files."""
    return _native.run_trials(order, start, end)


def spread(executor: Executor, order: bytes, ranges: list[tuple[int, int]]) -> Generator[bytes | None, None, None]:
    """Gives each range's counts as they come, and None meanwhile. Closing it cancels the rest."""
    pending = {executor.submit(run_trials, order, start, end) for start, end in ranges}
    try:
        while pending:
            done, pending = wait(pending, timeout=0.1, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done) if done else [None]
    finally:
        for future in pending:
            future.cancel()
