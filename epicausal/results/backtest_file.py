"""A backtest's scores as CSV. There may be millions of rows, which Arrow writes ten times as fast as pandas."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import xarray as xr
from pyarrow import csv

from epicausal.spreadsheet import guard


def write_scores(scores: xr.Dataset, path: Path) -> None:
    """One row for each forecast that has a `wis`, in the order of that variable's dimensions."""
    kept = scores["wis"].notnull().to_numpy()
    columns = {}
    for name, places in zip(scores["wis"].dims, np.nonzero(kept), strict=True):
        labels = scores.indexes[name]
        columns[name] = pa.array(list(map(guard, labels if labels.dtype.kind in "if" else labels.astype(str)))).take(
            places
        )
    columns |= {name: pa.array(each.to_numpy()[kept], from_pandas=True) for name, each in scores.items()}
    with path.open("wb") as file:
        file.write(f"{','.join(map(str, columns))}\n".encode())
        csv.write_csv(pa.table(columns), file, csv.WriteOptions(include_header=False))
