"""Forecasts of COVID-19 cases, and speed on 3,100 regions. `covid_peers` and `speed` need statsforecast.

python benchmarks/forecasting.py [--data DIR] [covid] [sensitivity] [covid_peers] [speed] [backtest]
"""

from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np
import pandas as pd
from forecasting_peers import count_walk, log_walk, statsforecast
from forecasting_seasons import networks_before
from forecasting_streams import run

import epicausal as ec
from epicausal.forecasting.evaluation.scores import score
from epicausal.forecasting.series import middle_of_week
from epicausal.forecasting.state.monitor import Monitor, Settings
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario

HORIZON = 4
WALKS = {"log walk": log_walk, "count walk": count_walk}
# By module of epicausal.forecasting.
CONSTANTS = {
    "state.history": "LEAP LEAP_STEPS MEAN_RATE",
    "forecaster": "LOSS_RATE OWN_SHARE ROOM SOFT RISE",
    "calibration": "FAST SLOW LONG TILT PRIOR_ERRORS",
    "mix": "POWER PRIOR_WEEKS",
    "members.pooled": "CLIP ROUGH",
    "members.modeplait.model": "LEAVE RETURN",
    "members.modeplait.updater": "POOLED_PENALTY OWN_PENALTY",
}


def compared(forecasts, observed):
    """Mean scores of each model's quantiles (..., levels), over the targets that all of them forecast."""
    known = (observed >= 0) & np.all([np.isfinite(each).all(-1) for each in forecasts.values()], axis=0)
    scores = {name: pd.DataFrame(score(each[known], observed[known], True)).mean() for name, each in forecasts.items()}
    return pd.DataFrame(scores).T.assign(forecasts=known.sum())


def streamed(counts, origins, first_day=np.nan, weights_file=""):
    """The quantiles (origins, horizon, regions, levels) of one pass."""
    monitor, found = Monitor.empty(counts.shape[1], Settings(HORIZON, weights_file=weights_file), first_day), []
    for row, values in enumerate(counts):
        monitor.update(values)
        found += [monitor.quantiles()] if row in origins else []
    return np.array(found)


def countries(folder):
    """Weekly cases, largest country first."""
    rows = pd.read_csv(folder / "panels/countries_weekly.csv.gz")
    cases = rows.pivot(index="week_start", columns="iso3", values="new_cases").astype(float)
    return cases[cases.sum().sort_values(ascending=False).index]


