"""Page one of an estimate's report, and its appendix."""

from dataclasses import replace

from epicausal.panel.log import counted
from epicausal.reporting.document import (
    HALF,
    WIDE,
    Block,
    Bullets,
    Document,
    Entry,
    Lines,
    Pictures,
    Section,
    Text,
    download,
    picture,
    table,
)
from epicausal.reporting.estimate import briefing, difference_sentences
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.captions import caption, description
from epicausal.reporting.estimate.check_figures import CHARTS, chart_height
from epicausal.reporting.estimate.expected_figures import gaps
from epicausal.reporting.estimate.kinds import drawings, lead
from epicausal.reporting.estimate.methods import methods
from epicausal.reporting.estimate.tables import components, curve_table, measure, region_table, trend_table
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.finder import finder
from epicausal.reporting.labels import capital, policy_of, rate_of
from epicausal.reporting.methods import source
from epicausal.reporting.units import LIMITS

# Further failed checks have their sentence and their numbers, and `plot` draws them.
MOST_CHECK_FIGURES = 2


def page_one(view: EstimateView) -> Document:
    """For a reader with no statistics: the answer, one figure, and how far to trust it."""
    summary, kind = view.summary, lead(view)
    extent = f"{counted(summary.regions, 'region') if summary.regions > 1 else 'One series'}, by {summary.period}."
    opening = [Section("The answer", [Text(summary.headline, "lead"), *_drawn(view, kind, height=3.2)])]
    if facts := briefing.facts(summary):
        lines = Lines([Entry(f"{label}:", value) for label, value in facts.items()])
        opening.append(Section(briefing.facts_title(summary), [lines]))
    faults = briefing.faults(summary)
    opening.append(Section("How far to trust it", [Text(briefing.trust(summary)), *[Bullets(faults)] * bool(faults)]))
    return Document(words.question(summary), f"{extent} {source(summary)}", opening)


def appendix(view: EstimateView) -> list[Section]:
    sized = (_expected, _over_time, _routes, _differences) if not view.summary.withheld else ()
    sections = [part(view) for part in (*sized, _comparison, _checks, data)]
    return [*(section for section in sections if section.blocks), methods([view.summary])]


def data(view: EstimateView) -> Section:
    if view.panel.sizes["region"] == 1 and lead(view) == "expected":
        return Section("", [])
    kinds = [kind for kind in ("outcome", "policy") if kind != lead(view)]
    return Section("The data", [*_drawn(view, *kinds, height=2.1), *regions(view)])


def regions(view: EstimateView, printed: bool = True) -> list[Block]:
    """Every region in a table, with its curves."""
    summary, panel = view.summary, view.panel
    if panel.sizes["region"] == 1:
        return []
    shown, numbers = region_table(view)
    paths = [view.averted[f"counterfactual{limit}"] for limit in LIMITS] if view.has_total else []
    other = f"{capital(words.other_path(summary))} (95% interval; it may run off the top)" if paths else ""
    span = f" {words.span(summary, summary.averted)}" if summary.averted else ""
    limits = ", with 95% intervals" * (len(shown.columns) > 2)
    about = f"{capital(rate_of(summary))} by region{span}, largest first{limits}."
    found = finder(
        table(shown, about),
        panel[summary.outcome].sel(region=numbers["region"].to_numpy()),
        paths,
        panel[summary.treatment],
        (capital(rate_of(summary)), other, capital(policy_of(summary))),
    )
    return [replace(found, printed=printed), download("regions", numbers)]


def _expected(view: EstimateView) -> Section:
    if not view.summary.averted:
        return Section("", [])
    blocks: list[Block] = [Text(" ".join(words.totals(view.summary)))]
    if view.has_total and lead(view) != "expected":
        blocks += _drawn(view, "expected", height=2.4)
    if "gap" in drawings(view):
        blocks += [
            *_drawn(view, "gap", "running", height=2.0),
            download("expected", gaps(view).to_dataframe().reset_index()),
        ]
    return Section("Observed against expected", blocks)


