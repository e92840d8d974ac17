"""A known effect planted in real counts, by an invented policy that follows the counts it has itself changed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, gammaincinv

from epicausal.arrays import Floats, Ints

Rule = Literal["random", "level", "growth", "both", "same week", "threshold", "minimum duration", "staggered"]

HORIZON = 4
QUIET_WEEKS = 4  # before any policy
USUAL_USE = 0.3  # the share of the time in force at which the planted counts keep the real ones' trend
SHORTEST_SPELL = 6


@dataclass(frozen=True)
class Planted:
    counts: Floats  # (region, week)
    policy: Floats  # (region, week)
    truth: Floats  # (week,) the change in log counts `HORIZON` weeks after the policy rises for good


def plant(
    real: Floats,
    rule: Rule,
    effect: float,
    seed: int,
    delay: tuple[float, float] | None = None,
    fade: float = 0.0,
    states: Ints | None = None,
) -> Planted:
    """Multiply (region, week) `real` counts by the policy's `effect` on weekly log growth.

    `delay` is the mean and standard deviation in days, drawn at random unless given. The effect loses the share `fade`
    over the study. Regions with the same number in `states` share a policy, which follows their sum.
    """
    rng = np.random.default_rng(seed)
    regions, weeks = real.shape
    mean = rng.uniform(4, 14)
    mean, sd = delay or (mean, mean * rng.uniform(0.3, 0.6))
    reach = _ramp(mean, sd, weeks)
    strength = effect * (1 - fade * np.minimum(np.arange(weeks + HORIZON) / weeks, 1))
    states = np.arange(regions) if states is None else states
    counts, policy = real.copy(), np.zeros((states.max() + 1, weeks))
    logs, spell, pulse = np.zeros_like(policy), np.full(len(policy), np.inf), np.diff(reach, prepend=0)

    def report(week: int) -> None:
        change = (policy[:, : week + 1] - USUAL_USE) @ (strength[: week + 1] * pulse[week::-1])
        counts[:, week] = np.round(real[:, week] * np.exp(change[states]))
        seen = np.isfinite(counts[:, week])
        total = np.bincount(states, np.where(seen, counts[:, week], 0))
        logs[:, week] = np.where(np.bincount(states, seen) > 0, np.log1p(total), logs[:, week - 1])

    for week in range(weeks):
        policy[:, week] = policy[:, week - 1]
        report(week)
        if week >= QUIET_WEEKS:
            policy[:, week] = _decide(rule, logs[:, : week + (rule == "same week")], policy[:, week - 1], spell, rng)
            spell = np.where(policy[:, week] == policy[:, week - 1], spell + 1, 1)
            report(week)
    truth = np.convolve(strength, pulse[: HORIZON + 1], "valid")
    return Planted(counts, policy[states], truth)


def _decide(rule: Rule, logs: Floats, current: Floats, spell: Floats, rng: np.random.Generator) -> Floats:
    """`logs` is (state, week): all that the governments have seen."""
    level, growth = logs[:, -1] - np.median(logs, axis=1), (logs[:, -1] - logs[:, -3]) / 2
    draw, in_force = rng.random(len(current)), current > 0
    if rule == "threshold":
        wanted = level > np.where(in_force, 0.0, 0.7)
        return np.where(draw < 0.6, wanted, in_force).astype(float)
    alarm = {"random": 0 * level - 0.35, "level": 1.2 * level - 1.5, "growth": 5 * growth - 0.5}.get(
        rule, 0.8 * level + 4 * growth - 1.2
    )
    if rule == "staggered":
        return (in_force | (draw < expit(alarm - 3.5))).astype(float)
    chosen = np.where(in_force, draw > expit(-alarm - 2), draw < expit(alarm - 2))
    return np.where((spell < SHORTEST_SPELL) & (rule == "minimum duration"), in_force, chosen).astype(float)


def _ramp(mean: float, sd: float, weeks: int) -> Floats:
    """The change in each week's log reports when weekly growth rises by one, under a gamma delay in days."""
    waits = gammaincinv((mean / sd) ** 2, np.linspace(0.0025, 0.9975, 200)) * sd**2 / mean
    days = np.arange(7 * weeks) + 0.5
    return np.maximum(days[:, None] - waits, 0).reshape(weeks, -1).mean(axis=1) / 7
