"""FluSight's model-output table."""

import pandas as pd

from epicausal.errors import EpicausalError

TARGET = "wk inc flu hosp"
SATURDAY, SUNDAY = 5, 6


def model_output(forecasts: pd.DataFrame, target: str, week_date: str | None) -> pd.DataFrame:
    """The hub's table for weekly `forecasts` (region, time, horizon, quantile, value).

    The hub dates a week by its last day, a Saturday, and its horizon 0 is the first week after the data.
    Weeks dated by their first day, a Sunday, are the same weeks. `week_date` is `start` or `end`, where known.
    """
    first = forecasts["time"].iloc[0]
    weekday = first.weekday()
    if (weekday, week_date) not in {(SATURDAY, "end"), (SATURDAY, None), (SUNDAY, "start"), (SUNDAY, None)}:
        raise EpicausalError(
            f"A hub's weeks run from Sunday to Saturday, and these {week_date or 'are dated'} on a {first:%A}. "
            "Give such weeks, dated by their first or last day, or leave out --hub."
        )
    ends = forecasts["time"] + pd.Timedelta(days=(SATURDAY - weekday) % 7)
    columns = {
        "reference_date": ends.min(),
        "target": target,
        "horizon": forecasts["horizon"] - 1,
        "target_end_date": ends,
        "location": forecasts["region"],
        "output_type": "quantile",
        "output_type_id": forecasts["quantile"],
        "value": forecasts["value"],
    }
    return pd.DataFrame(columns)
