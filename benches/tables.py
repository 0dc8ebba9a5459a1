"""Times `detect` and `forecast` on long tables, and `forecast` on a wide one beside `pandas.read_csv`.

usage: python benches/tables.py
"""

import statistics
import sys
import tempfile
from pathlib import Path

from harness import ROOT, build, measure, run_json

READ = "import json, sys, time, pandas; t = time.time(); pandas.read_csv(sys.argv[1]); print(json.dumps({'s': time.time() - t}))"  # noqa: E501


def repeat_rows(source: Path, target: Path, rows: int) -> Path:
    """Writes an example's rows over and over, with a counter for their time."""
    header, *lines = (line.split(",", 1)[1] for line in source.read_text().splitlines())
    with target.open("w") as file:
        file.write(f"step,{header}\n")
        file.writelines(f"{row},{lines[row % len(lines)]}\n" for row in range(rows))
    return target


def write_wide(target: Path, rows: int, experts: int) -> Path:
    def cells(row: int) -> str:
        return ",".join(
            f"{50 + (row * 7919 + column * column * 104729) % 9973 / 997:.4f}" for column in range(experts + 1)
        )

    lines = [f"0,{cells(row)}" for row in range(2000)]
    target.write_text("\n".join([",".join(["step", "y", *(f"e{column}" for column in range(experts))]), *lines]))
    return repeat_rows(target, target, rows)


def main() -> None:
    program, watch = build("folkmoot"), ROOT / "examples/smart-watch"
    with tempfile.TemporaryDirectory() as name:
        out, table = ["--out", f"{name}/out"], Path(name) / "table.csv"
        for command, source, flags in [
            ("detect", watch / "test.csv", ["--train", f"{watch}/train.csv", "--label", "activity", "--graph", "ring"]),
            ("forecast", ROOT / "examples/polls/approval.csv", ["--outcome", "average"]),
        ]:
            for rows in (1_000_000, 10_000_000):
                seconds, megabytes = measure([program, command, repeat_rows(source, table, rows), *flags, *out])
                print(f"{command}, {rows} rows: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)
        write_wide(table, 300_000, 99)
        read = [sys.executable, "-c", READ, table]
        turns = [
            (
                measure([program, "forecast", table, "--outcome", "y", *out])[0],
                run_json(read)["s"],
            )
            for _ in range(7)
        ]
        ours, theirs = (statistics.median(times) for times in zip(*turns, strict=True))
        print(f"100 columns: forecast {ours:.2f} s, pandas.read_csv {theirs:.2f} s")


if __name__ == "__main__":
    main()
