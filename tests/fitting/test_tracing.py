"""A replayed tape against numpy, and its gradient against finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

from agndb.fitting.sampling.interpolation import JoinedLine, multilinear
from agndb.fitting.sampling.particles import Particles, evaluate
from agndb.fitting.sampling.replay import LANES
from agndb.fitting.sampling.tracing import record

ROWS = 5
STEPS = {
    "mix": lambda x, other, matrix: matrix @ x - other / 3,
    "scale": lambda x, other, matrix: matrix[:, :1] * x[1:2] + 0.5,
    "multiply": lambda x, other, matrix: x * other[:1] / 3,
    "square": lambda x, other, matrix: x * x / 4,
    "divide": lambda x, other, matrix: x / (1 + other * other),
    "exp": lambda x, other, matrix: np.exp(-x * x / 9),
    "log": lambda x, other, matrix: np.log(2 + x * x),
    "shuffle": lambda x, other, matrix: np.concatenate(
        [other[3:], x[np.array([0, 0])], matrix[:1, :1] + 0 * x[:1]]
    ),
}


@given(st.lists(st.sampled_from(sorted(STEPS)), min_size=1, max_size=7), st.integers(0, 1000))
def test_any_program_gives_numpys_values_and_their_gradient(steps, seed):
    rng = np.random.default_rng(seed)
    matrices = rng.normal(0, 0.5, (len(steps), ROWS, ROWS)) * (rng.random((len(steps), ROWS, ROWS)) < 0.8)

    def program(x):
        previous = x
        for name, matrix in zip(steps, matrices, strict=True):
            x, previous = STEPS[name](x, previous, matrix), x
        return np.concatenate([np.ones((1, ROWS)) @ x, previous])

    points = rng.uniform(-2, 2, (ROWS, LANES))
    particles = Particles(record(program, ROWS), points)
    np.testing.assert_allclose(particles.outputs, program(points), rtol=1e-4, atol=1e-4)
    nudges = 1e-6 * np.eye(ROWS)[..., None]
    slopes = [(program(points + each) - program(points - each))[0] / 2e-6 for each in nudges]
    np.testing.assert_allclose(particles.gradients, slopes, rtol=1e-3, atol=1e-3)


def test_exp_and_log_keep_single_precision_over_their_range():
    exponents = np.linspace(-39, 39, 5001)[None]
    np.testing.assert_allclose(evaluate(record(np.exp, 1), exponents), np.exp(exponents), rtol=1e-5)
    np.testing.assert_allclose(evaluate(record(np.log, 1), np.exp(2 * exponents)), 2 * exponents, atol=2e-5)


@pytest.mark.parametrize("value", [0.0, -1.0, np.inf, np.nan])
def test_a_log_that_is_not_finite_gives_the_point_no_weight(value):
    assert (Particles(record(np.log, 1), np.full((1, LANES), value)).log_weight == -np.inf).all()


def test_a_line_is_joined_between_its_heights_and_extended_beyond():
    at = np.array([[-1.0, 0.5, 1.25, 4.0]])
    tape = record(JoinedLine((0, 2), np.array([1.0, 3.0, 2.0])), 1)
    np.testing.assert_allclose(evaluate(tape, at), [[-1, 2, 2.75, 0]], atol=1e-6)


def test_multilinear_interpolation_is_scipys():
    rng = np.random.default_rng(0)
    table, at = rng.normal(size=(2, 4, 2, 5)), rng.uniform(0, [[3], [1], [4]], (3, 200))
    expected = [RegularGridInterpolator([np.arange(n) for n in each.shape], each)(at.T) for each in table]

    def program(x):
        return multilinear(table, [x[:1], x[1:2], x[2:]])

    np.testing.assert_allclose(program(at), expected, atol=1e-12)
    np.testing.assert_allclose(evaluate(record(program, 3), at), expected, atol=1e-5)
