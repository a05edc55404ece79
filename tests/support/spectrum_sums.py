"""Spectra of known host fraction, as sums of a real quasar and a real galaxy: the test of a set of priors."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.basis import WINDOW_AA
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.robust.model import Mixture
from agndb.fitting.spectra.robust.modes import REGIMES, regime_index
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import locate
from agndb.results.spectra.priors import find_priors, read_basis


def mixture_at(z: float, templates: str = "builtin") -> Mixture:
    return _mixture(REGIMES[regime_index(np.array([z]))[0]], templates)


@functools.cache
def _mixture(regime, templates):
    basis = read_basis(locate(templates, yip.FILES))
    return Mixture(regime, *basis.components(regime), *find_priors(templates, basis).of(regime))


class NoisySpectrum(NamedTuple):
    """Without Galactic extinction. A bad pixel has an infinite variance."""

    rest_aa: Floats
    flux: Floats
    variance: Floats


def rest_spectrum(batch: SpectrumBatch, row: int) -> NoisySpectrum:
    pixels = batch.first_pixel[row] + np.arange(batch.n_pixels[row])
    grid = batch.first_grid_pixel[row] + np.arange(batch.n_pixels[row])
    gain, ivar = 10 ** (0.4 * batch.ebv[row] * batch.extinction_per_ebv[grid]), batch.ivar[pixels]
    variance = np.divide(gain**2, ivar, out=np.full(len(ivar), np.inf), where=ivar > 0)
    return NoisySpectrum(batch.grid_aa[grid] / (1 + batch.z[row]), batch.flux[pixels] * gain, variance)


def noisy_sum(
    quasar: NoisySpectrum,
    galaxy: NoisySpectrum,
    host_fraction: float,
    snr: float,
    random: np.random.Generator,
) -> NoisySpectrum:
    """On the quasar's pixels, where both have data. Noise tops up their own to the median flux over `snr`."""
    rest_aa, is_good = quasar.rest_aa, np.isfinite(galaxy.variance)
    host, host_variance = (np.interp(rest_aa, galaxy.rest_aa[is_good], each[is_good]) for each in galaxy[1:])
    is_good = np.isfinite(quasar.variance) & (np.interp(rest_aa, galaxy.rest_aa, is_good, 0, 0) > 0.99)
    window = is_good & (rest_aa >= WINDOW_AA[0]) & (rest_aa <= WINDOW_AA[1])
    of_agn, of_host = (1 - host_fraction) / quasar.flux[window].mean(), host_fraction / host[window].mean()
    flux = np.where(is_good, of_agn * quasar.flux + of_host * host, 0)
    own = np.where(is_good, of_agn**2 * quasar.variance + of_host**2 * host_variance, np.inf)
    added = np.maximum((np.median(flux[is_good]) / snr) ** 2 - own, 0)
    return NoisySpectrum(rest_aa, flux + np.sqrt(added) * random.normal(size=len(flux)), own + added)


def as_batch(spectra: Sequence[NoisySpectrum], z: float) -> SpectrumBatch:
    rest_aa, flux, variance = (np.concatenate(field) for field in zip(*spectra, strict=True))
    n_pixels = np.array([len(each.flux) for each in spectra])
    first, zeros = np.cumsum(n_pixels) - n_pixels, np.zeros(len(spectra))
    pixels = flux.astype(np.float32), (1 / variance).astype(np.float32)
    return SpectrumBatch(*pixels, rest_aa * (1 + z), 0 * rest_aa, first, first, n_pixels, zeros + z, zeros)
