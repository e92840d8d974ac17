"""How an estimate differs by who acts, by trait, by region and by dose, as figures and tables."""

from typing import Any

import numpy as np
import xarray as xr

from epicausal.effects.differences import by_region, by_trait, by_who_acts, dose_curve
from epicausal.effects.finding import Finding
from epicausal.effects.uncertain import LEVEL, Uncertain
from epicausal.estimation.summary import interval
from epicausal.model.places import IS
from epicausal.summaries.common import ENDS, Interval
from epicausal.summaries.estimate import Dose, RegionsDiffer

FIGURES = ("spillover", "everywhere", "modifiers", "regions_differ", "dose", "mediator_noise")
# "Most of the gain" is this share of the highest dose's effect.
MOST = 0.8


def differences(finding: Finding, modifiers: tuple[str, ...]) -> tuple[dict[str, Any], dict[str, xr.Dataset]]:
    """The summary's `FIGURES`, each None where it does not apply, and the tables `by_region` and `dose_curve`."""
    system, study, traits = finding.system, finding.study, by_trait(finding)
    figures: dict[str, Any] = dict.fromkeys(FIGURES) | {
        name: interval(each) for name, each in by_who_acts(finding).items()
    }
    tables = {}
    if traits:
        found = {name: _among(each, len(traits)) for name, each in traits.items()}
        figures["modifiers"] = {
            name: found.get(name)
            or {key.removeprefix(name + IS): each for key, each in found.items() if key.startswith(name + IS)}
            for name in modifiers
        }
    if system.design.learned:
        regional = by_region(finding, traits)
        figures["regions_differ"] = RegionsDiffer(spread=regional.spread, p=regional.chance)
        tables["by_region"] = _table("region", study.regions, regional.effects)
    if system.design.learned and system.settings.growth and study.mediators:
        figures["mediator_noise"] = {name: system.fits[name].measurement.share for name in system.order}
    if system.settings.dose_curve and (curve := dose_curve(finding)):
        levels, effects = curve.doses + np.nanmin(finding.treatment), curve.effects
        gained = np.maximum.accumulate(effects.estimate / (float(effects.estimate[-1]) or 1.0))
        most = float(np.interp(MOST, gained, levels)) if effects[-1].sign else None
        figures["dose"] = Dose(bent=curve.bent, most_by=most)
        tables["dose_curve"] = _table("dose", levels, effects.interval())
    return figures, tables


def _among(value: Uncertain, tried: int) -> Interval:
    """An interval so wide that all those `tried` hold together (Šidák 1967)."""
    reach = value.quantile((1 + LEVEL ** (1 / tried)) / 2) * value.error
    return Interval.of(value.estimate + side * reach for side in (0, -1, 1))


def _table(dim: str, labels: Any, values: Any) -> xr.Dataset:
    return xr.Dataset({end: (dim, each) for end, each in zip(ENDS, values, strict=True)}, coords={dim: labels})
