"""What the reader of a forecast should know about the data behind it."""

import numpy as np

from epicausal.forecasting.forecaster import LONGEST_GAP
from epicausal.forecasting.mix import SHORT_WEEKS
from epicausal.forecasting.prediction import Evidence, Prediction
from epicausal.forecasting.total import parts
from epicausal.panel.log import listed


def remarks(evidence: Evidence, prediction: Prediction) -> list[str]:
    series, monitor = evidence.series, prediction.run.monitor
    history, weeks = monitor.forecaster.history, "weeks" if series.period in ("day", "week") else "periods"
    absent, regions = np.isnan(prediction.quantiles[0, :, 0]), series.regions
    found = []
    if not monitor.scale.log and monitor.settings.scale == "auto":
        found.append(f"'{series.outcome}' is often negative, so it is forecast on a linear scale, with negatives kept.")
    if absent.any():
        found.append(
            f"There is no forecast for {listed(regions[absent])}: that takes a value in the last {LONGEST_GAP} {weeks}"
            f"{', and seven in all' * (series.week > 1)}.{' The total is of the others.' * series.additive}"
        )
    if series.additive and not (summed := parts(series.values)).all():
        found.append(f"The total leaves out {listed(regions[~summed])}, which is the sum of the other regions.")
    if (late := ~absent & (history.gap > 0)).any():
        found.append(f"The latest value is missing for {listed(regions[late])}, so the intervals are wider.")
    if (held := history.held != 0).any():
        found.append(
            f"The latest value is far from the expected one in {listed(regions[held])}. The median treats it as "
            "a reporting glitch until the next value confirms it, and the intervals allow for both."
        )
    if len(series.times) < SHORT_WEEKS * series.week:
        found.append(f"With fewer than {SHORT_WEEKS} {weeks} of data, the intervals rest partly on a wide default.")
    if evidence.incomplete and prediction.completion.nowcast:
        found.append("The releases show how reports come in, so they are used in place of --incomplete.")
    found += [
        f"The indicator '{each.outcome}' ends before '{series.outcome}' does, so it adds nothing."
        for each in evidence.indicators
        if each.times[-1] < series.times[len(prediction.completion.values) - 1]
    ]
    return found
