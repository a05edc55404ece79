"""Array types, and small operations on arrays that several models share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def each_row_times(rows: Floats, other: Floats) -> Floats:
    """`rows @ other`, a row at a time. In one product, a row's rounding depends on its place."""
    if other.ndim == 1:
        return np.multiply(rows, other, order="C").sum(axis=-1)
    return (np.ascontiguousarray(rows)[..., None, :] @ other)[..., 0, :]


def interpolation_weights(at: ArrayLike, nodes: Floats) -> Floats:
    """Each node's share in linear interpolation, of shape (..., nodes). Beyond the nodes, the last holds."""
    places = np.asarray(at, float)
    return np.moveaxis(np.array([np.interp(places, nodes, node) for node in np.eye(len(nodes))]), 0, -1)


def percentiles(values: ArrayLike, levels: ArrayLike) -> Floats:
    """Along the last axis. numpy sorts on the vector units, so this is faster than selecting alone."""
    return np.percentile(np.sort(values), np.asarray(levels), axis=-1, overwrite_input=True)


def pixel_means(grid: Floats, curves: Floats, edges: Floats) -> Floats:
    """The means between edges of (n, grid) curves, which are linear between their grid's points."""
    knots = np.union1d(edges, grid[(grid > edges[0]) & (grid < edges[-1])])
    values = np.array([np.interp(knots, grid, curve) for curve in curves])
    areas = (values[:, 1:] + values[:, :-1]) / 2 * np.diff(knots)
    return np.add.reduceat(areas, np.searchsorted(knots, edges[:-1]), axis=1) / np.diff(edges)
