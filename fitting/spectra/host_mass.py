"""A decomposed host's stellar mass, from the SED fit's own model of stars, gas and dust.

Hosts are drawn from that model's prior at the spectrum's redshift, and each is weighed by how well it fits
the host's flux in a few windows. The windows' errors are correlated, as the decomposition gives them.
"""

import hashlib
import math

import numpy as np

from agndb.fitting.arrays import Bools, Floats
from agndb.fitting.constants import SPEED_OF_LIGHT_AA_S
from agndb.fitting.cosmology import CM_PER_MPC, Cosmology
from agndb.fitting.sed.channels import Channels, window_response
from agndb.fitting.sed.components.base import LOG_L_NU_UNIT, Scene
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.spectra.basis import WINDOW_AA
from agndb.fitting.spectra.photometry import FLUX_UNIT_CGS

WINDOWS_AA = np.array(
    [
        *([2850, 3150], [3150, 3400], [3460, 3690], [3770, 3945], [4000, 4085], [4130, 4310]),
        *([4400, 4820], [5050, 5450], [5450, 5840], [5930, 6270], [6780, 7110]),
    ],
    float,
)
"""In the rest frame, between the strong lines."""
LOG_WINDOWS = np.log(WINDOWS_AA.mean(axis=1) / np.mean(WINDOW_AA))
"""ln λ of each, from where the host fraction is defined."""
MIN_WINDOWS = 3
MODEL_ERROR = 0.03
"""The share of a window's flux by which the model may miss it."""
TILT_ERROR = 0.1
"""Of the spectrum's slope, d ln f / d ln λ, for its calibration."""
N_DRAWS = 4000
_STEP_LOG_STRETCH = 0.03  # Between the values of ln(1 + z) at which hosts are drawn.


def window_means(rest_aa: Floats) -> Floats:
    """Weights, of shape (wavelengths, windows), for the mean of f_λ λ² on a logarithmic grid."""
    is_inside = (rest_aa[:, None] >= WINDOWS_AA[:, 0]) & (rest_aa[:, None] < WINDOWS_AA[:, 1])
    return rest_aa[:, None] ** 2 * is_inside / np.maximum(is_inside.sum(axis=0), 1)


class HostMassEstimator:
    def __init__(self, model: PanchromaticModel, cosmology: Cosmology) -> None:
        self._model, self._cosmology = model, cosmology
        [self._stars] = [each for each in model.components if each.name == "stars"]
        self._drawn: dict[int, Floats] = {}
        tilt = TILT_ERROR * LOG_WINDOWS
        self._misfit = MODEL_ERROR**2 * np.eye(len(tilt)) + np.outer(tilt, tilt)

    @property
    def checksum(self) -> str:
        """Of the stars' templates and priors."""
        digest = hashlib.sha256(self._model.templates.populations.luminosity.tobytes())
        digest.update(repr([(each.name, each.prior, each.trend) for each in self._stars.parameters]).encode())
        return digest.hexdigest()[:16]

    def log_mass(self, flux: Floats, covariance: Floats, is_seen: Bools, z: float) -> tuple[float, float]:
        """The posterior's mean and deviation of log10 of the surviving mass, or NaN with too few windows.

        `flux` is the host's observed f_λ times `window_means`. The prior is flat in the logarithm.
        """
        seen = np.flatnonzero(is_seen & (flux > 0))
        if len(seen) < MIN_WINDOWS:
            return math.nan, math.nan
        pairs = seen[:, None], seen
        relative = covariance[pairs] / np.outer(flux[seen], flux[seen]) + self._misfit[pairs]
        whitening = np.linalg.inv(np.linalg.cholesky(relative))
        # Each draw gives a mass in each window. Their weighted mean is its best, and their scatter its χ².
        logs = np.log(flux[seen] * self._to_l_nu(z))
        ones, whitened = whitening.sum(axis=1), (whitening @ logs)[:, None] - whitening @ self._hosts(z)[seen]
        precision = ones @ ones
        best = ones @ whitened / precision
        chi2 = np.einsum("wh,wh->h", whitened, whitened) - precision * best**2
        weights = np.exp(-0.5 * (chi2 - chi2.min()))
        mean = weights @ best / weights.sum()
        variance = weights @ (best - mean) ** 2 / weights.sum() + 1 / precision
        return mean / math.log(10), math.sqrt(variance) / math.log(10)

    def _to_l_nu(self, z: float) -> float:
        """From observed f_λ times the rest λ², to the model's unit."""
        area_cm2 = 4 * math.pi * (float(self._cosmology.luminosity_distance_mpc(z)) * CM_PER_MPC) ** 2
        return FLUX_UNIT_CGS * (1 + z) * area_cm2 / SPEED_OF_LIGHT_AA_S / 10**LOG_L_NU_UNIT

    def _hosts(self, z: float) -> Floats:
        """ln of L_ν per solar mass, of shape (windows, draws)."""
        step = round(math.log1p(z) / _STEP_LOG_STRETCH)
        if step not in self._drawn:
            z = math.expm1(step * _STEP_LOG_STRETCH)
            points = self._model.prior_points(z, N_DRAWS, np.random.default_rng(0))
            scene = Scene(Channels(window_response(WINDOWS_AA)), z, float(self._cosmology.age_yr(z)))
            self._drawn[step] = np.log(self._stars.light(points, scene))
        return self._drawn[step]
