"""Coverage, bias and verdicts of `estimate` on mechanistic epidemics, beside two simpler models.

python benchmarks/calibration.py [--runs 200] [--first-seed 0] [--method basis] [--peers] [--jobs 1] [SCENARIO...]
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from peers import constant_effect_panel, no_intercept_splines

import epicausal as ec
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import SCENARIOS


def score_curve(name, estimate, lower, upper, truth):
    known = np.isfinite(estimate)
    error = (estimate - truth)[known]
    covered = ((lower <= truth) & (truth <= upper))[known]
    return {f"{name} bias": error.mean(), f"{name} rmse": (error**2).mean(), f"{name} coverage": covered.mean()}


def one_run(scenario, seed, method, peers):
    epidemic = simulate_epidemic(SCENARIOS[scenario], seed)
    result = ec.estimate(epidemic.panel, treatment="policy", outcome="cases", mediators=["mobility"], method=method)
    summary = result.summary
    response = result.response.sel(horizon=summary["horizon"])
    truth = epidemic.true_response().sel(time=response["time"], horizon=summary["horizon"])
    scores = {"scenario": scenario}
    for component in ("total", "direct", "indirect"):
        limits = (response[component + limit].values for limit in ("", "_lower", "_upper"))
        scores |= score_curve(component, *limits, truth.sel(component=component).values)

    total, known = truth.sel(component="total"), response["total"].notnull()
    scores["band coverage"] = bool(((response["band_lower"] <= total) & (total <= response["band_upper"]))[known].all())
    scores["weakening"] = summary["trend"]["verdict"] == "weakening"
    scores["any trend"] = summary["trend"]["verdict"] in ("weakening", "strengthening")
    scores["caveat"] = any(check.status == "fail" for check in result.checks)
    averted = summary["averted"]
    true_averted = epidemic.true_averted(pd.Timestamp(averted["start"]), pd.Timestamp(averted["end"]))
    scores["averted coverage"] = averted["lower"] - 1e-6 <= true_averted <= averted["upper"] + 1e-6
    scores["averted error"] = abs(averted["estimate"] / true_averted - 1) if SCENARIOS[scenario].effect else np.nan
    if peers:
        frame = epidemic.panel.to_dataframe().reset_index()
        for name, model in (("pyfixest", constant_effect_panel), ("paper", no_intercept_splines)):
            curve = model(frame).reindex(response["time"].values)
            scores |= score_curve(name, *curve.where(known.to_series(), axis=0).to_numpy().T, total.values)
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="beginnings of scenario names; all by default")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--method", default="basis")
    parser.add_argument("--peers", action="store_true", help="needs the bench extra")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    names = [name for name in SCENARIOS if name.startswith(tuple(args.scenarios) or "")]
    seeds = range(args.first_seed, args.first_seed + args.runs)
    runs = Parallel(args.jobs)(
        delayed(one_run)(name, seed, args.method, args.peers) for name in names for seed in seeds
    )
    by_scenario = pd.DataFrame(runs).groupby("scenario", sort=False)
    table = by_scenario.mean().astype(float)
    table["averted error"] = by_scenario["averted error"].median()
    table[table.filter(like="rmse").columns] **= 0.5
    print(table.drop(columns=["direct rmse", "indirect rmse"]).round(3).to_string())


if __name__ == "__main__":
    main()
