"""An estimate in plain words. Every sentence follows from the summary's numbers and checks."""

from dataclasses import replace
from math import exp

from epicausal.panel.log import counted
from epicausal.reporting.estimate import difference_sentences, level_sentences
from epicausal.reporting.labels import capital, joined, names, outcome_of, policy_of, rate_of
from epicausal.reporting.units import HIGHEST, Units, amount, number
from epicausal.summaries.common import Interval
from epicausal.summaries.estimate import Average, Averted, Figures, Summary, Trend

# The headline names this many failed checks, and counts the rest.
MOST_CAVEATS = 2
PARTS = ("behaviour", "transmission", "direct")


def sentences(summary: Summary) -> list[str]:
    """The headline, the routes and the trend. Then the other findings, the total, the design and the checks' tally."""
    return [
        headline(summary),
        routes(summary),
        trend(summary),
        *growth(summary),
        *difference_sentences.sentences(summary),
        *trend_parts(summary),
        *totals(summary),
        *level_sentences.acts_on(summary),
        design(summary),
        tally(summary),
    ]


def question(summary: Summary) -> str:
    """A report's title."""
    if compares_regions(summary):
        return f"Did {policy_of(summary)} change {outcome_of(summary)}?"
    return f"Did {outcome_of(summary)} change after {_event(summary)}?"


def headline(summary: Summary) -> str:
    """The answer in up to three short sentences. Only a comparison of regions that passes its checks shows a cause."""
    units, average, outcome, when = _headline_units(summary), summary.average, outcome_of(summary), after(summary)
    compared, done = compares_regions(summary), action(summary)
    claim = f"{done} changed {outcome}" if compared else f"{outcome} changed after {_event(summary)}"
    alone = compared and summary.acts_on == "growth"
    if summary.withheld:
        return f"The data cannot tell whether {claim}. {capital(summary.withheld)}, so no size is given."
    if not average.sign:
        found = [f"The data cannot tell whether {claim}.", f"{_ruled_out(summary, alone)}."]
    elif compared:
        verb = "led to" if shows_cause(summary) else "was followed by"
        if not shows_cause(summary) and done == policy_of(summary):
            done = f"{'keeping' if summary.switch == 'off' else 'bringing in'} {done}"
        size = units.phrase(average, "" if units.unit else f"in {outcome}")
        found = [f"On average, {done} {verb} {size} {when}.", *["That is for one region acting alone."] * alone]
    else:
        dose = policy_of(summary) + f" raised {units.rise}" * (not _is_switch(summary))
        baseline = level_sentences.baseline(summary.level) if summary.level else "the earlier dynamics"
        found = [
            f"The data show that {claim}.",
            f"With {dose}, there was {units.phrase(average)} {when}, against {baseline}.",
        ]
    return " ".join([*found, *_caution(summary)])


def action(summary: Summary) -> str:
    """What the effect is of: `masks`, or `raising stringency by 10`."""
    if summary.combined and summary.treatment_range == [0, 1]:
        return "taking all measures together"
    return policy_of(summary) if _is_switch(summary) else f"raising {policy_of(summary)} {Units.of(summary).rise}"


def growth(summary: Summary) -> list[str]:
    """The effect on weekly growth and on R, and the delay after which it shows."""
    units, found, on_r = Units.of(summary), summary.growth, summary.reproduction
    if not (found and summary.reporting_delay and units.known(found) and units.known(summary.average)):
        return []
    days = round(summary.reporting_delay.ends[0])
    change = f"weekly growth changes by {units.cell(found)}"
    change += f", and R by {units.cell(on_r)}" if on_r and units.known(on_r) else ""
    return [_hedged(summary, f"once a reporting delay of about {counted(days, 'day')} has passed, {change}.")]


