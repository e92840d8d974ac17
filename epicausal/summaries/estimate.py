"""The summary of one treatment's estimate. Effects are on the model's scale, for one unit of the treatment."""

from collections.abc import Mapping, Sequence
from typing import Self

from epicausal.summaries.common import Interval, Provenance, Time
from epicausal.summaries.record import Record


class Average(Interval):
    """A mean effect over so many `periods` from `start` to `end`."""

    start: Time
    end: Time
    periods: int


class Trend(Interval):
    """The effect in the `late` third of the study less that in the `early` third."""

    verdict: str | None  # weakening, strengthening or no clear change. None after a single switch everywhere
    detectable: float | None  # the smallest change that the data would show four times in five
    early: Average
    late: Average
    parts: Mapping[str, Interval]  # direct, behaviour and transmission

    @property
    def is_clear(self) -> bool:
        return self.verdict in ("weakening", "strengthening")

    def blank(self) -> Self:
        parts = {name: part.blank() for name, part in self.parts.items()}
        blank = super().blank().replace(early=self.early.blank(), late=self.late.blank(), parts=parts)
        return blank.replace(verdict=self.verdict and "no clear change", detectable=None)


class Averted(Interval):
    """The outcome's total with the treatment at its `reference` value, less the `observed` total."""

    observed: float
    reference: float
    start: Time
    end: Time
    bounded_regions: int  # those whose path reaches their population
    cautions: list[str]
    per_100000: Interval | None = None

    def blank(self) -> Self:
        blank = super().blank().replace(bounded_regions=0, cautions=[])
        return blank.replace(per_100000=self.per_100000.blank()) if self.per_100000 else blank


class Rows(Record):
    fitted: int
    dropped: int


class LevelDesign(Record):
    design: str  # series, synthetic, imputation or regression
    treated_regions: int
    controls: list[str]
    phase_in: int
    weights: str | None
    course: str
    seasons: bool
    error_before: float | None  # the root mean square of the gaps before the policy


class RegionsDiffer(Record):
    spread: float  # the standard deviation of the regions' effects
    p: float


class Dose(Record):
    bent: bool
    most_by: float | None  # the dose that gives most of the highest one's effect


class CheckSummary(Record):
    name: str
    question: str
    status: str
    sentence: str
    caveat: str


class Figures(Provenance):
    """All that a stored estimate keeps of its summary."""

    format_version: int
    per: float | None  # the number of people, if the outcome is a rate
    treatment: str
    held: list[str]  # the other treatments
    mediators: list[str]  # causes first
    unsettled_order: list[list[str]]  # pairs of mediators
    covariates: list[str]
    signals: list[str]
    method: str
    design: str  # cross-region or before-after
    acts_on: str  # growth or level
    delay: int
    lags: int
    horizon: int
    regions: int
    clusters: int
    uncertainty_from: str  # clusters, periods or placebos
    rows: Rows
    treatment_range: list[float]
    feedback: list[str]  # depletion and fatigue, where the data show them
    withheld: str | None  # why the effect is given no size
    average: Average
    direct: Interval
    indirect: Interval
    trend: Trend
    overall: Interval | None
    level: LevelDesign | None
    growth: Interval | None
    reproduction: Interval | None
    reporting_delay: Interval | None  # in days
    generation_time: Sequence[float] | None
    averted: Averted | None
    course: str = "auto"
    spillover: Interval | None = None
    everywhere: Interval | None = None
    modifiers: Mapping[str, Interval | Mapping[str, Interval]] | None = None  # categories have one interval each
    regions_differ: RegionsDiffer | None = None
    dose: Dose | None = None
    mediator_noise: Mapping[str, float] | None = None
    acts_on_reason: str | None = None
    group: Mapping[str, str] | None = None  # the column of `by`, and its value


class Summary(Figures):
    """The figures, with the checks and the sentences that follow from both."""

    checks: list[CheckSummary]
    combined: bool  # whether the treatment is all measures together
    switch: str | None  # on, off or both for a policy that is either in force or not
    headline: str = ""
    sentences: Sequence[str] = ()
