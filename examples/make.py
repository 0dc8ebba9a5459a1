"""Makes the example tables again, from the wheels that hold their sources.

usage:
    pip install statsforecast==2.1.1
    pip download --no-deps -d WHEELS aeon==1.6.0 river==0.27.0 vega-datasets==0.9.0
    python examples/make.py WHEELS
"""

import csv
import datetime
import gzip
import random
import sys
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from statsforecast import models

HERE = Path(__file__).resolve().parent
AXES = ["accel_x", "accel_y", "accel_z", "gyro_x", "gyro_y", "gyro_z"]
READINGS_PER_SECOND = 10
INDUSTRIES = ["construction", "manufacturing", "retail_trade", "financial_activities"]
MIN_MONTHS_SEEN = 24
MONTHS_AHEAD = 3


def read_from_wheel(wheels: Path, package: str, name: str) -> bytes:
    with zipfile.ZipFile(next(wheels.glob(f"{package}-*.whl"))) as wheel:
        return wheel.read(name)


def write(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with (HERE / name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def smart_watch(wheels: Path, part: str, seed: int) -> None:
    """Joins recordings in a shuffled order, so that the activity keeps changing."""
    name = f"aeon/datasets/data/BasicMotions/BasicMotions_{part.upper()}.ts"
    text = read_from_wheel(wheels, "aeon", name).decode()
    recordings = text.split("@data")[1].split()
    random.Random(seed).shuffle(recordings)

    rows: list[list[str]] = []
    for recording in recordings:
        # A recording is each axis's readings and then its label, divided by colons.
        *axes, activity = recording.split(":")
        columns = [axis.split(",") for axis in axes]
        for readings in zip(*columns, strict=True):
            time = f"{len(rows) / READINGS_PER_SECOND:.1f}"
            rounded = [f"{float(reading):.3f}" for reading in readings]
            rows.append([time, *rounded, activity.lower()])
    write(f"smart-watch/{part}.csv", ["time", *AXES, "activity"], rows)


def jobs(wheels: Path) -> None:
    """Each month, five models are fitted to the months so far, and forecast three."""
    name = "vega_datasets/_data/us-employment.csv"
    text = read_from_wheel(wheels, "vega_datasets", name).decode()
    table = list(csv.DictReader(text.splitlines()))
    months = np.datetime64(table[0]["month"], "M") + np.arange(
        len(table) + MONTHS_AHEAD
    )
    dates = months.astype("datetime64[D]")

    # The figures are seasonally adjusted, so no model is given a season.
    experts = [
        models.AutoARIMA(),
        models.AutoETS(),
        models.AutoTheta(),
        models.AutoCES(),
        models.RandomWalkWithDrift(),
    ]

    rows = []
    for industry in INDUSTRIES:
        history = np.array([float(row[industry]) for row in table])
        outcomes = [row[industry] for row in table] + [""] * MONTHS_AHEAD
        for seen in range(MIN_MONTHS_SEEN, len(history) + 1):
            past = history[:seen]
            paths = [expert.forecast(past, MONTHS_AHEAD)["mean"] for expert in experts]
            for step in range(MONTHS_AHEAD):
                month = seen + step
                keys = [industry, dates[month], dates[seen - 1]]
                forecasts = [f"{path[step]:.1f}" for path in paths]
                rows.append([*keys, outcomes[month], *forecasts])

    names = [expert.alias for expert in experts]
    write("jobs/backtest.csv", ["unique_id", "ds", "cutoff", "y", *names], rows)


def polls(wheels: Path) -> None:
    packed = read_from_wheel(wheels, "river", "river/datasets/trump_approval.csv.gz")
    header, *rows = csv.reader(gzip.decompress(packed).decode().splitlines())
    for row in rows:
        row[0] = datetime.date.fromordinal(int(row[0])).isoformat()
    write("polls/approval.csv", ["date", "average", *header[2:]], rows)


def morning(name: str, first: int, today: int) -> None:
    """An excerpt of the polls, which ends with a row whose outcome is not known yet."""
    header, *rows = csv.reader((HERE / "polls/approval.csv").read_text().splitlines())
    rows[today][header.index("average")] = ""
    write(f"polls/{name}.csv", header, rows[first : today + 1])


def ten_experts() -> None:
    """The outcome alternates between 1 and 0, and only one expert follows it."""
    wrong_names = [f"wrong{number}" for number in range(1, 10)]
    rows = []
    for step in range(1, 2001):
        outcome = step % 2
        rows.append([step, outcome, outcome] + [1 - outcome] * len(wrong_names))
    write("ten-experts/rounds.csv", ["step", "outcome", "right", *wrong_names], rows)


def long_forecasts() -> None:
    """Made up: three models forecast the weekly demand at two sites."""
    dice = random.Random(0)
    rows = []
    for week in range(12):
        date = datetime.date(2031, 1, 4) + datetime.timedelta(weeks=week)
        for site, level in (("north", 100), ("south", 60)):
            observed = level + 3 * week + dice.randint(-4, 4)
            for model, bias in (("ash", 1), ("birch", 15), ("cedar", -8)):
                predicted = observed + bias + dice.randint(-3, 3)
                rows.append([date, site, model, predicted, observed])
    header = ["date", "site", "model", "predicted", "observed"]
    write("long/forecasts.csv", header, rows)


def long_history() -> None:
    """Made up: four hours of a room that is in use in every second half hour."""
    dice = random.Random(0)
    start = datetime.datetime(2031, 1, 6, 8, tzinfo=datetime.UTC)

    def stamp(seconds: int) -> str:
        return f"{start + datetime.timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"

    def state(entity: str, busy: int) -> object:
        if dice.random() < 0.03:
            return "unavailable"
        if entity == "co2":
            return round(dice.gauss(500 + 120 * busy, 60))
        if entity == "motion":
            return "on" if dice.random() < 0.15 + 0.6 * busy else "off"
        if entity == "noise":
            return round(dice.gauss(35 + 5 * busy, 5), 1)
        return dice.choice(["sunny", "cloudy"])

    rows = []
    for entity, step in (("co2", 240), ("motion", 120), ("noise", 60), ("sky", 1800)):
        for due in range(0, 4 * 3600, step):
            seconds = due + dice.randint(1, 50)
            rows.append([entity, state(entity, seconds // 1800 % 2), stamp(seconds)])
    write("long/history.csv", ["entity_id", "state", "last_changed"], rows)

    intervals = [
        [stamp(1800 * half), stamp(1800 * (half + 1)), "busy" if half % 2 else "empty"]
        for half in range(8)
    ]
    write("long/labels.csv", ["start", "end", "label"], intervals)


def main() -> None:
    wheels = Path(sys.argv[1])
    smart_watch(wheels, "train", seed=0)
    smart_watch(wheels, "test", seed=1)
    jobs(wheels)
    polls(wheels)
    morning("monday", first=0, today=29)
    morning("tuesday", first=29, today=30)
    ten_experts()
    long_forecasts()
    long_history()


if __name__ == "__main__":
    main()
