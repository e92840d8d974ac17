"""Whether another measure changed along with the policy, and may share the credit."""

from functools import reduce

import numpy as np
import pandas as pd

from epicausal.arrays import Floats, Mask
from epicausal.effects.checks.charts import Bars
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review
from epicausal.model.design import levels
from epicausal.model.series.absorb import within
from epicausal.model.series.steps import zeroed

CONCURRENT = Definition(
    "concurrent",
    "Did something else change too?",
    Bars(
        "How often other measures changed with the policy. Red: they may share the credit",
        axis="Share of the policy's changes that it accompanied",
        rows="column",
        share="switches shared",
        flagged="tied",
    ),
)
# Changes this many weeks apart count as simultaneous.
NEARBY = 2
# A column is a policy if it holds still in most periods.
MOST_MOVING = 0.4
# Two measures are tied if they share this part of the changes that chance would not, or correlate so strongly.
COINCIDING, COLLINEAR = 0.5, 0.8


def run(review: Review) -> Check:
    """A measure that is in the model, as a treatment or a covariate, is allowed for, and so is not looked at."""
    if not (policies := review.once(_other_policies)):
        return CONCURRENT.skipped("The data hold no policy outside the model, so none could be ruled out.")
    treatment, rows = levels(review.finding.treatment), []
    own, moves = _variation(review, treatment), _moves(treatment)
    for name, (near, variation) in policies.items():
        share, correlation = moves[near].sum() / moves.sum(), float(np.vdot(own, variation))
        rows.append((name, share, correlation, are_tied(share, near.mean(), correlation)))
    table = pd.DataFrame(rows, columns=["column", "switches shared", "correlation", "tied"])
    sentence = (
        f"{names} changed within {NEARBY * review.study.stride} {review.period}s of the policy, or along with it, "
        "and may share the credit. Name each as a treatment too, to tell them apart."
        if (names := tied_names(table))
        else "No other policy in the data shares most of its changes, beyond what chance would give."
    )
    return CONCURRENT.judged(bool(names), sentence, table, "other measures changed at the same time")


def near_a_change(moving: Mask, periods: int) -> Mask:
    """The (region, period) cells within so many `periods` of one that is `moving`."""
    padded = np.pad(moving, ((0, 0), (periods, periods)))
    return reduce(np.logical_or, (padded[:, shift:][:, : moving.shape[1]] for shift in range(2 * periods + 1)))


def are_tied(share: float, chance: float, correlation: float) -> bool:
    """`share` of the policy's changes come near the other measure's, where `chance` would by accident."""
    return bool((share - chance > COINCIDING * (1 - chance) and chance < 1) or abs(correlation) > COLLINEAR)


def tied_names(table: pd.DataFrame) -> str:
    """The measures that are tied to the policy, from the closest."""
    tied = table[table["tied"]].sort_values("switches shared", ascending=False, kind="stable")["column"].tolist()
    return ", ".join(f"'{name}'" for name in tied[:3]) + (f" and {len(tied) - 3} more" if len(tied) > 3 else "")


def _other_policies(review: Review) -> dict[str, tuple[Mask, Floats]]:
    """For each, the cells near its changes, and its variation."""
    found = {}
    for name, values in sorted(review.other_policies.items()):
        moving = _moves(scaled := levels(values)) > 0
        if 0 < moving.mean() < MOST_MOVING:
            found[name] = near_a_change(moving, NEARBY * review.study.stride), _variation(review, scaled)
    return found


def _variation(review: Review, values: Floats) -> Floats:
    """What the design leaves of `values`, scaled to length one."""
    left = within(values) if review.finding.system.design.week_effects else zeroed(values - np.nanmean(values))
    return left / max(float(np.linalg.norm(left)), 1e-6)


def _moves(values: Floats) -> Floats:
    return zeroed(np.abs(np.diff(values)))
