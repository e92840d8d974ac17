import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EPICAUSAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("EPICAUSAL_DATA", raising=False)
