"""Regions that are the sum of the others, exactly or nearly."""

import numpy as np
import xarray as xr

from epicausal.panel.doubts import add_doubt
from epicausal.panel.parse.evidence import Evidence, is_countable, thinned
from epicausal.panel.parse.rows import is_total
from epicausal.panel.request import Request

_MOST_PERIODS = 60


def find_sums(regions: np.ndarray, variables: dict[str, xr.Variable], column: str | None, request: Request) -> set[str]:
    """Those that are called a total or plainly are one. A region that only may be one is a doubt about the column."""
    found = set(filter(is_total, regions))
    likely = []
    for name, variable in variables.items() if len(regions) > 2 else ():
        peak = int(np.argmax(np.nansum(thinned(variable.values), axis=0)))
        start = max(min(peak - _MOST_PERIODS // 2, variable.shape[1] - _MOST_PERIODS), 0)
        values = variable.values[:, start : start + _MOST_PERIODS]
        others = np.where(values == values, values, 0.0)
        top = int(np.argmax(others.sum(axis=1)))
        others[top] = 0
        verdict = _is_sum(values, top, others)
        if verdict:
            found.add(regions[top])
        elif verdict is not None and "kind" not in variable.attrs:
            likely.append((name, regions[top]))
    for name, region in likely if not (request.keep_aggregates or request.regions) else ():
        if region not in found:
            add_doubt(
                variables[name],
                f"In '{name}', the region '{region}' is always close to the sum of the others. If it is their total, "
                f"give --where '{column}!={region}'. If it is a region of its own, give --keep-aggregates.",
            )
    return found


def _is_sum(values: np.ndarray, top: int, others: np.ndarray) -> bool | None:
    """True for a total, False for a doubt, and None for a region of its own. `others` is zero at `top` and in gaps."""
    whole, parts = values[top], others.sum(axis=0)
    known = (whole > 0) & (parts > 0)
    whole, parts = whole[known], parts[known]
    if len(np.unique(whole)) <= 5 or not 0.9 <= (ratio := np.median(whole / parts)) <= 1.25:
        return None
    if (members := np.count_nonzero(others.any(axis=1))) < 2:
        return None
    random = is_countable(values) and Evidence(values[top : top + 1]).noise > 0.6
    if np.allclose(whole, parts, rtol=1e-9) and (members > 2 or random):
        return True
    rest = whole - ratio * parts
    # Separate counts would each have their own chance variation, while a total shares that of its parts.
    shares_noise = np.median(np.abs(rest) / np.sqrt(whole + parts)) < 0.25 and len(whole) >= 15
    if shares_noise and random:
        return True
    if members < 3 or (deviation := np.median(np.abs(rest) / whole)) > 0.03 or not 0.97 <= ratio <= 1.12:
        return None
    tracks = len(whole) >= 15 and deviation < min(0.015, np.std(np.log(whole)) / 20)
    return bool(tracks or (members >= 8 and whole.sum() > 4 * others[:, known].sum(axis=1).max()))
