"""Worker processes and a real Dask cluster on loopback give the serial run's numbers."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from joblib.parallel import LokyBackend

import epicausal as ec
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario
from epicausal.simulate.staggered import simulate_rollout

ROLES = {"treatment": "policy", "outcome": "cases", "mediators": []}

pytestmark = pytest.mark.usefixtures("few_placebos")


@pytest.fixture(scope="module")
def panel():
    return simulate_epidemic(Scenario(states=12, weeks=20, course="constant", cases=3000), 5).panel


def numbers(result):
    """Everything that the fits decide, exactly."""
    estimates = result.fitted.values() if hasattr(result, "fitted") else [result] * hasattr(result, "checks")
    tables = [result.to_frame(), *(check.table for each in estimates for check in each.checks)]
    return result.summary, [table.to_csv() for table in tables]


@pytest.fixture(scope="module")
def jobs(panel):
    """Each kind of work that has many fits, and its serial run's numbers."""
    rollout = simulate_rollout(seed=1, regions=10, periods=16, treated=6).panel
    two = panel.assign(other=panel["policy"].roll(region=1))
    sides = panel.assign_coords(side=("region", ["N", "S"] * 6))
    table = panel[["cases"]].isel(region=slice(3)).to_dataframe().reset_index()
    releases = pd.concat(table[table["time"] < day].assign(as_of=day) for day in panel["time"].values[-4:])
    series = panel[["mobility", "cases"]].isel(region=slice(6), time=slice(8))
    runs = {
        "checks": partial(ec.estimate, panel, **ROLES, checks=True),
        "level checks": partial(ec.estimate, rollout, **ROLES, checks=True),
        "comparison": partial(ec.estimate, two, **ROLES | {"treatment": ["policy", "other"]}, checks=True),
        "groups": partial(ec.estimate, sides, **ROLES, by="side"),
        "backtest": partial(ec.backtest, releases, outcome="cases", horizon=1),
        "discover": partial(ec.discover, series, method="dynamo", solver="lagrangian", lags=1, bandwidth=0.9),
    }
    return {name: (run, numbers(run())) for name, run in runs.items()}


KINDS = ["checks", "level checks", "comparison", "groups", "backtest", "discover"]


@pytest.mark.parametrize("kind", KINDS)
def test_two_jobs(jobs, kind, monkeypatch):
    run, serial = jobs[kind]
    submit, sent = LokyBackend.submit, []
    monkeypatch.setattr(LokyBackend, "submit", lambda *task, **options: sent.append(1) or submit(*task, **options))
    assert numbers(run(jobs=2)) == serial
    assert len(sent) > 1


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and its two workers' processes."""
    distributed = pytest.importorskip("distributed")
    tmp_path = tmp_path_factory.mktemp("cluster")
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


def transitions(client):
    """How often the cluster's tasks have changed their state."""
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.transition_counter)


@pytest.mark.parametrize("kind", KINDS)
def test_a_cluster(jobs, cluster, kind):
    (run, serial), (address, client, _) = jobs[kind], cluster
    before = transitions(client)
    assert numbers(run(scheduler=address)) == serial
    assert transitions(client) > before


def test_a_cluster_that_loses_a_worker_half_way(jobs, cluster):
    (run, serial), (address, client, workers) = jobs["checks"], cluster
    finished, before = threading.Event(), transitions(client)

    def kill_when_busy():
        while not finished.wait(0.02):
            if transitions(client) > before + 10:
                return workers[0].kill()
        return None

    killer = threading.Thread(target=kill_when_busy)
    killer.start()
    try:
        found = run(scheduler=address)
    finally:
        finished.set()
        killer.join()
    assert workers[0].poll() is not None
    assert numbers(found) == serial


def test_an_unreachable_scheduler_is_refused(panel, monkeypatch):
    monkeypatch.setattr("epicausal.parallel.CONNECT_SECONDS", 0.2)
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