def routes(summary: Summary) -> str:
    if summary.withheld:
        return "With no size for the effect, there is none for its routes."
    units, mediators = Units.of(summary), names(summary, summary.mediators)
    if not mediators:
        return "No mediator was included, so the data cannot tell by what route any change came."
    indirect, direct = summary.indirect, summary.direct
    verb, rest = ("came through", "by other routes") if compares_regions(summary) else ("went with", "apart from that")
    if not (units.known(indirect) and units.known(direct)):
        return f"The data cannot tell how much of any change {verb} {mediators}."
    if not (indirect.sign or direct.sign):
        return (
            f"The data cannot tell whether any change {verb} {mediators} (95% interval {units.limits(indirect)}) "
            f"or came {rest} (95% interval {units.limits(direct)})."
        )
    return _hedged(summary, f"{units.phrase(indirect)} {verb} {mediators}, and {units.phrase(direct)} {rest}.")


def trend(summary: Summary) -> str:
    units, found = Units.of(summary), summary.trend
    noun = "the effect" if compares_regions(summary) else "the difference"
    if summary.withheld:
        return "With no size for the effect, the data cannot tell whether it is wearing off."
    if (summary.level or summary).course == "constant":
        return f"With --course constant, {noun} is taken to be the same throughout."
    if found.verdict is None:
        return "After a single switch everywhere at once, the data cannot tell whether a change is wearing off."
    if found.verdict == "no clear change":
        return f"There is no clear change in {noun} over time, {_detectable(summary)}."
    early, late = found.early, found.late
    return _hedged(
        summary,
        f"{noun} {course(summary)}: from {units.phrase(early)} in the first third of the study "
        f"to {units.phrase(late)} in the last.",
    )


def course(summary: Summary) -> str:
    """What a clear trend does."""
    found = summary.trend
    if found.early.sign * found.late.sign < 0:
        return "has reversed"
    return "is wearing off" if found.verdict == "weakening" else "is growing stronger"


def trend_parts(summary: Summary) -> list[str]:
    """How much of a clear trend is the policy moving behaviour, behaviour mattering, and the other routes."""
    found = summary.trend
    if not found.is_clear or not summary.mediators:
        return []
    worded, shares = part_names(summary), _shares(found)
    clear = [part for part in PARTS if found.parts[part].sign]
    if not clear:
        return [f"The data cannot tell whether that comes from {joined(list(worded.values()), 'or')}."]
    along = [f"{_share(shares[part])} comes from {worded[part]}" for part in clear if shares[part] > 0]
    against = [worded[part] for part in clear if shares[part] < 0]
    unclear = [worded[part] for part in PARTS if part not in clear]
    clauses = [joined(along)] * bool(along)
    clauses += [f"some is offset by {joined(against)}"] * bool(against)
    clauses += [f"no clear part comes from {joined(unclear, 'or')}"] * bool(unclear)
    return [f"Of that {'fade' if found.verdict == 'weakening' else 'change'}, {'; '.join(clauses)}."]


def part_names(summary: Summary) -> dict[str, str]:
    """The three parts of a trend. A link is `less` or `more` only if its part and its route both go that way."""
    found, mediators = summary.trend, names(summary, summary.mediators)

    def how(part: str, route: Interval) -> str:
        along = found.parts[part].ends[0] * found.ends[0] > 0 or not found.parts[part].sign
        towards = route.ends[0] * found.ends[0]
        if along and found.verdict == "weakening" and towards < 0:
            return "less"
        return "more" if along and found.verdict == "strengthening" and towards > 0 else "differently"

    moving = f"{policy_of(summary)} moving {mediators}"
    if not compares_regions(summary):
        moving = f"{mediators} following {policy_of(summary)}"
    return {
        "behaviour": f"{moving} {how('behaviour', summary.indirect)}",
        "transmission": f"{mediators} mattering {how('transmission', summary.indirect)}",
        "direct": f"other routes mattering {how('direct', summary.direct)}",
    }


