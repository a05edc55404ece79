import shutil

import numpy as np
import polars as pl
import pytest
from astropy import units
from astropy.cosmology import FlatLambdaCDM
from polars.testing import assert_frame_equal

import agndb
from agndb.demo.example import write_example
from agndb.errors import AgndbError
from agndb.jobs.quantities import measure as job
from agndb.results.spectra import pixels

from support.processes import SPECTRUM_RESULTS, assert_same
from support.quantities import BROAD, Quasar
from support.spectra import WAVELENGTH_AA, name_of, transmission, write_spec

REDSHIFTS = {1: 1.5, 2: 0.2, 3: 0.5, 4: 0.83}
QUASAR, EBV = Quasar(), 0.1


def row(db, view, name, **where):
    rows = db.sql(f"from {view}").filter(spectrum_id=name, **({"method": "robust"} | where))
    [only] = rows.to_dicts()
    return only


def log_luminosity(flux, z):
    distance_cm = FlatLambdaCDM(70, 0.3).luminosity_distance(z).to_value(units.cm)
    return np.log10(4 * np.pi * distance_cm**2 * flux * 1e-17)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantities")
    db = agndb.open(folder / "agndb.duckdb", progress=False)
    dimming = transmission(WAVELENGTH_AA, EBV)
    paths = [
        write_spec(folder, QUASAR.flux(WAVELENGTH_AA / (1 + z)) * dimming, fiber=fiber, z=z, ivar=100)
        for fiber, z in REDSHIFTS.items()
    ]
    db.ingest_spectra(
        [*paths, write_spec(folder, dimming, fiber=5, z=0.0, CLASS="STAR")], mw_ebv=EBV, workers=1
    )
    table = {"wavelength": WAVELENGTH_AA, "flux": QUASAR.flux(WAVELENGTH_AA / 2.5), "error": 0.1}
    pl.DataFrame(table).write_csv(folder / "unitless.csv")
    db.ingest_spectra(folder / "unitless.csv", z=1.5)
    with pytest.raises(AgndbError, match="Run 'agndb fit spectra' first"):
        db.measure()
    db.fit_spectra(templates="builtin")
    assert "agndb measure" in db.status()["next_command"]
    db.measure()
    return db


@pytest.fixture
def copy(measured, db):
    shutil.copy(measured.path, db.path)
    return db


def test_a_distant_quasar_is_measured_whole_with_astropys_luminosities(measured):
    found = row(measured, "spectrum_quantities", name_of(1))
    assert (found["decomposition_status"], found["has_components"]) == ("redshift_too_high", False)
    log_l3000 = log_luminosity(QUASAR.continuum(3000) * 3000 * 2.5, 1.5)
    assert found["log_l3000"] == pytest.approx(log_l3000, abs=0.003)
    assert found["log_l_mgii"] == pytest.approx(log_luminosity(BROAD["mgii"][1] * 2.5, 1.5), abs=0.01)
    log_mass = 0.74 + 0.62 * (log_l3000 - 44) + 2 * np.log10(QUASAR.fwhm_km_s)
    assert (found["mass_line"], found["log_mass_bh"]) == ("mgii", pytest.approx(log_mass, abs=0.01))
    log_ratio = log_l3000 + np.log10(5.15 / 1.257e38) - log_mass
    assert found["log_eddington_ratio"] == pytest.approx(log_ratio, abs=0.01)
    assert (found["l5100_status"], found["log_l5100"], found["dn4000_status"]) == (
        "not_covered",
        None,
        "no_host",
    )


def test_balmer_masses_follow_their_calibrations(measured):
    found = row(measured, "spectrum_quantities", name_of(2))
    hbeta = 10**6.91 * (found["fwhm_hbeta_km_s"] / 1e3) ** 2 * 10 ** (0.5 * (found["log_l5100"] - 44))
    halpha = 2e6 * (found["fwhm_halpha_km_s"] / 1e3) ** 2.06 * 10 ** (0.55 * (found["log_l_halpha"] - 42))
    assert (found["mass_line"], 10 ** found["log_mass_bh"]) == ("hbeta", pytest.approx(hbeta))
    assert 10 ** row(measured, "black_hole_masses", name_of(2), line="halpha")[
        "log_mass_bh"
    ] == pytest.approx(halpha)
    assert found["log_l_bol"] - found["log_l5100"] == pytest.approx(np.log10(9.26))
    assert found["log_eddington_ratio_err"] == pytest.approx(found["log_mass_bh_err"])


def test_a_line_without_its_continuum_gives_no_mass(measured):
    assert row(measured, "emission_lines", name_of(4), line="hbeta")["status"] == "ok"
    mass = row(measured, "black_hole_masses", name_of(4), line="hbeta")
    assert (mass["status"], mass["log_mass_bh"]) == ("no_continuum", None)
    assert row(measured, "spectrum_quantities", name_of(4))["mass_line"] == "mgii"


