"""Columns in a reader's words: the label that was given, or else the column's name, tidied."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from epicausal.model.variation import PACKAGE
from epicausal.summaries.common import Provenance
from epicausal.summaries.estimate import Figures


def name(summary: Provenance, column: Any) -> str:
    """The words for a column."""
    labels, column = summary.labels, str(column)
    if column in labels:
        return str(labels[column])
    return PACKAGE.join(labels.get(part) or tidy(part) for part in column.split(PACKAGE))


def names(summary: Provenance, columns: Sequence[str], last: str = "and") -> str:
    return joined([name(summary, column) for column in columns], last)


def policy_of(summary: Figures) -> str:
    return name(summary, summary.treatment)


def outcome_of(summary: Provenance) -> str:
    return name(summary, summary.outcome)


def rate_of(summary: Figures) -> str:
    """The outcome as its values are counted: `cases per 100,000 people`."""
    outcome = outcome_of(summary)
    return outcome if not summary.per or " per " in outcome else f"{outcome} per {summary.per:,.0f} people"


def tidy(column: str) -> str:
    """`"new_cases"` gives `new cases`."""
    return " ".join(re.sub(r"[_\"“”`]|^'|'$", " ", column).split()) or column


def relabelled(labels: Mapping[str, str] | None, sentence: str) -> str:
    """A sentence that quotes columns, such as a check's, with the labels in their place."""
    if not labels:
        return sentence
    quoted = "|".join(re.escape(f"'{column}'") for column in labels)
    worded = re.sub(quoted, lambda found: labels[found[0][1:-1]], sentence)
    return capital(worded) if sentence.startswith("'") else worded


def capital(text: str) -> str:
    """For the start of a sentence or a cell. A word with a capital of its own, such as mRNA, stays as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def joined(words: Sequence[str], last: str = "and") -> str:
    """`a, b and c`."""
    comma = "," * any(f" {last} " in each for each in words)
    return f"{', '.join(words[:-1])}{comma} {last} {words[-1]}" if len(words) > 1 else "".join(words)
