"""Score the forecasts that would have been made in the past."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.api.data import Data, open_panel, open_releases
from epicausal.errors import EpicausalError
from epicausal.files import PathLike, atomic_folder
from epicausal.forecasting.backtests import Replay, replay
from epicausal.forecasting.monitor import Settings
from epicausal.forecasting.series import Series
from epicausal.panel import notes
from epicausal.parallel import one_thread, run_all, workers
from epicausal.reporting import forecast_sentences
from epicausal.spreadsheet import write_csv

FIRST_ORIGIN = 7


@dataclass(frozen=True, repr=False, eq=False)
class Backtest:
    """`scores` is over (origin, model, horizon, region). The models are the method and `persistence`."""

    scores: xr.Dataset
    details: Mapping[str, Any]

    @property
    def notes(self) -> list[str]:
        return list(self.details["notes"])

    @property
    def table(self) -> pd.DataFrame:
        """Mean scores by model, for each horizon and for `all`. `relative_wis` is the share of persistence's."""
        scores = self.scores.drop_vars(["observed", "median"])
        by_horizon = scores.assign_coords(horizon=scores["horizon"].to_numpy().astype(str).astype(object))
        overall = scores.mean(["origin", "horizon", "region"]).expand_dims(horizon=["all"])
        means = xr.concat([by_horizon.mean(["origin", "region"]), overall], "horizon")
        for name in ("wis", "wis_log"):
            means[f"relative_{name}"] = means[name] / means[name].sel(model="persistence", drop=True)
        return means.to_dataframe(["horizon", "model"]).dropna(subset="wis").reset_index()

    @property
    def summary(self) -> dict[str, Any]:
        """The number of forecasts, and each model's scores over all horizons."""
        overall = self.table.query("horizon == 'all'").drop(columns="horizon").set_index("model")
        counts = {"forecasts": int(self.scores["wis"].isel(model=0).count()), "origins": self.scores.sizes["origin"]}
        return {"outcome": self.details["outcome"], "vintages": self.details["vintages"], **counts} | {
            "scores": overall.dropna(axis="columns").to_dict("index")
        }

    def to_frame(self) -> pd.DataFrame:
        """One row for each scored forecast of each model."""
        return self.scores.to_dataframe(["origin", "region", "horizon", "model"]).dropna(subset="wis").reset_index()

    def sentences(self) -> list[str]:
        return forecast_sentences.backtest_sentences(self.summary)

    def __repr__(self) -> str:
        return "\n".join([*self.sentences(), "", forecast_sentences.score_table(self.table)])

    def write(self, folder: PathLike) -> None:
        """Write backtest.csv (the table) and backtest_scores.csv (every forecast)."""
        with atomic_folder(folder) as scratch:
            write_csv(self.table, scratch / "backtest.csv")
            write_csv(self.to_frame(), scratch / "backtest_scores.csv")


def backtest(
    data: Data = None,
    *,
    outcome: str,
    horizon: int = 4,
    method: str = "combined",
    scale: str = "auto",
    step: str | None = "week",
    origins: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    **reading: Any,
) -> Backtest:
    """Forecast from past origins, each with only the data up to it, and score the result beside persistence.

    The origins are the last `origins` periods, by default all after the first third. If the data hold several releases,
    each release is an origin, and the newest is the truth. Releases are spread over `jobs` processes, or over the
    Dask cluster at `scheduler`. The other options are those of `forecast`.
    """
    if origins is not None and not (isinstance(origins, int | np.integer) and origins >= 1):
        raise EpicausalError(f"--origins must be a whole number of at least 1, not {origins}.")
    outcome = str(outcome)
    options = {"counts": [outcome], "step": step, **reading}
    panels = list((open_releases(data, **options) or {}).values()) or [open_panel(data, **options)]
    releases = [Series.of(panel, outcome) for panel in panels]
    truth = releases[-1]
    settings = Settings(horizon, method, scale, truth.week)
    replays = _by_release(releases, settings, origins) if len(releases) > 1 else _rolling(truth, settings, origins)
    with workers(jobs, scheduler), one_thread():
        found = run_all(replay, replays, "Backtesting") if len(replays) > 1 else [replay(each) for each in replays]
    if not any(np.isfinite(each["wis"]).any() for each in found):
        raise EpicausalError(
            f"No forecast of '{outcome}' could be scored: that takes {FIRST_ORIGIN + 2} periods, or releases that end "
            "in different periods. Give more data."
        )
    coords = {
        "origin": np.concatenate([each.times for each in replays]),
        "model": [method, "persistence"],
        "horizon": np.arange(1, horizon + 1),
        "region": truth.regions,
    }
    scores = {name: (tuple(coords), np.concatenate([each.pop(name) for each in found])) for name in list(found[0])}
    details = {"outcome": outcome, "vintages": len(releases) > 1, "notes": notes(panels[-1])}
    result = Backtest(xr.Dataset(scores, coords), details)
    if out is not None:
        result.write(out)
    return result


def _rolling(series: Series, settings: Settings, origins: int | None) -> list[Replay]:
    last = len(series.times) - 1
    first = max(FIRST_ORIGIN, last - origins if origins else len(series.times) // 3)
    return [Replay(settings, series.values[:last], series.values, series.times[first:last])] if first < last else []


def _by_release(releases: list[Series], settings: Settings, origins: int | None) -> list[Replay]:
    """One replay for the first release that reached each period."""
    truth = releases[-1]
    firsts = {release.times[-1]: release for release in reversed(releases) if release.times[-1] < truth.times[-1]}
    replays = []
    for end in sorted(firsts)[-(origins or len(firsts)) :]:
        times = firsts[end].times
        later = truth.on(np.concatenate([times, truth.times[truth.times > end]]), truth.regions)
        replays.append(Replay(settings, firsts[end].on(times, truth.regions), later, times[-1:]))
    return replays
