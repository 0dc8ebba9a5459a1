"""From a result's columns to pandas and Polars, which are imported only when used."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class NamedArray(NamedTuple):
    """One column of a result table."""

    name: str
    values: NDArray[Any]


def polars_frame(columns: list[NamedArray], labels: Any = None) -> Any:
    """The columns, after the input's time column if that is given as `labels`."""
    polars = import_module("polars")
    series = [] if labels is None else [labels]
    for name, values in columns:
        if values.dtype == object:
            # Polars takes a list of strings as text, but an array of them as objects.
            series.append(polars.Series(name, values.tolist(), polars.String))
        else:
            series.append(polars.Series(name, values, nan_to_null=True))
    return polars.DataFrame(series)


def pandas_frame(columns: list[NamedArray], labels: Any = None) -> Any:
    """The columns, with `labels` as their index if that is given."""
    pandas = import_module("pandas")

    # Two columns may have one name, so they go in by number and are named afterwards.
    by_number = {number: column.values for number, column in enumerate(columns)}
    frame = pandas.DataFrame(by_number, index=labels)
    return frame.set_axis([column.name for column in columns], axis=1)


def pandas_index(time: NamedArray) -> Any:
    """An index from a result's column of times."""
    times = time.values

    # Times are text, but a table that had none has its rows counted as `step`.
    if time.name == "step" and all(step.isdigit() for step in times):
        times = times.astype(np.int64)
    return import_module("pandas").Index(times, name=time.name)
