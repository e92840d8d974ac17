"""The report of several estimates. They share its figures, data and methods."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from epicausal.panel.log import counted
from epicausal.reporting.comparison import figures, text
from epicausal.reporting.comparison.names import differences, title
from epicausal.reporting.document import (
    FULL,
    HALF,
    WIDE,
    Block,
    Bullets,
    Document,
    Entry,
    Lines,
    Pictures,
    Section,
    Text,
    download,
    picture,
    picture_of,
    table,
)
from epicausal.reporting.estimate import briefing
from epicausal.reporting.estimate import figures as estimate_figures
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.methods import methods
from epicausal.reporting.estimate.sections import regions
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import capital, joined, outcome_of, policy_of, rate_of
from epicausal.reporting.methods import source
from epicausal.summaries.common import ENDS
from epicausal.summaries.estimate import CheckSummary, Summary

type Views = Mapping[str, EstimateView]

# Up to this many estimates, page one has each one's own headline.
FEW = 3
MOST_PANELS, MOST_ROWS, MOST_CURVES = 3, 24, 12


def document(views: Sequence[EstimateView], refusals: Sequence[str] = ()) -> Document:
    """`refusals` are sentences on the measures or groups that have no estimate."""
    summaries = [view.summary for view in views]
    aspects = differences(summaries)
    named = dict(zip(map(title, aspects), views, strict=True))
    panels: dict[tuple[str, str], dict[str, EstimateView]] = {}
    for view, apart in zip(views, aspects, strict=True):
        outcome = outcome_of(view.summary) if view.units.log else rate_of(view.summary)
        row = title(apart, without="outcome") or policy_of(view.summary)
        panels.setdefault((outcome, view.summary.scale), {})[row] = view
    by_outcome = [(outcome, each) for (outcome, _), each in panels.items()]

    every, forests = _summaries(named), _forests(by_outcome)
    faults = [*text.faults(every), *refusals]
    opening = [
        Section("The answer", [*_answers(named, by_outcome), forests[0]]),
        Section("How far to trust it", [Text(text.trust(every)), *[Bullets(faults)] * bool(faults)]),
    ]
    body = [
        Section("The estimates", [*forests[1:], *_tables(by_outcome), download("estimates", _numbers(named))]),
        Section("When the measures were in force", _timeline(views)),
        Section("The effects over time", _curves(named, by_outcome)),
        Section("Each estimate", [Lines([Entry(f"{capital(name)}.", _details(each)) for name, each in every.items()])]),
        Section("The checks", _checks(every)),
        Section("The data", _data(views)),
        methods(summaries),
    ]
    sources = " ".join(dict.fromkeys(map(source, summaries)))
    return Document(_question(summaries), sources, opening, [section for section in body if section.blocks])


def _summaries(views: Views) -> dict[str, Summary]:
    return {name: view.summary for name, view in views.items()}


def _question(summaries: Sequence[Summary]) -> str:
    policies = list(dict.fromkeys(map(policy_of, summaries)))
    outcomes = list(dict.fromkeys(map(outcome_of, summaries)))
    outcome = joined(outcomes) if len(outcomes) <= FEW else f"{len(outcomes)} outcomes"
    if not any(map(words.compares_regions, summaries)):
        return f"Did {outcome} change after {policies[0] if len(policies) == 1 else 'the measures'} changed?"
    return f"Did {policies[0]} change {outcome}?" if len(policies) == 1 else f"Which measures changed {outcome}?"


def _answers(named: Views, by_outcome: Sequence[tuple[str, Views]]) -> list[Block]:
    every = _summaries(named)
    if len(named) <= FEW and not any(each.held for each in every.values()):
        return [Entry(capital(name), each.headline) for name, each in every.items()]
    answers = []
    for _, views in by_outcome:
        single = {name: each for name, each in _summaries(views).items() if not each.combined}
        together = [view.summary for view in views.values() if view.summary.combined]
        answers.append(text.answer(single or _summaries(views), together[0] if single and len(together) == 1 else None))
    # What holds for every outcome is said once, at the end.
    if len(answers) > 1 and all(answer.endswith(text.ALONE) for answer in answers):
        return [*(Text(answer.removesuffix(text.ALONE).strip(), "lead") for answer in answers), Text(text.ALONE)]
    return [Text(answer, "lead") for answer in answers]


def _forests(by_outcome: Sequence[tuple[str, Views]]) -> list[Block]:
    """Page one's, and then any that it has no room for."""
    found: list[Block] = []
    for first in range(0, len(by_outcome), MOST_PANELS):
        panels = [(outcome, _summaries(views)) for outcome, views in by_outcome[first : first + MOST_PANELS]]
        rows = list(dict.fromkeys(row for _, named in panels for row in named))
        for top in range(0, len(rows), MOST_ROWS):
            kept = rows[top : top + MOST_ROWS]
            shown = [(outcome, {row: named[row] for row in kept if row in named}) for outcome, named in panels]
            about = f"{text.caption([each for _, named in panels for each in named.values()])}, with 95% intervals."
            held = any(each.held for _, named in panels for each in named.values())
            about += " Each measure is shown with the others held as they were." * held
            about += " The appendix has the rest." * (
                not found and (len(rows) > MOST_ROWS or len(by_outcome) > MOST_PANELS)
            )
            drawn = figures.forests([panel for panel in shown if panel[1]], FULL if len(shown) > 1 else WIDE)
            found.append(Pictures([picture_of(drawn, f"A forest plot. {about}")], about))
    return found


