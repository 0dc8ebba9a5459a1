"""Times one new day for 1,000 series, against the days that their state remembers.

usage: python benches/state.py
"""

import datetime
import random
import statistics
import tempfile
from pathlib import Path

from harness import Usage, build, measure

SERIES = 1000
EXPERTS = 5
REMEMBERED = [100, 1000]
# A page holds 32 rows, so this many days see each stage of filling one.
NEW_DAYS = 32


def write_days(path: Path, days: range) -> None:
    """The last day's outcomes have not come."""
    with path.open("w") as file:
        experts = ",".join(f"model{expert}" for expert in range(EXPERTS))
        file.write(f"date,shop,y,{experts}\n")
        for day in days:
            date = datetime.date(2020, 1, 1) + datetime.timedelta(day)
            source = random.Random(day)
            for shop in range(SERIES):
                outcome = source.gauss(100, 10)
                errors = (source.gauss(0, 1 + expert) for expert in range(EXPERTS))
                forecasts = ",".join(f"{outcome + error:.2f}" for error in errors)
                known = "" if day == days[-1] else f"{outcome:.2f}"
                file.write(f"{date},s{shop},{known},{forecasts}\n")


def main() -> None:
    program = build("folkmoot")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = folder / "table.csv"

        def run(remembered: int, days: range) -> Usage:
            write_days(table, days)
            flags = ["--outcome", "y", "--by", "shop", "--out", folder / "results"]
            state = ["--state", folder / f"{remembered}.state"]
            return measure([program, "forecast", table, *flags, *state])

        for remembered in REMEMBERED:
            first = run(remembered, range(remembered))
            megabytes = (folder / f"{remembered}.state").stat().st_size / 1e6
            print(
                f"{remembered} days at once: {first.seconds:.2f} s, "
                f"{first.peak_megabytes:.0f} MB, and a state of {megabytes:.0f} MB"
            )

        # Each morning's table has yesterday with its outcomes, and today.
        mornings: dict[int, list[Usage]] = {days: [] for days in REMEMBERED}
        for day in range(NEW_DAYS):
            for remembered, runs in mornings.items():
                today = remembered + day
                runs.append(run(remembered, range(today - 1, today + 1)))

    medians = []
    for remembered, runs in mornings.items():
        seconds = [each.seconds for each in runs]
        megabytes = max(each.peak_megabytes for each in runs)
        medians.append(statistics.median(seconds))
        print(
            f"a new day after {remembered}: {medians[-1]:.3f} s, "
            f"at worst {max(seconds):.3f} s and {megabytes:.0f} MB"
        )
    print(f"ratio: {medians[-1] / medians[0]:.2f}")


if __name__ == "__main__":
    main()
