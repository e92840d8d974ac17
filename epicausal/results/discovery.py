"""What `discover` returns."""

from __future__ import annotations  # so that `inspect.signature` works before matplotlib is loaded

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.files import PathLike, atomic_folder
from epicausal.reporting.graph.text import describe, edge_table, period_label
from epicausal.results import storage
from epicausal.spreadsheet import write_csv
from epicausal.summaries.discovery import DiscoverySummary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NORMAL_95 = 1.959964
MOST_GRAPHS = 24


@dataclass(frozen=True, repr=False, eq=False)
class Discovery:
    """Sparse graphs by period. Entry (cause, effect) is zero where no edge is clear.

    `edges` holds `weight`, `error`, `confidence` and `settled` over (time, lag, cause, effect), where lag 0 is the
    same period and the last time is a prediction. `standard` turns a weight into standard deviations.

    Example:
        >>> graphs = ec.discover("example", treatment="policy", outcome="cases")
        >>> graphs.B.dims
        ('time', 'cause', 'effect')
    """

    edges: xr.Dataset
    summary: DiscoverySummary

    @property
    def B(self) -> xr.DataArray:
        """Same-period weights over (time, cause, effect)."""
        return self._fitted["weight"].sel(lag=0, drop=True).rename("B")

    @property
    def W(self) -> xr.DataArray:
        """Lagged weights over (time, lag, cause, effect), from lag 1."""
        return self._fitted["weight"].isel(lag=slice(1, None)).rename("W")

    @property
    def confidence(self) -> xr.DataArray:
        """From 0 to 1 over (time, lag, cause, effect): how sure it is that the two are linked then."""
        return self._fitted["confidence"]

    @property
    def settled(self) -> xr.DataArray:
        """Over (time, cause, effect): False for an edge of B whose direction the data do not settle."""
        return self._fitted["settled"].sel(lag=0, drop=True)

    @property
    def predicted(self) -> xr.DataArray:
        """The next period's weights over (lag, cause, effect), from each edge's last trend."""
        return self.edges["weight"].isel(time=-1)

    def to_frame(self) -> pd.DataFrame:
        """One row for each edge in each period, with a 95% interval. The next period's rows are `predicted`.

        Example:
            >>> "mobility" in graphs.to_frame().query("cause == 'policy'")["effect"].values
            True
        """
        places = np.nonzero(self.edges["weight"].values)
        frame = pd.DataFrame(
            {name: self.edges[name].values[at] for name, at in zip(self.edges["weight"].dims, places, strict=True)}
        )
        weight, error, confidence, settled = (
            self.edges[name].values[places] for name in ("weight", "error", "confidence", "settled")
        )
        return frame.assign(
            weight=weight,
            lower=weight - NORMAL_95 * error,
            upper=weight + NORMAL_95 * error,
            confidence=confidence,
            settled=settled,
            predicted=places[0] == self.edges.sizes["time"] - 1,
        )

    def to_networkx(self, time: Any = None) -> nx.MultiDiGraph:
        """The graph of one period. Each edge's key is its lag.

        Args:
            time: A date or a period's number. By default the last that was fitted.

        Example:
            >>> graphs.to_networkx("2021-03-01").has_edge("policy", "mobility", key=0)
            True
        """
        period = self._at(self._fitted.indexes["time"][-1] if time is None else time)["time"].values
        frame = self.to_frame()
        graph = nx.MultiDiGraph(time=period_label(period))
        graph.add_nodes_from(self.summary.variables)
        for edge in frame[frame["time"] == period].drop(columns="time").to_dict("records"):
            graph.add_edge(edge.pop("cause"), edge.pop("effect"), key=edge["lag"], **edge)
        return graph

    def plot(self, times: Sequence[Any] | None = None) -> Figure:
        """Draw the graphs of some periods.

        Args:
            times: Dates or periods' numbers. By default an early, a middle and a late period.

        Example:
            >>> figure = graphs.plot(["2021-03-01"])
        """
        from epicausal.reporting.graph.figures import graphs_figure

        fitted = self._fitted.indexes["time"]
        times = list(np.ravel(() if times is None else times))
        if len(times) > MOST_GRAPHS:
            raise EpicausalError(
                f"One figure holds {MOST_GRAPHS} graphs at most, not {len(times)}. Choose fewer times."
            )
        times = times or list(fitted[np.unique((len(fitted) * np.array([0.15, 0.5, 0.85])).astype(int))])
        return graphs_figure([self._at(time) for time in times], signed=not self.summary.nonlinear)

    def plot_strengths(self) -> Figure:
        """The strongest edges' weights over time.

        Example:
            >>> figure = graphs.plot_strengths()
        """
        from epicausal.reporting.graph.figures import strengths_figure

        return strengths_figure(self._fitted, edge_table(self._fitted))

    def save(self, path: PathLike) -> None:
        """Write one NetCDF file, which `epicausal.load` reads back.

        Args:
            path: The file, which is replaced if it exists.

        Example:
            >>> graphs.save("graph.nc")
        """
        storage.write(path, storage.Stored("graph", {"edges": self.edges}, self.summary))

    def write(self, folder: PathLike, times: Sequence[Any] | None = None) -> None:
        """Write edges.csv, graphs.png (at `times`), strengths.png, graph.json and graph.nc: all of them, or none.

        Args:
            folder: It is made if it does not exist.
            times: As in `plot`.

        Example:
            >>> graphs.write("out")
        """
        graphs = self.plot(times)
        with atomic_folder(folder) as scratch:
            write_csv(self.to_frame(), scratch / "edges.csv")
            graphs.savefig(scratch / "graphs.png")
            self.plot_strengths().savefig(scratch / "strengths.png")
            (scratch / "graph.json").write_text(self.to_json(), encoding="utf-8")
            self.save(scratch / "graph.nc")

    def to_json(self) -> str:
        """The summary, and one record for each edge that ever appears.

        Example:
            >>> '"edges"' in graphs.to_json()
            True
        """
        return json.dumps({**self.summary, "edges": edge_table(self._fitted).to_dict("records")}, indent=2)

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> Discovery:
        return cls(stored.groups["edges"], DiscoverySummary(**stored.details))

    def __repr__(self) -> str:
        return describe(self._fitted, self.summary)

    def _repr_html_(self) -> str:
        from epicausal.reporting import compose, render

        return render.fragment(compose.graph_page(repr(self), self.plot()))

    @property
    def _fitted(self) -> xr.Dataset:
        return self.edges.isel(time=slice(None, -1))

    def _at(self, time: Any) -> xr.Dataset:
        """The period that `time` falls in, or the last before it that has data."""
        times = self.edges.indexes["time"]
        try:
            wanted = pd.Timestamp(str(time)) if isinstance(times, pd.DatetimeIndex) else int(time)
            if times[0] <= wanted <= times[-1]:
                return self.edges.sel(time=wanted, method="ffill")
        except TypeError, ValueError:
            pass
        first, last = map(period_label, times.to_numpy()[[0, -1]])
        raise EpicausalError(f"There is no graph at '{time}'. Choose a time from {first} to {last}.")
