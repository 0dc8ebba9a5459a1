"""Times `folkmoot network` beside SciPy, and checks that the spectral gaps agree.

usage: python benches/network.py [AGENTS ...]

Folkmoot's time is the whole command's, with its result files. SciPy's is for the matrix
and one eigenvalue.
"""

import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import PEERS, build, measure, read_summary, run_json

DEFAULT_SIZES = [100_000, 1_000_000]
# Factorising a random graph fills memory, and iterating on a ring or a grid takes too
# many steps. So each graph gets the methods that suit it.
METHODS = {
    "ring": ["shift-invert"],
    "grid": ["shift-invert"],
    "regular:4": ["lanczos", "lobpcg"],
}
# A peer is stopped once it has taken this many times as long as Folkmoot.
PATIENCE = 3
# The seconds that it gets on top, to start Python and load the edges.
START_UP = 5


def save_edges(folder: Path) -> Path:
    """Saves each edge of Folkmoot's graph once, with the agents numbered from 0."""
    weights = folder / "weights.csv"
    links = np.loadtxt(weights, np.int32, delimiter=",", skiprows=1, usecols=(0, 1)) - 1
    edges = folder / "edges.npy"
    np.save(edges, links[links[:, 0] < links[:, 1]])
    return edges


def compare(program: str, graph: str, agents: int, folder: Path) -> None:
    ours = measure([program, "network", graph, "--agents", agents, "--out", folder])
    summary = read_summary(folder)
    gap = 1 - summary["mixing_rate"]
    edges = save_edges(folder)

    allowed_seconds = PATIENCE * ours.seconds
    peer_times = []
    for method in METHODS[graph]:
        command = [sys.executable, PEERS / "spectrum.py", method, edges]
        try:
            peer = run_json(command, timeout=allowed_seconds + START_UP)
        except subprocess.TimeoutExpired:
            peer_times.append(f"{method} over {allowed_seconds:.1f} s")
            continue
        if not math.isclose(peer["gap"], gap, rel_tol=1e-4):
            sys.exit(f"{graph}: {method} found a gap of {peer['gap']}, not {gap}")
        peer_times.append(f"{method} {peer['seconds']:.2f} s")

    print(
        f"{graph}, {agents} agents: "
        f"folkmoot {ours.seconds:.2f} s, {ours.peak_megabytes:.0f} MB, "
        f"gap {gap:.4g}, residual {summary['mixing_rate_residual']:.0e}; "
        f"SciPy {', '.join(peer_times)}",
        flush=True,
    )


def main() -> None:
    program = build("folkmoot")
    sizes = [int(word) for word in sys.argv[1:]]
    for agents in sizes or DEFAULT_SIZES:
        for graph in METHODS:
            with tempfile.TemporaryDirectory() as folder:
                compare(program, graph, agents, Path(folder))


if __name__ == "__main__":
    main()
