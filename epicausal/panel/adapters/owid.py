"""Our World in Data's COVID-19 file: one row a country and day, among rows for continents and the world."""

import numpy as np

from epicausal.panel.request import Request
from epicausal.panel.table import Kind, Table, labels

HEADERS = [
    ("iso_code", "location", "date", "total_cases", "new_cases"),
    ("code", "country", "date", "total_cases", "new_cases", "new_cases_smoothed"),
]
_COUNTRIES = ("OWID_KOS", "OWID_CYN")  # all other codes of OWID's own are groups of countries, or parts of one


def adapt(table: Table, request: Request) -> Table:
    code, name = ("iso_code", "location") if "iso_code" in table.frame else ("code", "country")
    codes, places = (labels(table.frame[column]).rows for column in (code, name))
    pairs = set(zip(codes, places, strict=True))
    return table.but(
        f"{table.name} is an Our World in Data file.",
        frame=table.frame.assign(**{code: np.where(codes == "", places, codes)}),
        region=name,
        time="date",
        kinds={column: _kind(column) for column in table.frame.columns},
        aggregates=frozenset(
            place for iso, place in pairs if not iso or (iso.startswith("OWID_") and iso not in _COUNTRIES)
        ),
    )


def _kind(column: str) -> Kind:
    if column.startswith(("total_", "people_")) or "cumulative" in column:
        return "cumulative"
    if column.startswith("weekly_") or "smoothed" in column:
        return "rolling"
    return "new" if column.startswith("new_") else "level"
