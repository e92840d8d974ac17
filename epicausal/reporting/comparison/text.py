"""Several estimates in plain words, and as a table."""

from collections.abc import Mapping, Sequence

import pandas as pd

from epicausal.reporting.estimate import briefing
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.labels import capital, joined, name, outcome_of, policy_of
from epicausal.reporting.terminal import aligned, paragraphs, wrapped
from epicausal.reporting.units import Units
from epicausal.summaries.comparison import ComparisonSummary
from epicausal.summaries.estimate import Summary

type Named = Mapping[str, Summary]

MOST_NAMED, MOST_SENTENCES = 4, 3
ALONE = "Each estimate is for one region acting alone."


def members(summary: ComparisonSummary) -> dict[str, Summary]:
    """A comparison's measures in order, and then all together, by their words."""
    ranked = [*(summary.treatments[column] for column in summary.ranking), summary.combined]
    columns = {each.treatment: each for each in ranked}
    worded = {policy_of(each): each for each in columns.values()}
    return worded if len(worded) == len(columns) else columns


def sentences(summary: ComparisonSummary) -> list[str]:
    """Which measures worked and which the data cannot judge, and then what all did together."""
    named, combined = members(summary), summary.combined
    refused = [f"There is no estimate for {name(summary, column)}. {why}" for column, why in summary.refused.items()]
    return [
        answer({title: each for title, each in named.items() if not each.combined}, combined),
        words.headline(combined),
        *refused,
        *words.growth(combined),
        words.design(combined),
        tally(named),
    ]


def answer(named: Named, together: Summary | None = None) -> str:
    """For estimates of one outcome. Only those that show a cause are said to lead to a change.

    `together` is the estimate for all measures at once, which gets a sentence if it is clear.
    """
    first = next(iter(named.values()))
    outcome = outcome_of(first)
    # Whether the names are those of measures, or of groups, methods or runs of one measure.
    measures = policy_of(first) in named or len({each.treatment for each in named.values()}) > 1
    done, found = words.action(first), []
    for direction, change in ((-1, "a fall"), (1, "a rise")):
        clear = {title: each for title, each in named.items() if each.average.sign == direction}
        caused = [title for title, each in clear.items() if words.shows_cause(each)]
        if caused and measures:
            found.append(f"On average, {_listed(caused)} {'each ' * (len(caused) > 1)}led to {change} in {outcome}.")
        elif caused:
            found.append(f"For {_listed(caused)}, {done} led to {change} in {outcome}.")
        if doubtful := [title for title in clear if title not in caused]:
            failed = all(words.flawed(clear[title]) for title in doubtful)
            doubt = "but a check failed" if failed else "which is no proof of cause"
            if measures:
                found.append(f"{capital(change)} in {outcome} followed {_listed(doubtful)}, {doubt}.")
            else:
                found.append(f"For {_listed(doubtful)}, {change} in {outcome} followed {done}, {doubt}.")
    if unclear := [title for title, each in named.items() if not each.average.sign]:
        few = len(unclear) <= 2
        which = joined(unclear, "or") if few else f"any one of the {len(unclear)}" + " measures" * measures
        claim = f"{which} changed {outcome}" if measures else f"{done} changed {outcome} for {which}"
        short = f"For the other {len(unclear)}, the data cannot tell."
        found.append(short if found and not few else f"The data cannot tell whether {claim}.")
    closing = []
    if together is not None and (average := together.average).sign:
        verb = "led to" if words.shows_cause(together) else "were followed by"
        closing.append(f"All measures together {verb} {Units.of(together).phrase(average)}.")
    alone = all(each.acts_on == "growth" and words.compares_regions(each) for each in named.values())
    closing += [ALONE] * alone
    while len(found) + len(closing) > MOST_SENTENCES:
        found[-2:] = [f"{found[-2].removesuffix('.')}; {found[-1][0].lower()}{found[-1][1:]}"]
    return " ".join(found + closing)


def tally(named: Named) -> str:
    failed = sum(bool(words.failures(each)) for each in named.values())
    if not failed:
        return f"All {len(named)} estimates passed every check that applies."
    return f"{'All' if failed == len(named) else f'{failed} of the'} {len(named)} estimates failed a check."


def trust(named: Named) -> str:
    estimates = named.values()
    advice = ["Do not act on such an estimate alone."] * any(map(words.flawed, estimates))
    if not advice and any(map(words.failures, estimates)):
        advice.append(briefing.ONLY_FATIGUE)
    if not all(each.average.sign for each in estimates):
        advice.append(
            "An interval that includes zero does not show that there was no effect: it gives the sizes left open."
        )
    else:
        advice.append("No check can rule out a hidden factor that moves both a policy and the outcome.")
    if not all(any(check.name == "placebo" for check in each.checks) for each in estimates):
        advice.append("The slow checks were not run.")
    return " ".join([tally(named), *advice])


def faults(named: Named) -> list[str]:
    """Each caveat once, with the estimates that it touches."""
    touched: dict[str, list[str]] = {}
    for title, each in named.items():
        for caveat in words.failures(each).values():
            touched.setdefault(caveat, []).append(title)
    whole = {"all estimates": list(named)}
    for title, each in named.items():
        whole.setdefault(f"all estimates for {outcome_of(each)}", []).append(title)
    return [
        f"{capital(caveat)}: {next((all_ for all_, each in whole.items() if each == titles), _listed(titles))}."
        for caveat, titles in touched.items()
    ]


def table(named: Named) -> pd.DataFrame:
    """One row for each estimate. What is the same for all is left to the caption."""
    rows = []
    for title, each in named.items():
        units = Units.of(each)
        row = {"Estimate": capital(title), "Raised": units.rise, "When": words.after(each)}
        row |= {"Change": units.cell(each.average)}
        row |= {"Change in R": units.cell(each.reproduction)} if each.reproduction else {}
        rows.append(row | {"Failed checks": ", ".join(words.failures(each)) or "none"})
    found = pd.DataFrame(rows).fillna("")
    return found.drop(columns=[column for column in ("Raised", "When") if found[column].nunique() == 1])


def caption(estimates: Sequence[Summary]) -> str:
    """`Average change in cases after 4 weeks, for a rise from 0 to 1`, less what differs between them."""
    parts = [
        {f" in {outcome_of(each)}" for each in estimates},
        {f" {words.after(each)}" for each in estimates},
        {f", for a rise {Units.of(each).rise}" for each in estimates},
    ]
    return "Average change" + "".join(part.pop() for part in parts if len(part) == 1)


def text(summary: ComparisonSummary) -> str:
    """For a terminal."""
    named, (headline, _, *rest) = members(summary), summary.sentences
    return paragraphs(
        wrapped([headline]),
        wrapped(rest[: len(summary.refused)]),
        wrapped([f"{caption(list(named.values()))} with the other measures held, and 95% intervals:"])
        + f"\n{aligned(table(named))}",
        wrapped([trust(named), *(f"- {each}" for each in faults(named))]),
        wrapped([words.design(summary.combined)]),
        wrapped([f"Data: {summary.credit}"] * bool(summary.credit)),
    )


def _listed(titles: Sequence[str]) -> str:
    if len(titles) > MOST_NAMED + 1:
        titles = [*titles[:MOST_NAMED], f"{len(titles) - MOST_NAMED} others"]
    return joined(titles)
