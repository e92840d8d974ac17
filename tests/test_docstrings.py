"""Each public function and method documents its parameters, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import epicausal as ec
from epicausal.results.backtest import Backtest
from epicausal.results.comparison import Comparison
from epicausal.results.discovery import Discovery
from epicausal.results.estimate import Estimate
from epicausal.results.forecast import Forecast
from epicausal.results.groups import Estimates
from epicausal.results.scenario import Scenario

PUBLIC = [getattr(ec, name) for name in ec.__all__ if name != "EpicausalError"]
PUBLIC += [Backtest, Comparison, Discovery, Estimate, Estimates, Forecast, Scenario]
# What storage, the pipelines and the reports call. The manual does not offer these.
INTERNAL = {"beside", "from_stored", "hub_notes", "lead", "of", "stored", "with_figures"}


def methods(owner):
    """Its own, less those that override a documented one in silence."""
    found = {name: getattr(owner, name) for name in vars(owner) if name[0] != "_" and name not in INTERNAL}
    return [
        each
        for name, each in found.items()
        if inspect.isroutine(each)
        and callable(each)
        and (">>>" in (each.__doc__ or "") or not hasattr(owner.__base__, name))
    ]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda each: each.__name__)
def test_parameters_are_documented_and_examples_run(public, tmp_path, monkeypatch, few_placebos):
    monkeypatch.chdir(tmp_path)
    names = {"ec": ec}
    for each in [public, *(methods(public) if inspect.isclass(public) else ())]:
        text = inspect.getdoc(each)
        if each is ec.Stream or not inspect.isclass(each):
            documented = re.findall(r"^    \**(\w+): ", text.partition("Args:\n")[2], re.MULTILINE)
            assert documented == [name for name in inspect.signature(each).parameters if name != "self"], each
        example = doctest.DocTestParser().get_doctest(text, names, each.__qualname__, None, None)
        failed, attempted = doctest.DocTestRunner(verbose=False).run(example, clear_globs=False)
        assert attempted and not failed, each
        names = example.globs
