"""One treated region against a synthetic control made of the others, with each of them as a placebo."""

from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.fit.level.algebra import centred, ratio, root
from epicausal.fit.level.curve import Curve, event_study
from epicausal.fit.level.one_series.noise import VAGUE
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.staggered import borrowed
from epicausal.fit.level.staggered.first_stage import first_stage
from epicausal.model.series.grouped import sum_by

# The sensitivity of these two is in docs/benchmarks-programmes.md.
# Placebos give the interval if there are this many, and otherwise the noise model does.
FEWEST_PLACEBOS = 7
# The noise model may count as this many donors, beside the real ones. The best for the placebos is taken.
STRENGTHS = (3.0, 10.0, 30.0, 100.0, 1000.0)


@dataclass(frozen=True)
class _Forecast:
    gaps: Floats  # (ahead,) the treated region less its synthetic control
    covariance: Floats  # (ahead, ahead)
    weights: Floats  # (donor,)
    placebo_error: float


def fit_synthetic(programme: Programme) -> Curve:
    """Fit a programme in which one cluster is treated, all of it at once."""
    cells, stage = programme.imputable, first_stage(programme)
    values, gaps, slopes, weights = stage.values, stage.gaps, stage.slopes, stage.weights
    clusters = np.arange(len(cells)) if programme.clusters is None else programme.clusters
    total = sum_by(weights, clusters)
    series, known = ratio(sum_by(weights * gaps, clusters), total), total > 0
    own = clusters[cells.any(axis=1).argmax()]
    dose = ratio(sum_by(weights * np.nan_to_num(programme.dose), clusters), total)[own]
    treated, since = cells.sum(axis=0) > 0, programme.since[cells.sum(axis=1).argmax()]
    before = known[own] & ~treated
    donors = (np.arange(len(series)) != own) & (known & before).any(axis=1)
    known[own] = before

    sizes = borrowed.scales(series, known & before, borrowed.bulk(programme, clusters))
    rows = donors | (np.arange(len(series)) == own)
    typical, freedom = borrowed.modelled(
        borrowed.contrasts(series[rows], known[rows], sizes[rows]), len(dose), programme.year
    )
    pool = _completed(centred(series[donors], known[donors] & before), known[donors], typical)
    target = centred(series[own], before)
    enough = donors.sum() >= FEWEST_PLACEBOS

    def forecast(past: Mask, ahead: Mask, strength: float) -> _Forecast:
        return _forecast(target, pool, sizes[own], sizes[donors], typical, past, ahead, strength, enough)

    tried = {strength: forecast(before, treated, strength) for strength in (STRENGTHS if enough else STRENGTHS[1:2])}
    strength = min(tried, key=lambda each: tried[each].placebo_error)
    found = tried[strength]

    settled = treated & (since >= programme.phase_in)
    mass = np.abs(dose) * settled * total[own]
    mass /= mass.sum()
    thinning = (weights**2 * stage.thinning).sum(axis=0)[treated] / total[own, treated] ** 2
    spread = root(found.covariance + np.diag(thinning))
    effect, deviations = np.zeros(len(dose)), np.zeros((len(spread), len(dose)))
    effect[treated], deviations[:, treated] = found.gaps / dose[treated], spread / dose[treated]

    history = np.flatnonzero(before & (since < 0))
    held_out = np.isin(np.arange(len(dose)), history[len(history) - min(len(history) // 2, 12) :])
    leads = np.zeros(0), np.zeros(0), np.zeros((0, 0))
    if held_out.any():
        earlier = forecast(before & (since < 0) & ~held_out, held_out, strength)
        leads = since[held_out], earlier.gaps, root(earlier.covariance)
    events = event_study(since, dose * treated, effect, deviations, leads)

    shares = np.zeros(len(series))
    shares[donors] = found.weights
    path = np.where(before, centred(target - found.weights @ pool, before), np.nan)
    path[treated] = found.gaps
    if programme.constant:
        effect, deviations = (effect @ mass) * treated, np.outer(deviations @ mass, treated)
    return Curve(
        effect=np.where(treated, effect, np.nan),
        slopes=slopes,
        deviations=np.hstack([deviations, np.zeros((len(deviations), len(slopes)))]),
        freedom=float(donors.sum() - 1) if enough else freedom,
        mass=mass,
        used=(cells | programme.untreated) & rows[clusters, None],
        clusters=clusters,
        errors_from="placebos" if enough else "periods",
        events=replace(events, regions=events.regions * cells.any(axis=1).sum()),
        donors=(shares / np.bincount(clusters))[clusters],
        gaps=np.where((clusters == own)[:, None] & programme.seen, path, np.nan),
        predicted=np.where((clusters == own)[:, None] & programme.seen, values - gaps + series[own] - path, np.nan),
    )


def _forecast(
    target: Floats,
    pool: Floats,
    size: float,
    sizes: Floats,
    typical: Floats,
    past: Mask,
    ahead: Mask,
    strength: float,
    placebos: bool,
) -> _Forecast:
    """Ridge regression of the donors' later periods on their earlier ones, shrunk toward the noise model's forecast.

    It equals a ridge regression of the treated region on the donors, with weights that sum to one.
    """
    shares = sizes**-2 / (sizes**-2).sum()
    middle = shares @ pool
    paths = centred(pool - middle, past) / sizes[:, None]
    apart = centred(target - middle, past)
    scatter = strength * (typical + VAGUE**2 * typical[0, 0]) + paths.T @ paths
    solved = np.linalg.solve(scatter[np.ix_(past, past)], np.column_stack([apart[past], paths[:, past].T]))
    cross = scatter[np.ix_(ahead, past)]
    leverage = np.minimum((paths[:, past] * solved[:, 1:].T).sum(axis=1) + shares, 0.999)
    errors = (paths[:, ahead] - (cross @ solved[:, 1:]).T) / (1 - leverage[:, None])
    if placebos:
        covariance = size**2 * errors.T @ errors / len(errors)
    else:
        step = np.zeros((ahead.sum(), len(past)))
        step[:, ahead], step[:, past] = np.eye(ahead.sum()), -np.linalg.solve(scatter[np.ix_(past, past)], cross.T).T
        left = step @ typical @ step.T
        covariance = left * (size**2 + 1 / (sizes**-2).sum()) * (1 + (leverage - shares).mean())
    tilt = paths[:, past] @ solved[:, 0] / sizes
    return _Forecast(
        apart[ahead] - cross @ solved[:, 0], covariance, tilt + shares * (1 - tilt.sum()), float((errors**2).mean())
    )


def _completed(series: Floats, known: Mask, typical: Floats) -> Floats:
    """Fill each row's gaps with their expected values under the noise model."""
    series, covariance = series.copy(), typical + VAGUE**2 * typical[0, 0]
    for row in np.flatnonzero(~known.all(axis=1)):
        seen = known[row]
        series[row, ~seen] = covariance[np.ix_(~seen, seen)] @ np.linalg.solve(
            covariance[np.ix_(seen, seen)], series[row, seen]
        )
    return series
