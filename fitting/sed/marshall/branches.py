"""The best amplitudes for given shapes: least squares within the priors' limits.

A *branch* holds some amplitudes at a limit and leaves the others free. The best branch is the
solution. The rest matter too, since under a log-uniform prior each is a mode of the posterior.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agndb.fitting.arrays import Floats
from agndb.fitting.compiled import inner
from agndb.fitting.sed.marshall.likelihood import Posterior, deviance
from agndb.fitting.sed.marshall.normal_equations import (
    EPOCH,
    ZERO,
    Epochs,
    NormalEquations,
    disc_alone,
    steady_equations,
    value_at,
    varying_equations,
)
from agndb.fitting.sed.marshall.parameters import DISC, DUST, GALAXY
from agndb.fitting.vector3 import (
    Factors,
    Vector,
    add,
    choose,
    factorise,
    inverse_diagonal,
    residual,
    solve,
)

N_BRANCHES = 8
NEGLIGIBLE_CHI2 = 30.0  # A branch this much worse than the best is outweighed whatever its prior volume.
MAX_REWEIGHTINGS = 12

BRANCH = np.dtype([("held", np.int64), ("at_ceiling", np.int64), ("chi2", float), ("weight", float)])
"""`held` and `at_ceiling` are bit masks of components."""
Branches = NDArray[np.void]


class Scratch(NamedTuple):
    branches: Branches
    epochs: Epochs

    @classmethod
    def for_bands(cls, n_bands: int) -> "Scratch":
        return cls(np.zeros(N_BRANCHES, BRANCH), np.zeros(n_bands, EPOCH))


class Solution(NamedTuple):
    equations: NormalEquations
    amplitudes: Vector
    variances: Vector
    """Of each amplitude, when none is held."""
    n_branches: int
    chi2: float
    """Here and in the searches, χ² includes any penalty: it is the deviance."""


@inner
def best_amplitudes(posterior: Posterior, shapes: Floats, scratch: Scratch, tolerance: float) -> Solution:
    """Solve for the amplitudes, and list the branches that matter.

    Magnitudes, upper limits and variability are replaced by Gaussians about the last solution, until
    a step gains less than `tolerance`. A variable disc starts bright, since a faint one cannot vary
    enough to show that a bright one would fit.
    """
    data = posterior.data
    is_exact = data.is_gaussian and not data.is_variable
    near = disc_alone(posterior, shapes) if data.is_variable else ZERO
    steady, n_epochs = steady_equations(posterior, shapes, near, False, scratch.epochs)
    if not is_exact:
        near = _roughly_best(posterior, varying_equations(steady, scratch.epochs, n_epochs, near, False))
    for _ in range(MAX_REWEIGHTINGS):
        if not data.is_gaussian:
            steady, n_epochs = steady_equations(posterior, shapes, near, True, scratch.epochs)
        equations = varying_equations(steady, scratch.epochs, n_epochs, near, True)
        solution = _solve_branches(posterior, equations, scratch.branches)
        if is_exact:
            return solution
        if value_at(equations, near) - solution.chi2 < tolerance:
            break
        near = solution.amplitudes
    exact = deviance(data, shapes, solution.amplitudes)
    return Solution(equations, solution.amplitudes, solution.variances, solution.n_branches, exact)


@inner
def _roughly_best(posterior: Posterior, equations: NormalEquations) -> Vector:
    """Hold whatever leaves the priors at their limits, until nothing does. It is seldom not the best."""
    held, at_ceiling = absent_components(posterior), 0
    while True:
        amplitudes, _ = solve_free(
            equations, factorise(equations.gram, held), anchors(posterior, held, at_ceiling)
        )
        too_low, too_high = (
            _below(amplitudes, posterior.floor) & ~held,
            _below(posterior.ceiling, amplitudes) & ~held,
        )
        if not too_low | too_high:
            return amplitudes
        held, at_ceiling = held | (too_low or too_high), at_ceiling | (0 if too_low else too_high)


@inner
def absent_components(posterior: Posterior) -> int:
    ceiling = posterior.ceiling
    return (ceiling[GALAXY] == 0) << GALAXY | (ceiling[DISC] == 0) << DISC | (ceiling[DUST] == 0) << DUST


@inner
def solve_free(equations: NormalEquations, factors: Factors, start: Vector) -> tuple[Vector, float]:
    """Move the free amplitudes from `start` to their best values. Also returns χ² there."""
    best = add(start, solve(factors, residual(equations.gram, start, equations.projection)))
    return best, value_at(equations, best)


@inner
def anchors(posterior: Posterior, held: int, at_ceiling: int) -> Vector:
    """The limits at which a branch's amplitudes are held; zero for the free ones."""
    return choose(held, choose(at_ceiling, posterior.ceiling, posterior.floor), ZERO)


@inner
def _below(x: Vector, y: Vector) -> int:
    return (x[0] < y[0]) | (x[1] < y[1]) << 1 | (x[2] < y[2]) << 2


@inner
def _solve_branches(posterior: Posterior, equations: NormalEquations, branches: Branches) -> Solution:
    absent = absent_components(posterior)
    factors = factorise(equations.gram, absent)
    unbounded, unbounded_chi2 = solve_free(equations, factors, ZERO)
    variances = inverse_diagonal(factors)
    likeliest = _below(unbounded, posterior.floor) | absent

    best, best_chi2, count = posterior.floor, np.inf, 0
    for change in range(N_BRANCHES):
        at_floor = likeliest ^ change
        if change & absent:
            continue
        least_cost = 0.0
        for component in range(len(variances)):
            if (at_floor & ~absent) >> component & 1:
                distance = unbounded[component] - posterior.floor[component]
                least_cost = max(least_cost, distance**2 / variances[component])
        if unbounded_chi2 + least_cost > best_chi2 + NEGLIGIBLE_CHI2:
            continue
        amplitudes, chi2, at_ceiling = _solve_branch(posterior, equations, at_floor)
        if _below(amplitudes, posterior.floor) or chi2 > best_chi2 + NEGLIGIBLE_CHI2:
            continue
        branch = branches[count]
        branch["held"], branch["at_ceiling"], branch["chi2"] = at_floor | at_ceiling, at_ceiling, chi2
        count += 1
        if chi2 < best_chi2:
            best, best_chi2 = amplitudes, chi2
    return Solution(equations, best, variances, count, best_chi2)


@inner
def _solve_branch(
    posterior: Posterior, equations: NormalEquations, at_floor: int
) -> tuple[Vector, float, int]:
    """Hold the given amplitudes at their floors, and any other that would exceed its ceiling at that."""
    at_ceiling = 0
    while True:
        held = at_floor | at_ceiling
        factors = factorise(equations.gram, held)
        amplitudes, chi2 = solve_free(equations, factors, anchors(posterior, held, at_ceiling))
        too_high = _below(posterior.ceiling, amplitudes) & ~held
        if not too_high:
            return amplitudes, chi2, at_ceiling
        at_ceiling |= too_high & -too_high  # One at a time: holding it may bring the others down.
