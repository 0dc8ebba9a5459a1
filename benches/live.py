"""Times deployed agents on loopback, beside bare Zenoh messages and bare disk commits.

usage: python benches/live.py [FOLDER]

The stores go in FOLDER (by default target/), which should be on a real disk. It needs
Linux.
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
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from harness import ROOT, build, run_json

PROGRAM = build("folkmoot")
BARE = build("bare")
JOBS = ("detect", "forecast")
HOST = "127.0.0.1"
# The agents take the ports after it.
MIXER_PORT = 17400
REPEATS = 3
# The rounds that are not timed, while the links come up.
WARM_UP = 50
# Memory is read this many rounds before the end of each tenth of a run, so that the
# agent is still running at the last reading.
MEMORY_LEAD = 10
LONG_RUN = 100_000


@dataclass
class Observed:
    """The first agent's seconds for each round, and megabytes after each tenth."""

    seconds: list[float]
    megabytes: list[float]


@dataclass
class Comparison:
    """Milliseconds for a round, and an agent's peak memory."""

    mean: float
    percentile_99: float
    bare_zenoh: float
    bare_commits: float
    megabytes: float

    def ratio(self) -> float:
        return self.mean / (self.bare_zenoh + self.bare_commits)


def deploy(work: Path, job: str, agents: int, rounds: int) -> list[Path]:
    """Writes and returns a ring's folders, each with the rows that it will read."""
    hosts = work / "hosts.csv"
    with hosts.open("w") as file:
        file.write("agent,address\n")
        for agent in range(agents):
            file.write(f"s{agent},{HOST}:{MIXER_PORT + 1 + agent}\n")

    command = [PROGRAM, "deploy", job, "--addresses", hosts, "--graph", "ring"]
    command += ["--deadline", "30s", "--out", work / "d", "--json"]
    if job == "detect":
        command += ["--hypotheses", "a,b,c"]
        header = "round,a,b,c,outcome"
    else:
        command += ["--mixer", f"{HOST}:{MIXER_PORT}"]
        header = "round,a,b,forecast,outcome"
    folders = [Path(placed["folder"]) for placed in run_json(command)["agents"]]

    draw = random.Random(1).random
    for folder in folders:
        with (folder / "rows.csv").open("w") as file:
            file.write(f"{header}\n")
            for index in range(rounds):
                file.write(f"{index},{draw()},{draw()},{draw()},{index % 7}\n")
    return folders


def resident_megabytes(process: subprocess.Popen[bytes]) -> float:
    pages = Path(f"/proc/{process.pid}/statm").read_text().split()[1]
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6


def observe(process: subprocess.Popen[bytes], rounds: int) -> Observed:
    """Follows an agent's output until it ends."""
    assert process.stdout is not None
    tenth = rounds // 10
    ends = []
    megabytes = []
    for line in process.stdout:
        # The line that ends a round says who was heard, and it must be everyone.
        if b"heard" not in line:
            continue
        assert b'"silent":["' not in line, line
        ends.append(time.perf_counter())
        if len(ends) % tenth == tenth - MEMORY_LEAD:
            megabytes.append(resident_megabytes(process))

    assert len(ends) == rounds
    seconds = [after - before for before, after in pairwise(ends[WARM_UP:])]
    return Observed(seconds, megabytes)


def run(
    folders: list[Path], rounds: int, command: Callable[[Path], list[str]]
) -> Observed:
    """Runs a process for each folder, until the first has finished."""
    processes: list[subprocess.Popen[bytes]] = []
    try:
        for folder in folders:
            output = subprocess.PIPE if folder == folders[0] else subprocess.DEVNULL
            with (folder / "rows.csv").open() as rows:
                process = subprocess.Popen(
                    command(folder),
                    stdin=rows,
                    stdout=output,
                    stderr=subprocess.DEVNULL,
                )
            processes.append(process)
        return observe(processes[0], rounds)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def bare_commits(folders: list[Path], job: str, rounds: int) -> float:
    """The seconds a round that the disk needs for all processes' commits of 4 KB."""

    def commit(folder: Path) -> None:
        # A forecaster commits its forecast, and then what it learnt from the outcome.
        is_forecaster = job == "forecast" and folder.name != "mixer"
        commits = 2 * rounds if is_forecaster else rounds
        with (folder / "bare").open("wb", buffering=0) as file:
            for index in range(commits):
                os.pwrite(file.fileno(), bytes([index % 256]) * 4096, 0)
                os.fdatasync(file.fileno())

    began = time.perf_counter()
    with ThreadPoolExecutor(len(folders)) as pool:
        # Taking the results raises any thread's exception.
        list(pool.map(commit, folders))
    return (time.perf_counter() - began) / rounds


def agent_command(folder: Path) -> list[str]:
    return [PROGRAM, "agent", str(folder)]


def compare(parent: Path, job: str, agents: int, rounds: int) -> Comparison:
    def bare_command(folder: Path) -> list[str]:
        return [BARE, str(folder), str(rounds)]

    with tempfile.TemporaryDirectory(dir=parent) as work:
        folders = deploy(Path(work), job, agents, rounds)
        live = run(folders, rounds, agent_command)
        zenoh = run(folders, rounds, bare_command)
        return Comparison(
            mean=1e3 * statistics.mean(live.seconds),
            percentile_99=1e3 * statistics.quantiles(live.seconds, n=100)[98],
            bare_zenoh=1e3 * statistics.mean(zenoh.seconds),
            bare_commits=1e3 * bare_commits(folders, job, rounds),
            megabytes=max(live.megabytes),
        )


def report_speed(parent: Path, job: str, agents: int, rounds: int) -> None:
    runs = [compare(parent, job, agents, rounds) for _ in range(REPEATS)]
    mean = statistics.median(each.mean for each in runs)
    slow = statistics.median(each.percentile_99 for each in runs)
    zenoh = statistics.median(each.bare_zenoh for each in runs)
    disk = statistics.median(each.bare_commits for each in runs)
    ratio = statistics.median(each.ratio() for each in runs)
    megabytes = statistics.median(each.megabytes for each in runs)
    print(
        f"{job}, {agents}: {1e3 / mean:.0f}, {mean:.2f}, {slow:.2f}, "
        f"{zenoh:.2f}, {disk:.2f}, {ratio:.2f}, {megabytes:.1f}",
        flush=True,
    )


def report_growth(parent: Path, job: str) -> None:
    with tempfile.TemporaryDirectory(dir=parent) as work:
        folders = deploy(Path(work), job, agents=4, rounds=LONG_RUN)
        observed = run(folders, LONG_RUN, agent_command)
        store = folders[0] / "store"
        kilobytes = sum(file.stat().st_size for file in store.iterdir()) / 1e3
    sizes = [round(size, 1) for size in observed.megabytes]
    print(f"{job}: MB after each 10,000 rounds: {sizes}; store {kilobytes:.0f} KB")


def main() -> None:
    parent = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "target"
    print(
        "job, ring: rounds/s, mean ms, 99th percentile ms, "
        "bare Zenoh ms, bare commits ms, ratio, MB per agent"
    )
    for job in JOBS:
        report_speed(parent, job, agents=4, rounds=3000)
        report_speed(parent, job, agents=32, rounds=400)
    for job in JOBS:
        report_growth(parent, job)


if __name__ == "__main__":
    main()
