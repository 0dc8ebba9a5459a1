"""Python's own values for the options that the command line takes as text."""

import math
from collections.abc import Callable, Mapping
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np

from ._errors import InputError
from ._frames import is_missing, name_of

# The units of a duration, each with its nanoseconds.
_UNITS = {
    "h": 3600 * 10**9,
    "min": 60 * 10**9,
    "s": 10**9,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
}


def as_list(value: Any) -> list[Any]:
    """The items of a list, of which one may stand alone."""
    if isinstance(value, list | tuple | range):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if np.ndim(value) == 1 else [value]


def _duration(value: Any) -> str:
    if isinstance(value, timedelta | np.timedelta64):
        # The subclass in pandas has nanoseconds too.
        exact = (
            value.to_numpy() if hasattr(value, "to_numpy") else np.timedelta64(value)
        )
        nanoseconds = int(exact.astype("timedelta64[ns]").astype(np.int64))
        unit = next(unit for unit, size in _UNITS.items() if nanoseconds % size == 0)
        return f"{nanoseconds // _UNITS[unit]}{unit}"
    return "forever" if value == math.inf else str(value)


def _conditions(value: Any) -> list[Any]:
    """`{"site": ["n", "s"]}` is `site=n` and `site=s`."""
    if not isinstance(value, Mapping):
        conditions = as_list(value)
        if not all(isinstance(condition, str) for condition in conditions):
            raise InputError(
                '`where=` must be a dict by column, or text as in "site=n"'
            )
        return conditions

    conditions = []
    for label, wanted in value.items():
        cells = as_list(wanted)
        if not cells:
            raise InputError(f"`where=` has no value for `{name_of(label)}`")
        for cell in cells:
            conditions += [f"{name_of(label)}={text}" for text in _spellings(cell)]
    return conditions


def _spellings(cell: Any) -> list[str]:
    """What a table may hold for a value. Its cells are compared as text."""
    if is_missing(cell):
        return [""]
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[us]").item()
    if not isinstance(cell, datetime):
        return [str(cell)]

    spellings = [str(cell), cell.isoformat()]
    if cell.time() == time() and cell.tzinfo is None:
        spellings.append(str(cell.date()))
    return spellings


def _texts(value: Any) -> list[str]:
    return [str(item) for item in as_list(value)]


SPELLINGS: dict[str, Callable[[Any], Any]] = {
    "hold": _duration,
    "issued_every": _duration,
    "known_after": _duration,
    "missing": _texts,
    "period": _duration,
    "sheet": str,
    "where": _conditions,
}
