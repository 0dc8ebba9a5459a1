"""From pandas, Polars and NumPy to the columns that the Rust code reads. Only NumPy is imported."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

TIME_NAMES = ("time", "date", "datetime", "timestamp", "step")


class Column(NamedTuple):
    """`kind` is numbers (float64), integers (int64), times (int64 microseconds since 1970) or text (a list)."""

    name: str
    kind: str
    values: NDArray[Any] | list[Any]


def library_of(value: object) -> str:
    """The package that defines a value's class, or the nearest of its bases that one of these does."""
    packages = (base.__module__.partition(".")[0] for base in type(value).__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "networkx", "scipy")), "")


def to_array(values: Any) -> NDArray[Any]:
    """A column as an array, in which a missing value is NaN, NaT or None."""
    if library_of(values) == "pandas" and not isinstance(values.dtype, np.dtype):
        if values.dtype.kind == "f" or (values.dtype.kind in "iu" and values.hasnans):
            values = values.to_numpy(dtype=float, na_value=np.nan)
        elif values.dtype.kind in "iu":
            values = values.to_numpy()
        elif getattr(values.dtype, "tz", None) is not None:
            values = values.to_numpy(dtype="datetime64[us]")
        elif getattr(values.dtype, "storage", None) == "python":
            values = values.to_numpy(dtype=object, na_value=None)
        else:
            # Labels repeat, and a missing one has the code -1.
            codes, distinct = values.factorize()
            values = np.append(distinct.astype(object).to_numpy(), [None])[codes]
    elif library_of(values) == "polars":
        values = values.to_numpy()
    elif np.ma.isMaskedArray(values):
        values = np.where(np.ma.getmaskarray(values), np.nan if values.dtype.kind in "fiub" else None, values.data)  # type: ignore[arg-type]
    elif isinstance(values, list | tuple) and any(isinstance(value, str) for value in values):
        values = np.array(values, dtype=object)
    return np.asarray(values)


def to_numbers(values: Any) -> NDArray[np.float64]:
    """Any array-like as float64, with NaN for what is missing."""
    try:
        if type(values) is np.ndarray or type(values) is list:
            return np.asarray(values, dtype=np.float64)
        if library_of(values) == "pandas":
            return np.asarray(values.astype(object).where(values.notna(), np.nan), dtype=np.float64)
        return np.asarray(to_array(values), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"expected numbers, with NaN or None for those missing: {error}") from None


def column(name: object, values: Any) -> Column:
    """One column in the form that suits its type."""
    label, array = ":".join(map(str, name)) if isinstance(name, tuple) else str(name), to_array(values)
    if array.ndim != 1:
        raise InputError(f"column `{label}` must have one dimension, not the shape {array.shape}")
    if array.dtype.kind == "f":
        return Column(label, "numbers", array.astype(np.float64, copy=False))
    if array.dtype.kind in "iu" and array.dtype != np.uint64:
        return Column(label, "integers", array.astype(np.int64, copy=False))
    if array.dtype.kind == "M":
        return Column(label, "times", array.astype("datetime64[us]", copy=False).view(np.int64))
    return Column(label, "text", (array.astype(str) if array.dtype.kind in "mS" else array).tolist())


def columns_of(table: Any, names: Collection[object] | None, wanted: Collection[str], has_time: bool) -> list[Column]:
    """A table's columns. `names` are for a plain array. A pandas index adds its time and `wanted` levels."""
    if library_of(table) == "pandas" and hasattr(table, "columns"):
        own = [column(name, values) for name, values in table.items()]
        return _index_columns(table.index, {each.name.lower() for each in own}, wanted, has_time) + own
    if library_of(table) == "polars" and hasattr(table, "get_columns"):
        return [column(series.name, series) for series in table.get_columns()]
    if isinstance(table, Mapping):
        return [column(name, values) for name, values in table.items()]
    array = np.asanyarray(table)
    if array.dtype.names:
        return [column(name, array[name]) for name in array.dtype.names]
    if array.ndim == 3:
        names = names or [
            (agent, hypothesis) for agent in range(array.shape[1]) for hypothesis in range(array.shape[2])
        ]
        array = array.reshape(len(array), array.shape[1] * array.shape[2])
    if array.ndim != 2:
        raise InputError(
            f"a table must be a path, a frame, a dict of columns or a 2-D array, not this {type(table).__name__}"
        )
    if names is not None and len(names) != array.shape[1]:
        raise InputError(f"`columns` has {len(names)} names, and the array has {array.shape[1]} columns")
    return [
        column(name, values)
        for name, values in zip(range(array.shape[1]) if names is None else names, array.T, strict=True)
    ]


def _index_columns(index: Any, taken: set[str], wanted: Collection[str], has_time: bool) -> list[Column]:
    found, has_time = [], has_time or any(name in taken for name in TIME_NAMES)
    for level, name in enumerate(index.names):
        values, folded = index.get_level_values(level), str(name).lower()
        dated = values.dtype.kind == "M" or str(values.dtype).startswith("period") or values.inferred_type == "date"
        if name is not None and folded in wanted and folded not in taken:
            found.append(column(name, values))
        elif not has_time and (dated or folded in TIME_NAMES):
            found.append(column(name if folded in TIME_NAMES else "time", values))
            has_time = True
    return found
