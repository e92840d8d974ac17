"""FluSight's model-output table."""

import pandas as pd

from epicausal.errors import EpicausalError

TARGET = "wk inc flu hosp"
SATURDAY = 5


def model_output(forecasts: pd.DataFrame, target: str = TARGET) -> pd.DataFrame:
    """The hub's table for weekly `forecasts` (region, time, horizon, quantile, value).

    The hub dates a week by its last day, a Saturday, and its horizon 0 is the first week after the data.
    Weeks dated by their first day, a Sunday, are the same weeks.
    """
    weekday = forecasts["time"].iloc[0].weekday()
    if weekday not in (SATURDAY, SATURDAY + 1):
        raise EpicausalError(
            f"A hub's weeks run from Sunday to Saturday, and these are dated on a {forecasts['time'].iloc[0]:%A}. "
            "Give weeks dated by their Saturday or their Sunday, or leave out --hub."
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
