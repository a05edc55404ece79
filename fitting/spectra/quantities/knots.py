"""Least squares with a smooth continuum, which is linear between evenly spaced knots."""

import functools

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.compiled import kernel

KNOT_KM_S = 10_000.0


def at_knots(places_km_s: Floats, values: Floats, start_km_s: float) -> Floats:
    """The continuum that has these values at the knots, from the last one that is blueward of the start."""
    return np.interp(places_km_s, KNOT_KM_S * (start_km_s // KNOT_KM_S + np.arange(len(values))), values)


def smooth_continuum(places_km_s: Floats, values: Floats, weight: Floats) -> Floats:
    """The least-squares values at the knots."""
    design = KnotDesign(places_km_s, weight, 1)
    design.rows[0] = values * weight
    matrix = design.normal_matrix()
    return np.linalg.solve(matrix[1:, 1:], matrix[1:, 0]).astype(float)


class KnotDesign:
    """Weighted `rows`, which the caller fills in, and a row for each knot."""

    def __init__(self, places_km_s: Floats, weight: Floats, n_rows: int) -> None:
        position = places_km_s / KNOT_KM_S - places_km_s[0] // KNOT_KM_S
        self._edges = position.searchsorted(np.arange(int(position[-1]) + 2))
        # A pixel depends on two knots only, so two rows can stand for all of them.
        self._design = np.empty((n_rows + 2, len(weight)))
        self._design[-1] = weight * (position - np.floor(position))
        self._design[-2] = weight - self._design[-1]
        self.rows = self._design[:n_rows]

    def normal_matrix(self) -> Floats:
        """With a slight penalty on steps between knots, so that one without pixels follows its neighbours."""
        matrix = np.zeros((len(self.rows) + len(self._edges),) * 2)
        _add_products(self._design, self._edges, matrix)
        of_knots = matrix[len(self.rows) :, len(self.rows) :]
        of_knots += _stiffness(len(of_knots)) * of_knots.trace()
        return matrix


@functools.cache
def _stiffness(n_knots: int) -> Floats:
    steps = np.diff(np.eye(n_knots), axis=0)
    return 1e-6 * steps.T @ steps


@kernel
def _add_products(design: Floats, edges: Ints, matrix: Floats) -> None:
    n_rows = len(design) - 2
    for knot in range(len(edges) - 1):
        for i in range(len(design)):
            for j in range(i + 1):
                total = 0.0
                for pixel in range(np.uint64(edges[knot]), np.uint64(edges[knot + 1])):
                    total += design[i, pixel] * design[j, pixel]
                row, column = i + knot * (i >= n_rows), j + knot * (j >= n_rows)
                matrix[row, column] = matrix[column, row] = matrix[row, column] + total
