import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import epicausal as ec
from epicausal.cli.main import main
from epicausal.forecasting.state import snapshot
from epicausal.spreadsheet import write_csv


def same(first, second):
    xr.testing.assert_allclose(first.quantiles, second.quantiles, rtol=1e-12)
    xr.testing.assert_equal(first.history, second.history)
    for name in ("nowcast", "total", "growth", "shifts", "regimes", "modes", "edges"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name))


def command(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


@pytest.mark.parametrize("method", ["combined", "modeplait"])
def test_the_future_changes_no_earlier_forecast_or_flag(waves, long, method):
    counts = waves(44)
    futures = counts[35:], counts[:34:-1] * 37.5, -counts[35:] / 7, counts[35:] * np.nan
    stopped = ec.forecast(long(counts[:35]), outcome="cases", method=method)
    assert len(stopped.shifts) > 3
    for future in futures:
        values = np.vstack([counts[:35], future, counts[-1:].repeat(4, axis=0)])
        flags = ec.forecast(long(values), outcome="cases", method=method).shifts
        pd.testing.assert_frame_equal(flags[flags["time"] <= stopped.history["time"].values[-1]], stopped.shifts)
        stream = ec.Stream(4, method=method, start="2022-01-01")
        np.testing.assert_array_equal([stream.update(row) for row in values][34].quantiles, stopped.quantiles)


def test_the_table_has_the_promised_columns_and_dates(waves, long):
    frame = ec.forecast(
        long(waves(30, 2), names=["01", "NA"]).sample(frac=1, random_state=0), outcome="cases"
    ).to_frame()
    assert list(frame) == ["region", "time", "horizon", "quantile", "value"]
    assert len(frame) == 2 * 4 * 23
    assert frame["region"].unique().tolist() == ["01", "NA"]
    assert (frame["time"] == pd.Timestamp("2022-01-01") + pd.to_timedelta(7 * (29 + frame["horizon"]), "D")).all()


def test_days_become_weeks_unless_asked(waves, long):
    daily = long(waves(70, 1), pd.date_range("2022-01-03", periods=70))
    for step, second in (("week", "2022-03-21"), ("day", "2022-03-15")):
        result = ec.forecast(daily, outcome="cases", step=step, horizon=2)
        assert result.quantiles["time"].to_index().strftime("%Y-%m-%d").tolist() == ["2022-03-14", second]


def test_stale_late_and_suspect_regions_are_noted(waves, long):
    counts = waves(30)
    counts[15:, 0] = counts[-1, 1] = np.nan
    counts[-1, 2] *= 100
    result = ec.forecast(long(counts), outcome="cases")
    assert "expected one in '03'" in " ".join(result.notes)
    assert result.to_frame()["region"].unique().tolist() == ["02", "03", "04"]
    assert "no forecast for '01'" in " ".join(result.notes)
    assert "missing for '02'" in " ".join(result.notes)


def test_the_shorter_a_series_the_wider_its_intervals(waves, long):
    def width(periods):
        made = ec.forecast(long(waves(40)[-periods:]), outcome="cases", incident="cases").quantiles
        return float(np.log(made.sel(horizon=1, quantile=0.975) / made.sel(horizon=1, quantile=0.025)).mean())

    assert width(2) > 1.5 * width(40)


@pytest.mark.parametrize("periods", [6, 40])
def test_a_saved_forecast_loads_whole(waves, long, tmp_path, periods):
    table = long(waves(periods, 2), range(periods), ["Côte d'Ivoire", "$a_$"]).rename(columns={"date": "time"})
    result = ec.forecast(table, outcome="cases")
    result.save(tmp_path / "forecast.nc")
    loaded = ec.load(tmp_path / "forecast.nc")
    same(loaded, result)
    assert (repr(loaded), loaded.summary) == (repr(result), result.summary)
    loaded.plot("$a_$").figure.draw_without_rendering()


def revised(counts):
    counts[38] *= 2
    return counts


@pytest.mark.parametrize(
    ("change", "first", "rebuilt"),
    [
        (lambda counts: counts, 0, False),
        (lambda counts: counts, 40, False),
        (revised, 0, True),
        (revised, 36, True),
        (lambda counts: np.hstack([counts, counts[:, :1] + 1]), 0, True),
    ],
)
def test_resuming_equals_one_pass(waves, long, tmp_path, change, first, rebuilt):
    state, counts = tmp_path / "state.nc", waves(55)
    before = ec.forecast(long(counts[:40]), outcome="cases", state=state)
    table = long(change(counts))
    resumed = ec.forecast(table[table["date"] >= table["date"][first]], outcome="cases", state=state)
    same(resumed, ec.forecast(table, outcome="cases"))
    assert any("rebuilt" in note for note in resumed.notes) == rebuilt
    assert rebuilt or len(resumed.new_shifts) == len(resumed.shifts) - len(before.shifts) > 0


def test_a_state_takes_a_single_week_and_outlives_its_model(waves, long, tmp_path, monkeypatch):
    state, table = tmp_path / "state.nc", long(waves(30))
    last = table["date"] == table["date"].max()
    ec.forecast(table[~last], outcome="cases", state=state)
    monkeypatch.setattr(snapshot, "MODEL_VERSION", snapshot.MODEL_VERSION + 1)
    same(ec.forecast(table[last], outcome="cases", state=state), ec.forecast(table, outcome="cases"))


@pytest.mark.parametrize("update", ["an old row and a new week", "an old row", "one region"])
def test_a_state_keeps_every_value_that_an_update_does_not_mention(waves, long, tmp_path, update):
    state, table = tmp_path / "state.nc", long(waves(24))
    new = table["date"] == table["date"].max()
    ec.forecast(table[~new], outcome="cases", state=state)
    table.loc[5, "cases"] += 40
    given = {"an old row": table.index == 5, "one region": table["region"] == "01"}.get(
        update, new | (table.index == 5)
    )
    resumed = ec.forecast(table[given], outcome="cases", state=state)
    same(resumed, ec.forecast(table[given | ~new], outcome="cases"))


def test_a_state_that_does_not_fit_is_refused_and_kept(waves, long, tmp_path):
    state, table = tmp_path / "state.nc", long(waves(20))
    result = ec.forecast(table, outcome="cases", state=state)
    content = state.read_bytes()
    cases = {
        "follows 'cases'": (table.rename(columns={"cases": "deaths"}), "deaths"),
        "end before": (table[table["date"] < "2022-04-01"], "cases"),
        "do not continue": (table.assign(date=table["date"] + pd.Timedelta(days=141)), "cases"),
        "no region in common": (table.assign(region="x" + table["region"]), "cases"),
    }
    for message, (data, outcome) in cases.items():
        with pytest.raises(ec.EpicausalError, match=message):
            ec.forecast(data, outcome=outcome, state=state)
    assert state.read_bytes() == content
    result.save(state)
    with pytest.raises(ec.EpicausalError, match="not written by --state"):
        ec.forecast(table, outcome="cases", state=state)


def test_the_command_writes_its_files_and_a_hub_table(waves, long, tmp_path):
    long(waves(30, 2), names=["01", "=1+1"]).to_csv(tmp_path / "cases.csv", index=False)
    out, hub = tmp_path / "out", tmp_path / "hub.csv"
    done = command("forecast", tmp_path / "cases.csv", "--outcome", "cases", "--out", out, "--hub", hub)
    assert done.exit_code == 0
    assert "In 4 weeks (2022-08-20)" in done.stdout
    assert {"forecast.csv", "shifts.csv", "forecast.png", "forecast.nc"} <= {each.name for each in out.iterdir()}
    assert "'=1+1" in (out / "forecast.csv").read_text()
    header, first = hub.read_text().splitlines()[:2]
    assert header == "reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value"
    assert first.startswith("2022-07-30,wk inc flu hosp,0,2022-07-30,01,quantile,0.01,")


def test_hub_weeks_end_on_saturday(waves, long):
    def hub(start, **options):
        table = long(waves(8, 1), pd.date_range(start, periods=8, freq="7D"))
        return ec.forecast(table, outcome="cases", **options).to_hub()

    pd.testing.assert_frame_equal(hub("2022-01-02", week_date="start"), hub("2022-01-08"))
    assert hub("2022-01-02")["target_end_date"].equals(hub("2022-01-08")["target_end_date"])
    with pytest.raises(ec.EpicausalError, match="Monday"):
        hub("2022-01-03")


def test_omicron_is_flagged_in_south_africa_first(shared):
    shifts = ec.forecast(shared / "streams/covid5.csv", outcome="new_cases").shifts
    first = shifts.query("time >= '2021-11-01' and growth_after > 0.35").groupby("region")["time"].min()
    assert first["South Africa"] < min(first["US"], first["Italy"]) < pd.Timestamp("2022-01-15")


def test_a_backtest_scores_the_forecasts_that_would_have_been_made(waves, long):
    counts = waves(45)
    result = ec.backtest(long(counts), outcome="cases", horizon=2)
    at = result.scores.sel(origin=pd.Timestamp("2022-01-01") + pd.Timedelta(weeks=29), horizon=2)
    made = ec.forecast(long(counts[:30]), outcome="cases").quantiles.sel(horizon=2, quantile=0.5)
    np.testing.assert_allclose(at["mae"], np.abs(np.array([made, counts[29]]) - counts[31]))
    frame, summary = result.to_frame(), result.summary
    assert summary["forecasts"] == 4 * (29 + 28) == len(frame) / 2
    means = frame.groupby("model")["wis"].mean()
    assert summary["scores"]["combined"]["relative_wis"] == pytest.approx(means["combined"] / means["persistence"])


def test_a_backtest_uses_each_release_as_it_stood(waves, long, tmp_path):
    counts, releases = waves(24), []
    for end in (20, 21, 24):
        table = long(np.vstack([counts[: end - 1], np.round(0.8 * counts[end - 1])]))
        releases.append(table.assign(as_of=table["date"].max() + pd.Timedelta(days=4)))
    pd.concat(releases).to_csv(tmp_path / "releases.csv", index=False)
    done = command("backtest", tmp_path / "releases.csv", "--outcome", "cases", "--horizon", 1, "--out", tmp_path)
    assert "8 forecasts from 2 origins, each made from the release of its day" in done.stdout
    scores = pd.read_csv(tmp_path / "backtest_scores.csv").query("model == 'combined'").head(4)
    made = ec.forecast(releases[0].drop(columns="as_of"), outcome="cases").quantiles.sel(horizon=1, quantile=0.5)
    np.testing.assert_allclose(scores[["median", "observed"]].T, [made, counts[20]])


def test_the_file_of_scores_is_the_table_with_its_names_guarded(waves, long, tmp_path):
    counts = waves(14, 3)
    counts[-2, 0] = np.nan
    result = ec.backtest(long(counts, names=["01", "=1+1", 'a,"b"']), outcome="cases", horizon=2, out=tmp_path)
    write_csv(result.to_frame(), tmp_path / "expected.csv")
    found, expected = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("backtest_scores", "expected"))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    assert "'=1+1" in found["region"].values


