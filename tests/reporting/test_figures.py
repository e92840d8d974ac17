from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import epicausal as ec
from epicausal.reporting.style import label


def line(ax, start):
    return next(each for each in ax.get_lines() if each.get_label().startswith(start))


def test_the_curve_is_the_total_effect_in_per_cent_on_the_given_axes(result):
    ax = Figure().add_subplot()
    assert result.plot(ax=ax) is ax
    np.testing.assert_allclose(
        line(ax, "Estimate").get_ydata(), 100 * np.expm1(result.response["total"].sel(horizon=4))
    )
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert {"95% band for the whole curve", "Projection, not an estimate"} <= set(legend)


def test_unsupported_periods_are_blank_and_a_lone_period_is_marked(result):
    kept = ~np.isin(np.arange(result.response.sizes["time"]), [5, 7, 8])
    response = result.response.where(result.response["time"].copy(data=kept))
    ax = replace(result, response=response).plot()
    assert np.isnan(line(ax, "Estimate").get_ydata()[[5, 7, 8]]).all()
    (marked,) = (each for each in ax.get_lines() if each.get_marker() == "o")
    assert list(marked.get_xdata()) == [response["time"].values[6]]


def test_a_single_switch_is_drawn_by_weeks_since_it(national):
    ax = national.plot()
    assert ax.get_xlabel() == "Weeks since the switch"
    assert line(ax, "Estimate").get_xdata()[0] == 0
    assert "projection" not in repr(national)


def test_the_counterfactual_draws_the_observed_total(result, panel):
    observed = panel["cases"].sum("region").sel(time=result.averted["time"])
    np.testing.assert_allclose(line(result.plot("counterfactual"), "Observed").get_ydata(), observed)


def test_the_graph_holds_the_early_mean_of_clear_links_only(result):
    early, links = result.summary["trend"]["early"], result.view.links.sel(third="early")
    mean = result.graph.B.sel(time=slice(early["start"], early["end"])).mean("time")
    assert links.loc["policy", "mobility"] == pytest.approx(float(mean.loc["policy", "mobility"]))
    noisy = replace(result, graph=replace(result.graph, deviations=1e3 * result.graph.deviations))
    assert not noisy.view.links.any()


def test_a_check_is_a_kind_of_figure(result):
    assert result.plot("timing").get_yticklabels()[0].get_text() == "as reported"
    with pytest.raises(ec.EpicausalError, match="Did you mean 'routes'"):
        result.plot("route")


def test_long_labels_are_cut_and_wide_letters_count_double():
    assert label("x" * 50, 10) == "x" * 10 + "\n" + "x" * 9 + "…"
    assert label("東" * 50, 10, lines=1) == "東" * 4 + "…"


def test_results_and_figures_show_in_a_notebook(result, panel):
    found = ec.discover(panel[["policy", "mobility", "cases"]], lags=1)
    for each in (result, ec.forecast(panel, outcome="cases"), found):
        shown = each._repr_html_()
        assert shown.startswith('<article class="epicausal">')
        assert "<svg" in shown
    assert result.plot()._repr_png_().startswith(b"\x89PNG")
