"""A population of points that moves by Hamiltonian Monte Carlo (Neal 2011), and tunes its own moves."""

import math

import numpy as np

from agndb.fitting.arrays import Floats, Floats32, Ints
from agndb.fitting.sampling.replay import LANES, leapfrog, workspace
from agndb.fitting.sampling.tracing import Sums, Tape

TARGET_ACCEPTANCE = 0.88
STEP_SPREAD = 0.25  # In ln(step). Short steps move the points that lie in narrow places.


class Particles:
    """Points u whose density is exp(−|u|²/2 + beta · w), where the log weight w is the first output."""

    def __init__(self, tape: Tape, points: Floats | Floats32) -> None:
        """`points` has shape (inputs, n), where n is a multiple of `LANES`."""
        self._tape, self._memory, self._n = tape, workspace(tape), tape.n_inputs
        self._state = np.zeros((2 * self._n + len(tape.outputs), points.shape[1]), np.float32)
        self._state[: self._n] = points
        self._starts = np.arange(self._n + 1, dtype=np.uint32) * np.uint32(self._n)
        self._columns = np.tile(np.arange(self._n, dtype=np.uint32), self._n)
        self._set_covariance(np.eye(self._n))
        self.step = 0.4
        still = np.zeros_like(self.points)
        self._leap(still, still[0], still[0], 0.0, 0)

    def __len__(self) -> int:
        return self._state.shape[1]

    @property
    def points(self) -> Floats32:
        return self._state[: self._n]

    @property
    def gradients(self) -> Floats32:
        return self._state[self._n : 2 * self._n]

    @property
    def outputs(self) -> Floats32:
        return self._state[2 * self._n :]

    @property
    def log_weight(self) -> Floats32:
        return np.where(np.isfinite(self._state).all(axis=0), self.outputs[0], -np.inf)

    def keep(self, chosen: Ints) -> None:
        self._state = self._state.take(chosen, axis=1)

    def adapt(self, beta: float) -> None:
        """Scale the moves by the geometric mean of the points' covariance and the forces' inverse one.

        The first alone would step too far where the posterior is narrow, and the second too little where
        it is wide. Their mean minimises the Fisher divergence from a standard normal.
        """
        root = np.linalg.cholesky(_covariance(np.float32(beta) * self.gradients - self.points))
        values, vectors = np.linalg.eigh(root.T @ _covariance(self.points) @ root)
        self._set_covariance(np.linalg.solve(root.T, vectors * np.abs(values) ** 0.25))

    def move(self, beta: float, n_steps: int, rng: np.random.Generator) -> None:
        normals = _normals((self._n + 1, len(self)), rng)
        steps = np.float32(self.step) * np.exp(np.float32(STEP_SPREAD) * normals[0])
        allowance = rng.standard_exponential(len(self), np.float32)
        n_moved = self._leap(self._factor @ normals[1:], steps, allowance, beta, n_steps)
        self.step *= math.exp(n_moved / len(self) - TARGET_ACCEPTANCE)

    def _set_covariance(self, factor: Floats) -> None:
        self._factor = factor.astype(np.float32)
        self._covariance = Sums(self._starts, self._columns, (self._factor @ self._factor.T).ravel())

    def _leap(
        self, velocity: Floats32, steps: Floats32, allowance: Floats32, beta: float, n_steps: int
    ) -> int:
        arrays = self._memory, self._state, velocity, self._covariance, steps, allowance
        self._state, n_moved = leapfrog(self._tape, *arrays, np.float32(beta), n_steps)
        return n_moved


def evaluate(tape: Tape, points: Floats) -> Floats:
    """The tape's outputs, of shape (outputs, n), for any number of points of shape (inputs, n)."""
    padded = np.pad(points, ((0, 0), (0, -points.shape[1] % LANES)))
    return Particles(tape, padded).outputs[:, : points.shape[1]].astype(float)


def _normals(shape: tuple[int, int], rng: np.random.Generator) -> Floats32:
    """By Box and Muller's method, which vector units run twice as fast as the generator's own."""
    first, second = rng.random((2, shape[0] * shape[1] // 2), np.float32)
    radius, angle = np.sqrt(-2 * np.log(1 - first)), math.tau * second
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)]).reshape(shape)


def _covariance(rows: Floats32) -> Floats:
    centred = rows - rows.sum(axis=1, keepdims=True) / rows.shape[1]
    covariance = (centred @ centred.T).astype(float) / rows.shape[1]
    # The addition outweighs single precision's rounding, so the matrix stays positive definite.
    return covariance + np.diag(3e-5 * covariance.diagonal() + 1e-12)
