"""The options of an estimate: checked, resolved against the panel."""

import json
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import xarray as xr

from epicausal.choices import ACTS_ON, COURSES, GRAPH_METHODS, SCALES
from epicausal.errors import EpicausalError, unknown_name
from epicausal.generation import parse_days
from epicausal.panel.names import lookup, require
from epicausal.panel.request import names_of

if TYPE_CHECKING:
    from epicausal.model.build import Roles

CHOICES = {"method": GRAPH_METHODS, "scale": SCALES, "acts_on": ACTS_ON, "course": COURSES}
LIMITS = {"delay": 26, "lags": 26, "horizon": 52, "phase_in": 1000, "seed": 2**32 - 1}
LISTS = ("mediators", "covariates", "signals", "controls", "modifiers")
USUAL_HORIZON = 4
CASES = ("cases", "new_cases", "confirmed", "new_confirmed", "confirmed_cases", "ConfirmedCases")


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the data set or the data."""

    treatment: str | tuple[str, ...]
    outcome: str
    mediators: tuple[str, ...] | None = None
    covariates: tuple[str, ...] | None = None
    cluster: str | None = None
    population: str | None = None
    ordered: bool = False
    method: str = "basis"
    scale: str = "auto"
    delay: int | None = None
    lags: int | None = None
    horizon: int | None = None
    seed: int = 0
    device: str = "cpu"
    signals: tuple[str, ...] | None = None
    reporting_delay: tuple[float, float] | None = None
    generation_time: tuple[float, float] | None = None
    acts_on: str = "auto"
    course: str = "auto"
    controls: tuple[str, ...] | None = None
    phase_in: int | None = None
    weights: str | None = None
    modifiers: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown_name(name, getattr(self, name), choices)
        for name, most in LIMITS.items():
            if (value := getattr(self, name)) is not None:
                if not isinstance(value, Integral) or not 0 <= int(value) <= most:
                    raise EpicausalError(f"The {name} must be a whole number from 0 to {most}, not {value}.")
                self._set(name, int(value))
        for name in LISTS:
            if getattr(self, name) is not None:
                self._set(name, names_of(getattr(self, name)))
        for name in ("reporting_delay", "generation_time"):
            if getattr(self, name) is not None:
                self._set(name, parse_days(getattr(self, name), f"--{name.replace('_', '-')}"))
        if not (treatments := names_of(self.treatment)):
            raise EpicausalError("No treatment is named. Name the column of at least one policy.")
        self._set("treatment", treatments if len(treatments) > 1 else treatments[0])
        self._set("outcome", str(self.outcome))

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    @property
    def treatments(self) -> tuple[str, ...]:
        return names_of(self.treatment)

    @property
    def columns(self) -> dict[str, Any]:
        """What the reader must know of the columns' roles."""
        return {
            "counts": [self.outcome, *(self.signals or ())],
            "averaged": list(self.treatments),
            "needed": [
                *(self.mediators or ()),
                *(self.covariates or ()),
                *(self.modifiers or ()),
                *filter(None, [self.weights]),
            ],
            "population": self.population,
        }

    @property
    def roles(self) -> Roles:
        from epicausal.model.build import Roles

        lists = (self.mediators or (), self.covariates or (), self.signals or ())
        return Roles(self.treatments, self.outcome, *lists, self.cluster, self.population, self.modifiers or ())

    def resolved(self, panel: xr.Dataset) -> Options:
        """Spell names as the panel does, and take what is not given from the data set's own declarations."""
        from epicausal.model.terms.delays import kind_of

        columns = [str(name) for name in panel.data_vars]
        treatments, outcome = tuple(require(name, columns) for name in self.treatments), require(self.outcome, columns)
        named = {require(name, columns) for name in (*(self.mediators or ()), *(self.covariates or ()))}
        cases = [found for name in CASES if (found := lookup(name, columns))]
        declared = {role: json.loads(panel.attrs.get(role, "[]")) for role in ("mediators", "covariates")}
        declared["signals"] = cases[: kind_of(outcome) != "cases" and self.scale != "linear"]

        def chosen(role: str) -> tuple[str, ...]:
            usual = [name for name in declared[role] if name in columns and name not in {*treatments, outcome, *named}]
            return tuple(
                require(name, columns) for name in (usual if getattr(self, role) is None else getattr(self, role))
            )

        # A data set's clusters set its own policies. Where they are just the regions, another policy's may be wider.
        labels, cluster = [str(name) for name in panel.variables if name != "time"], panel.attrs.get("cluster")
        cluster = cluster if cluster in labels and cluster != "region" else None
        if self.cluster is not None:
            own = lookup(self.cluster, [panel.attrs.get("region_column", "region")])
            cluster = "region" if own and not lookup(self.cluster, labels) else require(self.cluster, labels)
        return replace(
            self,
            treatment=treatments,
            outcome=outcome,
            mediators=chosen("mediators"),
            covariates=chosen("covariates"),
            signals=chosen("signals"),
            cluster=cluster,
            population=lookup("population", columns) if self.population is None else require(self.population, columns),
            modifiers=self.modifiers and tuple(require(name, labels) for name in self.modifiers),
            weights=self.weights and require(self.weights, columns),
            generation_time=self.generation_time or panel.attrs.get("generation_time") or None,
        )

    @property
    def flags(self) -> dict[str, Any]:
        """The options that differ from the defaults, named as on the command line."""
        given = {
            each.name: getattr(self, each.name) for each in fields(self) if getattr(self, each.name) != each.default
        }
        for name in given.keys() & {"reporting_delay", "generation_time"}:
            given[name] = ",".join(f"{days:.12g}" for days in given[name])
        given = {name.removesuffix("s") if name in LISTS else name: value for name, value in given.items()}
        return {
            **given,
            "no_mediators": self.mediators == (),
            "no_signals": self.signals == (),
            "no_controls": self.controls == (),
        }