def test_a_star_and_a_spectrum_without_a_unit_say_so(measured):
    star, unitless = (row(measured, "spectrum_quantities", name) for name in (name_of(5), "unitless"))
    assert {value for name, value in star.items() if name.endswith("status")} == {"star"}
    assert (unitless["mass_status"], unitless["l3000_status"], unitless["log_l_mgii"]) == (
        *["no_flux_unit"] * 2,
        None,
    )
    assert unitless["fwhm_mgii_km_s"] == pytest.approx(QUASAR.fwhm_km_s, rel=0.01)


def test_only_what_is_missing_or_changed_is_measured_again(copy):
    before = copy.sql("from spectrum_quantities order by all")
    copy.measure()
    assert copy.sql("from spectrum_quantities order by all").equals(before)
    copy.ingest_spectra(
        redshifts=pl.DataFrame({"spectrum_id": [name_of(1), name_of(3)], "z": [1.501, 0.501]})
    )
    for fiber, status in (1, "not_measured"), (3, "not_decomposed"):
        changed = row(copy, "spectrum_quantities", name_of(fiber))
        assert (changed["status"], changed["log_mass_bh"]) == (status, None)
    copy.fit_spectra(templates="builtin")
    copy.measure("robust", spectra=name_of(3))
    newest = copy.sql(
        "select spectrum_id from measurement_inputs where run_id = (select max(run_id) from runs)"
    )
    assert set(newest["spectrum_id"]) == {name_of(3)}
    assert row(copy, "spectrum_quantities", name_of(1))["status"] == "not_measured"


def test_a_new_recipe_replaces_results_and_workers_do_not_change_them(copy, monkeypatch):
    query = "select * exclude (run_id) from spectrum_quantities order by all"
    before = copy.sql(query)
    for name, value in {
        "RECIPE": -1,
        "SPECTRA_PER_START": 1,
        "SPECTRA_PER_TASK": 1,
        "SPECTRA_PER_READ": 2,
    }.items():
        monkeypatch.setattr(job, name, value)
    copy.measure(workers=2)
    assert_frame_equal(copy.sql(query), before, check_exact=True)
    assert copy.sql("select distinct run_id from measurement_inputs where run_id > 0").equals(
        copy.sql("select max(run_id) as run_id from runs")
    )


def test_the_command_counts_results_and_refuses_unknown_names(copy, cli):
    done = cli("measure", "--method", "paper")
    assert done.returncode == 0
    assert done.stdout.splitlines()[2].split()[:4] == ["paper", "ok", "5", "4"]
    with pytest.raises(AgndbError, match="nearest names"):
        copy.measure(spectra="1234-55555-9")


def test_the_figure_has_a_panel_for_each_covered_line(measured):
    titles = [axes.get_title("left") for axes in measured.plot("line-fits", name_of(3)).axes[::2]]
    width = row(measured, "spectrum_quantities", name_of(3))["fwhm_hbeta_km_s"]
    assert len(titles) == 3
    assert titles[2].startswith(f"Broad Hβ: FWHM {width:,.0f}")
    with pytest.raises(AgndbError, match="its status is star"):
        measured.plot("line-fits", name_of(5))


def test_a_narrow_width_that_is_held_at_its_limit_has_no_error(copy):
    widths = "fwhm_err_km_s", "dispersion_err_km_s", "w80_err_km_s"
    assert all(row(copy, "emission_lines", name_of(2), line="oiii")[each] > 0 for each in widths)
    copy.sql("update measured_lines set observed_fwhm_err_km_s = 4e-6")  # As such a fit leaves it.
    held = row(copy, "emission_lines", name_of(2), line="oiii")
    assert held["fwhm_km_s"] > 0
    assert [held[each] for each in widths] == [None] * 3


def test_results_are_identical_in_any_order_and_batch(db, empty_warehouse, tmp_path, monkeypatch):
    write_example(tmp_path)
    files = sorted(tmp_path.glob("spectra/*.csv"))
    stated = {"flux_unit": "1e-17 erg/s/cm2/AA", "resolution": 2000, "mw_ebv": 0.02}
    other = agndb.open(shutil.copyfile(db.path, tmp_path / "other.duckdb"), progress=False)
    db.ingest_spectra(files, **stated)
    db.fit_spectra(templates="builtin", workers=1)
    db.measure(workers=1)
    other.ingest_spectra(files[1::2], **stated)
    other.ingest_spectra(files[::2], **stated)
    monkeypatch.setattr(pixels, "PIXELS_PER_BATCH", 10_000)
    other.fit_spectra(templates="builtin", workers=3)
    other.measure(time_limit=300)
    assert_same(db, other, SPECTRUM_RESULTS)
