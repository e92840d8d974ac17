"""What the sentences say of a level design, and of the choice between growth and level."""

from epicausal.panel.log import counted
from epicausal.reporting.labels import joined, name, outcome_of, policy_of
from epicausal.reporting.units import amount
from epicausal.summaries.estimate import Averted, LevelDesign, Summary


def acts_on(summary: Summary) -> list[str]:
    """Which kind of change was modelled, and why. Files from before there was a choice give no reason."""
    if not (reason := summary.acts_on_reason):
        return []
    return [f"The policy is taken to change the {summary.acts_on} of {outcome_of(summary)}, because {reason}."]


def when(summary: Summary, level: LevelDesign) -> str:
    """The periods that the overall effect covers: `over 24 months`."""
    period, left_out = summary.period, level.phase_in
    phase_in = f", after a phase-in of {counted(left_out, period)}" * bool(left_out)
    return f"over {counted(summary.average.periods, period)}{phase_in}"


def baseline(level: LevelDesign) -> str:
    """What one series is measured against."""
    controls = [f"{len(level.controls)} control series"] * bool(level.controls)
    return joined(["the earlier trend", *["seasons"] * level.seasons, *controls])


def kind(summary: Summary, level: LevelDesign) -> str:
    """The design, to follow `This is a`."""
    regions = summary.regions
    treated, grouped = (
        level.treated_regions,
        f" in {summary.clusters:,} clusters" * (summary.clusters < regions),
    )
    named = {
        "series": f"before-after comparison of {'one series' if regions == 1 else f'{regions:,} regions together'} "
        f"with {baseline(level)}",
        "synthetic": f"cross-region comparison of {counted(treated, 'treated region')} with a synthetic control made "
        f"of {counted(regions - treated, 'other')}",
        "imputation": f"cross-region comparison of {regions:,} regions{grouped}, in which the untreated periods "
        f"predict the {treated:,} that changed policy",
        "regression": f"cross-region comparison of the policy's dose in {regions:,} regions{grouped}",
    }
    return named[level.design] + f", weighted by {name(summary, level.weights)}" * bool(level.weights)


def per_head(total: Averted) -> list[str]:
    found = total.per_100000
    if not found or found.estimate is None or not found.sign:
        return []
    near, far = (amount(limit, 2) for limit in sorted(map(abs, found.ends[1:])))
    return [f"That is {amount(found.estimate, 2)} ({near} to {far}) for each 100,000 people where the policy changed."]


def model(summary: Summary, level: LevelDesign) -> str:
    """For the methods section."""
    policy, outcome = policy_of(summary), outcome_of(summary)
    return {
        "series": f"A Gaussian process models {outcome} by {baseline(level)}. The change is "
        + ("a step." if level.course == "constant" else "averaged over its possible courses."),
        "synthetic": f"A ridge regression on the other regions predicts {outcome} with no change in {policy}.",
        "imputation": f"Region and period effects, fitted where {policy} had not changed, predict {outcome} elsewhere.",
        "regression": f"A regression of {outcome} on {policy} has region and period effects (method {summary.method}).",
    }[level.design]
