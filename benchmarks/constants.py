"""How far the growth model's statistical constants move its answer: each is halved, and doubled.

python benchmarks/constants.py [--runs 3] [--first-seed 0]

A move is in standard errors of the average four-week effect, on planted and simulated panels.
"""

import argparse
import sys
from contextlib import ExitStack, contextmanager
from importlib import import_module
from unittest.mock import patch

import numpy as np
import pandas as pd
from planted import planted_panel

import epicausal as ec
from epicausal.effects.finding import Finding
from epicausal.fit.dynamic.assemble import Assembly
from epicausal.fit.dynamic.system import fit_system
from epicausal.model.build import Roles, build_study
from epicausal.model.settings import Settings
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import ROUGH, SCENARIOS

CONSTANTS = {
    "model.series.changes": "BRIDGED",
    "model.clusters": "MOVING_TOGETHER MOVING_TOGETHER_IF_SHARED",
    "model.series.counts": "GLITCH_LOG GLITCH_ERRORS ALIKE",
    "model.terms.delays": "SPREAD_SD",
    "model.terms.frame": "FLAT ADJUSTMENT KNOTS MODEST_KNOTS",
    "model.terms.other": "DEPLETION",
    "model.terms.policy": "DRIVERS SHORT",
    "model.pool": "AMPLE_CASES",
    "fit.dynamic.assemble": "NEGLIGIBLE",
    "fit.dynamic.expected": "HALF_LIVES SPREAD FATIGUE",
    "fit.equation.grams": "ENOUGH_GROUPS SHORTEST_BLOCK",
    "fit.equation.history": "SWINGS STEADY CHANGING HALF_LIVES",
    "fit.equation.measurement": "MOST_SERIES",
    "fit.equation.mixture": "SLOW WALK STEP TAIL",
    "fit.equation.shrinkage": "SIZES OPTIONAL USUAL_ERRORS IN_FORCE SHARE_SIZES",
    "fit.equation.solve": "LONGEST_STEP TOLERANCE",
    "fit.dynamic.stage": "SAMPLE_ROWS FIRST_STEPS",
    "fit.equation.stationary": "LASTING PASSING",
    "fit.dynamic.system": "MOST_GROUPS STEPS",
    "fit.equation.weights": "TAILS MEMORIES USUAL_SERIES",
}
PLANTED = (("europe", "both"), ("us-states", "threshold"), ("influenza", "fading"), ("germany", "state policy"))
SIMULATED = ("fatigue since adoption", "10% of weeks missing", "national policy", "waves and depletion")


def studies(seeds):
    for seed in seeds:
        panels = [planted_panel(cell, seed)[0] for cell in PLANTED]
        panels += [simulate_epidemic({**SCENARIOS, **ROUGH}[name].drawn(seed), seed).panel for name in SIMULATED]
        for panel in map(ec.read_panel, panels):
            simulated = "mobility" in panel
            roles = Roles(("policy",), "cases", ("mobility",) * simulated, population=simulated * "population" or None)
            yield build_study(panel, roles)[0]


def answer(study):
    average = Finding(Assembly(fit_system(study, Settings())), "policy", ("policy",), 4).response.average
    return float(average.estimate), float(average.error)


def scaled(value, factor):
    if isinstance(value, dict):
        return {key: scaled(each, factor) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(scaled(each, factor) for each in value)
    if isinstance(value, str):
        return value
    return round(value * factor) if isinstance(value, int) else value * factor


@contextmanager
def changed(module, name, factor):
    """In every module that has imported the constant. Whatever was cached under another value is dropped."""
    value = getattr(import_module(f"epicausal.{module}"), name)
    modules = [each for key, each in sys.modules.items() if key.startswith(("epicausal.model", "epicausal.fit"))]
    with ExitStack() as patches:
        for each in modules:
            if getattr(each, name, None) is value:
                patches.enter_context(patch.object(each, name, scaled(value, factor)))
            for function in vars(each).values():
                if hasattr(function, "cache_clear"):
                    function.cache_clear()
        yield


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()

    cases = list(studies(range(args.first_seed, args.first_seed + args.runs)))
    estimate, error = np.transpose([answer(study) for study in cases])
    rows = {}
    for module, name in ((module, name) for module, names in CONSTANTS.items() for name in names.split()):
        found = []
        for factor in (0.5, 2.0):
            with changed(module, name, factor):
                found.append(np.transpose([answer(study) for study in cases]))
        moves, widths = np.abs([(each[0] - estimate) / error for each in found]), [each[1] / error for each in found]
        halved, doubled = np.exp(np.log(widths).mean(axis=1))
        rows[f"{module}.{name}"] = (np.sqrt(np.mean(moves**2)), moves.max(), halved, doubled)
    table = pd.DataFrame.from_dict(rows, "index", columns=["rms move", "largest", "width, halved", "width, doubled"])
    print(table.sort_values("rms move", ascending=False).round(2).to_string())


if __name__ == "__main__":
    main()
