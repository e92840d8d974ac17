"""Texts to times: dates in any usual spelling, numbered weeks, months and quarters, and whole numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from epicausal.errors import EpicausalError
from epicausal.panel.limits import FIRST_YEAR, LAST_YEAR
from epicausal.panel.names import mentions, words
from epicausal.panel.parse import week_numbers
from epicausal.panel.parse.vocabulary import DATES, MONTHS, QUARTERS, WEEKS
from epicausal.panel.request import Request

_MONTHS = (
    "jan(?:uar[yi]?|vier|eiro)?|ene(?:ro)?|gen(?:naio)?",
    "feb(?:ruar[yi]?|rero|braio)?|fevr?(?:ier|ereiro)?",
    "mar(?:ch|zo?|s|co)?|mrz|maart|mrt",
    "a[pbv]r(?:ile?)?",
    "ma[yi]o?|mei|mag(?:gio)?",
    "jun(?:e|io?|ho)?|juin|giu(?:gno)?",
    "jul(?:y|io?|ho)?|juil(?:let)?|lug(?:lio)?",
    "aug(?:ust(?:us)?)?|aout|ago(?:sto)?",
    "se(?:p|pt|t|tt)(?:ember|embr[eo]|iembre)?",
    "o[cktu]t(?:ober|obre|ubr[eo])?",
    "nov(?:ember|embr[eo]|iembre)?",
    "de[cz](?:ember|embr[eo])?|dic(?:i?embre)?",
)
_MONTH = re.compile("|".join(f"({month})" for month in _MONTHS))
_FILLERS = re.compile(r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|st|nd|rd|th|of|de")
# A time of day, or the end of a range such as 2020-03-02/2020-03-08.
_TAIL = re.compile(r"(?:T|,? +)\d\d?:\d\d.*$|(?<=\d{4}-\d\d-\d\d)(?:/| - | to )\d{4}-\d\d-\d\d$")
_NUMERIC = re.compile(r"(\d{1,4}) ?[-/._ 年] ?(\d\d?) ?[-/._ 月] ?(\d{1,4})[.日]?|(\d{4})(\d\d)(\d\d)")
_ISO_WEEK = re.compile(r"\d{4}-?W\d\d?", re.IGNORECASE)
_WEEK_MARK = r"(?:w|wk|week|week w|week week|kw|cw|ew|se|s)"
_QUARTER_MARKS = {"q", "t", "k"}
_YEAR_PART = re.compile(
    rf"(?P<year>\d{{4}})(?P<season>[-/](?:\d\d){{1,2}}(?= week))?[-/_ ]*(?P<mark>{_WEEK_MARK}|[mqtk])?[-. ]*"
    r"(?P<part>\d\d?)",
    re.IGNORECASE,
)
# A mark before or after the part, as in Q42010 and 4Q2010, does for a separator.
_PART_YEAR = re.compile(
    rf"(?P<mark>{_WEEK_MARK}|[mqtk])? ?(?P<part>\d\d?)(?(mark)[-/.,_ ]*|[-/., ]+)(?P<year>(?:1[7-9]|2[01])\d\d)",
    re.IGNORECASE,
)
_MARKED_AFTER = re.compile(r"(?P<part>[1-4])(?P<mark>[qt])[-/._ ]*(?P<year>\d{4})", re.IGNORECASE)
_ZONED = re.compile(r"\d{4}-\d\d-\d\d[T ](?P<clock>\d\d:\d\d)[:.\d]* ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)")
_WHOLE = re.compile(r"(-?\d{1,15})(?:\.0*)?")
_NUMBERED = re.compile(r"(?:week|wk|w|day|period|t)[ _]?(\d{1,6})", re.IGNORECASE)
_ORDERS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
_SPREADSHEET_EPOCH = date(1899, 12, 30)

Refuse = Callable[[int, str], EpicausalError]


@dataclass(frozen=True)
class Times:
    """`values` are datetime64[D] or int64. `of_weeks` says that they are the first days of numbered weeks."""

    values: np.ndarray
    note: str | None = None
    of_weeks: bool = False


@lru_cache(maxsize=1 << 14)
def looks_dated(text: str) -> bool:
    """Whether a text names a day, a week or a month of some year."""
    bare = _TAIL.sub("", text)
    if _WHOLE.fullmatch(bare):
        return re.fullmatch(r"(18|19|20)\d\d((0[1-9]|1[0-2])[0-3]\d|[0-5]\d)", bare) is not None
    if re.fullmatch(r"\d+[.,]\d+", bare):
        return False
    return bool(_NUMERIC.fullmatch(bare) or _year_and_part(bare) or _named_month(bare))


def read_times(
    texts: Sequence[str], name: str, cite: Callable[[int], str], request: Request, weeks: str | None = None
) -> Times:
    """Read the distinct texts of the column `name`, in the order of their first rows.

    `cite(i)` gives text i and its place for a message. `weeks` is the system that the source is known to use.
    """

    def refuse(position: int, problem: str) -> EpicausalError:
        return EpicausalError(f"Column '{name}' has {cite(position)}, {problem}")

    if local := _local_days(texts, name, request.timezone, refuse):
        return local
    bare = [_TAIL.sub("", text) for text in texts]
    wholes = [_WHOLE.fullmatch(text) or _NUMBERED.fullmatch(text) for text in bare]
    coded = mentions(name, QUARTERS) and all(re.fullmatch(r"\d{4}[1-4]", text) for text in bare)
    if _mostly(wholes) and not coded and not _mostly([looks_dated(text) for text in bare]):
        return _whole_numbers(_every(wholes, refuse, "a whole number"), name)
    parts = [_year_and_part(text) for text in bare]
    if _mostly(parts):
        matches = _every(parts, refuse, "a year with a week, month or quarter")
        return _parts_of_years(matches, name, request.weeks or weeks, refuse)
    return _dates(bare, request.date_order, refuse)


def _local_days(texts: Sequence[str], name: str, zone: str | None, refuse: Refuse) -> Times | None:
    """The days of instants with a time zone, where these may not be the days that are written.

    Exports often give local midnight in UTC, which east of Greenwich is the day before.
    """
    stamps = [match for match in map(_ZONED.fullmatch, texts) if match]
    if len(stamps) < len(texts) or not stamps:
        return None
    clocks = sorted({match["clock"] for match in stamps})
    in_utc = all(match["zone"].strip("+0:") in ("", "Z", "UTC") for match in stamps)
    midnights = in_utc and len(clocks) <= 2 and all(clock >= "13" and clock[3:] in ("00", "30") for clock in clocks)
    if zone is None and not midnights:
        return None
    if zone is None and clocks[0] < "22":
        raise refuse(
            0,
            "which is midnight of the next day in a zone east of UTC. Give the data's --timezone, such as "
            "Asia/Tokyo, or --timezone UTC to keep the dates as written.",
        )
    instants = pd.to_datetime([text.replace("UTC", "Z") for text in texts], format="ISO8601", utc=True, errors="coerce")
    local = instants.tz_convert(zone) if zone else instants + pd.Timedelta(days=1)
    note = (
        f"'{name}' is always {' or '.join(clocks)} UTC, which was read as local midnight of the next day. To keep "
        "the dates as written, give --timezone UTC."
    )
    return Times(_days([None if pd.isna(each) else each.date() for each in local], refuse), None if zone else note)


def _mostly(found: Sequence[object]) -> bool:
    return 2 * sum(map(bool, found)) > len(found)


def _every(matches: Sequence[re.Match[str] | None], refuse: Refuse, what: str) -> list[re.Match[str]]:
    if None in matches:
        raise refuse(matches.index(None), f"which is not {what} like the other cells. Correct it.")
    return [match for match in matches if match]


def _year_and_part(text: str) -> re.Match[str] | None:
    return _YEAR_PART.fullmatch(text) or _PART_YEAR.fullmatch(text) or _MARKED_AFTER.fullmatch(text)


def _whole_numbers(matches: list[re.Match[str]], name: str) -> Times:
    values = np.array([int(match[1]) for match in matches])
    # Under another name, only numbers that follow each other may be a plain count of periods.
    dated = mentions(name, f"{DATES}|{WEEKS}|time") or np.ptp(values) >= 2 * len(values)
    if dated and 30_000 < values.min() <= values.max() < 60_000:
        return Times(
            np.datetime64(_SPREADSHEET_EPOCH) + values.astype("timedelta64[D]"),
            f"'{name}' was read as spreadsheet day numbers.",
        )
    if mentions(name, WEEKS) and _wraps(values):
        raise EpicausalError(f"The weeks in '{name}' start again at a new year. Add a column named 'year'.")
    return Times(values)


def _wraps(weeks: np.ndarray) -> bool:
    """Whether week numbers run through a new year: 40 to 52 and 1 to 20, or a step from 52 to 1 in an ordered file."""
    if not (1 <= weeks.min() <= 2 and 51 <= weeks.max() <= 53):
        return False
    steps = np.diff(weeks) * np.sign(np.median(np.diff(weeks)))
    return bool(np.diff(np.sort(weeks)).max() > 10 or (np.sum(steps < 0) == 1 and steps.min() < -45))


def _parts_of_years(matches: list[re.Match[str]], name: str, system: str | None, refuse: Refuse) -> Times:
    """A mark such as W or Q says what the part is. Without one, the highest part and the column's name do."""
    pairs = [(int(match["year"]), int(match["part"])) for match in matches]
    for position, (year, _) in enumerate(pairs):
        _check_year(year, position, refuse)
    marks = {(match["mark"] or "").lower() for match in matches} - {""}
    highest = max(part for _, part in pairs)
    weekly = bool(marks - {"m", *_QUARTER_MARKS}) or highest > 12 or (not marks and (system or mentions(name, WEEKS)))
    if not weekly:
        four_a_year = highest == 4 and len({year for year, _ in pairs}) > 1 and not mentions(name, MONTHS)
        quarterly = marks & _QUARTER_MARKS if marks else highest <= 4 and (four_a_year or mentions(name, QUARTERS))
        firsts = [_date(year, 3 * part - 2 if quarterly else part, 1) for year, part in pairs]
        return Times(_days(firsts, refuse), f"'{name}' was read as {'quarters' if quarterly else 'months'}.")
    if system is None and mentions(name, "mmwr.*|cdc"):
        system = "mmwr"
    iso = all(_ISO_WEEK.fullmatch(match[0]) for match in matches) or "kw" in marks
    if system is None and (iso or mentions(name, "iso.*|kw|kalenderwoche|meldewoche")):
        system = "iso"
    seasons = any(match.groupdict().get("season") for match in matches)
    starts, note = week_numbers.first_days(pairs, system, seasons, refuse)
    return Times(_days(starts, refuse), f"'{name}' was read as {note}", of_weeks=True)


