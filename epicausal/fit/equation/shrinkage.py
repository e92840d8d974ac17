"""Choosing the priors of the terms that shrink to nothing unless the data show them."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.equation.mixture import Family, curve_families, mixture_prior
from epicausal.fit.equation.posterior import Posterior
from epicausal.fit.equation.regression import Key, Part
from epicausal.model.terms.parts import Equation, Term

# The possible sizes of a curve or an optional term, in standard errors.
SIZES = np.array([1.0, 2.5, 6.0, 15.0, 40.0, 150.0, 600.0])
# The chance that an optional term is there, and its usual size in standard errors.
OPTIONAL, USUAL_ERRORS = 0.3, 3.0
# The chance that an effect changes with the time in force, and the possible sizes of that change, as shares of it.
IN_FORCE = 0.5
SHARE_SIZES = np.array([0.15, 0.5])


@dataclass(frozen=True)
class Shrinkage:
    clustered: bool  # whether the groups' scores can say how far to trust the evidence
    varying: bool  # whether curves are known not to be constant
    quick: bool  # whether curves may swing quickly, as those of a level can be seen to

    def applied(self, plain: Posterior, equation: Equation, last: Posterior | None) -> Posterior:
        """Give each such block in turn the prior that its mixture comes to, given the others' from the `last` step."""
        terms = [term for term in equation.terms if term.active and (term.optional or (term.cause and term.knots > 1))]
        blocks: dict[Key, Term | None] = {term.name: term for term in sorted(terms, key=lambda term: not term.optional)}
        if equation.shares and last is not None:  # they multiply the effects, so they wait until those are known
            blocks[Part.SHARES] = None
        earlier = {} if last is None else last.priors
        kept = [key for key in blocks if key in earlier and len(earlier[key][0]) == len(plain.priors[key][0])]
        posterior = plain.with_priors({key: earlier[key] for key in kept})
        for key, term in blocks.items():
            mean, root = self._prior(
                posterior.with_priors({key: plain.priors[key]}), plain.slices[key], term, posterior.mean
            )
            posterior = posterior.with_priors({key: (mean, np.hstack([plain.priors[key][1], root]))})
        return posterior

    def _prior(self, without: Posterior, where: slice, term: Term | None, latest: Floats) -> tuple[Floats, Floats]:
        """For the coefficients `where`, which are the shares if there is no `term`. `latest` is the best fit so far."""
        likelihood, size = without.likelihood, where.stop - where.start
        links = without.covariance @ likelihood.information[:, where]
        information = likelihood.information[where, where] - likelihood.information[where] @ links
        score, caution = likelihood.score(without.mean)[where], 1.0
        if self.clustered:
            # The evidence counts for less where the groups' scores vary more than the errors' model expects.
            # Taken without the block, they would vary with the very effect that is in question.
            scores, sums = likelihood.scores(latest), np.tri(size)
            seen = (((scores[:, where] - scores @ links) @ sums) ** 2).sum()
            caution = max(seen / max(np.trace(sums.T @ information @ sums), 1e-300), 1.0)

        families: list[Family]
        if term is None:
            families = [(IN_FORCE / 2, np.eye(size)[:, :, None]), (IN_FORCE / 2, np.eye(size)[None])]
            sizes, usual = SHARE_SIZES, np.inf
        elif term.optional:
            error = np.sqrt(caution / (max(np.trace(information) / size, 0) + term.prior**-2))
            families, sizes, usual = [(OPTIONAL, np.eye(size)[None])], error * SIZES, USUAL_ERRORS * error
        else:
            error = np.sqrt(without.covariance[where.start, where.start] * caution)
            families, sizes, usual = (
                curve_families(size, self.quick),
                error * SIZES,
                np.hypot(without.mean[where.start], error),
            )
        nothing = not (self.varying and size > 1 and term is not None)
        mean, root = mixture_prior(information / caution, score / caution, families, sizes, usual, nothing)
        return mean, root / np.sqrt(caution)
