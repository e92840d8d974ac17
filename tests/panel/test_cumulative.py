"""A running total is never analysed as new cases."""

import numpy as np
import pandas as pd
import pytest

from epicausal import EpicausalError, read_panel
from epicausal.panel import notes
from epicausal.pipelines.data import open_panel


def with_wave(table):
    step = table.groupby("region").cumcount()
    peak = step.max() / 2
    return table.assign(cases=np.random.default_rng(1).poisson(500 * np.exp(-4 * (step / peak - 1) ** 2)))


def accumulated(table, name="cases"):
    return table.drop(columns="cases").assign(**{name: table.groupby("region")["cases"].cumsum()})


def outcome(data, name="cases", **options):
    return open_panel(data, counts=[name], **options)[name].values


def test_a_wave_is_recognised_whatever_its_name(weekly):
    wave = with_wave(weekly)
    new = outcome(accumulated(wave))
    assert np.isnan(new[:, 0]).all()
    np.testing.assert_array_equal(new[:, 1:], outcome(wave)[:, 1:])


def test_days_give_exact_weeks_despite_a_gap_and_an_earlier_reading(daily):
    wave = with_wave(daily)
    totals = accumulated(wave).drop(index=20)
    np.testing.assert_array_equal(outcome(totals), outcome(wave))
    np.testing.assert_array_equal(outcome(read_panel(totals))[:, 1:], outcome(wave)[:, 1:])


def test_a_steady_rise_is_settled_by_its_name_or_an_option(weekly):
    weekly["cases"] = weekly["cases"] + 5000
    expected = outcome(weekly)[:, 1:]
    with pytest.raises(EpicausalError, match=r"--cumulative 'cases'.*--incident 'cases'"):
        outcome(accumulated(weekly))
    np.testing.assert_array_equal(outcome(accumulated(weekly), cumulative="cases")[:, 1:], expected)
    np.testing.assert_array_equal(outcome(accumulated(weekly, "total_cases"), "total_cases")[:, 1:], expected)
    assert outcome(accumulated(weekly), incident="cases")[0, -1] == weekly["cases"][:30].sum()


def test_names_do_not_overrule_the_values(weekly):
    assert outcome(weekly.rename(columns={"cases": "total"}), "total").sum() == weekly["cases"].sum()
    with pytest.raises(EpicausalError, match="cumulative"):
        outcome(accumulated(with_wave(weekly), "new_cases"), "new_cases")


def test_growing_new_cases_are_left_alone():
    growth = np.rint(100 * 1.2 ** np.arange(20))
    np.testing.assert_array_equal(
        outcome(pd.DataFrame({"week": range(20), "new_cases": growth}), "new_cases")[0], growth
    )


def test_a_correction_stays_negative_and_is_counted(weekly):
    totals = accumulated(with_wave(weekly))
    totals.loc[10, "cases"] += 2000
    panel = open_panel(totals, counts=["cases"])
    assert panel["cases"][0, 11] < 0
    assert notes(panel)[-1].startswith("'cases' is negative in 1 region-week.")
    assert open_panel(panel, counts=["cases"]).identical(panel.assign(cases=panel["cases"]))


def test_attributes_that_outlive_arithmetic_do_not_mislead(daily, weekly):
    new = open_panel(accumulated(with_wave(weekly)), counts=["cases"])
    with pytest.raises(EpicausalError, match="cumulative"):
        outcome(new.assign(cases=new["cases"].copy(data=np.nancumsum(new["cases"], axis=1))))
    totals = read_panel(accumulated(with_wave(daily))).diff("time")
    np.testing.assert_array_equal(
        outcome(totals.assign(cases=totals["cases"].assign_attrs(kind="cumulative"))), totals["cases"]
    )
