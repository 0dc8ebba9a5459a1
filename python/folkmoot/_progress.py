"""A progress bar for terminals and notebooks."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

# It is called with the work done, and all the work if that is known.
Show: TypeAlias = Callable[[int, int | None], object]

_WIDTH = 30
_QUIET_SECONDS = 0.5


class _Bar:
    """One line on standard error, which appears only if a call takes a moment."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._began = time.monotonic()
        self._shown = ""

    def show(self, done: int, total: int | None) -> None:
        seconds = time.monotonic() - self._began
        if seconds <= _QUIET_SECONDS:
            return

        line = self._command
        if total:
            share = min(done / total, 1)
            filled = "#" * round(_WIDTH * share)
            line += f" [{filled.ljust(_WIDTH)}] {share:4.0%}"
        line += f" {seconds:.0f} s"

        if line != self._shown:
            # The padding covers what is left of a longer line.
            _write("\r" + line.ljust(len(self._shown)))
            self._shown = line

    def clear(self) -> None:
        if self._shown:
            _write("\r" + " " * len(self._shown) + "\r")


def _write(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def _someone_is_watching() -> bool:
    in_notebook = "ipykernel" in sys.modules
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress_bar(command: str, wanted: bool | Show | None) -> Iterator[Show | None]:
    """What to call with the progress, given a call's `progress` argument."""
    if wanted is None:
        wanted = _someone_is_watching()

    if wanted is True:
        bar = _Bar(command)
        try:
            yield bar.show
        finally:
            bar.clear()
    elif wanted:
        yield wanted
    else:
        yield None
