"""The Python package against the Rust program on the same jobs, and its step-by-step forecaster against River's.

Install the package first, with `pip install .`.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import ROOT, build, run_json
from river import base, ensemble, optim

import folkmoot

RUNS = 7
EXPERTS = 100


def race(first: Callable[[], object], second: Callable[[], object]) -> tuple[float, float]:
    """The median seconds of each, run in turn."""
    seconds: tuple[list[float], list[float]] = ([], [])
    for _ in range(RUNS):
        for times, call in zip(seconds, (first, second), strict=True):
            began = time.perf_counter()
            call()
            times.append(time.perf_counter() - began)
    return statistics.median(seconds[0]), statistics.median(seconds[1])


def experts(rounds: int, count: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    outcome = np.cumsum(rng.normal(size=rounds))
    forecasts = outcome[:, None] + rng.normal(size=count) + rng.normal(size=(rounds, count)) * rng.uniform(1, 3, count)
    return pd.DataFrame(forecasts).add_prefix("x").assign(y=outcome).round(3)


def batches(folder: Path) -> None:
    """Python starts from a frame or a path and ends with arrays. The program starts from a file and ends with files."""
    program, watch, study = build("folkmoot"), ROOT / "examples/smart-watch", ROOT / "examples/optimal-policies.toml"
    readings = pd.concat([pd.read_csv(watch / "test.csv")] * 125, ignore_index=True).drop(columns="time")
    tables = {
        "long": experts(500_000, 5),
        "wide": experts(100_000, 100),
        "ring": experts(2000, 300),
        "readings": readings,
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    folkmoot.fit(watch / "train.csv", label="activity", out=folder / "fit")
    model = folder / "fit/model.toml"
    jobs: dict[str, tuple[str, object, dict[str, Any], str]] = {
        "forecast, 500,000 × 5": ("forecast", "long", {"outcome": "y"}, "forecasts"),
        "forecast, 100,000 × 100": ("forecast", "wide", {"outcome": "y"}, "forecasts"),
        "forecast, 2,000 × 300 on a ring": ("forecast", "ring", {"outcome": "y", "graph": "ring"}, "forecasts"),
        "detect, 500,000 × 6": ("detect", "readings", {"model": model, "graph": "ring"}, "decisions"),
        "fit, 500,000 × 6": ("fit", "readings", {"label": "activity"}, "summary"),
        "analyze": ("analyze", study, {}, "runs"),
        "simulate": ("simulate", study, {"trials": 5000}, "runs"),
    }

    def compare(command: str, source: Any, options: dict[str, Any], wanted: str) -> tuple[float, float]:
        flags = [word for key, value in options.items() for word in (f"--{key}", value)]
        line = [program, command, folder / source, *flags, "--json", "--out", folder / "out"]
        function, given = getattr(folkmoot, command), tables.get(source, source)
        assert function(given, **options).headline == run_json(line)["headline"]
        return race(lambda: getattr(function(given, **options), wanted), lambda: run_json(line))

    for name, job in jobs.items():
        python, rust = compare(*job)
        print(f"{name}: Python {python:.3f} s, Rust {rust:.3f} s, ratio {python / rust:.2f}", flush=True)


class Column(base.Regressor):  # type: ignore[misc]
    """The cheapest expert that River can have: it passes on one given forecast."""

    def __init__(self, index: int) -> None:
        self.index = index

    def predict_one(self, x: list[float]) -> float:
        return x[self.index]

    def learn_one(self, x: list[float], y: float) -> None:
        pass


def steps() -> None:
    table = experts(5000, EXPERTS)
    rows, outcomes, rate = table.drop(columns="y").to_numpy().tolist(), table["y"].tolist(), 0.01

    def ours(**options: Any) -> list[float]:
        forecaster, forecasts = folkmoot.Forecaster(EXPERTS, **options), []
        for row, outcome in zip(rows, outcomes, strict=True):
            ticket = forecaster.predict(row)
            forecasts.append(ticket.forecast)
            forecaster.observe(ticket, outcome)
        return forecasts

    def rivers() -> list[float]:
        model, forecasts = (
            ensemble.EWARegressor([Column(index) for index in range(EXPERTS)], optim.losses.Squared(), rate),
            [],
        )
        for row, outcome in zip(rows, outcomes, strict=True):
            forecasts.append(model.predict_one(row))
            model.learn_one(row, outcome)
        return forecasts

    # River's first forecast is a sum, since its weights start at 1.
    assert np.allclose(ours(rule="hedge", eta=rate)[1:], rivers()[1:])
    for name, call in (("hedge", lambda: ours(rule="hedge", eta=rate)), ("mlpol", ours)):
        own, river = (1e6 * seconds / len(rows) for seconds in race(call, rivers))
        print(f"a step of {name} with {EXPERTS} experts: {own:.1f} µs, River {river:.1f} µs, ratio {river / own:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        batches(Path(work))
    steps()
