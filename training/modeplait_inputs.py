"""What ModePlait's modes and regimes add as inputs of the seasonal network, on seasons after its training data.

python training/modeplait_inputs.py [--data ../shared/data]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from library import History, histories, varied
from train import DIETS, WIDTHS, fit

from epicausal.forecasting.evaluation.scores import weighted_interval_score
from epicausal.forecasting.forecaster import Forecaster
from epicausal.forecasting.members.inputs import Inputs, inputs
from epicausal.forecasting.members.modeplait.generator import eigenvalues
from epicausal.forecasting.members.network import REACH, Network
from epicausal.forecasting.scale import scale_of
from epicausal.forecasting.state.history import DEPTH

BEFORE, ROWS, HORIZON = "2024-09-01", 25_000, 4
TESTED = ("admissions_flu", "admissions_covid", "visits_flu", "visits_covid", "visits_rsv")


def described(forecaster: Forecaster) -> np.ndarray:
    """(regions, 9): the modes rolled forward, the regime's phase, age and growth, and its leading mode."""
    model, history = forecaster.modeplait, forecaster.history
    ahead = forecaster.issued[(forecaster.step - 1) % HORIZON][:, 0] - history.levels[0]
    modes = eigenvalues(history.steps[: model.tenure + model.handed + 1].mean(1))
    leading = max(modes, key=abs, default=0)
    shared = [model.regime.phase, np.log1p(model.tenure) / 3, abs(leading), abs(np.angle(leading)) / np.pi]
    growth = model.regime.growth[:-1] / max(model.regime.periods, 1)
    return np.nan_to_num(np.column_stack([*ahead, 4 * growth, np.tile(shared, (len(growth), 1))])).clip(-3, 3)


def origins(history: History, chosen: np.ndarray) -> Iterator[tuple[Inputs, np.ndarray]]:
    """At each `chosen` week, the inputs with ModePlait's last, and the values (REACH, regions) that followed."""
    regions = history.values.shape[1]
    forecaster = Forecaster.empty(regions, HORIZON, 1, scale_of(history.values[:30], "log"), combined=False)
    padded = np.pad(history.values, [(DEPTH, REACH), (0, 0)], constant_values=np.nan)
    for week, values in enumerate(history.values):
        forecaster.update(values)
        if chosen[week] and np.isfinite(values).any():
            given = inputs(padded[week + DEPTH : week : -1], history.days[week] - 7.0 * np.arange(DEPTH))
            table = np.hstack([given.table, described(forecaster)])
            later = np.where(np.isfinite(values), padded[week + DEPTH + 1 :][:REACH], np.nan)
            yield Inputs(table, given.level, given.offset), later


def examples(history: History, rng: np.random.Generator) -> np.ndarray:
    rows: list[np.ndarray] = []
    while sum(map(len, rows)) < ROWS:
        copy = varied(history, rng)
        for given, later in origins(copy, rng.random(len(copy.days)) < 0.4):
            change = np.log(later + given.offset) - given.level
            rows.append(np.column_stack([given.table, change.T])[np.isfinite(later).any(0)][:16])
    return np.concatenate(rows, dtype=np.float32)


def loss(network: Network, cases: list[tuple[Inputs, np.ndarray]]) -> float:
    """Mean WIS on the log scale, one to HORIZON weeks ahead."""
    scores = [
        weighted_interval_score(
            np.log(network.forecast(given, HORIZON) + given.offset[:, None]), np.log(later[:HORIZON] + given.offset)
        )
        for given, later in cases
    ]
    return float(np.nanmean(scores))


def compare(folder: Path) -> pd.DataFrame:
    """The loss with ModePlait's inputs over that without, for two seeds."""
    torch.set_num_threads(1)
    rng, diet, whole = np.random.default_rng(0), DIETS["seasonal"], histories(folder, "2025-09-01")
    past = {name: each for name, each in histories(folder, BEFORE).items() if name in diet}
    sources = {name: (examples(each, rng), min(len(each.days) / 104, 1)) for name, each in past.items()}
    first = np.datetime64(BEFORE).astype(float)
    tests = {name: list(origins(whole[name], whole[name].days > first)) for name in TESTED}
    widths, ratios = (WIDTHS["seasonal"], next(iter(sources.values()))[0].shape[1] - REACH), {}
    for seed in (0, 1):
        without, added = (Network("seasonal", tuple(fit(sources, diet, width, seed))) for width in widths)
        ratios[f"seed {seed}"] = {name: loss(added, cases) / loss(without, cases) for name, cases in tests.items()}
    return pd.DataFrame(ratios)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    print(compare(parser.parse_args().data).round(3).to_string())
