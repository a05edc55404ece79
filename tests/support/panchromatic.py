"""Planted sources for the tests of the default SED model. They need nothing from outside the package."""

import functools

import numpy as np
import polars as pl

from agndb.fitting.filters import Filter
from agndb.fitting.sed.config import choose_settings
from agndb.fitting.sed.panchromatic.fitter import PanchromaticFitter
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.sed.panchromatic.simulate import observe
from agndb.fitting.sed.records import Source
from agndb.ingest.bands import load_band

ERRORS_UJY = {
    **{"galex_nuv": 0.1, "sdss_u": 0.05, "hsc_g": 0.02, "hsc_r": 0.03, "hsc_i": 0.04, "hsc_z": 0.08},
    **{"vista_j": 0.15, "vista_ks": 0.3, "irac_1": 0.4, "irac_2": 0.4, "irac_4": 2.0, "mips_24": 15.0},
    "herschel_spire_250": 500.0,
}
USUAL = {
    "log_mass": 10.7,
    "sfh_activity": 0.0,
    "sfh_decline": 1.0,
    "log_tau_v": -0.4,
    "log_covering": 0.0,
    "log_near_infrared": -0.6,
}
KINDS = {
    "quasar": USUAL | {"log_accretion": 34.6, "ebv": 0.02},
    "type2": USUAL | {"log_accretion": 35.0, "ebv": 6.0},
    "passive": USUAL | {"log_accretion": 29.0, "ebv": 0.02, "sfh_activity": -2.5, "log_tau_v": -1.2},
    "hidden_host": USUAL | {"log_mass": 9.5, "log_accretion": 37.3, "ebv": 0.02},
}


@functools.cache
def filters():
    return {
        name: Filter(name, (band := load_band(name)).wavelength_aa, band.transmission) for name in ERRORS_UJY
    }


def fitter(config=None, preset=None, **options):
    settings, _ = choose_settings("panchromatic", preset, config, None, options)
    return PanchromaticFitter(PanchromaticModel.load(settings), filters(), settings)


def blank(z=0.6, source_id="planted"):
    errors = np.array(list(ERRORS_UJY.values()))
    return Source(source_id, z, list(ERRORS_UJY), 0 * errors, errors, np.zeros(len(errors), bool))


@functools.cache
def planted(kind, z=0.6, seed=0, noise=0.5):
    """A source and its truth."""
    return observe(fitter(), blank(z, kind), np.random.default_rng(seed), noise, **KINDS[kind])


def table_of(sources, **columns):
    rows = []
    for index, source in enumerate(sources):
        row = {"id": source.source_id, "ra": 35.0 + 0.01 * index, "dec": -4.5, "z": source.z}
        for band, flux, error in zip(source.bands, source.flux_ujy, source.flux_err_ujy, strict=True):
            row |= {band: flux, f"{band}_err": error}
        rows.append(row)
    return pl.DataFrame(rows).with_columns(pl.Series(name, values) for name, values in columns.items())


def ingest(db, kinds=tuple(KINDS), name="toy", **columns):
    db.ingest_table(
        table_of([planted(kind)[0] for kind in kinds], **columns), name, unit="uJy", dereddened=True
    )
