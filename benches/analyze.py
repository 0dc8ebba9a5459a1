"""Times `folkmoot analyze` on the peers' ten-agent study, beside the million NumPy trials that it replaces.

usage: python benches/analyze.py
"""

import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

from harness import ROOT, build, measure, run_json, write_peers_study

TRIALS, STEPS, NEEDED = 20_000, 1000, 1_000_000


def main() -> None:
    program = build("folkmoot")
    peer = run_json([sys.executable, ROOT / "benches/peers/simulate.py", "numpy", TRIALS, STEPS])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [program, "analyze", write_peers_study(folder), "--out", folder]
        seconds = statistics.median(measure(command)[0] for _ in range(5))
        run = json.loads((folder / "summary.json").read_text())["runs"][0]
    lower, upper = run["error_lower"][-1], run["error_upper"][-1]
    margin = 4 * math.sqrt(upper / TRIALS)
    if not lower - margin <= peer["last_agent_final_error"] <= upper + margin:
        sys.exit(f"the peer's error {peer['last_agent_final_error']} is not within {lower} to {upper}")
    needed = peer["seconds"] * NEEDED / TRIALS
    print(f"analyze {seconds:.3f} s; NumPy {peer['seconds']:.2f} s for {TRIALS} trials, so {needed:.0f} s for {NEEDED}")
    print(f"analyze takes 1/{needed / seconds:.0f} of that")


if __name__ == "__main__":
    main()
