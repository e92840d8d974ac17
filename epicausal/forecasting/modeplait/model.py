"""The streaming model: estimate the regime, update it, and forecast from it."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats
from epicausal.forecasting.history import History
from epicausal.forecasting.modeplait import estimator, generator, updater
from epicausal.forecasting.modeplait.regime import Regime, create, leading_regions
from epicausal.forecasting.rolling import push

REVIEW_EVERY = 4
LEAVE, RETURN = 8.0, 4.0
STORE = 12


@dataclass
class ModePlait:
    regimes: list[Regime]
    errors: Floats  # (longest window, regions) one-step errors, each made before its row was seen
    expected: Floats  # (regions,) the forecast of the next step
    current: int = 0
    tenure: int = 0  # periods since the current regime took over
    handed: int = 0  # if it took over in this period, how many of the newest rows it claimed

    @classmethod
    def empty(cls, history: History, horizon: int) -> "ModePlait":
        regions = len(history.count)
        first = create(history, 0, horizon, None)
        return cls([first], np.zeros((estimator.WINDOWS[-1], regions)), np.zeros(regions))

    @property
    def regime(self) -> Regime:
        return self.regimes[self.current]

    def update(self, history: History, noise: Floats) -> Floats:
        """Take the newest row of `history`, and return the changes (horizon, regions) forecast from it."""
        error = np.where(history.fresh, history.steps[0] - self.expected, 0.0)
        push(self.errors, error)
        updater.add_row(self.regime, history, history.fresh / (noise * np.maximum(np.abs(error), noise)))
        self.tenure += 1
        self.handed = 0
        self.regime.steps = history.steps[: self.tenure, self.regime.core]
        updater.add_periods(self.regime, history, 1)
        self._review(history)
        if self.tenure % min(1 + int(history.count.max()) // 100, 8) == 0:
            updater.refit_operators(self.regime)
        coming = generator.roll_out(self.regime, history.steps)
        self.expected = coming[0]
        return coming.cumsum(0)

    def _review(self, history: History) -> None:
        regime = self.regime
        if history.log:
            phase = estimator.phase_of(history, regime.phase)
            if phase != regime.phase:
                self._switch(history, phase, min(estimator.PHASE_WEEKS * history.week, self.tenure))
                return
        windows = estimator.WINDOWS[self.tenure >= estimator.WINDOWS]
        if self.tenure % REVIEW_EVERY == 0 and len(windows):
            misfit = estimator.misfit(regime, self.errors[: windows[-1], regime.core], windows)
            if misfit.max() > LEAVE:
                self._switch(history, regime.phase, int(windows[misfit.argmax()]))

    def _switch(self, history: History, phase: int, rows: int) -> None:
        """Hand the newest `rows` to the stored regime that fits them, or to a new one."""
        old, core = self.regime, leading_regions(history)
        misfits = {}
        for number, regime in enumerate(self.regimes):
            if regime.phase == phase and regime is not old:
                errors = estimator.one_step_errors(regime, history.steps, rows)[0]
                moved = 2 * np.isin(core, regime.core).sum() < len(core)
                misfits[number] = np.inf if moved else estimator.misfit(regime, errors, np.array([rows]))[0]
        best = min(misfits, key=misfits.__getitem__, default=None)
        if best is not None and (misfits[best] < RETURN or len(misfits) >= STORE):
            self.current = best
        else:
            self.current = len(self.regimes)
            self.regimes.append(create(history, phase, old.rollout.shape[1], old))
        self.tenure, self.handed = 0, rows
        updater.add_periods(old, history, rows, sign=-1)
        updater.add_periods(self.regime, history, rows)
        old.sample, old.steps = old.sample[rows:], old.steps[rows:]
        if old.unfitted < rows:
            updater.refit_graph(old)
        updater.refit_operators(self.regime)
        updater.add_sample(self.regime, estimator.one_step_errors(self.regime, history.steps, rows)[1])
