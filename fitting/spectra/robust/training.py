"""Learning the priors from galaxies without an AGN, and from quasars that outshine their hosts.

A host is a model galaxy plus a correction, and the real galaxies teach that correction. The quasars teach
the AGN's whole prior.
"""

from typing import Any, NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.cosmology import CM_PER_MPC, Cosmology
from agndb.fitting.spectra.basis import WINDOW_AA
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.photometry import FLUX_UNIT_CGS
from agndb.fitting.spectra.robust import modes
from agndb.fitting.spectra.robust.binning import bin_spectra
from agndb.fitting.spectra.robust.galaxies import model_galaxies
from agndb.fitting.spectra.robust.model import scaled_bins
from agndb.fitting.spectra.robust.modes import HIGH_Z, REGIMES, ModeSet, Regime, RobustBasis, binned
from agndb.fitting.spectra.robust.priors import RobustPriors, ShapePrior
from agndb.fitting.spectra.robust.weights import Weigher

MIN_LOG_LUMINOSITY = 45.05
"""Of a quasar whose host is taken as nothing."""
ROUNDS = 8
N_HOST_DIRECTIONS, N_AGN_DIRECTIONS = 22, 42
_LEAST_DEVIATION = 1e-4


class AgnClass(NamedTuple):
    """How much wider a class is than the training quasars. Deviations are per unit flux in the window."""

    weight: float
    widening: float
    """Some tens of objects do not fix every correlation, so each variance grows by this share, alone."""
    features: float
    """The deviation of all that is not a power law: the lines, Fe II and the Balmer continuum together."""
    tilt: float
    """The first polynomial's deviation, for dust. Each further one has a quarter of the last."""
    ripple: float
    """The deviation of every polynomial, times the root of its order, for errors of calibration."""


# These and the host's were chosen by cross-validation on sums of quasars and galaxies.
AGN_CLASSES = (AgnClass(0.995, 0.6, 0.1, 0.05, 0.005), AgnClass(0.005, 0.5, 0.4, 0.6, 0.02))
HOST_WIDTHS = (1.0, 0.65, 0.65, 0.9, 1.0)
"""By class: real galaxies vary less than the models."""
HOST_SHRINKAGE = 0.3
"""The share by which the correlations of the host's correction are weakened."""
_BUMP = 0.06
_LINE_FREE_AA = (
    (2200, 2240),
    (4010, 4040),
    (4190, 4230),
    (5080, 5110),
    (5600, 5700),
    (6000, 6200),
    (6950, 7050),
)


class _Gaussian(NamedTuple):
    """The coefficients are `mean` plus a standard normal multiple of each row of `deviations`."""

    mean: Floats
    deviations: Floats


def train_priors(basis: RobustBasis, galaxies: SpectrumBatch, quasars: SpectrumBatch) -> RobustPriors:
    """Each spectrum must show the host fraction's window; otherwise they may cover different ranges."""
    shapes = {}
    for regime, next_z in zip(REGIMES, (HIGH_Z.from_z, np.inf), strict=True):
        host, agn = basis.plain_components(regime)
        shapes[regime.name] = {
            "host": train_host(regime, host, galaxies),
            "agn": train_agn(regime, agn, quasars.subset(np.flatnonzero(quasars.z < next_z))),
        }
    return RobustPriors(shapes)


def train_host(regime: Regime, host: ModeSet, galaxies: SpectrumBatch) -> ShapePrior:
    models, units = model_galaxies(), np.eye(len(host.modes)) / host.window_flux[0]
    eigenspectra, stellar, shift, polynomials = np.split(
        units, np.cumsum([host.n_eigenspectra, len(models.modes), 1])
    )
    classes = [
        _Gaussian(mean @ stellar, _square_root(covariance) @ stellar)
        for mean, covariance in zip(models.means, models.covariances, strict=True)
    ]
    ripples = 0.01 / np.sqrt(np.arange(1, len(polynomials) + 1))[:, None] * polynomials
    guess = np.vstack([0.4 * eigenspectra[:1], 0.02 * eigenspectra[1:], shift, ripples])
    guess = _adding_no_flux(guess, stellar[0], host)
    mean, covariance = _learn(regime, host, classes, guess, galaxies)
    covariance += HOST_SHRINKAGE * (np.diag(covariance.diagonal()) - covariance)
    corrected = [
        _Gaussian(
            each.mean + mean @ guess, width * np.vstack([each.deviations, _square_root(covariance) @ guess])
        )
        for each, width in zip(classes, HOST_WIDTHS, strict=True)
    ]
    return _reduced(host, corrected, models.weights, N_HOST_DIRECTIONS)


