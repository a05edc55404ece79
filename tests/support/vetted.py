"""A small warehouse with every kind of object that the report must show, and a browser to read it in."""

import shutil
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import agndb
from agndb.fitting.sed.marshall.model import SedModel, locate_templates
from agndb.fitting.sed.marshall.simulate import observe
from agndb.fitting.templates import sets, yip

from support.sed import QUASAR_IN_OLD_HOST, SKY_NOISE_UJY, filters
from support.spectra import WAVELENGTH_AA

HOSTILE = "=<script>hacked=1</script>%{x}$\\x'\"/&#a,<img src=x onerror=hacked=1>"
HOSTILE_SPECTRUM = "<img src=x onerror=hacked=1>&'"
CATALOG = "<b>toy's</b>"
N_UNFITTED = 60
PEAK_FLUX = 400
_OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE)


def fitted_warehouse(path):
    db = agndb.open(path, progress=False)
    table = _photometry()
    unfitted = pl.DataFrame({"id": [f"u{index}" for index in range(N_UNFITTED)], "ra": 1.0, "dec": 1.0})
    for name, rows in (CATALOG, table), ("other", pl.concat([table[[0, 1, 6]], unfitted], how="diagonal")):
        db.ingest_table(rows, name, unit="uJy", dereddened=True)
    db.fit_sed(CATALOG, model="marshall", templates="builtin", workers=1)
    db.fit_sed("other", xrays=True, workers=1)
    for name, z in ("quasar", 0.2), (HOSTILE_SPECTRUM, 0.25), ("far", 4.0):
        file = path.with_name(f"{name}.txt")
        flux = _spectrum(min(z, 0.25), has_strong_lines=name == "quasar")
        np.savetxt(file, np.column_stack([WAVELENGTH_AA, flux, np.ones_like(WAVELENGTH_AA)]))
        db.ingest_spectra(file, z=z, mw_ebv=0, flux_unit="1e-17 erg/s/cm2/Angstrom")
    db.fit_spectra(templates="builtin", workers=1)
    db.measure(workers=1)
    return db


def _photometry():
    model, rows = SedModel.load(locate_templates("builtin")), []
    names = "s0", "s1", HOSTILE, "no_z", "outlier", "limited", "bare", "negative", "s8", "s10"
    for index, name in enumerate(names):
        truth, z = QUASAR_IN_OLD_HOST.copy(), 1.0 + 0.1 * index
        if name == "bare":
            truth[[0, 4, 6]] = 7.5, 46.0, 45.8
        noise = {"sky_noise_ujy": SKY_NOISE_UJY, "relative_noise": 0.03, "variability_mag": 0.0}
        source = observe(model, name, truth, z, filters(), np.random.default_rng(index), **noise)
        row = {"id": name, "ra": 35.0 + 0.01 * index, "dec": -4.5, "z": z}
        for band, flux, error in zip(source.bands, source.flux_ujy, source.flux_err_ujy, strict=True):
            row |= {band: flux, f"{band}_err": error}
        rows.append(
            row | {"irac_2_limit": name == "limited", "xray_soft_flux": 1e-14, "xray_hard_flux": 2e-14}
        )
    table = pl.DataFrame(rows).with_columns(xray_hard_is_limit=pl.col("id") == "limited")
    table[3, "z"], table[7, "hsc_g"] = None, -0.01
    table[4, "vista_h"], table[5, "irac_2"] = 0.2 * table[4, "vista_h"], 2 * table[5, "irac_2"]
    return table


def _spectrum(z, has_strong_lines):
    """A quasar and a galaxy, and perhaps [O III] far above both."""
    rest_aa = WAVELENGTH_AA / (1 + z)
    parts = [each.at(rest_aa, 1)[0] for each in yip.read_set(sets.locate("builtin", yip.FILES))[:2]]
    flux = sum(15 * part / np.nanmedian(part) for part in parts)
    for centre_aa, peak in [(5008.2, PEAK_FLUX), (4960.3, PEAK_FLUX / 3)] * has_strong_lines:
        flux += peak * np.exp(-0.5 * ((rest_aa - centre_aa) / 3) ** 2)
    return np.random.default_rng(1).normal(flux, 1)
