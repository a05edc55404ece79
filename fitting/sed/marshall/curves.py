"""Model spectra on a grid of the caller's choice, for figures and for comparison with real spectra."""

import dataclasses

import numpy as np

from agndb.fitting.arrays import Floats, pixel_means
from agndb.fitting.sed.igm import LYMAN_SERIES, igm_transmission
from agndb.fitting.sed.marshall.model import SedModel

# From the Lyman limit to 6 µm, with a pixel's edge where the forest begins to absorb Lyα.
DRAWING_GRID_AA = LYMAN_SERIES[0][0] * np.exp(0.007 * np.arange(-41.5, 558))


def on_grid(model: SedModel, rest_aa: Floats) -> SedModel:
    """The model with its templates averaged over pixels centred on `rest_aa`, so lines keep their flux."""
    middles = (rest_aa[1:] + rest_aa[:-1]) / 2
    edges_aa = np.concatenate([[2 * rest_aa[0] - middles[0]], middles, [2 * rest_aa[-1] - middles[-1]]])
    stars, quasar = model.stars, model.quasar
    luminosity = pixel_means(stars.wavelength_aa, stars.luminosity, edges_aa)
    _, *curves = dataclasses.astuple(quasar)
    return dataclasses.replace(
        model,
        stars=dataclasses.replace(stars, wavelength_aa=rest_aa, luminosity=luminosity),
        quasar=type(quasar)(rest_aa, *pixel_means(quasar.wavelength_aa, np.array(curves), edges_aa)),
    )


def spectra_ujy(gridded: SedModel, points: Floats, z: float) -> Floats:
    """Observed spectra of shape (..., 3 components, wavelengths), from a model made by `on_grid`."""
    luminosities = np.stack([l_nu for _, l_nu in gridded.luminosities(points)], axis=-2)
    return luminosities * igm_transmission(gridded.stars.wavelength_aa, z) * gridded.ujy_per_luminosity(z)
