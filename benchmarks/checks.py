"""How often each quick check fails on simulated epidemics, and how that depends on its thresholds.

python benchmarks/checks.py [--runs 60] [--first-seed 0]
"""

import argparse
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd

from epicausal.effects.checks import concurrent, confounding, fatigue, fit, influence, leads, overlap, review, timing
from epicausal.estimation.choice import plan
from epicausal.estimation.dynamic.analysis import analyse
from epicausal.estimation.options import Options
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario

# Each check, the study that has its fault, if there is one, and its thresholds.
THRESHOLDS = [
    (leads, "late", [(leads, "LEAD_CHANCE"), (leads, "LEAD_SHARE")]),
    (timing, "early", [(timing, "IMPLAUSIBLE"), (timing, "SHORTEST_DAYS"), (review, "MATERIAL")]),
    (concurrent, "twin", [(concurrent, name) for name in ("NEARBY", "COINCIDING", "COLLINEAR", "MOST_MOVING")]),
    (fatigue, "fatigue", [(fatigue, "LARGE"), (fatigue, "CLEAR")]),
    (influence, None, [(influence, "DOMINANT"), (review, "MATERIAL")]),
    (overlap, None, [(overlap, "LEAST_OVERLAP")]),
    (confounding, None, [(confounding, "WEAK_CONFOUNDER")]),
    (fit, None, [(fit, "LARGE"), (fit, "CLEAR")]),
]


def studies(seed):
    """A sound study with an unrelated second policy, and those with one fault each."""
    panel = simulate_epidemic(Scenario(course="constant"), seed).panel
    policy = panel["policy"]
    unrelated = (np.random.default_rng(seed).random(policy.shape) < 0.05).cumsum(axis=1) % 2.0
    return {
        "sound": panel.assign(other=policy.copy(data=unrelated)),
        "late": panel.assign(policy=policy.shift(time=3)),
        "early": panel.assign(policy=policy.shift(time=-3)),
        "twin": panel.assign(other=policy.shift(time=1)),
        "fatigue": simulate_epidemic(Scenario(course="constant", fatigue=0.6), seed).panel,
    }


def one_run(seed):
    reviews = {
        name: analyse(panel, plan(panel, Options("policy", "cases", acts_on="growth")).options, False).reviews["policy"]
        for name, panel in studies(seed).items()
    }
    for check, fault, thresholds in THRESHOLDS:
        for module, name in thresholds:
            usual = getattr(module, name)
            for factor in (0.5, 1, 2):
                with patch.object(module, name, type(usual)(usual * factor)):
                    for study in filter(None, ("sound", fault)):
                        found = check.run(replace(reviews[study], shared={}))
                        yield found.name, f"{name} = {usual}", study != "sound", factor, found.status == "fail"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    rows = [row for seed in range(args.first_seed, args.first_seed + args.runs) for row in one_run(seed)]
    table = pd.DataFrame(rows, columns=["check", "threshold", "faulty", "factor", "failed"])
    rates = table.pivot_table("failed", ["check", "threshold"], ["faulty", "factor"])
    print(rates.to_string(float_format="{:.0%}".format, na_rep=""))


if __name__ == "__main__":
    main()
