"""`fit sed` with the default model, from table to views, on planted sources."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from astropy import units as u
from astropy.table import Column, Table

import agndb
from agndb import AgndbError
from agndb.fitting.sed.panchromatic.simulate import observe
from agndb.fitting.sed.panchromatic.verdict import UNRELIABLE
from agndb.results.sed import read_fit

from support.panchromatic import KINDS, USUAL, blank, filters, fitter, ingest, planted, table_of
from support.shared import shared_path

XRAYS = {"xray_soft_flux": [1e-14, 1e-15, None, 1e-13], "xray_hard_flux": [2e-14, 3e-14, None, 0.0]}


@pytest.fixture(scope="module")
def fitted_file(tmp_path_factory):
    db = agndb.open(tmp_path_factory.mktemp("fitted") / "agndb.duckdb", progress=False)
    ingest(db, **XRAYS)
    db.fit_sed("toy")
    return db.path


@pytest.fixture
def fitted(db, fitted_file):
    shutil.copyfile(fitted_file, db.path)
    return db


def results(db):
    return {row["source_id"]: row for row in db.sql("from sed_results").iter_rows(named=True)}


def test_a_result_has_percentiles_or_a_limit_but_never_both(fitted):
    rows = results(fitted)
    assert {kind: rows[kind]["family"] for kind in KINDS} == dict.fromkeys(KINDS, "agn_galaxy") | {
        "passive": "galaxy"
    }
    for kind, row in rows.items():
        assert row["model"] == "panchromatic"
        assert (row["log_mass_p50"] is None) == (row["log_mass_limit"] is not None) == (kind == "hidden_host")
        assert row["host_constrained"] == (kind != "hidden_host")
        assert (row["log_l_bol_p50"] is None) == (row["log_l_bol_limit"] is not None) == (kind == "passive")
    assert rows["passive"]["rest_u_v_p50"] > rows["type2"]["rest_u_v_p50"]
    assert rows["quasar"]["log_l_bol_p50"] - rows["quasar"]["log_l3000_p50"] == pytest.approx(np.log10(5.15))


def test_the_draws_keep_everything_and_give_the_percentiles(fitted):
    rows = fitted.sql("""
        select count(log_l_bol), count(log_mass), avg((log_sfr < log_sfr_p16)::int),
            avg((log_l_bol < log_l_bol_p95)::int)
        from sed_samples join sed_fits using (catalog, source_id, family) group by source_id
    """)
    np.testing.assert_allclose(rows.to_numpy().astype(float), [[1000, 1000, 0.16, 0.95]] * 4, atol=0.003)
    same = (
        "select draws[7] = log_mass from sed_parameters join sed_samples using (source_id) "
        "where parameter = 'log_mass' and draw = 6"
    )
    assert fitted.sql(same).to_series().to_list() == [True] * 4


def test_stored_fluxes_add_up_and_the_figures_curves_pass_through_them(fitted):

    fluxes = fitted.sql("from sed_fluxes where source_id = 'type2' and model_ujy is not null")
    parts = fluxes["galaxy_ujy", "host_dust_ujy", "disc_ujy", "disc_change_ujy", "dust_ujy"].sum_horizontal()
    np.testing.assert_allclose(parts, fluxes["model_ujy"], rtol=1e-9)
    assert (fluxes["residual"] ** 2).sum() == pytest.approx(results(fitted)["type2"]["chi2"])
    with fitted._warehouse.reading() as connection:
        curves = read_fit(connection, "type2", None, None, 100).curves()
    smooth = fluxes.filter(pl.col("band").is_in(["vista_ks", "irac_1", "herschel_spire_250"]))
    drawn = np.interp(smooth["wavelength_aa"], curves.observed_aa, sum(curves.components_ujy.values()))
    np.testing.assert_allclose(drawn, smooth["model_ujy"], rtol=0.1)


def test_figures_and_exports_take_the_default_fits(fitted, tmp_path):
    for kind, subject in (
        ("sed", "hidden_host"),
        ("corner", "quasar"),
        ("mass-luminosity", None),
        ("hot-dust", None),
    ):
        assert fitted.plot(kind, subject).axes
    with pytest.raises(AgndbError, match="Only --model marshall fits four"):
        fitted.plot("sed", "quasar", family="agn")


def test_the_flags_that_spoil_a_fit_are_the_same_in_sql_and_python(fitted):
    assert set(fitted.sql("select flag from sed_flags where spoils_fit")["flag"]) == UNRELIABLE


def test_x_ray_fits_go_stale_with_their_fluxes_and_stay_out_of_x_ray_relations(fitted):
    relation = "select sum(n) from xray_optical_relation"
    assert fitted.sql(relation).item() > 0
    ingest(fitted, **XRAYS | {"xray_hard_flux": [5e-14, 3e-14, None, 0.0]})
    assert results(fitted)["quasar"]["status"] == "ok"
    fitted.fit_sed("toy", xrays=True)
    assert fitted.sql("select count(*) from sed_fluxes where band like 'xray%'").item() == 5
    assert "X-rays: hard" in fitted.plot("sed", "quasar").axes[1].texts[0].get_text()
    assert fitted.sql(relation).item() is None
    assert fitted.sql("select count(alpha_ox) + count(log_l_x) from population_draws").item() == 0
    ingest(fitted, **XRAYS)
    assert [kind for kind, row in results(fitted).items() if row["status"] == "stale"] == ["quasar"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "panchromatic", "preset": "paper"}, "only for --model marshall"),
        ({"model": "panchromatic", "config": {"priors": {"log_tau": [0, 1]}}}, "only for --model marshall"),
        ({"model": "marshall", "xrays": True}, "only for the default model"),
        ({"model": "marshall", "config": {"priors": {"ebv": {"normal": [0, 1]}}}}, "priors are flat"),
        ({"config": {"priors": {"log_mas": [8, 9]}}}, "nearest are log_mass"),
        ({"config": {"priors": {"log_mass": [1e9, 1e12]}}}, "between 3 and 15"),
        ({"config": {"priors": {"log_n_h": [22, 23]}}}, "with --xrays"),
        ({"config": {"components": {"wind": {"file": "absent.fits"}}}}, "absent.fits cannot be read"),
        ({"config": {"components": {"torus": {"file": "a.fits", "side": "host"}}}}, "Choose agn"),
        ({"joint": True, "preset": "quasars", "free_redshift": "all"}, "each spectrum's own redshift"),
        ({"model": "cigale"}, "panchromatic or marshall"),
    ],
)
def test_a_setting_that_the_model_cannot_use_is_refused(fitted, options, message):
    before = fitted.path.read_bytes()
    with pytest.raises(AgndbError, match=message):
        fitted.fit_sed("toy", **options)
    assert fitted.path.read_bytes() == before


def test_a_prior_that_only_marshalls_model_has_implies_it_and_the_command_names_what_it_left_out(
    fitted, cli, tmp_path
):
    (tmp_path / "fit.toml").write_text("[priors]\nlog_tau = [-1, 0]")
    done = cli("fit", "sed", "toy", "--config", "fit.toml", "--templates", "builtin")
    assert "this run uses --model marshall" in done.stderr
    assert "irac_4 (4 sources), mips_24 (4 sources)" in done.stderr
    assert {row["model"] for row in results(fitted).values()} == {"marshall"}


def test_a_users_grid_of_black_bodies_gives_back_the_planted_temperature(db, tmp_path):
    micron, kelvins = np.geomspace(0.5, 2000, 200), np.array([200, 300, 450, 700, 1000.0])

    def planck(at_um, kelvin):
        return at_um**-3.0 / np.expm1(14388 / (at_um * kelvin))

    grid = Table(
        {"um": [micron] * 5, "f": [planck(micron, each) for each in kelvins[::-1]], "T": kelvins[::-1]}
    )
    grid.write(tmp_path / "grid.fits")
    config = tmp_path / "fit.toml"
    config.write_text(
        '[components.torus]\nfile = "grid.fits"\nwavelength = "um"\nwavelength_unit = "um"\nflux = "f"\n'
        'axes = { kelvin = "T" }\n[priors]\nlog_torus = [-1, 3]'
    )
    host = planted("passive")[0]
    observed_um = np.array([filters()[band].effective_wavelength_aa for band in host.bands]) / 1e4
    added = 300 * planck(np.maximum(observed_um / 1.6, 0.5), 450) / planck(5, 450)
    db.ingest_table(
        table_of([host]).with_columns(
            pl.col(band) + each for band, each in zip(host.bands, added, strict=True)
        ),
        "toy",
        unit="uJy",
        dereddened=True,
    )
    db.fit_sed("toy", config=config)
    assert db.sql("select p50 from sed_parameters where parameter = 'kelvin'").item() == pytest.approx(
        450, rel=0.12
    )
    assert db.sql("select prior from sed_priors where parameter = 'kelvin'").item() == "Flat from 200 to 1000"
    assert db.plot("sed", "passive").axes
    config.write_text(config.read_text().replace("kelvin", "Z"))
    with pytest.raises(AgndbError, match="already has a z"):
        db.fit_sed("toy", config=config)
    grid[:4].write(tmp_path / "grid.fits", overwrite=True)
    with pytest.raises(AgndbError, match="has changed"):
        db.plot("sed", "passive")


def test_the_manuals_skirtor_torus_finds_ngc_1068_edge_on(db, tmp_path):

    example = shutil.copy(Path(__file__).parents[2] / "docs/examples/skirtor.toml", tmp_path)
    shutil.copyfile(shared_path("data/templates/torus/SKIRTOR_mean_3p.npz"), tmp_path / "SKIRTOR_mean_3p.npz")
    db.ingest_table(shared_path("cases/sed/nearby.csv"), "nearby", unit="uJy", dereddened=True)
    db.fit_sed("nearby", sources="NGC 1068", config=example)
    assert results(db)["NGC 1068"]["reliable"]
    assert db.sql("select p50 from sed_parameters where parameter = 'inclination'").item() > 45


def test_emcee_runs_the_default_model_and_admits_that_a_short_run_is_not_converged(db):
    ingest(db, ["passive"])
    db.fit_sed("toy", engine="emcee", emcee_steps=50)
    row = results(db)["passive"]
    assert (row["status"], row["reliable"]) == ("not_converged", False)
    assert db.sql("select count(*) = count(distinct walker) * count(distinct step) from sed_chains").item()


def test_a_population_gives_back_its_planted_mean_mass_and_main_sequence(db):
    rng, chosen = np.random.default_rng(0), fitter()
    made = [
        observe(chosen, blank(source_id=str(index)), rng, **USUAL | {"log_mass": mass, "log_accretion": 33.5})
        for index, mass in enumerate(rng.normal(10.4, 0.4, 30))
    ]
    db.ingest_table(table_of([source for source, _ in made]), "toy", unit="uJy", dereddened=True)
    db.fit_sed("toy", draws=300)
    masses, rates = np.transpose([(truth["log_mass"], truth["log_sfr"]) for _, truth in made])
    mass = db.fit_population("log_mass").row(0, named=True)
    assert (mass["mean_p50"], mass["scatter_p50"]) == pytest.approx((masses.mean(), masses.std()), abs=0.1)
    relation = db.fit_population("log_sfr", against="log_mass").row(0, named=True)
    slope, at_pivot = np.polyfit(masses - relation["pivot_value"], rates, 1)
    assert relation["slope_p50"] == pytest.approx(slope, abs=relation["slope_p84"] - relation["slope_p16"])
    assert relation["mean_p50"] == pytest.approx(at_pivot, abs=0.15)


def test_a_notebook_fits_arrays_and_calls_the_model(fitted):
    source = planted("quasar")[0]
    fit = agndb.fit_source(source.bands, source.flux_ujy, source.flux_err_ujy, source.z)
    assert fit.draws["log_mass"].median() == pytest.approx(
        results(fitted)["quasar"]["log_mass_p50"], abs=0.05
    )
    some = fit.draws.head(3)
    given = {name: some[name].to_numpy() for name in fit.best}
    np.testing.assert_allclose(fit.log_likelihood(**given), some["log_likelihood"], rtol=1e-6)
    assert fit.log_prior(disc_slope=-0.05) - fit.log_prior(disc_slope=0.15) == pytest.approx(0.5, abs=1e-3)
    light, heavy = (fit.spectrum_ujy([5000, 6000], log_mass=mass)["stars"] for mass in (10, 11))
    np.testing.assert_allclose(heavy, 10 * light)
    assert (fit.bands["residual"] ** 2).sum() == pytest.approx(fit.summary["chi2"])

    alone = [fit.spectrum_ujy(each)["total"] for each in (5000, 1e5, 1e6)]
    np.testing.assert_allclose(fit.spectrum_ujy([0.5, 10, 100] * u.um)["total"], alone)
    in_mjy = Column(source.flux_ujy / 1024, unit=1024 * u.uJy), source.flux_err_ujy * u.uJy
    same = agndb.fit_source(source.bands, *in_mjy, np.array(source.z), distance_mpc=np.nan)
    assert same.best == fit.best
    assert agndb.fit_source(source.bands, *in_mjy, np.float32(source.z)).summary["status"] == "ok"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"flux_ujy": [1, 2]}, "flux_ujy must be 13 numbers"),
        ({"flux_ujy": np.ones(13) * u.mag}, "not convertible"),
        ({"flux_err_ujy": 0, "is_limit": True}, "needs a positive error"),
        ({"z": [1, 2]}, "z must be 1 number"),
        ({"z": None}, "needs a positive redshift"),
        ({"config": {"epochs": [["hsc_q"]]}}, "The epochs name 'hsc_q'"),
    ],
)
def test_a_notebooks_mistake_is_named(changes, message):
    source = planted("quasar")[0]
    given = {"flux_ujy": source.flux_ujy, "flux_err_ujy": source.flux_err_ujy, "z": source.z}
    with pytest.raises(AgndbError, match=message):
        agndb.fit_source(source.bands, **given | changes)
