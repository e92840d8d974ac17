"""The pretrained networks and the forecast that is learnt from the series itself, mixed by their recent scores."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.forecasting.evaluation.scores import weighted_interval_score
from epicausal.forecasting.forecaster import Forecaster
from epicausal.forecasting.members.inputs import inputs
from epicausal.forecasting.members.network import NAMES, REACH, networks
from epicausal.forecasting.quantiles import MEDIAN, SCORES
from epicausal.forecasting.state.rolling import TINY, push

MEMBERS = (*NAMES, "adaptive")
PRIOR = np.array([3.0, 1.5, 2.5])
WINDOW = 26  # weeks of scores
POWER_ALONE, POWER = 10, 20  # on the ratio of scores: for one region, whose scores are noisy, and at most
PRIOR_WEEKS = 1.0  # of equal scores, so that the first few decide little
SCORED, PANEL = 4, 128  # the weeks ahead that are scored, and the most regions
SHORT_WEEKS, SHORT_STRETCH = 20, 0.25  # a shorter series' intervals are wider by up to this share
FADE = 0.8  # for each week past the networks' reach


@dataclass(frozen=True)
class Present:
    """What the members forecast from."""

    forecaster: Forecaster
    recent: Floats  # (DEPTH, regions) the values as given, newest first
    day: float  # the middle of the newest week, in days since 1970, or NaN
    weights_file: str

    def forecasts(self, regions: Ints | slice) -> Floats:
        """Each member's quantiles (members, horizon, regions, levels). The seasonal network needs a date."""
        scale, history = self.forecaster.scale, self.forecaster.history
        adaptive = self.forecaster.quantiles(regions)
        # The history has its glitches held back, but its gaps filled.
        recent = self.recent[:, regions]
        values = np.where(recent >= 0, scale.back(history.levels[:, regions]), np.nan)
        values = np.where(recent == np.floor(recent), np.rint(values), values) if scale.unit == 1 else values
        given, reach = inputs(values, self.day - 7 * np.arange(len(values), dtype=float)), min(len(adaptive), REACH)
        found = np.array([adaptive] * len(MEMBERS))
        for place, network in enumerate(networks(self.weights_file).values()):
            if not (network.dated and np.isnan(self.day)):
                found[place] = _continued(network.forecast(given, reach), adaptive, given.offset[:, None])
        return found


def _continued(near: Floats, adaptive: Floats, offset: Floats) -> Floats:
    """A network's quantiles for the `near` weeks, and after them a fading step from `adaptive` towards its last."""
    near = np.where(np.isnan(adaptive[: len(near)]), np.nan, near)
    if len(near) == len(adaptive):
        return near
    ratio = (near[-1] + offset) / (adaptive[len(near) - 1] + offset)
    power = FADE ** np.arange(1, len(adaptive) - len(near) + 1)[:, None, None]
    return np.concatenate([near, np.sort(np.maximum((adaptive[len(near) :] + offset) * ratio**power - offset, 0))])


def _stretched(quantiles: Floats, forecaster: Forecaster) -> Floats:
    """Until a series has shown what kind of disease it is, the members may all be wrong in the same way."""
    stretch = SHORT_STRETCH * np.maximum(1 - forecaster.history.count / SHORT_WEEKS, 0)[:, None]
    if not stretch.any():
        return quantiles
    levels = forecaster.scale.forward(quantiles)
    return np.where(stretch > 0, forecaster.scale.back(levels + stretch * (levels - levels[..., [MEDIAN]])), quantiles)


@dataclass
class Mix:
    """Only the last WINDOW scores count, so rows long before the end of a known series need no forecast."""

    issued: Floats  # (origins, members, horizon, panel, levels) a ring of quantiles in the data's units
    panel: Ints  # (origins, panel) their regions
    losses: Floats  # (WINDOW, members) mean log-scale WIS of the forecasts that fell due, newest first
    step: int = 0

    @classmethod
    def empty(cls, regions: int, horizon: int) -> Mix:
        scored, width = min(horizon, SCORED), min(regions, PANEL)
        issued = np.full((scored, len(MEMBERS), horizon, width, len(SCORES)), np.nan)
        return cls(issued, np.zeros((scored, width), np.intp), np.zeros((WINDOW, len(MEMBERS))))

    def update(self, present: Present, coming: int = 0) -> None:
        """Score the forecasts that the newest row brings due, and forecast again. `coming` rows are known to follow."""
        scored, scale = len(self.issued), present.forecaster.scale
        self.step += 1
        if coming >= WINDOW + scored:
            self.issued[:] = np.nan
            return
        ahead = np.arange(scored)
        slots = (self.step - 1 - ahead) % scored
        observed = scale.forward(present.recent[0][self.panel[slots]])
        losses = weighted_interval_score(scale.forward(self.issued[slots, :, ahead]), observed[:, None])
        known = ~np.isnan(losses).any(1, keepdims=True)
        push(self.losses, np.where(known, losses, 0.0).sum((0, 2)) / known.size)

        ranking = np.argsort(present.forecaster.history.mean, kind="stable")
        panel = np.sort(ranking[np.linspace(0, len(ranking) - 1, self.panel.shape[1]).round().astype(int)])
        self.panel[self.step % scored], self.issued[self.step % scored] = panel, present.forecasts(panel)

    def weights(self, day: float) -> Floats:
        """Each member's share (members,). Without a `day`, the seasonal network has none."""
        power = min(POWER_ALONE * self.panel.shape[1] ** 0.25, POWER)
        losses = self.losses.sum(0) + PRIOR_WEEKS * self.losses.mean(1).max() + TINY
        weights = (PRIOR if np.isfinite(day) else np.array([0, 1, 1])) * (losses.min() / losses) ** power
        return weights / weights.sum()

    def quantiles(self, present: Present) -> Floats:
        """The weighted mean (horizon, regions, levels) of the members' quantiles, taken on fourth roots."""
        held = present.forecaster.history.held[:, None]
        whole = len(held) <= PANEL and self.step > 0
        members = self.issued[self.step % len(self.issued)] if whole else present.forecasts(slice(None))
        mixed = np.square(np.square(np.tensordot(self.weights(present.day), np.sqrt(np.sqrt(members)), 1)))
        mixed = _stretched(mixed, present.forecaster)
        if not held.any():
            return mixed
        # Only the adaptive forecast knows of a leap that is held back, and stretches towards it.
        return np.sort(np.where((held * SCORES > 0) & (held * (members[-1] - mixed) > 0), members[-1], mixed))
