"""The scores of past forecasts."""

from dataclasses import dataclass

import pandas as pd
import xarray as xr

from epicausal.files import PathLike, atomic_folder
from epicausal.reporting.forecast import sentences as forecast_sentences
from epicausal.reporting.forecast import tables as forecast_tables
from epicausal.results.backtest_file import write_scores
from epicausal.spreadsheet import write_csv
from epicausal.summaries.forecast import BacktestDetails, BacktestSummary

ROWS = ["origin", "region", "horizon", "model"]


@dataclass(frozen=True, repr=False, eq=False)
class Backtest:
    """`scores` is over (origin, model, horizon, region). The models are the method and `persistence`.

    Example:
        >>> scored = ec.backtest("example", outcome="cases", origins=3)
        >>> list(scored.summary["scores"])
        ['combined', 'persistence']
    """

    scores: xr.Dataset
    details: BacktestDetails

    @property
    def notes(self) -> list[str]:
        return list(self.details.notes)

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
    def summary(self) -> BacktestSummary:
        """The number of forecasts, and each model's scores over all horizons."""
        overall = self.table.query("horizon == 'all'").drop(columns="horizon").set_index("model")
        return BacktestSummary(
            outcome=self.details.outcome,
            vintages=self.details.vintages,
            forecasts=int(self.scores["wis"].isel(model=0).count()),
            origins=self.scores.sizes["origin"],
            scores=overall.dropna(axis="columns").to_dict("index"),
        )

    def to_frame(self) -> pd.DataFrame:
        """One row for each scored forecast of each model.

        Example:
            >>> scored.to_frame()["origin"].nunique()
            3
        """
        return self.scores.to_dataframe(ROWS).dropna(subset="wis").reset_index()

    def sentences(self) -> list[str]:
        """How many forecasts were scored, how they compare with persistence, and how often their intervals held.

        Example:
            >>> "from 3 origins" in scored.sentences()[0]
            True
        """
        return forecast_sentences.backtest_sentences(self.summary)

    def __repr__(self) -> str:
        return "\n".join([*self.sentences(), "", forecast_tables.score_table(self.table)])

    def write(self, folder: PathLike) -> None:
        """Write backtest.csv (the table) and backtest_scores.csv (every forecast).

        Args:
            folder: It is made if it does not exist.

        Example:
            >>> scored.write("out")
        """
        with atomic_folder(folder) as scratch:
            write_csv(self.table, scratch / "backtest.csv")
            write_scores(self.scores.transpose(*ROWS), scratch / "backtest_scores.csv")
