"""The choice of method, its limits, and the call that runs it."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from epicausal.choices import GRAPH_METHODS, SOLVERS
from epicausal.discovery.linear import fit_basis, fit_dynamo, fit_lagrangian
from epicausal.discovery.problem import Found, Problem
from epicausal.discovery.search.additive import WAVES, screen
from epicausal.discovery.search.size import choose_intercept, choose_size
from epicausal.errors import EpicausalError, unknown_name
from epicausal.fit.rows import BATCH_REGIONS
from epicausal.fit.svar.local import narrowest

MOST_VARIABLES = 40
MOST_LAGS = 12
MOST_PERIODS = 50_000
MOST_ROWS = 20_000_000
# Rows times columns, and periods times the square of the columns.
MOST_CELLS = 100_000_000
MOST_PRODUCTS = 40_000_000
# The rows of the VAE's smallest batch, times the variables.
MOST_VAE_CELLS = 800_000
# The most lags that are tried when the data choose.
TRIED_LAGS = 4
FEWEST_ROWS = 20
FEWEST_LAGGED_PERIODS = 4


@dataclass(frozen=True)
class Method:
    """`lags` and `bandwidth` are chosen from the data where they are None."""

    name: str = "basis"
    lags: int | None = None
    nonlinear: bool = False
    solver: str = "search"
    bandwidth: float | None = None
    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        for kind, given, known in (("method", self.name, GRAPH_METHODS), ("solver", self.solver, SOLVERS)):
            if given not in known:
                raise unknown_name(kind, given, known)
        if self.lags is not None and not (isinstance(self.lags, Integral) and 0 <= self.lags <= MOST_LAGS):
            raise EpicausalError(f"--lags must be a whole number from 0 to {MOST_LAGS}, not {self.lags}.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise EpicausalError(f"--seed must be a whole number from 0 up, not {self.seed}.")
        if self.bandwidth is not None and not (isinstance(self.bandwidth, Real) and 0 < self.bandwidth <= 1):
            raise EpicausalError(f"--bandwidth is a share of the periods, above 0 and at most 1, not {self.bandwidth}.")
        if self.name != "dynamo" and (self.nonlinear or self.solver != "search" or self.bandwidth):
            raise EpicausalError("--nonlinear, --solver and --bandwidth belong to DYNAMO. Add --method dynamo.")

    def check_size(self, regions: int, periods: int, variables: int, lags: int) -> None:
        """Refuse what would not fit in memory or finish."""
        if variables > MOST_VARIABLES:
            raise EpicausalError(
                f"There are {variables} variables, and the limit is {MOST_VARIABLES}. Pick some with --variable."
            )
        columns = variables * (1 + lags) * (1 + len(WAVES) * self.nonlinear)
        longest = min(MOST_PERIODS, min(MOST_ROWS, MOST_CELLS // columns) // regions, MOST_PRODUCTS // columns**2)
        if self.name == "vae":
            longest = min(longest, MOST_VAE_CELLS // (min(regions, BATCH_REGIONS) * variables))
        if periods > longest:
            raise EpicausalError(
                f"There are {periods:,} periods, and the limit is {longest:,} for {regions:,} region(s), {variables} "
                f"variables and {lags} lag(s). Narrow the data with --start, --end, --regions, --variable or --lags."
            )

    def run(self, problem: Problem) -> Found:
        """`problem` has the lags that were given, or the most that are to be tried."""
        self._check_rows(problem)
        problem, given = choose_intercept(problem), self.lags is not None
        # torch is slow to import, so the methods that need it are imported here.
        if self.name == "vae":
            from epicausal.discovery.vae import fit_vae

            return fit_vae(problem, given, self.seed, self.device)
        if self.nonlinear:
            from epicausal.discovery.nonlinear import fit_nonlinear

            return fit_nonlinear(screen(problem, given), self.bandwidth, self.seed, self.device)
        search = choose_size(problem, given)
        if self.name == "basis":
            return fit_basis(search)
        return (fit_dynamo if self.solver == "search" else fit_lagrangian)(search, self.bandwidth)

    def _check_rows(self, problem: Problem) -> None:
        if not has_rows_enough(problem):
            raise EpicausalError(
                f"Too few data for a graph: {problem.present.sum():,} complete rows in "
                f"{np.count_nonzero(problem.rows)} period(s), with {problem.lags} lag(s). It takes {FEWEST_ROWS} "
                f"beyond the fixed effects, more for required edges, and {FEWEST_LAGGED_PERIODS} periods to fit lags. "
                "Add periods or regions, lower --lags, or leave out columns that are often missing."
            )
        if self.bandwidth and self.bandwidth < narrowest(problem):
            raise EpicausalError(
                f"A bandwidth of {self.bandwidth} leaves too few rows in a window. "
                f"Use more than {narrowest(problem):.3g}, or leave it to be chosen."
            )


def has_rows_enough(problem: Problem) -> bool:
    needed = FEWEST_ROWS + 10 * problem.required.sum(axis=(0, 1)).max()
    long_enough = not problem.lags or np.count_nonzero(problem.rows) >= FEWEST_LAGGED_PERIODS
    return bool(long_enough and problem.free_rows >= needed)


def affordable_lags(problem: Problem) -> int:
    """The most lags, up to those of `problem`, that keep three fifths of the rows and are not too many for them."""
    rows = problem.with_lags(0).present.sum()
    shorter = [problem.with_lags(lags) for lags in range(problem.lags + 1)]
    fits = (
        each.lags for each in shorter if has_rows_enough(each) and (each.lags < 2 or each.present.sum() > 0.6 * rows)
    )
    return max(fits, default=0)
