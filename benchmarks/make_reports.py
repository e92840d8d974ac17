"""Rebuild reports/: the example's HTML and PDF report, and the README's figure."""

from pathlib import Path

import epicausal as ec
from epicausal.files import atomic_file
from epicausal.reporting.style import INK, key
from epicausal.results.estimate import Estimate
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario

FOLDER = Path(__file__).resolve().parents[1] / "reports"


def draw_against_truth(result: Estimate, path: Path) -> None:
    """The estimated curve, with the true one from paired runs of the example's epidemic."""
    view = result.view
    truth = simulate_epidemic(Scenario(), seed=0).true_response()
    truth = truth.sel(component="total", horizon=view.summary["horizon"], time=view.curve["time"])
    ax = result.plot()
    shown = view.units.shown(truth.where(view.curve["total"].notnull()))
    ax.plot(truth["time"], shown, ":", color=INK, linewidth=1.8, label="True effect")
    key(ax)
    with atomic_file(path) as scratch:
        ax.figure.savefig(scratch)  # type: ignore[union-attr]


def main() -> None:
    result = ec.estimate("example", treatment="policy", outcome="cases", checks=True)
    written = ec.report(result, ec.forecast("example", outcome="cases"), out=FOLDER)
    draw_against_truth(result, FOLDER / "effect.png")
    print(*written, FOLDER / "effect.png", sep="\n")


if __name__ == "__main__":
    main()
