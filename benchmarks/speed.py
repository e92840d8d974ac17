"""Time and memory of every feature, through the library and the command, and the peers on the same data.

python benchmarks/speed.py [peers] [sizes] [growth] [variables] [--seed N]

`peers` and `variables` need the bench extra. Library times are the best of a few calls after a warm-up.
A command runs once.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from peers import LAGS, with_lags

import epicausal as ec
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario

SIZES = ((20, 20), (50, 40), (401, 20), (185, 152), (3100, 150))
MEMORY = 20 * 2**30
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


def frame_of(regions, weeks, seed, measures=1):
    scenario = Scenario(states=regions, weeks=weeks, companions=(-0.02,) * (measures - 1))
    return simulate_epidemic(scenario, seed).panel.to_dataframe().reset_index()


def peer_rows(frame):
    return with_lags(frame).assign(week=lambda each: each["time"].rank(method="dense").astype(int))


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


def week_by_week(rows, others=()):
    """One regression: each measure's effect in each week, with four lags, two-way effects and clustered errors."""
    import pyfixest

    lags = [*(f"y{lag}" for lag in range(LAGS)), *(f"a{lag}" for lag in range(1, LAGS))]
    terms = " + ".join([*(f"i(week, {name})" for name in ("a0", *others)), *lags])
    with warnings.catch_warnings(action="ignore"):
        return pyfixest.feols(f"y ~ {terms} | region + week", rows, vcov={"CRV1": "region"})


def peers(seed):
    for regions, weeks in SIZES:
        frame = frame_of(regions, weeks, seed)
        ours, theirs = seconds(CALLS["estimate"], frame), seconds(week_by_week, peer_rows(frame))
        print(f"{regions} x {weeks}: estimate {ours:.2f} s, pyfixest {theirs:.2f} s, {theirs / ours:.1f}x", flush=True)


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


def joint(rows, others):
    """In a process of its own, so that the peer fails, and not the machine, if it needs more than `MEMORY`."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    week_by_week(rows[rows["week"] < 10], others)
    return seconds(week_by_week, rows, others, repeats=1)


def variables(seed):
    """Many measures, and many mediators."""
    for regions in (310, 3100):
        frame = frame_of(regions, 150, seed, measures=8)
        others = list(frame.filter(like="measure"))
        ours = seconds(partial(ec.estimate, frame, **{**ROLES, "treatment": ["policy", *others]}), repeats=2)
        with ProcessPoolExecutor(1) as process:
            try:
                theirs = f"{process.submit(joint, peer_rows(frame), others).result():.1f} s"
            except MemoryError, BrokenProcessPool:
                theirs = "out of memory"
        frame.to_csv("data.csv", index=False)
        flags = " ".join(f"--treatment {name}" for name in others)
        whole, peak = command(f"estimate data.csv {FLAGS['estimate']} {flags}")
        print(
            f"eight measures, {regions} x 150: {ours:.2f} s, command {whole:.1f} s, {peak:.0f} MiB; pyfixest {theirs}"
        )

    frame, rng = frame_of(50, 150, seed), np.random.default_rng(seed)
    names = [f"m{number}" for number in range(12)]
    frame = frame.assign(**{name: frame["mobility"] + 5 * rng.laplace(size=len(frame)) for name in names})
    frame.to_csv("data.csv", index=False)
    for count, lags in ((3, 3), (12, 3), (4, 26)):
        ours = seconds(partial(ec.estimate, frame, **{**ROLES, "mediators": names[:count]}, lags=lags), repeats=2)
        flags = " ".join(f"--mediator {name}" for name in names[:count])
        whole, peak = command(f"estimate data.csv --treatment policy --outcome cases --lags {lags} {flags}")
        print(f"{count} mediators, {lags} lags, 50 x 150: {ours:.2f} s, command {whole:.1f} s, {peak:.0f} MiB")


def main():
    parts = {"peers": peers, "sizes": sizes, "growth": growth, "variables": variables}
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
