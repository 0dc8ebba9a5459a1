"""A progress bar for terminals and notebooks."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Show: TypeAlias = Callable[[int, int | None], object]

_WIDTH = 30
_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(command: str, wanted: bool | Show | None) -> Iterator[Show | None]:
    """What to call with the work done and all the work. The bar appears only if a call takes a moment."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not isinstance(wanted, bool) or not wanted:
        yield wanted or None
        return
    began, shown = time.monotonic(), ""

    def show(done: int, total: int | None) -> None:
        nonlocal shown
        seconds, share = time.monotonic() - began, min(done / total, 1) if total else None
        bar = "" if share is None else f" [{'#' * round(_WIDTH * share):<{_WIDTH}}] {share:4.0%}"
        if seconds > _QUIET_SECONDS and (line := f"{command}{bar} {seconds:.0f} s") != shown:
            print(f"\r{line:<{len(shown)}}", end="", file=sys.stderr, flush=True)
            shown = line

    try:
        yield show
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
