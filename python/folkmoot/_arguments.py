"""A call's arguments, in the form that the Rust code takes.

The options hold only plain values. Where the caller gave an object, such as a frame or
a graph, they hold a name such as `<graph>`, and the object travels beside them under
that name. Messages and summaries use the same name.
"""

import math
import os
import tomllib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._errors import InputError
from ._frames import Column, column, columns_of, library_of
from ._graphs import (
    GraphArrays,
    Shares,
    WeightArrays,
    graph_arrays,
    listed_weights,
    perron_shares,
    weight_arrays,
)
from ._results import Result

_Object = TypeVar("_Object")

# The options that name columns, and so take text whatever the frame's labels are.
_COLUMN_OPTIONS = (
    "time",
    "label",
    "outcome",
    "delay",
    "ignore",
    "include",
    "experts",
    "by",
)
_NETWORK_OPTIONS = ("graph", "weights", "perron")
_PATH_OPTIONS = ("table", "train", "model", "study", "state", *_NETWORK_OPTIONS)


class Arguments:
    """One call's options, and the objects among them.

    `agents` are the agents' names, for a caller that knows them without a table.
    """

    def __init__(
        self,
        command: str,
        given: Mapping[str, Any],
        agents: Collection[str] | None = None,
    ) -> None:
        # The Rust code reads these seven by name.
        self.options = {key: value for key, value in given.items() if value is not None}
        self.tables: dict[str, list[Column]] = {}
        self.graphs: dict[str, GraphArrays] = {}
        self.weights: dict[str, WeightArrays] = {}
        self.shares: dict[str, Shares] = {}
        self.models: dict[str, str] = {}
        self.studies: dict[str, dict[str, Any]] = {}

        self.paths: list[str] = []
        """The paths that may be read, which saving must not overwrite."""
        self._defaults = _native.defaults(command)

        array_columns = self.options.pop("columns", None)
        self._check_keywords(command)
        self._note_paths()
        self._take_tables(None if array_columns is None else list(array_columns))

        # `network` has no agents yet: the nodes that it is given become them.
        if agents is None and command != "network":
            agents = self._agents_of_table()
        self._take_network(agents)
        self._take_model()
        self._take_study()
        self._make_plain()

    def _check_keywords(self, command: str) -> None:
        for key in self.options:
            if key not in self._defaults:
                message = f"{command}() got an unexpected keyword argument {key!r}"
                for guess in get_close_matches(key, self._defaults, 1):
                    message += f"; did you mean {guess!r}?"
                raise TypeError(message)

    def _takes_list(self, key: str) -> bool:
        return isinstance(self._defaults[key], list)

    def _items(self, key: str) -> list[Any]:
        """An option that may be a list, of which one item may stand alone."""
        value = self.options.get(key, [])
        if isinstance(value, list | tuple | range):
            return list(value)
        # NumPy must not be asked for the shape of weights, which may be a graph.
        if key != "weights" and np.ndim(value) == 1:
            return list(value)
        return [value]

    def _note_paths(self) -> None:
        for key in _PATH_OPTIONS:
            if key in self.options:
                many = self._takes_list(key)
                for value in self._items(key) if many else [self.options[key]]:
                    self._note_path(value)

    def _note_path(self, value: Any) -> None:
        if _is_path(value):
            self.paths.append(os.path.abspath(value))

    def _take_tables(self, array_columns: list[object] | None) -> None:
        beside = self._take_arrays_beside_table()
        self._spell_column_names()
        named = {name.lower() for key in _COLUMN_OPTIONS for name in self._items(key)}

        for key in ("table", "train"):
            table = self.options.get(key)
            if table is None or _is_path(table):
                continue
            columns = columns_of(table, array_columns, named, "time" in self.options)
            for name, values in beside.items():
                _check_aligned(table, name, values)
                columns.append(column(name, values))
            self.options[key] = _hold(self.tables, key, columns)

    def _take_arrays_beside_table(self) -> dict[str, Any]:
        """An array of labels or outcomes becomes a column named after its keyword."""
        beside: dict[str, Any] = {}
        for key in ("label", "outcome"):
            if key not in self.options or np.ndim(self.options[key]) == 0:
                continue
            if _is_path(self.options["table"]) or "train" in self.options:
                raise InputError(
                    f"`{key}=` must name a column when there is a file or a training "
                    "table"
                )
            beside[key] = self.options[key]
            self.options[key] = key
        return beside

    def _spell_column_names(self) -> None:
        for key in _COLUMN_OPTIONS:
            if key not in self.options:
                continue
            labels = self._items(key)
            if key == "delay":
                # It may be a number of rounds, and 2.0 must then be spelt 2.
                labels = _plain(labels)
            names = [str(label) for label in labels]
            self.options[key] = names if self._takes_list(key) else ",".join(names)

    def _agents_of_table(self) -> set[str]:
        """The names that the agents of a table in memory may have."""
        first_table = next(iter(self.tables.values()), [])
        names = {each.name for each in first_table}
        for key in _COLUMN_OPTIONS:
            if key != "experts":
                names -= set(self._items(key))

        if self.options.get("evidence"):
            return {name.rpartition(":")[0] for name in names}
        return names

    def _take_network(self, agents: Collection[str] | None) -> None:
        for key in _NETWORK_OPTIONS:
            if key not in self.options:
                continue
            if self._takes_list(key):
                values = self._items(key)
                self.options[key] = [self._name(key, each, agents) for each in values]
            else:
                self.options[key] = self._name(key, self.options[key], agents)

    def _name(self, key: str, value: Any, agents: Collection[str] | None) -> Any:
        """What stands in the options for a graph, weights or a Perron vector."""
        if _is_path(value):
            return value
        if key == "graph":
            return _hold(self.graphs, key, graph_arrays(value, agents))
        if key == "perron":
            return _hold(self.shares, key, perron_shares(value, agents))
        if isinstance(value, Result):
            return _hold(self.weights, key, listed_weights(value.to_dict("weights")))
        return _hold(self.weights, key, weight_arrays(value, agents))

    def _take_model(self) -> None:
        model = self.options.get("model")
        if isinstance(model, Result):
            text = model.text("model.toml")
            self.options["model"] = _hold(self.models, "model", text)

    def _take_study(self) -> None:
        study = self.options.get("study")
        if study is None or _is_path(study):
            return
        if isinstance(study, Result):
            study = _study_of_design(study)
        if not isinstance(study, Mapping):
            raise InputError(
                "a study must be a path, a dict or the result of design, not this "
                + type(study).__name__
            )

        study = {**study, "network": self._study_entry(study.get("network"))}
        if isinstance(study.get("policies"), list | tuple):
            study["policies"] = [self._study_entry(each) for each in study["policies"]]

        study = _plain(study)
        for key, value in study.items():
            _check_plain(value, f"<study>: `{key}`")
        self.options["study"] = _hold(self.studies, "study", study)

    def _study_entry(self, entry: Any) -> Any:
        """A study's network or one of its policies, with names for its objects."""
        if not isinstance(entry, Mapping):
            return entry
        entry = dict(entry)
        for key in _NETWORK_OPTIONS:
            if entry.get(key) is not None:
                self._note_path(entry[key])
                # A study numbers its agents from 1, so nodes 0 to N − 1 are places.
                entry[key] = self._name(key, entry[key], agents=())
        return entry

    def _make_plain(self) -> None:
        for key in self.options:
            if self._takes_list(key):
                items = self._items(key)
                takes_text = key in ("agents", "missing")
                self.options[key] = list(map(str, items)) if takes_text else items

        self.options = _plain(self.options)
        for key, value in self.options.items():
            _check_plain(value, f"`{key}=`")


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _hold(held: dict[str, _Object], key: str, value: _Object) -> str:
    """Keeps an object, and returns its name: `<weights>`, `<weights-2>` and so on."""
    taken = sum(name.startswith(f"<{key}") for name in held)
    name = f"<{key}-{taken + 1}>" if taken else f"<{key}>"
    held[name] = value
    return name


