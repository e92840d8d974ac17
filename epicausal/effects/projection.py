"""The effect carried past the last supported period. It is an assumption, not an estimate."""

import numpy as np

from epicausal.arrays import Floats
from epicausal.effects.response import Response
from epicausal.effects.trend import thirds

DAMPING = 0.85
AHEAD = 8


def project(response: Response) -> tuple[Floats, Floats, Floats]:
    """The estimate and limits for `AHEAD` periods: the last third's slope, damped.

    The variance adds the fit's own, the whole of the assumed drift, and a random walk as rough as the curve.
    """
    starts, ahead = response.starts, np.arange(1, AHEAD + 1)
    curve = response.values[0, :, response.step]
    last, anchor = starts[-1], thirds(starts)[1][0]
    reach = np.cumsum(DAMPING**ahead) / max(last - anchor, 1)
    drift = curve.linear(lambda values: (values[..., [last]] - values[..., [anchor]]) * reach)
    moves = curve.linear(lambda values: np.diff(values[..., starts]) / np.diff(starts))
    final = curve[last]
    # A curve of one point shows no roughness, so its own uncertainty stands in.
    roughness = np.mean(moves.estimate**2 + moves.error**2) if len(starts) > 1 else final.error**2
    spread = np.sqrt(final.error**2 + drift.error**2 + drift.estimate**2 + 2 * roughness * ahead)
    path, margin = final.estimate + drift.estimate, final.quantile() * spread
    return path, path - margin, path + margin
