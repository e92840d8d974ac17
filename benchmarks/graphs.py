"""Graph recovery on the basis-VAE and DYNAMO papers' generators, beside their figures and the peers'.

python benchmarks/graphs.py [paper] [distortion] [dynamo] [nonlinear] [sensitivity] [peers] [--seeds 30] [--first 1000]
"""

import argparse
import time
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import epicausal as ec
from epicausal.fit.constraints import acyclic_part
from epicausal.fit.scores import intervention_distance, score_graphs
from epicausal.simulate import papers

# The authors' saved estimates, rescored; for p=8 and p=10, their Table 5.
PUBLISHED = pd.DataFrame(
    [
        ("S1F1", 0.0036, 0.003, 1.00, 0.007, np.nan),
        ("S1F2", 0.0071, 0.0, 0.943, 0.057, np.nan),
        ("S2", 0.0767, 0.119, 0.851, 1.12, np.nan),
        ("SVAR F1", 0.0190, 0.133, 0.977, 0.317, 2.20),
        ("SVAR F2", 0.0173, 0.135, 0.973, 0.293, 1.93),
        ("m=1", 0.0290, 0.010, 0.935, 0.075, np.nan),
        ("p=8", 0.04, 0.0, 0.99, 0.02, np.nan),
        ("p=10", 0.10, 0.01, 0.99, 0.04, np.nan),
    ],
    columns=["case", "MSE", "FDR", "TPR", "SHD", "SHD W"],
).set_index("case")
CUT = 0.2
SIZES = (5, 10, 20)
SID_EVERY = 50
# Each of the search's constants, and two other values for it.
CONSTANTS = {
    "discovery.search.parents.TERM_PENALTY": (2.0, 4.5),
    "discovery.search.size.FULL": (0.5, 0.9),
    "discovery.search.size.INTERCEPT_PENALTY": (1.0, 3.0),
    "discovery.search.noise.ENTRY_PENALTY": (6.0, 24.0),
    "discovery.search.noise.STRETCH_PENALTY": (1.5, 6.0),
    "discovery.search.order.MARGIN": (4.0, 16.0),
    "discovery.search.order.NOISE_MARGIN": (1.5, 6.0),
    "discovery.search.reversals.MARGINS": (1.0, 4.0),
    "discovery.edges.CLEAR": (1.5, 2.5),
    "discovery.edges.PEAK": (2.5, 4.0),
    "fit.svar.design_effects.MOST_LEADS": (4, 16),
}


def timed(fit, *arguments, **options):
    start = time.process_time()
    return fit(*arguments, **options), time.process_time() - start


def weights_of(graph, truth):
    """`graph`'s (time, 2, cause, effect) weights at lags 0 and 1 and the true times. What it lacks counts as zero."""
    labels = {"time": truth.times, "cause": list(truth.names), "effect": list(truth.names)}
    lagged = graph.W.reindex(lag=[1], **labels).squeeze("lag")
    return np.nan_to_num(np.stack([graph.B.reindex(labels), lagged], axis=1))


def total_effect(panel, method, **options):
    mediators = [name for name in panel if name.startswith("M")]
    result = ec.estimate(panel, treatment="A", outcome="Y", mediators=mediators, method=method, **options)
    return result, result.to_frame().query("horizon == 0 and component == 'total'").set_index("time")


def covered(effect, truth):
    """Among the periods that have an estimate."""
    return ((effect["lower"] <= truth) & (truth <= effect["upper"]))[effect["estimate"].notna()].mean()


def paper_run(name, method, seed):
    """The paper's metrics for `discover`: entries under 0.2 are cut, and MSE is that of one edge."""
    case = papers.basis_vae_case(name, seed)
    found, seconds = timed(ec.discover, case.panel, treatment="A", outcome="Y", method=method)
    ours, true = weights_of(found, case.truth), weights_of(case.truth, case.truth)
    same, lagged = (score_graphs(abs(ours[:, lag]) >= CUT, abs(true[:, lag]) >= CUT, lag) for lag in (0, 1))
    error = np.mean((ours - true)[:, 0, 0, 3 if name == "S2" else -1] ** 2)
    return {"MSE": error, "FDR": same.fdr, "TPR": same.tpr, "SHD": same.shd, "SHD W": lagged.shd, "seconds": seconds}


def paper_estimate(name, method, seed):
    case = papers.basis_vae_case(name, seed)
    (result, effect), seconds = timed(total_effect, case.panel, method, lags=case.truth.lags)
    error = (weights_of(result.graph, case.truth)[:, 0] - case.truth.B).sel(
        cause="A", effect="M3" if name == "S2" else "Y"
    )
    truth = case.truth.B.sel(cause="A", effect="Y", time=effect.index).values
    return {"MSE": float((error**2).mean()), "coverage": covered(effect, truth), "seconds": seconds}


