"""Checks as a stored file holds them: plain values, and each table as JSON with its schema."""

import json

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from epicausal.effects.checks.record import Check, Status
from epicausal.effects.checks.run import CHECKS

DTYPES: dict[str, DTypeLike] = {"integer": np.int64, "number": float, "boolean": bool, "datetime": "datetime64[ns]"}


def stored_check(check: Check) -> dict[str, str]:
    table = str(check.table.to_json(orient="table", index=False, double_precision=15))
    return {
        "name": check.name,
        "status": check.status,
        "sentence": check.sentence,
        "table": table,
        "caveat": check.caveat,
    }


def restored_check(name: str, status: Status, sentence: str, table: str, caveat: str) -> Check:
    return Check(name, CHECKS[name].question, status, sentence, _table(table), caveat)


def _table(text: str) -> pd.DataFrame:
    """As `pandas.read_json`, which takes ten times as long. A comparison holds a hundred tables."""
    stored = json.loads(text)
    kinds = {field["name"]: DTYPES.get(field["type"], object) for field in stored["schema"]["fields"]}
    return pd.DataFrame({name: np.array([row[name] for row in stored["data"]], kind) for name, kind in kinds.items()})
