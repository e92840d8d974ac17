"""The Robert Koch Institute's list of cases: a row is a group of people, and a day without cases has no row."""

import numpy as np

from epicausal.panel.request import Request
from epicausal.panel.table import Table, labels

HEADERS = [("IdLandkreis", "Meldedatum", "AnzahlFall", "AnzahlTodesfall", "NeuerFall", "NeuerTodesfall")]
_PLACES = ("Landkreis", "Bundesland")


def adapt(table: Table, request: Request) -> Table:
    """A flag of -1 marks what only the day before's release held, and -9 marks no death."""
    frame = table.frame

    def current(count: str, flag: str) -> np.ndarray:
        return np.where(np.isin(labels(frame[flag]).rows, ("-1", "-9")), "0", labels(frame[count]).rows)

    districts = labels(frame["IdLandkreis"])
    codes = np.array(["11000" if code.zfill(5).startswith("11") else code.zfill(5) for code in districts.texts])
    kept = frame[["Meldedatum", *(name for name in _PLACES if name in frame)]].assign(
        IdLandkreis=codes[districts.codes],
        cases=current("AnzahlFall", "NeuerFall"),
        deaths=current("AnzahlTodesfall", "NeuerTodesfall"),
    )
    for name in kept.columns.intersection(["Landkreis"]):
        kept[name] = kept[name].mask(kept["IdLandkreis"] == "11000", "Berlin")
    by_state = request.region == "Bundesland"
    return table.but(
        f"{table.name} is an RKI list of cases, added up to 'cases' and 'deaths' by day of report. Withdrawn cases "
        "are left out, days without a row have none, and Berlin's boroughs are one district.",
        frame=kept.drop(columns=["IdLandkreis", "Landkreis"], errors="ignore") if by_state else kept,
        region="Bundesland" if by_state else "IdLandkreis",
        time="Meldedatum",
        kinds={"cases": "new", "deaths": "new"},
        rows_add_up=True,
        absent_is_zero=True,
    )
