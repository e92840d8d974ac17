"""Worker processes and a real Dask cluster on loopback give the serial run's numbers."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest

import epicausal as ec
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario

ROLES = {"treatment": "policy", "outcome": "cases", "mediators": ["mobility"]}


@pytest.fixture(scope="module")
def panel():
    return simulate_epidemic(Scenario(states=20, weeks=24), 5).panel


@pytest.fixture(scope="module")
def serial(panel):
    return ec.estimate(panel, **ROLES, checks=True)


def assert_same(found, expected):
    assert found.summary == expected.summary
    for one, other in zip(found.checks, expected.checks, strict=True):
        pd.testing.assert_frame_equal(one.table, other.table, check_exact=True)


def test_two_jobs(panel, serial):
    assert_same(ec.estimate(panel, **ROLES, checks=True, jobs=2), serial)


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and its two workers' processes."""
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:

        def start(*words):
            local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
            command = [Path(sys.executable).with_name("dask"), *words, *local, "--scheduler-file", tmp_path / "at"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        client = stack.enter_context(distributed.Client(scheduler_file=str(tmp_path / "at"), set_as_default=False))
        client.wait_for_workers(2, timeout=90)
        yield json.loads((tmp_path / "at").read_text())["address"], client, workers


def test_a_cluster_that_loses_a_worker_half_way(panel, serial, cluster):
    address, client, workers = cluster
    finished = threading.Event()

    def kill_when_busy():
        while not finished.wait(0.02):
            if client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.transition_log)) > 100:
                return workers[0].kill()
        return None

    killer = threading.Thread(target=kill_when_busy)
    killer.start()
    try:
        found = ec.estimate(panel, **ROLES, checks=True, scheduler=address)
    finally:
        finished.set()
        killer.join()
    assert workers[0].poll() is not None
    assert_same(found, serial)


def test_an_unreachable_scheduler_is_refused(panel):
    pytest.importorskip("distributed")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ec.EpicausalError, match="No Dask scheduler answers"):
            ec.estimate(panel, **ROLES, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_help_and_the_default_method_import_nothing_heavy():
    script = """
import sys
from epicausal.cli.main import main
main(["--help"], standalone_mode=False)
assert "numpy" not in sys.modules
main(["estimate", "--treatment", "policy", "--outcome", "cases"], standalone_mode=False)
assert not {"torch", "matplotlib", "statsmodels", "typst", "sklearn"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_threads_give_the_same_numbers(monkeypatch):
    monkeypatch.setattr("epicausal.parallel.THREAD_ROWS", 0)
    threaded = [ec.estimate(treatment="policy", outcome="cases") for _ in range(2)]
    assert threaded[0].summary == threaded[1].summary
    monkeypatch.undo()
    plain = ec.estimate(treatment="policy", outcome="cases")
    assert threaded[0].summary["averted"]["upper"] == pytest.approx(plain.summary["averted"]["upper"], rel=1e-6)
    assert threaded[0].response["total_upper"].values == pytest.approx(
        plain.response["total_upper"].values, nan_ok=True
    )
