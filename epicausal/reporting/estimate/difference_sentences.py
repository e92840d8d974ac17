"""How an effect differs by who acts, by place and by dose, in plain words."""

from epicausal.reporting.labels import name, policy_of
from epicausal.reporting.units import Units, number
from epicausal.summaries.common import Interval
from epicausal.summaries.estimate import Summary

# The chance below which regions are said to differ. It is low, since real regions' errors are not quite as modelled.
DIFFER = 0.01


def sentences(summary: Summary) -> list[str]:
    return [] if summary.withheld else [*spillover(summary), *modifiers(summary), *regions(summary), *dose(summary)]


def spillover(summary: Summary) -> list[str]:
    if not (summary.everywhere and summary.spillover):
        return []
    units = Units.of(summary)
    return [
        f"If all regions act, each sees {units.phrase(summary.everywhere)}. "
        f"If only the others act, a region sees {units.phrase(summary.spillover)}."
    ]


def contrasts(summary: Summary) -> dict[str, Interval]:
    """Each modifier's interval, by the words for where it holds."""
    found: dict[str, Interval] = {}
    for column, part in (summary.modifiers or {}).items():
        if not isinstance(part, Interval):
            found |= {
                f"where {name(summary, column)} is {category}, against its first category": each
                for category, each in part.items()
            }
        else:
            found[f"for each unit more of {name(summary, column)}"] = part
    return found


def modifiers(summary: Summary) -> list[str]:
    units, found = Units.of(summary), contrasts(summary)
    allowing = f", allowing for the {len(found)} contrasts tried" * (len(found) > 1)
    return [
        f"The effect {'differs by' if part.sign else 'shows no clear difference:'} "
        f"{units.cell(part)} {where}{allowing}."
        for where, part in found.items()
    ]


def regions(summary: Summary) -> list[str]:
    found = summary.regions_differ
    if not found or found.p >= DIFFER:
        return []
    beyond = ", beyond what their traits explain" * bool(summary.modifiers)
    units = Units.of(summary)
    return [f"The effect differs between regions{beyond}, typically by {units.size(found.spread)}{units.unit}."]


def dose(summary: Summary) -> list[str]:
    """What the `vae` method learned of the dose."""
    if summary.method != "vae" or summary.level or "dose" not in summary:
        return []
    found, policy = summary.dose, policy_of(summary)
    if not found:
        return [f"No curve bent: {policy} has too few levels, or the data too few places, to show a dose curve."]
    if not found.bent:
        return [f"No curve bent: the effect shows no clear departure from being in proportion to {policy}."]
    most = "" if found.most_by is None else f": most of the gain comes by {number(found.most_by)}"
    return [f"The effect is not in proportion to {policy}{most}. The headline gives the mean slope over its range."]
