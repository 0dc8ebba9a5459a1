"""What the commands return."""

import html
import json
import os
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError

# The columns that hold text, in the tables whose columns are fixed.
_TEXT = ("policy", "agent", "from", "to", "reliable")


class Origin(NamedTuple):
    """What a result keeps of the frame that it came from."""

    library: str = ""
    # A pandas index, or a Polars time column.
    labels: Any = None
    paths: Sequence[str] = ()


class Result:
    """A command's result files, held in memory. The keys of `summary` are also attributes, as in `result.runs`."""

    def __init__(self, files: dict[str, bytes], summary: str, origin: Origin) -> None:
        self.files = files
        """The files that the command would write, other than `summary.json`."""
        self._summary = summary
        self._origin = origin

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The contents of `summary.json`."""
        summary: dict[str, Any] = json.loads(self._summary)
        return summary

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.summary:
            raise AttributeError(f"the result has no {name!r}; see its `summary`")
        return self.summary[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.summary]

    def __repr__(self) -> str:
        return "\n".join([self.summary["headline"], *(f"Note: {note}" for note in self.summary["notes"])])

    def _repr_html_(self) -> str | None:
        """The report, in a frame that keeps its styles apart from the notebook's."""
        if "report.html" not in self.files:
            return None
        page, style = html.escape(self.text("report.html")), "width:100%;height:40em;border:0;background:#fff"
        return f'<iframe title="Folkmoot report" sandbox style="{style}" srcdoc="{page}"></iframe>'

    def text(self, name: str) -> str:
        """One of the files."""
        return self._file(name).decode()

    def _file(self, name: str) -> bytes:
        if name not in self.files:
            raise InputError(f"the result of {self.summary['command']} has no {name}; it has {', '.join(self.files)}")
        return self.files[name]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the files as the command's `--out` does, replacing an earlier run's and touching no other."""
        _native.save(Path(folder), list(self.files.items()), self._summary, self._origin.paths)

    def _read(
        self, table: str, numbers: Sequence[int], texts: Sequence[int]
    ) -> tuple[NDArray[np.float64], NDArray[Any]]:
        _, values, codes, words = _native.read_table(self._file(f"{table}.csv"), numbers, texts)
        return values, np.array(words, dtype=object)[codes]

    def _header(self, table: str) -> list[str]:
        return _native.read_table(self._file(f"{table}.csv"), [], [])[0]

    def _text_columns(self, table: str, header: list[str]) -> Sequence[int]:
        return [index for index, name in enumerate(header) if name in _TEXT]

    def _columns(self, table: str, first: int = 0) -> list[tuple[str, NDArray[Any]]]:
        header = self._header(table)
        texts = {index: None for index in self._text_columns(table, header) if index >= first}
        numbers = [index for index in range(first, len(header)) if index not in texts]
        values, words = self._read(table, numbers, list(texts))
        arrays = dict(zip([*numbers, *texts], [*values.T, *words.T], strict=True))
        if table in ("theory", "errors"):
            arrays[header.index("step")] = arrays[header.index("step")].astype(np.int64)
            arrays.update({index: arrays[index] == "true" for index in texts if header[index] == "reliable"})
        return [(header[index], arrays[index]) for index in sorted(arrays)]

    def _table(self, table: str | None) -> str:
        main = next((name for name in self.files if name.endswith(".csv")), "table.csv")
        return (table or main).removesuffix(".csv")

    def to_dict(self, table: str | None = None) -> dict[str, NDArray[Any]]:
        """A table's columns as arrays. By default it is the command's first, such as "errors"."""
        return dict(self._columns(self._table(table)))

    def to_frame(self, table: str | None = None, library: Literal["pandas", "polars"] | None = None) -> Any:
        """A table as a frame, for Polars if the input was and otherwise for pandas.

        A table with a row for each of the input's keeps the input's index, or in Polars its time column.
        """
        table, (source, labels, _) = self._table(table), self._origin
        module = import_module(library or ("polars" if source == "polars" else "pandas"))
        by_row = table in ("decisions", "beliefs", "forecasts")
        kept = by_row and module.__name__ == source and labels is not None
        columns = self._columns(table, first=int(kept))
        if kept and len(labels) != len(columns[0][1]):
            # A saved state had rows skipped.
            kept, columns = False, self._columns(table)
        if module.__name__ == "polars":
            series = [
                module.Series(name, array.tolist() if array.dtype == object else array, nan_to_null=True)
                for name, array in columns
            ]
            return module.DataFrame([labels, *series] if kept else series)
        if by_row and not kept:
            (name, times), *columns = columns
            labels = module.Index(
                times.astype(np.int64) if name == "step" and all(map(str.isdigit, times)) else times, name=name
            )
        frame = module.DataFrame(dict(enumerate(array for _, array in columns)), index=labels if by_row else None)
        return frame.set_axis([name for name, _ in columns], axis=1)


class DetectResult(Result):
    """The result of `detect`."""

    def _text_columns(self, table: str, header: list[str]) -> Sequence[int]:
        return range(len(header) if table == "decisions" else 1)

    @cached_property
    def names(self) -> list[str]:
        """The agents, in the order of the arrays."""
        return self._header("decisions")[1:]

    @cached_property
    def decisions(self) -> NDArray[Any]:
        """Each agent's decision at each row, as text: rows × agents."""
        return self._read("decisions", [], range(1, 1 + len(self.names)))[1]

    @cached_property
    def log_beliefs(self) -> NDArray[np.float64]:
        """With `beliefs=True`: rows × agents × hypotheses. They are tempered scores, not calibrated probabilities."""
        if "beliefs.csv" not in self.files:
            raise InputError("beliefs are kept only with beliefs=True")
        shape = (len(self.names), len(self.summary["hypotheses"]))
        return self._read("beliefs", range(1, 1 + shape[0] * shape[1]), [])[0].reshape(-1, *shape)


