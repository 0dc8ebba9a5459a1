"""Tables of floats give their forecasts and decisions at once, and the rest later."""

import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import folkmoot
from folkmoot import _direct, _spare


def is_put_off(result):
    return "_held" not in vars(result)


@pytest.fixture
def whole(monkeypatch):
    """Calls a function with every table taken by the whole job."""

    def call(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(_direct, "answer", lambda *_: None)
            return function(*arguments, **options)

    return call


def forecasts_and_outcomes(rows=1500, experts=11):
    rng = np.random.default_rng(1)
    outcomes = np.cumsum(rng.normal(size=rows))
    forecasts = outcomes[:, None] + rng.normal(size=(rows, experts))
    forecasts[rng.random((rows, experts)) < 0.02] = np.nan
    forecasts[rows // 2] = np.nan
    forecasts[rows // 3, 1] = 1e6
    outcomes[rows // 4] = np.nan
    return forecasts, outcomes


X, Y = forecasts_and_outcomes()
WIDE, WIDE_Y = forecasts_and_outcomes(400, 700)
FRAME = pd.DataFrame(X).add_prefix("x").assign(y=Y)
HOURS = pd.date_range("2024-03-01", periods=len(X), freq="h")
COUNTER = np.arange(len(X), dtype=float)

DIRECT = {
    "array": (X, {"outcome": Y}),
    "by column": (np.asfortranarray(X), {"outcome": Y, "rule": "mlpol"}),
    "strided": (X[::2, ::2], {"outcome": Y[::2], "rule": "hedge"}),
    "one expert": (X[:, :1], {"outcome": Y}),
    "one row": (X[:1], {"outcome": Y[:1]}),
    "wide": (WIDE, {"outcome": WIDE_Y, "interval": 0.9}),
    "whole outcomes": (X, {"outcome": np.nan_to_num(Y).astype(np.int64)}),
    "outcome by place": (np.column_stack([Y, X]), {"outcome": 0}),
    "named columns": (FRAME.to_numpy(), {"outcome": "y", "columns": FRAME.columns}),
    "a counter": (np.column_stack([COUNTER, X]), {"outcome": Y}),
    "frame": (FRAME, {"outcome": "y", "loss": "pinball:0.9"}),
    "large frame": (pd.DataFrame(WIDE).assign(y=WIDE_Y), {"outcome": "y"}),
    "whole outcomes in a frame": (
        FRAME.assign(y=np.nan_to_num(Y).astype(np.int64)),
        {"outcome": "y"},
    ),
    "Polars": (pl.from_pandas(FRAME), {"outcome": "y"}),
    "Polars and an array": (pl.from_pandas(FRAME).drop("y"), {"outcome": Y}),
    "outcome first": (FRAME.iloc[:, ::-1], {"outcome": "y"}),
    "series": (FRAME.drop(columns="y"), {"outcome": FRAME["y"]}),
    "index of times": (FRAME.set_index(HOURS), {"outcome": "y"}),
    "zone": (
        FRAME.set_index(HOURS.tz_localize("UTC").tz_convert("Europe/Paris")),
        {"outcome": "y"},
    ),
}
WHOLE = {
    "a copy of the outcome": (np.column_stack([X, Y]), {"outcome": Y}),
    "its name": (FRAME, {"outcome": FRAME["y"].shift(-1)}),
    "a column of times": (FRAME.assign(time=COUNTER // 1.02), {"outcome": "y"}),
    "a time twice": (FRAME.set_index(HOURS.insert(9, HOURS[9])[:-1]), {"outcome": "y"}),
    "bands": (
        FRAME.assign(**{"x0-lo-80": X[:, 0] - 1, "x0-hi-80": X[:, 0] + 1}),
        {"outcome": "y"},
    ),
    "a delay": (X, {"outcome": Y, "delay": 2}),
    "a delay of 0": (X, {"outcome": Y, "delay": 0}),
    "singles": (X.astype(np.float32), {"outcome": Y}),
}


@pytest.mark.parametrize("case", [*DIRECT, *WHOLE])
def test_forecasts_are_those_of_the_whole_job(case, whole):
    table, options = {**DIRECT, **WHOLE}[case]
    result = folkmoot.forecast(table, **options)
    expected = whole(folkmoot.forecast, table, **options)

    np.testing.assert_array_equal(result.forecasts, expected.forecasts)
    assert result.names == expected.names
    assert is_put_off(result) == (case in DIRECT)
    assert result.summary == expected.summary
    assert result.files == expected.files
    assert type(result.to_frame()) is type(expected.to_frame())
    pd.testing.assert_frame_equal(
        result.to_frame(library="pandas"), expected.to_frame(library="pandas")
    )


def watch(name):
    return pd.read_csv(f"examples/smart-watch/{name}.csv", index_col=0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"graph": "ring"},
        {"graph": nx.path_graph(6), "exchanges": 2},
        {"graph": "ring", "fusion": "average", "delta": 0.2},
    ],
)
def test_decisions_from_readings_are_those_of_the_whole_job(options, whole):
    model = folkmoot.fit(watch("train"), label="activity")
    readings = watch("test").drop(columns="activity").reset_index(drop=True)
    readings = pd.concat([readings.iloc[:, ::-1]] * 4, ignore_index=True)
    readings.iloc[:5] = np.nan
    readings.iloc[2000:2300, 2] = 0.5

    result = folkmoot.detect(readings, model=model, **options)
    expected = whole(folkmoot.detect, readings, model=model, **options)
    assert result.decisions.tolist() == expected.decisions.tolist()
    assert result.names == expected.names
    assert is_put_off(result)
    assert result.summary == expected.summary


@pytest.mark.parametrize("columns", [None, ["calm", "leak", "burst"]])
def test_decisions_from_evidence_are_those_of_the_whole_job(columns, whole):
    evidence = np.random.default_rng(1).normal(size=(9000, 4, 3))
    evidence[:3] = np.nan
    evidence[50, 1, 0] = -np.inf
    options = {"evidence": True, "graph": "ring", "columns": columns}

    result = folkmoot.detect(evidence, **options)
    expected = whole(folkmoot.detect, evidence, **options)
    assert result.decisions.tolist() == expected.decisions.tolist()
    assert is_put_off(result)
    assert result.files == expected.files


def test_later_changes_to_the_arguments_change_nothing(whole):
    forecasts, outcomes = forecasts_and_outcomes(60_000)
    forecasts = np.asfortranarray(forecasts)
    names = [str(place) for place in range(forecasts.shape[1])]
    tables = [
        forecasts,
        pd.DataFrame(forecasts, copy=False),
        pd.DataFrame(dict(enumerate(forecasts.T)), copy=False),
        pl.from_numpy(forecasts, names, orient="row"),
    ]
    expected = whole(folkmoot.forecast, forecasts, outcome=outcomes).headline
    results = [folkmoot.forecast(own, outcome=outcomes) for own in tables]

    evidence = np.random.default_rng(1).normal(size=(100, 4, 2))
    graph = nx.path_graph(4)
    decided = folkmoot.detect(evidence, evidence=True, graph=graph)

    for array in (forecasts, outcomes, evidence):
        array[:] = 0
    graph.add_edge(0, 3)
    assert [result.headline for result in results] == [expected] * len(tables)
    assert decided.to_frame().to_numpy().tolist() == decided.decisions.tolist()


def test_a_copys_memory_is_used_again_only_when_no_view_of_it_is_left():
    values = np.zeros((1000, 1000))
    view = _spare.empty_like(values)[5:].T
    address = view.ctypes.data - values[:5].nbytes
    other = _spare.empty_like(values)
    assert not np.may_share_memory(view, other)
    del view
    assert _spare.empty_like(values).ctypes.data == address
    assert len(_spare._spare) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it lists threads in /proc")
def test_a_forecast_starts_no_pool_that_a_forked_process_would_wait_for():
    program = """
import os, numpy, folkmoot
values = numpy.random.default_rng(1).normal(size=(1500, 11))
before = set(os.listdir("/proc/self/task"))
folkmoot.forecast(values, outcome=0).forecasts
assert set(os.listdir("/proc/self/task")) <= before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_result_that_was_put_off_can_be_pickled():
    result = folkmoot.forecast(X, outcome=Y)
    loaded = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(loaded.forecasts, result.forecasts)


def test_a_bad_cell_far_down_is_refused_at_once_by_its_place():
    bad = X.copy()
    bad[1400, 3] = np.inf
    with pytest.raises(folkmoot.InputError, match="row 1400, column `3`"):
        folkmoot.forecast(bad, outcome=Y)

    # Nobody is awake in this row, so its outcome would teach nothing.
    outcomes = Y.copy()
    outcomes[750] = np.inf
    with pytest.raises(folkmoot.InputError, match="row 750"):
        folkmoot.forecast(X, outcome=outcomes)
