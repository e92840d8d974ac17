import io
import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from functools import cache
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

import epicausal as ec
from epicausal.cli.main import main
from epicausal.reporting import render


def squeezed(text):
    return re.sub(r"\s", "", text)


@cache
def pages(folder):
    return [squeezed(page.extract_text()) for page in PdfReader(folder / "report.pdf").pages]


def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def downloads(folder):
    links = re.findall(r'download="(\w+).csv" href="data:text/csv;base64,([^"]+)"', page(folder))
    return {name: pd.read_csv(io.BytesIO(b64decode(data)), encoding="utf-8-sig") for name, data in links}


def test_page_one_holds_the_terminals_answer_and_the_trust(odd):
    result, first = ec.load(odd / "result.nc"), pages(odd)[0]
    headline = result.summary["headline"]
    assert squeezed(headline) in first
    assert squeezed(repr(result)).startswith(squeezed(headline))
    assert all(sentence in unescape(page(odd)) for sentence in result.summary["sentences"][:3])
    assert "Howfartotrustit" in first
    assert first.endswith(f"1of{len(pages(odd))}")


def test_every_check_has_its_sentence_and_its_numbers(odd):
    text, offered = "".join(pages(odd)), downloads(odd)
    for check in ec.load(odd / "result.nc").checks:
        assert squeezed(check.sentence) in text
        assert len(offered.get(check.name, ())) == len(check.table)


def test_names_stay_text_in_both_formats_and_in_figures(odd, odd_names):
    assert page(odd).count("<script") == 1
    lettering = {
        text for svg in re.findall("<svg.*?</svg>", page(odd), re.S) for text in ElementTree.XML(svg).itertext()
    }
    assert {"#import $x_1$ ]", "_hidden", "a\\$b & c", "<script>#p$o l$]"} <= lettering
    for name in (*odd_names.values(), "<script>alert(1)</script>", "#import $x_1$ ]", "Санкт-Петербург"):
        assert name in unescape(page(odd))
        assert squeezed(name) in "".join(pages(odd))


def test_downloads_are_unrounded_and_start_no_formula(odd):
    offered, result = downloads(odd), ec.load(odd / "result.nc")
    np.testing.assert_allclose(offered["curve"]["total"], result.response["total"].sel(horizon=4))
    assert "'=1+1" in set(offered["regions"]["region"])


def test_the_report_names_the_file_but_not_its_folder(odd):
    for text in (squeezed(page(odd)), "".join(pages(odd))):
        assert "epicausalestimateodd.csv" in text
        assert "privatefolder" not in text


def test_the_page_is_small_and_its_contents_lead_somewhere(odd):
    ids = re.findall(r' id="([^"]+)"', page(odd))
    assert len(page(odd).encode()) < 2e6
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]+)"', page(odd))) - {"top"} <= set(ids)
    assert page(odd).count("<svg") == len(re.findall(r'role="img" aria-label="[^"]+"', page(odd)))


def test_several_estimates_appear_side_by_side_and_before_after_claims_no_cause(result, national, tmp_path):
    assert ec.report([result, national], out=tmp_path, format="html", title="Two") == [tmp_path / "report.html"]
    opening, body = unescape(page(tmp_path)).split("<nav")
    assert "<h1>Two</h1>" in opening
    assert result.summary["headline"] in opening
    assert national.summary["headline"] in opening
    assert opening.count("<svg") == 1
    (own,) = re.findall(r"<b>Before-after\.</b>(.*)", body)
    assert "changed after" in own
    assert not re.search("caused|led to|averted", own, re.I)


def test_a_linear_outcome_with_one_horizon_has_a_report_in_its_own_units(panel, tmp_path):
    found = ec.estimate(panel, treatment="policy", outcome="mobility", mediators=[], lags=0, horizon=0)
    ec.report(found, out=tmp_path, format="html")
    assert re.search(r"a fall of [\d.]+ in mobility \(95% interval", found.summary["headline"])
    assert "averted" not in page(tmp_path).lower()


def test_a_failed_write_leaves_the_earlier_report(national, tmp_path, monkeypatch):
    def full(document):
        raise OSError(28, "No space left on device")

    (tmp_path / "report.html").write_text("earlier")
    monkeypatch.setattr(render, "pdf", full)
    with pytest.raises(ec.EpicausalError, match="No space left"):
        ec.report(replace(national, checks=[]), out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert page(tmp_path) == "earlier"


def test_refusals(result, tmp_path):
    (tmp_path / "text.nc").write_text("not a result")
    for sources, options, message in [
        ((), {}, "nothing to report"),
        ((tmp_path,), {}, "no result.nc or forecast.nc"),
        ((tmp_path / "text.nc",), {}, "is damaged"),
        ((pd.DataFrame(),), {}, "A DataFrame has no report"),
        ((result,), {"format": "docx"}, "no format 'docx'"),
    ]:
        with pytest.raises(ec.EpicausalError, match=message):
            ec.report(*sources, **options)


def test_the_commands_write_reports(panel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel.isel(region=[0]).to_dataframe().reset_index().to_csv("one.csv", index=False)
    made = CliRunner().invoke(main, ["forecast", "one.csv", "--outcome", "cases", "--out", "out", "--report"])
    assert "report.pdf" in made.stderr
    assert "report.pdf" not in made.stdout
    assert pages(tmp_path / "out")[0].startswith("Theoutlookforcases")

    (tmp_path / "out" / "report.html").unlink()
    assert CliRunner().invoke(main, ["report", "out", "--format", "html"]).stdout.strip().endswith("report.html")
    assert "Forecast methods" in page(tmp_path / "out")
    assert CliRunner().invoke(main, ["report", "nowhere"]).exit_code == 2

    roles = ["--treatment", "policy", "--outcome", "cases"]
    assert CliRunner().invoke(main, ["estimate", "example", *roles, "--report"]).exit_code == 0
    assert "Simulated by epicausal" in page(tmp_path)


def test_a_report_loads_no_fitting_code(result, tmp_path):
    result.save(tmp_path / "result.nc")
    code = "import sys, epicausal; epicausal.report(sys.argv[1], format='html')"
    code += "; assert not {'epicausal.estimation.dynamic.analysis', 'scipy.optimize', 'sklearn'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, tmp_path], check=False).returncode == 0


def test_text_output_loads_no_drawing_library():
    code = "import sys, epicausal.api.report; assert not {'matplotlib', 'jinja2', 'typst'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
