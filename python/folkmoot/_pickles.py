"""Results from the files that their pickle holds.

A CSV file does not say which of its columns belong together or what type they have.
This module does, for the tables as version 1 of the pickle has them.
"""

import json
from typing import Any, NamedTuple

from . import _native

# The columns that are not numbers, in the tables whose columns have fixed names.
_KINDS = {
    "policy": "text",
    "agent": "text",
    "expert": "text",
    "from": "text",
    "to": "text",
    "step": "count",
    "reliable": "flag",
}


class _Field(NamedTuple):
    id: str
    kind: str
    columns: list[str]


def results_from_files(files: dict[str, bytes], summary: str) -> _native.Results:
    """The results that would write these files and this summary."""
    parsed = json.loads(summary)
    fields = {}
    for name, content in files.items():
        if name.endswith(".csv"):
            fields[name] = _fields(name, _native.csv_header(content), parsed)
    return _native.Results(list(files.items()), summary, fields)


def _fields(file: str, header: list[str], summary: dict[str, Any]) -> list[_Field]:
    time = _Field("time", "text", header[:1])
    if file == "decisions.csv":
        return [time, _Field("decisions", "text", header[1:])]
    if file == "beliefs.csv":
        return [time, _Field("log_beliefs", "number", header[1:])]
    if summary["command"] != "forecast":
        return _one_field_each(header)

    # Both of its tables have a column for each of `by`.
    keys = len(summary["settings"]["by"])
    if file == "forecasts.csv":
        series = _Field("series", "text", header[1 : 1 + keys])
        return [time, series, _Field("forecasts", "number", header[1 + keys :])]
    return [_Field("series", "text", header[:keys]), *_one_field_each(header[keys:])]


def _one_field_each(names: list[str]) -> list[_Field]:
    return [_Field(name, _KINDS.get(name, "number"), [name]) for name in names]
