"""Puts a call's arguments into the form that the Rust code takes: options, frames, and files in a private folder."""

import json
import os
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._errors import InputError
from ._frames import Column, column, columns_of, library_of
from ._graphs import graph_text, perron_text, weights_text
from ._results import Result

_WRITERS: dict[str, Callable[[Any, Collection[str] | None], str]] = {
    "graph": graph_text,
    "weights": weights_text,
    "perron": perron_text,
}
# The options that name columns, and so take text whatever the frame's labels are.
_NAMES = ("time", "label", "outcome", "delay", "ignore", "experts", "by")
_PATHS = ("table", "train", "model", "study", "state", *_WRITERS)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def plain(value: Any) -> Any:
    """A value as JSON and TOML can hold it. A whole float becomes an int, so that `trials=1e6` will do."""
    if isinstance(value, os.PathLike):
        # Path("ring") is a file, though "ring" is a graph's name.
        path = os.fspath(value)
        return os.path.join(os.curdir, path) if path.replace("-", "").isalpha() else path
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if not isinstance(value, str | bytes) and hasattr(value, "__iter__"):
        return [plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, str | int):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    raise InputError(f"a study cannot hold {value!r}")


class Staging:
    """One call's arguments."""

    def __init__(self, command: str, folder: Path, given: Mapping[str, Any]) -> None:
        self.folder = folder
        self.frames: list[tuple[str, list[Column]]] = []
        self.options = {key: value for key, value in given.items() if value is not None}
        self._defaults: dict[str, Any] = json.loads(_native.defaults(command))
        self._command = command
        self._written: list[str] = []
        columns = self.options.pop("columns", None)
        for key in self.options.keys() - self._defaults.keys():
            guess = "".join(f"; did you mean {near!r}?" for near in get_close_matches(key, self._defaults, 1))
            raise TypeError(f"{command}() got an unexpected keyword argument {key!r}{guess}")
        self._stage_tables(None if columns is None else list(columns))

    def _listed(self, key: str) -> list[Any]:
        """An option that takes a list, of which one item may stand alone."""
        value = self.options.get(key, [])
        several = isinstance(value, list | tuple | range) or (key != "weights" and np.ndim(value) == 1)
        return list(value) if several else [value]

    def _stage_tables(self, columns: list[object] | None) -> None:
        beside = {key: self.options[key] for key in ("label", "outcome") if np.ndim(self.options.get(key)) > 0}  # type: ignore[arg-type]
        if beside and (is_path(self.options["table"]) or "train" in self.options):
            raise InputError(f"`{next(iter(beside))}` must name a column when there is a file or a training table")
        self.options.update({key: key for key in beside})
        for key in (key for key in _NAMES if key in self.options):
            names = [str(plain(name) if key == "delay" else name) for name in self._listed(key)]
            self.options[key] = names if isinstance(self._defaults[key], list) else ",".join(names)
        wanted = {name.lower() for key in _NAMES for name in self._listed(key)}
        for key in ("table", "train"):
            if key in self.options and not is_path(table := self.options[key]):
                for name, values in beside.items():
                    if library_of(table) == library_of(values) == "pandas" and not table.index.equals(values.index):
                        raise InputError(f"`{name}` and the table have different indexes; align them first")
                own = columns_of(table, columns, wanted, "time" in self.options)
                self.frames.append((f"<{key}>", own + [column(name, values) for name, values in beside.items()]))
                self.options[key] = f"<{key}>"

    def table_agents(self) -> set[str]:
        """The names that the agents of a table in memory may have."""
        others = {name for key in _NAMES if key != "experts" for name in self._listed(key)}
        names = {each.name for _, frame in self.frames[:1] for each in frame} - others
        return {name.rpartition(":")[0] for name in names} if self.options.get("evidence") else names

    def _write(self, name: str, text: str) -> str:
        """With a byte-order mark, which overrules any `encoding` that was given for the user's own files."""
        self._written.append(name)
        stem, _, suffix = name.partition(".")
        count = self._written.count(name)
        path = self.folder / (name if count == 1 else f"{stem}-{count}.{suffix}")
        path.write_text(text, encoding="utf-8-sig", newline="")
        return str(path)

    def _file(self, key: str, value: Any, agents: Collection[str] | None) -> Any:
        """A name or a path for a graph, weights or a Perron vector."""
        if is_path(value):
            return plain(value)
        if isinstance(value, Result) and key == "weights":
            return self._write("weights.csv", value.text("weights.csv"))
        return self._write("graph.graphml" if key == "graph" else f"{key}.csv", _WRITERS[key](value, agents))

    def _in_study(self, entry: Any) -> Any:
        """A study's network or policy, with its objects as files and its paths freed of the working folder."""
        if not isinstance(entry, Mapping):
            return entry
        entry = dict(entry)
        for key in (key for key in _WRITERS if entry.get(key) is not None):
            given = self._file(key, entry[key], ())
            if not is_path(entry[key]):
                entry[key] = Path(given).name
            elif os.path.isfile(given) and not given.replace("-", "").isalpha():
                entry[key] = os.path.abspath(given)
                if key == "weights":
                    entry.setdefault("name", given)
        return entry

    def _study(self, study: Any) -> str:
        if isinstance(study, Result):
            self._write("weights.csv", study.text("weights.csv"))
            return self._write("study.toml", study.text("study.toml"))
        if not isinstance(study, Mapping):
            raise InputError(f"a study must be a path, a dict or the result of design, not this {type(study).__name__}")
        study = {**study, "network": self._in_study(study.get("network"))}
        if isinstance(study.get("policies"), list | tuple):
            study["policies"] = [self._in_study(policy) for policy in study["policies"]]
        return self._write(
            "study.toml", "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in plain(study).items())
        )

    def to_json(self, agents: Collection[str] | None) -> str:
        """The options, once files are written for the objects among them. `agents` are the names known so far."""
        options = self.options
        for key in (key for key in _WRITERS if key in options):
            many = isinstance(self._defaults[key], list)
            files = [self._file(key, value, agents) for value in (self._listed(key) if many else [options[key]])]
            options[key] = files if many else files[0]
        if isinstance(options.get("model"), Result):
            options["model"] = self._write("model.toml", options["model"].text("model.toml"))
        if "study" in options and not is_path(options["study"]):
            options["study"] = self._study(options["study"])
        for key in (key for key in options if isinstance(self._defaults[key], list)):
            options[key] = [str(item) if key == "agents" else item for item in self._listed(key)]
        self.options = plain(options)
        for key, value in self.options.items():
            try:
                json.dumps(value, allow_nan=False)
            except (TypeError, ValueError):
                raise InputError(f"`{key}` cannot be {value!r}") from None
        return json.dumps(self.options)

    def inputs(self) -> list[str]:
        """The paths that may have been read, which saving must not overwrite."""
        return [os.path.abspath(path) for key in _PATHS for path in self._listed(key) if isinstance(path, str)]

    def tidy(self, text: str) -> str:
        """Text without the private folder's path, which means nothing once the call is over."""
        prefix = f"{self.folder}{os.sep}"
        return text.replace(prefix, "").replace(json.dumps(prefix)[1:-1], "")
