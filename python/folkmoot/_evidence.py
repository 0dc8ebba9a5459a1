"""An array of log-likelihoods that knows the names of its classes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._frames import is_missing, name_of, to_array

# What keeps every entry in its place. Any other function might move the classes.
_IN_PLACE = (np.clip, np.copy, np.nan_to_num, np.round, np.where)


class Evidence(np.ndarray[Any, np.dtype[Any]]):
    """An array whose last axis has the `classes` as its names.

    They last through indexing, arithmetic, copies, pickles and `np.concatenate`. After
    anything else, which might have moved them, `classes` is None.
    """

    classes: tuple[Any, ...] | None = None

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if self.classes is None or not isinstance(part, Evidence) or part.size == 0:
            return part
        if type(key) is int and self.ndim > 1:
            return named(part, self.classes)

        # The same key picks from an array that holds each entry's class.
        places = np.broadcast_to(np.arange(len(self.classes)), self.shape)[key]
        if places.ndim == 0:
            return part
        first = places[(0,) * (places.ndim - 1)]
        if len(set(first)) < len(first) or (places != first).any():
            return part
        return named(part, [self.classes[place] for place in first])

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any
    ) -> Any:
        targets = options.get("out")
        plain_options = {key: _plain(value) for key, value in options.items()}
        result = getattr(ufunc, method)(*_plain(inputs), **plain_options)
        if targets is not None:
            return targets[0] if len(targets) == 1 else targets

        is_elementwise = method == "__call__" and ufunc.signature is None
        return _named_like(result, inputs) if is_elementwise else result

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Iterable[type],
        inputs: Iterable[Any],
        options: Mapping[str, Any],
    ) -> Any:
        result = super().__array_function__(function, types, inputs, options)
        if function in _IN_PLACE:
            return _named_like(result, inputs)
        if function in (np.concatenate, np.vstack, np.hstack):
            return _named_like(result, next(iter(inputs), ()))
        return result

    def copy(self, *arguments: Any, **options: Any) -> Any:
        return named(super().copy(*arguments, **options), self.classes)

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return named(super().astype(*arguments, **options), self.classes)

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any, /) -> Any:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (np.asarray(self), self.classes)


def named(array: NDArray[Any], classes: Iterable[Any] | None) -> Evidence:
    """A view of an array, with names for its last axis."""
    evidence = array.view(Evidence)
    evidence.classes = None if classes is None else tuple(classes)
    return evidence


def classes_of(value: object) -> tuple[Any, ...] | None:
    """The names of an array's classes, if it has any."""
    return value.classes if isinstance(value, Evidence) else None


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_plain(item) for item in value)
    return np.asarray(value) if isinstance(value, Evidence) else value


def _named_like(result: Any, sources: Iterable[Any]) -> Any:
    """A result with the names of its sources, if they agree and still fit."""
    names = {classes_of(source) for source in sources} - {None}
    if len(names) != 1 or type(result) not in (np.ndarray, Evidence):
        return result
    classes = names.pop() or ()
    return named(result, classes) if result.shape[-1:] == (len(classes),) else result


def evidence_names(
    table: Any, given: list[Any] | None, labels: Any
) -> list[Any] | None:
    """The columns' names for an array of rows × agents × hypotheses.

    `given` may name each column or each hypothesis. `labels` are to be scored.
    """
    _, agents, count = np.shape(table)
    if given is not None and (len(given) != count or all(map(_has_agent, given))):
        return given

    hypotheses = given or classes_of(table)
    if labels is not None and given is None:
        distinct = set(to_array(labels).ravel().tolist())
        seen = {_as_label(label) for label in distinct if not is_missing(label)}
        places = {str(place) for place in range(count)}
        if hypotheses is None:
            _check_labels_are_places(seen, places)
        elif seen <= places and not seen <= set(map(_as_label, hypotheses)):
            # These labels give each class by its place.
            hypotheses = None
    if hypotheses is None:
        return None

    for name in hypotheses:
        if ":" in str(name):
            raise InputError(
                f"the hypothesis `{name}` has a colon; give other names as `columns=`"
            )
    return [(agent, name) for agent in range(agents) for name in hypotheses]


def _has_agent(name: Any) -> bool:
    return ":" in name_of(name)


def _as_label(label: Any) -> str:
    """A label as the Rust code compares it, for which 1.0 is 1."""
    return str(label).lower().removesuffix(".0")


def _check_labels_are_places(seen: set[str], places: set[str]) -> None:
    count = len(places)
    start_at_one = "0" not in seen and str(count) in seen
    if start_at_one or (seen and seen.isdisjoint(places)):
        raise InputError(
            f"the array's hypotheses are 0 to {count - 1}, and a label is "
            f"`{min(seen - places)}`; give their names in order as `columns=`"
        )
