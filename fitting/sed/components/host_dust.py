"""The host's dust, which gives out the starlight that it absorbs (Draine & Li 2007).

Some star formation may be so deeply buried that only its dust is seen, as in luminous infrared galaxies
and blue compact dwarfs. Without that, a buried AGN would have to stand in for it.
"""

from typing import Literal

import numpy as np

from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA, on_grid
from agndb.fitting.sed.components.base import (
    LOG_LUMINOSITY_UNIT,
    ModelError,
    Point,
    Scene,
    bump,
    exp10,
    grey_body,
    outer,
    spread_over,
    with_unit_luminosity,
)
from agndb.fitting.sed.priors import Parameter, Trend, normal
from agndb.fitting.templates.panchromatic import DustTemplates

INTENSITY_SPREAD_DEX = 0.3
LOG_INFRARED_PER_SFR = 43.41  # In erg/s for 1 M☉/yr (Murphy et al. 2011).
BURIED_SHARES = {55.0: 0.35, 110.0: 0.6, 200.0: 0.035, 700.0: 0.015}
"""Of the buried dust's luminosity, by temperature in K."""
THIN_BEYOND_AA, SILICATE_DEPTH = 6e5, 1.0


class HostDust:
    name = "host_dust"
    side: Literal["host", "agn"] = "host"
    model_error: ModelError = ((5e4, 0.08), (1e5, 0.14))
    parameters: tuple[Parameter, ...] = (
        Parameter(
            "log_energy_balance",
            "log10 of the dust's luminosity over the starlight absorbed along our line of sight",
            normal(-0.05, 0.14),
            (-2.0, 2.0),
        ),
        Parameter(
            "log_dust_heating",
            "log10 of the starlight's intensity over the Sun's surroundings'",
            normal(0.35, 0.45),
            (-2.0, 2.7),
            trend=Trend(1.5),
        ),
        Parameter("pah_percent", "Share of the dust's mass in PAHs", normal(2.6, 1.3), (0.3, 7.0), "%"),
        Parameter(
            "log_warm_dust",
            "log10 of the luminosity of dust near young stars, over that of diffuse dust",
            normal(-0.95, 0.42),
            (-4.0, 2.0),
            trend=Trend(0.0, (("log_metallicity", -1.0),)),
        ),
        Parameter(
            "log_buried_sfr",
            "log10 of the star formation that is wholly buried in dust, over the rest",
            normal(-1.8, 1.1),
            (-8.0, 4.0),
        ),
    )

    def __init__(self, dust: DustTemplates) -> None:
        self._dust = dust
        both = np.concatenate([dust.diffuse, dust.near_young_stars[:, None]], axis=1)
        poor, rich = with_unit_luminosity(on_grid(dust.wavelength_aa, both))
        self._templates = np.reshape([poor, (rich - poor) / np.ptp(dust.pah_percent)], (-1, len(GRID_AA)))
        bodies = with_unit_luminosity(np.array([grey_body(each, THIN_BEYOND_AA) for each in BURIED_SHARES]))
        silicates = np.exp(-SILICATE_DEPTH * (bump(9.7e4, 0.11) + 0.3 * bump(1.8e5, 0.2)))
        self._buried = with_unit_luminosity([list(BURIED_SHARES.values())] @ bodies * silicates)

    def light(self, point: Point, scene: Scene) -> Values:
        warm = exp10(point["log_warm_dust"])
        shares = np.concatenate(
            [spread_over(self._dust.log_u, point["log_dust_heating"], INTENSITY_SPREAD_DEX), warm]
        )
        diffuse = scene.absorbed_starlight * exp10(point["log_energy_balance"]) / (1 + warm)
        luminosities = np.concatenate([diffuse, diffuse * (point["pah_percent"] - self._dust.pah_percent[0])])
        buried = exp10(point["log_buried_sfr"])
        buried_luminosity = buried * (scene.specific_sfr * 10 ** (LOG_INFRARED_PER_SFR - LOG_LUMINOSITY_UNIT))
        scene.specific_sfr = scene.specific_sfr * (1 + buried)
        light = scene.channels.of(self._templates) @ outer(luminosities, shares)
        return light + scene.channels.of(self._buried) @ buried_luminosity
