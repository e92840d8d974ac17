"""The pipeline from a panel to each treatment's effect in a fitted system."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from epicausal.arrays import Floats
from epicausal.effects.checks import chance
from epicausal.effects.checks.record import Check
from epicausal.effects.checks.review import Review
from epicausal.effects.checks.run import run_checks
from epicausal.effects.finding import Finding
from epicausal.errors import EpicausalError
from epicausal.estimation.options import USUAL_HORIZON, Options
from epicausal.fit.dynamic.assemble import Assembly
from epicausal.fit.dynamic.system import fit_system
from epicausal.model.build import build_study
from epicausal.model.settings import USUAL_LAGS, Settings
from epicausal.model.study import Study
from epicausal.panel.log import columns_of

# Step-like columns up to this size, such as 0/1 flags and ordinal codes, are taken for other policies.
LARGEST_CODE = 5
COMBINED = "all measures"
# A `delay` in periods is when an effect first shows in full, so its mean in days is this share of a period more.
# It only centres a prior: halved or doubled, it moved eight simulated estimates by at most 0.03 standard errors.
PAST_THE_DELAY = 0.35


@dataclass(frozen=True)
class Analysis:
    panel: xr.Dataset  # with a column for each package of treatments, and for the mean of all
    options: Options
    reviews: dict[str, Review]  # by treatment; with several, the last is `COMBINED`
    notes: list[str]

    def checks(self, name: str) -> list[Check]:
        """Those of one treatment's estimate. One of several is also set against the number tried."""
        review = self.reviews[name]
        every = [each.average for other, each in self.reviews.items() if other != COMBINED and each.finding.speaks]
        return [
            *run_checks(review),
            *([chance.run(review.average, every)] if len(every) > 1 and name != COMBINED else []),
        ]


def study_of(panel: xr.Dataset, options: Options) -> tuple[Study, list[str]]:
    return build_study(panel, options.roles, options.scale, options.delay)


def analyse(panel: xr.Dataset, options: Options, thorough: bool) -> Analysis:
    """Fit the dynamic model. `thorough` lets the checks run their refits."""
    study, notes = study_of(panel, options)
    horizon = max(USUAL_HORIZON * study.stride, study.delay) if options.horizon is None else options.horizon
    if horizon < study.delay:
        raise EpicausalError(
            f"The horizon ({horizon}) is shorter than the delay ({study.delay}), so no effect would show. "
            "Lengthen the horizon."
        )
    assembly = Assembly(fit_system(study, _settings(study, options)))
    if options.method == "dynamo":
        from epicausal.fit.dynamic.dynamo import LocalAssembly

        assembly = LocalAssembly(assembly.system)
    elif options.method == "vae" and study.scale == "linear":
        from epicausal.fit.dynamic.encoded import encoded

        assembly = encoded(assembly, options.seed, options.device)

    raised: dict[str, tuple[str, ...]] = {name: (name,) for name in study.treatments}
    raised |= {COMBINED: study.treatments} if len(study.treatments) > 1 else {}
    findings = {name: Finding(assembly, name, members, horizon) for name, members in raised.items()}
    others, period = other_policies(panel, options), str(panel.attrs.get("period", "period"))
    added = {
        name: (("region", "time"), each.treatment) for name, each in findings.items() if name not in options.treatments
    }
    shared: dict[object, Any] = {}
    reviews = {
        name: Review(each, others, period, thorough, options.seed, [*findings.values()], shared)
        for name, each in findings.items()
    }
    return Analysis(panel.assign(added), options, reviews, notes)


def _settings(study: Study, options: Options) -> Settings:
    return Settings(
        growth=study.scale == "log" and options.lags != 0 and options.acts_on != "level",
        lags=USUAL_LAGS if options.lags is None else options.lags,
        course=options.course,
        dose_curve=options.method == "vae",
        order=options.mediators if options.ordered else None,
        reporting_delay=options.reporting_delay,
        usual_delay=None if options.delay is None else (options.delay + PAST_THE_DELAY) * study.days,
        generation_time=options.generation_time,
    )


def other_policies(panel: xr.Dataset, options: Options) -> dict[str, Floats]:
    """A named data set lists its policies, of which one may be another name for the treatment."""
    roles = options.roles
    used = {*roles.treatments, roles.outcome, *roles.mediators, *roles.covariates, *roles.signals, COMBINED}
    used |= set(roles.modifiers)
    unused = {name: column for name, column in columns_of(panel).items() if name not in used}
    if declared := json.loads(panel.attrs.get("policies", "[]")):
        named = [name for name in declared if name in unused]
        return {
            name: panel[name].values
            for name in named
            if not any(panel[name].equals(panel[each]) for each in used & set(panel))
        }
    return {
        name: column.values
        for name, column in unused.items()
        if np.isfinite(column.values).any() and 0 <= np.nanmin(column.values) < np.nanmax(column.values) <= LARGEST_CODE
    }
