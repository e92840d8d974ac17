"""ModePlait's own benchmarks, shift flags, and the cost of an update.

python benchmarks/forecasting_streams.py [--data ../shared/data] [paper] [graphs] [shifts] [update]
"""

import argparse
import pickle
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import epicausal as ec
from epicausal.simulate.streams import graph_stream, shifting_counts

LEADS = np.array([6, 11, 16])  # the paper's horizons 5, 10 and 15 are really one step longer
# RMSE of the authors' code (github.com/C-Naoki/ModePlait) on the same streams, under their protocol.
REFERENCE = {
    "covid": (0.681, 0.819, 0.960),
    "web_search": (0.609, 0.647, 0.692),
    "chicken_dance": (0.355, 0.511, 0.653),
    "exercise": (0.309, 0.501, 0.687),
    "synthetic": (0.722, 0.829, 0.924),
}
# Our synthetic stream is another draw than theirs, so their RMSE is rescaled by that of persistence on each.
THEIR_SYNTHETIC_PERSISTENCE = (0.481, 0.643, 0.775)
SEQUENCES = ((1, 2, 1), (1, 2, 3), (1, 2, 2, 1), (1, 2, 3, 4), (1, 2, 3, 2, 1))


def covid_days(folder):
    return pd.read_csv(folder / "streams/covid5.csv").pivot(index="date", columns="country", values="new_cases")


def paper_stream(folder, name):
    if name == "covid":
        return covid_days(folder).rolling(7).mean().dropna().to_numpy()
    if name == "synthetic":
        return pd.DataFrame(graph_stream(seed=42).values).rolling(50).mean().dropna().to_numpy()
    return pd.read_csv(folder / f"streams/{name}.csv.gz").to_numpy()


def rmse(values, forecasts):
    """By lead, on z-scores over the last two thirds. `forecasts` is (origins, variables, leads)."""
    targets = np.arange(len(values) // 3, len(values) - 1)
    errors = [forecasts[targets - lead, :, place] - values[targets] for place, lead in enumerate(LEADS)]
    return np.sqrt(np.mean((np.array(errors) / values.std(0)) ** 2, axis=(1, 2)))


def paper(folder):
    tables = {}
    for name, reference in REFERENCE.items():
        values = paper_stream(folder, name)
        scores = {"reference": np.array(reference), "persistence": rmse(values, values[..., None].repeat(3, -1))}
        if name == "synthetic":
            scores["reference"] *= scores["persistence"] / THEIR_SYNTHETIC_PERSISTENCE
        for method in ("modeplait", "combined"):
            stream = ec.Stream(values.shape[1], horizon=16, method=method, step="day" if name == "covid" else "week")
            scores[method] = rmse(values, np.array([stream.update(row).median[:, LEADS - 1] for row in values]))
        tables[name] = pd.DataFrame(scores, LEADS - 1).assign(regimes=len(stream.regimes))
    table = pd.concat(tables)
    print(table.round(3).to_string())
    for rival in ("reference", "persistence"):
        print(f"modeplait beats {rival} in {(table['modeplait'] < table[rival]).sum()} of {len(table)}")
    print(f"combined / reference, geometric mean: {np.exp(np.log(table['combined'] / table['reference']).mean()):.3f}")


def graphs(_folder, seeds=range(4)):
    from gadjid import shd, sid

    rows = []
    for sequence in SEQUENCES:
        for seed in seeds:
            truth = graph_stream(sequence, seed=10 * seed + SEQUENCES.index(sequence))
            stream = ec.Stream(5, horizon=1, method="modeplait")
            for time, values in enumerate(truth.values):
                regime = stream.update(values).regime
                if time >= len(truth.values) // 3 and time % 20 == 10:
                    edges = stream.edges.query(f"regime == {regime}")
                    found, true = np.zeros((5, 5), np.int8), (truth.graphs[truth.kinds[time]] != 0).astype(np.int8)
                    found[edges["cause"].astype(int), edges["effect"].astype(int)] = 1
                    distance = sid(true, found, edge_direction="from row to column")[1]
                    rows.append((str(sequence), shd(true, found)[1], distance, true.sum()))
    table = pd.DataFrame(rows, columns=["sequence", "SHD", "SID", "SHD of the empty graph"]).groupby("sequence").mean()
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(2).to_string())


def flagged(counts):
    """(weeks, regions), true where a flag is raised."""
    stream, raised = ec.Stream(counts.shape[1], horizon=1, method="modeplait"), np.zeros(counts.shape, bool)
    for row in counts:
        for shift in stream.update(row).shifts:
            raised[shift.time, int(shift.region)] = True
    return raised


def shifts(folder, regions=2000):
    for onset in (10, 20, 40):
        found = [
            flagged(shifting_counts(regions, onset + 3, onset, change, seed=onset))[onset:].any(0).mean()
            for change in (0.2, -0.2)
        ]
        print(f"flagged within 3 weeks, after {onset} steady weeks: {found[0]:.1%} of rises, {found[1]:.1%} of falls")
    steady = shifting_counts(regions, 40, 20, 0.0, seed=1)
    print(f"false flags in 100 region-weeks: {100 * flagged(steady).mean():.2f}")
    for name, factors in {"0": (0, 1), "x 0.5": (0.5, 1), "x 1.5": (1.5, 1), "x 3": (3, 1), "late": (0.2, 1.8)}.items():
        counts = steady.copy()
        counts[25:27] *= np.array(factors)[:, None]
        print(f"a week's report is {name}: {flagged(counts.round())[25:29].any(0).mean():.1%} flagged within 4 weeks")
    for step in ("week", "day"):
        flags = ec.forecast(folder / "streams/covid5.csv", outcome="new_cases", step=step).shifts
        surges = flags.query("time >= '2021-11-01' and growth_after > growth_before and growth_after > 0.35")
        firsts = surges.groupby("region")["time"].min().sort_values().dt.strftime("%Y-%m-%d")
        print(f"first flag from November 2021 of doubling within two weeks, by {step}: {firsts.to_dict()}")


def milliseconds(stream, rows):
    start = process_time()
    for row in rows:
        stream.update(row)
    return 1000 * (process_time() - start) / len(rows)


def update(folder, steps=100_000):
    values = graph_stream((1, 2, 3, 2, 4) * 4, seed=7).values
    milliseconds(ec.Stream(5), values[:100])  # loads the networks
    for method in ("combined", "modeplait"):
        covid = milliseconds(ec.Stream(5, method=method, step="day"), covid_days(folder).to_numpy())
        print(f"{method}: {milliseconds(ec.Stream(5, method=method), values):.2f} ms synthetic, {covid:.2f} ms covid")
    stream = ec.Stream(5)
    for done in range(len(values), steps + 1, len(values)):
        took = milliseconds(stream, values)
        print(f"to step {done}: {took:.2f} ms, {len(pickle.dumps(stream)) / 1e6:.2f} MB, {len(stream.regimes)} regimes")


def run(functions, description):
    """Run the parts named on the command line, or all, on one thread."""
    parts = {each.__name__: each for each in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.parts:
            print(f"\n== {name}")
            parts[name](arguments.data)


if __name__ == "__main__":
    run([paper, graphs, shifts, update], __doc__)
