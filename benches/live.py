"""Deployed agents on loopback, beside Zenoh's bare messages and the disk's bare commits. It needs Linux.

usage: live.py [FOLDER]. The stores go in FOLDER (by default target/), which should be on a real disk.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, build, run_json

PROGRAM = build("folkmoot")
BARE = build("bare")
HOST = "127.0.0.1"
FIRST_PORT = 17400
WARM_UP = 50


class Timed(NamedTuple):
    """The first agent's seconds for each round, and its megabytes after each tenth of them."""

    rounds: list[float]
    memory: list[float]


def deploy(work: Path, job: str, agents: int, rounds: int) -> list[Path]:
    """Writes a ring's folders, each with the rows that it will read, and returns them."""
    rows = "".join(f"s{agent},{HOST}:{FIRST_PORT + 1 + agent}\n" for agent in range(agents))
    (work / "hosts.csv").write_text(f"agent,address\n{rows}")
    flags = ["--hypotheses", "a,b,c"] if job == "detect" else ["--mixer", f"{HOST}:{FIRST_PORT}"]
    flags += ["--addresses", str(work / "hosts.csv"), "--graph", "ring", "--deadline", "30s", "--out", str(work / "d")]
    folders = [Path(placed["folder"]) for placed in run_json([PROGRAM, "deploy", job, *flags, "--json"])["agents"]]
    draw = random.Random(1).random
    for folder in folders:
        lines = (f"{index},{draw()},{draw()},{draw()},{index % 7}\n" for index in range(rounds))
        (folder / "rows.csv").write_text(
            f"round,a,b,{'c' if job == 'detect' else 'forecast'},outcome\n{''.join(lines)}"
        )
    return folders


def run(folders: list[Path], rounds: int, command: Callable[[Path], list[str]]) -> Timed:
    """Runs a process per folder, until the first has printed whom it heard in every round."""
    processes: list[subprocess.Popen[bytes]] = []
    try:
        for folder in folders:
            with (folder / "rows.csv").open() as rows:
                output = subprocess.DEVNULL if processes else subprocess.PIPE
                processes.append(
                    subprocess.Popen(command(folder), stdin=rows, stdout=output, stderr=subprocess.DEVNULL)
                )
        times: list[float] = []
        memory = []
        for line in processes[0].stdout or []:
            if b"heard" in line:
                assert b'"silent":["' not in line, line
                times.append(time.perf_counter())
                if len(times) % (rounds // 10) == rounds // 10 - WARM_UP // 5:
                    pages = Path(f"/proc/{processes[0].pid}/statm").read_text().split()[1]
                    memory.append(int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6)
        assert len(times) == rounds
        return Timed([after - before for before, after in pairwise(times[WARM_UP:])], memory)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def bare_commits(folders: list[Path], job: str, rounds: int) -> float:
    """The seconds a round for every process at once to overwrite 4 KB and sync it, as often as an agent commits."""

    def commit(folder: Path) -> None:
        with (folder / "bare").open("wb", buffering=0) as file:
            for index in range(rounds * (2 if job == "forecast" and folder.name != "mixer" else 1)):
                os.pwrite(file.fileno(), bytes([index % 256]) * 4096, 0)
                os.fdatasync(file.fileno())

    began = time.perf_counter()
    with ThreadPoolExecutor(len(folders)) as pool:
        list(pool.map(commit, folders))
    return (time.perf_counter() - began) / rounds


def agent(folder: Path) -> list[str]:
    return [PROGRAM, "agent", str(folder)]


def compare(parent: Path, job: str, agents: int, rounds: int) -> list[float]:
    """Milliseconds for the mean round, its 99th percentile, bare Zenoh and the bare disk; and megabytes."""
    with tempfile.TemporaryDirectory(dir=parent) as work:
        folders = deploy(Path(work), job, agents, rounds)
        live = run(folders, rounds, agent)
        zenoh = run(folders, rounds, lambda folder: [BARE, str(folder), str(rounds)])
        seconds = [statistics.mean(live.rounds), statistics.quantiles(live.rounds, n=100)[98]]
        seconds += [statistics.mean(zenoh.rounds), bare_commits(folders, job, rounds)]
        return [1e3 * value for value in seconds] + [max(live.memory)]


def main() -> None:
    parent = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "target"
    print("job, ring: rounds/s, mean ms, 99th percentile ms, bare Zenoh ms, bare commits ms, ratio, MB per agent")
    for job in ("detect", "forecast"):
        for agents, rounds in ((4, 3000), (32, 400)):
            runs = [compare(parent, job, agents, rounds) for _ in range(3)]
            mean, worst, zenoh, disk, memory = map(statistics.median, zip(*runs, strict=True))
            ratio = statistics.median(mean / (zenoh + disk) for mean, _, zenoh, disk, _ in runs)
            print(f"{job}, {agents}: {1e3 / mean:.0f}, {mean:.2f}, {worst:.2f}, {zenoh:.2f}, {disk:.2f},", end=" ")
            print(f"{ratio:.2f}, {memory:.1f}", flush=True)
    for job in ("detect", "forecast"):
        with tempfile.TemporaryDirectory(dir=parent) as work:
            folders = deploy(Path(work), job, 4, 100_000)
            memory_by_tenth = run(folders, 100_000, agent).memory
            store = sum(file.stat().st_size for file in (folders[0] / "store").iterdir()) / 1e3
        print(
            f"{job}: MB after each 10,000 rounds: {[round(size, 1) for size in memory_by_tenth]}; store {store:.0f} KB"
        )


if __name__ == "__main__":
    main()
