"""The physical quantities that follow from a draw's parameters."""

import functools

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.channels import Channels, on_grid, window_response
from agndb.fitting.sed.components.base import FREQUENCY, LOG_LUMINOSITY_UNIT, Point, Scene
from agndb.fitting.sed.panchromatic.model import LOG_BOLOMETRIC_CORRECTION, PanchromaticModel
from agndb.fitting.templates.panchromatic import ColourFilters

INFRARED_AA = (8e4, 1e7)
PROBES_AA = {"5100": 5100.0, "1um": 1e4, "3um": 3e4, "6um": 6e4}
PROBE_HALF_WIDTH = 0.008
COLOURS = {"nuv_r": ("nuv", "r"), "u_v": ("u", "v"), "g_r": ("g", "r"), "v_j": ("v", "j")}


def quantities(model: PanchromaticModel, point: Point, z: float, cosmology: Cosmology) -> dict[str, Floats]:
    """Each has one value for each of the point's."""
    names, channels = _probes(model.templates.colour_filters)
    scene = Scene(channels, z, float(cosmology.age_yr(z)))
    light = model.light(point, scene)
    log_mass, log_l3000 = point["log_mass"][0], point["log_l3000"][0]

    def summed(side: str, but: str = "") -> dict[str, Floats]:
        """In units of 10^33 erg/s, or of 10^18 erg/s/Hz for the filters."""
        parts = [light[each.name] for each in model.components if each.side == side and each.name != but]
        scale = 10 ** (log_mass if side == "host" else log_l3000 - LOG_LUMINOSITY_UNIT)
        return dict(zip(names, scale * sum(parts) + np.finfo(float).tiny, strict=True))

    host, agn = summed("host"), summed("agn")
    return {
        "log_mass": log_mass,
        "log_mass_formed": log_mass + np.log10(scene.formed_mass[0]),
        "log_sfr": log_mass + np.log10(scene.specific_sfr[0]),
        "log_l_ir": np.log10(summed("host", but="stars")["ir"]) + LOG_LUMINOSITY_UNIT,
        **{f"rest_{name}": -2.5 * np.log10(host[blue] / host[red]) for name, (blue, red) in COLOURS.items()},
        "log_l3000": log_l3000,
        "log_l_bol": log_l3000 + LOG_BOLOMETRIC_CORRECTION,
        "log_l_dust": np.log10(summed("agn", but="disc")["3um"]) + LOG_LUMINOSITY_UNIT,
        "log_l6um": np.log10(agn["6um"]) + LOG_LUMINOSITY_UNIT,
        **{f"agn_fraction_{name}": agn[name] / (agn[name] + host[name]) for name in ("5100", "1um", "ir")},
    }


@functools.cache
def _probes(filters: ColourFilters) -> tuple[list[str], Channels]:
    curves = {name: curve for name, curve in vars(filters).items() if name != "wavelength_aa"}
    colours = on_grid(filters.wavelength_aa, np.array(list(curves.values())))
    windows = np.outer(list(PROBES_AA.values()), np.exp([-PROBE_HALF_WIDTH, PROBE_HALF_WIDTH]))
    infrared = window_response([INFRARED_AA]) * np.log(INFRARED_AA[1] / INFRARED_AA[0])
    luminosities = np.vstack([window_response(windows), infrared]) * FREQUENCY
    response = np.vstack([colours / colours.sum(axis=1, keepdims=True), luminosities])
    return [*curves, *PROBES_AA, "ir"], Channels(response)
