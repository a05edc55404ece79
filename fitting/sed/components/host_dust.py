"""The host's dust, which gives out the starlight that it absorbs (Draine & Li 2007)."""

from typing import Literal

import numpy as np

from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA, on_grid
from agndb.fitting.sed.components.base import (
    ModelError,
    Point,
    Scene,
    exp10,
    outer,
    spread_over,
    with_unit_luminosity,
)
from agndb.fitting.sed.priors import Parameter, Trend, normal
from agndb.fitting.templates.panchromatic import DustTemplates

INTENSITY_SPREAD_DEX = 0.3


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
    )

    def __init__(self, dust: DustTemplates) -> None:
        self._dust = dust
        both = np.concatenate([dust.diffuse, dust.near_young_stars[:, None]], axis=1)
        poor, rich = with_unit_luminosity(on_grid(dust.wavelength_aa, both))
        self._templates = np.reshape([poor, (rich - poor) / np.ptp(dust.pah_percent)], (-1, len(GRID_AA)))

    def light(self, point: Point, scene: Scene) -> Values:
        warm = exp10(point["log_warm_dust"])
        shares = np.concatenate(
            [spread_over(self._dust.log_u, point["log_dust_heating"], INTENSITY_SPREAD_DEX), warm]
        )
        diffuse = scene.absorbed_starlight * exp10(point["log_energy_balance"]) / (1 + warm)
        luminosities = np.concatenate([diffuse, diffuse * (point["pah_percent"] - self._dust.pah_percent[0])])
        return scene.channels.of(self._templates) @ outer(luminosities, shares)
