"""What page one and the terminal add to the headline: a few figures in brief, and how far to trust them."""

from collections.abc import Iterator

from epicausal.reporting.estimate import difference_sentences, level_sentences
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.labels import capital, names, rate_of
from epicausal.reporting.terminal import paragraphs, wrapped
from epicausal.reporting.units import Units
from epicausal.summaries.estimate import Summary

MOST_CONTRASTS = 3
ONLY_FATIGUE = "That check is of how the effect changes with time, not of its cause."
MORE = "For the rest, add --report or --json; for the slow checks, --checks."


def text(summary: Summary) -> str:
    """For a terminal."""
    found = [f"- {label}: {value}" for label, value in facts(summary).items()]
    return paragraphs(
        wrapped([summary.headline]),
        wrapped([f"{facts_title(summary)}:", *found] * bool(found)),
        wrapped([trust(summary), *(f"- {each}" for each in faults(summary))]),
        wrapped([" ".join([words.design(summary), *level_sentences.acts_on(summary), MORE])]),
        wrapped([f"Data: {summary.credit}"] * bool(summary.credit)),
    )


def facts(summary: Summary) -> dict[str, str]:
    """The findings that are clear or were asked for, each in a few words."""
    return {} if summary.withheld else dict([*_size(summary), *_course(summary), *_differences(summary)])


def facts_title(summary: Summary) -> str:
    return "Taken at face value" if words.flawed(summary) else "In brief"


def trust(summary: Summary) -> str:
    """What the reader may do with the answer, and how the checks went."""
    if words.flawed(summary):
        verdict = "Do not act on this estimate alone."
    elif not summary.average.sign:
        verdict = "That the data cannot tell does not mean that there was no effect."
    elif words.compares_regions(summary):
        verdict = "No check can rule out a hidden factor that moves both the policy and the outcome."
    else:
        verdict = "It compares before with after, so any other change at that time may be mixed in."
    if words.failures(summary) and not words.flawed(summary):
        verdict = f"{ONLY_FATIGUE} {verdict}"
    slow = any(check.name == "placebo" for check in summary.checks)
    return f"{words.tally(summary)} {verdict}" + " The slow checks were not run." * (not slow)


def faults(summary: Summary) -> list[str]:
    """What each failed check found, and what would help in a study of this kind."""
    failed = [check for check in summary.checks if check.status == "fail"]
    return [f"{check.sentence} {_remedy(summary, check.name)}".strip() for check in failed]


def _remedy(summary: Summary, check: str) -> str:
    level = summary.level
    if check == "comparison" and not words.compares_regions(summary):
        return "Data from places without the policy would help" + (", or a control series." if level else ".")
    return ""


def _size(summary: Summary) -> Iterator[tuple[str, str]]:
    units = Units.of(summary)
    if summary.averted and words.counts_averted(summary):
        total = words.gap(words.within_reason(summary, summary.averted), rate_of(summary))
        cautions = summary.averted.cautions
        yield "Averted", " ".join([total + "." * bool(cautions), *cautions])
    if words.growth(summary) and (on_r := summary.reproduction) and units.known(on_r):
        yield "Change in R", units.cell(on_r)
    parts = summary.indirect, summary.direct
    if summary.mediators and all(map(units.known, parts)) and any(part.sign for part in parts):
        route = f"{'Through' if words.compares_regions(summary) else 'With'} {names(summary, summary.mediators)}"
        yield route, f"{units.cell(parts[0])}; the rest, {units.cell(parts[1])}"


def _course(summary: Summary) -> Iterator[tuple[str, str]]:
    units, trend = Units.of(summary), summary.trend
    if trend.is_clear:
        early, late = units.cell(trend.early), units.cell(trend.late)
        yield "Over time", f"it {words.course(summary)}, from {early} in the first third to {late} in the last"


def _differences(summary: Summary) -> Iterator[tuple[str, str]]:
    units = Units.of(summary)
    if summary.everywhere and summary.spillover:
        yield "If all regions act", units.cell(summary.everywhere)
        yield "If only the others act", units.cell(summary.spillover)
    contrasts = sorted(difference_sentences.contrasts(summary).items(), key=lambda each: not each[1].sign)
    for where, part in contrasts[:MOST_CONTRASTS]:
        yield capital(where), f"{'a' if part.sign else 'no clear'} difference, {units.cell(part)}"
    for sentence in difference_sentences.dose(summary):
        yield "By dose", sentence.removeprefix("No curve bent: ")
