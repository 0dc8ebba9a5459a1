"""Arrays that are given in place of a column's name, as in `outcome=frame["y"]`.

Such an array often comes from the table, whose own copy must then not be taken as an
expert or a sensor: it would be right on every row.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._frames import (
    Column,
    column,
    frame_columns,
    has_index,
    is_missing,
    name_of,
    to_numbers,
)

KEYWORDS = ("time", "by", "issued", "delay", "outcome", "label")

# These may name several columns, so a list need not be a column's cells.
_TAKE_SEVERAL = ("time", "by")

# A state holds these columns' names, which must not depend on one day's values.
_NAMED_IN_STATES = ("outcome", "issued", "delay")

# Most columns can be told from an array by this many rows.
_FIRST_ROWS = 64


class Cells(NamedTuple):
    """An array that stands for a column."""

    values: Any
    # The name that it came with.
    name: str | None


def items_of(keyword: str, value: Any, columns: Sequence[Column] | None) -> list[Any]:
    """An argument's column names and `Cells`. A file's `columns` are not known."""
    in_frame = frame_columns(value)
    if in_frame is not None:
        items = [Cells(values, name_of(label)) for label, values in in_frame]
    elif not _is_sequence(value):
        return [value]
    elif keyword in _TAKE_SEVERAL and _is_list_of_columns(value, columns):
        items = [_cells(item) if _is_sequence(item) else item for item in value]
    else:
        items = [_cells(value)]

    if len(items) != 1 and keyword not in _TAKE_SEVERAL:
        raise InputError(f"`{keyword}=` takes one column, not {len(items)}")
    return items


def _is_sequence(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return False
    return isinstance(value, Sequence) or np.ndim(value) > 0


def _cells(values: Any) -> Cells:
    label = getattr(values, "name", None)
    return Cells(values, None if label in (None, "") else name_of(label))


def _is_list_of_columns(value: Any, columns: Sequence[Column] | None) -> bool:
    is_list = isinstance(value, list | tuple)
    if is_list and (len(value) == 0 or any(map(_is_sequence, value[:_FIRST_ROWS]))):
        return True
    if not columns:
        return is_list or not hasattr(value, "to_frame") or hasattr(value, "nlevels")

    if len(value) <= len(columns):
        names = {str(item).lower() for item in value}
        known = {each.name.lower() for each in columns}
        if len(names) == len(value) and names <= known:
            return True
    return is_list and len(value) != len(columns[0].values)


class TableWithArrays:
    """A table's columns, which arrays join.

    `spoken_for` are the names in lower case that the options give a use, and `data`
    those that might otherwise become experts or sensors.
    """

    def __init__(
        self,
        table: Any,
        columns: list[Column],
        spoken_for: Collection[str],
        data: Collection[str],
    ) -> None:
        self.columns = columns
        self.notes: list[str] = []
        self._table = table
        self._spoken_for = set(spoken_for)
        self._data = set(data)

    def add(self, keyword: str, cells: Cells) -> str:
        """Makes an array one of the columns, unless it is, and returns its name."""
        self._check_aligned(keyword, cells.values)
        new = column(keyword, cells.values)
        if self.columns and len(new.values) != len(self.columns[0].values):
            raise InputError(
                f"`{keyword}=` has {len(new.values)} rows, and the table has "
                f"{len(self.columns[0].values)}"
            )

        name = self._place(keyword, cells.name, new)
        self._spoken_for.add(name.lower())
        return name

    def _check_aligned(self, keyword: str, values: Any) -> None:
        if not has_index(values):
            return
        is_dict = isinstance(self._table, Mapping)
        for part in self._table.values() if is_dict else [self._table]:
            if has_index(part) and not part.index.equals(values.index):
                raise InputError(
                    f"`{keyword}=` and the table have different indexes; align them "
                    "first, as with `.reindex(table.index)`"
                )

    def _place(self, keyword: str, own_name: str | None, new: Column) -> str:
        free = [c for c in self.columns if c.name.lower() not in self._spoken_for]
        data = [each for each in free if each.name in self._data]

        # Where only some columns are data, a state from 0.1.0 has the keyword's name.
        for each in data if keyword == "outcome" else free:
            if each.name == own_name and is_copy(new, each):
                return each.name

        copies = [each for each in data if _is_taken_from(new, each)]
        if len(copies) == 1 and keyword not in _NAMED_IN_STATES:
            if is_copy(new, copies[0]):
                name = copies[0].name
                self.notes.append(f"`{keyword}=` was taken to be the column `{name}`.")
                return name

        for each in data:
            if any(each is copy for copy in copies):
                self._leave_out(each, f"it holds the values of `{keyword}=`")
            elif _is_called(each, own_name) or _is_called(each, keyword):
                self._leave_out(each, f"`{keyword}=` has its name, and so its place")

        wanted = own_name if own_name and keyword in _TAKE_SEVERAL else keyword
        name = self._free_name(wanted)
        self.columns.append(new._replace(name=name))
        return name

    def _leave_out(self, left: Column, reason: str) -> None:
        self.columns[:] = [each for each in self.columns if each is not left]
        self.notes.append(
            f"Column `{left.name}` was left out, since {reason}; "
            f'`include="{left.name}"` takes it in.'
        )

    def _free_name(self, wanted: str) -> str:
        taken = {each.name.lower() for each in self.columns}
        names = (wanted if n == 1 else f"{wanted}.{n}" for n in count(1))
        return next(name for name in names if name.lower() not in taken)


def may_hold_copy(
    table: NDArray[np.float64],
    names: Collection[str],
    outcomes: NDArray[np.float64],
    own_name: object,
) -> bool:
    """Whether some column of an array might be left out for the sake of `outcome=`."""
    taken = {"outcome", name_of(own_name).lower()}
    if not taken.isdisjoint(map(str.lower, names)):
        return True
    # In a wide table, two rows rule out every column far sooner.
    for rows in (2, _FIRST_ROWS):
        theirs = table[:rows]
        ours = outcomes[:rows, None]
        agree = _is_equal(ours, theirs) | np.isnan(theirs) | np.isnan(ours)
        if not agree.all(axis=0).any():
            return False
    return True


def _is_called(given: Column, name: str | None) -> bool:
    return name is not None and given.name.lower() == name.lower()


def is_copy(one: Column, other: Column) -> bool:
    """Whether two columns are the same, with the same cells missing."""
    if len(one.values) != len(other.values):
        return False
    ours = _comparable(one)
    theirs = _comparable(other)
    both_missing = _gaps(ours) & _gaps(theirs)
    return bool((_is_equal(ours, theirs) | both_missing).all())


def _is_taken_from(new: Column, old: Column) -> bool:
    """Whether an array is a column again, perhaps with gaps made or filled."""
    for rows in (_FIRST_ROWS, None):
        ours = _comparable(new, rows)
        theirs = _comparable(old, rows)
        in_both = ~_gaps(ours) & ~_gaps(theirs)
        if not _is_equal(ours, theirs)[in_both].all():
            return False

    are_arrays = isinstance(new.values, np.ndarray) and isinstance(
        old.values, np.ndarray
    )
    if are_arrays and np.shares_memory(new.values, old.values):
        return True

    # An expert may well be right in the few rows that it has, or about a constant.
    shared = ours[in_both]
    is_most = 2 * len(shared) > np.count_nonzero(~_gaps(ours))
    return bool(is_most and (shared != shared[0]).any())


def _comparable(given: Column, rows: int | None = None) -> NDArray[Any]:
    """The first rows as numbers if they can be, and otherwise as text."""
    values = given.cells(rows)
    if given.kind == "times":
        ticks = np.asarray(values).view(f"datetime64[{given.unit}]")
        return ticks.astype("datetime64[us]")
    try:
        numbers = to_numbers(values)
    except InputError:
        texts = ["" if is_missing(cell) else str(cell) for cell in values]
        return np.array(texts, dtype=object)
    if given.nulls is None:
        return numbers
    return np.where(given.nulls[:rows], np.nan, numbers)


def _gaps(cells: NDArray[Any]) -> NDArray[np.bool_]:
    missing: NDArray[np.bool_] = (
        cells == "" if cells.dtype == object else np.isnan(cells)
    )
    return missing


def _is_equal(ours: NDArray[Any], theirs: NDArray[Any]) -> NDArray[np.bool_]:
    if ours.dtype != theirs.dtype:
        return np.zeros(len(ours), dtype=bool)
    equal: NDArray[np.bool_] = ours == theirs
    if ours.dtype == np.float64:
        # Either may be a copy that was made in single precision.
        with np.errstate(over="ignore"):
            equal |= ours == theirs.astype(np.float32)
            equal |= theirs == ours.astype(np.float32)
    return equal
