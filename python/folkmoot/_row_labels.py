"""What labels the rows of a result that came from a frame."""

from collections.abc import Mapping
from datetime import datetime
from importlib import import_module
from typing import Any

from numpy.typing import NDArray

from . import _native
from ._frames import library_of

# With these, the result has rows of its own, even if they are as many as the table's.
_CHANGE_THE_ROWS = ("long", "period", "where", "sort")


def row_labels(table: Any, options: Mapping[str, Any], held: _native.Results) -> Any:
    """A pandas index or a Polars time column, or None if text must stand in."""
    library = library_of(table)
    lines_up = not any(options.get(key) for key in _CHANGE_THE_ROWS)
    if library == "pandas" and lines_up:
        return table.index

    files = [name for name in held.names() if name.endswith(".csv")]
    if library not in ("pandas", "polars") or not files:
        return None
    (name,) = dict(held.columns(files[0])).get("time", [None])
    if name is None or name in options.get("ignore", []):
        return None

    if library == "pandas":
        return _pandas_times(table, name, held.array(files[0], "time")[:, 0])
    if name not in table.columns:
        return None
    if lines_up:
        return table[name]
    return _polars_times(table[name], held.array(files[0], "time")[:, 0])


def _pandas_times(table: Any, name: str, texts: NDArray[Any]) -> Any:
    """The result's times in the type of the table's, if those are timestamps."""
    if name in table.columns:
        source = table[name]
    elif name in table.index.names:
        source = table.index.get_level_values(name)
    else:
        source = table.index
    if source.ndim != 1 or source.dtype.kind != "M":
        return None

    pandas = import_module("pandas")
    kind = pandas.DatetimeIndex(source[:0])
    try:
        times = pandas.to_datetime(texts, format="ISO8601", utc=True)
    except ValueError:
        return None
    return times.tz_convert(kind.tz).as_unit(kind.unit).rename(name)


def _polars_times(source: Any, texts: NDArray[Any]) -> Any:
    polars = import_module("polars")
    if source.dtype not in (polars.Date, polars.Datetime):
        return None
    try:
        times = [datetime.fromisoformat(text) if text else None for text in texts]
    except ValueError:
        return None

    series = polars.Series(source.name, times)
    is_whole_days = all(text == "" or len(text) == len("2024-01-31") for text in texts)
    if source.dtype == polars.Date and not is_whole_days:
        return series
    return series.cast(source.dtype)
