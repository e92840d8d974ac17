"""A failed or interrupted write leaves no partial file and loses no earlier one."""

import errno
import os
import resource
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import epicausal as ec
from epicausal.cli.main import main
from epicausal.files import atomic_folder
from epicausal.results import storage


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*")}


def test_ctrl_c_keeps_the_earlier_files(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path) as scratch:
        (scratch / "a").write_text("new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": b"old"}


def test_a_full_disk_keeps_the_earlier_result(tmp_path):
    """The limit on file size lets the three small files through, and stops result.nc."""
    earlier = dict.fromkeys(("effects.csv", "summary.json", "effect.png", "result.nc"), b"old")
    for name, content in earlier.items():
        (tmp_path / name).write_bytes(content)
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "epicausal",
            "estimate",
            "--treatment",
            "policy",
            "--outcome",
            "cases",
            "--out",
            tmp_path,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "Could not write" in done.stderr and "Traceback" not in done.stderr
    assert contents(tmp_path) == earlier


def test_a_folder_in_the_way_stops_the_write_before_any_file_is_replaced(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "b").mkdir()
    with pytest.raises(ec.EpicausalError, match="is a folder"), atomic_folder(tmp_path) as scratch:
        (scratch / "a").write_text("new")
        (scratch / "b").write_text("new")
    assert (tmp_path / "a").read_text() == "old"


def test_any_column_name_is_stored(tmp_path):
    data = xr.Dataset({name: ("time", [1.0, 2.0]) for name in ("cases/100k", " é", "v0", "_x", "plain")})
    storage.write(tmp_path / "file.nc", storage.Stored("estimate", {"panel": data}, {"none": None}))
    stored = storage.read(tmp_path / "file.nc")
    xr.testing.assert_identical(stored.groups["panel"], data)
    assert stored.details == {"none": None}


def test_a_newer_format_or_a_damaged_file_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        storage.write(tmp_path / "file.nc", storage.Stored("estimate", {}, {}))
    with pytest.raises(ec.EpicausalError, match="Upgrade"):
        ec.load(tmp_path / "file.nc")
    (tmp_path / "file.nc").write_bytes((tmp_path / "file.nc").read_bytes()[:500])
    with pytest.raises(ec.EpicausalError, match="damaged"):
        ec.load(tmp_path / "file.nc")


def test_no_zeroed_page_or_cut_goes_unnoticed(tmp_path):
    path = tmp_path / "file.nc"
    storage.write(path, storage.Stored("state", {"model": xr.Dataset({"x": ("time", range(1, 4000))})}, {}))
    whole = path.read_bytes()
    assert storage.read(path).version == storage.FORMAT_VERSION
    assert xr.load_dataset(path, group="model", engine="h5netcdf")["x"][-1] == 3999
    zeroed = [(whole[:at] + bytes(4096) + whole[at + 4096 :])[: len(whole)] for at in range(0, len(whole), 4096)]
    for content in {*zeroed, whole[:-1], whole[:-82]} - {whole}:
        path.write_bytes(content)
        with pytest.raises(ec.EpicausalError, match="damaged"):
            storage.read(path)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working folder with the data of two regions, in weeks that end on Saturday."""
    monkeypatch.chdir(tmp_path)
    frame = ec.load_dataset("example").isel(region=slice(2), time=slice(20)).to_dataframe().reset_index()
    frame.assign(time=frame["time"] + pd.Timedelta(days=5)).to_csv("data.csv", index=False)
    return tmp_path


def forecast(*options, data="data.csv"):
    return CliRunner().invoke(main, ["forecast", data, "--outcome", "cases", "--horizon", "1", *options])


def test_an_output_never_replaces_an_input(here):
    Path("forecast.csv").symlink_to("data.csv")
    before = contents(here)
    for options in (["--out", "."], ["--out", "new", "--state", "state.nc", "--hub", str(here / "data.csv")]):
        done = forecast(*options)
        assert (done.exit_code, "one of the sources" in done.stderr) == (2, True)
    with pytest.raises(ec.EpicausalError, match="one of the sources"):
        ec.forecast("data.csv", outcome="cases", horizon=1).write_hub("data.csv")
    assert contents(here) == before


def test_two_outputs_may_not_share_a_name(here):
    assert "Two outputs" in forecast("--state", "both", "--hub", "both").stderr
    assert list(contents(here)) == ["data.csv"]


def test_a_locked_file_stops_all_of_a_commands_files(here, monkeypatch):
    for name in ("forecast.csv", "hub.csv"):
        Path(name).write_text("old")
    before, replace = contents(here), os.replace

    def locked(source, target):
        if Path(target) == Path("hub.csv"):
            raise PermissionError(errno.EACCES, "Permission denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", locked)
    done = forecast("--out", ".", "--state", "state.nc", "--hub", "hub.csv")
    assert done.exit_code == 2 and "hub.csv: Permission denied. It may be open in another program" in done.stderr
    assert contents(here) == before


def test_results_get_the_usual_permissions(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain" / "a").touch()
    with atomic_folder(tmp_path / "out") as scratch:
        (scratch / "a").touch()
        assert scratch.stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert len({stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("*/a")}) == 1


def write(folder, *names, content=b"epicausal"):
    with atomic_folder(folder) as scratch:
        for name in names:
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_bytes(content)
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_a_new_analysis_sets_the_rest_of_the_old_one_aside(tmp_path):
    write(tmp_path, "groups.json", "groups.csv", "1-old/result.nc", "report.html")
    (tmp_path / "report.pdf").write_text("The user's own")
    assert "report.html" in write(tmp_path, "forecast.nc")
    moved = [f"superseded/{name}" for name in ("1-old/result.nc", "groups.csv", "groups.json", "report.html")]
    assert write(tmp_path, "result.nc") == ["forecast.nc", "report.pdf", "result.nc", *moved]


def test_a_report_takes_in_only_results_of_the_same_data(here):
    from epicausal.api.report import companions

    estimate = ec.estimate("data.csv", treatment="policy", outcome="cases")
    estimate.save("out/result.nc")
    ec.forecast("data.csv", outcome="cases", horizon=1, per=1000).save("out/forecast.nc")
    assert len(companions(estimate, "out")[0]) == 1
    frame = pd.read_csv("data.csv")
    frame.assign(cases=frame["cases"].to_numpy()[::-1]).to_csv("data.csv", index=False)
    ec.forecast("data.csv", outcome="cases", horizon=1).save("out/forecast.nc")
    assert companions(estimate, "out") == (
        [],
        ["The report leaves out out/forecast.nc, which was made from other data."],
    )
    with pytest.raises(ec.EpicausalError, match="made from different data"):
        ec.report("out")
