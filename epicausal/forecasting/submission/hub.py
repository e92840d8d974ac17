"""The model-output table of the FluSight, COVID-19 and RSV forecast hubs."""

from pathlib import Path

import pandas as pd

from epicausal.errors import EpicausalError
from epicausal.forecasting.submission import locations
from epicausal.panel.log import listed

TARGET = "wk inc flu hosp"
SATURDAY, SUNDAY = 5, 6
HORIZONS = (-1, 3)  # the first and the last that the hubs accept


def model_output(
    forecasts: pd.DataFrame, total: pd.DataFrame | None, target: str, week_date: str | None
) -> pd.DataFrame:
    """The hub's table for weekly `forecasts` (region, time, horizon, quantile, value), whose horizon 0 is a nowcast.

    The hub dates a week by its last day, a Saturday, and its horizon 0 is the first week after the data.
    Weeks dated by their first day, a Sunday, are the same weeks. `week_date` is `start` or `end`, where known.
    The `total` becomes the location US, if the regions are all the states and the nation is not among them.
    """
    first = forecasts["time"].iloc[0]
    weekday = first.weekday()
    if (weekday, week_date) not in {(SATURDAY, "end"), (SATURDAY, None), (SUNDAY, "start"), (SUNDAY, None)}:
        raise EpicausalError(
            f"A hub's weeks run from Sunday to Saturday, and these {week_date or 'are dated'} on a {first:%A}. "
            "Give such weeks, dated by their first or last day, or leave out --hub."
        )
    codes = locations.codes(forecasts["region"].unique())
    rows = forecasts.assign(region=forecasts["region"].map(codes)).dropna(subset="region")
    if total is not None and locations.NATION not in codes.values() and set(codes.values()) >= locations.STATES:
        rows = pd.concat([rows, total.assign(region=locations.NATION)])
    rows = rows[(rows["horizon"] - 1).between(*HORIZONS)].reset_index(drop=True)
    ends = rows["time"] + pd.Timedelta(days=(SATURDAY - weekday) % 7)
    columns = {
        "reference_date": ends[rows["horizon"] == 1].min(),
        "target": target,
        "horizon": rows["horizon"] - 1,
        "target_end_date": ends,
        "location": rows["region"],
        "output_type": "quantile",
        "output_type_id": rows["quantile"],
        "value": _values(rows["value"], target),
    }
    return pd.DataFrame(columns)


def omissions(regions: list[str], horizon: int, has_total: bool) -> list[str]:
    """Notes on what the table of these `regions` leaves out."""
    codes = locations.codes(regions)
    found = set(codes.values())
    notes = []
    if horizon - 1 > HORIZONS[1]:
        notes.append(f"The hub file stops at the hub's horizon {HORIZONS[1]}, the last that it accepts.")
    if left_out := [name for name in regions if name not in codes]:
        notes.append(f"The hub file leaves out {listed(left_out)}, for which the hubs have no location.")
    if not found <= {*locations.BY_LETTERS.values(), locations.NATION}:
        notes.append("The regions are not all states of the US, so the hub file has their names as its locations.")
    elif locations.NATION not in found and not (has_total and found >= locations.STATES):
        notes.append(
            "The hub file has no rows for US, since these forecasts do not add up to the nation's. If the data have "
            "its series, give --keep-aggregates."
        )
    return notes


def write_parquet(table: pd.DataFrame, path: Path) -> None:
    """With the types of the hubs' schema. Their `output_type_id` is text, since other output types have words in it."""
    import pyarrow as pa
    from pyarrow import parquet

    types = {
        "reference_date": pa.date32(),
        "target_end_date": pa.date32(),
        "horizon": pa.int32(),
        "value": pa.float64(),
    }
    table = table.assign(output_type_id=table["output_type_id"].map("{:g}".format))
    parquet.write_table(
        pa.table({name: pa.array(table[name]).cast(types.get(name, pa.string())) for name in table}), path
    )


def _values(values: pd.Series, target: str) -> pd.Series:
    """Admissions are whole numbers, and a proportion is at most one."""
    words = target.split()
    if "prop" not in words:
        return values.clip(lower=0).round().astype("int64") if "hosp" in words and "rate" not in words else values
    if values.median() > 0.5 or values.quantile(0.9) > 1:
        raise EpicausalError(
            f"The target '{target}' is a proportion from 0 to 1, and the forecasts reach {values.max():.3g}. "
            "Divide a percentage by 100, or give another --hub-target."
        )
    return values.clip(0, 1)
