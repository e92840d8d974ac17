"""How an estimate was made: its design, its model, its uncertainty and its assumptions."""

from collections.abc import Callable, Sequence

from epicausal.panel.log import counted
from epicausal.reporting.document import Entry, Lines, Section, Text
from epicausal.reporting.estimate import level_sentences
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.labels import joined, name, names, outcome_of
from epicausal.reporting.methods import source, stand_in
from epicausal.summaries.estimate import Summary

MOST_NOTES = 12


def methods(summaries: Sequence[Summary]) -> Section:
    """One section for any number of estimates. What they share is said once."""

    def shared(describe: Callable[[Summary], Sequence[str]]) -> list[str]:
        return list(dict.fromkeys(sentence for each in summaries for sentence in describe(each)))

    outcomes = len({each.outcome for each in summaries})
    parts = {
        "Design": shared(lambda each: [words.design(each)] if len(summaries) == 1 else _design(each))
        + shared(level_sentences.acts_on),
        "Model": shared(_model) + (delays if len(delays := shared(_delay)) <= outcomes else []),
        "Uncertainty": shared(_uncertainty),
        "Assumptions": shared(_assumptions),
        "Names in the data": shared(_names),
        "Data": shared(lambda each: [source(each)]),
    }
    notes = shared(lambda each: each.notes)
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"The summary has {counted(len(notes) - MOST_NOTES, 'more note')}."]
    entries = [Entry(f"{title}.", " ".join(said)) for title, said in parts.items() if said]
    entries.append(Entry("Changes to the data, and other notes.", " ".join(notes) or "Nothing was dropped or changed."))
    entries.append(
        Entry("To reproduce it,", f"run this with epicausal {summaries[0].version}{stand_in(summaries[0])}:")
    )
    return Section("Methods", [Lines(entries), Text("\n".join(shared(lambda each: [each.command])), "code")])


def _design(summary: Summary) -> list[str]:
    """Without what is one estimate's own."""
    kind = f"{summary.design} comparison" if summary.group else words.kind(summary)
    held = ["Each measure's effect is with the others held as they were."] * bool(summary.held)
    return [f"A {kind}, on the {summary.scale} scale.", *held]


def _model(summary: Summary) -> list[str]:
    """A method is credited only with what it did in this run."""
    adjusted = [name(summary, column) for column in summary.covariates]
    if summary.level:
        return [
            level_sentences.model(summary, summary.level),
            *[f"It adjusts for {joined(adjusted)}."] * bool(adjusted),
        ]
    modelled = names(summary, [*summary.mediators, summary.outcome])
    found = [f"A structural vector autoregression of {modelled}."]
    shared = [f"what all regions share in each {summary.period}"] * words.compares_regions(summary)
    if summary.format_version < 2:
        return [*found, f"It was made by epicausal {summary.version}, whose manual describes the model."]
    history = ["each region's own history"] * bool(summary.lags)
    history += [f"the history of {names(summary, summary.signals)}"] * bool(summary.signals)
    history += ["the policy that this history would lead one to expect"] * bool(summary.lags and shared)
    if every := [*shared, *history, *adjusted]:
        found.append(f"It adjusts for {joined(every)}.")
    return [*found, _course(summary)]


def _delay(summary: Summary) -> list[str]:
    if not (delay := summary.reporting_delay):
        return []
    days = "{estimate:.0f} days (95% interval {lower:.0f} to {upper:.0f})".format(**delay)
    return [f"For {outcome_of(summary)}, the reporting delay is put at {days}, from its prior and the data."]


def _course(summary: Summary) -> str:
    if summary.method == "dynamo":
        return "Effects over time come from kernel-weighted local fits (method dynamo)."
    curve = " A dose curve is added, and no network is trained." * bool(summary.dose)
    if summary.course == "constant":
        return f"The policy's coefficients are constant (method {summary.method}).{curve}"
    return f"Effects are curves in time, shrunk toward a constant (method {summary.method}).{curve}"


def _uncertainty(summary: Summary) -> list[str]:
    if summary.uncertainty_from == "clusters":
        origin = f"the variation between {summary.clusters:,} independent places"
    elif summary.uncertainty_from == "placebos":
        origin = "the errors made in predicting other regions in the same way"
    else:
        origin = f"the variation between {summary.period}s" + ", not between regions" * (summary.regions > 1)
    return [f"Intervals are 95% and come from {origin}.", f"Each holds for one {summary.period} or one average."]


def _assumptions(summary: Summary) -> list[str]:
    if words.compares_regions(summary):
        regions = "Regions" if summary.level else "Given their recent past, regions"
        found = [f"{regions} that changed policy would otherwise have moved like the others."]
        found += ["One region's policy does not change another region's outcome."] * (not summary.everywhere)
    else:
        found = ["The earlier pattern would have gone on, and nothing else changed when the policy did."]
    found += ["The policy does not touch the control series."] * bool(summary.level and summary.level.controls)
    if summary.delay:
        found.append(f"The outcome takes at least {counted(summary.delay, summary.period)} to respond.")
    else:
        found.append(f"The outcome does not drive the policy within a {summary.period}.")
    found.append("The way it is measured does not change with the policy.")
    mediation = "For the split into routes, nothing unmeasured moves both a mediator and the outcome."
    return found + [mediation] * bool(summary.mediators)


def _names(summary: Summary) -> list[str]:
    columns = [summary.treatment, summary.outcome, *summary.mediators, *summary.covariates]
    labels = summary.labels
    return [
        f"'{column}' is {labels[column]}."
        for column in columns
        if labels.get(column, column).removeprefix("the ") != column
    ]
