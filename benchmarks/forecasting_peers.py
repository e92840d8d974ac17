"""Other forecasters. Each takes counts (periods, regions) and returns quantiles (horizon, regions, levels)."""

import json
import os
import sys
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np
import pandas as pd
from scipy.stats import norm

from epicausal.forecasting.evaluation.scores import persistence
from epicausal.forecasting.quantiles import LEVELS, MEDIAN
from epicausal.forecasting.scale import Scale

COVERAGES = [round(100 * (1 - 2 * level)) for level in LEVELS[:MEDIAN]]


def filled(counts):
    """Gaps and negative corrections take the value before them."""
    return pd.DataFrame(np.where(counts < 0, np.nan, counts)).ffill().fillna(0).to_numpy()


def count_walk(counts, horizon):
    """A random walk on counts, like the hubs' baseline: past changes, with both signs, cut off at zero."""
    return np.maximum(persistence(filled(counts), horizon, Scale(log=False), len(counts)), 0)


def log_walk(counts, horizon):
    """A Gaussian random walk on log(1 + counts), with each region's own variance."""
    logs = np.log1p(filled(counts))
    spread = np.sqrt(np.arange(1, horizon + 1)[:, None] * np.mean(np.diff(logs, axis=0) ** 2, axis=0))
    return np.expm1(np.maximum(logs[-1, :, None] + spread[..., None] * norm.ppf(LEVELS), 0))


@cache
def _server():
    """statsforecast needs older libraries than epicausal, so STATSFORECAST_PYTHON may name another interpreter."""
    script = Path(__file__).with_name("forecasting_statsforecast.py")
    return Popen([os.environ.get("STATSFORECAST_PYTHON", sys.executable), script], stdin=PIPE, stdout=PIPE, text=True)


def statsforecast(name, log):
    """statsforecast's model of that `name` at its defaults, on counts or on log(1 + counts).

    The forecaster's `seconds` are the CPU time of its last fits.
    """

    def forecaster(counts, horizon):
        series = np.log1p(filled(counts)) if log else filled(counts)
        print(json.dumps([name, series.T.tolist(), horizon, COVERAGES]), file=_server().stdin, flush=True)
        fits, forecaster.seconds = json.loads(_server().stdout.readline())
        quantiles = np.maximum(np.transpose(fits, (2, 0, 1)), 0)
        return np.expm1(quantiles) if log else quantiles

    return forecaster
