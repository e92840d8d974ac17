import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from epicausal.reporting.comparison import text as comparison
from epicausal.reporting.estimate import briefing
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.units import Units, amount
from epicausal.summaries.common import Interval
from epicausal.summaries.estimate import Summary

SPAN = {"start": "2021-01-04", "end": "2021-06-28"}
CAVEATS = {"timing": "the timing decides it", "concurrent": "other measures changed", "fit": "the model fits badly"}

sizes = st.sampled_from([1e-7, 1e-3, 0.1, 1.0, 30.0])
numbers = st.builds(lambda share, size: share / 1000 * size, st.integers(-1000, 1000), sizes)
intervals = st.builds(lambda middle, reach: interval(middle, abs(reach)), numbers, numbers)


def interval(estimate, reach):
    return Interval.of((estimate, estimate - reach, estimate + reach))


def summary(failed=(), **changes):
    parts = {"behaviour": interval(0.3, 0.1), "transmission": interval(0.0, 0.1), "direct": interval(0.1, 0.05)}
    thirds = {"early": interval(-0.9, 0.1) | SPAN, "late": interval(-0.5, 0.1) | SPAN}
    usual = {
        "treatment": "policy",
        "outcome": "cases",
        "mediators": ["mobility"],
        "design": "cross-region",
        "scale": "log",
        "acts_on": "growth",
        **dict.fromkeys(("per", "withheld", "growth", "reproduction", "reporting_delay", "credit", "level", "switch")),
        "combined": False,
        "method": "basis",
        "held": [],
        "period": "week",
        "delay": 1,
        "horizon": 4,
        "regions": 50,
        "clusters": 50,
        "treatment_range": [0.0, 1.0],
        "average": interval(np.log(0.5), 0.1) | SPAN,
        "direct": interval(-0.2, 0.1),
        "indirect": interval(-0.5, 0.1),
        "averted": total(interval(5e4, 1e4)),
        "trend": interval(0.4, 0.1) | thirds | {"verdict": "weakening", "detectable": 0.14, "parts": parts},
        "checks": [
            {"name": name, "status": "fail" if name in failed else "pass", "caveat": caveat * (name in failed)}
            for name, caveat in CAVEATS.items()
        ],
    }
    return Summary(**usual | changes)


def total(limits):
    return limits | SPAN | {"observed": 1e5, "reference": 0.0, "cautions": []}


@st.composite
def summaries(draw):
    early, late, change = draw(intervals), draw(intervals), draw(intervals)
    verdicts = ["weakening", "strengthening"] if change.sign and (early.sign or late.sign) else ["no clear change"]
    averted = {end: 1e6 * value for end, value in draw(intervals).items()}
    trend = {
        "early": early | SPAN,
        "late": late | SPAN,
        "verdict": draw(st.sampled_from([*verdicts, None])),
        "detectable": draw(st.none() | sizes),
        "parts": {part: draw(intervals) for part in words.PARTS},
    }
    return summary(
        failed=draw(st.sets(st.sampled_from(list(CAVEATS)))),
        design=draw(st.sampled_from(["cross-region", "before-after"])),
        scale=draw(st.sampled_from(["log", "linear"])),
        mediators=draw(st.sampled_from([[], ["mobility"], ["mobility", "masks"]])),
        switch=draw(st.sampled_from([None, "on", "off"])),
        treatment_range=draw(st.sampled_from([[0.0, 1.0], [0.0, 100.0], [2.0, 2.3]])),
        average=draw(intervals) | SPAN,
        direct=draw(intervals),
        indirect=draw(intervals),
        averted=total(averted | dict.fromkeys(draw(st.sampled_from([(), (), ("upper",), ("estimate", "upper")])))),
        trend=change | trend,
    )


@settings(max_examples=300)
@given(summaries())
def test_sentences_never_contradict_the_intervals_or_the_checks(summary):
    headline, routes, trend, *_ = sentences = words.sentences(summary)
    text, failed, average = " ".join(sentences), words.failures(summary), summary["average"]
    falls, rises, regions = average["upper"] < 0, average["lower"] > 0, summary["design"] == "cross-region"

    assert [bool(re.search(f"a {way} of (?!over)", headline)) for way in ("fall", "rise")] == [falls, rises]
    assert headline.startswith("The data cannot tell") == ("rule out" in headline) == (not (falls or rises))
    assert ("changed after" in headline) == (not regions)
    assert "alone" in headline or not (regions and (falls or rises))
    assert len(re.findall(r"\.( |$)", headline)) <= 3
    assert ("led to" in headline) == (regions and not failed and (falls or rises))
    assert all(caveat in headline for caveat in list(failed.values())[:2])
    assert ("1 more check failed" in headline) == (len(failed) == 3)

    directions = {summary[part].sign for part in ("direct", "indirect")}
    assert "fall of" not in routes or -1 in directions
    assert "rise of" not in routes or 1 in directions
    assert "the effect is wearing off" not in trend.lower() or summary["trend"]["verdict"] == "weakening"
    assert trend.startswith("There is no clear change") == (summary["trend"]["verdict"] == "no clear change")
    assert "averted" not in text or (summary["averted"]["lower"] > 0 and falls and summary["scale"] == "log")
    if failed:
        assert all(
            each.startswith("Taken at face value") for each in sentences[1:] if re.search("fall of|averted", each)
        )
    if not regions:
        assert not re.search("caused|led to|effect|averted|came through", text)
    assert not re.search(r"\b(nan|inf|None)\b|(?<![\d,])-100%|fall of 100%", text)
    assert all(float(found.replace(",", "")) <= 10_000 for found in re.findall(r"(?<![\w.-])\+?([\d,.]+)%", text))


