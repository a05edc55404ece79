"""The maximum of the likelihood, which AIC needs and no sampler reaches.

The amplitudes are solved for exactly. The other parameters are searched by the simplex method of
Nelder & Mead 1965, which tolerates the kinks in the stellar grid, from each promising range of age
and reddening.
"""

import math
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.compiled import inner, kernel, subroutine
from agndb.fitting.sed.marshall.branches import Scratch, best_amplitudes
from agndb.fitting.sed.marshall.interpolation import exp10
from agndb.fitting.sed.marshall.likelihood import Posterior, write_present_shapes
from agndb.fitting.sed.marshall.parameters import AMPLITUDES, EBV, LOG_AGE, LOG_TAU, LOG_TAU_V, N_PARAMETERS

AGE_RANGE_DEX = 0.25
EBV_EDGES = np.array([0.4, 1.0])
MAX_ITERATIONS = 400
AMPLITUDE_TOLERANCE = 1e-4

# Each round continues the best searches: how many, how far behind in χ², the simplex's size and tolerance.
ROUNDS = ((12, 15.0, 0.1, 0.05), (4, 1.0, 0.2, 0.005), (1, 0.0, 0.3, 1e-4))


class _Search(NamedTuple):
    axes: Ints
    """The free non-linear parameters."""
    point: Floats
    shapes: Floats
    scratch: Scratch


def maximum_likelihood(posterior: Posterior, scouts: Floats, chi2: Floats, known: list[Floats]) -> Floats:
    """The best point, searching from the best of the scouts and from each of the `known` points."""
    low, high = posterior.bounds
    axes = np.array([each for each in np.flatnonzero(low < high) if each not in AMPLITUDES])
    shapes = np.zeros((len(AMPLITUDES), len(posterior.data.flux)))
    search = _Search(axes, low.copy(), shapes, Scratch.for_bands(shapes.shape[1]))

    leaders = _best_of_each_range(scouts, chi2)
    points = np.vstack([*known, scouts[leaders]]).clip(low, high)
    chi2 = np.concatenate([np.full(len(known), chi2.min()), chi2[leaders]])
    for count, lag, size, tolerance in ROUNDS:
        ahead = np.argsort(chi2, kind="stable")[:count]
        points = points[ahead[chi2[ahead] <= chi2.min() + lag]]
        chi2 = np.array([_descend(posterior, search, point, size, tolerance) for point in points])
    return points[chi2.argmin()].clip(low, high)


def _best_of_each_range(points: Floats, chi2: Floats) -> Ints:
    ranges = (points[:, LOG_AGE] / AGE_RANGE_DEX).astype(np.int64) * (len(EBV_EDGES) + 1)
    ranges += np.searchsorted(EBV_EDGES, points[:, EBV])
    least = np.full(ranges.max() + 1, np.inf)
    np.minimum.at(least, ranges, chi2)
    return np.flatnonzero(chi2 == least[ranges])


@inner
def _straighten(parameter: int, value: float) -> float:
    """A coordinate in which the model changes evenly, as it does not with small log τV or large log τ."""
    if parameter == LOG_TAU_V:
        return exp10(value)
    return exp10(-0.5 * value) if parameter == LOG_TAU else value


@inner
def _unstraighten(parameter: int, coordinate: float) -> float:
    if parameter == LOG_TAU_V:
        return math.log10(coordinate)
    return -2 * math.log10(coordinate) if parameter == LOG_TAU else coordinate


@inner
def _range(posterior: Posterior, parameter: int) -> tuple[float, float]:
    start = _straighten(parameter, posterior.bounds[0, parameter])
    return start, _straighten(parameter, posterior.bounds[1, parameter]) - start


@subroutine
def _chi2_at(posterior: Posterior, search: _Search, vertex: Floats) -> float:
    """Move `search.point` to a vertex, with the best amplitudes there, and return χ².

    A vertex's coordinates are angles, whose sines span the priors. The search thus has no walls.
    """
    for axis, parameter in enumerate(search.axes):
        start, width = _range(posterior, parameter)
        value = _unstraighten(parameter, start + width * (1 + math.sin(vertex[axis])) / 2)
        search.point[parameter] = min(
            max(value, posterior.bounds[0, parameter]), posterior.bounds[1, parameter]
        )
    write_present_shapes(posterior, search.point, search.shapes)
    solution = best_amplitudes(posterior, search.shapes, search.scratch, AMPLITUDE_TOLERANCE)
    for component, parameter in enumerate(AMPLITUDES):
        search.point[parameter] = math.log10(solution.amplitudes[component])
    return solution.chi2


@kernel
def _descend(posterior: Posterior, search: _Search, point: Floats, size: float, tolerance: float) -> float:
    """Move `point` downhill until χ² varies by less than `tolerance` across the simplex, and return χ²."""
    n = len(search.axes)
    vertices, values = np.empty((n + 1, n)), np.empty(n + 1)
    for axis, parameter in enumerate(search.axes):
        start, width = _range(posterior, parameter)
        fraction = (_straighten(parameter, point[parameter]) - start) / width
        vertices[:, axis] = math.asin(min(max(2 * fraction - 1, -1.0), 1.0))
        vertices[axis + 1, axis] += size
    for vertex in range(n + 1):
        values[vertex] = _chi2_at(posterior, search, vertices[vertex])

    trial = np.empty(n)
    for _ in range(MAX_ITERATIONS):
        best, second_worst, worst = _rank(values)
        if values[worst] - values[best] < tolerance:
            break
        reflected = _try(posterior, search, vertices, values, worst, -1.0, trial)
        if reflected <= values[best]:
            _try(posterior, search, vertices, values, worst, 2.0, trial)
        elif reflected >= values[second_worst]:
            before = values[worst]
            if _try(posterior, search, vertices, values, worst, 0.5, trial) >= before:
                for vertex in range(n + 1):
                    for axis in range(n):
                        vertices[vertex, axis] = (vertices[vertex, axis] + vertices[best, axis]) / 2
                    values[vertex] = _chi2_at(posterior, search, vertices[vertex])

    chi2 = _chi2_at(posterior, search, vertices[_rank(values)[0]])
    for parameter in range(N_PARAMETERS):
        point[parameter] = search.point[parameter]
    return chi2


@inner
def _rank(values: Floats) -> tuple[int, int, int]:
    """The places of the least, the second greatest and the greatest value."""
    best, worst = 0, 0
    for index in range(len(values)):
        best = index if values[index] < values[best] else best
        worst = index if values[index] >= values[worst] else worst
    second_worst = best
    for index in range(len(values)):
        second_worst = index if index != worst and values[index] > values[second_worst] else second_worst
    return best, second_worst, worst


@inner
def _try(
    posterior: Posterior,
    search: _Search,
    vertices: Floats,
    values: Floats,
    worst: int,
    factor: float,
    trial: Floats,
) -> float:
    """Scale the worst vertex's offset from the others' centre, keep it if better, and return χ²."""
    for axis in range(len(trial)):
        centre = -vertices[worst, axis]
        for vertex in range(len(vertices)):
            centre += vertices[vertex, axis]
        centre /= len(trial)
        trial[axis] = centre + factor * (vertices[worst, axis] - centre)
    chi2 = _chi2_at(posterior, search, trial)
    if chi2 < values[worst]:
        values[worst] = chi2
        for axis in range(len(trial)):
            vertices[worst, axis] = trial[axis]
    return chi2
