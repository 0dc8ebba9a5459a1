"""From pandas, Polars and NumPy to the columns that the Rust code takes.

Only NumPy is imported.
"""

from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

TIME_NAMES = ("time", "date", "datetime", "timestamp", "step")
_LIBRARIES = ("pandas", "polars", "networkx", "scipy")


class Column(NamedTuple):
    """Numbers are float64, and integers int64. Times are int64 microseconds since 1970.

    Text is a list, in which None is missing and any other item is read as its `str`.
    """

    name: str
    kind: Literal["numbers", "integers", "times", "text"]
    values: NDArray[Any] | list[Any]


def library_of(value: object) -> str:
    """The library that defines a value's class or one of its bases, if we know it."""
    for base in type(value).__mro__:
        package = base.__module__.partition(".")[0]
        if package in _LIBRARIES:
            return package
    return ""


def to_array(values: Any) -> NDArray[Any]:
    """A column as an array, in which a missing value is NaN, NaT or None."""
    library = library_of(values)
    if library == "pandas" and not isinstance(values.dtype, np.dtype):
        values = _from_extension_type(values)
    elif library == "polars":
        values = values.to_numpy()
    elif np.ma.isMaskedArray(values):
        missing: Any = np.nan if values.dtype.kind in "fiub" else None
        values = np.where(np.ma.getmaskarray(values), missing, values.data)
    elif isinstance(values, list | tuple):
        # Among strings, NumPy would turn None and the numbers into text too.
        if any(isinstance(value, str) for value in values):
            values = np.array(values, dtype=object)
    return np.asarray(values)


def _from_extension_type(values: Any) -> Any:
    """A pandas column whose type is not one of NumPy's."""
    dtype = values.dtype
    if dtype.kind == "f" or (dtype.kind in "iu" and values.hasnans):
        return values.to_numpy(dtype=float, na_value=np.nan)
    if dtype.kind in "iu":
        return values.to_numpy()
    if getattr(dtype, "tz", None) is not None:
        return values.to_numpy(dtype="datetime64[us]")
    if getattr(dtype, "storage", None) == "python":
        return values.to_numpy(dtype=object, na_value=None)

    # Labels repeat, so each is converted once. A missing one has the code -1, which
    # picks the None at the end.
    codes, distinct = values.factorize()
    return np.append(distinct.astype(object).to_numpy(), [None])[codes]


def to_numbers(values: Any) -> NDArray[np.float64]:
    """Any array-like as float64, with NaN for what is missing."""
    try:
        # A stepwise loop comes here at every step, so the common types go first.
        if type(values) is np.ndarray or type(values) is list:
            return np.asarray(values, dtype=np.float64)
        if library_of(values) == "pandas":
            with_nan = values.astype(object).where(values.notna(), np.nan)
            return np.asarray(with_nan, dtype=np.float64)
        return np.asarray(to_array(values), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"expected numbers, with NaN or None for those missing: {error}"
        ) from None


def column(label: object, values: Any) -> Column:
    """One column in the form that suits its type. A label (a, b) is the name `a:b`."""
    name = ":".join(map(str, label)) if isinstance(label, tuple) else str(label)
    array = to_array(values)
    if array.ndim != 1:
        raise InputError(
            f"column `{name}` must have one dimension, not the shape {array.shape}"
        )

    kind = array.dtype.kind
    if kind == "f":
        return Column(name, "numbers", array.astype(np.float64, copy=False))
    if kind in "iu" and array.dtype != np.uint64:
        return Column(name, "integers", array.astype(np.int64, copy=False))
    if kind == "M":
        microseconds = array.astype("datetime64[us]", copy=False).view(np.int64)
        return Column(name, "times", microseconds)
    if kind in "mS":
        # As Python's own objects, durations could be bare counts, and bytes read b'..'.
        array = array.astype(str)
    return Column(name, "text", array.tolist())


def columns_of(
    table: Any,
    names: Collection[object] | None,
    wanted: Collection[str],
    has_time: bool,
) -> list[Column]:
    """A table's columns. `names` are for a plain array.

    A pandas index adds the levels whose names in lower case are `wanted`, and its time
    unless the options name a time column, as `has_time` says.
    """
    library = library_of(table)
    if library == "pandas" and hasattr(table, "columns"):
        own = [column(name, values) for name, values in table.items()]
        taken = {each.name.lower() for each in own}
        return _index_columns(table.index, taken, wanted, has_time) + own
    if library == "polars" and hasattr(table, "get_columns"):
        return [column(series.name, series) for series in table.get_columns()]
    if isinstance(table, Mapping):
        return [column(name, values) for name, values in table.items()]
    return _array_columns(table, names)


def _array_columns(table: Any, names: Collection[object] | None) -> list[Column]:
    array = np.asanyarray(table)
    if array.dtype.names:
        return [column(name, array[name]) for name in array.dtype.names]

    if array.ndim == 3:
        rows, agents, hypotheses = array.shape
        names = names or list(np.ndindex(agents, hypotheses))
        array = array.reshape(rows, agents * hypotheses)
    if array.ndim != 2:
        raise InputError(
            "a table must be a path, a frame, a dict of columns or a 2-D array, not "
            f"this {type(table).__name__}"
        )

    width = array.shape[1]
    if names is None:
        names = range(width)
    if len(names) != width:
        raise InputError(
            f"`columns=` has {len(names)} names, and the array has {width} columns"
        )
    return [column(name, values) for name, values in zip(names, array.T, strict=True)]


def _index_columns(
    index: Any, taken: set[str], wanted: Collection[str], has_time: bool
) -> list[Column]:
    has_time = has_time or any(name in taken for name in TIME_NAMES)
    found = []
    for level, name in enumerate(index.names):
        values = index.get_level_values(level)
        folded = str(name).lower()
        has_time_name = folded in TIME_NAMES
        if name is not None and folded in wanted and folded not in taken:
            found.append(column(name, values))
        elif not has_time and (has_time_name or _holds_dates(values)):
            found.append(column(name if has_time_name else "time", values))
            has_time = True
    return found


def _holds_dates(level: Any) -> bool:
    is_period = str(level.dtype).startswith("period")
    return bool(level.dtype.kind == "M" or is_period or level.inferred_type == "date")
