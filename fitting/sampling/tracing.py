"""Recording a numpy function, so that compiled code can replay it, with its gradient, for many points.

A model is written once, in numpy, for arrays of shape (rows, points). Called with a `Traced` in place of
the array, it leaves a `Tape`. It may use arithmetic, `matrix @ values`, slices of rows, `np.exp`, `np.log`,
`np.concatenate` and `lookup`. Its constants are numbers, or columns of shape (rows, 1).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from agndb.fitting.arrays import Floats, Floats32, Ints

Values: TypeAlias = Any
"""An array of shape (rows, points), or a `Traced` that stands for one."""

Indices = NDArray[np.uint32]
INPUT, LINEAR, PRODUCT, RECIPROCAL, EXP, LOG, LOOKUP = range(7)


class Sums(NamedTuple):
    """Row r is the sum of `weights * rows[sources]` from `starts[r]` to `starts[r + 1]`."""

    starts: Indices
    sources: Indices
    weights: Floats32


class Tape(NamedTuple):
    """A program that fills one row after another. The first rows are its inputs."""

    steps: Indices
    """For each row: its operation, its operand, and a second operand or the two ends of its table."""
    offsets: Floats32
    linear: Sums
    tables: Floats32
    linear_users: Sums
    """The later rows that are linear in each row."""
    other_users: Sums
    slopes: Indices
    """For each of `other_users`, the row that holds its derivative."""
    outputs: Indices
    """The gradient is that of the first."""
    n_inputs: int


def record(function: Callable[[Values], Values], n_inputs: int) -> Tape:
    recorder = _Recorder()
    return recorder.finish(function(recorder.add(INPUT, np.zeros(n_inputs, int))).rows(), n_inputs)


def lookup(tables: Floats, position: Values) -> Values:
    """`tables[:, floor(position)]`, for one row of positions. Beyond a table, its end holds."""
    if not isinstance(position, Traced):
        return tables.take(np.fmin(np.fmax(position[0], 0), tables.shape[1] - 1).astype(int), axis=1)
    return position.recorder.add_lookup(tables, position.rows())


class Traced(NDArrayOperatorsMixin):
    """`matrix @ recorded rows + offset`. Linear steps are merged until another kind needs their result."""

    def __init__(self, recorder: _Recorder, sources: Ints, matrix: Floats | None, offset: Floats) -> None:
        self.recorder, self._sources, self._matrix, self._offset = recorder, sources, matrix, offset

    def __len__(self) -> int:
        return len(self._offset)

    def __getitem__(self, rows: slice | Ints) -> Traced:
        if self._matrix is None:
            return Traced(self.recorder, self._sources[rows], None, self._offset[rows])
        return Traced(self.recorder, self._sources, self._matrix[rows], self._offset[rows])

    def __iadd__(self, other: Values) -> Traced:
        return self._plus(other)

    def rows(self) -> Ints:
        """Where the values are on the tape."""
        if self._matrix is not None:
            self._sources = self.recorder.add_linear(self._sources, self._matrix, self._offset[:, 0])
            self._matrix, self._offset = None, np.zeros_like(self._offset)
        return self._sources

    def __array_ufunc__(self, ufunc: np.ufunc, _method: str, *operands: Values) -> Traced:
        first, last = operands[0], operands[-1]
        other = last if first is self else first
        match ufunc.__name__:
            case "add":
                return self._plus(other)
            case "subtract":
                return first + -1.0 * last
            case "negative":
                return -1.0 * self
            case "multiply" if isinstance(other, Traced):
                return self.recorder.add_product(self.rows(), other.rows())
            case "multiply":
                return Traced(self.recorder, self._sources, other * self._dense(), other * self._offset)
            case "divide" if isinstance(last, Traced):
                return first * self.recorder.add_reciprocal(last.rows())
            case "divide":
                return first * (1 / last)
            case "matmul" if not isinstance(first, Traced):
                matrix = first if self._matrix is None else first @ self._matrix
                return Traced(self.recorder, self._sources, matrix, first @ self._offset)
            case "exp":
                return self.recorder.add_exp(self.rows())
            case "log":
                return self.recorder.add_log(self.rows())
        return NotImplemented

    def __array_function__(self, function: object, _types: object, args: Any, _kwargs: object) -> Traced:
        if function is not np.concatenate:
            return NotImplemented
        parts: Sequence[Traced] = [
            part if isinstance(part, Traced) else self._constant(part) for part in args[0]
        ]
        sources = np.concatenate([part.rows() for part in parts])
        return Traced(self.recorder, sources, None, np.zeros((len(sources), 1)))

    def _constant(self, column: Floats) -> Traced:
        return Traced(self.recorder, self._sources[:0], np.zeros((len(column), 0)), column)

    def _dense(self, n_rows: int = 0) -> Floats:
        matrix = np.eye(len(self)) if self._matrix is None else self._matrix
        return matrix.repeat(n_rows, axis=0) if len(matrix) < n_rows else matrix

    def _plus(self, other: Values) -> Traced:
        if not isinstance(other, Traced):
            if np.isscalar(other) and other == 0:
                return self
            offset = self._offset + other
            return Traced(self.recorder, self._sources, self._dense(len(offset)), offset)
        offset = self._offset + other._offset
        matrix = np.concatenate([self._dense(len(offset)), other._dense(len(offset))], axis=1)
        return Traced(self.recorder, np.concatenate([self._sources, other._sources]), matrix, offset)


class _Recorder:
    def __init__(self) -> None:
        self._n_rows = 0
        self._steps: list[Ints] = []
        self._offsets: list[tuple[Ints, Floats]] = []
        self._tables = [np.zeros(1)]
        self._linear: list[tuple[Ints, Ints, Floats]] = []
        self._slopes: list[tuple[Ints, Ints, Floats, Ints]] = []

    def add(self, operation: int, *operands: Ints) -> Traced:
        steps = np.zeros((max(map(len, operands)), 4), int)
        for column, values in enumerate((operation, *operands)):
            steps[:, column] = values
        self._steps.append(steps)
        self._n_rows += len(steps)
        return Traced(
            self, np.arange(self._n_rows - len(steps), self._n_rows), None, np.zeros((len(steps), 1))
        )

    def add_linear(self, sources: Ints, matrix: Floats, offsets: Floats) -> Ints:
        rows = self.add(LINEAR, np.zeros(len(matrix), int)).rows()
        users, used = np.nonzero(matrix)
        self._linear.append((rows[users], sources[used], matrix[users, used]))
        self._offsets.append((rows, offsets))
        return rows

    def add_product(self, first: Ints, second: Ints) -> Traced:
        product = self.add(PRODUCT, first, second)
        one, other = self._steps[-1][:, 1:3].T
        if first is second:
            self._note_slope(product, one, one, 2.0)
        else:
            self._note_slope(product, one, other)
            self._note_slope(product, other, one)
        return product

    def add_reciprocal(self, rows: Ints) -> Traced:
        reciprocal = self.add(RECIPROCAL, rows)
        square = self.add(PRODUCT, reciprocal.rows(), reciprocal.rows())
        self._note_slope(reciprocal, rows, square.rows(), -1.0)
        return reciprocal

    def add_exp(self, rows: Ints) -> Traced:
        power = self.add(EXP, rows)
        self._note_slope(power, rows, power.rows())
        return power

    def add_log(self, rows: Ints) -> Traced:
        logarithm = self.add(LOG, rows)
        self._note_slope(logarithm, rows, self.add(RECIPROCAL, rows).rows())
        return logarithm

    def add_lookup(self, tables: Floats, position: Ints) -> Traced:
        if tables is not self._tables[-1]:
            self._tables.append(tables)
        first = sum(each.size for each in self._tables[:-1])
        starts = first + tables.shape[1] * np.arange(len(tables))
        return self.add(LOOKUP, position, starts, starts + tables.shape[1] - 1)

    def _note_slope(self, result: Traced, operand: Ints, slope: Ints, factor: float = 1.0) -> None:
        self._slopes.append((result.rows(), operand, np.full(len(operand), factor), slope))

    def finish(self, outputs: Ints, n_inputs: int) -> Tape:
        def sums(rows: Ints, sources: Ints, weights: Floats) -> Sums:
            order = np.argsort(rows, kind="stable")
            starts = np.append(0, np.bincount(rows, minlength=self._n_rows).cumsum())
            return Sums(
                starts.astype(np.uint32), sources[order].astype(np.uint32), weights[order].astype("f4")
            )

        def joined(parts: Sequence[tuple[Any, ...]], width: int) -> list[Any]:
            return [np.concatenate(each) for each in zip(*parts, [np.zeros(0, int)] * width, strict=True)]

        offsets = np.zeros(self._n_rows, np.float32)
        np.put(offsets, *joined(self._offsets, 2))
        users, used, weights = joined(self._linear, 3)
        results, operands, factors, slopes = joined(self._slopes, 4)
        return Tape(
            steps=np.concatenate(self._steps).astype(np.uint32),
            offsets=offsets,
            linear=sums(users, used, weights),
            tables=np.concatenate(self._tables, axis=None).astype(np.float32),
            linear_users=sums(used, users, weights),
            other_users=sums(operands, results, factors),
            slopes=slopes[np.argsort(operands, kind="stable")].astype(np.uint32),
            outputs=outputs.astype(np.uint32),
            n_inputs=n_inputs,
        )
