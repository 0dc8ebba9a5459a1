"""Long tables and logs, against the same preparation in pandas."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import folkmoot

LONG = ("entity_id", "state")


def prepared(log, intervals, period, hold):
    """The recipe of docs/long.md."""
    first, last = log.time.min().ceil(period), log.time.max().ceil(period)
    wide = pd.DataFrame({"time": pd.date_range(first, last, freq=period)})
    wide["time"] = wide.time.astype(log.time.dtype)
    for name, readings in log.sort_values("time").groupby("entity_id"):
        values = readings.state.replace({"on": "1", "off": "0", "unavailable": None})
        readings = readings[["time"]].assign(**{name: values.astype(float)})
        wide = pd.merge_asof(wide, readings, on="time", tolerance=pd.Timedelta(hold))

    wide["label"] = None
    for start, end, label in intervals.itertuples(index=False):
        wide.loc[wide.time.between(start, end, inclusive="left"), "label"] = str(label)
    return wide


def assert_alike(found, expected):
    assert found.agents == expected.agents
    found, expected = found.to_frame("beliefs"), expected.to_frame("beliefs")
    np.testing.assert_array_equal(found.to_numpy(), expected.to_numpy())


@pytest.fixture
def history():
    log = pd.read_csv("examples/long/history.csv", parse_dates=["last_changed"])
    return log.rename(columns={"last_changed": "time"})


@pytest.fixture
def intervals():
    return pd.read_csv("examples/long/labels.csv", parse_dates=["start", "end"])


def test_a_shuffled_log_equals_its_preparation(history, intervals):
    wide = prepared(history[history.entity_id != "sky"], intervals, "1min", "5min")
    expected = folkmoot.detect(wide, train=wide, label="label", beliefs=True)

    log = history.sample(frac=1, random_state=0)
    found = folkmoot.detect(
        log,
        train=log,
        labels=intervals,
        long=LONG,
        period="1min",
        hold=pd.Timedelta("5min"),
        beliefs=True,
    )
    assert_alike(found, expected)
    assert list(found.to_frame().index) == list(wide.time)


def test_without_a_hold_a_grid_is_a_resampling(history, intervals):
    log = history[history.entity_id.isin(["co2", "noise"])]
    log = log[log.state != "unavailable"].astype({"state": float})
    wide = log.pivot(index="time", columns="entity_id", values="state")
    wide = wide.resample("2min", closed="right", label="right", origin="epoch").last()

    model = folkmoot.fit(wide, labels=intervals)
    found = folkmoot.detect(log, model=model, long=LONG, period="2min", beliefs=True)
    assert_alike(found, folkmoot.detect(wide, model=model, beliefs=True))


@pytest.mark.parametrize("kind", ["pandas", "polars", "parquet"])
def test_long_forecasts_equal_their_pivot(kind):
    long = pd.read_csv("examples/long/forecasts.csv", parse_dates=["date"])
    north = long[long.site == "north"]
    wide = north.pivot(index="date", columns="model", values="predicted")
    wide["observed"] = north.groupby("date")["observed"].first()
    expected = folkmoot.forecast(wide, outcome="observed", graph="path")

    table = long.sample(frac=1, random_state=0)
    table.to_parquet("long.parquet")
    tables = {"polars": pl.read_parquet("long.parquet"), "parquet": "long.parquet"}
    found = folkmoot.forecast(
        tables.get(kind, table),
        outcome="observed",
        long=("model", "predicted"),
        where={"site": "north"},
        graph="path",
    )
    assert found.text("forecasts.csv") == expected.text("forecasts.csv")


def room_as_log(room):
    """Each kind of sensor gets a rate and an offset, and motion is `on` or `off`."""
    rates = {"temp": (4, 3), "light": (2, 7), "sound": (1, 0), "pir": (1, 11)}
    parts = []
    for name in room.columns[1:-1]:
        every, offset = rates.get(name[3:], (6, 5))
        state = room[name].astype(str)
        if name.endswith("pir"):
            state = state.map({"1": "on", "0": "off"})
        time = room.time + pd.Timedelta(seconds=offset)
        part = pd.DataFrame({"entity_id": name, "state": state, "time": time})
        parts.append(part[::every])
    return pd.concat(parts, ignore_index=True)


@pytest.mark.skipif("FOLKMOOT_REFERENCE" not in os.environ, reason="needs the data")
def test_the_room_as_a_log_equals_its_preparation(root):
    data = root / Path(os.environ["FOLKMOOT_REFERENCE"]) / "data"
    train, test = (
        pd.read_csv(data / f"room_{part}.csv", parse_dates=["time"])
        for part in ("train", "test")
    )

    room = pd.concat([train, test], ignore_index=True)
    latest_end = room.time + pd.Timedelta("1min")
    room["end"] = room.time.shift(-1).where(lambda next: next < latest_end, latest_end)
    is_new = (room.label != room.label.shift()) | (room.time != room.end.shift())
    intervals = room.groupby(is_new.cumsum()).agg(
        start=("time", "first"), end=("end", "last"), label=("label", "first")
    )

    train, test = room_as_log(train), room_as_log(test)
    common = {"group_by_prefix": "_", "graph": "ring", "beliefs": True}
    expected = folkmoot.detect(
        prepared(test, intervals, "1min", "5min"),
        train=prepared(train, intervals, "1min", "5min"),
        label="label",
        **common,
    )
    found = folkmoot.detect(
        test,
        train=train,
        labels=intervals,
        long=LONG,
        period="1min",
        hold="5min",
        **common,
    )
    assert_alike(found, expected)
