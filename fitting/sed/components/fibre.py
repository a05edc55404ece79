"""A decomposed spectrum's host fraction, as one more measurement of the model."""

import math
from collections.abc import Mapping

import numpy as np

from agndb.fitting.constants import LN_10
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed import records
from agndb.fitting.sed.channels import window_response
from agndb.fitting.sed.components.base import LOG_LUMINOSITY_UNIT, Point, Scene, exp10
from agndb.fitting.sed.observations import HOST_BAND, HOST_WINDOW_AA, disc_variability
from agndb.fitting.sed.priors import Parameter, normal
from agndb.fitting.sed.records import ObservedBand
from agndb.fitting.sed.settings import SedSettings

MODEL_ERROR = 0.01


class FibreHostFraction:
    response = window_response([HOST_WINDOW_AA])

    def __init__(self, fraction: float, error: float, z: float, settings: SedSettings) -> None:
        centre_aa = HOST_WINDOW_AA.mean()
        self.bands = [ObservedBand(HOST_BAND, records.HOST_BALANCE, centre_aa * (1 + z), fraction, error)]
        change_dex = float(disc_variability(centre_aa, settings.variability_mag)) / LN_10
        scatter = math.hypot(settings.fibre_host_share_err_dex, change_dex, 1e-3)
        self.parameters: tuple[Parameter, ...] = (
            Parameter(
                "log_fibre_share",
                "log10 of the host over the AGN in the spectrum, less the same in the photometry",
                normal(math.log10(settings.fibre_host_share), scatter),
                (-9.0, 9.0),
            ),
        )

    def predict(self, point: Point, _scene: Scene, light: Mapping[str, Values]) -> tuple[Values, Values]:
        log_ratio = point["log_fibre_share"] + point["log_mass"] - point["log_l3000"] + LOG_LUMINOSITY_UNIT
        host = exp10(log_ratio) * light["host"]
        fraction = host / (host + light["agn"])
        return fraction, 0 * fraction + np.full((1, 1), MODEL_ERROR)
