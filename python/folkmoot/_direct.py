"""Forecasts and decisions from a table of floats. All else waits until asked for.

The rest of the result needs the table as it was, so Rust copies it on a second thread.
Anything unusual, an error included, is left to the whole job, which explains it.
"""

import os
from collections.abc import Callable, Mapping
from copy import deepcopy
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native, _spare
from ._arguments import Arguments
from ._beside import may_hold_copy
from ._errors import InputError
from ._evidence import Evidence, evidence_names
from ._frames import Column, has_index, index_columns, library_of, name_of
from ._progress import progress_bar
from ._results import Result
from ._tables import is_path

# The keywords that leave the rows as they are, and write nothing.
_COMMON = {"table", "columns", "no_report", "progress"}
_FORECASTING = _COMMON | {
    *("outcome", "rule", "signal", "loss", "eta", "alpha", "loss_bound", "horizon"),
    *("no_correction", "keep_outliers", "interval"),
}
_DETECTING = _COMMON | {
    *("model", "evidence", "graph", "directed", "weights", "perron", "seed"),
    *("fusion", "exchanges", "switch_rate", "delta", "classic"),
}
# Rows that are closer in time may count as issued together.
_LEAST_STEP = np.timedelta64(1, "ms")
# Fewer numbers are copied sooner than pandas can tell whether that is needed.
_WORTH_ASKING = 100_000


class Numbers(NamedTuple):
    """A table of floats, as the Rust code takes it."""

    # They lie row after row, or column after column.
    values: NDArray[np.float64]
    # An array of the same layout for Rust to fill, unless the values are a copy.
    copy: NDArray[np.float64] | None
    names: list[str]
    # The first rows of an index of times, if there is one.
    times: list[Column]


class Answer(NamedTuple):
    """The part of a result that is known."""

    # Its attributes, by name.
    known: dict[str, Any]
    # Gives arguments for the whole job, which the caller can no longer change.
    arguments: Callable[[], dict[str, Any]]


def answer(command: str, given: Mapping[str, Any]) -> Answer | None:
    """The forecasts or the decisions, or None if the call needs the whole job."""
    options = {
        key: value
        for key, value in given.items()
        if value is not None and value is not False
    }
    keywords = _FORECASTING if command == "forecast" else _DETECTING
    has_own_bar = callable(options.get("progress"))
    if not options.keys() <= keywords or has_own_bar or "table" not in options:
        return None
    options["progress"] = given.get("progress")

    try:
        return _forecast(options) if command == "forecast" else _detect(options)
    except InputError:
        return None


def _forecast(options: dict[str, Any]) -> Answer | None:
    table = options.pop("table")
    outcome = options.pop("outcome", None)
    is_label = isinstance(outcome, str | int)
    outcomes = None if is_label else outcome

    is_taken_out = is_label and _is_best_taken_out(outcome, table)
    if is_taken_out:
        outcomes = table[outcome]
        # This takes half as long as `drop`.
        table = table.copy(deep=False)
        del table[outcome]
    name = name_of(outcome) if is_label else "outcome"

    is_among = is_label and not is_taken_out
    numbers = _numbers(table, options.pop("columns", None), beside=int(not is_among))
    if numbers is None or (name in numbers.names) != is_among:
        return None
    if is_among:
        outcomes = numbers.values[:, numbers.names.index(name)]
    if not _are_outcomes(outcomes, table):
        return None
    floats = np.require(outcomes, np.float64, ["C", "ALIGNED", "ENSUREARRAY"])
    own_name = getattr(outcomes, "name", None)
    if not is_label and may_hold_copy(numbers.values, numbers.names, floats, own_name):
        return None

    kept = np.empty_like(floats)
    progress = options.pop("progress")
    call = Arguments("forecast", {**options, "outcome": name})
    with progress_bar("forecast", progress) as show:
        forecasts = _native.forecast_directly(call, numbers, floats, kept, show)
    if forecasts is None:
        return None

    rebuild = _rebuilder(table, numbers)

    def arguments() -> dict[str, Any]:
        whole = {**options, **rebuild(), "progress": progress}
        if is_taken_out:
            whole["table"][outcome] = kept
        return {**whole, "outcome": outcome if is_label else kept}

    return Answer({"forecasts": forecasts[:, None], "names": ["forecast"]}, arguments)


def _is_best_taken_out(label: object, table: Any) -> bool:
    """Whether a frame is quicker to read without this column of outcomes."""
    if not (_is_pandas_frame(table) and label in table.columns):
        return False
    # The rest is more often one block, which needs no gathering.
    is_large = table.size >= _WORTH_ASKING
    return is_large or getattr(table[label], "dtype", None) != np.float64


