"""Absorption by the intergalactic medium: the Lyman-series forest of Becker et al. 2013."""

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.constants import LYMAN_LIMIT_AA

# Rest wavelength in Å, and optical depth relative to Lyα's.
LYMAN_SERIES = ((1216.0, 1.0), (1026.0, 0.16), (972.0, 0.056))
STEEPER_BEYOND_Z = 5.5


def igm_transmission(rest_aa: Floats, z: float) -> Floats:
    """The fraction of the light emitted at redshift z that reaches us, as in Marshall et al.'s model."""
    return np.exp(-_forest_depth(rest_aa, z, steepening=0)) * (rest_aa >= LYMAN_LIMIT_AA)


def mean_transmission(rest_aa: Floats, z: float) -> Floats:
    """The same, with a forest that turns opaque towards reionisation, and some Lyman continuum.

    Beyond z = 5.5 the optical depth rises as (1 + z)^11 (Fan et al. 2006). Lyman-limit systems number
    0.28 (1 + z)^1.19 per unit of redshift (Songaila & Cowie 2010); half as much again is for thinner ones.
    """
    optical_depth, ionising = _forest_depth(rest_aa, z, steepening=8), rest_aa < LYMAN_LIMIT_AA
    nearest_one_plus_z = ((1 + z) * rest_aa[ionising] / LYMAN_LIMIT_AA).clip(1)
    optical_depth[ionising] += 1.5 * 0.28 * ((1 + z) ** 2.19 - nearest_one_plus_z**2.19) / 2.19
    return np.exp(-optical_depth)


def _forest_depth(rest_aa: Floats, z: float, steepening: float) -> Floats:
    optical_depth = np.zeros_like(rest_aa)
    for line_aa, strength in LYMAN_SERIES:
        absorbed = rest_aa < line_aa
        one_plus_z = (1 + z) * rest_aa[absorbed] / line_aa
        depth = np.maximum(0.751 * (one_plus_z / 4.5) ** 2.9 - 0.132, 0)
        optical_depth[absorbed] += (
            strength * depth * (one_plus_z / (1 + STEEPER_BEYOND_Z)).clip(1) ** steepening
        )
    return optical_depth
