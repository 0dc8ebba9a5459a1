"""Times `folkmoot simulate` beside the NumPy, Numba and JAX peers on their study, and then on others.

usage: python benches/simulate.py
Folkmoot's time is the whole command's, with its result files. The peers' leaves out compiling.
"""

import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

from harness import ROOT, build, measure, run_json, write_peers_study
from peers.simulate import EDGES

STEPS, REPEATS, PEER_TRIALS, TRIALS = 1000, 3, 20_000, 1_000_000


def simulate(program: str, study: Path, trials: int, *flags: str) -> float:
    return measure([program, "simulate", study, "--trials", trials, "--out", study.parent, *flags])[0]


def against_peers(program: str, folder: Path) -> float:
    """Prints the comparison, and returns Folkmoot's agent-steps a second."""
    study, script = write_peers_study(folder), ROOT / "benches/peers/simulate.py"
    rates: dict[str, list[float]] = {}
    for _ in range(REPEATS):
        rates.setdefault("folkmoot", []).append(TRIALS * STEPS * 10 / simulate(program, study, TRIALS))
        error = json.loads((folder / "summary.json").read_text())["runs"][0]["error"][-1]
        for name in ("numpy", "numba", "jax"):
            peer = run_json([sys.executable, script, name, PEER_TRIALS, STEPS])
            rates.setdefault(name, []).append(peer["agent_steps_per_second"])
            if abs(peer["last_agent_final_error"] - error) > 5 * math.sqrt(error / PEER_TRIALS):
                sys.exit(f"{name} found an error of {peer['last_agent_final_error']}, not {error}")
    medians = {name: statistics.median(values) for name, values in rates.items()}
    print("agent-steps a second:", ", ".join(f"{name} {rate:.3g}" for name, rate in medians.items()))
    ours = medians.pop("folkmoot")
    print(f"folkmoot is {ours / max(medians.values()):.1f} times as fast as the fastest peer", flush=True)
    return ours


def write_study(folder: Path, family: str, hypotheses: int, agents: int, graph: str) -> Path:
    lines = [f"hypotheses = {[str(index) for index in range(hypotheses)]}", "delta = 0.01"]
    lines += [f"network.graph = '{graph}'", "[[agents]]", f"count = {agents}", f"family = '{family}'", "scale = 1"]
    (folder / "other.toml").write_text("\n".join([*lines, f"location = {[0.1 * h for h in range(hypotheses)]}"]))
    return folder / "other.toml"


def main() -> None:
    program = build("folkmoot")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small_edges = len(EDGES) / 10
        baseline = 1 / (against_peers(program, folder) * small_edges * 3)
        for family, hypotheses, agents, graph, edges in [
            ("gaussian", 3, 10, "edges.txt", small_edges),
            ("laplace", 8, 10, "edges.txt", small_edges),
            ("laplace", 3, 1000, "ring", 1),
            ("laplace", 3, 1000, "regular:4", 2),
            ("laplace", 3, 10_000, "ring", 1),
            ("laplace", 3, 10_000, "regular:4", 2),
        ]:
            study, trials = write_study(folder, family, hypotheses, agents, graph), 5_120_000 // agents
            # Ten agents' rows are written, as in the small study. All are simulated.
            flags = ("--agents", ",".join(str(agent) for agent in range(1, 11)))
            seconds = statistics.median(simulate(program, study, trials, *flags) for _ in range(REPEATS))
            rate = trials * STEPS * agents / seconds
            cost = 1 / (rate * edges * hypotheses) / baseline
            title = f"{family}, {hypotheses} hypotheses, {agents} agents on {graph}"
            print(f"{title}: {rate:.3g} agent-steps a second; {cost:.2f} times the cost per edge and hypothesis")


if __name__ == "__main__":
    main()
