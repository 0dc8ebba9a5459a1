"""Times `detect` and `forecast` on long tables, and a wide one beside pandas' reader.

usage: python benches/tables.py
"""

import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import ROOT, build, measure, run_json

REPEATS = 7
WATCH = ROOT / "examples/smart-watch"
POLLS = ROOT / "examples/polls"

# It runs in a process of its own, as Folkmoot does, but its start is not timed.
READ_WITH_PANDAS = """
import json, sys, time, pandas
began = time.time()
pandas.read_csv(sys.argv[1])
print(json.dumps({"seconds": time.time() - began}))
"""


def write_repeated(target: Path, header: str, lines: Sequence[str], rows: int) -> None:
    """Writes some lines over and over, each after a counter for its time."""
    with target.open("w") as file:
        file.write(f"step,{header}\n")
        for row in range(rows):
            file.write(f"{row},{lines[row % len(lines)]}\n")


def write_long(target: Path, example: Path, rows: int) -> None:
    without_time = [line.split(",", 1)[1] for line in example.read_text().splitlines()]
    write_repeated(target, without_time[0], without_time[1:], rows)


def write_wide(target: Path, rows: int, experts: int) -> None:
    names = ["y"] + [f"e{expert}" for expert in range(experts)]
    lines = []
    for row in range(2000):
        cells = []
        for column in range(len(names)):
            # The primes scatter the values between 50 and 60.
            value = 50 + (row * 7919 + column * column * 104729) % 9973 / 997
            cells.append(f"{value:.4f}")
        lines.append(",".join(cells))
    write_repeated(target, ",".join(names), lines, rows)


def time_long(
    program: str, folder: Path, command: str, example: Path, flags: Sequence[object]
) -> None:
    table = folder / "table.csv"
    for rows in (1_000_000, 10_000_000):
        write_long(table, example, rows)
        usage = measure([program, command, table, *flags, "--out", folder / command])
        print(
            f"{command}, {rows} rows: "
            f"{usage.seconds:.2f} s, {usage.peak_megabytes:.0f} MB",
            flush=True,
        )


def time_wide(program: str, folder: Path) -> None:
    table = folder / "table.csv"
    write_wide(table, rows=300_000, experts=99)
    forecast = [program, "forecast", table, "--outcome", "y", "--out", folder / "wide"]
    read = [sys.executable, "-c", READ_WITH_PANDAS, table]

    ours = []
    theirs = []
    for _ in range(REPEATS):
        ours.append(measure(forecast).seconds)
        theirs.append(run_json(read)["seconds"])
    print(
        f"100 columns: forecast {statistics.median(ours):.2f} s, "
        f"pandas.read_csv {statistics.median(theirs):.2f} s"
    )


def main() -> None:
    program = build("folkmoot")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = [
            "--train",
            WATCH / "train.csv",
            "--label",
            "activity",
            "--graph",
            "ring",
        ]
        time_long(program, folder, "detect", WATCH / "test.csv", flags)
        flags = ["--outcome", "average"]
        time_long(program, folder, "forecast", POLLS / "approval.csv", flags)
        time_wide(program, folder)


if __name__ == "__main__":
    main()
