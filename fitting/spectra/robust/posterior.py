"""The posterior of the host fraction F, with every other coefficient integrated out.

A spectrum, in units of its flux in the window, is S (F g + (1 − F) q) + Q v + G u. Here g and q are the mean
shapes of a class of host and a class of AGN, the columns of G and Q are the ways in which spectra differ from
those, and u and v are Gaussian with their class's covariance times F² and (1 − F)². Given F and the classes
the model is linear and Gaussian, so its evidence is exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.robust.elimination import integrate_out
from agndb.fitting.spectra.robust.priors import ShapePrior

HOST_SLACK, AGN_SLACK = 0.15, 0.1
"""Added in quadrature to the priors' widths while F is weighed. Without them, a component that is absent
would be called in just for the freedom that it brings to the fit of the other."""
FRACTIONS = np.linspace(0, 1, 101)
_NODES = np.array([0, 0.08, 0.2, 0.42, 0.66, 0.82, 0.93, 1])
"""The priors' widths are set exactly at these fractions. Their effect between is interpolated."""
_SMALLEST_SHARE = 1e-5
_LEAST_PRECISION = 1e-9  # Of the amplitudes of g and q, which are otherwise free.
_MOST_PINNED_BINS = 12
_PINNED_LEVEL = 0.01  # Of the component's flux in the window.


class Inference(NamedTuple):
    fraction: float
    """The mean of F."""
    fraction_err: float
    amplitudes: Floats
    """Of the design's shapes, given that mean and the most probable classes."""
    covariance: Floats
    """Of the amplitudes. It includes their change with F."""


class _Classes:
    """One component's prior, and where its directions and means are among the design's shapes."""

    def __init__(self, prior: ShapePrior, first_direction: int, first_mean: int) -> None:
        self.size = len(prior.directions)
        self.directions = slice(first_direction, first_direction + self.size)
        self.means = first_mean + np.arange(len(prior.means))
        covariances = prior.factors @ prior.factors.mT
        self.precisions = np.linalg.inv(covariances)
        self.pooled_precision = np.linalg.inv(np.tensordot(prior.weights, covariances, 1))
        self._log_weights = np.log(prior.weights) - 0.5 * np.linalg.slogdet(covariances).logabsdet

    def at_nodes(self, variances: Floats) -> tuple[Floats, Floats]:
        """The precisions and the logarithms of their normalised weights, by class and node."""
        log_weights = self._log_weights[:, None] - 0.5 * self.size * np.log(variances)
        return self.precisions[:, None] / variances[:, None, None], log_weights