@pytest.mark.parametrize(("periods", "origins", "message"), [(8, None, "9 periods"), (20, 0, "at least 1")])
def test_backtest_refusals(waves, long, periods, origins, message):
    with pytest.raises(ec.EpicausalError, match=message):
        ec.backtest(long(waves(periods)), outcome="cases", origins=origins)


def test_a_region_that_the_indicators_file_lacks_keeps_its_forecast(waves, long):
    counts = waves(30)
    cases, visits = long(counts), long(counts[:, :3] * 3.0 + 1).rename(columns={"cases": "visits"})
    joined = ec.forecast([cases, visits], outcome="cases", indicators="visits")
    same(joined, ec.forecast(cases.merge(visits, how="left"), outcome="cases", indicators="visits"))
    assert not any("Dropped" in note for note in joined.notes)


def test_a_state_that_is_only_given_new_weeks_does_not_vouch_for_them(waves, long, tmp_path):
    table = long(waves(20))
    last = table["date"] == table["date"].max()
    for name, update in (("as reported", table[last]), ("settled", table)):
        ec.forecast(table[~last], outcome="cases", state=tmp_path / name)
        assert ec.forecast(update, outcome="cases", state=tmp_path / name).summary["latest"] == name


def test_a_region_without_recent_cases_has_no_growth_or_r(waves, long):
    counts = waves(20)
    counts[-6:, 0] = 0
    made = ec.forecast(long(counts), outcome="cases", generation_time=5)
    assert sorted(made.growth["region"]) == ["02", "03", "04"]
    assert len(made.outlook) == 4


@pytest.mark.parametrize("seed", range(3))
def test_after_any_updates_a_state_holds_the_newest_word_on_each_value(waves, long, tmp_path, seed):
    rng, table = np.random.default_rng(seed), long(waves(16, 3, seed))
    given = [table[table["date"] <= table["date"].unique()[11]]]
    for _ in range(2):
        rows = table.sample(rng.integers(1, 12), random_state=rng)
        given.append(rows.assign(cases=rows["cases"] + rng.integers(1, 9)))
    for rows in given:
        made = ec.forecast(rows, outcome="cases", incident="cases", state=tmp_path / "state.nc")
    expected = pd.concat(given).groupby(["region", "date"])["cases"].last()
    assert made.history["observed"].to_series().dropna().to_dict() == expected.to_dict()
