"""Numbers that stand for no value, such as -99 and 999."""

import numpy as np
import xarray as xr

from epicausal.arrays import Floats, Mask
from epicausal.panel.doubts import add_doubt
from epicausal.panel.log import counted, remark
from epicausal.panel.names import mentions
from epicausal.panel.parse.evidence import Evidence, beside, is_countable, thinned
from epicausal.panel.parse.kinds import is_called_level
from epicausal.panel.parse.vocabulary import CHANGES, EVENTS, PERCENTS, SHARES
from epicausal.panel.request import NO_CODES, Request

_LONG = {float(f"{digit * length}{last}") for digit in "789" for length in range(1, 9) for last in (digit, 8, 7)}
_LONG = {code for code in _LONG if str(code)[0] == "9" or len(set(f"{code:.0f}")) == 1} | {99.9, 999.9, 9999.9}
_CODES = _LONG | {-code for code in _LONG} | {-1.0, -2.0, -3.0, -7.0, -8.0, -9.0, 9.0}
_AMONG_VALUES = (88, 98, 99, 777, 888, 998, 999, 9999, 99999, 999999, -77, -88, -99, -999)
_SIGNED = rf"{CHANGES}|temp|temperatur\w*|mobility|net|anomaly"
_MOST_GRADES = 6


def blank_codes(name: str, variable: xr.Variable, request: Request) -> None:
    """Blank the codes that were given and those that the values leave no doubt about. A likely one is a doubt."""
    given = request.codes_for(name)
    _blank(variable, [code for code in map(_number, given) if code is not None])
    if NO_CODES in given or "categories" in variable.attrs:
        return
    # Where the source states what a column is, its maker's numbers are taken as they are.
    stated = "kind" in variable.attrs
    sure, likely = _outlying(name, variable.values, name in request.averaged)
    _blank(variable, [code for code in sure if not stated or code <= -999])
    likely = [] if stated else likely or _amid(name, variable.values)
    for code in likely[:1]:
        others = variable.values[~np.isin(variable.values, likely)]
        add_doubt(
            variable,
            f"'{name}' is {code:.10g} in {counted(int(np.sum(variable.values == code)), 'cell')}, and otherwise from "
            f"{np.nanmin(others):.10g} to {np.nanmax(others):.10g}, so that may be a code for no value. If it is, give "
            f"--missing '{name}={code:.10g}'. If it is a true value, give --missing '{name}={NO_CODES}'.",
        )


def _number(code: str) -> float | None:
    try:
        return float(code.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _blank(variable: xr.Variable, codes: list[float]) -> None:
    for code in codes:
        if (coded := variable.values == code).any():
            variable.values = np.where(coded, np.nan, variable.values)
            remark(variable, f"has {counted(int(coded.sum()), 'cell')} of {code:.10g}, read as a code for no value.")


def _outlying(name: str, values: np.ndarray, treatment: bool) -> tuple[list[float], list[float]]:
    """Codes beyond either end of the other values: those that are sure, and those that are likely."""
    if not {np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)} & _CODES:
        return [], []
    distinct, repeats = np.unique(values[values == values], return_counts=True)
    plain = distinct[~np.isin(distinct, list(_CODES))]
    if not len(plain) or repeats.sum() < 3:
        return [], []
    # A code that is next to the other values is one of them.
    high = max([plain[-1], *(each for each in distinct if each <= 1.5 * plain[-1] + 2)])
    low = plain[0] if plain[0] >= 0 else min(each for each in distinct if each >= 1.5 * plain[0] - 2)
    whole = bool(np.all(plain == np.rint(plain)))
    graded = len(plain) <= _MOST_GRADES and (treatment or (Evidence(values).is_stepped and not mentions(name, EVENTS)))
    sure: list[float] = []
    likely: list[float] = []
    for code, cells in zip(distinct.tolist(), repeats.tolist(), strict=True):
        if code > high:
            verdict = _above(code, cells, max(high, -low), graded, whole, len(plain))
        elif code < min(low, 0):
            verdict = _below(name, code, values, low, graded, len(plain))
        else:
            continue
        if verdict is not None:
            (sure if verdict else likely).append(code)
    return sure, likely


