from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import folkmoot


def hourly() -> pd.DataFrame:
    """Five days in Berlin, of which the third has 23 hours."""
    times = pd.date_range("2024-03-29", periods=119, freq="h", tz="Europe/Berlin")
    noise = np.random.default_rng(0).normal(size=(3, len(times)))
    columns = {"y": noise[0], "a": noise[0] + noise[1], "b": noise[2]}
    return pd.DataFrame({"unique_id": "shop", "ds": times, **columns})


def test_each_way_to_give_issue_times_agrees() -> None:
    frame = hourly()
    midnights = frame["ds"].dt.normalize()
    named = frame.assign(issued=midnights)
    expected = folkmoot.forecast(named, outcome="y")
    assert expected.summary["series"][0]["key"] == {"unique_id": "shop"}

    cutoffs = frame.assign(cutoff=midnights - pd.Timedelta(hours=1))
    for result in (
        folkmoot.forecast(frame, outcome="y", issued_every=timedelta(days=1)),
        folkmoot.forecast(frame, outcome="y", issued=midnights),
        folkmoot.forecast(named, outcome="y", known_after=timedelta(hours=1)),
        folkmoot.forecast(cutoffs.set_index("unique_id"), outcome="y"),
        folkmoot.forecast(
            cutoffs.set_index(["unique_id", "ds", "cutoff"]), outcome="y"
        ),
        folkmoot.forecast(pl.from_pandas(cutoffs), outcome="y"),
    ):
        np.testing.assert_array_equal(result.forecasts, expected.forecasts)


def test_a_length_beside_dates_needs_a_unit() -> None:
    with pytest.raises(folkmoot.InputError, match="`known_after=` needs a unit"):
        folkmoot.forecast(hourly(), outcome="y", known_after=2)
