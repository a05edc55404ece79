"""The accretion disc and its lines (Temple, Hewett & Banerji 2021), behind the nucleus's dust.

One screen gives blue, reddened and type 2 nuclei. A little of the light always gets around it, as
scattered continuum and narrow lines.
"""

import math
from typing import Literal

import numpy as np

from agndb.fitting.constants import LN_10, LYMAN_LIMIT_AA, SPEED_OF_LIGHT_AA_S
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA, on_grid
from agndb.fitting.sed.components.base import (
    LOG_L_NU_UNIT,
    LOG_LUMINOSITY_UNIT,
    ModelError,
    Point,
    Scene,
    black_body,
    bump,
    exp10,
    with_unit_luminosity,
)
from agndb.fitting.sed.continuum import DISC_REFERENCE_AA, disc_continuum
from agndb.fitting.sed.priors import Parameter, Prior, normal
from agndb.fitting.templates.t21 import QuasarTemplate

BALMER_LIMIT_AA = 4000.0  # Lines on either side of this vary apart.
TILTED_AA = (LYMAN_LIMIT_AA, 7000.0)
# Real quasars are about 1.6 times as bright at 1 µm as the power law. Otherwise the host would take it up.
EXCESS_TEMPERATURE_K = 3500.0
OUTER_EDGE_AA = 2e4  # Beyond this the disc is on its Rayleigh-Jeans tail.

# In the infrared A(λ)/E(B−V) falls as a power law to a floor, with the two silicate features on top.
INFRARED_AA, INFRARED_SLOPE, INFRARED_FLOOR, FLOOR_END_AA = 1e4, -1.5, 0.07, 2.5e5
SILICATES = ((9.7e4, 0.11, 0.1), (1.8e5, 0.2, 0.03))

# Vacuum wavelengths, and strengths over [O III] 5008, as in a typical Seyfert 2.
NARROW_LINES = {1215.7: 2.5, 1549.5: 0.7, 1640.4: 0.2, 1908.7: 0.35, 3426.9: 0.1, 3728.5: 0.3, 3869.9: 0.12}
NARROW_LINES |= {4862.7: 0.1, 4960.3: 0.34, 5008.2: 1.0, 6564.6: 0.36, 6585.3: 0.4, 6725.0: 0.2, 9533.2: 0.12}
OIII_PER_SCATTERED = 0.3  # L([O III]) over the scattered continuum's λL_λ at 3000 Å.


class Disc:
    name = "disc"
    side: Literal["host", "agn"] = "agn"
    model_error: ModelError = ((1e4, 0.08),)
    parameters: tuple[Parameter, ...] = (
        Parameter(
            "ebv",
            "E(B-V) of the nucleus; above 1 it is of type 2",
            Prior("log_normal", ((0.4, -1.7, 0.45), (0.22, -0.55, 0.45), (0.38, 0.8, 0.38))),
            (-0.5, 50.0),
            "mag",
        ),
        Parameter(
            "disc_slope",
            "Change in the disc's power of wavelength; positive is redder",
            normal(-0.05, 0.2),
            (-1.5, 1.5),
        ),
        Parameter(
            "log_uv_lines", "log10 of the ultraviolet lines over the average", normal(0.05, 0.17), (-2, 1)
        ),
        Parameter(
            "log_optical_lines", "log10 of the optical lines over the average", normal(0.05, 0.17), (-2, 1)
        ),
        Parameter(
            "log_near_infrared",
            "log10 of the luminosity of the excess around 1 um, over L3000",
            normal(-0.59, 0.13),
            (-4.0, 1.0),
        ),
        Parameter(
            "log_scattered",
            "log10 of the share of the disc's light that is scattered around the dust",
            normal(-2.6, 0.5),
            (-6.0, 0.0),
        ),
    )

    def __init__(self, quasar: QuasarTemplate) -> None:
        continuum = disc_continuum(GRID_AA) * 10 ** (LOG_LUMINOSITY_UNIT - LOG_L_NU_UNIT)
        continuum /= np.hypot(1, (GRID_AA / OUTER_EDGE_AA) ** 1.4)
        lines = continuum * on_grid(quasar.wavelength_aa, quasar.average_lines)
        is_blue = GRID_AA < BALMER_LIMIT_AA
        excess = with_unit_luminosity(black_body(EXCESS_TEMPERATURE_K))
        self._templates = np.array([continuum, lines * is_blue, lines * ~is_blue, excess])
        narrow = sum(each * with_unit_luminosity(bump(at_aa, 0.004)) for at_aa, each in NARROW_LINES.items())
        self._scattered = (continuum + OIII_PER_SCATTERED * narrow)[None]
        self._log_aa = np.log(GRID_AA.clip(*TILTED_AA) / DISC_REFERENCE_AA)[None]

        extinction = np.interp(GRID_AA.clip(max=INFRARED_AA), quasar.wavelength_aa, quasar.extinction_per_ebv)
        extinction = np.hypot(
            extinction * (GRID_AA / INFRARED_AA).clip(1) ** INFRARED_SLOPE,
            INFRARED_FLOOR * (GRID_AA / FLOOR_END_AA).clip(1) ** -2,
        )
        extinction += sum(depth * bump(at_aa, width) for at_aa, width, depth in SILICATES)
        self._depth_per_ebv = 0.4 * LN_10 * extinction[None]
        # The nucleus's whole light, torus included, is roughly level in λL_λ.
        self._typical = (continuum + lines) + GRID_AA / SPEED_OF_LIGHT_AA_S * 1e15 * (
            GRID_AA > INFRARED_AA
        ) / 3

    def light(self, point: Point, scene: Scene) -> Values:
        channels = scene.channels
        scene.nuclear_transmission = channels.transmitted(self._depth_per_ebv, point["ebv"], self._typical)
        bands = channels.of(self._templates)
        names = "log_uv_lines", "log_optical_lines", "log_near_infrared"
        additions = exp10(np.concatenate([point[name] for name in names]))
        change = np.exp(
            channels.means(self._log_aa, self._typical) @ point["disc_slope"] + scene.disc_log_change
        )
        direct = (bands[:, :1] + bands[:, 1:] @ additions) * change * scene.nuclear_transmission
        return direct + channels.of(self._scattered) @ exp10(point["log_scattered"])


def log_continuum_ratio(wavelength_aa: float, disc_slope: Values) -> Values:
    """log10 of the unreddened continuum's λL_λ at an ultraviolet or optical wavelength, over L3000."""
    mean = disc_continuum(np.array(wavelength_aa)) * SPEED_OF_LIGHT_AA_S / wavelength_aa
    return float(np.log10(mean)) + disc_slope * math.log10(wavelength_aa / DISC_REFERENCE_AA)
