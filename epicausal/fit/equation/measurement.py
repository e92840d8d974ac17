"""Separating a mediator from the noise in measuring it, by its dynamics.

Behaviour persists (AR(1)), and noise does not. A cosine transform makes a series' values nearly independent under both,
so the best estimate of the noise is a share of each frequency: the Kalman smoother, in closed form.
"""

import numpy as np
from scipy.fft import dct, idct
from scipy.special import softmax

from epicausal.arrays import Floats
from epicausal.model.series.steps import like
from epicausal.model.terms.other import Measurement

# Behaviour that persists less than this cannot be told from noise.
PERSISTENCE = np.linspace(0.3, 0.98, 18)
# The noise's possible shares of the variance. The prior gives half its weight to none.
SHARES = np.linspace(0.0, 0.9, 19)
NONE = 0.5
MOST_SERIES = 200  # count as evidence: the model is too simple for more to mean more


def measure(changes: Floats) -> Measurement:
    """From a mediator's (series, row) changes, with the policy and the week effects taken out."""
    series, rows = changes.shape
    waves = dct(changes.cumsum(axis=1), norm="ortho")
    power, angle = (waves[:, 1:] ** 2).mean(axis=0, dtype=float) + 1e-300, np.pi * np.arange(rows) / rows
    kept, share = PERSISTENCE[:, None, None], SHARES[:, None]
    spectra = share + (1 - share) * (1 - kept**2) / (1 + kept**2 - 2 * kept * np.cos(angle))
    misfit = np.log(spectra[..., 1:]).sum(axis=-1) + (rows - 1) * np.log((power / spectra[..., 1:]).mean(axis=-1))
    prior = np.where(SHARES == 0, NONE, (1 - NONE) / (len(SHARES) - 1))
    chances = softmax(np.log(prior) - min(series, MOST_SERIES) * misfit / 2)

    gains = share / spectra * (angle > 0)
    gain, mean_share = np.tensordot(chances, gains, 2), float(chances.sum(axis=0) @ SHARES)
    away = chances * (SHARES - mean_share)
    deviation = np.tensordot(away, gains, 2) / (np.sqrt(away.sum(axis=0) @ (SHARES - mean_share)) + 1e-9)
    noise, moved = (idct(waves * like(each, waves), norm="ortho") for each in (gain, deviation))
    return Measurement(noise, moved, mean_share)
