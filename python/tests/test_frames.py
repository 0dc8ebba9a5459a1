"""A frame gives what the same table gives as a file."""

import datetime
import shutil
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import folkmoot

ROWS = 12
HOURS = pd.date_range("2024-03-30", periods=ROWS, freq="5h")
DAYS = pd.date_range("2024-01-30", periods=ROWS)


def table():
    y = np.random.default_rng(1).normal(size=(ROWS, 3))
    return pd.DataFrame(y.cumsum(axis=1), columns=["y", "a", "b"])


TIMES = {
    "hours": HOURS,
    "days": DAYS,
    "nanoseconds": HOURS.as_unit("ns") + pd.Timedelta(5, "ns"),
    "zone": HOURS.tz_localize("UTC").tz_convert("Europe/Berlin"),
    "zone and fractions": HOURS.tz_localize("-03:30") + pd.Timedelta("250ms"),
    "UTC": HOURS.tz_localize("UTC"),
    "months": pd.period_range("2024-01", periods=ROWS, freq="M"),
    "quarters": pd.period_range("2024Q1", periods=ROWS, freq="Q"),
    "dates": pd.Index(DAYS.date),
    "text": DAYS.strftime("%Y-%m-%d"),
    "categorical": pd.CategoricalIndex(DAYS.strftime("%Y-%m-%d")),
    "Arrow dates": pd.Index(DAYS.date, dtype=pd.ArrowDtype(pa.date32())),
    "Arrow zone": HOURS.tz_localize("Asia/Tokyo").astype(
        "timestamp[us, Asia/Tokyo][pyarrow]"
    ),
}


@pytest.mark.parametrize("name", [None, "ds", "when"])
@pytest.mark.parametrize("times", TIMES.values(), ids=TIMES)
def test_times_are_found_and_come_out_as_pandas_shows_them(times, name, program):
    frame = table().set_axis(times.rename(name))
    frame.to_csv("t.csv")
    assert program("forecast t.csv --outcome y").returncode == 0
    expected = Path("cli/forecasts.csv").read_bytes()
    shown = pd.read_csv("t.csv").iloc[:, 0].tolist()

    for given in [frame, frame.reset_index()] if name else [frame]:
        result = folkmoot.forecast(given, outcome="y")
        assert result.files["forecasts.csv"] == expected
        assert result.to_dict()[name or "time"].tolist() == shown
        assert result.to_frame().index.equals(given.index)


@pytest.mark.parametrize("name", ["ds", "when"])
def test_polars_keeps_the_time_column_that_was_found(name):
    frame = pl.from_pandas(table().assign(**{name: TIMES["zone"]}))
    result = folkmoot.forecast(frame, outcome="y")
    assert result.to_frame()[name].equals(frame[name])
    assert result.to_dict()[name].tolist() == TIMES["zone"].astype(str).tolist()


def test_an_index_is_no_data_until_it_is_named():
    keys = {"site": [7, 9] * 6, "load": np.linspace(0, 1, ROWS) ** 2}
    frame = table().assign(**keys, visit=np.arange(ROWS) ** 2)
    indexed = frame.set_index(["site", "load", "visit"])
    for options, unnamed in [
        ({}, ["site", "load", "visit"]),
        ({"by": "site", "time": "visit"}, ["load"]),
        ({"experts": ["a", "load"]}, ["site", "visit"]),
    ]:
        result = folkmoot.forecast(indexed, outcome="y", **options)
        expected = folkmoot.forecast(
            frame.drop(columns=unnamed), outcome="y", **options
        )
        assert result.files["weights.csv"] == expected.files["weights.csv"]
        assert result.files["forecasts.csv"] == expected.files["forecasts.csv"]

    included = folkmoot.forecast(indexed, outcome="y", include="load")
    assert included.to_dict("weights")["expert"].tolist() == ["load", "a", "b"]
    model = folkmoot.fit(indexed, label=np.arange(ROWS) // 6)
    assert "load" not in model.text("model.toml")


KEYS = {
    "nullable": pd.array([1, None, 2**60 + 1] * 4, dtype="Int64"),
    "Arrow": pd.array([1, None, 2] * 4, dtype="int8[pyarrow]"),
    "floats": [0.5, np.nan, 2.5] * 4,
    "categorical": pd.Categorical(["n", None, "s"] * 4),
    "flags": pd.array([True, None, False] * 4, dtype="boolean"),
    "objects": pd.array(["n", pd.NA, "s"] * 4, dtype=object),
    "decimals": [Decimal("1.50"), None, Decimal("2.25")] * 4,
    "clock times": [datetime.time(9, 30), None, datetime.time(17)] * 4,
}


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_keys_of_any_type_come_out_as_in_a_file(keys, assert_same):
    frame = table().assign(site=keys)
    frame["a"] = frame["a"].map(lambda value: Decimal(f"{value:.3f}"))
    frame.to_csv("t.csv", index=False)
    result = folkmoot.forecast(frame, outcome="y", by="site", keep_outliers=True)
    assert_same(result, "forecast t.csv --outcome y --by site --keep-outliers")


def test_a_state_of_the_first_format_keeps_its_time_column():
    # A new state would take the index, which is finer.
    frame = table().set_axis(HOURS.rename("timestamp")).assign(date=HOURS.date)
    shutil.copy(Path(__file__).parent / "fixtures/frame-1.state", "s")
    result = folkmoot.forecast(frame, outcome="y", state="s")
    assert (result.state["seen_rows"], result.state["new_rows"]) == (10, 2)
