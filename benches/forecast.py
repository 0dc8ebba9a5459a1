"""Times Folkmoot's `mlpol` beside NumPy and Numba, and checks that the results agree.

usage: python benches/forecast.py
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import PEERS, build, run_json
from numpy.typing import NDArray
from peers.forecast import problem

REPEATS = 7

Array = NDArray[np.float64]
# One run, which gives its `seconds` and its `rmse`.
Contestant = Callable[[], dict[str, Any]]


def central_numpy(experts: Array, outcome: Array) -> dict[str, Any]:
    """Central ML-Poly as a loop over rounds."""
    began = time.perf_counter()
    regret = np.zeros(experts.shape[1])
    squares = np.zeros(experts.shape[1])
    scale = 0.0
    mixed = np.empty(len(outcome))
    for t, forecasts in enumerate(experts):
        weights = np.maximum(regret, 0) / (squares + (scale**2 + 1e-300))
        total = weights.sum()
        mix = weights @ forecasts / total if total > 0 else forecasts.mean()
        mixed[t] = mix

        signal = 2 * (mix - outcome[t]) * (mix - forecasts)
        regret += signal
        squares += signal * signal
        scale = max(scale, np.abs(signal).max())
    seconds = time.perf_counter() - began
    return {"seconds": seconds, "rmse": math.sqrt(np.mean((mixed - outcome) ** 2))}


def race(title: str, ours: Contestant, peers: dict[str, Contestant]) -> None:
    """Prints the median times."""
    # The contestants take turns, so that a busy moment does not fall on one of them.
    contestants = {"folkmoot": ours, **peers}
    turns = []
    for _ in range(REPEATS):
        turns.append({name: run() for name, run in contestants.items()})

    errors = {name: result["rmse"] for name, result in turns[0].items()}
    for error in errors.values():
        if not math.isclose(error, errors["folkmoot"], rel_tol=1e-6):
            sys.exit(f"{title}: the results differ: {errors}")

    seconds = {}
    for name in contestants:
        seconds[name] = statistics.median(turn[name]["seconds"] for turn in turns)
    ratio = min(seconds[name] for name in peers) / seconds["folkmoot"]
    times = ", ".join(f"{name} {value:.4f} s" for name, value in seconds.items())
    print(f"{title}: {times}; {ratio:.2f} times as fast as the faster peer", flush=True)


def compare(program: str, mode: str, agents: int, rounds: int) -> None:
    experts, outcome, _ = problem(agents, rounds)
    table = np.column_stack([outcome, experts]).astype("<f8").tobytes()
    ours = partial(run_json, [program, mode, agents], table)

    peers: dict[str, Contestant] = {}
    if mode == "networked":
        for name in ("numpy", "numba"):
            command = [sys.executable, PEERS / "forecast.py", name, agents, rounds]
            peers[name] = partial(run_json, command)
    else:
        peers["numpy"] = partial(central_numpy, experts, outcome)
    race(f"{mode}, {agents} experts, {rounds} rounds", ours, peers)


def main() -> None:
    program = build("forecast", ["-p", "folkmoot", "--bench", "forecast"])
    compare(program, "networked", agents=1000, rounds=500)
    compare(program, "networked", agents=200, rounds=10_000)
    compare(program, "central", agents=1000, rounds=10_000)


if __name__ == "__main__":
    main()
