"""The `vae` method on the linear scale: learn each variable's scale, fit on those scales, and return to the units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epicausal.fit.decoder import decoded
from epicausal.fit.dynamic.assemble import Assembly
from epicausal.fit.dynamic.system import fit_system
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.vae import Scales, learn_scales
from epicausal.model.series.steps import shifted


@dataclass(frozen=True)
class EncodedAssembly(Assembly):
    """Its system is fitted to the latent values, and its graphs are in the data's units."""

    scales: Scales

    def graph(self, name: str, raised: Sequence[str]) -> DynamicGraph:
        graph = super().graph(name, raised)
        weights, deviations = decoded(graph.weights, graph.deviations, self.scales)
        return replace(graph, weights=weights, deviations=deviations)


def encoded(start: Assembly, seed: int, device: str) -> Assembly:
    """Start from the `basis` fit, which stays if no scale bends."""
    system, study = start.system, start.system.study
    graph, periods = start.graph(study.treatments[0], study.treatments[:1]), system.periods.stop
    values = np.stack([shifted(study.columns[name], study.delay * (name == study.outcome)) for name in graph.names], -1)
    lags = min(graph.lags, system.settings.lags, system.periods.start)
    weights = graph.weights[:, : lags + 1, : len(graph.names)]
    scales = learn_scales(
        values[:, :periods],
        replace(graph, weights=weights),
        fixed=[0],
        allowed=np.abs(weights).max(axis=0) > 0,
        region_effects=True,
        week_effects=system.design.week_effects,
        seed=seed,
        device=device,
    )
    if not scales.curved.any():
        return start
    latent = np.pad(scales.latent, ((0, 0), (0, study.delay), (0, 0)), constant_values=np.nan)
    columns = {name: latent[..., place] for place, name in enumerate(graph.names) if scales.curved[place]}
    if study.outcome in columns:
        columns[study.outcome] = shifted(columns[study.outcome], -study.delay)
    latent_study = replace(study.with_columns(columns), clusters=system.design.clusters)
    found = fit_system(latent_study, replace(system.settings, order=tuple(system.order)))
    return EncodedAssembly(replace(found, study=study), scales)
