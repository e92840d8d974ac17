"""What defines a check, and the record that it returns."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from epicausal.effects.checks.charts import Chart

Status = Literal["pass", "fail", "not applicable"]


@dataclass(frozen=True)
class Check:
    """`sentence` gives the finding, or why the check does not apply. `caveat` is the clause that a headline gains."""

    name: str
    question: str = field(repr=False)
    status: Status
    sentence: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False, compare=False)
    caveat: str = field(default="", repr=False)


@dataclass(frozen=True)
class Definition:
    """What a check asks and how its table is drawn, in every design."""

    name: str
    question: str
    chart: Chart | None = None

    def judged(self, failed: bool, sentence: str, table: pd.DataFrame, caveat: str) -> Check:
        return Check(self.name, self.question, "fail" if failed else "pass", sentence, table, caveat if failed else "")

    def skipped(self, reason: str) -> Check:
        return Check(self.name, self.question, "not applicable", reason)