def _over_time(view: EstimateView) -> Section:
    summary = view.summary
    blocks: list[Block] = [Text(" ".join([words.trend(summary), *words.trend_parts(summary), *words.growth(summary)]))]
    if view.has_curve:
        kinds = ["effect"] * (lead(view) != "effect") + ["response"] * (not view.level and not summary.mediators)
        about = f"{measure(view)}, with 95% intervals."
        if len(components(view)) > 1 and view.units.log:
            about += " The two parts multiply, so their percentages do not add up to the total."
        blocks += [*_drawn(view, *kinds[:1], height=2.3), table(curve_table(view), about)]
    blocks.append(download("curve", view.numbers(view.curve.drop_vars("supported").to_dataframe().reset_index())))
    if summary.trend.is_clear:
        shown, numbers = trend_table(view)
        about = "The last third of the study against the first, with 95% intervals."
        if view.units.log:
            about += " Differences are ratios: a fall of 50% that fades to one of 25% is a difference of +50%."
        blocks += [table(shown, about), download("trend", view.numbers(numbers))]
    return Section(f"The {view.noun} over time", blocks)


def _routes(view: EstimateView) -> Section:
    if not view.summary.mediators:
        return Section("", [])
    kinds = ["routes"] * (len(components(view)) > 1) + ["response"] * (not view.level and view.has_curve)
    blocks = [Text(words.routes(view.summary)), *_drawn(view, *kinds, height=2.3)]
    if view.links.any():
        blocks += _drawn(view, "early", "late", height=1.9)
    return Section("By what route", blocks)


def _differences(view: EstimateView) -> Section:
    """Regions get a figure only if they differ. Otherwise it would show one number many times."""
    summary, offered = view.summary, drawings(view)
    said = difference_sentences.sentences(summary)
    blocks: list[Block] = [Text(" ".join(said))] * bool(said)
    if "groups" in offered:
        blocks += _drawn(view, "groups", height=min(0.8 + 0.3 * len(difference_sentences.contrasts(summary)), 4))
    if difference_sentences.regions(summary):
        blocks += _drawn(view, "regions", height=2.3)
    if "dose_curve" in view.differences:
        blocks += _drawn(view, "dose", height=2.3)
    return Section("Where, and at what dose", blocks)


def _comparison(view: EstimateView) -> Section:
    offered = [kind for kind in ("events", "cohorts") if kind in drawings(view)]
    blocks = _drawn(view, *(kind for kind in offered if kind != lead(view)), height=2.5)
    if "events" in offered and blocks:
        blocks.append(download("events", view.numbers(view.level["event_study"].to_dataframe().reset_index())))
    compared = words.compares_regions(view.summary)
    return Section("Treated against comparison regions" if compared else "Before and after", blocks)


def _checks(view: EstimateView) -> Section:
    """Failed checks come first. The others take a line each."""
    checks, blocks = view.summary.checks, list[Block]()
    offered, drawn = drawings(view), 0
    for check in (check for check in checks if check.status == "fail"):
        blocks.append(Entry(check.question, check.sentence, "fail"))
        name = check.name
        if name in offered and name not in (lead(view), "dose", "comparison") and drawn < MOST_CHECK_FIGURES:
            blocks += _drawn(view, name, height=chart_height(CHARTS[name], view.tables[name]))
            drawn += 1
    others = sorted((check for check in checks if check.status != "fail"), key=lambda check: check.status != "pass")
    blocks.append(Lines([Entry(check.question, check.sentence, check.status) for check in others]))
    return Section("The checks", blocks + [download(name, each) for name, each in view.tables.items() if len(each)])


def _drawn(view: EstimateView, *kinds: str, height: float) -> list[Block]:
    """Figures side by side, under their captions."""
    offered, width = drawings(view), HALF if len(kinds) > 1 else WIDE
    captions = [caption(view, kind) for kind in kinds]
    items = [picture(offered[kind], description(view, kind), width, height) for kind in kinds]
    return [Pictures(items, " ".join(dict.fromkeys(captions)))] * bool(kinds)
