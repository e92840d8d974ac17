"""Random panels in random layouts, kinds and codes are read back exactly, or refused."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from epicausal import EpicausalError
from epicausal.pipelines.data import open_panel

# For each kind: plain English names, then names in other languages and names that say nothing.
NAMES = {
    "events": (
        ["cases", "new_cases", "Deaths", "admissions", "hospitalizations", "ed_visits"],
        ["Fälle", "casos", "zachorowania", "esetek", "value"],
    ),
    "total": (
        ["total_cases", "cumulative_deaths", "cases", "confirmed", "deaths_to_date"],
        ["casos_acumulados", "Fälle", "összesen", "value"],
    ),
    "stock": (
        ["icu_beds_occupied", "active_cases", "in_hospital", "patients", "ventilators_in_use"],
        ["Intensivbetten", "camas_uci", "hospitalisés", "kórházban", "value"],
    ),
    "percent": (["percent_positive", "positivity", "ili_pct", "% occupied"], ["Positivanteil", "porcentaje"]),
    "average": (["cases_7day_avg", "mean_cases"], ["casos_media", "átlag"]),
    "window": (["cases_last_7_days", "cases_7d", "rolling_sum"], ["Fälle_7_Tage", "casos_7_dias"]),
}
AXES = [("region", "date"), ("State", "Date"), ("Kreis", "Datum"), ("megye", "nap")]


@dataclass
class Case:
    text: str
    name: str
    plain: bool
    expected: pd.DataFrame
    options: dict


def measured(rng, kind, regions, periods, daily):
    """What a file of this kind holds, and the weekly values that it stands for."""
    size = 10 ** rng.uniform(0, 3) * rng.lognormal(0, 0.5, (regions, 1))
    course = np.sin(
        np.arange(periods + 6) * rng.uniform(3, 12) / periods + rng.uniform(0, 6) + rng.random((regions, 1))
    )
    mean = size * np.exp(rng.uniform(0, 1.5) * course)
    mean *= np.resize([1.2, 1.2, 1.1, 1.1, 1, 0.7, 0.6], periods + 6) if daily and rng.random() < 0.4 else 1
    new = rng.poisson(mean * (rng.gamma(30, 1 / 30, mean.shape) if rng.random() < 0.5 else 1))
    rolled = np.lib.stride_tricks.sliding_window_view(new, 7, axis=1).sum(axis=2)
    new, stay = new[:, 6:], rng.uniform(0.8, 0.93)
    stock = [rng.poisson(mean[:, 6] / (1 - stay))]
    for admitted in new.T[1:]:
        stock.append(rng.binomial(stock[-1], stay) + admitted)
    return {
        "events": new,
        "total": new.cumsum(axis=1),
        "stock": np.transpose(stock),
        "percent": rng.binomial(100, 0.2 + 0.15 * course[:, 6:]),
        "average": np.rint(rolled / 7),
        "window": rolled,
    }[kind].astype(float)


def by_week(held, kind, daily):
    if daily:
        weeks = held.reshape(len(held), -1, 7)
        counts = np.maximum(np.isfinite(weeks).sum(axis=2), 1)
        means = np.where(np.isfinite(weeks).any(axis=2), np.nansum(weeks, axis=2) / counts, np.nan)
        held = {"events": weeks.sum(axis=2), "total": weeks[:, :, -1], "window": weeks[:, :, -1]}.get(kind, means)
    return np.diff(held, axis=1, prepend=np.nan) if kind == "total" else held


def random_case(seed):
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    daily, plain = rng.random() < 0.6, rng.random() < 0.6
    kind = pick(["events", *NAMES] if daily else ["events", "total", "stock", "percent"])
    name = pick(NAMES[kind][not plain])
    regions, weeks = [f"Vale {letter}" for letter in "ABCDEFGH"[: rng.integers(2, 9)]], rng.integers(10, 30)
    start = pd.Timestamp("2021-01-04") + pd.Timedelta(weeks=rng.integers(150))
    times = pd.date_range(start, periods=weeks * (7 if daily else 1), freq="D" if daily else "7D")
    held = measured(rng, kind, len(regions), len(times), daily)
    code = pick([None, None, None, "", "NA", "-99", "-999", "-1", "99999"])
    if code is not None:
        held[rng.random(held.shape) < 0.02] = np.nan
    expected = pd.DataFrame(by_week(held, kind, daily), regions, times[:: 7 if daily else 1])
    if code == "-1" and kind == "events" and daily and np.nanmin(held) < 3:
        code = "-99"  # among small counts, -1 cannot be told from a correction
    cells = pd.DataFrame(held, regions, times.strftime(pick(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"])))
    cells = cells.map(lambda value: code if np.isnan(value) else f"{value:.0f}")
    if kind == "events" and code is None and len(regions) > 3 and rng.random() < 0.3:
        cells.loc["Utopia"] = (held.sum(axis=0) + rng.integers(0, 3, len(times))).astype(int).astype(str)
    region, time = pick(AXES[:2] if plain else AXES)
    cells = cells.rename_axis(index=region, columns=time)
    layout, options = pick(["long", "long", "stacked", "by period", "by region"]), {}
    table = cells.stack().rename(name).reset_index()
    if layout == "long" and kind == "events" and code is None and rng.random() < 0.3:
        table = table[table[name] != "0"]
    if layout == "stacked":
        table = table.rename(columns={name: "value"}).assign(indicator=name)
    elif layout == "by period":
        table = cells.reset_index()
    elif layout == "by region":
        table, options = cells.T.reset_index(), {"wide": True}
    table = pd.concat([table, table[:1]]) if rng.random() < 0.1 else table
    text = table.sample(frac=1, random_state=seed).to_csv(index=False, sep=pick(",;\t"))
    return Case(text, name, plain, expected, options)


def outcome(case, path):
    """exact, refused or misread."""
    path.write_text(case.text, encoding="utf-8")
    try:
        found = open_panel(path, counts=[case.name], **case.options)[case.name].to_pandas()
    except EpicausalError:
        return "refused"
    expected = case.expected
    # A -1 that stays in the panel is a correction, which the models treat as missing too.
    found = found.mask((found == -1) & expected.isna())
    same = found.shape == expected.shape and np.allclose(found, expected, equal_nan=True)
    return "exact" if same and list(found.columns) == list(expected.columns) else "misread"


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    path = tmp_path_factory.mktemp("random") / "data.csv"
    cases = {seed: random_case(seed) for seed in range(120)}
    return pd.DataFrame([(case.plain, outcome(case, path)) for case in cases.values()], columns=["plain", "outcome"])


def test_none_is_misread(outcomes):
    assert list(outcomes.query("outcome == 'misread'").index) == []


def test_few_with_plain_english_names_are_refused(outcomes):
    assert (outcomes.query("plain")["outcome"] == "refused").mean() <= 0.1