class ForecastResult(Result):
    """The result of `forecast`."""

    def _text_columns(self, table: str, header: list[str]) -> Sequence[int]:
        return range(len(header) - (len(self.names) if table == "forecasts" else 1))

    @cached_property
    def names(self) -> list[str]:
        """The agents in the order of the arrays, or just "forecast" if there is no graph."""
        return self._header("forecasts")[1 + len(self.summary["settings"]["by"]) :]

    @cached_property
    def forecasts(self) -> NDArray[np.float64]:
        """Each agent's forecast at each row: rows × agents, or rows × 1 if there is no graph."""
        width = len(self._header("forecasts"))
        return self._read("forecasts", range(width - len(self.names), width), [])[0]

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """The final weights: agents × experts, or with `by`, series × agents × experts."""
        values = self._read("weights", [len(self._header("weights")) - 1], [])[0]
        values = values.reshape(-1, len(self.names), len(self.summary["experts"]))
        return values if self.summary["settings"]["by"] else np.asarray(values[0])


class NetworkResult(Result):
    """The result of `network` or `design`. It can be given as `weights`, and that of `design` as a study."""

    @cached_property
    def perron(self) -> NDArray[np.float64]:
        """Each agent's share in the consensus."""
        return np.array(self.summary["perron"])

    def to_matrix(self, sparse: bool = False) -> Any:
        """The weights, in which [l, k] is the one that agent k gives agent l. A `sparse` matrix needs SciPy."""
        # The self-weights come first, so the names' codes are the agents' places.
        _, values, codes, names = _native.read_table(self._file("weights.csv"), [2], [0, 1])
        shape = (len(names), len(names))
        if sparse:
            return import_module("scipy.sparse").csr_array((values[:, 0], (codes[:, 0], codes[:, 1])), shape=shape)
        matrix = np.zeros(shape)
        matrix[codes[:, 0], codes[:, 1]] = values[:, 0]
        return matrix
