"""A Monitor as named arrays and plain values, and back. Nothing is pickled."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from epicausal.forecasting.mix import Mix
from epicausal.forecasting.state.monitor import Monitor

# Raise this when a field of any part of a Monitor is added, removed, renamed or given another meaning.
MODEL_VERSION = 2


def flatten(part: Any, path: str = "model") -> dict[str, Any]:
    """Each array, number and text in `part` under its path, such as `model.forecaster.history.levels`.

    A list is stored as its length and its items.
    """
    if is_dataclass(part):
        children, flat = {each.name: getattr(part, each.name) for each in fields(part)}, {}
    elif isinstance(part, list):
        children, flat = {str(place): item for place, item in enumerate(part)}, {path: len(part)}
    else:
        return {path: part.item() if isinstance(part, np.generic) else part}
    for name, child in children.items():
        flat |= flatten(child, f"{path}.{name}")
    return flat


def migrated(flat: Mapping[str, Any]) -> dict[str, Any]:
    """With the fields that model version 1 lacks. The mix then starts from its prior, and has no dates."""
    mix = Mix.empty(flat["model.recent"].shape[1], len(flat["model.forecaster.issued"]))
    return {**flatten(mix, "model.mix"), "model.first_day": np.nan, "model.settings.weights_file": "", **flat}


def restore(flat: Mapping[str, Any], kind: Any = Monitor, path: str = "model") -> Any:
    """The inverse of `flatten`. The types come from the classes' annotations, never from the file."""
    if get_origin(kind) is list:
        return [restore(flat, get_args(kind)[0], f"{path}.{place}") for place in range(flat[path])]
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{each.name: restore(flat, hints[each.name], f"{path}.{each.name}") for each in fields(kind)})
    return flat[path]
