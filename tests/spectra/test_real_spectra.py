"""Every real spectrum, through the warehouse, against astropy and numpy."""

import numpy as np
import polars as pl
import pytest
from astropy.cosmology import FlatLambdaCDM
from astropy.io import fits
from astropy.table import Table
from sedpy.observate import load_filters

import agndb
from agndb.demo import spectra as demo

from support.shared import shared_path
from support.spectra import PAPER_FITS, read_with_astropy, rows_by_name, twin_fit, window_flux

PRINTED = "0750-52235-0499"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    db = agndb.open(folder / "real.duckdb", progress=False)
    summary = db.ingest_spectra([shared_path("data/sdss"), shared_path("data/desi")])
    assert not summary.skipped
    db.fit_spectra("paper")
    return db


@pytest.fixture(scope="module")
def index():
    rows = pl.read_csv(shared_path("data/sdss/index.csv")).to_dicts()
    return {f"{row['plate']:04}-{row['mjd']}-{row['fiber']:04}": row for row in rows}


def test_every_spectrum_is_ingested_as_the_index_lists_it(real, index):
    stored = rows_by_name(real, f"{PAPER_FITS} where plate is not null")
    assert stored.keys() == index.keys()
    for name, listed in index.items():
        assert [stored[name][key] for key in ("ra", "dec", "z")] == pytest.approx(
            [listed[key] for key in ("ra", "dec", "z")], abs=1e-5
        )
        assert stored[name]["status"] not in ("not_fitted", "stale")
        assert (stored[name]["status"] == "star") == (listed["class"] == "STAR")
        assert (stored[name]["status"] == "redshift_too_high") == (listed["z"] >= 0.752)


def test_the_twin_agrees_on_every_fitted_spectrum(real, index):
    fitted = rows_by_name(real, f"{PAPER_FITS} where chi2 is not null and plate is not null")
    listed = 'from eigencoefficients select spectrum_id, component, list(coefficient order by "order")'
    listed += " group by all"
    coefficients = {(name, component): values for name, component, values in real.sql(listed).rows()}
    assert len(fitted) > 200
    assert any(row["n_host_modes"] == 10 for row in fitted.values())
    for name, row in fitted.items():
        twin = twin_fit(
            *read_with_astropy(shared_path("data") / index[name]["path"]), row["z"], row["mw_ebv"]
        )
        scale = np.abs([*twin.host, *twin.agn]).max()
        assert coefficients[name, "host"] == pytest.approx(twin.host, abs=1e-5 * scale)
        assert coefficients[name, "agn"] == pytest.approx(twin.agn, abs=1e-5 * scale)
        assert row["chi2"] == pytest.approx(twin.chi2, rel=1e-5)
        if window_flux("host", twin.host, "paper") < 0:
            assert row["status"] == "unphysical_host"
        elif window_flux("agn", twin.agn, "paper") < 0:
            assert row["status"] == "unphysical_agn"
        else:
            assert row["host_fraction"] == pytest.approx(twin.host_fraction, abs=1e-5)
            assert {angle: row[angle] for angle in twin.angles} == pytest.approx(twin.angles, abs=0.01)


def test_the_printed_row_of_table2(real):
    [row] = real.sql("from table2 where plate = 750 and fiber = 499").to_dicts()
    assert row["designation"].startswith("000011.41+145545.")
    assert row["host_fraction"] == pytest.approx(0.17, abs=0.03)
    assert (row["abs_g_agn"], row["abs_r_agn"]) == pytest.approx((-22.39, -22.73), abs=0.1)
    assert row["abs_g_host"] is None  # Its file has no cmodel magnitudes.


def test_stored_pixels_are_the_files(real, index):
    for name in list(index)[::25]:
        wavelength_aa, flux, ivar = read_with_astropy(shared_path("data") / index[name]["path"])
        stored = real.spectrum(name)
        np.testing.assert_allclose(stored["wavelength_aa"], wavelength_aa, rtol=1e-12)
        np.testing.assert_array_equal(stored["flux"], flux)
        np.testing.assert_allclose(stored["ivar"], ivar, rtol=1e-6)


