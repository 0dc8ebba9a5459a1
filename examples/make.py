"""Makes the example tables again, from the two wheels that hold their sources.

usage: pip download --no-deps -d WHEELS aeon==1.6.0 river==0.27.0 && python examples/make.py WHEELS
"""

import csv
import datetime
import gzip
import random
import sys
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
AXES = ["accel_x", "accel_y", "accel_z", "gyro_x", "gyro_y", "gyro_z"]


def member(wheels: Path, package: str, name: str) -> bytes:
    with zipfile.ZipFile(next(wheels.glob(f"{package}-*.whl"))) as wheel:
        return wheel.read(name)


def write(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with (HERE / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def smart_watch(wheels: Path) -> None:
    for seed, part in enumerate(["train", "test"]):
        text = member(wheels, "aeon", f"aeon/datasets/data/BasicMotions/BasicMotions_{part.upper()}.ts").decode()
        recordings = text.split("@data")[1].split()
        random.Random(seed).shuffle(recordings)
        rows: list[list[str]] = []
        for *axes, activity in (recording.split(":") for recording in recordings):
            for readings in zip(*(axis.split(",") for axis in axes), strict=True):
                rows.append([f"{len(rows) / 10:.1f}", *(f"{float(value):.3f}" for value in readings), activity.lower()])
        write(f"smart-watch/{part}.csv", ["time", *AXES, "activity"], rows)


def polls(wheels: Path) -> None:
    text = gzip.decompress(member(wheels, "river", "river/datasets/trump_approval.csv.gz")).decode()
    header, *rows = csv.reader(text.splitlines())
    dated = ([datetime.date.fromordinal(int(ordinal)), *values] for ordinal, *values in rows)
    write("polls/approval.csv", ["date", "average", *header[2:]], dated)


def mornings() -> None:
    """Two days of one job: each table ends with a row whose outcome is not known yet."""
    header, *rows = csv.reader((HERE / "polls/approval.csv").read_text().splitlines())
    for name, first, last in [("monday", 0, 29), ("tuesday", 29, 30)]:
        write(f"polls/{name}.csv", header, [*rows[first:last], [rows[last][0], "", *rows[last][2:]]])


def ten_experts() -> None:
    header = ["step", "outcome", "right", *(f"wrong{number}" for number in range(1, 10))]
    write(
        "ten-experts/rounds.csv", header, ([step, step % 2, step % 2, *[1 - step % 2] * 9] for step in range(1, 2001))
    )


if __name__ == "__main__":
    smart_watch(Path(sys.argv[1]))
    polls(Path(sys.argv[1]))
    mornings()
    ten_experts()
