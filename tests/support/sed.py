"""Sources and posteriors for the tests of Marshall et al.'s model, on the `builtin` templates."""

import functools

import numpy as np
import polars as pl

from agndb.fitting.filters import Filter
from agndb.fitting.sed.marshall.likelihood import FLUX, Measurements, Posterior
from agndb.fitting.sed.marshall.model import SedModel, locate_templates
from agndb.fitting.sed.marshall.parameters import FAMILIES, Priors
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.marshall.simulate import observe
from agndb.fitting.sed.marshall.tables import TableBuilder
from agndb.ingest.bands import PAPER_BANDS, load_band

from support.shared import shared_path

MARSHALL = {"model": "marshall", "templates": "builtin"}
FAMILY = {family.name: family for family in FAMILIES}
SKY_NOISE_UJY = np.array([0.02, 0.03, 0.04, 0.08, 0.15, 0.15, 0.25, 0.35, 0.4, 0.45])
# log_mass, log_age, log_tau, log_tau_v, log_l3000, ebv, log_l_dust, emline_type
QUASAR_IN_OLD_HOST = np.array([11.2, 9.4, -0.5, -1.0, 44.8, 0.05, 44.6, 0.0])


@functools.cache
def model():
    return SedModel.load(locate_templates("builtin"))


@functools.cache
def paper_model(**options):
    """Skips the test without the `paper` templates."""
    shared_path("data/templates")
    return SedModel.load(**options)


def is_within_model(band, z):
    low_aa, high_aa = MarshallSettings.rest_range_aa
    return low_aa <= band.effective_wavelength_aa / (1 + z) <= high_aa


@functools.cache
def table_builder():
    return TableBuilder(model(), Priors())


@functools.cache
def filters(names=PAPER_BANDS):
    return [Filter(name, (band := load_band(name)).wavelength_aa, band.transmission) for name in names]


def planted(
    truth=QUASAR_IN_OLD_HOST, z=1.2, *, seed=0, relative_noise=0.06, source_id="planted", variability_mag=0.0
):
    noise = {
        "sky_noise_ujy": SKY_NOISE_UJY,
        "relative_noise": relative_noise,
        "variability_mag": variability_mag,
    }
    return observe(model(), source_id, truth, z, filters(), np.random.default_rng(seed), **noise)


def posterior_of(source, family_name, terms=FLUX, variability=0.0):
    epochs = [band.partition("_")[0] for band in source.bands]
    data = Measurements.of(source.flux_ujy, source.flux_err_ujy, terms, variability, epochs)
    bounds = FAMILY[family_name].bounds(Priors(), float(model().cosmology.age_yr(source.z)))
    return Posterior.of(table_builder().for_source(source.z, filters()), data, bounds)


def planted_table(count):
    """A plain table of planted sources, in µJy."""
    rows = []
    for index in range(count):
        source = planted(z=1.0 + 0.01 * index, seed=index)
        row = {"id": f"s{index}", "ra": 35.0 + 0.01 * index, "dec": -4.5, "z": source.z}
        for band, flux, error in zip(source.bands, source.flux_ujy, source.flux_err_ujy, strict=True):
            row |= {band: flux, f"{band}_err": error}
        rows.append(row)
    return pl.DataFrame(rows)


def ingest(db, table, name="toy", **options):
    db.ingest_table(table, name, unit="uJy", dereddened=True, **options)


def write_spectrum(path, truth, z, scale=1.0):
    """The exact model's spectrum, at S/N 30, as a plain table."""
    observed_aa = np.geomspace(3700, 10_000, 4000)
    l_nu = sum(np.interp(observed_aa / (1 + z), *component) for component in model().luminosities(truth))
    write_noisy_spectrum(path, observed_aa, scale * l_nu * model().ujy_per_luminosity(z))


def write_noisy_spectrum(path, observed_aa, flux_ujy):
    flux = flux_ujy * 1e-29 * 2.99792458e18 / observed_aa**2
    noisy = np.random.default_rng(0).normal(flux, flux / 30)
    pl.DataFrame({"wavelength": observed_aa, "flux": noisy, "error": flux / 30}).write_csv(path)
