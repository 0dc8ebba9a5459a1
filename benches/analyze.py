"""Times `folkmoot analyze` beside the million NumPy trials that it replaces.

usage: python benches/analyze.py
"""

import math
import statistics
import sys
import tempfile
from pathlib import Path

from harness import PEERS, build, measure, read_summary, run_json, write_peers_study

REPEATS = 5
STEPS = 1000
# NumPy is timed on a few trials, and its time is scaled up to those that are needed.
TIMED_TRIALS = 20_000
NEEDED_TRIALS = 1_000_000


def main() -> None:
    program = build("folkmoot")
    script = PEERS / "simulate.py"
    peer = run_json([sys.executable, script, "numpy", TIMED_TRIALS, STEPS])

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [program, "analyze", write_peers_study(folder), "--out", folder]
        seconds = statistics.median(measure(command).seconds for _ in range(REPEATS))
        run = read_summary(folder)["runs"][0]

    # The simulated error must be within four standard errors of the predicted range.
    lower = run["error_lower"][-1]
    upper = run["error_upper"][-1]
    margin = 4 * math.sqrt(upper / TIMED_TRIALS)
    simulated = peer["last_agent_final_error"]
    if not lower - margin <= simulated <= upper + margin:
        sys.exit(f"the peer's error {simulated} is not within {lower} to {upper}")

    needed_seconds = peer["seconds"] * NEEDED_TRIALS / TIMED_TRIALS
    print(
        f"analyze {seconds:.3f} s; "
        f"NumPy {peer['seconds']:.2f} s for {TIMED_TRIALS} trials, "
        f"so {needed_seconds:.0f} s for {NEEDED_TRIALS}"
    )
    print(f"analyze takes 1/{needed_seconds / seconds:.0f} of that")


if __name__ == "__main__":
    main()
