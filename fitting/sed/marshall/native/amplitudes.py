"""A proposal for the three amplitudes given the shapes: a mixture with one part for each branch.

The conditional posterior is a Gaussian in the amplitudes times their log-uniform priors. In a branch,
a free amplitude follows the Gaussian. A held one follows its prior away from the limit, as far as
the data allow, and then tails off: with s ≥ 1 its ratio to the limit and `reach` how far s can
go, its density in ln s is proportional to 1 / (s − 1 + reach).
"""

import math
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.compiled import inner
from agndb.fitting.sed.marshall.branches import (
    Scratch,
    Solution,
    absent_components,
    anchors,
    best_amplitudes,
    solve_free,
)
from agndb.fitting.sed.marshall.likelihood import Posterior
from agndb.fitting.sed.marshall.parameters import COMPONENTS, N_PARAMETERS
from agndb.fitting.vector3 import (
    Vector,
    add,
    correlate,
    dot,
    factorise,
    inverse_diagonal,
    residual,
    scale,
    solve,
)

N_COMPONENTS = len(COMPONENTS)
FROM_FLOOR, FROM_CEILING = range(2)
CHI2_TOLERANCE = 1.0  # A proposal need only be close.
# A brighter disc varies more, which gives the posterior long tails, so free amplitudes then follow
# Student's t with six degrees of freedom. These are its peaks over the Gaussian's, by dimension.
_STUDENT_PEAKS = tuple(math.gamma(3 + n / 2) / (2 * 3 ** (n / 2)) for n in range(N_COMPONENTS + 1))
_TWO_PI = 2 * math.pi


class Workspace(NamedTuple):
    point: Floats
    shapes: Floats
    downhill: Floats
    scratch: Scratch
    reach: Floats
    """Shape (3 components, 2 limits)."""
    span: Floats
    """The integral of 1 / (s − 1 + reach) over ln s, in the same shape; zero where no branch needs it."""

    @classmethod
    def for_bands(cls, n_bands: int) -> "Workspace":
        shapes, scratch = np.zeros((N_COMPONENTS, n_bands)), Scratch.for_bands(n_bands)
        return cls(np.zeros(N_PARAMETERS), shapes, shapes.copy(), scratch, *np.zeros((2, N_COMPONENTS, 2)))


@inner
def prepare(posterior: Posterior, work: Workspace) -> tuple[Solution, float]:
    """Set up the proposal for `work.shapes`.

    Also returns the approximate volume in the log amplitudes that fits about as well as the solution.
    """
    solution = best_amplitudes(posterior, work.shapes, work.scratch, CHI2_TOLERANCE)
    equations, absent = solution.equations, absent_components(posterior)
    least_chi2 = np.inf
    for index in range(solution.n_branches):
        least_chi2 = min(least_chi2, work.scratch.branches[index]["chi2"])
    for component in range(N_COMPONENTS):
        work.span[component, FROM_FLOOR] = work.span[component, FROM_CEILING] = 0.0

    total = 0.0
    for index in range(solution.n_branches):
        branch = work.scratch.branches[index]
        factors = factorise(equations.gram, branch["held"])
        centre, _ = solve_free(equations, factors, anchors(posterior, branch["held"], branch["at_ceiling"]))
        variances = inverse_diagonal(factors)
        held_volume, free_volume_squared = 1.0, 1.0
        for component in range(N_COMPONENTS):
            if not branch["held"] >> component & 1:
                variance, ceiling = variances[component], posterior.ceiling[component]
                within_prior = min(1.0, ceiling**2 / (_TWO_PI * variance))
                relative = factors.inverse_d[component] / (centre[component] ** 2 + variance)
                free_volume_squared *= _TWO_PI * relative * within_prior
            elif not absent >> component & 1:
                side = branch["at_ceiling"] >> component & 1
                if work.span[component, side] == 0:
                    _set_reach(posterior, solution, component, side, work)
                held_volume *= work.reach[component, side] * work.span[component, side]
        branch["weight"] = math.exp(-0.5 * (branch["chi2"] - least_chi2)) * held_volume
        branch["weight"] *= math.sqrt(free_volume_squared)
        total += branch["weight"]
    return solution, total