def totals(summary: Summary) -> list[str]:
    """The outcome with the policy at its lowest value against the observed one, and where that path is unsafe."""
    if not summary.averted:
        return []
    found, outcome = within_reason(summary, summary.averted), rate_of(summary)
    outcome += ", summed over regions," * bool(summary.per and summary.regions > 1)
    path = f"a path {other_path(summary)}{'' if compares_regions(summary) else ', where the earlier pattern goes on'}"
    actual = f"{number(found.observed)} observed {span(summary, found)}"
    if found.lower is None:
        sentence = f"The data cannot tell what {outcome} would have totalled on {path}, against the {actual}."
    elif found.sign == 0:
        higher = "far" if found.upper is None else amount(found.upper, 2)
        sentence = (
            f"The data cannot tell whether {outcome} would have totalled more or less than the {actual} on {path} "
            f"(95% interval {amount(found.lower, 2)} less to {higher} more)."
        )
    elif counts_averted(summary):
        sentence = _hedged(summary, f"{gap(found, f'{outcome} were averted')}, comparing the {actual} with {path}.")
    else:
        side = "more" if found.sign > 0 else "less"
        way = 1 if found.reference == summary.treatment_range[1] else -1
        claim = f"on {path}, {outcome} would have totalled {gap(found, side)} than the {actual}."
        sentence = _hedged(summary, claim, doubtful=summary.average.sign * way != found.sign)
    return [sentence, *level_sentences.per_head(found), *found.cautions]


def other_path(summary: Summary) -> str:
    """The counterfactual: `without masks`."""
    reference = summary.averted.reference if summary.averted else summary.treatment_range[0]
    if _is_switch(summary):
        return f"with {policy_of(summary)} throughout" if reference else f"without {policy_of(summary)}"
    return f"with {policy_of(summary)} at {reference:g}"


def counts_averted(summary: Summary) -> bool:
    """Whether the counterfactual's total may be called cases averted."""
    if not (total := summary.averted):
        return False
    counts = summary.scale == "log" and float(total.observed).is_integer() and not summary.per
    return compares_regions(summary) and counts and summary.average.sign < 0 < total.sign


def kind(summary: Summary) -> str:
    """The design, to follow `This is a`."""
    if summary.level:
        return level_sentences.kind(summary, summary.level)
    regions = counted(summary.regions, "region")
    if not compares_regions(summary):
        return f"before-after comparison in {regions}"
    grouped = f" in {counted(summary.clusters, 'cluster')}" * (summary.clusters != summary.regions)
    return f"cross-region comparison of {regions}{grouped}"


def design(summary: Summary) -> str:
    delay = f"a delay of {counted(summary.delay, summary.period)}" if summary.delay else "no delay"
    delay = "a learned delay" if summary.reporting_delay else delay
    delay += f" and {names(summary, summary.held)} held as observed" * bool(summary.held)
    return (
        f"This is a {kind(summary)}, on the {summary.scale} scale with {delay}, "
        f"and the headline is the average {span(summary, summary.average)}."
    )


def tally(summary: Summary) -> str:
    """How the checks went."""
    judged, failed = sum(check.status != "not applicable" for check in summary.checks), len(failures(summary))
    if judged == 1:
        return f"The one check that applies {'failed' if failed else 'passed'}."
    if 0 < failed < judged:
        return f"{failed} of the {judged} checks that apply failed."
    return f"All {judged} checks that apply {'failed' if failed else 'passed'}."


def failures(summary: Summary) -> dict[str, str]:
    """The caveat of each failed check, by its name."""
    return {check.name: check.caveat for check in summary.checks if check.status == "fail"}


def shows_cause(summary: Summary) -> bool:
    """Whether a clear change may be called the policy's effect."""
    return compares_regions(summary) and not flawed(summary)


def flawed(summary: Summary) -> bool:
    """Whether a check casts doubt on the estimate. A change with the time in force is in the model."""
    return bool(failures(summary).keys() - {"fatigue"})


def compares_regions(summary: Summary) -> bool:
    return summary.design == "cross-region"


