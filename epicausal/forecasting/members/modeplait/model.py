"""The streaming model: estimate the regime, update it, and forecast from it."""

from copy import deepcopy
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from epicausal.arrays import Floats
from epicausal.forecasting.members.member import Lesson
from epicausal.forecasting.members.modeplait import estimator, generator, updater
from epicausal.forecasting.members.modeplait.regime import Regime, create, leading_regions
from epicausal.forecasting.state.history import History
from epicausal.forecasting.state.rolling import push

REVIEW_EVERY = 4
LARGEST_BATCH = 16
LEAVE, RETURN = 10.0, 4.0  # limits on the misfit
STORE = 12  # other regimes of one phase


@dataclass
class ModePlait:
    """Rows are learnt in batches, which lengthen as one more row comes to matter less."""

    name: ClassVar[str] = "modeplait"
    prior: ClassVar[tuple[float, float]] = (1.0, 3.0)

    regimes: list[Regime]
    errors: Floats  # (longest window, regions) one-step errors, each made before its row was seen
    weights: Floats  # (LARGEST_BATCH, regions) of the newest rows
    expected: Floats  # (regions,) the forecast of the next step
    step: int = 0
    unlearnt: int = 0  # rows in the open batch
    current: int = 0
    tenure: int = 0  # periods since the current regime took over
    handed: int = 0  # how many earlier rows it then claimed

    @classmethod
    def empty(cls, history: History, horizon: int) -> ModePlait:
        regions = len(history.count)
        errors, weights = np.zeros((estimator.WINDOWS[-1], regions)), np.zeros((LARGEST_BATCH, regions))
        return cls([create(history, 0, horizon, None)], errors, weights, np.zeros(regions))

    @property
    def regime(self) -> Regime:
        return self.regimes[self.current]

    def update(self, lesson: Lesson) -> Floats:
        """Take the newest row, and return the changes (horizon, regions) forecast from it."""
        history, noise = lesson.history, lesson.noise
        error = (history.steps[0] - self.expected) * history.fresh
        push(self.errors, error)
        push(self.weights, history.fresh / (noise * np.maximum(np.abs(error), noise)))
        self.step += 1
        self.tenure += 1
        self.unlearnt += 1
        phase, rows = self._review(history)
        if rows or self.unlearnt >= min(1 + self.step // 25, LARGEST_BATCH):
            self._learn(history)
            if rows:
                self._switch(history, phase, rows)
            else:
                updater.refit_operators(self.regime)
        coming = generator.roll_out(self.regime, history.steps)
        self.expected = coming[0]
        return generator.saturated(coming.cumsum(0), history) if history.log else coming.cumsum(0)

    def settled(self, history: History) -> list[Regime]:
        """The regimes with the open batch learnt, for showing. The model is unchanged."""
        model = deepcopy(self)
        model._learn(history)
        return model.regimes

    def _learn(self, history: History) -> None:
        updater.add_rows(self.regime, history, self.weights[: self.unlearnt])
        self.regime.steps = history.steps[: self.tenure + self.handed, self.regime.core]
        self.unlearnt = 0

    def _review(self, history: History) -> tuple[int, int]:
        """The phase, and the number of newest rows that the current regime does not describe."""
        regime = self.regime
        if history.log and (phase := estimator.phase_of(history, regime.phase)) != regime.phase:
            return phase, min(estimator.PHASE_WEEKS * history.week, self.tenure)
        if self.tenure % REVIEW_EVERY == 0 and len(windows := estimator.WINDOWS[self.tenure >= estimator.WINDOWS]):
            misfit = estimator.misfit(regime, self.errors[: self.tenure, regime.core], windows)
            if misfit.max() > LEAVE:
                return regime.phase, int(windows[misfit.argmax()])
        return regime.phase, 0

    def _switch(self, history: History, phase: int, rows: int) -> None:
        """Hand the newest `rows` to the stored regime that fits them, or to a new one."""
        old, core = self.regime, leading_regions(history)
        misfits = {}
        for number, regime in enumerate(self.regimes):
            if regime.phase == phase and regime is not old:
                errors = estimator.one_step_errors(regime, history.steps, rows)
                moved = 2 * len({*core} & {*regime.core}) < len(core)
                misfits[number] = np.inf if moved else estimator.misfit(regime, errors, np.array([rows]))[0]
        best = min(misfits, key=misfits.__getitem__, default=None)
        if best is not None and (misfits[best] < RETURN or len(misfits) >= STORE):
            self.current = best
        else:
            self.current = len(self.regimes)
            self.regimes.append(create(history, phase, old.rollout.shape[1], old))
        self.tenure, self.handed = 0, rows

        updater.add_periods(old, history, rows, sign=-1)
        old.sample, old.steps = old.sample[rows:], old.steps[rows:]
        if old.unfitted < rows:
            updater.refit_graph(old)
        old.unfitted = max(old.unfitted - rows, 0)
        updater.add_periods(self.regime, history, rows)
        updater.refit_operators(self.regime)
        updater.add_sample(self.regime, history, self.errors[:rows] != 0)
