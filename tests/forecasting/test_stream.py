import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import epicausal as ec
from epicausal.simulate.streams import shifting_counts


def fed(values, **options):
    stream = ec.Stream(values.shape[1], **options)
    return [stream.update(row) for row in values]


def flagged(counts, **options):
    raised = np.zeros(counts.shape, bool)
    for outlook in fed(counts, horizon=1, method="modeplait", **options):
        for shift in outlook.shifts:
            raised[shift.time, int(shift.region)] = True
    return raised


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    arrays(float, (30, 3), elements=st.sampled_from([0, 0, 1, 2.5, 40, 1e9, -3, np.nan])),
    st.sampled_from(["combined", "modeplait"]),
    st.sampled_from(["log", "auto", "linear"]),
)
def test_quantiles_are_ordered_finite_and_for_counts_never_negative(values, method, scale):
    quantiles = np.array([each.quantiles for each in fed(values, method=method, scale=scale)])
    made = quantiles[~np.isnan(quantiles).all(-1)]
    assert np.isfinite(made).all()
    assert (np.diff(made) >= 0).all()
    assert scale != "log" or (made >= 0).all()


@pytest.mark.parametrize("method", ["combined", "modeplait"])
def test_more_regions_than_rows_are_calibrated_and_beat_the_last_value(waves, method):
    counts = waves(80, 300)
    quantiles = np.array([each.quantiles[:, 1] for each in fed(counts[:-2], method=method)[30:]])
    later = counts[32:]
    assert 0.92 < np.mean((quantiles[..., 1] <= later) & (later <= quantiles[..., -2])) < 0.995
    assert np.abs(quantiles[..., 11] - later).mean() < 0.6 * np.abs(counts[30:-2] - later).mean()


def test_steady_growth_is_carried_forward():
    counts = np.round(100 * np.exp(0.2 * np.arange(34)))[:, None]
    np.testing.assert_allclose(fed(counts[:30])[-1].median[0], counts[30:, 0], rtol=0.1)


def test_daily_forecasts_keep_the_weekend():
    counts = np.random.default_rng(0).poisson(np.tile([900, 1000, 1000, 1000, 1000, 300, 200], 12))[:, None]
    np.testing.assert_allclose(fed(counts, step="day", horizon=7)[-1].median[0], counts[-7:, 0], rtol=0.25)


@pytest.mark.parametrize("reports", [[0], [0, 1000], [0, 2000], [20_000], [-500], [np.nan, np.nan]])
def test_a_glitch_leaves_the_forecast_where_it_was(reports):
    counts = np.append(np.random.default_rng(0).poisson(1000, 40), reports)[:, None]
    np.testing.assert_allclose(fed(counts)[-1].median, 1000, rtol=0.4)


def test_a_leap_is_allowed_for_and_then_believed():
    *_, first, _, third = fed(np.append(np.random.default_rng(0).poisson(1000, 40), [8000] * 3)[:, None])
    assert first.quantiles[0, 0, -2] > 8000
    assert third.median[0, 0] == pytest.approx(8000, rel=0.5)


@settings(max_examples=4)
@given(st.permutations(range(15)))
def test_the_order_of_regions_changes_nothing(waves, order):
    counts = waves(30, 15)
    np.testing.assert_allclose(fed(counts[:, order])[-1].quantiles, fed(counts)[-1].quantiles[order], rtol=1e-6)


def test_a_rate_in_another_unit_gives_the_same_forecast(waves):
    rates = waves(40) / 777
    np.testing.assert_allclose(fed(rates / 100)[-1].quantiles * 100, fed(rates)[-1].quantiles, rtol=1e-6)


def test_a_series_that_turns_negative_is_followed():
    rng = np.random.default_rng(0)
    assert fed(np.append(rng.normal(5, 1, 60), rng.normal(-5, 1, 10))[:, None])[-1].median.max() < -2


@pytest.mark.parametrize("change", [0.2, -0.2])
def test_a_change_in_growth_is_flagged_within_three_weeks(change):
    outlooks = fed(shifting_counts(400, 23, 20, change, seed=5), horizon=1)
    found = pd.DataFrame([shift for outlook in outlooks[20:] for shift in outlook.shifts])
    assert found["region"].nunique() >= 0.9 * 400
    assert found["onset"].median() == 20
    assert (found["growth_after"] - found["growth_before"]).median() == pytest.approx(change, abs=0.04)


@pytest.mark.parametrize("factors", [(1, 1), (0, 1), (0.5, 1), (3, 1), (0.2, 1.8), (np.nan, 1)])
def test_noise_and_glitches_are_not_shifts(factors):
    counts = shifting_counts(300, 30, 20, 0.0, seed=6)
    counts[24:26] *= np.array(factors)[:, None]
    raised = flagged(counts.round())
    assert max(raised.mean(), raised[24:].mean()) < 0.01


def test_daily_flags_look_past_the_weekday():
    days = np.arange(140)
    mean = 5000 * np.exp(0.3 * np.maximum(days - 111, 0) / 7) * np.where(days % 7 > 4, 0.3, 1.0)
    raised = flagged(np.random.default_rng(0).lognormal(np.log(mean)[:, None], 0.1, (140, 50)).round(), step="day")
    assert raised[:112].sum() <= 0.01 * 16 * 50
    assert raised[112:133].any(0).mean() > 0.9


def test_memory_stops_growing():
    stream, sizes = ec.Stream(3, scale="linear"), []
    for block in np.random.default_rng(0).laplace(size=(2, 500, 3)):
        for row in block:
            stream.update(row)
        sizes.append(len(pickle.dumps(stream)))
    assert sizes[1] < 1.01 * sizes[0]


def test_a_saved_stream_goes_on_as_if_it_had_not_stopped(waves, tmp_path):
    counts, stream = waves(70), ec.Stream(list("abcd"))
    for row in counts[:52]:
        stream.update(dict(zip("dcba", row[::-1], strict=True)))
    stream.save(tmp_path / "stream.nc")
    loaded = ec.load(tmp_path / "stream.nc")
    last = [loaded.update(row) for row in counts[52:]][-1]
    np.testing.assert_allclose(last.quantiles, fed(counts)[-1].quantiles, rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "row", "message"),
    [
        ({}, [1], "one number for each"),
        ({}, [1, "many"], "one number for each"),
        ({}, [1, np.inf], "infinite"),
        ({}, {"nort": 1}, "Did you mean 'north'"),
        ({"horizon": 0}, [1, 1], "from 1 to 52"),
        ({"horizon": 2.5}, [1, 1], "whole number"),
        ({"method": "arima"}, [1, 1], "no forecasting method"),
        ({"scale": "root"}, [1, 1], "no scale"),
        ({"step": "month"}, [1, 1], "no step"),
        ({"regions": ["a", "a"]}, [1, 1], "only once"),
        ({"regions": 10_000, "horizon": 52}, [1], "past the limit"),
    ],
)
def test_refusals(options, row, message):
    with pytest.raises(ec.EpicausalError, match=message):
        ec.Stream(**{"regions": ["north", "south"], **options}).update(row)