def distortion_run(name, method, seed):
    panel, truth = papers.distorted(name, seed)
    (_, effect), seconds = timed(total_effect, panel, method, lags=1, delay=0, scale="linear")
    truth = truth.sel(time=effect.index).values
    return {"MSE": ((effect["estimate"] - truth) ** 2).mean(), "coverage": covered(effect, truth), "seconds": seconds}


def mean_of(run, seeds):
    return {"seeds": len(seeds), **pd.DataFrame(map(run, seeds)).mean()}


def paper(seeds):
    for name in papers.CASES:
        yield (name, "authors"), {"seeds": 30, **PUBLISHED.loc[name]}
        for method in ("basis", "vae"):
            yield (name, f"discover {method}"), mean_of(partial(paper_run, name, method), seeds)
        for method, some in (("basis", seeds), ("vae", seeds[:5])):
            yield (name, f"estimate {method}"), mean_of(partial(paper_estimate, name, method), some)


def distortion(seeds):
    for name in papers.DISTORTIONS:
        for method in ("basis", "vae"):
            yield (name, method), mean_of(partial(distortion_run, name, method), seeds)


def discovered(case, seed, other_units=False, **options):
    """Which edges DYNAMO finds, and whether each same-period one is settled."""
    units = 10 ** np.random.default_rng(seed).uniform(-3, 3, len(case.truth.names)) if other_units else 1.0
    panel = (case.panel.to_dataarray().transpose(..., "variable") * units).to_dataset("variable")
    found = ec.discover(panel, method="dynamo", lags=1, **options)
    return weights_of(found, case.truth) != 0, found.settled.values


def empty(case, seed):
    return np.zeros(case.truth.weights.shape, dtype=bool), False


def along_the_path(generate, find, seeds):
    """Scores over every period and seed. `reversed` is the share of settled edges that point the wrong way."""
    cases = [generate(seed) for seed in seeds]
    runs = [timed(find, case, seed) for case, seed in zip(cases, seeds, strict=True)]
    truth, found = np.array([case.truth.weights != 0 for case in cases]), np.array([run[0][0] for run in runs])
    settled = np.array([edges[:, 0] & sure for (edges, sure), _ in runs])
    same, lagged = (score_graphs(found[:, :, lag], truth[:, :, lag], lag) for lag in (0, 1))
    sampled = (each[:, SID_EVERY // 2 :: SID_EVERY, 0].reshape(-1, *truth.shape[3:]) for each in (found, truth))
    return {
        "seeds": len(seeds),
        **{"F1 B": same.f1, "F1 W": lagged.f1, "SHD B": same.shd, "SHD W": lagged.shd},
        "SID": np.mean(
            [intervention_distance(acyclic_part(ours * 1.0), true) for ours, true in zip(*sampled, strict=True)]
        ),
        "reversed": (settled & truth[:, :, 0].swapaxes(-1, -2)).sum() / settled.sum() if settled.any() else np.nan,
        "seconds": np.mean([seconds for _, seconds in runs]),
    }


def dynamo(seeds):
    for size in SIZES:
        methods = {
            "empty graph": (empty, seeds),
            "equal variances": (partial(discovered, equal_variances=True), seeds),
            "default, other units": (partial(discovered, other_units=True), seeds),
            "lagrangian, equal variances": (
                partial(discovered, equal_variances=True, solver="lagrangian"),
                seeds[: 20 // size],
            ),
        }
        for name, (find, some) in methods.items():
            yield (size, name), along_the_path(partial(papers.dynamo_linear, size), find, some)


def nonlinear(seeds):
    for link, some in ((papers.wave_link, seeds[:10]), (papers.monotone_link, seeds[:3])):
        for name, find in {
            "empty graph": empty,
            "linear": discovered,
            "nonlinear": partial(discovered, nonlinear=True),
        }.items():
            yield (link.__name__, name), along_the_path(partial(papers.dynamo_nonlinear, 5, link=link), find, some)


def sensitivity(seeds):
    scores = partial(along_the_path, partial(papers.dynamo_linear, 5), discovered, seeds[:10])
    yield ("defaults", ""), scores()
    for name, values in CONSTANTS.items():
        for value in values:
            with patch(f"epicausal.{name}", value):
                yield (name, value), scores()


def peers(seeds):
    from graphs_peers import pcmci, varlingam, windowed

    for size in SIZES:
        for name, fit in {"PCMCI+": pcmci, "VARLiNGAM": varlingam}.items():
            scores = along_the_path(partial(papers.dynamo_linear, size), partial(windowed, fit), seeds[: 20 // size])
            yield (size, f"{name}, windows"), scores


def main():
    parts = {part.__name__: part for part in (paper, distortion, dynamo, nonlinear, sensitivity, peers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first", type=int, default=1000)
    options = parser.parse_args()
    for name in options.parts:
        with threadpool_limits(1):
            table = pd.DataFrame.from_dict(
                dict(parts[name](range(options.first, options.first + options.seeds))), "index"
            )
        print(f"\n{name}\n{table.to_string(float_format='{:.3g}'.format, na_rep='')}", flush=True)


if __name__ == "__main__":
    main()
