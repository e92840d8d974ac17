"""The result of `estimate`, and its storage. The fitting code loads only where it is used, as a report needs none."""

from __future__ import annotations  # so that `inspect.signature` works before matplotlib is loaded

from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.effects.checks.record import Check
from epicausal.errors import unknown_name
from epicausal.estimation.options import Options
from epicausal.estimation.record import EstimateData
from epicausal.files import PathLike, atomic_folder
from epicausal.fit.graph import DynamicGraph
from epicausal.model.terms.drivers import Driver
from epicausal.parallel import one_thread, workers
from epicausal.reporting.estimate import briefing
from epicausal.reporting.estimate import sentences as estimate_sentences
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import relabelled
from epicausal.results import storage
from epicausal.results.migrations import estimate_of_version_1
from epicausal.results.stored_checks import restored_check, stored_check
from epicausal.spreadsheet import write_csv
from epicausal.summaries.estimate import CheckSummary, Figures, Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WEIGHT_DIMS = ("time", "lag", "cause", "effect")
_TABLES = ("level", "differences")
# A policy counts as on or off if this share of its values is 0 or 1. The rest are periods in which it changed.
WHOLE = 0.85


class Estimate(EstimateData):
    """A policy's effect over time. Effects are on the outcome's model scale, for one unit of the treatment.

    Example:
        >>> result = ec.estimate("example", treatment="policy", outcome="cases")
        >>> result.summary.design
        'cross-region'
    """

    @property
    def by_region(self) -> pd.DataFrame | None:
        """`region`, and its average effect as `estimate`, `lower` and `upper`, shrunk toward the common one."""
        return self.differences["by_region"].to_dataframe().reset_index() if "by_region" in self.differences else None

    @property
    def dose_curve(self) -> xr.Dataset | None:
        """From the `vae` method: the average effect of rising from the lowest level to each `dose`."""
        return self.differences.get("dose_curve")

    @property
    def event_study(self) -> xr.Dataset | None:
        """In a level design, `estimate`, `lower`, `upper` and `regions` over `since`. Before 0 they should be zero."""
        return self.level.get("event_study")

    @property
    def control_weights(self) -> pd.Series | None:
        """The weight of each control series, or of each region in a synthetic control, from the largest."""
        return self.level["control_weights"]["weight"].to_series() if "control_weights" in self.level else None

    @property
    def expected(self) -> xr.Dataset | None:
        """In a level design, sums over the regions that changed policy, by period.

        `observed` less `expected` is the `gap`. Before the change that is the model's error. From the change on it is
        the effect, has `_lower` and `_upper` limits, and adds up to `running_gap`. `predicted` is what the untreated
        periods alone predict.
        """
        return self.level.get("expected")

    @property
    def cohorts(self) -> xr.Dataset | None:
        """Mean outcomes by period: `observed_treated` for each date of `adoption`, and `observed_comparison`."""
        return self.level.get("cohorts")

    @property
    def effect(self) -> xr.Dataset:
        """The dynamic causal effect by period: the response at its first horizon."""
        return self.response.isel(horizon=0, drop=True)

    @cached_property
    def summary(self) -> Summary:
        """The figures, the checks and the sentences: what `summary.json` holds."""
        figures = self.figures
        checks = [
            CheckSummary(
                name=check.name,
                question=check.question,
                status=check.status,
                sentence=relabelled(figures.labels, check.sentence),
                caveat=check.caveat,
            )
            for check in self.checks
        ]
        summary = Summary(
            **figures,
            checks=checks,
            combined=len(self.graph.raised) > 1,
            switch=switch_of(self.panel[figures.treatment]),
        )
        sentences = estimate_sentences.sentences(summary)
        return summary.replace(headline=sentences[0], sentences=sentences)

    @property
    def view(self) -> EstimateView:
        """What the figures, the text and the reports are made from."""
        tables = {check.name: check.table for check in self.checks}
        return EstimateView(
            self.summary,
            self.panel,
            self.response,
            self.projection,
            self.averted,
            self.graph,
            tables,
            self.level,
            self.differences,
        )

    def __repr__(self) -> str:
        return briefing.text(self.summary)

    def _repr_html_(self) -> str:
        from epicausal.reporting import compose, render

        return render.fragment(compose.estimate_page(self.view))

    def to_frame(self) -> pd.DataFrame:
        """The columns time, horizon, component, estimate, lower and upper.

        Example:
            >>> result.to_frame()["component"].unique().tolist()
            ['total', 'direct', 'indirect']
        """
        from epicausal.estimation.labelled import effects_frame

        return effects_frame(self.response)

    def check(self, *, jobs: int | None = None, scheduler: str | None = None) -> list[Check]:
        """Run every check, the slow ones too. The summary and any report then take them into account.

        Args:
            jobs: Processes over which to spread the fits.
            scheduler: The address of a Dask cluster to use in their place.

        Example:
            >>> {check.name: check.status for check in result.check()}["placebo"]
            'pass'
        """
        from epicausal.estimation.run import all_checks

        if not any(check.name == "placebo" for check in self.checks):
            with workers(jobs, scheduler), one_thread():
                checks = all_checks(self)
            checked = replace(self.with_figures(command=f"{self.figures.command} --checks"), checks=checks)
            # The one way in which a result changes: it becomes the one that `checks=True` gives.
            object.__setattr__(self, "__dict__", vars(checked))
        return list(self.checks)

    def counterfactual(self, policy: Any = None, *, shift: int = 0, start: Any = None, end: Any = None) -> xr.Dataset:
        """The outcome under another path of the treatment, and `averted`: that outcome minus the observed one.

        Args:
            policy: A number, a column's name, a long table, or an array over time or (region, time). By default the
                treatment's lowest value, or with `shift` its observed path.
            shift: Periods by which to move the path: -2 is two periods earlier.
            start: The period from which the path applies.
            end: The last period of the sums. By default the last that the data support.

        Example:
            >>> result.counterfactual()["averted"].item() > 0
            True
        """
        from epicausal.estimation.counterfactual import under_policy

        return under_policy(self, policy, shift, start, end)

    def plot(self, kind: str = "effect", ax: Axes | None = None) -> Axes:
        """Draw one of the report's figures.

        Args:
            kind: effect, routes, response, counterfactual, expected, gap, running, events, cohorts, regions, groups,
                dose, outcome, policy, early or late (the graph), or a check's name. Each design has some of them.
            ax: The axes to draw on. By default those of a new figure.

        Example:
            >>> axes = result.plot("routes")
        """
        from epicausal.reporting.estimate.kinds import drawings
        from epicausal.reporting.style import styled

        if kind not in (offered := drawings(self.view)):
            raise unknown_name("figure", kind, offered)
        offered[kind](ax := styled(ax))
        return ax

    def write(self, folder: PathLike) -> None:
        """Write `effects.csv`, `summary.json`, `effect.png` and `result.nc`, all or none.

        Args:
            folder: It is made if it does not exist.

        Example:
            >>> result.write("out")
        """
        from epicausal.reporting.estimate.kinds import titled

        with atomic_folder(folder) as scratch:
            write_csv(self.to_frame(), scratch / "effects.csv")
            storage.write_summary(self.summary, scratch / "summary.json")
            titled(self.view).savefig(scratch / "effect.png")
            self.save(scratch / "result.nc")

    def save(self, path: PathLike) -> None:
        """Write one NetCDF file, which `epicausal.load` reads back whole.

        Args:
            path: The file, which is replaced if it exists.

        Example:
            >>> result.save("result.nc")
        """
        storage.write(path, self.stored())

    def stored(self) -> storage.Stored:
        """What `save` writes."""
        graph = self.graph
        arrays = {
            "weights": (_WEIGHT_DIMS, graph.weights),
            "deviations": (("direction", *_WEIGHT_DIMS), graph.deviations),
        }
        groups = {name: getattr(self, name) for name in ("panel", "response", "projection", "averted")}
        details = {
            "options": asdict(self.options),
            "graph": {"names": graph.names, "freedom": graph.freedom, "jackknife": graph.jackknife},
            "drivers": [asdict(driver) for driver in graph.drivers],
            "figures": self.figures,
            "depletion": self.depletion,
            "checks": [stored_check(check) for check in self.checks],
        }
        groups |= {f"{kind}_{name}": table for kind in _TABLES for name, table in getattr(self, kind).items()}
        groups["graph"] = xr.Dataset(arrays, coords={"time": graph.times})
        return storage.Stored("estimate", groups, details)

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> Estimate:
        groups, details = (
            dict(stored.groups),
            stored.details if stored.version > 1 else estimate_of_version_1(stored.details),
        )
        arrays, settings = groups.pop("graph"), details["graph"]
        tables = {
            kind: {name.partition("_")[2]: groups.pop(name) for name in stored.groups if name.startswith(f"{kind}_")}
            for kind in _TABLES
        }
        graph = DynamicGraph(
            tuple(settings["names"]),
            arrays["time"].values,
            arrays["weights"].values,
            arrays["deviations"].values,
            settings["freedom"],
            settings["jackknife"],
            tuple(Driver(**driver) for driver in details["drivers"]),
        )
        return cls(
            options=Options(**details["options"]),
            graph=graph,
            figures=Figures(**details["figures"]),
            depletion=details["depletion"],
            checks=[restored_check(**check) for check in details["checks"]],
            level=tables["level"],
            differences=tables["differences"],
            **groups,
        )


def switch_of(treatment: xr.DataArray) -> str | None:
    """`on`, `off` or `both` for a policy that is either in force or not, by the ways it moves. None for a dose."""
    values = treatment.transpose("region", "time").values
    if (np.nanmin(values), np.nanmax(values)) != (0, 1):
        return None
    if ((values == 0) | (values == 1)).sum() < WHOLE * np.isfinite(values).sum():
        return None
    steps = np.diff(values)
    rises, falls = (steps > 0).any(), (steps < 0).any()
    return "both" if rises == falls else "on" if rises else "off"
