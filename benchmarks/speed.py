"""Time and memory of every feature, through the library and the command, and the peers on the same data.

python benchmarks/speed.py [peers] [sizes] [growth] [--seed N]

`peers` needs the bench extra. Library times are the best of a few calls after a warm-up; a command runs once.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd
from peers import LAGS, with_lags

import epicausal as ec
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario

SIZES = ((20, 20), (50, 40), (401, 20), (185, 152), (3100, 150))
ROLES = {"treatment": "policy", "outcome": "cases", "mediators": ["mobility"]}
FLAGS = {
    "estimate": "--treatment policy --outcome cases --mediator mobility",
    "forecast": "--outcome cases",
    "discover": "",
}
CALLS = {
    "estimate": lambda data: ec.estimate(data, **ROLES),
    "forecast": lambda data: ec.forecast(data, outcome="cases"),
    "discover": lambda data: ec.discover(data),
}


def frame_of(regions, weeks, seed):
    return simulate_epidemic(Scenario(states=regions, weeks=weeks), seed).panel.to_dataframe().reset_index()


def seconds(task, *arguments, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        task(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def command(line):
    """Seconds and peak MiB. A small process in between keeps this process's own memory out of the figure."""
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, capture_output=True);"
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    start = time.perf_counter()
    words = [sys.executable, "-S", "-c", measure, Path(sys.executable).with_name("epicausal"), *line.split()]
    peak = int(subprocess.run(words, check=True, capture_output=True).stdout)
    return time.perf_counter() - start, peak / 1024


def week_by_week(rows):
    """One regression: the policy's effect in each week, with four lags, two-way effects and clustered errors."""
    import pyfixest

    lags = [*(f"y{lag}" for lag in range(LAGS)), *(f"a{lag}" for lag in range(1, LAGS))]
    with warnings.catch_warnings(action="ignore"):
        return pyfixest.feols(f"y ~ i(week, a0) + {' + '.join(lags)} | region + week", rows, vcov={"CRV1": "region"})


def peers(seed):
    from forecasting import speed as forecast_speed

    for regions, weeks in SIZES:
        frame = frame_of(regions, weeks, seed)
        rows = with_lags(frame).assign(week=lambda each: each["time"].rank(method="dense").astype(int))
        ours, theirs = seconds(CALLS["estimate"], frame), seconds(week_by_week, rows)
        print(f"{regions} x {weeks}: estimate {ours:.2f} s, pyfixest {theirs:.2f} s, {theirs / ours:.1f}x", flush=True)
    forecast_speed(None)


def measure(sizes, seed, repeats, reports):
    for call in CALLS.values():
        call(frame_of(20, 20, seed))
    table = {}
    for regions, weeks in sizes:
        frame, row = frame_of(regions, weeks, seed), {}
        frame.to_csv("data.csv", index=False)
        for name, call in CALLS.items():
            try:
                row[name, "library s"] = seconds(call, frame, repeats=repeats)
            except ec.EpicausalError as refusal:
                print(f"{name} at {regions} x {weeks}: {refusal}")
                continue
            row[name, "command s"], row[name, "MiB"] = command(f"{name} data.csv {FLAGS[name]}")
        if reports:
            results = [CALLS[name](frame) for name in ("estimate", "forecast")]
            for result in results:
                result.write("out")
            row["report", "library s"] = seconds(ec.report, results, repeats=1)
            row["report", "command s"], row["report", "MiB"] = command("report out")
        table[f"{regions} x {weeks}"] = row
    print(pd.DataFrame(table).round(2).to_string(), flush=True)


def sizes(seed):
    print(f"--help: {min(command('--help')[0] for _ in range(5)):.2f} s")
    measure(SIZES, seed, repeats=2, reports=True)


def growth(seed):
    measure([(31_000, 150), (3100, 1500)], seed, repeats=1, reports=False)


def main():
    parts = {"peers": peers, "sizes": sizes, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in args.parts:
            parts[part](args.seed)


if __name__ == "__main__":
    main()
