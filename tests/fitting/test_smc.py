"""The general sampler, on targets whose answers are known."""

import numpy as np
import pytest

from agndb.fitting.sampling import smc
from agndb.fitting.sampling.tracing import record


def sampled(function, n_inputs, seed=0):
    return smc.sample(record(function, n_inputs), 400, np.random.default_rng(seed))


def total(rows):
    return np.ones((1, len(rows))) @ rows


def test_a_narrow_gaussian_in_thirty_dimensions_has_its_moments_and_evidence():
    rng = np.random.default_rng(1)
    design, data = rng.normal(0, 4, (14, 30)), rng.normal(0, 15, (14, 1))

    def linear_model(u):
        residuals = data - design @ u
        return np.concatenate([-total(residuals * residuals) / 2, design[:2] @ u, u[:2]])

    draws, spread = sampled(linear_model, 30), np.eye(14) + design @ design.T
    watched = np.vstack([design[:2], np.eye(30)[:2]])
    mean = watched @ design.T @ np.linalg.solve(spread, data)[:, 0]
    deviation = np.sqrt(np.diag(watched @ np.linalg.inv(np.eye(30) + design.T @ design) @ watched.T))
    assert draws.effective_size >= 400
    assert np.abs((draws.outputs[1:] @ draws.weights - mean) / deviation).max() < 4 / np.sqrt(400)
    np.testing.assert_allclose(draws.outputs[1:].std(axis=1), deviation, rtol=0.1)
    log_evidence = -(data.T @ np.linalg.solve(spread, data)).item() / 2 - np.linalg.slogdet(spread)[1] / 2
    assert draws.log_evidence == pytest.approx(log_evidence, abs=4 * draws.log_evidence_err)


def two_modes(u):
    """Two Student's t peaks, one a fifth as wide as the other, too far apart for a chain to cross."""
    wide, narrow = (u[:2] + 1) / 0.1, (u[:2] - 1) / 0.02
    peaks = [np.exp(-3.5 * np.log(1 + total(each * each) / 5)) for each in (wide, narrow)]
    return np.concatenate([np.log(1e8 * (peaks[0] + 11 * peaks[1])), u[:1]])


def test_separate_modes_get_their_shares_as_precisely_as_the_effective_size_says():
    plane = np.array(np.meshgrid(*[np.linspace(-2, 2, 801)] * 2)).reshape(2, -1)
    share = np.average(plane[0] > 0.5, weights=np.exp(two_modes(plane)[0] - total(plane**2)[0] / 2))
    runs = [sampled(two_modes, 6, seed) for seed in range(12)]
    errors = np.array([(each.outputs[1] > 0.5) @ each.weights - share for each in runs])
    promised = np.sqrt([share * (1 - share) / each.effective_size for each in runs])
    assert 0.25 < share < 0.35
    assert abs(errors.mean()) < 0.03
    assert np.sqrt(np.mean((errors / promised) ** 2)) < 2


def test_a_curved_ridge_is_followed_to_its_ends():
    def banana(u):
        off_ridge = (u[1:2] - u[:1] * u[:1] + 1) / 0.05
        return np.concatenate([-off_ridge * off_ridge / 2, u[:2]])

    along = np.linspace(-3, 3, 2001)
    density = np.exp(-(along**2) / 2 - (along**2 - 1) ** 2 / (2 * 1.0025))
    draws = sampled(banana, 4)
    assert draws.outputs[1] ** 2 @ draws.weights == pytest.approx(
        np.average(along**2, weights=density), rel=0.15
    )


def test_a_target_with_no_finite_point_is_an_error():
    with pytest.raises(ArithmeticError):
        sampled(lambda u: np.concatenate([np.log(-1 - u * u), u]), 1)
