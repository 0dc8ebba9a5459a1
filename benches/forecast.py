"""Times Folkmoot's `mlpol` beside NumPy and Numba on the same problems, and checks that the results agree.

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
from harness import ROOT, build, run_json
from numpy.typing import NDArray
from peers.forecast import problem

REPEATS = 7
Timed = Callable[[], dict[str, Any]]


def central_numpy(experts: NDArray[np.float64], outcome: NDArray[np.float64]) -> dict[str, Any]:
    """Central ML-Poly as a loop over rounds."""
    began = time.perf_counter()
    regret, energy, scale = np.zeros(experts.shape[1]), np.zeros(experts.shape[1]), 0.0
    mixed = np.empty(len(outcome))
    for t, forecasts in enumerate(experts):
        weights = np.maximum(regret, 0) / (energy + (scale**2 + 1e-300))
        total = weights.sum()
        mixed[t] = mix = weights @ forecasts / total if total > 0 else forecasts.mean()
        signal = 2 * (mix - outcome[t]) * (mix - forecasts)
        regret += signal
        energy += signal * signal
        scale = max(scale, np.abs(signal).max())
    return {"seconds": time.perf_counter() - began, "rmse": math.sqrt(np.mean((mixed - outcome) ** 2))}


def compare(title: str, ours: Timed, peers: dict[str, Timed]) -> None:
    """Prints median times. The contestants take turns, so that a busy moment does not fall on one of them."""
    contestants = {"folkmoot": ours, **peers}
    turns = [{name: run() for name, run in contestants.items()} for _ in range(REPEATS)]
    errors = {name: result["rmse"] for name, result in turns[0].items()}
    if not all(math.isclose(error, errors["folkmoot"], rel_tol=1e-6) for error in errors.values()):
        sys.exit(f"{title}: the results differ: {errors}")
    seconds = {name: statistics.median(turn[name]["seconds"] for turn in turns) for name in contestants}
    ratio = min(seconds[name] for name in peers) / seconds["folkmoot"]
    times = ", ".join(f"{name} {value:.4f} s" for name, value in seconds.items())
    print(f"{title}: {times}; {ratio:.2f} times as fast as the faster peer", flush=True)


def main() -> None:
    program = build("forecast", ["-p", "folkmoot", "--bench", "forecast"])
    script = [sys.executable, ROOT / "benches/peers/forecast.py"]
    for mode, agents, rounds in [("networked", 1000, 500), ("networked", 200, 10_000), ("central", 1000, 10_000)]:
        experts, outcome, _ = problem(agents, rounds)
        table = np.column_stack([outcome, experts]).astype("<f8").tobytes()
        peers: dict[str, Timed] = {"numpy": partial(central_numpy, experts, outcome)}
        if mode == "networked":
            peers = {name: partial(run_json, [*script, name, agents, rounds]) for name in ("numpy", "numba")}
        compare(f"{mode}, {agents} experts, {rounds} rounds", partial(run_json, [program, mode, agents], table), peers)


if __name__ == "__main__":
    main()
