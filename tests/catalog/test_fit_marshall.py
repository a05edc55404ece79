"""`fit sed --model marshall` from table to views, on planted sources."""

import dataclasses
import shutil

import duckdb
import numpy as np
import pytest
from polars.testing import assert_frame_equal

import agndb
from agndb import AgndbError
from agndb.fitting.sed.marshall.parameters import PARAMETERS
from agndb.fitting.templates.sets import folder_of
from agndb.fitting.templates.stars import write_stars
from agndb.ingest.bands import load_band

from support.sed import MARSHALL, filters, ingest, model, planted_table

pytestmark = pytest.mark.usefixtures("empty_warehouse")

FITS = (
    "select * exclude (cpu_seconds, run_id, settings_run_id, job_id, fitted_in_run_id) "
    "from sed_fits order by all"
)


def scalar(db, query):
    return db.sql(query).item()


def with_value(table, row, column, value):
    table = table.clone()
    table[row, column] = value
    return table


@pytest.fixture
def fitted(db):
    ingest(db, planted_table(3))
    db.fit_sed("toy", **MARSHALL)
    return db


def test_every_family_stores_a_thousand_draws_that_give_its_percentiles(fitted):
    rows = fitted.sql("""
        select
            count(*) as draws, count(distinct draw) as numbers,
            avg((log_mass < log_mass_p16)::int) as light, avg((log_l3000 < log_l3000_p50)::int) as faint
        from sed_samples join sed_fits using (catalog, source_id, family)
        group by source_id, family
    """)
    assert rows["draws"].to_list() == rows["numbers"].to_list() == [1000] * 12
    # Shares, since a percentile between two modes is ill defined. Draws are stratified in mass alone.
    assert rows["light"].drop_nulls().to_list() == pytest.approx([0.16] * 9, abs=0.005)
    assert rows["faint"].drop_nulls().to_list() == pytest.approx([0.5] * 9, abs=3 * 0.5 / np.sqrt(1000))
    assert scalar(fitted, "select min(ess) from sed_fits") >= 1000


def test_a_family_has_null_for_what_it_does_not_fit(fitted):
    query = "select family, count(log_mass), count(ebv), count(emline_type) from sed_samples group by 1"
    assert fitted.sql(query).sort("family").rows() == [
        ("agn", 0, 3000, 3000),
        ("agn_galaxy", 3000, 3000, 0),
        ("agn_galaxy_lines", 3000, 3000, 3000),
        ("galaxy", 3000, 0, 0),
    ]


def test_stored_fluxes_are_the_exact_model_at_the_best_fit_and_give_its_chi2(fitted):
    fitted.fit_sed("toy", variability=0, **MARSHALL)
    where = "where source_id = 's0' and family = 'agn_galaxy_lines'"
    fit = fitted.sql(f"from sed_fits {where}").row(0, named=True)
    fluxes = fitted.sql(f"from sed_fluxes {where} order by wavelength_aa")
    exact = model().band_fluxes_ujy([fit[f"{name}_best"] for name in PARAMETERS], 1.0, filters())
    np.testing.assert_allclose(
        fluxes["galaxy_ujy", "disc_ujy", "dust_ujy"].to_numpy().T, exact, rtol=0.005, atol=1e-20
    )
    residuals = (fluxes["flux_ujy"] - fluxes["model_ujy"]) / fluxes["sigma_ujy"]
    assert (residuals**2).sum() == pytest.approx(fit["chi2"], rel=1e-4)


def test_sources_that_cannot_be_fitted_get_a_status_and_the_rest_go_on(db):
    table = with_value(planted_table(3), 0, "z", None)
    for band in ("hsc_g", "hsc_r", "hsc_i", "hsc_z", "hsc_y", "vista_j"):
        table = with_value(table, 1, band, None)
    ingest(db, table)
    db.fit_sed("toy", **MARSHALL)
    assert db.sql("select status, family is null, reliable from sed_results order by source_id").rows() == [
        ("no_redshift", True, False),
        ("too_few_bands", True, False),
        ("ok", False, True),
    ]


def test_running_again_does_nothing(fitted):
    summary = fitted.fit_sed("toy", **MARSHALL)
    assert summary["sources"].sum() == 3
    assert scalar(fitted, "select count(*) from sed_job_fits") == 12


def test_a_changed_flux_makes_only_that_source_stale(fitted):
    ingest(fitted, with_value(planted_table(3), 1, "hsc_g", 2.0))
    assert fitted.sql("select status from sed_results order by source_id")["status"].to_list() == [
        "ok",
        "stale",
        "ok",
    ]
    for view in ("sed_fits", "sed_samples", "sed_fluxes"):
        assert scalar(fitted, f"select count(*) from {view} where source_id = 's1'") == 0
    fitted.fit_sed("toy", **MARSHALL)
    assert scalar(fitted, "select count(*) from sed_job_fits") == 16
    assert scalar(fitted, "select count(*) from sed_results where status = 'ok'") == 3


