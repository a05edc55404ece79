"""The torus, as dust at a few temperatures whose luminosities are tied to the disc's by priors."""

from typing import Literal

import numpy as np

from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA
from agndb.fitting.sed.components.base import (
    ModelError,
    Point,
    Scene,
    bump,
    exp10,
    grey_body,
    with_unit_luminosity,
)
from agndb.fitting.sed.priors import Parameter, Trend, normal

# Temperature in K; and the mean and scatter of log10(luminosity / L3000), apart from the covering factor.
PARTS = {
    "log_hot_dust": (1250.0, -0.17, 0.14),
    "log_warm_torus": (600.0, -0.42, 0.15),
    "log_cool_torus": (270.0, -0.4, 0.22),
    "log_cold_torus": (130.0, -0.45, 0.33),
}
HIDDEN_HOT_DUST = Trend(0.0, (("ebv", -0.015),))  # The innermost dust lies behind more than the mean column.
THIN_BEYOND_AA = 3e5
SILICATES = ((1.05e5, 0.11, 0.3), (1.8e5, 0.17, 0.2))

_FEATURES = 1 + sum(height * bump(at_aa, width) for at_aa, width, height in SILICATES)
_BODIES = np.array([grey_body(temperature_k, THIN_BEYOND_AA) for temperature_k, *_ in PARTS.values()])
_TEMPLATES = with_unit_luminosity(_BODIES * _FEATURES)


class Torus:
    name = "torus"
    side: Literal["host", "agn"] = "agn"
    model_error: ModelError = ((1e4, 0.08),)
    parameters: tuple[Parameter, ...] = (
        Parameter(
            "log_covering", "log10 of the whole torus over the usual, for its disc", normal(0.0, 0.2), (-3, 2)
        ),
        *(
            Parameter(
                name,
                f"log10 of the luminosity at {temperature_k:g} K over L3000, for the usual covering",
                normal(mean, scatter),
                (-5.0, 2.0),
                trend=HIDDEN_HOT_DUST if name == "log_hot_dust" else None,
            )
            for name, (temperature_k, mean, scatter) in PARTS.items()
        ),
    )

    def light(self, point: Point, scene: Scene) -> Values:
        luminosities = exp10(np.concatenate([point[name] for name in PARTS]) + point["log_covering"])
        return scene.channels.of(_TEMPLATES) @ luminosities * scene.nuclear_transmission


def mean_log_ratio(first_aa: float, second_aa: float) -> float:
    """log10 of the usual torus's λL_λ at one wavelength over that at another."""
    usual = 10 ** np.array([mean for _, mean, _ in PARTS.values()]) @ _TEMPLATES / GRID_AA
    first, second = np.interp([first_aa, second_aa], GRID_AA, usual)
    return float(np.log10(first / second))
