"""The estimate under review, and when another estimate differs from it in earnest."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from epicausal.arrays import Floats
from epicausal.effects.finding import Finding
from epicausal.effects.uncertain import Uncertain
from epicausal.errors import EpicausalError
from epicausal.fit.dynamic.assemble import Assembly
from epicausal.fit.dynamic.system import fit_system
from epicausal.model.settings import Settings
from epicausal.model.study import Study
from epicausal.parallel import run_all

DIRECTIONS = {-1: "a fall", 0: "no clear change", 1: "a rise"}
# An estimate changes materially if it moves by this share of the larger of the two, and by more than chance would.
MATERIAL = 0.5


@dataclass(frozen=True)
class Review:
    """What every check of the dynamic model is given."""

    finding: Finding
    other_policies: Mapping[str, Floats]  # the panel's columns that may be policies and are not in the model
    period: str  # what a period is called
    thorough: bool  # whether to run the refits that take time
    seed: int
    findings: Sequence[Finding]  # of every treatment in the fit
    shared: dict[object, Any]  # what the reviews of those treatments work out once

    def once[Outcome](self, work: Callable[[Review], Outcome]) -> Outcome:
        """The outcome of `work` that depends on the fit alone, and so serves each of its treatments."""
        if work not in self.shared:
            self.shared[work] = work(self)
        return self.shared[work]

    @property
    def study(self) -> Study:
        return self.finding.study

    @property
    def average(self) -> Uncertain:
        return self.finding.response.average

    def refit(self, study: Study | None = None, **settings: object) -> Refit:
        """Another study or other settings, with this fit's clusters and horizon."""
        finding, system = self.finding, self.finding.system
        changed = replace(system.settings, order=tuple(system.order), **settings)  # type: ignore[arg-type]
        clustered = replace(study or self.study, clusters=system.design.clusters)
        return Refit(clustered, changed, finding.name, *_effect(finding))

    def averages(self, refits: Mapping[str, Refit], label: str) -> dict[str, Uncertain | None]:
        """The average effect in each of `refits`. Each is fitted once for all treatments, and kept under `label`."""
        if label not in self.shared:
            effects = {each.name: _effect(each) for each in self.findings if each.speaks}
            self.shared[label] = run_all(partial(_averages, effects), refits.values(), label) if refits else []
        return {name: found.get(self.finding.name) for name, found in zip(refits, self.shared[label], strict=True)}

    def compare(self, variants: Mapping[str, Uncertain | None]) -> pd.DataFrame:
        """One row for this estimate, then one for each variant that could be fitted."""
        average, rows = self.average, []
        for name, other in {"as reported": average, **variants}.items():
            if other is not None:
                gap, larger = abs(other.estimate - average.estimate), max(abs(other.estimate), abs(average.estimate))
                material = gap > MATERIAL * larger and gap > 2 * min(other.error, average.error)
                rows.append((name, *map(float, other.interval()), other.sign, bool(material)))
        return pd.DataFrame(rows, columns=["variant", "estimate", "lower", "upper", "sign", "material"])


@dataclass(frozen=True)
class Refit:
    study: Study
    settings: Settings
    name: str
    raised: tuple[str, ...]
    horizon: int

    def average(self) -> Uncertain | None:
        """The average total effect, or None where the data do not allow this fit."""
        return _averages({self.name: (self.raised, self.horizon)}, self).get(self.name)


def _effect(finding: Finding) -> tuple[tuple[str, ...], int]:
    """The treatments that it raises, and the horizon that its data support."""
    return finding.raised, finding.study.delay + finding.response.step


def _averages(effects: Mapping[str, tuple[tuple[str, ...], int]], refit: Refit) -> dict[str, Uncertain]:
    """Of those `effects` that the data allow in the `refit`."""
    found = {}
    with suppress(EpicausalError):
        assembly = Assembly(fit_system(refit.study, refit.settings))
        for name, effect in effects.items():
            with suppress(EpicausalError):
                found[name] = Finding(assembly, name, *effect).response.average
    return found


def first_change(table: pd.DataFrame) -> str:
    """Of the rows of a comparison that differ materially."""
    row, reported = table[table["material"]].iloc[0], table.iloc[0]
    if row["sign"] == reported["sign"] != 0:
        size = "larger" if np.abs(row["estimate"]) > np.abs(reported["estimate"]) else "smaller"
        return f"with {row['variant']} the data show {DIRECTIONS[row['sign']]} that is much {size}"
    return f"with {row['variant']} the data show {DIRECTIONS[row['sign']]}"
