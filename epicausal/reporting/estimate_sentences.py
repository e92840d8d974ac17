"""An estimate in plain words. Every sentence follows from the summary's numbers and checks."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

Summary = Mapping[str, Any]


def dose(summary: Summary) -> float:
    """The rise in the treatment that is reported: the whole of a 0-1 policy, and ten points of a 0-100 index."""
    lowest, highest = summary["treatment_range"]
    return float(10 ** np.floor(np.log10((highest - lowest) / 1.5) + 0.3))


def shown(summary: Summary, effect: Any) -> Any:
    """An effect for `dose`: in per cent on the log scale, and otherwise in the outcome's unit."""
    return (
        100 * np.expm1(np.minimum(effect * dose(summary), 50)) if summary["scale"] == "log" else effect * dose(summary)
    )


def _figure(summary: Summary, effect: float) -> str:
    value = shown(summary, effect)
    return f"{value:+.3g}" if summary["scale"] != "log" else f"{value:+,.0f}%" if abs(value) >= 1 else f"{value:+.1g}%"


def _with_interval(summary: Summary, part: Summary) -> str:
    estimate, lower, upper = (_figure(summary, part[name]) for name in ("estimate", "lower", "upper"))
    return f"{estimate} (95% interval {lower} to {upper})"


def sentences(summary: Summary) -> list[str]:
    """The headline first."""
    average, trend, period = summary["average"], summary["trend"], summary["period"]
    clear = average["lower"] > 0 or average["upper"] < 0
    caveats = [check["caveat"] for check in summary["checks"] if check["status"] == "fail"]
    change = f"{_with_interval(summary, average)} after {summary['horizon']} {period}s"
    verb = "changed after" if summary["design"] == "before-after" else "changed with"
    headline = (
        f"'{summary['outcome']}' {verb if clear else 'showed no clear change with'} '{summary['treatment']}': {change}"
    )
    return [
        headline + (f", but {'; '.join(caveats)}." if caveats else "."),
        f"Direct: {_with_interval(summary, summary['direct'])}. Mediated: {_with_interval(summary, summary['indirect'])}.",
        f"Trend: {trend['verdict']}.",
        f"Averted: {summary['averted']}",
        f"The design is {summary['design']}, on the {summary['scale']} scale, with a delay of {summary['delay']}.",
    ]


def text(summary: Summary, response: xr.Dataset) -> str:
    """The sentences and a short table, for a terminal."""
    table = response[["total", "total_lower", "total_upper"]].sel(horizon=summary["horizon"]).to_pandas().dropna()
    lines = [*summary["sentences"], *(f"{c['name']} {c['status']}: {c['sentence']}" for c in summary["checks"])]
    return "\n".join([*(textwrap.fill(line, 110) for line in lines), table.iloc[:: len(table) // 8 + 1].to_string()])
