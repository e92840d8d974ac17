"""Real-time forecasts beside the hubs' ensembles, and nowcasts beside a nowcast hub's models.

python benchmarks/forecasting_hubs.py [--data DIR] [seasons] [indicator] [nowcasts] [peers]
"""

import numpy as np
import pandas as pd
from forecasting_peers import statsforecast
from forecasting_seasons import KEYS, SEASONS, networks_before, rows_of, season, series_of
from forecasting_streams import run

from epicausal.forecasting.evaluation.scores import score, weighted_interval_score
from epicausal.forecasting.late_reports.releases import Triangle
from epicausal.forecasting.prediction import Evidence, predict
from epicausal.forecasting.quantiles import LEVELS, LOWER, MEDIAN, UPPER
from epicausal.forecasting.state.monitor import Settings
from epicausal.forecasting.total import total

HORIZON = 4


def predictions(releases, weights_file, indicators=None, days=None, incomplete=None):
    """Each day's prediction, from its release and the earlier ones."""
    for day in releases if days is None else days:
        triangle = Triangle.of(releases[day], {when: each for when, each in releases.items() if when <= day})
        leading = (indicators[day],) if indicators and day in indicators else ()
        evidence = Evidence(releases[day], triangle, leading, incomplete)
        yield day, predict(evidence, Settings(HORIZON, weights_file=weights_file))


def scored(found, forecasts):
    """The season's targets with the scores of `forecasts`, each day's quantiles. Every target must have one."""
    regions = next(iter(found.releases.values())).regions
    keys = pd.MultiIndex.from_product([list(forecasts), range(HORIZON), regions], names=KEYS)
    quantiles = (
        pd.DataFrame(np.reshape(list(forecasts.values()), (len(keys), -1)), keys).loc[found.targets.index].values
    )
    assert np.isfinite(quantiles).all()
    width = np.log1p(quantiles[:, UPPER]) - np.log1p(quantiles[:, LOWER])
    return found.targets.assign(**score(quantiles, found.targets["observed"].to_numpy(), True), width=width)


def summary(targets):
    means = targets.mean()
    ratios = {
        f"{measure} / {rival}": means[measure] / means[f"{measure}_{rival}"]
        for rival in ("baseline", "ensemble")
        for measure in ("wis", "wis_log")
    }
    return {"forecasts": len(targets), **ratios, **means[["coverage_50", "coverage_95", "width"]]}


def total_scores(found, made):
    """Of the sum over locations, where all have a final value. Beside it, as if regions erred independently."""
    truth, rows = found.targets["observed"].unstack(), []
    for day, prediction in made.items():
        observed = truth.reindex([(day, ahead) for ahead in range(HORIZON)]).sum(axis=1, skipna=False).to_numpy()
        for name, rho in (("total", prediction.correlations), ("independent", np.full(HORIZON, 1e-6))):
            scores = score(total(prediction.quantiles[:, prediction.summed], rho, True), observed, True)
            rows.append(pd.DataFrame(scores).assign(kind=name).dropna())
    return pd.concat(rows)


def seasons(folder):
    table, totals = {}, []
    for name, before in SEASONS.items():
        found = season(folder, name)
        made = dict(predictions(found.releases, networks_before(folder, before)))
        table[name] = summary(scored(found, {day: each.quantiles for day, each in made.items()}))
        totals += [] if "ili" in name else [total_scores(found, made)]
    table = pd.DataFrame(table).T
    table.loc["all"] = np.exp(np.log(table.drop(columns="forecasts")).mean())
    print(table.round(3).to_string())
    print(pd.concat(totals).groupby("kind")[["wis_log", "coverage_50", "coverage_95"]].mean().round(3).to_string())


def indicator(folder, name="flusight-2025-26"):
    found, visits = season(folder, name), rows_of(folder / f"seasons/{name}/ed_visits_vintages.csv.gz")
    leading = {day: series_of(rows, sorted(rows["location"].unique())) for day, rows in visits.groupby("as_of")}
    table = {
        title: summary(scored(found, {day: each.quantiles for day, each in predictions(found.releases, "", given)}))
        for title, given in (("admissions alone", None), ("with emergency visits", leading))
    }
    print(pd.DataFrame(table).T.round(3).to_string())


def nowcasts(folder):
    """As the hub scores them: seven quantiles of the last four weeks, against the count after four weeks."""
    place = folder / "seasons/sari-nowcast"
    rows = pd.read_csv(place / "triangle.csv.gz", parse_dates=["as_of", "date"]).rename(columns={"stratum": "location"})
    rivals = pd.read_csv(place / "peer_scores.csv.gz", parse_dates=["forecast_date"])
    strata, days = sorted(rows["location"].unique()), sorted(rivals["forecast_date"].unique())
    truth, rows = series_of(rows.query("delay == 4"), strata), rows.sort_values("as_of")
    releases = {
        day: series_of(rows[rows["as_of"] <= day].drop_duplicates(["date", "location"], keep="last"), strata)
        for day in rows["as_of"][rows["as_of"] <= days[-1]].unique()
    }
    seven = np.searchsorted(LEVELS, [0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])
    weights_file, found = networks_before(folder, "2024-09-01"), []
    for day, made in predictions(releases, weights_file, days=days):
        reported, final = releases[day].values[-4:], truth.on(releases[day].times[-4:], truth.regions)
        quantiles = np.concatenate([reported[..., None].repeat(len(LEVELS), -1), made.nowcast])[-4:]
        scores = score(quantiles, final, True)
        wis = weighted_interval_score(quantiles[..., seven], final, LEVELS[seven])
        width = (quantiles[..., UPPER] - quantiles[..., LOWER]) / final
        found.append([wis, np.abs(final - reported), scores["coverage_50"], scores["coverage_95"], width])
    wis, error, *rest = np.mean(found, axis=(0, 2, 3))
    table = rivals.groupby("model")[["wis", "wis_uncorrected", "cover50", "cover95"]].mean().assign(width=np.nan)
    table.loc["epicausal"] = [wis, error, *rest]
    print(table.assign(relative=table["wis"] / table["wis_uncorrected"]).round(3).to_string())
    for title, incomplete in (("completed", None), ("as reported", 0)):
        made = dict(predictions(releases, weights_file, days=days, incomplete=incomplete))
        later = np.array([truth.on(releases[day].ahead(1), truth.regions)[0] for day in made])
        quantiles = np.array([each.quantiles[0] for each in made.values()])
        ratio, coverage = np.median(quantiles[..., MEDIAN] / later), score(quantiles, later, True)["coverage_95"].mean()
        print(f"one week ahead, {title}: median ratio to the truth {ratio:.3f}, 95% coverage {coverage:.3f}")


def peers(folder, name="flusight-2023-24"):
    """These need statsforecast. In this season first reports were nearly complete."""
    found = season(folder, name)
    rivals = {f"{model}, log": statsforecast(model, log=True) for model in ("AutoETS", "AutoARIMA")}
    table = {
        title: summary(scored(found, {day: peer(each.values, HORIZON) for day, each in found.releases.items()}))
        for title, peer in (rivals | {"AutoETS, counts": statsforecast("AutoETS", log=False)}).items()
    }
    print(pd.DataFrame(table).T.round(3).to_string())


if __name__ == "__main__":
    run([seasons, indicator, nowcasts, peers], __doc__)
