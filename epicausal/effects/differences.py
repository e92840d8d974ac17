"""How an effect differs: by who acts, by a region's traits, by region, and by dose."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import chdtrc, ndtri

from epicausal.arrays import Floats
from epicausal.effects.finding import Finding
from epicausal.effects.response import step_pushes
from epicausal.effects.uncertain import LEVEL, Uncertain
from epicausal.fit.equation.solve import Fit
from epicausal.fit.equation.weights import week_means

DOSES = 21
# A dose curve is bent where it leaves the line by so many standard errors, and by this share of the largest effect.
CLEAR, MATERIAL = 3.0, 0.1


def by_who_acts(finding: Finding) -> dict[str, Uncertain]:
    """The average effect on a region if only the others act, and if all do. It needs neighbours."""
    steps = finding.response.step + 1
    pushes = {"spillover": (0.0, 1.0), "everywhere": (1.0, 1.0)} if finding.study.neighbours is not None else {}
    return {name: finding.average_of(step_pushes(finding.graph, steps, *who)) for name, who in pushes.items()}


def by_trait(finding: Finding) -> dict[str, Uncertain]:
    """The change in the average effect for one unit of each trait."""
    graph, found = finding.graph, {}
    for trait in finding.study.traits:
        places = [driver.trait == trait for driver in graph.drivers]
        pushes = np.pad(places, (1, 0)) * np.ones((finding.response.step + 1, 1))
        found[trait] = finding.average_of(pushes)
    return found


@dataclass(frozen=True)
class DoseCurve:
    doses: Floats  # from none to the highest
    effects: Uncertain  # the average effect of rising to each from none
    bent: bool  # whether it leaves the straight line, clearly and materially


def dose_curve(finding: Finding) -> DoseCurve | None:
    """None where the graph has no curve for this treatment's dose."""
    graph, steps = finding.graph, finding.response.step + 1
    bends = {place: each for place, each in enumerate(graph.drivers, start=1) if each.kind == "dose"}
    if not bends or len(finding.raised) > 1:
        return None
    doses = np.linspace(0, next(iter(bends.values())).scale, DOSES)
    parts = [finding.average_of(np.eye(1 + len(graph.drivers))[[place] * steps]) for place in bends]
    sizes = np.array([driver.series(doses[None])[0] for driver in bends.values()])
    estimates, deviations = np.array([each.estimate for each in parts]), np.array([each.deviations for each in parts])
    bend = Uncertain(estimates @ sizes, deviations.T @ sizes, graph.freedom, graph.jackknife)
    effects = bend - finding.response.average.linear(lambda slope: -np.multiply.outer(slope, doses))
    bar = np.maximum(CLEAR * bend.error, MATERIAL * np.abs(effects.estimate).max())
    return DoseCurve(doses, effects, bool((np.abs(bend.estimate) > bar).any()))


@dataclass(frozen=True)
class Regional:
    effects: Floats  # (3, region): each region's average effect, partly pooled, and its 95% limits
    spread: float  # the standard deviation of the regions' true effects, beyond what their traits explain
    chance: float  # of differences this large if there were none


def by_region(finding: Finding, traits: dict[str, Uncertain]) -> Regional:
    """Each equation's errors say how far a region departs from the common effect. Empirical Bayes shrinks that."""
    system, average = finding.system, finding.response.average
    outcome, regions = system.outcome, len(finding.study.regions)
    mean, variance = np.full(regions, average.estimate), np.full(regions, average.error**2)
    for trait, change in traits.items():
        values = finding.study.traits[trait] - finding.study.traits[trait].mean()
        mean, variance = mean + change.estimate * values, variance + (change.error * values) ** 2
    own, noise, spread = np.zeros(len(system.labels)), np.zeros(len(system.labels)), 0.0
    for name in (*system.order, outcome.equation.name):
        route = finding.reach * (outcome.coefficients[name].mean() if name in system.order else 1.0)
        score, information = _own_evidence(system.fits[name], finding.raised)
        between = max(((score**2 / information).sum() - np.count_nonzero(score)) / information.sum(), 0.0)
        # A variance that is estimated as zero is still uncertain.
        left = 1 / (information + 1 / max(between, np.sqrt(2 / (information**2).sum()) / 2))
        mean += (route * score * between / (1 + between * information))[system.position]
        variance += (route**2 * left)[system.position]
        own, noise = own + route * score / information, noise + route**2 / information
        spread += route**2 * between
    informed = noise < 100 * np.median(noise[own != 0]) if own.any() else own != 0
    chance = float(chdtrc(max(informed.sum() - 1, 1), (own**2 / noise)[informed].sum()))
    reach = ndtri((1 + LEVEL) / 2) * np.sqrt(variance)
    return Regional(np.array([mean, mean - reach, mean + reach]), float(np.sqrt(spread)), chance)


def _own_evidence(fit: Fit, raised: tuple[str, ...]) -> tuple[Floats, Floats]:
    """(series,) the score and the information for a departure of the treatments' constant from the common one."""
    regression, weights = fit.regression, fit.noise.weights
    column = reduce(np.add, (regression.exposures[name] for name in raised)) @ regression.delayed_filter
    column -= week_means(column, weights)
    weighted, precision = column * weights, fit.freedom / float(np.vdot(fit.errors**2, weights))
    score, information = (precision * np.vecdot(weighted, each).astype(float) for each in (fit.errors, column))
    information += 1e-9 * information.mean()
    return score - information * score.sum() / information.sum(), information
