"""Page one stands alone, reports stay short, and estimates are named by what differs."""

import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner
from pypdf import PdfReader

import epicausal as ec
from epicausal.cli.main import main
from epicausal.effects.checks.comparison import COMPARISON
from epicausal.effects.checks.leads import SAME_WAY
from epicausal.estimation.withhold import withhold
from epicausal.reporting.comparison.names import differences, title
from epicausal.reporting.document import Table
from epicausal.reporting.finder import finder

NUMBER = r"\d+(?:[,.]\d+)*"


def page_one(folder):
    """Its words, without the figure's lettering."""
    html = (folder / "report.html").read_text("utf-8").split("</style>", 1)[1].split("<nav")[0]
    return unescape(re.sub(r"<svg.*?</svg>|<[^>]+>", " ", html, flags=re.S))


@pytest.mark.parametrize(("name", "most"), [("result", 6), ("national", 6), ("rollout", 6), ("measures", 12)])
def test_a_report_is_short_and_its_first_page_has_only_the_summarys_numbers(name, most, request, tmp_path):
    found = request.getfixturevalue(name)
    ec.report(found, out=tmp_path)
    pages, summary = PdfReader(tmp_path / "report.pdf").pages, found.summary

    assert len(pages) <= most
    assert "How far to trust it" in pages[0].extract_text()
    assert pages[1].extract_text().startswith("Appendix")
    assert summary["headline"] in page_one(tmp_path)
    assert set(re.findall(NUMBER, page_one(tmp_path))) <= set(re.findall(NUMBER, json.dumps(summary)))
    assert (tmp_path / "report.html").read_text("utf-8").count("<h2>Methods</h2>") == 1


@pytest.mark.parametrize("name", ["result", "rollout"])
def test_an_effect_with_no_size_has_a_report_that_gives_none(name, request, tmp_path):
    found = request.getfixturevalue(name)
    checks = [
        replace(check, status="fail", caveat=SAME_WAY) if check.name == "leads" else check for check in found.checks
    ]
    blank = withhold(replace(found, checks=checks))
    blank.write(tmp_path)
    ec.report(blank, out=tmp_path, format="html")
    assert "so no size is given" in page_one(tmp_path)
    assert not re.search(r"a fall of|\bnan\b", re.sub(r"<[^>]+>", " ", page_one(tmp_path)) + repr(blank))

    ec.report(blank, found, out=tmp_path, format="html")
    assert "no size" in (tmp_path / "report.html").read_text("utf-8").split("<svg")[1]


def test_long_labels_and_many_failures_still_fit_page_one(result, tmp_path):
    checks = [replace(check, status="fail", caveat="a check failed") for check in result.checks]
    labels = dict.fromkeys(("policy", "cases"), "a label of very many words " * 4)
    (pdf,) = ec.report(replace(result, checks=checks), labels=labels, out=tmp_path, format="pdf")
    assert PdfReader(pdf).pages[1].extract_text().startswith("Appendix")


def test_advice_fits_the_study(rollout, national):
    alone = COMPARISON.judged(True, "There is no comparison group.", pd.DataFrame(), "there is no comparison group")
    series = replace(rollout.with_figures(design="before-after"), checks=[alone])
    assert "or a control series" in " ".join(repr(series).split())
    assert "mobility" not in json.dumps(series.summary["sentences"])
    assert "control series" not in " ".join(repr(national).split())


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"treatment": "night_curfew"}, ["policy", "night curfew"]),
        ({"treatment": "masks", "outcome": "deaths"}, ["policy (cases)", "masks (deaths)"]),
        ({"method": "vae"}, ["method basis", "method vae"]),
        ({"command": "epicausal estimate a.csv --regions 80+y"}, ["0-2m", "80+y"]),
        ({}, ["run 1", "run 2"]),
    ],
)
def test_estimates_are_named_by_what_differs(result, changes, names):
    summary = result.summary.replace(command="epicausal estimate a.csv --regions 0-2m")
    assert [title(each) for each in differences([summary, summary.replace(**changes)])] == names


def test_groups_have_one_report_from_their_folder(panel, tmp_path):
    halves = panel.assign_coords(side=("region", ["North"] * 6 + ["South"] * 6))
    found = ec.estimate(halves, treatment="policy", outcome="cases", mediators=[], by="side", out=tmp_path)
    assert CliRunner().invoke(main, ["report", str(tmp_path), "--format", "html"]).exit_code == 0
    assert re.search(rf"South\s+{re.escape(found['South'].summary['headline'])}", page_one(tmp_path))
    assert [each.get_text() for each in found.plot().get_yticklabels()] == ["North", "South"]


@pytest.mark.parametrize("periods", [100, 1000])
def test_the_curves_of_3100_regions_leave_room_in_5_mb(periods):
    values = np.random.default_rng(0).random((3100, periods))
    series = xr.DataArray(values, coords={"region": np.arange(3100), "time": np.arange(periods)})
    found = finder(Table([], [], ""), series, [series] * 3, series, ("Cases", "Model", "Policy"))
    assert len(found.curves) == 3100
    assert sum(len(each.levels) for each in found.curves) < 2.8e6
    assert ("as means of" in found.legend[0]) == (len(found.times) < periods)
