"""Real spectra, against the catalogue of Shen et al. 2011 and the SDSS pipeline."""

import fitsio
import numpy as np
import polars as pl
import pytest
from astropy.stats import mad_std

import agndb

from support.shared import shared_path


def name_of(path):
    return str(path).rpartition("spec-")[2].removesuffix(".fits")


@pytest.fixture(scope="module")
def shen():
    table = pl.read_csv(shared_path("oracles/shen2011_black_holes.csv"))
    return table.with_columns(
        spectrum_id=pl.Series(map(name_of, table["path"])), log_mass=pl.coalesce("logbh_hb", "logbh")
    )


@pytest.fixture(scope="module")
def galaxies():
    paths = sorted(shared_path("data/sdss/galaxies").glob("*.fits"))
    rows = [fitsio.read(path, ext=2, upper=True)[0] for path in paths]
    columns = {name: [float(row[name]) for row in rows] for name in ("VDISP", "VDISP_ERR")}
    return pl.DataFrame({"path": map(str, paths), "spectrum_id": map(name_of, paths), **columns})


@pytest.fixture(scope="module")
def real(tmp_path_factory, shen, galaxies):
    db = agndb.open(tmp_path_factory.mktemp("real") / "agndb.duckdb", progress=False)
    db.ingest_spectra([*(shared_path(f"data/{path}") for path in shen["path"]), *galaxies["path"]], workers=1)
    db.fit_spectra()
    db.measure()
    return db


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_hbeta_masses_agree_with_shen(real, shen, method):
    both = real.sql("from black_hole_masses").filter(method=method, line="hbeta").join(shen, on="spectrum_id")
    differences = (both["log_mass_bh_total"] - both["log_mass"]).drop_nulls().to_numpy()
    assert len(differences) == len(shen)
    assert abs(np.median(differences)) < 0.1
    assert mad_std(differences) < 0.2


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_dispersions_agree_with_the_pipeline(real, galaxies, method):
    both = (
        real.sql("from host_quantities")
        .filter(method=method, sigma_status="ok")
        .join(galaxies, on="spectrum_id")
    )
    pulls = (
        (both["sigma_km_s"] - both["VDISP"]) / np.hypot(both["sigma_err_km_s"], both["VDISP_ERR"])
    ).to_numpy()
    assert len(pulls) >= 17
    assert np.median(np.abs(pulls)) < 1
    assert abs((both["sigma_km_s"] / both["VDISP"]).median() - 1) < 0.05


def test_passive_galaxies_have_no_black_hole_mass(real, galaxies):
    passive = real.sql("from spectrum_quantities where dn4000 > 1.8").join(galaxies, on="spectrum_id")
    assert len(passive) >= 16
    assert passive["log_mass_bh"].is_null().all()


def test_narrow_line_ratios_agree_with_the_pipeline(real, galaxies):
    ratios, differences = (
        real.sql("from narrow_line_ratios where method = 'robust'").join(galaxies, on="spectrum_id"),
        [],
    )
    pairs = {"log_nii_halpha": ("[N_II] 6583", "H_alpha"), "log_oiii_hbeta": ("[O_III] 5007", "H_beta")}
    for ours in ratios.to_dicts():
        theirs = {row["LINENAME"].strip(): row for row in fitsio.read(ours["path"], ext="SPZLINE")}
        for column, lines in pairs.items():
            if all(theirs[line]["LINEAREA"] > 5 * theirs[line]["LINEAREA_ERR"] > 0 for line in lines):
                differences.append(
                    ours[column] - np.log10(np.divide(*(theirs[line]["LINEAREA"] for line in lines)))
                )
    assert len(differences) >= 18
    assert abs(np.median(differences)) < 0.05
    assert np.std(differences) < 0.1


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    db = agndb.open(tmp_path_factory.mktemp("awkward") / "agndb.duckdb", progress=False)
    names = (
        "rest_frame.fits g0001363-380156.csv spec-3586-55181-0003.fits SHOC579_SDSS_dr18.fits hostless.fits"
    )
    names += " Mrk477.fits Iras23060+0505SP1.fits UGC_08696.csv clean.fits.gz regridded.fits.gz"
    db.ingest_spectra([shared_path(f"cases/spectra/{name}") for name in names.split()], workers=1)
    db.fit_spectra("robust", workers=1)
    db.measure("robust", workers=1)
    query = """
        from spectrum_quantities
        join (select spectrum_id, parse_filename(origin) as file from spectra) using (spectrum_id)
        join (select spectrum_id, method, flux as hbeta from emission_lines where line = 'hbeta')
            using (spectrum_id, method)
        where method = 'robust'
    """
    return {row["file"].partition(".")[0]: row for row in db.sql(query).to_dicts()}


def test_awkward_spectra_are_flagged(awkward):
    for name, flag in (
        ("rest_frame", "wrong_redshift"),
        ("g0001363-380156", "uncalibrated"),
        ("spec-3586-55181-0003", "z_warning"),
    ):
        assert flag in awkward[name]["flags"]
        assert (awkward[name]["reliable"], awkward[name]["log_l_bol"]) == (False, None)


def test_awkward_spectra_claim_only_what_they_show(awkward):
    for name, kind in ("SHOC579_SDSS_dr18", "star_forming"), ("Mrk477", "type2"), ("UGC_08696", "type2"):
        row = awkward[name]
        assert (row["spectral_class"], row["log_l_bol"], row["log_mass_bh"]) == (kind, None, None)
    assert 0.9 < awkward["Mrk477"]["dn4000"] < 1.3
    assert awkward["hostless"]["hbeta"] == pytest.approx(3000, rel=0.03)
    reddened = awkward["Iras23060+0505SP1"]
    assert (reddened["mass_line"], reddened["log_mass_bh"]) == ("halpha", pytest.approx(7.45, abs=0.1))
    clean, regridded = awkward["clean"], awkward["regridded"]
    assert regridded["fwhm_oiii_km_s"] == pytest.approx(
        clean["fwhm_oiii_km_s"], abs=clean["fwhm_oiii_err_km_s"]
    )