def covid_table(folder, cases, rivals, every=1):
    """From the origins after the first third, with networks that have seen nothing of the pandemic."""
    counts, first_day = cases.to_numpy(), middle_of_week(np.datetime64(cases.index[0]), "start")
    origins = np.arange(len(counts) // 3, len(counts) - HORIZON, every)
    forecasts = {"combined": streamed(counts, origins, first_day, networks_before(folder, "2020-01-01"))}
    forecasts |= {name: np.array([each(counts[: t + 1], HORIZON) for t in origins]) for name, each in rivals.items()}
    return compared(forecasts, np.array([counts[t + 1 : t + 1 + HORIZON] for t in origins]))


def covid(folder):
    cases, rng = countries(folder), np.random.default_rng(0)
    sets = {
        "all 185": [cases.columns],
        "largest 30": [cases.columns[:30]],
        "10 at random, 10 times": [rng.choice(cases.columns, 10, replace=False) for _ in range(10)],
        "each of the largest 20 alone": [[name] for name in cases.columns[:20]],
    }
    for name, choices in sets.items():
        tables = [covid_table(folder, cases[list(chosen)], WALKS) for chosen in choices]
        ratios = pd.DataFrame(
            [table.loc["combined", "wis_log"] / table.loc[list(WALKS), "wis_log"] for table in tables]
        )
        spans = ", ".join(f"{r.mean():.3f} ({r.min():.2f} to {r.max():.2f}) of the {w}'s" for w, r in ratios.items())
        coverage = np.mean([table.loc["combined", "coverage_95"] for table in tables])
        print(f"{name}: log-scale WIS {spans}; 95% coverage {coverage:.3f}")
        print(f"    mean log-scale WIS {np.mean([table.loc['combined', 'wis_log'] for table in tables]):.4f}")


def sensitivity(folder):
    """The largest 30 countries, with each constant halved and doubled."""
    cases = countries(folder).iloc[:, :30]
    usual, table = covid_table(folder, cases, {}).loc["combined"], {}
    for name in (f"{module}.{each}" for module, names in CONSTANTS.items() for each in names.split()):
        for factor in (0.5, 2):
            with patch(f"epicausal.forecasting.{name}", factor * resolve_name(f"epicausal.forecasting.{name}")):
                scores = covid_table(folder, cases, {}).loc["combined"]
            table[name, factor] = {"WIS ratio": scores["wis_log"] / usual["wis_log"], "95%": scores["coverage_95"]}
    print(pd.DataFrame(table).T.round(3).to_string())


def peers():
    rivals = {f"{name}, log": statsforecast(name, log=True) for name in ("AutoETS", "AutoARIMA")}
    return rivals | {"AutoETS, counts": statsforecast("AutoETS", log=False)}


def covid_peers(folder):
    """The largest 30 countries, from every fifth origin."""
    table = covid_table(folder, countries(folder).iloc[:, :30], peers() | WALKS, every=5)
    print(table.assign(relative_log=table["wis_log"] / table.loc["log walk", "wis_log"]).round(3).to_string())


def timed(task):
    start = process_time()
    return task(), process_time() - start


def simulated(regions, weeks, seed=0):
    return simulate_epidemic(Scenario(states=regions, weeks=weeks), seed).panel[["cases"]]


def speed(_folder, regions=3100, weeks=150, sampled=10):
    panel = simulated(regions, weeks + HORIZON)
    past, counts = panel.isel(time=slice(weeks)), panel["cases"].transpose("time", "region").to_numpy()
    ec.forecast(past.isel(region=slice(20)), outcome="cases")  # loads the libraries
    result, ours = timed(lambda: ec.forecast(past, outcome="cases"))
    quantiles = result.quantiles.sel(region=panel["region"]).to_numpy().swapaxes(0, 1)
    forecasts, seconds = {"combined": quantiles[:, ::sampled]}, {"combined": ours}
    origins, few = np.arange(weeks // 3, weeks, 5), slice(None, None, 5 * sampled)
    rolling = {"combined": streamed(counts[:weeks], origins)[:, :, few]}
    for name, log in (("AutoETS, counts", False), ("AutoETS, log", True)):
        peer = statsforecast("AutoETS", log)
        peer(counts[:weeks, :2], HORIZON)
        forecasts[name] = peer(counts[:weeks, ::sampled], HORIZON)
        seconds[name] = peer.seconds * sampled
        rolling[name] = np.array([peer(counts[: t + 1, few], HORIZON) for t in origins])
    print(f"{regions} x {weeks}; AutoETS is timed, and all are scored, on every {sampled}th region")
    print(compared(forecasts, counts[weeks:, ::sampled]).assign(seconds=seconds).round(3).to_string())
    print(f"From {len(origins)} origins, scored on every {few.step}th region")
    print(compared(rolling, np.array([counts[t + 1 : t + 1 + HORIZON, few] for t in origins])).round(3).to_string())


def backtest(_folder):
    panel = simulated(3100, 150)
    result, working = timed(lambda: ec.backtest(panel, outcome="cases"))
    with TemporaryDirectory() as folder:
        print(f"3100 x 150: {working:.1f} s of work, {timed(lambda: result.write(folder))[1]:.1f} s of writing")


if __name__ == "__main__":
    run([covid, sensitivity, covid_peers, speed, backtest], __doc__)
