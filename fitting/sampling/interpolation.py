"""Interpolation in tables, in a form that a tape can record."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.sampling.tracing import Values, lookup


class JoinedLine:
    """Linear interpolation between heights that are evenly spread over a span, and extrapolation beyond."""

    def __init__(self, span: tuple[float, float], heights: Floats) -> None:
        nodes, self._step = np.linspace(*span, len(heights), retstep=True)
        slopes = np.diff(heights) / self._step
        self._start, self._lines = span[0], np.array([heights[:-1] - slopes * nodes[:-1], slopes])

    def __call__(self, at: Values) -> Values:
        line = lookup(self._lines, (at - self._start) / self._step)
        return line[:1] + line[1:] * at


def multilinear(table: Floats, positions: Sequence[Values]) -> Values:
    """Interpolates a table of shape (outputs, *axes), at one row of fractional indices for each axis."""
    shape = table.shape[1:]
    cells = [lookup(np.arange(size - 1.0)[None], at) for size, at in zip(shape, positions, strict=True)]
    shares = [(1 - (at - cell), at - cell) for at, cell in zip(positions, cells, strict=True)]
    strides = np.cumprod((1, *shape[:0:-1]))[::-1]
    first = sum(float(stride) * cell for stride, cell in zip(strides, cells, strict=True)) + 0.5
    flat, result = table.reshape(len(table), -1), 0.0
    for corner in itertools.product((0, 1), repeat=len(shape)):
        weight = math.prod(share[side] for share, side in zip(shares, corner, strict=True))
        result += weight * lookup(flat, first + float(strides @ corner))
    return result