def _above(code: float, cells: int, reach: float, graded: bool, whole: bool, others: int) -> bool | None:
    """True for a code, False for a doubt, and None for a value."""
    if code < 10:
        return False if graded and whole and reach <= 4 and others > 1 else None
    if code < 3 * reach:
        return False if cells > 2 and others > 20 and code >= 999 else None
    if others < 2:
        return False if code > 100 else None
    nines = set(f"{code:.10g}") <= set("9.")
    if nines and (code > 100 or code > 9 * reach):
        return cells > 1 or graded or not whole or code > max(9000, 9 * reach)
    return False if nines or cells > 1 or graded or not whole else None


def _below(name: str, code: float, values: np.ndarray, low: float, graded: bool, others: int) -> bool | None:
    if low < 0:
        return None if code > -99 else code < 5 * low
    if code <= -77:
        return True
    if graded:
        return None if others < 2 else code < -3
    coded = values == code
    if mentions(name, _SIGNED) or len(np.unique(values[(values < 0) & (values > -77)])) > 2:
        return None
    rest = np.where(coded, np.nan, values)
    counts = is_countable(rest) and not is_called_level(name) and not Evidence(rest).climb > 0.8
    if not counts:
        return True
    if coded.sum() > 0.05 * np.isfinite(values).sum() > 1:
        # Beside 0 and 1, a -1 may be one more step on a scale.
        return bool(low > 0 or code < -3 or mentions(name, EVENTS))
    # Small counts have small corrections, and large ones have corrections of all sizes.
    repeated = coded.sum() > 1
    return True if (repeated and code <= -7) or ((repeated or code == -1) and beside(rest, coded) >= 3) else None


def _amid(name: str, values: np.ndarray) -> list[float]:
    """Codes amid the other values: the column jumps to them far too often, or from far too far."""
    sample = thinned(values)
    after, before = sample[:, 1:], sample[:, :-1]
    arrivals = np.sort(np.extract(after != before, after))
    counts = np.searchsorted(arrivals, _AMONG_VALUES, "right") - np.searchsorted(arrivals, _AMONG_VALUES)
    if not counts.any() or np.count_nonzero(arrivals[1:] > arrivals[:-1]) + np.isnan(arrivals[-1]) < 20:
        return []
    capped = "%" in name or mentions(name, f"{PERCENTS}|{SHARES}")
    found: list[float] = []
    for code, times in zip(_AMONG_VALUES, counts, strict=True):
        near = np.searchsorted(arrivals, code + 10, "right") - np.searchsorted(arrivals, code - 10) - times
        if not times or (capped and 0 < code < 100) or (abs(code) < 999 and times <= 2 + near / 2):
            continue
        rows = sample[(sample == code).any(axis=1)]
        rest = np.where(rows == code, np.nan, rows)
        steps, jump = np.abs(np.diff(rest, axis=1)), abs(code - beside(rest, rows == code))
        steps = steps[np.isfinite(steps)]
        # A small heap comes by chance, so it counts only if its cells stand apart from those before and after.
        apart = not len(steps) or not jump <= 3 * np.median(steps)
        heaped = times > (2 if apart else 8) + near / 2
        if heaped or (abs(code) >= 999 and _gap(rest, rows == code, code) > 3 * steps.max(initial=0) > 0):
            found.append(code)
    return found


def _gap(rest: Floats, marked: Mask, code: float) -> float:
    """How far the marked cells usually lie from the nearer of their neighbours. A sharp peak has one near it."""
    distance = np.pad(np.abs(rest - code), ((0, 0), (1, 1)), constant_values=np.nan)
    nearer = np.extract(marked, np.fmin(distance[:, :-2], distance[:, 2:]))
    return float(np.nanmedian(nearer)) if np.isfinite(nearer).any() else np.nan