def test_the_users_own_curve_makes_results_stale_and_is_then_used(fitted, tmp_path):
    before, band = fitted.sql(FITS), load_band("hsc_g")
    np.savetxt(tmp_path / "curve.txt", np.column_stack([1.2 * band.wavelength_aa, band.transmission]))
    ingest(fitted, planted_table(3), filters={"hsc_g": tmp_path / "curve.txt"})
    assert scalar(fitted, "select count(*) from sed_results where status = 'stale'") == 3
    fitted.fit_sed("toy", **MARSHALL)
    assert scalar(fitted, "select min(wavelength_aa) from sed_fluxes") > 5500
    assert (fitted.sql(FITS)["chi2"] != before["chi2"]).all()


def test_a_changed_template_is_fitted_again_and_recorded(fitted, tmp_path):
    (tmp_path / "own").mkdir()
    shutil.copy(folder_of("builtin") / "quasar.fits", tmp_path / "own")
    heavier = dataclasses.replace(model().stars, luminosity=model().stars.luminosity / 2)
    write_stars(tmp_path / "own/stars.fits", heavier, "a test")
    fitted.fit_sed("toy", templates=tmp_path / "own")
    assert scalar(fitted, "select count(*) from sed_job_fits") == 24
    runs = fitted.sql(
        "select template_set, template_checksums from runs where command = 'fit sed' order by run_id"
    )
    assert runs["template_set"].to_list() == ["builtin", str(tmp_path / "own")]
    assert runs["template_checksums"].n_unique() == 2


def test_views_show_the_latest_run_and_earlier_runs_stay(fitted):
    first = fitted.sql(FITS)
    fitted.fit_sed("toy", preset="paper", templates="builtin")
    assert (fitted.sql(FITS)["chi2"] != first["chi2"]).all()
    assert scalar(fitted, "select count(*) from sed_run_fits") == 24
    fitted.fit_sed("toy", **MARSHALL)
    assert_frame_equal(fitted.sql(FITS), first)
    assert scalar(fitted, "select count(*) from sed_job_fits") == 24


def test_catalogues_with_the_same_ids_are_kept_apart(fitted):
    ingest(fitted, with_value(planted_table(3), 0, "z", 2.0), "other")
    fitted.fit_sed("other", **MARSHALL, sources="s0")
    rows = fitted.sql("select catalog, z, status from sed_results where source_id < 's2' order by all").rows()
    assert rows == [
        ("other", 1.01, "not_fitted"),
        ("other", 2.0, "ok"),
        ("toy", 1.0, "ok"),
        ("toy", 1.01, "ok"),
    ]


def test_results_do_not_depend_on_workers_or_order(fitted, cli, tmp_path):
    other = agndb.open(tmp_path / "other.duckdb", progress=False)
    ingest(fitted, planted_table(42), "more")
    ingest(other, planted_table(42).reverse(), "more")
    # Both load the kernels that the fixture cached: freshly compiled code can differ in its last bit.
    options = "--model", "marshall", "--templates", "builtin", "--workers", 1
    assert cli("fit", "sed", "more", *options).returncode == 0
    other.fit_sed("more", workers=2, **MARSHALL)
    fitted.remove("toy", force=True)
    for query in (FITS, "from sed_samples order by source_id, family, draw"):
        assert_frame_equal(fitted.sql(query), other.sql(query), check_exact=True)


def test_emcee_stores_chains_and_admits_that_a_short_run_is_not_converged(db):
    ingest(db, planted_table(1))
    db.fit_sed("toy", **MARSHALL, engine="emcee", emcee_steps=50)
    assert db.sql("select distinct status, ess > 0 from sed_fits").rows() == [("not_converged", True)]
    assert not scalar(db, "select reliable from sed_results")
    assert scalar(db, "select count(*) from sed_samples") == 4000
    chains = db.sql(
        "select count(distinct walker), count(distinct step), count(*) from sed_chains group by family"
    )
    assert chains.rows() == [(64, 50, 64 * 50)] * 4


def test_the_file_works_in_plain_duckdb(fitted):
    with duckdb.connect(fitted.path, read_only=True) as connection:
        assert connection.sql("select count(log_l_bol_p50) from sed_results").fetchall() == [(3,)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"catalog": "tyo"}, "no catalogue 'tyo'.*toy"),
        ({"catalog": "toy", "sources": ["s9"]}, "no source 's9'"),
        ({"catalog": "toy", "templates": "nowhere"}, "no template set 'nowhere'"),
        ({"catalog": "toy", "workers": 0}, "at least 1"),
        ({"catalog": "toy", "likelihood": "poisson"}, "flux or magnitude"),
    ],
)
def test_a_bad_option_is_refused_and_leaves_the_file_as_it_was(db, arguments, message):
    ingest(db, planted_table(1))
    before = db.path.read_bytes()
    with pytest.raises(AgndbError, match=message):
        db.fit_sed(**arguments)
    assert db.path.read_bytes() == before


def test_the_command_shows_progress_and_a_summary(db, cli):
    ingest(db, planted_table(2))
    result = cli("fit", "sed", "toy", "--model", "marshall", "--templates", "builtin")
    assert result.returncode == 0
    assert "2/2" in result.stderr
    assert result.stdout.split()[:4] == ["family", "status", "sources", "reliable"]
