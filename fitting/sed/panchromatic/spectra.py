"""The model's spectrum, for any parameters and at any wavelengths."""

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA, LOG_WIDTHS, WindowChannels, pixels_of, window_shares
from agndb.fitting.sed.components.base import LOG_LUMINOSITY_UNIT, Point, Scene, log_dilution
from agndb.fitting.sed.igm import mean_transmission
from agndb.fitting.sed.panchromatic.model import PanchromaticModel

WIDEST_PIXELS = 3  # Wavelengths further apart than this many of the grid's pixels are separate samples.
_IS_OPTICAL = GRID_AA < 2.4e4
DRAWING_GRID_AA = np.append(GRID_AA[_IS_OPTICAL][1::3], GRID_AA[~_IS_OPTICAL][::2])


def log_ujy_per_light(point: Point, z: float) -> dict[str, Values]:
    """For the host and the AGN, log10 of what turns their light into a flux density."""
    dilution = log_dilution(z, point["log_distance"])
    return {"host": point["log_mass"] + dilution, "agn": point["log_l3000"] - LOG_LUMINOSITY_UNIT + dilution}


def in_ujy(model: PanchromaticModel, light: Point, point: Point, z: float) -> dict[str, Floats]:
    scales = log_ujy_per_light(point, z)
    return {each.name: light[each.name] * 10 ** scales[each.side] for each in model.components}


def spectra_ujy(
    model: PanchromaticModel, point: Point, z: float, cosmology: Cosmology, rest_aa: Floats
) -> dict[str, Floats]:
    """Each component's observed f_ν, averaged over pixels centred on rising wavelengths: (pixels, points).

    The point needs `log_mass`, `log_l3000` and `log_distance` beside the components' parameters.
    """
    own = pixels_of(rest_aa)
    if np.ptp(own) + 1 < len(rest_aa):  # A real spectrum has many pixels in each of the model's.
        parts = spectra_ujy(model, point, z, cosmology, GRID_AA[own[0] : own[-1] + 1])
        return {name: part[own - own[0]] for name, part in parts.items()}
    steps = np.gradient(np.log(rest_aa)) if len(rest_aa) > 1 else np.inf
    reach = np.minimum(steps, np.interp(rest_aa, GRID_AA, WIDEST_PIXELS * LOG_WIDTHS)) / 2
    pixels, shares = window_shares(np.column_stack([rest_aa * np.exp(-reach), rest_aa * np.exp(reach)]))
    channels = WindowChannels(
        np.empty((0, len(GRID_AA))), pixels, shares * mean_transmission(GRID_AA, z)[pixels]
    )
    scene = Scene(channels, z, float(cosmology.age_yr(z)))
    return in_ujy(model, model.light(point, scene), point, z)
