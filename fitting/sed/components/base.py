"""What a component of the model is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.constants import LN_10, PLANCK_C_OVER_BOLTZMANN_AA_K, SPEED_OF_LIGHT_AA_S, UJY_PER_CGS
from agndb.fitting.cosmology import CM_PER_MPC
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA, LOG_WIDTHS, Channels
from agndb.fitting.sed.priors import Parameter

# These units keep the numbers near one, and so within single precision.
LOG_L_NU_UNIT, LOG_LUMINOSITY_UNIT = 18.0, 33.0
"""log10 of the unit of L_ν in erg/s/Hz, and of the unit of luminosity in erg/s."""
FREQUENCY = SPEED_OF_LIGHT_AA_S / GRID_AA * 10 ** (LOG_L_NU_UNIT - LOG_LUMINOSITY_UNIT)
"""On the grid, in the unit that turns L_ν into νL_ν."""
EMISSIVITY_SLOPE = 1.7

ModelError = tuple[tuple[float, float], ...]
"""Pairs of a rest wavelength in Å and a fraction, joined by straight lines in log wavelength."""
Point = Mapping[str, Values]
"""Each parameter's values, as one row."""


@dataclass(eq=False)
class Scene:
    """Where and how a source is seen, and what its components leave there for those that follow."""

    channels: Channels
    z: float
    universe_age_yr: float
    disc_log_change: Values = 0.0
    """The disc's change from its mean, in each channel's epoch."""
    absorbed_starlight: Values = None
    """Per solar mass."""
    specific_sfr: Values = None
    """Over the last 100 Myr, in M☉/yr per surviving solar mass."""
    formed_mass: Values = None
    """Per surviving solar mass."""
    nuclear_transmission: Values = None


class Component(Protocol):
    name: str
    side: Literal["host", "agn"]
    parameters: tuple[Parameter, ...]
    model_error: ModelError
    """How far real objects depart from the component in one band, as a fraction of its light."""

    def light(self, point: Point, scene: Scene) -> Values:
        """L_ν in each channel: per surviving solar mass for the host, and per unit of L3000 for the AGN."""


def log_dilution(z: float, log_distance: Values) -> Values:
    """log10 of the µJy from one unit of L_ν."""
    return (
        math.log10(UJY_PER_CGS * (1 + z) / (4 * math.pi * CM_PER_MPC**2)) + LOG_L_NU_UNIT - 2 * log_distance
    )


def exp10(exponent: Values) -> Values:
    return np.exp(LN_10 * exponent)


def total(rows: Values) -> Values:
    return np.ones((1, len(rows))) @ rows


def outer(first: Values, second: Values) -> Values:
    """Every row of the first times every row of the second, which changes faster."""
    one, other = np.indices((len(first), len(second))).reshape(2, -1)
    return first[one] * second[other]


def spread_over(nodes: Floats, centre: Values, deviation: float) -> Values:
    """Each node's share of a Gaussian around `centre`."""
    weights = np.exp((nodes[:, None] * centre - nodes[:, None] ** 2 / 2) / deviation**2)
    return weights / total(weights)


def black_body(temperature_k: float) -> Floats:
    """L_ν on the grid, on any scale."""
    return FREQUENCY**3 / np.expm1(np.minimum(PLANCK_C_OVER_BOLTZMANN_AA_K / (temperature_k * GRID_AA), 600))


def grey_body(temperature_k: float, thin_beyond_aa: float) -> Floats:
    """The same for dust that is opaque only at short wavelengths."""
    return black_body(temperature_k) * -np.expm1(-((thin_beyond_aa / GRID_AA) ** EMISSIVITY_SLOPE))


def with_unit_luminosity(templates: Floats) -> Floats:
    return templates / (templates @ (FREQUENCY * LOG_WIDTHS))[..., None]


def bump(centre_aa: float, log_width: float) -> Floats:
    """A Gaussian in ln λ, with a peak of one."""
    return np.exp(-0.5 * (np.log(GRID_AA / centre_aa) / log_width) ** 2)