def _dates(texts: list[str], order: str | None, refuse: Refuse) -> Times:
    dates: list[date | None] = []
    unsettled: dict[int, list[int]] = {}
    for position, text in enumerate(texts):
        match = _NUMERIC.fullmatch(text.removesuffix(".0") if _WHOLE.fullmatch(text) else text)
        fields = [field for field in match.groups() if field] if match else []
        if fields and len(fields[0]) < 4:
            unsettled[position] = [int(field) for field in fields]
        dates.append(_date(*map(int, fields)) if fields else _named_month(text))
    if not unsettled:
        return Times(_days(dates, refuse))
    order = order or _date_order(unsettled, refuse)
    for position, numbers in unsettled.items():
        dates[position] = _in_order(numbers, order)
    spelled = "/".join({"d": "day", "m": "month", "y": "year"}[letter] for letter in order)
    return Times(_days(dates, refuse, f" in the order {spelled}"), f"Dates were read as {spelled}.")


def _in_order(numbers: list[int], order: str) -> date | None:
    return _date(*(numbers[index] for index in _ORDERS[order]))


def _date_order(unsettled: dict[int, list[int]], refuse: Refuse) -> str:
    """The order in which most cells are dates. Year first must also give the shortest span, to count at all."""
    readings = {order: [_in_order(numbers, order) for numbers in unsettled.values()] for order in _ORDERS}
    valid = {order: [day for day in days if day] for order, days in readings.items()}
    most = max(map(len, valid.values()))
    best = [order for order, days in valid.items() if len(days) == most]
    if most and "ymd" in best and len(best) > 1:
        spans = {order: max(valid[order]) - min(valid[order]) for order in best}
        shortest = min(spans.values())
        others = [order for order in best if order != "ymd"]
        if spans["ymd"] > 2 * shortest:
            best = others
        elif all(spans[order] > 2 * shortest for order in others):
            best = ["ymd"]
    # Years of first days are months. The other order would be a few days of each January.
    monthly = [order for order in best if all(day.day == 1 for day in valid[order])]
    if len(monthly) == 1 and len({day.year for day in valid[monthly[0]]}) > 1 and most > 12:
        best = monthly
    differing = [at for row, at in enumerate(unsettled) if len({readings[order][row] for order in best}) > 1]
    if differing:
        raise refuse(
            differing[0], f"and the column does not show which part is the day. Give --date-order {'|'.join(best)}."
        )
    return best[0]