class Design:
    """The shapes are the AGN's directions, the host's directions, the host's means and the AGN's means."""

    def __init__(self, host: ShapePrior, agn: ShapePrior, host_modes: Floats, agn_modes: Floats) -> None:
        """The modes are binned, with shape (modes, bins)."""
        of_host, of_agn = np.split(np.eye(len(host_modes) + len(agn_modes)), [len(host_modes)])
        self.to_coefficients = np.vstack(
            [agn.directions @ of_agn, host.directions @ of_host, host.means @ of_host, agn.means @ of_agn]
        )
        self.shapes = self.to_coefficients @ np.vstack([host_modes, agn_modes])
        n_directions = len(agn.directions) + len(host.directions)
        self._agn = _Classes(agn, 0, n_directions + len(host.means))
        self._host = _Classes(host, len(agn.directions), n_directions)
        self._single_shapes = self.shapes.astype(np.float32)
        # The AGN is integrated out for each of its classes and each node; then the host, for each of its own.
        agn_precisions, agn_log_weights = self._agn.at_nodes((1 - _NODES) ** 2 + AGN_SLACK**2)
        host_precisions, host_log_weights = self._host.at_nodes(_NODES**2 + HOST_SLACK**2)
        self._log_weights = agn_log_weights[:, None] + host_log_weights
        a, h, node = np.indices(self._log_weights.shape).reshape(3, -1)
        self._agn_cases = np.zeros(agn_log_weights.size, np.int64), _cases_last(agn_precisions)
        self._host_cases = a * len(_NODES) + node, _cases_last(host_precisions[h, node])
        # What is then left are the products of the host's means, the AGN's means and the flux.
        g, q, y = h, len(host.means) + a, np.full_like(h, -1)
        self._terms = np.array([g, q, q, y, y, y]), np.array([g, g, q, g, q, y]), np.arange(len(h))
        self._interpolation = _cubic_weights(_NODES, FRACTIONS)

    def rough_model(self, flux: Floats, weights: Floats) -> Floats:
        """The fit of all classes together, with the priors' widths for equal shares, in single precision."""
        products = _products(self._single_shapes, flux, weights)
        normal = products[:-1, :-1] + np.eye(len(self.shapes))
        for part in self._host, self._agn:
            normal[part.directions, part.directions] += 4 * part.pooled_precision
        return np.linalg.solve(normal, products[-1, :-1]) @ self.shapes

    def infer(self, flux: Floats, weights: Floats) -> Inference:
        """The prior on F is uniform from 0 to 1."""
        products = _products(self.shapes, flux, weights)
        log_evidence = self.log_evidence(products)
        probability = np.exp(log_evidence - log_evidence.max())
        probability[..., [0, -1]] /= 2
        by_classes, by_fraction = probability.sum(axis=2), probability.sum(axis=(0, 1)) / probability.sum()
        fraction = float(by_fraction @ FRACTIONS)
        agn_class, host_class = np.unravel_index(by_classes.argmax(), by_classes.shape)
        amplitudes, covariance = self._solve(products, fraction, int(host_class), int(agn_class))
        return Inference(fraction, np.sqrt(by_fraction @ (FRACTIONS - fraction) ** 2), amplitudes, covariance)

    def log_evidence(self, products: Floats) -> Floats:
        """By class of AGN, class of host and `FRACTIONS`. It integrates over v, then u, and then S."""
        left, agn_log_factors = integrate_out(products[..., None], *self._agn_cases)
        left, host_log_factors = integrate_out(left, *self._host_cases)
        log_factors = self._log_weights.ravel() + agn_log_factors[self._host_cases[0]] + host_log_factors
        at_nodes = np.vstack([left[self._terms], log_factors]).reshape(-1, len(_NODES))
        gg, gq, qq, gy, qy, yy, constant = (at_nodes @ self._interpolation).reshape(
            -1, *self._log_weights.shape[:2], len(FRACTIONS)
        )
        host, agn = FRACTIONS, 1 - FRACTIONS
        precision = np.maximum(host**2 * gg + 2 * host * agn * gq + agn**2 * qq, _LEAST_PRECISION)
        return constant - 0.5 * (yy - (host * gy + agn * qy) ** 2 / precision + np.log(precision))

    def _solve(
        self, products: Floats, fraction: float, host_class: int, agn_class: int
    ) -> tuple[Floats, Floats]:
        """With the priors' widths of this F. The covariance leaves g and q free, and so includes F's."""
        g, q = self._host.means[host_class], self._agn.means[agn_class]
        normal, is_used = products[:-1, :-1].copy(), np.arange(len(self.shapes)) < self._host.means[0]
        is_used[[g, q]] = True
        for part, index, share in (self._host, host_class, fraction), (self._agn, agn_class, 1 - fraction):
            normal[part.directions, part.directions] += (
                part.precisions[index] / max(share, _SMALLEST_SHARE) ** 2
            )
        normal[[g, q], [g, q]] += _LEAST_PRECISION * (1 + normal[[g, q], [g, q]])
        both_used = is_used & is_used[:, None]
        covariance = np.linalg.inv(np.where(both_used, normal, np.eye(len(normal)))) * both_used

        balance = np.zeros(len(normal))
        balance[[g, q]] = 1 - fraction, -fraction
        amplitudes, rest = _conditioned(covariance @ products[-1, :-1], covariance, balance, 0.0)
        for _ in range(_MOST_PINNED_BINS):
            dips = [
                self._dip(amplitudes, *each)
                for each in ((self._host.directions, g), (self._agn.directions, q))
            ]
            for weights, level in filter(None, dips):
                amplitudes, rest = _conditioned(amplitudes, rest, weights, level)
            if not any(dips):
                break
        return amplitudes, covariance

    def _dip(self, amplitudes: Floats, directions: slice, mean: int) -> tuple[Floats, float] | None:
        """If a component is negative, the weights that give its lowest bin, and the level to pin it at."""
        model = amplitudes[directions] @ self.shapes[directions] + amplitudes[mean] * self.shapes[mean]
        if model[lowest := model.argmin()] >= 0 or amplitudes[mean] <= _SMALLEST_SHARE:
            return None
        weights = np.zeros(len(amplitudes))
        weights[directions], weights[mean] = self.shapes[directions, lowest], self.shapes[mean, lowest]
        return weights, _PINNED_LEVEL * amplitudes[mean]


def _products(shapes: NDArray[Any], flux: Floats, weights: Floats) -> Floats:
    """Σ weight · x_i · x_j over the bins, where x is the shapes and then the flux."""
    is_used = weights > 0
    seen = slice(is_used.argmax(), len(flux) - is_used[::-1].argmax())
    root = np.sqrt(weights[seen]).astype(shapes.dtype)
    scaled = np.empty((len(shapes) + 1, len(root)), shapes.dtype)
    np.multiply(shapes[:, seen], root, out=scaled[:-1])
    scaled[-1] = flux[seen] * root
    return scaled @ scaled.T


def _cases_last(matrices: Floats) -> Floats:
    return np.ascontiguousarray(matrices.reshape(-1, *matrices.shape[-2:]).transpose(1, 2, 0))


def _conditioned(mean: Floats, covariance: Floats, weights: Floats, value: float) -> tuple[Floats, Floats]:
    """Update a Gaussian with the knowledge that weights · x = value."""
    gain = covariance @ weights
    if (variance := weights @ gain) <= 1e-16:
        return mean, covariance
    return mean + gain * (value - weights @ mean) / variance, covariance - np.outer(gain, gain / variance)


def _cubic_weights(nodes: Floats, points: Floats) -> Floats:
    """Shape (nodes, points), for the cubic through the four nodes around each point."""
    weights = np.zeros((len(nodes), len(points)))
    for column, first in enumerate((nodes.searchsorted(points) - 2).clip(0, len(nodes) - 4)):
        offsets = nodes[first : first + 4] - points[column]
        weights[first : first + 4, column] = np.linalg.inv(np.vander(offsets, increasing=True))[0]
    return weights
