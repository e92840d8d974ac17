from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real public data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared/data are absent")
    return folder


@pytest.fixture(scope="module")
def few_placebos():
    """For tests of what surrounds the slow checks. Their own tests use the full number."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("epicausal.effects.checks.placebo.PERMUTATIONS", 10)
        patch.setattr("epicausal.effects.level.refit_checks.PLACEBOS", 10)
        yield
