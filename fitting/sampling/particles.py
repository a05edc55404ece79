"""A population of points that moves by Hamiltonian Monte Carlo (Neal 2011), and tunes its own moves."""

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
        self.n_gradients = 0
        self._leap(self._state, np.zeros_like(self.points), np.zeros(len(self), np.float32), 0.0, 0)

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
    def log_weight(self) -> Floats:
        return np.where(np.isfinite(self._state).all(axis=0), self.outputs[0], -np.inf).astype(float)

    def keep(self, chosen: Ints) -> None:
        self._state = self._state.take(chosen, axis=1)

    def adapt(self, beta: float) -> None:
        """Scale the moves by the geometric mean of the points' covariance and the forces' inverse one.

        The first alone would step too far where the posterior is narrow, and the second too little where
        it is wide. Their mean minimises the Fisher divergence from a standard normal.
        """
        forces = beta * self.gradients - self.points
        values, vectors = np.linalg.eigh(_covariance(forces))
        root, inverse_root = vectors * np.sqrt(values), vectors / np.sqrt(values)
        values, vectors = np.linalg.eigh(root.T @ _covariance(self.points) @ root)
        self._set_covariance(inverse_root @ vectors * np.abs(values) ** 0.25)

    def move(self, beta: float, n_steps: int, rng: np.random.Generator) -> None:
        momentum = rng.standard_normal(self.points.shape, np.float32)
        steps = self.step * np.exp(STEP_SPREAD * rng.standard_normal(len(self), np.float32))
        proposed, impulse = self._state.copy(), self._factor @ momentum
        self._leap(proposed, impulse, steps.astype(np.float32), beta, n_steps)
        with np.errstate(over="ignore", invalid="ignore"):  # A path that diverges is rejected.
            final_momentum = momentum + self._factor.T @ impulse
            rise = self._energy(proposed, final_momentum, beta) - self._energy(self._state, momentum, beta)
        accepted = rise < rng.standard_exponential(len(self))
        self._state = np.where(accepted, proposed, self._state)
        self.step *= float(np.exp(accepted.mean() - TARGET_ACCEPTANCE))

    def _energy(self, state: Floats32, momentum: Floats32, beta: float) -> Floats32:
        return (state[: self._n] ** 2 + momentum**2).sum(axis=0) / 2 - beta * state[2 * self._n]

    def _set_covariance(self, factor: Floats) -> None:
        self._factor = factor.astype(np.float32)
        self._covariance = Sums(self._starts, self._columns, (self._factor @ self._factor.T).ravel())

    def _leap(self, state: Floats32, velocity: Floats32, steps: Floats32, beta: float, n_steps: int) -> None:
        leapfrog(
            self._tape, self._memory, state, velocity, self._covariance, steps, np.float32(beta), n_steps
        )
        self.n_gradients += len(self) * max(n_steps, 1)


def evaluate(tape: Tape, points: Floats) -> Floats:
    """The tape's outputs, of shape (outputs, n), for any number of points of shape (inputs, n)."""
    padded = np.pad(points, ((0, 0), (0, -points.shape[1] % LANES)))
    return Particles(tape, padded).outputs[:, : points.shape[1]].astype(float)


def _covariance(rows: Floats32) -> Floats:
    centred = rows.astype(float) - rows.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T / rows.shape[1]
    return covariance + np.diag(1e-5 * covariance.diagonal() + 1e-12)