def _tables(by_outcome: Sequence[tuple[str, Views]]) -> list[Block]:
    named = [_summaries(views) for _, views in by_outcome]
    return [table(text.table(each), f"{text.caption(list(each.values()))}, with 95% intervals.") for each in named]


def _numbers(named: Views) -> pd.DataFrame:
    rows = [
        {
            "name": name,
            "treatment": each.treatment,
            "outcome": each.outcome,
            "method": each.method,
            "horizon": each.horizon,
        }
        | dict(zip(ENDS, each.average.ends, strict=True))
        | {"unit": f"{each.scale} scale, for one unit of the policy", "failed": " ".join(words.failures(each))}
        for name, each in _summaries(named).items()
    ]
    return pd.DataFrame(rows)


def _timeline(views: Sequence[EstimateView]) -> list[Block]:
    """Only for several measures in the same regions and periods."""
    measures = {view.summary.treatment for view in views if not view.summary.combined}
    if len(measures) < 2 or not all(_same_places(view, views[0]) for view in views):
        return []
    about = "Each measure over time. Those that came and went together are hard to tell apart."
    height = min(1.0 + figures.ROW * len(measures), 9)
    return [Pictures([picture(partial(figures.timeline, views), about, FULL, height)], about)]


def _curves(named: Views, by_outcome: Sequence[tuple[str, Views]]) -> list[Block]:
    blocks: list[Block] = []
    for outcome, views in by_outcome:
        sized = [(row, view) for row, view in views.items() if view.has_curve]
        about = f"Change in {outcome}, over time. Shading is the 95% interval, which may run off the top."
        about += " Estimates with no size are left out." * (len(sized) < len(views))
        about += f" These are the first {MOST_CURVES}." * (len(sized) > MOST_CURVES)
        if sized:
            drawn = figures.curves(dict(sized[:MOST_CURVES]), FULL if len(sized) > 1 else WIDE)
            blocks.append(Pictures([picture_of(drawn, about)], about))
    frames = {name: view.numbers(view.curve.drop_vars("supported").to_dataframe()) for name, view in named.items()}
    return [*blocks, download("curves", pd.concat(frames, names=["name"]).reset_index())] if blocks else []


def _details(summary: Summary) -> str:
    facts = [f"{label}: {value.removesuffix('.')}." for label, value in briefing.facts(summary).items()]
    hedge = ["Taken at face value:"] * bool(facts and words.flawed(summary))
    return " ".join([summary.headline, *hedge, *facts])


def _checks(named: text.Named) -> list[Block]:
    """A line for each check, and one more for each failure."""
    found: dict[str, dict[str, CheckSummary]] = {}
    for name, summary in named.items():
        for check in summary.checks:
            found.setdefault(check.question, {})[name] = check
    failed, others = [], []
    for question, checks in found.items():
        reasons: dict[str, list[str]] = {}
        for name, check in checks.items():
            if check.status == "fail":
                reasons.setdefault(check.sentence, []).append(name)
        failed += [Entry(question, f"For {joined(names)}: {reason}", "fail") for reason, names in reasons.items()]
        if passed := sum(check.status == "pass" for check in checks.values()):
            judged = sum(check.status != "not applicable" for check in checks.values())
            others.append(Entry(question, f"For {passed} of the {counted(judged, 'estimate')} it applies to.", "pass"))
        elif not reasons:
            others.append(Entry(question, next(iter(checks.values())).sentence, "not applicable"))
    return [Lines([*failed, *sorted(others, key=lambda entry: entry.status != "pass")])]


def _data(views: Sequence[EstimateView]) -> list[Block]:
    """Each outcome once. Where all measures were fitted together, their mean stands for the policy."""
    distinct: list[EstimateView] = []
    for view in sorted(views, key=lambda view: not view.summary.combined):
        if not any(_same_places(view, other) and view.summary.outcome == other.summary.outcome for other in distinct):
            distinct.append(view)
    if not all(_same_places(view, distinct[0]) for view in distinct):
        return [block for view in distinct[:MOST_CURVES] for block in regions(view, printed=False)]
    shown = distinct[: 2 * FEW]
    abouts = [f"{capital(rate_of(view.summary))} as reported." for view in shown]
    drawn = [
        picture(partial(estimate_figures.outcome, view), about, HALF if len(shown) > 1 else WIDE, 2.2)
        for view, about in zip(shown, abouts, strict=True)
    ]
    found = [block for view in shown[:2] for block in regions(view, printed=False)]
    return [Pictures(drawn, " ".join(abouts)), *found]


def _same_places(one: EstimateView, other: EstimateView) -> bool:
    same = (one.panel.indexes[dim].equals(other.panel.indexes[dim]) for dim in ("region", "time"))
    return one.summary.group == other.summary.group and all(same)