def after(summary: Summary) -> str:
    """The horizon: `after 4 weeks`."""
    if summary.level:
        return level_sentences.when(summary, summary.level)
    horizon, period = summary.horizon, summary.period
    return f"after {counted(horizon, period)}" if horizon else f"in the same {period}"


def span(summary: Summary, part: Average | Averted) -> str:
    """`from 2021-01-18 to 2021-09-06`, or `from period 3 to 36`."""
    prefix = "" if isinstance(part.start, str) else f"{summary.period} "
    return f"from {prefix}{part.start} to {part.end}"


def _is_switch(summary: Summary) -> bool:
    """Whether the policy is on or off, so that its name alone says what was done."""
    return bool(summary.switch)


def _headline_units(summary: Summary) -> Units:
    """A change in a rate is written out whole: `12 cases per 100,000 people a week`."""
    units = Units.of(summary)
    return replace(units, unit=f" {rate_of(summary)} a {summary.period}") if units.unit else units


def _event(summary: Summary) -> str:
    verb = {"on": "began", "off": "ended"}.get(summary.switch or "", "changed")
    return f"{policy_of(summary)} {verb}"


def _caution(summary: Summary) -> list[str]:
    caveats = list(failures(summary).values())
    if (others := len(caveats) - MOST_CAVEATS) > 0:
        caveats[MOST_CAVEATS:] = [f"{counted(others, 'more check')} failed"]
    return [f"Caution: {'; '.join(caveats)}."] * bool(caveats)


def _ruled_out(summary: Summary, alone: bool) -> str:
    """What an interval that includes zero still excludes."""
    units, average = _headline_units(summary), summary.average
    if not units.known(average):
        return "They rule out no size of change"
    fall, rise = (units.size(end) + units.unit for end in average.ends[1:])
    start = "For one region acting alone, they" if alone else "They"
    return f"{start} rule out only a fall of over {fall} and a rise of over {rise} (95% interval) {after(summary)}"


def _detectable(summary: Summary) -> str:
    units, found = Units.of(summary), summary.trend
    smallest = found.detectable
    if smallest is None or (units.log and smallest * units.dose > HIGHEST / 2):
        return "but these data are too few or too noisy to show one"
    hidden = summary.average.sign and smallest > abs(found.early.ends[0])
    size = f"{units.size(smallest)}{units.unit} in {outcome_of(summary)}"
    missed = ", so even a complete fade could be missed" if hidden else ""
    return f"but the smallest that these data could reliably show is a shift of {size}{missed}"


def within_reason(summary: Figures, found: Averted) -> Averted:
    """The total, less an upper limit that dwarfs both the lower one and all that was observed."""
    reach = exp(HIGHEST) * max(found.observed, found.lower or 0)
    return found.replace(upper=None) if summary.scale == "log" and (found.upper or 0) > reach else found


def gap(found: Interval, of: str) -> str:
    """The size of a total whose interval excludes zero, with `of` next to its number."""
    estimate, *limits = found.ends
    if found.upper is None:
        return f"at least {amount(limits[0], 2)} {of} (the data give no useful upper limit)"
    near, far = (amount(limit, 2) for limit in sorted(map(abs, limits)))
    return f"about {amount(estimate, 2)} {of} (95% interval {near} to {far})"


def _shares(found: Trend) -> dict[str, float]:
    """Each part over the sum of those that go the trend's way, so that the shares never exceed the whole."""
    along = {part: found.parts[part].ends[0] / found.ends[0] for part in PARTS}
    whole = sum(max(share, 0) for share in along.values()) or 1.0
    return {part: share / whole for part, share in along.items()}


def _share(share: float) -> str:
    return "most" if share >= 0.925 else "a little" if share < 0.025 else f"about {5 * round(20 * share)}%"


def _hedged(summary: Summary, claim: str, doubtful: bool = False) -> str:
    return f"Taken at face value, {claim}" if doubtful or flawed(summary) else capital(claim)