def test_spectroscopic_magnitudes_are_the_pipelines(real, index):
    differences = []
    for name, row in list(rows_by_name(real, "spectra where snr_i > 10 and plate is not null").items())[::3]:
        if "spSpec" not in index[name]["path"] and None not in (ours := [row[f"spectro_{b}"] for b in "gri"]):
            nanomaggies = fits.getdata(shared_path("data") / index[name]["path"], 2)["SPECTROFLUX"][0, 1:4]
            differences.append(ours - (22.5 - 2.5 * np.log10(nanomaggies)))
    assert len(differences) > 30
    assert np.median(np.abs(differences), axis=0).max() < 0.02


def test_absolute_magnitudes_against_sedpy_and_astropy(real):
    row = rows_by_name(real, PAPER_FITS)[PRINTED]
    twin = twin_fit(*(column.to_numpy() for column in real.spectrum(PRINTED)), row["z"], row["mw_ebv"])
    rest_aa = np.arange(3500, 7490, 0.25)
    modulus = FlatLambdaCDM(70, 0.3).distmod(row["z"]).value
    fluxes = {kind: twin.component(kind, rest_aa) for kind in ("agn", "host")}
    for part, flux in (fluxes | {"total": sum(fluxes.values())}).items():
        for band, curve in zip("gr", load_filters(["sdss_g0", "sdss_r0"]), strict=True):
            expected = curve.ab_mag(rest_aa, 1e-17 * (1 + row["z"]) * flux) - modulus
            assert row[f"fiber_abs_{band}_{part}"] == pytest.approx(expected, abs=0.002)


def test_imaging_comes_from_the_files_that_have_it(real, index):
    target = fits.getdata(shared_path("data") / index["7749-58073-0691"]["path"], 2)[0]
    [row] = real.sql("from table2 where plate = 7749 and fiber = 691").to_dicts()
    assert [row[f"cmodel_{band}"] for band in "gri"] == pytest.approx(target["CMODELMAG"][1:4])
    assert [row[f"psf_{band}_err"] for band in "gri"] == pytest.approx(target["PSFMAGERR"][1:4])
    assert row["morphology"] == {3: "resolved", 6: "unresolved"}[target["OBJC_TYPE"]]
    origins = dict(real.sql("select spectrum_id, mw_ebv_origin from decompositions").rows())
    assert (origins["7749-58073-0691"], origins[PRINTED]) == ("survey", "sfd_coarse")


def test_real_galaxies_are_nearly_all_host(real):
    galaxies = real.sql("from decompositions where pipeline_class = 'GALAXY' and snr_i > 10 and chi2 > 0")
    assert set(galaxies["status"]) <= {"ok", "unphysical_agn"}
    assert galaxies["host_fraction"].median() > 0.85


def test_a_desi_coadd_joins_its_arms_and_finds_its_redshift(real):
    with fits.open(shared_path("data/desi/coadd-4-80613-thru20210324.fits")) as file:
        blue_aa, blue_flux = file["B_WAVELENGTH"].data, file["B_FLUX"].data[0]
        target_id = str(file["FIBERMAP"].data["TARGETID"][0])
        [row] = real.sql("from spectra where target_id = ?", [target_id]).to_dicts()
        stored = real.spectrum(row["spectrum_id"])[: blue_aa.searchsorted(5700)]
        is_good = stored["ivar"].to_numpy() > 0
        np.testing.assert_allclose(
            stored["flux"].to_numpy()[is_good], blue_flux[: len(stored)][is_good], rtol=1e-6
        )
    assert row["z"] == fits.getdata(shared_path("data/desi/redrock-4-80613-thru20210324.fits"), 1)["Z"][0]
    assert real.sql("select count(z), count(*) from spectra where survey = 'desi'").row(0) == (8, 8)


def test_the_demo_decomposes_a_hundred_real_spectra(db, tmp_path, capsys):
    shared_path("data/sdss")
    demo.ingest(db)
    demo.decompose(db, tmp_path, "paper")
    table = Table.read(tmp_path / "table2.mrt", format="ascii.mrt")
    assert (table["host_fraction"] > 0).sum() >= 100
    assert "F_H > 0.1" in capsys.readouterr().out