def _named_month(text: str) -> date | None:
    """Dates such as 2 March 2020, Mar 2nd, 2020, 02Mar20 and March 2020."""
    tokens = [token for token in re.findall(r"\d+|[^\d ]+", " ".join(words(text))) if not _FILLERS.fullmatch(token)]
    numbers = [token for token in tokens if token.isdecimal() and len(token) <= 4]
    months = [match.lastindex or 0 for match in map(_MONTH.fullmatch, tokens) if match]
    if len(months) != 1 or len(tokens) != len(numbers) + 1:
        return None
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return _date(int(numbers[0]), months[0], 1)
    if len(numbers) != 2:
        return None
    year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
    return _date(int(year), months[0], int(day))


def _date(year: int, month: int, day: int) -> date | None:
    if year < 100:
        year += 2000 if year < 69 else 1900
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _check_year(year: int, position: int, refuse: Refuse) -> None:
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise refuse(position, f"which is outside the years {FIRST_YEAR} to {LAST_YEAR}. Correct it or remove the row.")


def _days(dates: Sequence[date | None], refuse: Refuse, how: str = "") -> np.ndarray:
    for position, day in enumerate(dates):
        if day is None:
            raise refuse(position, f"which is not a date{how}. Write it as 2020-03-31, or name another with --time.")
        _check_year(day.year, position, refuse)
    return np.array(dates, dtype="datetime64[D]")
