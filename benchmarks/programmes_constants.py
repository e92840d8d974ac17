"""How far each constant of the level designs moves their answers, when it is halved and doubled.

python benchmarks/programmes_constants.py [--runs 20] [--first-seed 0]
"""

import argparse

import numpy as np
import pandas as pd
from constants import changed
from programmes import EFFECTS, FOLLOWED, ROLLOUTS, causes, thinned
from scipy.stats import t

from epicausal.fit.level.evaluate import Method, evaluate
from epicausal.fit.level.programme import Programme
from epicausal.simulate.staggered import simulate_rollout

OF_SERIES = {
    "one_series.baseline": "OUTLYING USUAL_NOISE NEARBY_CASES SURGE CLEAR_SURGE",
    "one_series.controls": "USUAL_WEIGHT LIKENESS_POWER",
    "one_series.courses": "STEP RISING FADING ENDING SHAPELESS RISE_TIMES FADE_RATES ENDS ROUGHNESS KNOTS",
    "one_series.noise": "PRIOR_SPREAD PRIOR_FREEDOM PASSING SWINGS WALK LINE BENDING WAVE MONTHS "
    "CHANGING_WAVE SHORTEST_HISTORY",
    "one_series.fit": "MOST_FREEDOM MODEL_WEIGHT",
}
OF_PANELS = {
    "staggered.borrowed": "USUAL_SPREAD USUAL_WEIGHT SLOPE_RIDGE MOST_PATTERNS FEWEST_IN_UNIT",
    "staggered.cluster_errors": "FEW_PEERS BORROWING ENOUGH_TO_BORROW",
    "counts": "LARGE PASSES TRACE",
    "grouping": "MOVING_TOGETHER",
    "synthetic": "FEWEST_PLACEBOS STRENGTHS",
    "staggered.trends": "CHANCE SCALE REJECTED WORTH_FITTING",
}


def programme_of(cases, policy, controls=()):
    none, controls = np.empty((0, *cases.shape)), np.reshape(controls, (-1, *cases.shape))
    return Programme(cases, 1.0 * policy, True, none, controls, 0 * cases, np.ones(len(cases)), year=12.0)


def series(seed):
    """Each effect in a cause of any size, alone or with controls."""
    rng = np.random.default_rng(seed)
    for effect in EFFECTS.values():
        start = rng.integers(12, 109)
        table = causes(rng.integers(9)).iloc[: start + FOLLOWED]
        cases = table.pop(rng.choice(table.columns[table.mean() > 1])).to_numpy()
        cases, controls = thinned(cases, np.pad(effect, (start, 0)), rng), table.to_numpy(float).T
        yield programme_of(cases[None], np.arange(len(table))[None] >= start, controls if seed % 2 else ())


def panels(seed):
    for settings in list(ROLLOUTS.values())[seed % 2 :: 2]:
        panel = simulate_rollout(seed, **settings).panel
        yield programme_of(panel["cases"].values, panel["policy"].values)


def answers(programmes):
    """The estimates, and the half-widths of their 95% intervals."""
    fits = (evaluate(each, each.covariates, ("x", "y"), np.arange(each.dose.shape[1]), Method()) for each in programmes)
    return np.transpose([np.multiply(fit.curve.overall, (1, t.ppf(0.975, fit.curve.freedom))) for fit in fits])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    for make, constants in ((series, OF_SERIES), (panels, OF_PANELS)):
        cases = [each for seed in range(args.first_seed, args.first_seed + args.runs) for each in make(seed)]
        (estimate, reach), rows = answers(cases), {}
        for module, name in ((module, name) for module, names in constants.items() for name in names.split()):
            found = []
            for factor in (0.5, 2.0):
                with changed(f"fit.level.{module}", name, factor):
                    found.append(answers(cases))
            moves = np.array([(each[0] - estimate) / reach for each in found])
            widths = np.exp(np.log([each[1] / reach for each in found]).mean(axis=1))
            rows[f"{module}.{name}"] = (np.sqrt(np.mean(moves**2)), *widths)
        table = pd.DataFrame.from_dict(rows, "index", columns=["rms move in half-widths", "width, halved", "doubled"])
        print(table.sort_values(table.columns[0], ascending=False).round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
