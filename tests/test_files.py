"""A failed or interrupted write leaves no partial file and loses no earlier one."""

import resource
import subprocess
import sys

import pytest
import xarray as xr

import epicausal as ec
from epicausal.api import storage
from epicausal.files import atomic_folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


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
