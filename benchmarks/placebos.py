"""How often invented staggered policies on real counts are called significant. No cluster is given.

python benchmarks/placebos.py [--draws 200] [--first-seed 0] [--jobs 1] [DATA_SET...]
"""

import argparse

import numpy as np
import pandas as pd
import xarray as xr
from joblib import Parallel, delayed

import epicausal as ec

# The US Census Bureau's nine divisions.
DIVISIONS = (
    "CT ME MA NH RI VT",
    "NJ NY PA",
    "IL IN MI OH WI",
    "IA KS MN MO NE ND SD",
    "DE DC FL GA MD NC SC VA WV",
    "AL KY MS TN",
    "AR LA OK TX",
    "AZ CO ID MT NV NM UT WY",
    "AK CA HI OR WA",
)
COUNTRY_GROUPS = 16


def groups_of(name, panel):
    """States, census divisions, and for countries groups with like epidemics: the hardest case for independence."""
    if name == "germany":
        return pd.factorize(panel["state"].values)[0]
    if name == "us-states":
        return np.array([[code in each.split() for each in DIVISIONS].index(True) for code in panel["code"].values])
    from scipy.cluster.hierarchy import cut_tree, ward

    logs = np.log1p(panel["cases"].clip(0).fillna(0).values)
    return cut_tree(ward(logs - logs.mean(axis=1, keepdims=True)), COUNTRY_GROUPS).ravel()


def one_draw(cases, units, seed):
    """Four units in five adopt at a random week, and half of those lift the policy later."""
    rng = np.random.default_rng(seed)
    periods, count = cases.sizes["time"], units.max() + 1
    start = np.where(rng.random(count) < 0.8, rng.integers(periods // 6, 3 * periods // 4, count), periods)
    end = np.where(rng.random(count) < 0.5, start + rng.integers(periods // 5, periods // 2, count), periods)
    week = np.arange(periods)
    policy = ((week >= start[:, None]) & (week < end[:, None]))[units].astype(float)
    panel = xr.Dataset({"cases": cases, "policy": (("region", "time"), policy)})
    summary = ec.estimate(panel, treatment="policy", outcome="cases").summary
    return {
        "significant": summary["average"].sign != 0,
        "withheld": bool(summary["withheld"]),
        "trend verdict": summary["trend"]["verdict"] in ("weakening", "strengthening"),
        "clusters": summary["clusters"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["germany", "us-states", "countries"])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    rows = {}
    for name in args.names:
        panel = ec.load_dataset(name)
        cases = panel["cases"].reset_coords(drop=True)
        for assigned, units in (("region", np.arange(panel.sizes["region"])), ("group", groups_of(name, panel))):
            seeds = range(args.first_seed, args.first_seed + args.draws)
            draws = Parallel(args.jobs)(delayed(one_draw)(cases, units, seed) for seed in seeds)
            rows[name, assigned] = pd.DataFrame(draws).mean()
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
