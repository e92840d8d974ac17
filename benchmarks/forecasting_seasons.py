"""The hubs' seasons: each date's release of the data, and the final values and the hub's scores to compare with."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from epicausal.forecasting.evaluation.scores import score
from epicausal.forecasting.series import Series

# Each season, and the date before which its networks' training data end.
SEASONS = {
    "flusight-2023-24": "2023-09-01",
    "flusight-2024-25": "2024-09-01",
    "flusight-2025-26": "2025-09-01",
    "covid-2024-25": "2024-09-01",
    "respicast-ili-2024-25": "2024-09-01",
}
KEYS = ["reference_date", "horizon", "location"]


@dataclass(frozen=True)
class Season:
    releases: dict[pd.Timestamp, Series]  # by the reference date that each served
    targets: pd.DataFrame  # by KEYS: `observed`, and the baseline's and the ensemble's scores


def networks_before(folder, date):
    """A file of networks that were trained on the weeks before `date`. It is made once, and kept in out/."""
    root = Path(__file__).resolve().parents[1]
    if date == "2025-09-01":
        return ""  # the shipped ones
    if not (path := root / f"out/networks-{date}.npz").exists():
        options = ["--data", folder, "--before", date, "--out", path]
        subprocess.run([sys.executable, root / "training/train.py", *options], check=True)
    return str(path)


def rows_of(path):
    """The nation is not a location."""
    rows = pd.read_csv(path, dtype={"location": str}).query("location != 'US'")
    return rows.assign(**{name: pd.to_datetime(rows[name]) for name in ("date", "as_of", KEYS[0]) if name in rows})


def series_of(rows, regions):
    wide = rows.pivot(index="date", columns="location", values="value").asfreq("7D").reindex(columns=regions)
    return Series("value", "week", np.array(regions), wide.index.to_numpy(), wide.to_numpy(float), "")


def season(folder, name):
    if name == "flusight-2023-24":
        vintages = rows_of(folder / "hub/truth_vintages_2023-24.csv.gz").rename(columns={KEYS[0]: "as_of"})
        truth = rows_of(folder / "hub/truth_end_of_season.csv")
        targets = pd.concat([_submitted(folder, truth, model) for model in ("baseline", "ensemble")], axis=1)
    else:
        vintages, truth, targets = (
            rows_of(folder / f"seasons/{name}/{part}.csv.gz") for part in ("vintages", "truth", "hub_scores")
        )
        targets = targets.set_index(KEYS)
    regions = sorted(vintages["location"].unique())
    releases = {day: series_of(rows, regions) for day, rows in vintages.groupby("as_of")}
    return Season(releases, targets.assign(observed=_observed(truth, targets.index)).dropna(subset="observed"))


def _observed(truth, keys):
    day, horizon, location = (keys.get_level_values(name) for name in KEYS)
    wanted = pd.MultiIndex.from_arrays([day + pd.to_timedelta(7 * horizon, "D"), location])
    return truth.set_index(["date", "location"])["value"].reindex(wanted).to_numpy(float)


def _submitted(folder, truth, model):
    rows = rows_of(folder / f"hub/FluSight-{model}_2023-24.csv.gz").query("horizon >= 0")
    wide = rows.pivot(index=KEYS, columns="output_type_id", values="value")
    scores = score(wide.to_numpy(), _observed(truth, wide.index), True)
    return pd.DataFrame({f"{name}_{model}": scores[name] for name in ("wis", "wis_log")}, wide.index)
