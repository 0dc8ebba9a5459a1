"""The keywords for reading tables take Python's own values."""

import shutil
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import folkmoot

HOLDERS = {"pandas": lambda frame: frame, "polars": pl.from_pandas}
START = datetime(2024, 5, 1, 9)


def wide():
    cells = np.random.default_rng(1).normal(size=(24, 3)).cumsum(axis=1)
    frame = pd.DataFrame(cells, columns=["y", "a", "b"])
    return frame.assign(date=pd.date_range("2024-01-01", periods=24))


def forecasts(table, **options):
    return folkmoot.forecast(table, outcome="y", **options).forecasts.tolist()


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_long_and_where(holder):
    long = wide().melt(["date", "y"], var_name="model")
    for names in (("model", "value"), ["model", "value"], "model,value"):
        assert forecasts(holder(long), long=names) == forecasts(wide())

    frame = wide().assign(site=[1, 2, 3] * 8)
    for where, kept in [
        ({"site": 2}, frame.site == 2),
        ({"site": [1, 3.0]}, frame.site != 2),
        ("site=2", frame.site == 2),
        ({"site": 1, "date": frame.date[:6]}, [0, 3]),
    ]:
        expected = forecasts(wide().loc[kept])
        assert forecasts(holder(frame), where=where, ignore="site") == expected


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_rows_that_do_not_line_up_go_by_their_time(holder):
    # There is a row for each of the input's, but in another order.
    backwards = wide()[::-1].drop(columns="b").assign(model="m")
    options = {"long": ("model", "a"), "no_correction": True}
    result = folkmoot.forecast(holder(backwards), outcome="y", **options)
    shown = result.to_frame()
    times = shown.index if isinstance(shown, pd.DataFrame) else shown["date"]
    assert list(times) == wide().date.tolist()
    assert list(shown["forecast"]) == wide().a.tolist()

    odd = wide().assign(site=[0, 1] * 12)
    result = folkmoot.forecast(odd, outcome="y", where={"site": 1})
    assert result.to_frame().index.tolist() == odd.date[1::2].tolist()


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_sorted_rows_keep_their_own_times(holder, zone):
    frame = wide().assign(date=wide().date.dt.tz_localize(zone))
    shown = folkmoot.forecast(holder(frame[::-1]), outcome="y", sort=True).to_frame()
    times = shown.index if isinstance(shown, pd.DataFrame) else shown["date"]
    assert list(times) == frame.date.tolist()
    assert times.dtype == holder(frame)["date"].dtype
    assert np.array_equal(shown["forecast"], np.ravel(forecasts(frame)))


def log():
    seconds = np.arange(0, 1200, 7)
    values = np.random.default_rng(1).normal(3 * (seconds >= 600))
    return pd.DataFrame(
        {
            "time": START + pd.to_timedelta(seconds, "s"),
            "sensor": np.resize(["p", "q", "q"], len(seconds)),
            "value": values,
        }
    )


INTERVALS = [
    (START, START + timedelta(minutes=10), "calm"),
    (START + timedelta(minutes=10), START + timedelta(minutes=20), "leak"),
]
LABELS = pd.DataFrame(INTERVALS, columns=["start", "end", "label"])


@pytest.mark.parametrize(
    ("period", "hold", "labels"),
    [
        (timedelta(seconds=10), timedelta(minutes=1), INTERVALS),
        (pd.Timedelta("10s"), np.timedelta64(1, "m"), LABELS),
        (10, "1min", pl.from_pandas(LABELS)),
        ("10s", 60.0, "labels.csv"),
    ],
)
def test_period_hold_and_labels(period, hold, labels, assert_same):
    log().to_csv("log.csv", index=False)
    LABELS.to_csv("labels.csv", index=False)
    flags = "--long sensor,value --period 10s --hold 1min --labels labels.csv"
    options = {"long": ("sensor", "value"), "period": period, "hold": hold}

    model = folkmoot.fit(log(), labels=labels, **options)
    assert_same(model, f"fit log.csv {flags}")
    result = folkmoot.detect(log(), train=log(), labels=labels, **options)
    assert_same(result, f"detect log.csv --train log.csv {flags}")
    assert result.to_frame().index.name == "time"
    assert folkmoot.tune(log(), model=model, labels=labels, **options).headline


def test_missing_values_and_names_with_commas():
    gaps = wide()
    gaps.loc[3, "a"] = gaps.loc[5, "b"] = np.nan
    coded = gaps.fillna({"a": -999}).astype({"b": object}).fillna("ERR")
    for missing in (
        [-999, "ERR"],
        ("ERR", -999.0),
        {"ERR", np.int16(-999)},
        "-999,ERR",
    ):
        assert forecasts(coded, missing=missing) == forecasts(gaps)

    singles = gaps.astype({"a": "float32", "b": "float32"})
    assert forecasts(singles.fillna(-99.9), missing=-99.9) == forecasts(singles)

    named = wide().rename(columns={"b": "b (1, 2)"})
    assert forecasts(named, ignore="b (1, 2)") == forecasts(wide(), ignore={"b"})


def test_a_date_format_and_a_time_in_two_columns():
    frame = wide()[:12]
    written = frame.drop(columns="date").assign(
        on=frame.date.dt.strftime("%d/%m/%Y"), at="09:30"
    )
    for holder in HOLDERS.values():
        result = folkmoot.forecast(
            holder(written), outcome="y", time=("on", "at"), date_format="%d/%m/%Y"
        )
        assert result.forecasts.tolist() == forecasts(frame)
        assert len(result.to_frame()) == 12


def test_a_sheet(root, assert_same):
    shutil.copy(root / "crates/folkmoot-cli/tests/fixtures/formats/two.xlsx", ".")
    result = folkmoot.forecast("two.xlsx", outcome="y", sheet="Copy")
    assert_same(result, "forecast two.xlsx --outcome y --sheet Copy")


def test_a_column_that_is_included():
    counted = wide().assign(id=range(24))
    assert forecasts(counted) == forecasts(wide()) != forecasts(counted, include=["id"])