def _check_aligned(table: Any, name: str, values: Any) -> None:
    both_pandas = library_of(table) == library_of(values) == "pandas"
    if both_pandas and not table.index.equals(values.index):
        raise InputError(
            f"`{name}=` and the table have different indexes; align them first"
        )


def _study_of_design(design: Result) -> dict[str, Any]:
    """The study that `design` gave. Its one policy is the design's own weights."""
    study = tomllib.loads(design.text("study.toml"))
    study["policies"][0]["weights"] = design
    return study


def _plain(value: Any) -> Any:
    """A value made of dicts, lists, text and Python's own numbers, where it can be."""
    if isinstance(value, os.PathLike):
        # Path("ring") is a file, though "ring" is a graph's name.
        path = os.fspath(value)
        could_be_name = path.replace("-", "").isalpha()
        return os.path.join(os.curdir, path) if could_be_name else path
    if isinstance(value, Mapping):
        items = value.items()
        return {str(key): _plain(item) for key, item in items if item is not None}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes):
        return [_plain(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        # So that `trials=1e6` will do.
        return int(value)
    return value


def _check_plain(value: Any, whose: str) -> None:
    """Refuses what `_plain` could not convert, and numbers that are not finite."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_plain(item, whose)
        return

    is_finite_float = isinstance(value, float) and math.isfinite(value)
    is_small_int = isinstance(value, int) and -(2**63) <= value < 2**64
    if not (is_finite_float or is_small_int or isinstance(value, str)):
        raise InputError(f"{whose} cannot be {value!r}")
