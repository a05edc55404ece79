"""The samplers' tables against the exact model."""

import functools
import importlib.resources

import numpy as np
import pytest

from agndb.fitting.sed.marshall.interpolation import component_fluxes
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.parameters import DUST, Priors
from agndb.fitting.sed.marshall.tables import TableBuilder
from agndb.fitting.templates.fsps import StellarGrid
from agndb.fitting.templates.stars import standardised

from support.sed import FAMILY, filters, is_within_model, model, paper_model, table_builder


def every_sedpy_filter():
    folder = importlib.resources.files("sedpy") / "data" / "filters"
    return filters(tuple(sorted(file.name[:-4] for file in folder.iterdir() if file.name.endswith(".par"))))


@functools.cache
def builder_for(templates):
    if templates == "paper":
        return TableBuilder(paper_model(), Priors())
    if templates == "builtin":
        return table_builder()
    # The shape of FSPS's MIST and MILES grid: 107 ages, 6000 pixels, and noise for spectral features.
    stars, log_age = model().stars, np.linspace(5, 10.3, 107)
    wavelength_aa = np.union1d(np.geomspace(91, 1e8, 1600), np.arange(3600, 7500, 0.9))
    nearest = np.abs(log_age[:, None] - stars.log_age).argmin(axis=1)
    luminosity = np.array(
        [np.interp(wavelength_aa, stars.wavelength_aa, stars.luminosity[i]) for i in nearest]
    )
    luminosity *= np.random.default_rng(0).lognormal(0, 0.1, len(wavelength_aa))
    grid = StellarGrid(wavelength_aa, log_age, luminosity, stars.surviving_mass[nearest])
    return TableBuilder(SedModel(standardised(grid, "a user"), model().quasar), Priors())


@pytest.mark.parametrize(
    ("templates", "z"),
    [
        *[("builtin", z) for z in (0.05, 0.7, 1.5, 2.6, 4.0, 6.0)],
        *[(templates, z) for templates in ("paper", "users") for z in (0.05, 1.5, 4.0)],
    ],
)
def test_tables_are_within_five_millimagnitudes_in_every_filter(templates, z):
    builder = builder_for(templates)
    bands = [band for band in every_sedpy_filter() if is_within_model(band, z)]
    bounds = FAMILY["agn_galaxy_lines"].bounds(Priors(), float(model().cosmology.age_yr(z)))
    rng = np.random.default_rng(1)
    corners = np.where(rng.random((64, 8)) < 0.5, *bounds)
    points = np.vstack([rng.uniform(*bounds, size=(400, 8)), corners])

    tabulated, _ = component_fluxes(builder.for_source(z, bands), points)
    exact = builder.model.band_fluxes_ujy(points, z, bands)
    assert len(bands) > 50
    assert np.abs(2.5 * np.log10(tabulated[:, :DUST] / exact[:, :DUST])).max() < 0.005
    np.testing.assert_allclose(tabulated[:, DUST], exact[:, DUST], rtol=1e-9)
