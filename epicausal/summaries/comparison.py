"""The summaries of several estimates: of treatments in one fit, and of groups."""

from collections.abc import Mapping, Sequence

from epicausal.summaries.common import Interval, Provenance
from epicausal.summaries.estimate import Summary
from epicausal.summaries.record import Record


class ComparisonSummary(Provenance):
    format_version: int
    method: str
    design: str
    acts_on: str
    regions: int
    clusters: int
    treatments: Mapping[str, Summary]
    combined: Summary
    ranking: list[str]  # from the largest fall
    refused: Mapping[str, str]  # why a treatment has no estimate
    headline: str = ""
    sentences: Sequence[str] = ()


class GroupsSummary(Record):
    by: str
    groups: Mapping[str, ComparisonSummary | Summary]
    contrasts: Mapping[str, Interval]  # each group against the first
    refused: Mapping[str, str]
    notes: list[str]
