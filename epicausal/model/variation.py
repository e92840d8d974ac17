"""Which columns have variation of their own, so that their effects can be told apart."""

from collections.abc import Sequence

import numpy as np

from epicausal.arrays import Floats
from epicausal.errors import EpicausalError
from epicausal.model.design import comparison_of
from epicausal.model.series.absorb import within
from epicausal.model.series.steps import filled, zeroed

Names = tuple[str, ...]

# Treatments whose own variation is correlated by more than this count as always moving together.
TOGETHER = 0.995
PACKAGE = " + "


def separable(
    columns: dict[str, Floats], treatments: Names, mediators: Names, covariates: Names, notes: list[str]
) -> tuple[Names, Names, Names]:
    """Those of each role that vary beyond the fixed effects. Collinear ones are refused, unless all are covariates.

    Treatments that always move together become one package, whose mean is added to `columns`.
    """
    names = [*treatments, *sorted((*mediators, *covariates))]
    if len(names) == 1:
        return treatments, (), ()
    complete = np.all([np.isfinite(columns[name]) for name in names], axis=0)
    if not complete.any():
        raise EpicausalError(f"No row has values for all of {quoted(names)}. Leave one out.")
    compared = any(comparison_of(columns[name]) == "cross-region" for name in treatments)

    def variation(name: str) -> Floats:
        values = np.where(complete, columns[name], np.nan)
        left = within(values) if compared else zeroed(values - filled(values)[:, :1])
        size = np.linalg.norm(left)
        return (left / size if size > 1e-7 * np.nanstd(values) * np.sqrt(complete.sum()) > 0 else 0 * left).ravel()

    stacked = np.array([variation(name) for name in names])
    gram = stacked @ stacked.T
    kept = [name for name, size in zip(names, np.diag(gram), strict=True) if size > 0]
    if not set(kept) & set(treatments):
        raise EpicausalError(
            f"The treatment {quoted(treatments)} does not vary in the rows that have {quoted(names)}. Leave one out."
        )
    effects = "region and week effects" if compared else "region effects"
    notes.extend(f"'{name}' is absorbed by the {effects}, and is left out." for name in names if name not in kept)

    packages: dict[str, list[str]] = {}
    for name in (name for name in treatments if name in kept):
        twin = next((first for first in packages if gram[names.index(first), names.index(name)] > TOGETHER), name)
        packages.setdefault(twin, []).append(name)
    for members in (members for members in packages.values() if len(members) > 1):
        columns[PACKAGE.join(members)] = np.mean([columns[name] for name in members], axis=0)
        notes.append(f"{quoted(members)} always move together, so only their package can be estimated.")

    distinct = [*packages, *(name for name in kept if name not in treatments)]
    sizes, axes = np.linalg.eigh(gram[np.ix_(*2 * [[names.index(name) for name in distinct]])])
    tied = [name for name, load in zip(distinct, axes[:, sizes < 1e-10], strict=True) if np.linalg.norm(load) > 1e-4]
    if set(tied) - set(covariates):
        raise EpicausalError(f"{quoted(tied)} are collinear, so their effects cannot be told apart. Leave one out.")
    return (
        tuple(PACKAGE.join(members) for members in packages.values()),
        tuple(name for name in mediators if name in kept),
        tuple(name for name in covariates if name in kept),
    )


def quoted(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)
