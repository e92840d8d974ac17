"""Did a policy change an epidemic, through what, and is the effect wearing off?

The examples in the docstrings follow `import epicausal as ec`, and those of a method follow the one of its class.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from epicausal.errors import EpicausalError

if TYPE_CHECKING:
    from epicausal.api.backtest import backtest as backtest
    from epicausal.api.data import load_dataset as load_dataset
    from epicausal.api.data import read_panel as read_panel
    from epicausal.api.discover import discover as discover
    from epicausal.api.estimate import estimate as estimate
    from epicausal.api.forecast import forecast as forecast
    from epicausal.api.report import report as report
    from epicausal.api.scenario import scenario as scenario
    from epicausal.results.load import load as load
    from epicausal.results.stream import Stream as Stream

__version__ = "0.3.0"
FORMAT_VERSION = 2  # of stored files and of summary.json

# Public names load on first use, so that `epicausal --help` imports no numerical library.
_HOMES = {
    "Stream": "results.stream",
    "backtest": "api.backtest",
    "discover": "api.discover",
    "estimate": "api.estimate",
    "forecast": "api.forecast",
    "load": "results.load",
    "load_dataset": "api.data",
    "read_panel": "api.data",
    "report": "api.report",
    "scenario": "api.scenario",
}

__all__ = ["EpicausalError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'epicausal' has no attribute '{name}'")
    return getattr(import_module(f"epicausal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
