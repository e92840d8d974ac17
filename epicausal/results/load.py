"""`load`: any saved result."""

from importlib import import_module
from typing import Any

from epicausal.files import PathLike
from epicausal.results import storage

_KINDS = {
    "estimate": ("estimate", "Estimate"),
    "comparison": ("comparison", "Comparison"),
    "forecast": ("forecast", "Forecast"),
    "graph": ("discovery", "Discovery"),
    "scenario": ("scenario", "Scenario"),
    "state": ("stream", "Stream"),
}


def load(path: PathLike) -> Any:
    """Open a file that `save`, `--out` or `--state` wrote, as the kind of object that wrote it.

    Args:
        path: A file such as `result.nc`, of this release or an earlier one.

    Example:
        >>> ec.estimate("example", treatment="policy", outcome="cases").save("result.nc")
        >>> ec.load("result.nc").summary["treatment"]
        'policy'
    """
    stored = storage.read(path)
    module, name = _KINDS[stored.kind]
    return getattr(import_module(f"epicausal.results.{module}"), name).from_stored(stored)
