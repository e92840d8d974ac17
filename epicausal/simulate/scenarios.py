"""The settings of a simulated epidemic, and the named ones that the calibration benchmark runs."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Scenario:
    """The defaults are the base case: a four-week effect that fades from about -0.9 to -0.3 in log cases."""

    states: int = 50
    districts: int = 1  # rows for each state; they share its policy and most of its shocks
    weeks: int = 40
    cases: float = 300.0  # in a typical row's first week
    incidence: float = 3e-6  # first week's reported cases for each inhabitant; high values deplete susceptibles
    reporting_noise: float = 0.10  # standard deviation of log reports, besides Poisson noise
    reporting_delay: float = 8.0  # mean days from infection to report
    transmission_noise: float = 0.025  # standard deviation of a region's own shocks to log R
    persistence: float = 0.5  # of those shocks from week to week
    effect: float = -0.175  # of the fresh policy on log R; 60% of it goes through mobility
    course: Literal["fading", "constant", "ending"] = "fading"
    fatigue: float = 0.0  # share of the effect lost in the long run since adoption, with a half-life of six weeks
    rule: Literal["reactive", "same-week", "staggered", "graded", "national"] = "reactive"
    confounding: float = 0.0  # log odds of the policy for each standard deviation of a region's own growth
    missing: float = 0.0  # share of rows that are absent
    imports: float = 0.0  # daily infections that arrive from outside, as a share of the usual number


SCENARIOS = {
    "fading (base case)": Scenario(),
    "no effect": Scenario(effect=0.0),
    "constant effect": Scenario(course="constant"),
    "abrupt end": Scenario(course="ending"),
    "fatigue since adoption": Scenario(course="constant", fatigue=0.6),
    "depletion": Scenario(incidence=1.5e-3),
    "reacts to the same week": Scenario(rule="same-week"),
    "adoption tied to growth": Scenario(confounding=1.0),
    "staggered, never lifted": Scenario(rule="staggered"),
    "graded policy": Scenario(rule="graded"),
    "state policy, district rows": Scenario(states=16, districts=8),
    "10 regions": Scenario(states=10),
    "counts under 10": Scenario(cases=5.0),
    "10% of weeks missing": Scenario(missing=0.1),
    "imported cases": Scenario(imports=0.03),
    "400 regions, 20 weeks": Scenario(states=400, weeks=20),
    "1,000 regions": Scenario(states=1000),
    "1,000 regions, fading and fatigue": Scenario(states=1000, fatigue=0.6),
    "national policy": Scenario(rule="national", course="constant"),
}
