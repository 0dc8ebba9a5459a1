"""What the benchmark drivers share: building, running and timing programs, and the peers' study."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from peers.simulate import DELTA, EDGES, LOC

ROOT = Path(__file__).resolve().parent.parent


# Built together, these share one build of Zenoh.
PROGRAMS = ("-p", "folkmoot-cli", "-p", "folkmoot-live", "--bins", "--bench", "bare")


def build(name: str, selection: Sequence[str] = PROGRAMS) -> str:
    """Builds some targets in release mode, and returns the path of one's executable."""
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics", *selection]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    built = [artifact for line in lines if (artifact := json.loads(line)).get("executable")]
    return str(next(artifact["executable"] for artifact in built if artifact["target"]["name"] == name))


def run_json(command: Sequence[object], given: bytes = b"", timeout: float | None = None) -> dict[str, Any]:
    """Runs a program, and parses what it prints."""
    words = [str(word) for word in command]
    done = subprocess.run(words, input=given, check=True, stdout=subprocess.PIPE, timeout=timeout)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def measure(command: Sequence[object]) -> tuple[float, float]:
    """Runs a program, and returns its seconds and its peak memory in megabytes (on Linux)."""
    began = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, str(command))
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6


def write_peers_study(folder: Path) -> Path:
    """Writes the study that `peers/simulate.py` runs, and returns its path."""
    (folder / "edges.txt").write_text("".join(f"{a + 1} {b + 1}\n" for a, b in EDGES))
    lines = ['hypotheses = ["a", "b", "c"]', f"delta = {DELTA:.4g}", 'network.graph = "edges.txt"']
    lines += ["[[policies]]", 'weights = "uniform"']
    for locations in LOC.astype(float).round(4).tolist():
        lines += ["[[agents]]", 'family = "laplace"', f"location = {locations}", "scale = 1"]
    (folder / "peers.toml").write_text("\n".join(lines))
    return folder / "peers.toml"