def _detect(options: dict[str, Any]) -> Answer | None:
    table = options.pop("table")
    names = options.pop("columns", None)
    if type(table) in (np.ndarray, Evidence) and table.ndim == 3:
        rows, agents, hypotheses = table.shape
        names = evidence_names(table, None if names is None else list(names), None)
        names = names or list(np.ndindex(agents, hypotheses))
        table = np.asarray(table).reshape(rows, agents * hypotheses)

    # A file could be another by the time that the whole job reads it.
    if any(is_path(value) and os.path.exists(value) for value in options.values()):
        return None
    numbers = _numbers(table, names, beside=0)
    if numbers is None:
        return None

    progress = options.pop("progress")
    agents = set(numbers.names)
    if options.get("evidence"):
        agents = {name.rpartition(":")[0] for name in agents}
    call = Arguments("detect", options, agents)
    with progress_bar("detect", progress) as show:
        decided = _native.detect_directly(call, numbers, show)
    if decided is None:
        return None

    names, decisions = decided
    rebuild = _rebuilder(table, numbers)
    for key, value in options.items():
        options[key] = value if isinstance(value, Result) else deepcopy(value)
    return Answer(
        {"decisions": decisions.reshape(-1, len(names)), "names": names},
        lambda: {**options, **rebuild(), "progress": progress},
    )


def _is_pandas_frame(table: Any) -> bool:
    is_pandas = library_of(table) == "pandas" and hasattr(table, "columns")
    return is_pandas and table.ndim == 2 and table.columns.nlevels == 1


def _numbers(table: Any, labels: Any, beside: int) -> Numbers | None:
    """The table, if it has only float64. `beside` counts the columns that join it."""
    is_pandas = _is_pandas_frame(table)
    if is_pandas and labels is None and _is_in_order(table.index):
        if set(table.dtypes) != {np.dtype(np.float64)}:
            return None
        labels = table.columns.tolist()
        values = table.to_numpy()
        is_copy = _is_gathered(values, table)
    elif _is_polars_of_floats(table) and labels is None:
        labels = table.columns
        values = table.to_numpy(writable=True)
        is_copy = True
    elif type(table) is np.ndarray and table.ndim == 2 and table.dtype == np.float64:
        values = table
        is_copy = False
    else:
        return None

    places = range(values.shape[1])
    names = list(map(str, places) if labels is None else map(name_of, labels))
    if values.size == 0 or len(names) != values.shape[1]:
        return None
    if not (values.flags.forc and values.flags.aligned):
        values = np.array(values, order="C")
        is_copy = True

    index = []
    if is_pandas and not _is_plain_count(table.index):
        rows = _native.head_rows(1 + len(names) + beside)
        index = index_columns(table.index[:rows], {name.lower() for name in names})
        if len(index) != 1:
            return None
    return Numbers(values, None if is_copy else _spare.empty_like(values), names, index)


def _is_polars_of_floats(table: Any) -> bool:
    if library_of(table) != "polars":
        return False
    polars = import_module("polars")
    return isinstance(table, polars.DataFrame) and set(table.dtypes) == {polars.Float64}


def _is_gathered(values: NDArray[np.float64], frame: Any) -> bool:
    """Whether pandas surely made the values anew, from columns that lay apart."""
    if values.size < _WORTH_ASKING:
        return False
    return not np.may_share_memory(values, frame.iloc[:, 0].to_numpy())


def _is_plain_count(index: Any) -> bool:
    return index.name is None and index.dtype.kind in "iu"


def _is_in_order(index: Any) -> bool:
    """Whether an index says no more than that the rows follow each other."""
    if index.nlevels > 1:
        return False
    if not isinstance(index, import_module("pandas").DatetimeIndex):
        return _is_plain_count(index)
    return not index.hasnans and bool((index[1:] - index[:-1] >= _LEAST_STEP).all())


def _are_outcomes(outcomes: Any, table: Any) -> bool:
    """Whether they are a plain number for each of the table's rows."""
    if has_index(outcomes):
        if _is_pandas_frame(table) and not table.index.equals(outcomes.index):
            return False
    elif type(outcomes) is not np.ndarray:
        return False
    is_numeric = outcomes.ndim == 1 and outcomes.dtype in (np.float64, np.int64)
    return is_numeric and len(outcomes) == len(table)


def _rebuilder(table: Any, numbers: Numbers) -> Callable[[], dict[str, Any]]:
    """Gives the arguments that stand for the table, from the copy alone."""
    copy = numbers.values if numbers.copy is None else numbers.copy
    names = numbers.names
    if library_of(table) == "polars":
        from_numpy = import_module("polars").from_numpy
        return lambda: {"table": from_numpy(copy, names, orient="row")}
    if not _is_pandas_frame(table):
        return lambda: {"table": copy, "columns": names}

    make_frame = import_module("pandas").DataFrame
    index = table.index.copy()
    return lambda: {"table": make_frame(copy, index, names, copy=False)}