@settings(max_examples=200)
@given(intervals, st.booleans())
def test_rounding_keeps_each_limit_on_its_side_of_zero(part, log):
    units = Units(log, 1.0, "by 1")
    for end in ("lower", "upper") if units.known(part) else ():
        shown = float(units.signed(part[end]).rstrip("%").replace(",", ""))
        assert np.sign(shown) == np.sign(part[end])
        assert shown == pytest.approx(units.shown(part[end]), rel=0.051)


@pytest.mark.parametrize(
    ("limits", "dose", "rise"),
    [([0, 1], 1, "from 0 to 1"), ([0, 100], 10, "by 10"), ([0, 3], 1, "by 1"), ([0.1, 0.6], 0.1, "by 0.1")],
)
def test_the_dose_is_readable_and_named(limits, dose, rise):
    found = summary(treatment_range=limits, average=interval(np.log(0.5) / dose, 0.01 / dose) | SPAN)
    assert f"raising policy {rise} led to a fall of 50%" in words.headline(found)


def test_a_rate_keeps_its_unit_beside_its_number():
    rate = summary(scale="linear", per=1e5, average=interval(-12, 2) | SPAN)
    assert "a fall of 12 cases per 100,000 people a week (95% interval 10 to 14)" in words.headline(rate)
    assert "a rise of over 8 cases per 100,000" in words.headline(rate.replace(average=interval(-12, 20) | SPAN))


def test_a_total_in_brief_keeps_its_caution():
    averted = total(interval(5e4, 1e4)) | {"cautions": ["It is an extrapolation."]}
    assert briefing.facts(summary(averted=averted))["Averted"].endswith("60,000). It is an extrapolation.")


def test_of_several_measures_only_those_that_show_a_cause_led_to_a_change():
    named = {
        "masks": summary(treatment="masks"),
        "curfews": summary(treatment="curfews", failed=["fit"]),
        "closures": summary(treatment="closures", average=interval(0.0, 0.3)),
    }
    assert comparison.answer(named) == (
        "On average, masks led to a fall in cases. A fall in cases followed curfews, but a check failed; "
        "the data cannot tell whether closures changed cases. Each estimate is for one region acting alone."
    )


def test_a_fade_is_split_into_its_links():
    assert words.trend_parts(summary()) == [
        "Of that fade, about 75% comes from policy moving mobility less and about 25% comes from other routes "
        "mattering less; no clear part comes from mobility mattering less."
    ]


def test_no_clear_change_gives_the_smallest_detectable_one():
    steady = summary()["trend"] | {"verdict": "no clear change", "detectable": np.log(1.2)}
    assert "a shift of 20% in cases." in words.trend(summary(trend=steady))
    assert "even a complete fade" in words.trend(summary(trend=steady | {"detectable": 1.0}))


def test_an_effect_that_changes_sign_has_reversed():
    assert "has reversed" in words.trend(summary(trend=summary()["trend"] | {"late": interval(0.3, 0.1) | SPAN}))


def test_unidentified_routes_get_no_figures():
    found = summary(direct=interval(-9.6, 10), indirect=interval(6.6, 6))
    assert words.routes(found) == "The data cannot tell how much of any change came through mobility."


def test_a_harmful_policy_averts_nothing():
    found = summary(average=interval(0.3, 0.1) | SPAN, averted=total(interval(-5e4, 1e4)))
    assert "would have totalled about 50,000 less (95% interval 40,000 to 60,000) than" in words.totals(found)[0]


def test_shares_of_a_fade_never_exceed_the_whole():
    parts = {"behaviour": interval(0.3, 0.1), "transmission": interval(-0.2, 0.3), "direct": interval(0.3, 0.1)}
    (sentence,) = words.trend_parts(summary(trend=summary()["trend"] | {"parts": parts}))
    assert re.findall(r"\d+%", sentence) == ["50%", "50%"]


@pytest.mark.parametrize("upper", [None, 9e8])
def test_a_total_with_no_useful_upper_limit_is_a_floor_and_keeps_its_cautions(upper):
    averted = total({"estimate": 9e7, "lower": 2e4, "upper": upper}) | {"cautions": ["It is an extrapolation."]}
    sentence, caution = words.totals(summary(averted=averted))
    assert sentence.startswith("At least 20,000 cases ")
    assert caution == "It is an extrapolation."


@pytest.mark.parametrize(("value", "text"), [(999_999, "1 million"), (-12_345, "12,300"), (0.012345, "0.0123")])
def test_amounts(value, text):
    assert amount(value) == text
