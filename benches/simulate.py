"""Times `folkmoot simulate` beside NumPy, Numba and JAX, and then on other studies.

usage: python benches/simulate.py

Folkmoot's time is the whole command's, with its result files. The peers' leaves out
compiling.
"""

import math
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import PEERS, build, measure, read_summary, run_json, write_peers_study
from peers.simulate import AGENTS, EDGES

REPEATS = 3
# What a study runs by default at a step size of 0.01.
STEPS = 1000
TRIALS = 1_000_000
PEER_TRIALS = 20_000
# Trials times agents in each of the other studies, so that they take similar times.
AGENT_TRIALS = 5_120_000

PEER_HYPOTHESES = 3
PEER_EDGES_PER_AGENT = len(EDGES) / AGENTS


@dataclass
class Study:
    """Identical agents, whose laws differ in location."""

    family: str
    hypotheses: int
    agents: int
    graph: str
    edges_per_agent: float

    def write(self, folder: Path) -> Path:
        hypotheses = range(self.hypotheses)
        lines = [
            f"hypotheses = {[str(index) for index in hypotheses]}",
            "delta = 0.01",
            f"network.graph = '{self.graph}'",
            "[[agents]]",
            f"count = {self.agents}",
            f"family = '{self.family}'",
            "scale = 1",
            f"location = {[0.1 * index for index in hypotheses]}",
        ]
        path = folder / "other.toml"
        path.write_text("\n".join(lines))
        return path


OTHER_STUDIES = [
    Study("gaussian", 3, AGENTS, "edges.txt", PEER_EDGES_PER_AGENT),
    Study("laplace", 8, AGENTS, "edges.txt", PEER_EDGES_PER_AGENT),
    Study("laplace", 3, 1000, "ring", 1),
    Study("laplace", 3, 1000, "regular:4", 2),
    Study("laplace", 3, 10_000, "ring", 1),
    Study("laplace", 3, 10_000, "regular:4", 2),
]


def simulate(program: str, study: Path, trials: int, *flags: str) -> float:
    """Writes the results beside the study, and returns the seconds that it took."""
    command = [program, "simulate", study, "--trials", trials, "--out", study.parent]
    return measure([*command, *flags]).seconds


def against_peers(program: str, folder: Path) -> float:
    """Prints the comparison, and returns Folkmoot's agent-steps a second."""
    study = write_peers_study(folder)
    script = PEERS / "simulate.py"
    rates: dict[str, list[float]] = defaultdict(list)
    for _ in range(REPEATS):
        seconds = simulate(program, study, TRIALS)
        rates["folkmoot"].append(TRIALS * STEPS * AGENTS / seconds)
        error = read_summary(folder)["runs"][0]["error"][-1]

        for name in ("numpy", "numba", "jax"):
            peer = run_json([sys.executable, script, name, PEER_TRIALS, STEPS])
            rates[name].append(peer["agent_steps_per_second"])
            peer_error = peer["last_agent_final_error"]
            standard_error = math.sqrt(error / PEER_TRIALS)
            if abs(peer_error - error) > 5 * standard_error:
                sys.exit(f"{name} found an error of {peer_error}, not {error}")

    medians = {name: statistics.median(values) for name, values in rates.items()}
    listed = ", ".join(f"{name} {rate:.3g}" for name, rate in medians.items())
    print(f"agent-steps a second: {listed}")

    ours = medians.pop("folkmoot")
    ratio = ours / max(medians.values())
    print(f"folkmoot is {ratio:.1f} times as fast as the fastest peer", flush=True)
    return ours


def agent_steps_per_second(program: str, study: Study, folder: Path) -> float:
    path = study.write(folder)
    trials = AGENT_TRIALS // study.agents
    # All agents are simulated, but only as many are reported as in the peers' study.
    reported = ",".join(str(agent) for agent in range(1, AGENTS + 1))
    seconds = statistics.median(
        simulate(program, path, trials, "--agents", reported) for _ in range(REPEATS)
    )
    return trials * STEPS * study.agents / seconds


def main() -> None:
    program = build("folkmoot")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rate = against_peers(program, folder)
        base_cost = 1 / (rate * PEER_EDGES_PER_AGENT * PEER_HYPOTHESES)

        for study in OTHER_STUDIES:
            rate = agent_steps_per_second(program, study, folder)
            cost = 1 / (rate * study.edges_per_agent * study.hypotheses)
            print(
                f"{study.family}, {study.hypotheses} hypotheses, "
                f"{study.agents} agents on {study.graph}: "
                f"{rate:.3g} agent-steps a second; "
                f"{cost / base_cost:.2f} times the cost per edge and hypothesis"
            )


if __name__ == "__main__":
    main()