@inner
def _set_reach(posterior: Posterior, solution: Solution, component: int, side: int, work: Workspace) -> None:
    """The data allow one sigma, or less if they press the amplitude against its limit."""
    floor, ceiling = posterior.floor[component], posterior.ceiling[component]
    pressure = abs(
        residual(solution.equations.gram, solution.amplitudes, solution.equations.projection)[component]
    )
    allowed = 1 / max(pressure, 1 / math.sqrt(solution.variances[component]))
    reach = allowed / (ceiling if side == FROM_CEILING else floor)
    if abs(reach - 1) < 1e-3:  # The integral below is 0 / 0 at one.
        reach = 1.001
    ratio = ceiling / floor
    work.reach[component, side] = reach
    work.span[component, side] = math.log(ratio * reach / (ratio - 1 + reach)) / (reach - 1)


@inner
def draw(
    posterior: Posterior, solution: Solution, total: float, work: Workspace, rng: np.random.Generator
) -> Vector:
    """Amplitudes from the prepared proposal, whose branches weigh `total`. They may be outside the priors."""
    remaining, index = total * rng.random() - work.scratch.branches[0]["weight"], 0
    while remaining > 0 and index < solution.n_branches - 1:
        index += 1
        remaining -= work.scratch.branches[index]["weight"]
    held, at_ceiling = work.scratch.branches[index]["held"], work.scratch.branches[index]["at_ceiling"]

    start = (
        _draw_held(posterior, held, at_ceiling, 0, work, rng),
        _draw_held(posterior, held, at_ceiling, 1, work, rng),
        _draw_held(posterior, held, at_ceiling, 2, work, rng),
    )
    factors = factorise(solution.equations.gram, held)
    centre, _ = solve_free(solution.equations, factors, start)
    width = 1.0
    if posterior.data.is_variable:
        width = math.sqrt(-3 / math.log(rng.random() * rng.random() * rng.random()))
    normals = rng.standard_normal(), rng.standard_normal(), rng.standard_normal()
    return add(centre, correlate(factors, scale(width, normals)))


@inner
def _draw_held(
    posterior: Posterior,
    held: int,
    at_ceiling: int,
    component: int,
    work: Workspace,
    rng: np.random.Generator,
) -> float:
    if not held >> component & 1 or posterior.ceiling[component] == 0:
        return 0.0
    side = at_ceiling >> component & 1
    reach = work.reach[component, side]
    # The inverse of the cumulative distribution, in which ln(s / (s − 1 + reach)) is uniform.
    fraction = math.exp(rng.random() * work.span[component, side] * (reach - 1)) / reach
    ratio = fraction * (reach - 1) / (1 - fraction)
    return (
        posterior.ceiling[component] / ratio if side == FROM_CEILING else posterior.floor[component] * ratio
    )


@inner
def density(
    posterior: Posterior, solution: Solution, total: float, work: Workspace, amplitudes: Vector
) -> float:
    """The prepared proposal's density in the natural logarithms of the amplitudes."""
    slope = residual(solution.equations.gram, amplitudes, solution.equations.projection)
    absent, mixture = absent_components(posterior), 0.0
    for index in range(solution.n_branches):
        branch = work.scratch.branches[index]
        factors = factorise(solution.equations.gram, branch["held"])
        held_volume, free_volume_squared, n_free = 1.0, 1.0, 0
        for component in range(N_COMPONENTS):
            amplitude = amplitudes[component]
            if not branch["held"] >> component & 1:
                free_volume_squared *= _TWO_PI * factors.inverse_d[component] / amplitude**2
                n_free += 1
            elif not absent >> component & 1:
                side = branch["at_ceiling"] >> component & 1
                if side == FROM_CEILING:
                    ratio = posterior.ceiling[component] / amplitude
                else:
                    ratio = amplitude / posterior.floor[component]
                held_volume *= (ratio - 1 + work.reach[component, side]) * work.span[component, side]
        distance_squared = dot(slope, solve(factors, slope))
        if posterior.data.is_variable:
            fall = 1 / math.sqrt(1 + distance_squared / 6)
            height = _STUDENT_PEAKS[n_free] * fall**6 * fall**n_free
        else:
            height = math.exp(-0.5 * distance_squared)
        mixture += branch["weight"] * height / (held_volume * math.sqrt(free_volume_squared))
    return mixture / total
