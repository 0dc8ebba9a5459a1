"""Executors, progress and interruption."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import folkmoot

STUDY = "examples/pipeline.toml"


def assert_equal(spread, alone):
    assert (
        spread.files["errors.csv"] == alone.files["errors.csv"]
        and spread.runs == alone.runs
    )


@pytest.mark.parametrize("method", ["plain", "rare"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_any_executor_gives_exactly_the_same(method):
    options = {"method": method, "trials": 20_001, "seed": 3, "no_report": True}
    alone = folkmoot.simulate(STUDY, agents=["alarm", "flow-1"], **options)
    for executor in (
        ThreadPoolExecutor(3),
        ProcessPoolExecutor(2, multiprocessing.get_context("fork")),
    ):
        with executor:
            assert_equal(
                folkmoot.simulate(
                    STUDY, agents=["alarm", "flow-1"], executor=executor, **options
                ),
                alone,
            )


def test_so_does_dask_even_if_a_worker_is_killed_midway():
    options = {"trials": 200_000, "no_report": True}
    alone, killed = folkmoot.simulate(STUDY, **options), []
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, **local
        ) as cluster,
        Client(cluster) as client,
    ):
        assert_equal(folkmoot.simulate(STUDY, executor=client, **options), alone)
        victim = next(iter(client.run(os.getpid).values()))

        def kill_midway(done, total):
            if total and 0 < done < total / 2 and not killed:
                killed.append(os.kill(victim, signal.SIGKILL))

        assert_equal(
            folkmoot.simulate(
                STUDY, executor=client.get_executor(), progress=kill_midway, **options
            ),
            alone,
        )
    assert killed


def test_an_executors_failure_is_raised_as_it_is():
    (executor := ThreadPoolExecutor(1)).shutdown()
    with pytest.raises(RuntimeError, match="after shutdown"):
        folkmoot.simulate(STUDY, executor=executor)


@pytest.fixture
def ctrl_c():
    """Python's own handler, which it leaves out when it starts in the background."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("spread", [False, True])
def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c(spread, capsys):
    # The timer's thread needs the GIL, and these trials would take hours.
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with ThreadPoolExecutor(1) as executor, pytest.raises(KeyboardInterrupt):
        folkmoot.simulate(
            STUDY,
            trials=5e8,
            progress=True,
            out="out",
            executor=executor if spread else None,
        )
    assert "simulate [" in capsys.readouterr().err and not os.path.exists("out")
    time.sleep(1)
    before = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - before < 0.25, "the job is still running"
