"""What each figure of an estimate shows, in a sentence or two."""

from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.check_figures import CHARTS
from epicausal.reporting.estimate.tables import measure
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import capital, name, names, policy_of, rate_of

_GRAPH = (
    "The clear links in the first and the last third of the study. An arrow goes with a rise (red) or a fall (blue), "
    "by its number for one unit, on the model's scale. One with no head has no settled direction."
)


def caption(view: EstimateView, kind: str) -> str:
    summary = view.summary
    outcome, policy, period = rate_of(summary), policy_of(summary), summary.period
    captions = {
        "effect": f"{measure(view)}. Where the interval includes zero, the data show no clear change.",
        "expected": f"{capital(outcome)} as observed, and as expected had the policy not changed. "
        "The gap between the two is the estimate.",
        "gap": f"The gap in each {period}"
        + ", which before the change is the model's error." * bool(view.level)
        + "." * (not view.level),
        "running": "Its running total" + (", with the interval of the whole." if not view.level else "."),
        "events": f"The gap between observed and expected {outcome}, by {period}s since the policy changed. "
        "Before the change it should be zero."
        + " It is not, so the part after it is no measure of the effect."
        * bool(summary.withheld),
        "cohorts": "Regions that changed policy, and those that did not. Before the change they should move alike.",
        "routes": f"The part that goes with {names(summary, summary.mediators)} (mediated), and the rest (direct).",
        "response": f"How the {view.noun} builds up once the policy changes and is kept.",
        "regions": f"Each region's average effect {words.after(summary)}, drawn toward the common one.",
        "groups": "How the effect differs between groups. An open marker is no clear difference.",
        "dose": f"The average effect of raising {policy} from its lowest level to each other.",
        "outcome": f"{capital(outcome)} as reported, by {period}.",
        "policy": f"The level of {policy}, with a row for each region. White is missing.",
        "early": _GRAPH,
        "late": _GRAPH,
    }
    return captions.get(kind) or f"{CHARTS[kind].caption}."


def description(view: EstimateView, kind: str) -> str:
    """For a reader who cannot see the figure."""
    if kind not in ("early", "late"):
        return caption(view, kind)
    weights = view.links.sel(third=kind).to_series()
    links = [
        f"{' to '.join(name(view.summary, end) for end in ends)} {each:+.2g}" for ends, each in weights.items() if each
    ]
    return f"The {kind} graph's clear links: {', '.join(links) or 'none'}."
