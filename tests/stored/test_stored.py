"""Files of every released format version open, and can do all that a fresh result can."""

import json
import shutil
from pathlib import Path

import pytest

import epicausal as ec


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*")), ids=lambda folder: folder.name)
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_results_keep_their_numbers(folder):
    expected = json.loads((folder / "expected.json").read_text())
    result = ec.load(folder / "result.nc")
    assert result.summary["average"] == expected["average"]
    assert result.counterfactual()["averted"] == pytest.approx(result.summary["averted"]["estimate"])
    assert ec.load(folder / "forecast.nc").to_frame()["value"].sum() == pytest.approx(expected["forecast"])
    assert ec.load(folder / "graph.nc").W.sum() == pytest.approx(expected["graph"])
    assert "95% interval" in ec.report(folder, format="html")[0].read_text("utf-8")


def test_a_state_carries_on(folder):
    panel = ec.load(folder / "result.nc").panel
    later = panel.reindex(time=ec.load_dataset("example")["time"][:15], method="ffill")
    resumed = ec.forecast(later, outcome="cases", state=folder / "state.nc").to_frame()
    assert resumed["value"].tolist() == pytest.approx(ec.forecast(later, outcome="cases").to_frame()["value"].tolist())
