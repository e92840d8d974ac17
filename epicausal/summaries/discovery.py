"""The summary of discovered graphs."""

from epicausal.summaries.record import Record


class DiscoverySummary(Record):
    method: str
    nonlinear: bool
    variables: list[str]
    regions: int
    rows: int
    lags: int
    basis_size: int | None = None
    bandwidth: float | None = None
    logged: list[str]
    curved: list[str]  # those on a learned scale
    left_out: list[str]
    credit: str | None
    notes: list[str]
