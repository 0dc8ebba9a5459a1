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
from functools import partial
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._errors import InputError
from ._frames import Column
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
from ._spelling import SPELLINGS, as_list
from ._tables import Tables, is_path

_Object = TypeVar("_Object")

_NETWORK_OPTIONS = ("graph", "weights", "perron")
_PATH_OPTIONS = (
    "table",
    "train",
    "truth",
    "labels",
    "model",
    "study",
    "state",
    *_NETWORK_OPTIONS,
)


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
        # The Rust code reads these eight by name.
        self.options = {key: value for key, value in given.items() if value is not None}
        self.tables: dict[str, list[Column]] = {}
        self.graphs: dict[str, GraphArrays] = {}
        self.weights: dict[str, WeightArrays] = {}
        self.shares: dict[str, Shares] = {}
        self.models: dict[str, _native.Results] = {}
        self.studies: dict[str, dict[str, Any]] = {}
        self.notes: list[str] = []

        self.paths: list[str] = []
        """The paths that may be read, which saving must not overwrite."""
        self._defaults = _native.defaults(command)

        array_columns = self.options.pop("columns", None)
        self._check_keywords(command)
        self._note_paths()
        tables = Tables(self.options, array_columns)

        # `network` has no agents yet: the nodes that it is given become them.
        if agents is None and command != "network":
            agents = tables.agents()
        self._take_tables(tables)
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
        # NumPy must not be asked for the shape of weights, which may be a graph.
        if key == "weights" and not isinstance(value, list | tuple):
            return [value]
        return as_list(value)

    def _note_paths(self) -> None:
        for key in _PATH_OPTIONS:
            if key in self.options:
                many = self._takes_list(key)
                for value in self._items(key) if many else [self.options[key]]:
                    self._note_path(value)

    def _note_path(self, value: Any) -> None:
        if is_path(value):
            self.paths.append(os.path.abspath(value))

    def _take_tables(self, tables: Tables) -> None:
        self.notes += tables.notes
        if "missing" in self.options:
            missing = self._items("missing")
            self.options["missing"] = missing + tables.widened(missing)
        for key, columns in tables.columns.items():
            self.options[key] = _hold(self.tables, key, columns)
        for key, names in tables.names.items():
            self.options[key] = names if self._takes_list(key) else ",".join(names)

    def _take_network(self, agents: Collection[str] | None) -> None:
        has_weights = "weights" in self.options
        for key in _NETWORK_OPTIONS:
            if key not in self.options:
                continue
            name = partial(self._name, key, agents=agents, has_weights=has_weights)
            if self._takes_list(key):
                self.options[key] = [name(each) for each in self._items(key)]
            else:
                self.options[key] = name(self.options[key])

    def _name(
        self, key: str, value: Any, agents: Collection[str] | None, has_weights: bool
    ) -> Any:
        """What stands in the options for a graph, weights or a Perron vector."""
        if is_path(value):
            return value
        if key == "graph":
            graph = graph_arrays(value, agents)
            if graph.note and not has_weights and graph.note not in self.notes:
                self.notes.append(graph.note)
            return _hold(self.graphs, key, graph)
        if key == "perron":
            return _hold(self.shares, key, perron_shares(value, agents))
        if isinstance(value, Result):
            return _hold(self.weights, key, listed_weights(value.to_dict("weights")))
        return _hold(self.weights, key, weight_arrays(value, agents))

    def _take_model(self) -> None:
        model = self.options.get("model")
        if isinstance(model, Result):
            model._require("model.toml")
            self.options["model"] = _hold(self.models, "model", model._held)

    def _take_study(self) -> None:
        study = self.options.get("study")
        if study is None or is_path(study):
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
        has_weights = entry.get("weights") is not None
        for key in _NETWORK_OPTIONS:
            if entry.get(key) is not None:
                self._note_path(entry[key])
                # A study numbers its agents from 1, so nodes 0 to N − 1 are places.
                entry[key] = self._name(key, entry[key], (), has_weights)
        return entry

    def _make_plain(self) -> None:
        for key in self.options:
            if key in SPELLINGS:
                self.options[key] = SPELLINGS[key](self.options[key])
            elif self._takes_list(key):
                items = self._items(key)
                self.options[key] = list(map(str, items)) if key == "agents" else items

        self.options = _plain(self.options)
        for key, value in self.options.items():
            _check_plain(value, f"`{key}=`")


def _hold(held: dict[str, _Object], key: str, value: _Object) -> str:
    """Keeps an object, and returns its name: `<weights>`, `<weights-2>` and so on."""
    taken = sum(name.startswith(f"<{key}") for name in held)
    name = f"<{key}-{taken + 1}>" if taken else f"<{key}>"
    held[name] = value
    return name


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
