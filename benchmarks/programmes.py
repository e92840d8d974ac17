"""Changes of level: effects planted in Brazil's admissions, simulated rollouts, published studies and speed.

python benchmarks/programmes.py [PART...] [--runs 400] [--first-seed 0] [--peers]

The parts are series, awkward, rollouts, trends, drawn, planted, studies and speed.
"""

import argparse
import os
import time
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import epicausal as ec
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario
from epicausal.simulate.staggered import simulate_rollout

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ROLES = {"treatment": "policy", "outcome": "cases"}
ENDS = ("estimate", "lower", "upper")
FOLLOWED = 24  # months
EFFECTS = {"none": np.zeros(FOLLOWED), "step": np.full(FOLLOWED, -0.2), "gradual": -np.linspace(0, 0.4, FOLLOWED)}
ROLLOUTS = {
    "12 to 120 regions": {},
    "five periods": {"periods": 5},
    "all adopt in the end": {"regions": 30, "treated": 30},
    "two control regions": {"regions": 30, "treated": 28},
    "one treated region": {"treated": 1},
    "one treated, two controls": {"regions": 3, "treated": 1},
    "one case a month": {"regions": 100, "cases": 1.0},
    "16 states, district rows": {"regions": 16, "districts": 8},
}
# Regions, months, treated regions and control series.
SIZES = [(1, 120, 1, 0), (1, 1200, 1, 0), (1, 120, 1, 30), (1, 120, 1, 300)] + [
    (regions, months, treated or 2 * regions // 3, 0)
    for treated in (1, None)
    for regions, months in ((50, 60), (500, 60), (50, 600), (3100, 150))
]


@cache
def causes(age):
    """(month, cause) admissions for everything but pneumonia."""
    table = pd.read_csv(DATA / "originals/S1-Brazil.csv.gz", parse_dates=["date"], index_col="date")
    return table[table["age_group"] == age].drop(columns=["age_group", "J12_18"]).dropna(axis=1)


def overall(data, **options):
    """The estimate, its limits, and whether the headline names a cause."""
    summary = ec.estimate(data, **ROLES, incident=["cases"], **options).summary
    found = summary["overall"]
    return *(np.nan if found[end] is None else found[end] for end in ENDS), "led to" in summary["headline"]


def monthly(**columns):
    regions, months = columns["cases"].shape
    coords = {
        "region": [f"R{at:05}" for at in range(regions)],
        "time": pd.date_range("1900", periods=months, freq="MS"),
    }
    return xr.Dataset({name: (list(coords), 1.0 * values) for name, values in columns.items()}, coords)


def thinned(counts, effect, rng):
    """Counts with each case kept with the chance exp(`effect`)."""
    return rng.binomial(counts.astype(int), np.exp(effect)).astype(float)


def series(seed, peers):
    """One cause of one age group, with a programme that starts between 2006 and 2012."""
    rng = np.random.default_rng(seed)
    table, start = causes(rng.integers(9)), rng.integers(36, 109)
    table = table.iloc[: start + FOLLOWED]
    usual = table.iloc[:start].mean()
    for kind, chosen in (("", usual > 50), (", 5 to 50 cases", usual.between(5, 50))):
        if not chosen.any():
            continue
        name = rng.choice(usual.index[chosen])
        others = table.drop(columns=name)
        for shape, effect in EFFECTS.items() if not kind else [("step", EFFECTS["step"])]:
            cases = thinned(table[name].to_numpy(), np.pad(effect, (start, 0)), rng)
            frame = others.assign(cases=cases, policy=1.0 * (np.arange(len(table)) >= start)).reset_index()
            found = {"alone": overall(frame), "controls": overall(frame, controls=list(others))}
            if peers:
                from programmes_peers import state_space, textbook

                found["textbook"] = textbook(cases, start)
                found["state space"] = state_space(cases, start)
                found["state space, controls"] = state_space(cases, start, others.to_numpy(float))
            yield from ((shape + kind, method, effect.mean(), *each) for method, each in found.items())


def awkward(seed, peers):
    """One series with no controls: few cases, a short history, or an effect that does not last."""
    rng = np.random.default_rng([seed, 1])
    table, start = causes(rng.integers(9)), rng.integers(36, 109)
    table, month, step = table.iloc[: start + FOLLOWED], np.arange(FOLLOWED), EFFECTS["step"]
    usual = table.iloc[:start].mean()
    common = table[rng.choice(usual.index[usual > 50])].to_numpy()
    runs = {
        "thinned to 1 to 10 cases": (rng.binomial(common.astype(int), rng.uniform(1, 10) / common.mean()), step),
        "6 to 17 months of history": (common[start - rng.integers(6, 18) :], step),
        "fades": (common, -0.4 * np.exp(-month / rng.uniform(3, 12))),
        "ends": (common, -0.3 * (month < rng.integers(6, 19))),
    }
    if (rare := usual.between(0.5, 10)).any():
        # Rare causes multiply when the coding changes, from late 2007. Month 60 is January 2008.
        when = "before" if start < 55 else "with" if start < 65 else "after"
        runs[f"under 10 cases, {when} the new coding"] = (table[rng.choice(usual.index[rare])].to_numpy(), step)
    for name, (counts, effect) in runs.items():
        before = len(counts) - FOLLOWED
        cases, policy = thinned(counts, np.pad(effect, (before, 0)), rng), np.arange(len(counts)) >= before
        yield name, "alone", effect.mean(), *overall(monthly(policy=policy[None], cases=cases[None]))


def trends(seed, peers):
    """Rollouts in which the adopters' log falls by 0.05 to 0.4 over the study, whatever the policy does."""
    rng = np.random.default_rng([seed, 2])
    for span, periods in (("12 to 48", rng.integers(12, 49)), ("5 to 9", rng.integers(5, 10))):
        for effect, kind in ((0, "none"), (0, "shared"), (0, "by cohort"), (-0.25, "none"), (-0.25, "shared")):
            made = simulate_rollout(seed, periods=periods, effect=effect)
            policy, cases = made.panel["policy"].values, made.panel["cases"].values
            slopes = {"none": 0 * policy[:, 0], "shared": policy.max(axis=1), "by cohort": 2 * policy.mean(axis=1)}
            cases = thinned(cases, -rng.uniform(0.05, 0.4) * np.outer(slopes[kind], np.arange(periods) / periods), rng)
            name = f"{span} periods, {'an' if effect else 'no'} effect, trend {kind}"
            yield from compared(name, monthly(policy=policy, cases=cases), made.overall(), peers)


def drawn(seed, peers):
    """3 to 60 regions and 4 to 60 months of counts that may be sparse, overdispersed, falling or partly missing."""
    for draw in range(5):
        rng = np.random.default_rng([seed, 3, draw])
        regions, months, mean = np.exp(rng.uniform(np.log([3, 4, 0.5]), np.log([61, 61, 500])))
        shape, month = (int(regions), int(months)), np.arange(int(months))
        treated = min(rng.choice([1, 2, 3, shape[0] // 2, shape[0] - 1]), shape[0] - 1)
        dates = rng.integers(max(shape[1] // 4, 2), 4 * shape[1] // 5 + 1, treated if rng.random() < 0.7 else 1)
        policy = month >= np.r_[np.resize(dates, treated), np.full(shape[0] - treated, shape[1])][:, None]
        logs = lfilter([rng.uniform(0.01, 0.06)], [1, -rng.choice([0, 0.6, 1])], rng.normal(size=shape))
        logs += rng.uniform(0, 0.5) * np.sin(month * np.pi / 6 + rng.uniform(0, 7)) - rng.integers(2) * month / months
        effect, dispersion = rng.choice([0, -0.3, -1]), rng.choice([0.001, 0.1, 0.4, 0.8]) ** 2
        logs += effect * policy + rng.normal(0, rng.choice([0.3, 1.2]), (shape[0], 1))
        cases = rng.poisson(mean * np.exp(logs) * rng.gamma(1 / dispersion, dispersion, shape))
        cases = np.where(rng.random(shape) < 0.1 * (rng.random() < 0.25), np.nan, cases)
        name = f"{'one' if treated == 1 else 'several'} treated, {'under' if mean < 10 else 'over'} 10 cases"
        with suppress(ec.EpicausalError):
            yield name, "epicausal", effect, *overall(monthly(policy=policy, cases=cases))


def compared(name, panel, truth, peers):
    found = {"epicausal": overall(panel)}
    if peers:
        from programmes_peers import two_stage, two_way

        found |= {"did2s": two_stage(panel), "two-way": two_way(panel)}
    return [(name, method, truth, *each) for method, each in found.items()]


def rollouts(seed, peers):
    for name, settings in ROLLOUTS.items():
        made = simulate_rollout(seed, **settings)
        yield from compared(name, made.panel, made.overall(), peers)


def planted(seed, peers):
    """Three years of one age group, whose common causes stand for regions. The effect builds up over a year."""
    rng = np.random.default_rng(seed)
    table = causes(rng.integers(9)).iloc[rng.integers(97) :][:36]
    table = table.loc[:, table.mean() > 100]
    regions = table.shape[1]
    for name, treated in (("staggered", 2 * regions // 3), ("two controls", regions - 2), ("one treated", 1)):
        start = rng.permutation(np.r_[rng.choice([12, 18, 24, 30], treated), np.full(regions - treated, 36)])
        since = np.arange(36) - start[:, None]
        effect = -0.3 * np.clip((since + 1) / 12, 0, 1)
        coords = {"region": table.columns.to_numpy(str), "time": table.index.to_numpy()}
        columns = {"policy": 1.0 * (since >= 0), "cases": thinned(table.to_numpy().T, effect, rng)}
        panel = xr.Dataset({column: (list(coords), values) for column, values in columns.items()}, coords)
        yield from compared(name, panel, effect[since >= 0].mean(), peers)


def scores(runs):
    error = runs["estimate"] - runs["truth"]
    found = {
        "runs": len(runs),
        "truth": runs["truth"].mean(),
        "bias": error.mean(),
        "median error": error.abs().median(),
        "rmse": np.sqrt((error**2).mean()),
        "half-width": ((runs["upper"] - runs["lower"]) / 2).median(),
        "coverage": runs["truth"].between(runs["lower"], runs["upper"])[runs["lower"].notna()].mean(),
        "withheld": runs["lower"].isna().mean(),
        "finds a fall": (runs["upper"] < 0).mean(),
        "led to": runs["led to"].astype(float).mean(),
    }
    return pd.Series(found)


def studies():
    os.environ.setdefault("EPICAUSAL_DATA", str(DATA / "originals"))
    infants, oldest = {"regions": "0-2m,3-11m"}, {"regions": "80+y"}
    kansas = {"data": DATA / "studies/kansas_daily.csv.gz", "treatment": "mandate", "outcome": "new_cases"}
    schools = {"data": DATA / "studies/massachusetts_schools_weekly.csv", "treatment": "mask_lifted"}
    sicily = {"data": DATA / "studies/sicily.csv", "treatment": "smokban", "outcome": "aces", "population": "stdpop"}
    level = {"acts_on": "level", "weights": "population"}
    kansas_rate = {**kansas, **level, "phase_in": 3, "per": 100_000, "scale": "linear"}
    schools_rate = {**schools, **level, "outcome": "cases_per_1000", "scale": "linear"}
    runs = {
        "Sicily": sicily,
        "Sicily, a step": {**sicily, "course": "constant"},
        "Brazil, infants": {"data": "brazil-pcv", **infants, "phase_in": 24},
        "Brazil, infants, no controls": {"data": "brazil-pcv", **infants, "phase_in": 24, "controls": []},
        "Brazil, over-80s": {"data": "brazil-pcv", **oldest, "phase_in": 24},
        "Brazil, over-80s, no controls": {"data": "brazil-pcv", **oldest, "phase_in": 24, "controls": []},
        "Kansas": kansas,
        "Kansas, level": {**kansas, **level, "phase_in": 3},
        "Kansas, level of the rate": kansas_rate,
        "Kansas, the same from June": {**kansas_rate, "start": "2020-06-01"},
        "Massachusetts": schools,
        "Massachusetts, level": {**schools, **level},
        "Massachusetts, level, equal weights": {**schools, "acts_on": "level"},
        "Massachusetts, level of the rate": schools_rate,
        "Massachusetts, the same from February": {**schools_rate, "start": "2022-02-01"},
    }
    for name, options in runs.items():
        summary = ec.estimate(**{**ROLES, **options}).summary
        found = summary["overall" if summary["acts_on"] == "level" else "average"]
        figures = np.array([found[end] for end in ENDS], float)
        shown = "{:.3f} ({:.3f} to {:.3f})".format(*(np.exp(figures) if summary["scale"] == "log" else figures))
        failed = [check["name"] for check in summary["checks"] if check["status"] == "fail"]
        print(f"{name:38} {summary['acts_on']:7} {summary['scale']:7} {shown}; failed: {failed}")


def timed(job):
    seconds = []
    while len(seconds) < 3 and sum(seconds) < 3:
        started = time.process_time()
        job()
        seconds.append(time.process_time() - started)
    return f"{min(seconds):.2f} s"


def speed(peers):
    """Each design from a long table, at ten times its regions, periods and controls. Then both models on epidemics."""
    for regions, months, treated, controls in SIZES:
        frame = simulate_rollout(0, max(regions, 2), months, treated, 200).panel.isel(region=slice(regions))
        frame = frame.to_dataframe().reset_index()
        frame["policy"] = frame["policy"] if regions > 1 else 1.0 * (frame.index >= 2 * months // 3)
        others = pd.DataFrame(np.random.default_rng(0).poisson(200, (len(frame), controls))).add_prefix("other_")
        job = partial(overall, frame.join(others), controls=list(others))
        print(f"{regions} regions, {treated} treated, {months} months, {controls} controls: {timed(job)}", end="")
        if peers and treated > 1:
            from programmes_peers import two_stage_of, with_logs

            print(f"; did2s {timed(partial(two_stage_of, with_logs(frame)))}", end="")
        print(flush=True)
    for name, scenario in (
        ("one series", Scenario(states=1, weeks=120, rule="national")),
        ("3,100 regions", Scenario(states=3100, weeks=100, rule="staggered")),
    ):
        panel = simulate_epidemic(scenario, 0).panel
        # Small weekly panels fit both models for a check, so the series is taken as monthly.
        months = pd.date_range("2000", periods=panel.sizes["time"], freq="MS")
        panel = panel.assign_coords(time=months).drop_attrs(deep=False) if scenario.states == 1 else panel
        for acts_on in ("growth", "level"):
            print(name, acts_on, timed(partial(ec.estimate, panel, **ROLES, mediators=[], acts_on=acts_on)))


def main():
    scored = {part.__name__: part for part in (series, awkward, rollouts, trends, drawn, planted)}
    plain = {"studies": studies, "speed": lambda: speed(args.peers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*scored, *plain])
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--peers", action="store_true", help="needs the bench extra")
    args = parser.parse_args()
    for part in args.parts:
        print(f"\n{part}", flush=True)
        if part in plain:
            plain[part]()
            continue
        seeds = range(args.first_seed, args.first_seed + args.runs)
        rows = [row for seed in seeds for row in scored[part](seed, args.peers)]
        # Peers have no headline.
        runs = pd.DataFrame(dict(zip(("case", "method", "truth", *ENDS, "led to"), row, strict=False)) for row in rows)
        print(runs.groupby(["case", "method"], sort=False).apply(scores).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