def train_agn(regime: Regime, agn: ModeSet, quasars: SpectrumBatch) -> ShapePrior:
    units = np.eye(len(agn.modes)) / agn.window_flux[0]
    eigenspectra, polynomials, bumps, power_law = np.split(
        units, [agn.n_eigenspectra, agn.n_eigenspectra + modes.N_AGN_POLYNOMIALS, -modes.N_POWER_LAW_MODES]
    )
    orders = np.arange(1, len(units) + 1)[:, None]
    ripples = polynomials / np.sqrt(orders[: len(polynomials)])
    tilts = polynomials * 0.25 ** (orders[: len(polynomials)] - 1)
    guess = np.vstack(
        [0.18 * eigenspectra[1:] / np.sqrt(orders[1 : len(eigenspectra)]), 0.05 * ripples, _BUMP * bumps]
    )
    guess = _adding_no_flux(guess, units[0], agn)
    learned, covariance = _learn(regime, agn, [_Gaussian(units[0], units[:0])], guess, quasars)
    mean = units[0] + learned @ guess

    is_line_free = np.searchsorted(np.ravel(_LINE_FREE_AA), agn.rest_aa) % 2 == 1
    line_free = agn.modes[:, is_line_free]
    features = mean - np.linalg.lstsq((power_law @ line_free).T, mean @ line_free)[0] @ power_law
    classes = []
    for each in AGN_CLASSES:
        widened = _square_root(covariance + each.widening * np.diag(covariance.diagonal())) @ guess
        deviations = [
            widened,
            each.features * features,
            each.tilt * tilts,
            each.ripple * ripples,
            _BUMP * bumps,
        ]
        classes.append(_Gaussian(mean, np.vstack(deviations)))
    return _reduced(agn, classes, np.array([each.weight for each in AGN_CLASSES]), N_AGN_DIRECTIONS)


def log_luminosity(batch: SpectrumBatch, cosmology: Cosmology) -> Floats:
    """log10 of λL_λ in the window [erg/s]."""
    flux = bin_spectra(batch, np.array(WINDOW_AA))[0][:, 0].clip(np.finfo(float).tiny)
    area_cm2 = 4 * np.pi * (cosmology.luminosity_distance_mpc(batch.z) * CM_PER_MPC) ** 2
    return np.log10(flux * (FLUX_UNIT_CGS * np.mean(WINDOW_AA) * (1 + batch.z) * area_cm2))


def _learn(
    regime: Regime, component: ModeSet, classes: list[_Gaussian], guess: Floats, batch: SpectrumBatch
) -> tuple[Floats, Floats]:
    """The mean and covariance of what the spectra add to their classes, in multiples of the rows of `guess`.

    This is expectation-maximisation, from a standard normal.
    """
    flux, ivar, *_ = scaled_bins(batch, component.rest_aa)
    bins, weigher = binned(component.modes), Weigher(binned(component.rest_aa), regime)
    mean, covariance = np.zeros(len(guess)), np.eye(len(guess))
    for _ in range(ROUNDS):
        root, found, unresolved = _square_root(covariance), [], []
        designs = [
            np.vstack([root @ guess, each.deviations, each.mean + mean @ guess]) @ bins for each in classes
        ]
        for spectrum in zip(flux, ivar, strict=True):
            rough, *_ = _best_fit(designs, spectrum[0], weigher.first(*spectrum))
            _, amplitudes, spread = _best_fit(designs, spectrum[0], weigher.given(rough, *spectrum))
            found.append(mean + amplitudes[: len(root)] / amplitudes[-1] @ root)
            unresolved.append(root.T @ spread[: len(root), : len(root)] @ root)
        mean, covariance = np.mean(found, axis=0), np.cov(np.transpose(found)) + np.mean(unresolved, axis=0)
    return mean, covariance


def _best_fit(designs: list[Floats], flux: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The most probable design's model, amplitudes and their covariance. Only the last amplitude is free."""
    fits: list[tuple[float, Any]] = []
    for design in designs:
        normal = (design * weights) @ design.T + np.diag(np.append(np.ones(len(design) - 1), 0))
        covariance, projections = np.linalg.inv(normal), design @ (weights * flux)
        amplitudes = covariance @ projections
        evidence = projections @ amplitudes - np.linalg.slogdet(normal).logabsdet
        fits.append((evidence, (amplitudes @ design, amplitudes, covariance)))
    return max(fits, key=lambda fit: fit[0])[1]


def _reduced(component: ModeSet, classes: list[_Gaussian], weights: Floats, n_directions: int) -> ShapePrior:
    """The classes, along the directions in which their spectra vary most, for the orthogonal modes."""
    means = np.array([each.mean / (each.mean @ component.window_flux) for each in classes])
    deviations = [_adding_no_flux(each.deviations, weights @ means, component) for each in classes]
    rest_aa = binned(component.rest_aa)
    importance = np.select([modes.is_narrow_line(rest_aa), rest_aa < modes.OPTICAL_START_AA], [0.05, 0.3], 1)
    pooled = np.vstack(deviations)
    spectra = pooled @ binned(component.modes) * importance / np.sqrt(len(rest_aa))
    variances, scores = (each[..., ::-1][..., :n_directions] for each in np.linalg.eigh(spectra @ spectra.T))
    scores = scores[:, variances > _LEAST_DEVIATION**2]
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])])
    of_classes = np.split(scores, np.cumsum([len(each) for each in deviations])[:-1])
    floor = _LEAST_DEVIATION * np.eye(scores.shape[1])
    factors = np.linalg.cholesky([each.T @ each + floor for each in of_classes])
    turn = component.to_orthogonal.T
    return ShapePrior(weights, means @ turn, scores.T @ pooled @ turn, factors)


def _adding_no_flux(deviations: Floats, mean: Floats, component: ModeSet) -> Floats:
    """Less as much of the mean as leaves each with no flux in the window."""
    return deviations - np.outer(deviations @ component.window_flux, mean / (mean @ component.window_flux))


def _square_root(covariance: Floats) -> Floats:
    """Rows whose products, summed, give the covariance."""
    variances, directions = np.linalg.eigh(covariance)
    return (directions * np.sqrt(np.maximum(variances, 0))).T
