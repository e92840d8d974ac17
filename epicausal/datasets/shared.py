"""Steps that several data sets share."""

import io
from typing import Any

import pandas as pd


def read_csv(content: bytes, **options: Any) -> pd.DataFrame:
    """Read a maker's file, whose layout its checksum fixes."""
    return pd.read_csv(io.BytesIO(content), **options)


def away_from_home(frame: pd.DataFrame) -> pd.Series:
    """The mean of Google's changes in visits to shops and leisure, transit stations and workplaces, in per cent."""
    return frame[["mobility_retail", "mobility_transit", "mobility_workplaces"]].mean(axis=1, skipna=False)
