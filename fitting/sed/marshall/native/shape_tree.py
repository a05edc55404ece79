"""Nested boxes in one component's parameters, with the component's colours at their corners.

Colours are unit vectors of flux / sigma, so bands count as they do in χ². A tree grows on demand,
and all the cells that use a box share it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.compiled import inner, kernel, subroutine
from agndb.fitting.sed.marshall.interpolation import disc_shape, galaxy_shape
from agndb.fitting.sed.marshall.likelihood import Posterior
from agndb.fitting.sed.marshall.parameters import EBV, EMLINE_TYPE, GALAXY, LOG_AGE, LOG_TAU, LOG_TAU_V

MAX_AXES = 3
MAX_CORNERS = 2**MAX_AXES
BRIGHTNESS_WEIGHT = 0.01  # Brightness matters only near a prior limit, so it seldom decides where to split.

BOX = np.dtype(
    [
        ("low", float, MAX_AXES),
        ("width", float, MAX_AXES),
        ("prior", float),  # The box's share of the prior.
        ("centre", np.int64),  # Rows of `colours` and `norms`.
        ("corners", np.int64, MAX_CORNERS),  # Bit i of a corner's place says which end of axis i it is at.
        ("radius", float),  # The farthest that a corner's colour is from the centre's.
        ("bulge", float),  # How far the centre's colour is from the mean of the corners'.
        ("split_axis", np.int64),
        ("first_half", np.int64),  # Zero until the box is split. The second half follows the first.
    ]
)


class ShapeTree(NamedTuple):
    component: int
    axes: Ints
    """The component's free non-linear parameters."""
    boxes: NDArray[np.void]
    colours: Floats
    norms: Floats
    """|flux / sigma| for unit amplitude."""
    used: Ints
    """The numbers of boxes, and of colours, in use."""
    point: Floats

    @classmethod
    def planted(cls, posterior: Posterior, component: int, max_splits: int) -> "ShapeTree":
        """A tree whose one box is the whole prior."""
        low, high = posterior.bounds
        parameters = (LOG_AGE, LOG_TAU, LOG_TAU_V) if component == GALAXY else (EBV, EMLINE_TYPE)
        axes = np.array([each for each in parameters if low[each] < high[each]], dtype=np.int64)
        boxes, rows = np.empty(2 * max_splits + 1, BOX), (MAX_CORNERS // 2 + 2) * (max_splits + 2)
        boxes["low"][0, : len(axes)], boxes["width"][0, : len(axes)] = low[axes], high[axes] - low[axes]
        colours = np.empty((rows, len(posterior.data.flux)))
        tree = cls(component, axes, boxes, colours, np.empty(rows), np.array([1, 0]), low.copy())
        _measure_root(posterior, tree)
        return tree


@inner
def n_corners(tree: ShapeTree) -> int:
    return 1 << len(tree.axes)


@kernel
def _measure_root(posterior: Posterior, tree: ShapeTree) -> None:
    root = tree.boxes[0]
    root["prior"] = 1.0
    for corner in range(n_corners(tree)):
        root["corners"][corner] = _add_colour(posterior, tree, root, corner)
    _measure(posterior, tree, root)


@subroutine
def split(posterior: Posterior, tree: ShapeTree, index: int) -> None:
    """Halve a box."""
    parent, lower, upper = tree.boxes[index], tree.boxes[tree.used[0]], tree.boxes[tree.used[0] + 1]
    parent["first_half"] = tree.used[0]
    tree.used[0] += 2
    for axis in range(len(tree.axes)):
        cut = parent["width"][axis] / 2 if axis == parent["split_axis"] else 0.0
        lower["width"][axis] = upper["width"][axis] = parent["width"][axis] - cut
        lower["low"][axis], upper["low"][axis] = parent["low"][axis], parent["low"][axis] + cut
    lower["prior"] = upper["prior"] = parent["prior"] / 2
    for near in range(n_corners(tree)):
        far = near | 1 << parent["split_axis"]
        if far != near:
            lower["corners"][near], upper["corners"][far] = parent["corners"][near], parent["corners"][far]
            lower["corners"][far] = upper["corners"][near] = _add_colour(posterior, tree, lower, far)
    for half in (lower, upper):
        _measure(posterior, tree, half)


@inner
def _add_colour(posterior: Posterior, tree: ShapeTree, box: np.void, corner: int) -> int:
    """Store the colour at a corner, or at the centre for corner −1, and return its row."""
    for axis in range(len(tree.axes)):
        fraction = 0.5 if corner < 0 else float(corner >> axis & 1)
        tree.point[tree.axes[axis]] = box["low"][axis] + fraction * box["width"][axis]
    row = tree.used[1]
    tree.used[1] += 1
    colour = tree.colours[row]
    if tree.component == GALAXY:
        galaxy_shape(posterior.tables.galaxy, tree.point, colour)
    else:
        disc_shape(posterior.tables.disc, tree.point, colour)
    norm_squared = 0.0
    for band in range(len(colour)):
        colour[band] *= posterior.data.inverse_sigma[band]
        norm_squared += colour[band] ** 2
    tree.norms[row] = norm = math.sqrt(norm_squared)
    for band in range(len(colour)):
        colour[band] /= norm
    return row


@inner
def _distance(tree: ShapeTree, first: int, second: int) -> float:
    squared = 0.0
    for band in range(tree.colours.shape[1]):
        squared += (tree.colours[first, band] - tree.colours[second, band]) ** 2
    return math.sqrt(squared)


@inner
def _measure(posterior: Posterior, tree: ShapeTree, box: np.void) -> None:
    """Complete a box whose corners are known. It will be split where its colours change most."""
    centre, corners = _add_colour(posterior, tree, box, -1), box["corners"]
    radius = bulge_squared = 0.0
    for corner in range(n_corners(tree)):
        radius = max(radius, _distance(tree, corners[corner], centre))
    for band in range(tree.colours.shape[1]):
        total = 0.0
        for corner in range(n_corners(tree)):
            total += tree.colours[corners[corner], band]
        bulge_squared += (total / n_corners(tree) - tree.colours[centre, band]) ** 2
    box["centre"], box["radius"], box["bulge"], box["first_half"] = (
        centre,
        radius,
        math.sqrt(bulge_squared),
        0,
    )

    box["split_axis"], longest = 0, 0.0
    for axis in range(len(tree.axes)):
        length = 0.0
        for corner in range(n_corners(tree)):
            if not corner >> axis & 1:
                near, far = corners[corner], corners[corner | 1 << axis]
                contrast = abs(tree.norms[near] - tree.norms[far]) / (tree.norms[near] + tree.norms[far])
                length += _distance(tree, near, far) + BRIGHTNESS_WEIGHT * contrast
        if length > longest:
            box["split_axis"], longest = axis, length


@inner
def move_to_centre(tree: ShapeTree, index: int, point: Floats) -> None:
    box = tree.boxes[index]
    for axis in range(len(tree.axes)):
        point[tree.axes[axis]] = box["low"][axis] + box["width"][axis] / 2


@inner
def draw_within(tree: ShapeTree, index: int, point: Floats, rng: np.random.Generator) -> None:
    box = tree.boxes[index]
    for axis in range(len(tree.axes)):
        point[tree.axes[axis]] = box["low"][axis] + rng.random() * box["width"][axis]
