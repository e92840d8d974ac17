"""A daily renewal process with mobility and a reporting delay, advanced a week at a time."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.simulate.scenarios import Scenario

MEMORY = 35  # days of infections that still infect or get reported
ASCERTAINMENT = 0.4
BURN_IN = 4  # weeks before the first reported one
MOBILITY_DROP = -20.0  # points, under the fresh policy
MEDIATED = 0.6


@dataclass(frozen=True)
class State:
    """The epidemic at the start of a week. Arrays may have leading axes, for runs side by side."""

    infections: Floats  # (..., region, day), oldest first
    susceptible: Floats  # (..., region), as a share
    weeks_in_force: Floats  # (..., region)


@dataclass(frozen=True)
class World:
    """Everything that no policy changes. Arrays are (week, region) or (week,), from the start of the burn-in."""

    scenario: Scenario
    population: Floats  # (region,)
    log_r: Floats
    usual_mobility: Floats
    mobility_shock: Floats
    compliance: Floats  # scales what the policy does
    contact: Floats  # scales what mobility and the policy do to transmission

    def advance(
        self, state: State, week: int | Ints, policy: Floats, *, mobility_policy: Floats | None = None
    ) -> tuple[State, Floats, Floats]:
        """Run one week, and return the next state, mobility and expected reports.

        Mobility follows `mobility_policy` where that is given, which isolates the direct effect.
        """
        scenario = self.scenario
        vigour = self.compliance[week][..., None] * (1 - scenario.fatigue * (1 - 0.5 ** (state.weeks_in_force / 6)))
        moved = MOBILITY_DROP * vigour * (policy if mobility_policy is None else mobility_policy)
        moved = moved * (scenario.effect != 0) + self.mobility_shock[week]
        pressure = (1 - MEDIATED) * scenario.effect * vigour * policy
        pressure = pressure + MEDIATED * (scenario.effect or Scenario.effect) * moved / MOBILITY_DROP
        reproduction = np.exp(self.log_r[week] + self.contact[week][..., None] * pressure)

        days = np.concatenate([state.infections, np.zeros((*state.susceptible.shape, 7))], axis=-1)
        susceptible = state.susceptible
        imported = scenario.imports * scenario.incidence / (7 * ASCERTAINMENT)
        for day in range(7):
            force = reproduction * (days[..., day : day + MEMORY] @ GENERATION) / self.population
            infected = -susceptible * np.expm1(-force)
            days[..., MEMORY + day] = (infected + imported) * self.population
            susceptible = susceptible - infected
        following = State(days[..., 7:], susceptible, np.where(policy > 0, state.weeks_in_force + 1, 0))
        return following, self.usual_mobility[week] + moved, days @ reporting(scenario.reporting_delay)


def _waiting(mean: float, shape: float) -> Floats:
    """A gamma distribution over 1 to `MEMORY` days, longest wait first."""
    days = np.arange(MEMORY, 0, -1.0)
    density = days ** (shape - 1) * np.exp(-days * shape / mean)
    return density / density.sum()


def reporting(delay: float) -> Floats:
    """The share of each day's infections, over `MEMORY` + 7 days, that is reported in the last seven."""
    return ASCERTAINMENT * np.convolve(np.append(_waiting(delay, 5.0), 0.0), np.ones(7))


GENERATION = _waiting(5.0, 4.0)
