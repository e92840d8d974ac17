"""Whether the outcome moved before the policy did, where it can have had no effect."""

import numpy as np
import pandas as pd

from epicausal.arrays import Floats
from epicausal.effects.checks.charts import Forest
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review
from epicausal.effects.uncertain import Uncertain
from epicausal.model.terms.policy import LEADS, lead_name
from epicausal.panel.log import counted

EARLY_MOVEMENT = Definition(
    "leads",
    "Did the outcome move before the policy?",
    Forest(
        "The outcome's movement before the policy changed",
        axis="Change before the policy, with 95% interval",
        rows=lambda table, period: [f"{counted(count, period)} before" for count in table["periods before"]],
    ),
)
SAME_WAY = "the outcome moved before the policy did"
# The caveat of an earlier movement that cannot have made the effect, and so leaves it its size.
OTHER_WAY = "a movement from before the policy may hide part of its effect"
# Leads matter where they pass a two-sided test at this level, and exceed this share of the effect, and its error.
LEAD_CHANCE, LEAD_SHARE = 0.005, 0.1


def run(review: Review) -> Check:
    """A policy that reacts to the outcome has leads against its effect. Only leads along the effect are a fault."""
    finding, average, assembly = review.finding, review.average, review.finding.assembly
    # Counts that fall ahead of a policy can also hide its effect, as when its date is recorded late.
    direction = average.sign or -(review.study.scale == "log")
    if direction == 0:
        return EARLY_MOVEMENT.skipped("There is no clear effect that an earlier trend could explain.")
    posterior = finding.system.outcome.posterior
    keys = [lead_name(name, lead) for name in finding.raised for lead in range(1, LEADS + 1)]
    places = [posterior.slices[key].start for key in keys]
    information = np.diag(posterior.likelihood.information)[places]
    if not information.reshape(-1, LEADS).any(axis=0).all():
        return EARLY_MOVEMENT.skipped("The series is too short to test the periods before the policy.")
    spreads = [finding.system.outcome.equation.term(key).prior for key in keys]
    freed = posterior.with_priors({key: (np.zeros(1), np.array([[sd]])) for key, sd in zip(keys, spreads, strict=True)})
    deviations = np.vstack([freed.jackknife(), freed.pull]) if assembly.jackknife else freed.modelled()
    each = Uncertain(freed.mean, deviations, assembly.freedom, assembly.jackknife)[places]
    each = each.linear(lambda values: values.reshape(*values.shape[:-1], -1, LEADS).sum(axis=-2))
    # Further back, the policy's reaction can cancel a movement just before it, so each running total is looked at.
    totals = each.linear(lambda values: values.cumsum(axis=-1))
    least = max(LEAD_SHARE * abs(average.estimate), average.error)
    bars: Floats = np.maximum(totals.quantile(1 - LEAD_CHANCE / 2) * totals.error, least)
    clear = [(total > bar) - (total < -bar) for total, bar in zip(totals.estimate.tolist(), bars.tolist(), strict=True)]
    # A movement that runs into the policy shows in the last period before it. One that ends earlier is no part of it.
    early = direction in clear and each[0].sign == direction
    together = direction if early else -direction * (clear[-1] == -direction)
    table = pd.DataFrame(dict(zip(("estimate", "lower", "upper"), each.interval(), strict=True)))
    table.insert(0, "periods before", review.study.stride * np.arange(1, LEADS + 1))
    sentence = {
        direction: f"The outcome was already {'falling' if direction < 0 else 'rising'} before the policy rose, "
        "beyond what its history explains.",
        0: f"The outcome showed no clear movement in the {LEADS * review.study.stride} {review.period}s before the "
        "policy changed.",
        -direction: f"The outcome was {'rising' if direction < 0 else 'falling'} before the policy rose, "
        "as when a policy reacts to it. The model allows for that.",
    }[together]
    return EARLY_MOVEMENT.judged(together == direction, sentence, table, SAME_WAY)
