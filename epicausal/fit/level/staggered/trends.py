"""Whether the regions that adopt a policy have a straight trend of their own, which imputation would take for it."""

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.staggered.twoway import TwoWay

# The sensitivity of these constants is in docs/benchmarks-programmes.md.
# The prior chance of such a trend, and its prior scale in standard errors of its own estimate.
CHANCE, SCALE = 0.1, 4.0
# A trend is taken out of the effect once the chance of none is below this. Until then it only widens the interval.
REJECTED = 0.2
# Residuals hold any trend that was left out, which overstates its error. From this many errors on, it is fitted.
WORTH_FITTING = 1.5


def own_trends(programme: Programme, twoway: TwoWay) -> tuple[Floats, Floats]:
    """Two (region, period) lines, and what the first stage leaves of them. Those that it cannot measure are left out.

    One is shared by all that adopt. The other is steeper for those that have the policy for longer.
    """
    time, lines, residuals = np.arange(programme.dose.shape[1]), [], []
    for slopes in (programme.in_force.any(axis=1), programme.in_force.mean(axis=1)):
        line = slopes[:, None] * (time - time.mean())
        left = twoway.solve(line)[0]
        if (twoway.weights * left**2).sum() > 1e-9 * (twoway.weights * line**2).sum():
            lines.append(line)
            residuals.append(left)
    return np.reshape(lines, (-1, *programme.dose.shape)), np.reshape(residuals, (-1, *programme.dose.shape))


def chances(ratios: Floats, freedom: float) -> Floats:
    """The posterior chance of each trend, from its estimate over its standard error. The rest is that of none."""
    wider = np.hypot(1, SCALE)
    # Two t densities, one of which is `wider`.
    log_odds = (freedom + 1) / 2 * np.log((freedom + ratios**2) / (freedom + (ratios / wider) ** 2))
    odds = np.exp(np.minimum(log_odds, 100)) / wider
    odds *= CHANCE / (1 - CHANCE) / max(len(ratios), 1)
    return odds / (1 + odds.sum())
