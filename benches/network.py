"""Times `folkmoot network` on large graphs beside SciPy, and checks that the spectral gaps agree.

usage: python benches/network.py [AGENTS ...]
Folkmoot's time is the whole command's, with its result files. SciPy's is for the matrix and one eigenvalue.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import ROOT, build, measure, run_json

# Factorising a random graph fills memory, and iterating on a ring or a grid takes too many steps.
METHODS = {"ring": ["shift-invert"], "grid": ["shift-invert"], "regular:4": ["lanczos", "lobpcg"]}
# A peer is stopped once it has taken this many times as long as Folkmoot.
PATIENCE = 3


def compare(program: str, graph: str, agents: int, folder: Path) -> None:
    seconds, megabytes = measure([program, "network", graph, "--agents", agents, "--out", folder])
    summary = json.loads((folder / "summary.json").read_text())
    gap = 1 - summary["mixing_rate"]
    links = np.loadtxt(folder / "weights.csv", np.int32, delimiter=",", skiprows=1, usecols=(0, 1)) - 1
    np.save(folder / "edges.npy", links[links[:, 0] < links[:, 1]])
    peers = []
    for method in METHODS[graph]:
        command = [sys.executable, ROOT / "benches/peers/spectrum.py", method, folder / "edges.npy"]
        try:
            result = run_json(command, timeout=PATIENCE * seconds + 5)
        except subprocess.TimeoutExpired:
            peers.append(f"{method} over {PATIENCE * seconds:.1f} s")
            continue
        if not math.isclose(result["gap"], gap, rel_tol=1e-4):
            sys.exit(f"{graph}: {method} found a gap of {result['gap']}, not {gap}")
        peers.append(f"{method} {result['seconds']:.2f} s")
    ours = f"{seconds:.2f} s, {megabytes:.0f} MB, gap {gap:.4g}, residual {summary['mixing_rate_residual']:.0e}"
    print(f"{graph}, {agents} agents: folkmoot {ours}; SciPy {', '.join(peers)}", flush=True)


def main() -> None:
    program = build("folkmoot")
    for agents in [int(word) for word in sys.argv[1:]] or [100_000, 1_000_000]:
        for graph in METHODS:
            with tempfile.TemporaryDirectory() as folder:
                compare(program, graph, agents, Path(folder))


if __name__ == "__main__":
    main()
