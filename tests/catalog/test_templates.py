"""`agndb templates`, and what a fit does when the `paper` set cannot be had."""

import importlib.util
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest

import agndb
from agndb import AgndbError
from agndb.downloads import sha256_of
from agndb.fitting.sed.marshall.model import SedModel, locate_templates
from agndb.fitting.templates import sets, yip
from agndb.fitting.templates.fsps import SOLAR_LUMINOSITY_ERG_S
from agndb.fitting.templates.panchromatic import PanchromaticTemplates, locate_panchromatic
from agndb.jobs.spectra.methods import load_methods
from agndb.jobs.templates.building import new_part

from support import panchromatic, sed, spectra
from support.shared import shared_path

TRAINING = (Path(__file__).parents[2] / "tools" / "training_quasars.txt").read_text("utf-8").split()


@pytest.fixture
def no_data(monkeypatch, tmp_path):
    monkeypatch.delenv("AGNDB_DATA")
    monkeypatch.setattr("agndb.downloads.cache_folder", lambda: tmp_path / "cache")


def test_without_the_paper_set_a_fit_stops_with_three_remedies(db, empty_warehouse, no_data):
    db.ingest_table(
        pl.DataFrame({"id": ["a"], "ra": [35.0], "dec": [-4.5], "hsc_g": [22.0], "hsc_g_err": [0.1]}), "toy"
    )
    for fit in (lambda: db.fit_sed("toy", model="marshall"), db.fit_spectra):
        with pytest.raises(AgndbError, match=r"network.*AGNDB_DATA.*--templates builtin"):
            fit()
    statuses = db.list_templates().select("template_set", "status").unique().sort("template_set")
    assert statuses.rows() == [("builtin", "ready"), ("paper", "not_downloaded")]
    assert db.verify_templates("builtin")["status"].to_list() == ["ok"] * 4


def test_an_altered_builtin_file_is_named(db, tmp_path, monkeypatch):
    copy = shutil.copytree(sets.folder_of("builtin"), tmp_path / "copy")
    (copy / "stars.fits").write_bytes(b"not stars")
    with pytest.raises(AgndbError, match=r"stars\.fits is not a FITS table"):
        db.verify_templates(copy)
    monkeypatch.setattr(sets, "folder_of", lambda _name: copy)
    with pytest.raises(AgndbError, match=r"stars\.fits has been altered"):
        db.verify_templates("builtin")


def test_a_fetched_folder_serves_as_the_data_folder(db, tmp_path, monkeypatch, no_data):
    pins = {}
    for name, pin in sets.paper_files().items():
        (cached := tmp_path / "cache" / pin.path).parent.mkdir(parents=True, exist_ok=True)
        cached.write_text(name)
        pins[name] = replace(pin, sha256=sha256_of(cached))
    monkeypatch.setattr(sets, "paper_files", lambda: pins)
    db.fetch_templates(tmp_path / "carried")
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setenv("AGNDB_DATA", str(tmp_path / "carried"))
    assert locate_templates().paths["fsps/SSP.out.spec"].read_text() == "fsps/SSP.out.spec"
    assert set(db.list_templates()["status"]) == {"ready"}
    (tmp_path / "carried/templates/t21/pl_ext_comp_03.sph").write_text("1 2")
    assert db.list_templates().filter(status="altered")["part"].to_list() == ["quasar"]


def test_the_real_paper_set_is_sound(db, paper_templates):
    assert db.verify_templates()["status"].to_list() == ["ok"] * 4


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs Linux's nameless files")
def test_a_part_has_no_name_until_it_is_whole_so_a_kill_leaves_nothing(tmp_path):
    galaxy, _ = yip.read_set(sets.locate("builtin", yip.FILES))
    with new_part(tmp_path, sets.GALAXY_MODES, "builtin", overwrite=False) as path:
        yip.write_eigenspectra(path, galaxy, "a test")
        assert not list(tmp_path.iterdir())
    assert np.array_equal(yip.read_eigenspectra(tmp_path / sets.GALAXY_MODES.own_file).modes, galaxy.modes)


@pytest.fixture
def sps_home(tmp_path, monkeypatch):
    """The installed python-fsps, with a stand-in for its Fortran."""
    installed = Path(importlib.util.find_spec("fsps").origin).parent
    package = shutil.copytree(
        installed, tmp_path / "site/fsps", ignore=shutil.ignore_patterns("_fsps*", "lib*")
    )
    shutil.copy(Path(__file__).parents[1] / "support/fsps_driver.py", package / "_fsps.py")
    home = tmp_path / "sps"
    (home / "data").mkdir(parents=True)
    for name in ("emlines_info.dat", "FILTER_LIST"):
        (home / "data" / name).touch()
    stars = sed.model().stars
    np.savez(
        home / "fsps_ssp.npz",
        wave=stars.wavelength_aa,
        log_age=stars.log_age,
        lnu_neb=stars.luminosity / SOLAR_LUMINOSITY_ERG_S,
        mass_surviving=stars.surviving_mass,
        line_wave=[],
    )
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.setenv("SPS_HOME", str(home))
    return home


def galaxy_mags(model, z=1.0):
    points = [[11, log_age, log_tau, -1, 45, 0, 45, 0] for log_age in (7, 8.5, 9.5) for log_tau in (-1, 1)]
    return -2.5 * np.log10(model.band_fluxes_ujy(points, z, sed.filters())[:, 0])


def reference_mags():
    """fsps_ssp.npz counts the nebular lines twice."""
    return galaxy_mags(sed.paper_model(doubled_nebular_lines=True))


def test_a_grid_from_python_fsps_is_the_model_of_its_files(db, sps_home, tmp_path):
    db.build_stars(tmp_path / "mine", log_metallicity=-0.3, templates="builtin")
    given = json.loads((sps_home / "given.json").read_text())
    wanted = {"imf_type": 1, "zcontinuous": 1, "sfh": 0, "tage": 0, "logzsol": -0.3, "gas_logz": -0.3}
    wanted |= {"add_neb_emission": True, "add_dust_emission": False, "add_stellar_remnants": True}
    assert {name: given[name] for name in wanted} == wanted
    built = SedModel.load(locate_templates(str(tmp_path / "mine")))
    np.testing.assert_allclose(galaxy_mags(built), galaxy_mags(sed.model()), atol=0.005)
    assert not sets.has_populations(str(tmp_path / "mine"))
    assert "(pdva, basel, DL07), chabrier IMF" in db.verify_templates(tmp_path / "mine")["origin"][0]
    assert "robust" in load_methods(sets.locate(str(tmp_path / "mine"), yip.FILES))
    with pytest.raises(AgndbError, match="--overwrite"):
        db.build_stars(tmp_path / "mine", templates="builtin")

    db.build_stars(tmp_path / "mine", templates="builtin", overwrite=True)
    assert json.loads((sps_home / "given.json").read_text())["logzsol"] == pytest.approx(0.2, abs=0.005)
    populations = PanchromaticTemplates.load(locate_panchromatic(str(tmp_path / "mine"))).populations
    assert len(populations.luminosity) == 4


def test_each_way_that_fsps_fails_gets_a_message_and_leaves_no_file(db, sps_home, tmp_path, monkeypatch):
    def refused(message, **options):
        with pytest.raises(AgndbError, match=message):
            db.build_stars(tmp_path / "mine", templates="builtin", **options)

    refused("no IMF 'flat'", imf="flat")
    refused("within the grid's -1 to 0.2", log_metallicity=1)
    (sps_home / "fsps_ssp.npz").unlink()
    refused("isochrones cannot be opened")
    monkeypatch.delenv("PYTHONPATH")  # The real Fortran, without its data.
    refused("gave no grid: .*(ERROR|rror)")
    monkeypatch.delenv("SPS_HOME")
    refused("SPS_HOME is not set")
    assert not list(tmp_path.glob("mine/*"))


def write_dsps(path, metallicities, factors):
    """The builtin stars, brighter by a factor at each mass fraction of metals."""
    stars = sed.model().stars
    with h5py.File(path, "w") as out:
        out["ssp_wave"], out["ssp_lg_age_gyr"] = stars.wavelength_aa, stars.log_age - 9
        out["ssp_lgmet"] = np.log10(metallicities)
        out["ssp_flux"] = np.multiply.outer(factors, stars.luminosity / SOLAR_LUMINOSITY_ERG_S)
    return path


def brightening(luminosity):
    return luminosity.max(axis=(-2, -1)) / sed.model().stars.luminosity.max()


@pytest.mark.parametrize("solar", [0.0142, 0.019])
def test_a_dsps_grid_gives_its_own_solar_metallicity_and_serves_both_models(db, tmp_path, solar):
    log_metallicities, folder = np.array([-1.5, -0.6, 0, 0.2]), tmp_path / "mine"
    file = write_dsps(tmp_path / "ssp.h5", solar * 10**log_metallicities, 2 + log_metallicities)
    options = {"dsps": file, "imf": "chabrier", "templates": "builtin"}
    db.build_stars(folder, **options)
    stars = SedModel.load(locate_templates(str(folder))).stars
    assert brightening(stars.luminosity) == pytest.approx(2, rel=1e-3)
    populations = PanchromaticTemplates.load(locate_panchromatic(str(folder))).populations
    expected = 2 + np.minimum(populations.log_metallicity, 0.2)
    assert populations.luminosity[:, 20, 500] / sed.model().stars.luminosity[40, 500] == pytest.approx(
        expected, rel=1e-3
    )

    panchromatic.ingest(db, ["passive"])
    fitted = "select model, log_mass_p50 from sed_results"
    db.fit_sed("toy")
    builtin_mass = db.sql(fitted).item(0, 1)
    db.fit_sed("toy", templates=folder)
    assert db.sql(fitted).row(0) == ("panchromatic", pytest.approx(builtin_mass - np.log10(2), abs=0.15))

    db.build_stars(folder, log_metallicity=-0.3, overwrite=True, **options)
    stars = SedModel.load(locate_templates(str(folder))).stars
    assert brightening(stars.luminosity) == pytest.approx(1.7, rel=1e-3)
    with pytest.raises(AgndbError, match="one metallicity, is only for --model marshall"):
        db.fit_sed("toy", model="panchromatic", templates=folder)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give --imf"),
        ({"imf": "kroupa", "log_metallicity": 0.5}, "-0.75 to 0.25"),
        ({"imf": "kroupa", "dsps": __file__}, "not an HDF5 file"),
    ],
)
def test_a_dsps_grid_that_cannot_serve_is_refused(db, tmp_path, options, message):
    file = write_dsps(tmp_path / "ssp.h5", 0.0142 * 10 ** np.array([-0.75, 0.25]), [1, 1])
    with pytest.raises(AgndbError, match=message):
        db.build_stars(tmp_path / "mine", **{"dsps": file, "templates": "builtin"} | options)


def test_a_dsps_grid_of_fsps_gives_the_paper_sets_magnitudes(db, tmp_path):
    fsps, file = np.load(shared_path("oracles/fsps_ssp.npz")), tmp_path / "ssp.h5"
    with h5py.File(file, "w") as out:
        out["ssp_wave"], out["ssp_lg_age_gyr"] = fsps["wave"], fsps["log_age"] - 9
        out["ssp_lgmet"] = np.log10(0.0142) + np.array([-0.75, 0.25])
        out["ssp_flux"] = [0.4 * fsps["lnu_neb"], 1.2 * fsps["lnu_neb"]]
    db.build_stars(tmp_path / "mine", dsps=file, imf="chabrier", templates="builtin")
    built = SedModel.load(locate_templates(str(tmp_path / "mine")))
    assert built.stars.luminosity[50].max() / SOLAR_LUMINOSITY_ERG_S == pytest.approx(
        fsps["lnu_neb"][50].max(), rel=0.01
    )
    np.testing.assert_allclose(galaxy_mags(built), reference_mags(), atol=0.02)  # The mass loss is a fit.


@pytest.fixture(scope="module")
def sdss(tmp_path_factory):
    db = agndb.open(tmp_path_factory.mktemp("sdss") / "agndb.duckdb", progress=False)
    db.ingest_spectra(shared_path("data/sdss"))
    return db


def test_the_builtin_quasar_modes_are_what_the_command_builds(sdss, tmp_path):
    path = sdss.build_eigenspectra(
        tmp_path, "quasar", where=f"spectrum_id in {TRAINING}", templates="builtin"
    )
    _, shipped = yip.read_set(sets.locate("builtin", yip.FILES))
    np.testing.assert_allclose(yip.read_eigenspectra(path).modes, shipped.modes, atol=1e-4)
    assert sdss.verify_templates(tmp_path)["origin"][3] == f"Weighted PCA of {len(TRAINING)} spectra"


def test_the_mean_of_real_galaxies_is_yips_first_mode(sdss, tmp_path):
    path = sdss.build_eigenspectra(tmp_path, "galaxy", where="pipeline_class = 'GALAXY'")
    at_aa = np.linspace(3600, 7000, 2000)
    ours, yips = (
        each.at(at_aa, 1)[0]
        for each in (yip.read_eigenspectra(path), yip.read_set(sets.locate("paper", yip.FILES))[0])
    )
    assert ours @ yips / np.linalg.norm(ours) / np.linalg.norm(yips) > 0.97


def test_both_methods_give_the_paper_sets_host_fractions_outside_the_training_set(sdss):
    fits = []
    for templates in ("paper", "builtin"):
        sdss.fit_spectra("all", templates=templates)
        fits.append(
            sdss.sql(f"from decompositions where pipeline_class = 'QSO' and spectrum_id not in {TRAINING}")
        )
    both = fits[0].join(fits[1], on=["spectrum_id", "method"])
    for method, typical_shift in (("paper", 0.1), ("robust", 0.05)):
        shifts = both.filter(method=method).select(pl.col("host_fraction_right") - pl.col("host_fraction"))
        shifts = shifts.to_series().drop_nulls()
        assert len(shifts) > 100
        assert abs(shifts.median()) < 0.05
        assert shifts.abs().median() < typical_shift


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Sums of the builtin modes: 12 galaxies, 12 luminous quasars, and in fibre 25 one with a host."""
    folder, rng = tmp_path_factory.mktemp("planted"), np.random.default_rng(0)
    for fiber, host_fraction in enumerate([1] * 12 + [0] * 12 + [0.4], 1):
        host, agn = (
            each * rng.normal(1, 0.5, len(each)) ** np.sign(range(len(each)))
            for each in (spectra.HOST, spectra.AGN)
        )
        z, brightness = rng.uniform(0.15, 0.3), 1 if host_fraction else 100
        flux = spectra.mixture(host_fraction, host, agn).flux(z) + rng.normal(0, 0.5, len(spectra.LOGLAM))
        target = {"CLASS": "GALAXY" if host_fraction == 1 else "QSO", "PLUG_RA": 150.0 + fiber}
        spectra.write_spec(folder, brightness * flux, ivar=4 / brightness**2, fiber=fiber, z=z, **target)
    db = agndb.open(folder / "agndb.duckdb", progress=False)
    db.ingest_spectra(folder, mw_ebv=0)
    return db


@pytest.fixture(scope="module")
def own_set(planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    planted.build_eigenspectra(folder, "quasar", where="fiber between 13 and 24", templates="builtin")
    return folder


def test_trained_modes_describe_a_quasar_that_they_have_not_seen(own_set):
    rest_aa = np.linspace(3600, 6900, 2000)
    modes = yip.read_eigenspectra(own_set / "quasar_eigenspectra.fits").at(rest_aa, 10)
    quasar = spectra.mixture(0).component("agn", rest_aa)
    residuals = quasar - np.linalg.lstsq(modes.T, quasar)[0] @ modes
    assert np.linalg.norm(residuals) < 0.02 * np.linalg.norm(quasar)


@pytest.mark.parametrize(
    ("kind", "where", "message"),
    [
        ("star", "true", "galaxy or quasar"),
        ("quasar", "redshift > 1", "not a condition"),
        ("quasar", "z > 99", "chooses 0 spectra"),
        ("quasar", "fiber < 5", "these 4 cover nothing"),
    ],
)
def test_a_bad_training_set_is_refused(planted, tmp_path, kind, where, message):
    with pytest.raises(AgndbError, match=message):
        planted.build_eigenspectra(tmp_path, kind, where=where, templates="builtin")
    assert not list(tmp_path.iterdir())


def test_own_eigenspectra_get_the_robust_method_once_priors_are_trained(planted, own_set):
    chosen = {"spectra": [spectra.name_of(25)], "templates": own_set}
    with pytest.raises(AgndbError, match="agndb fit priors"):
        planted.fit_spectra("robust", **chosen)
    planted.fit_priors(own_set / "robust_priors.json", templates=own_set)
    assert planted.fit_spectra("robust", **chosen)["status"].to_list() == ["ok"]


def test_angles_of_different_eigenspectra_are_never_shown_together(planted, own_set):
    queries = [
        f"select columns('^(host_fraction|(phi|theta)_(host|agn))$') from {relation} order by all"
        for relation in ("table2", "decompositions where method = 'paper'")
    ]
    planted.fit_spectra("paper", templates="builtin")
    before = [planted.sql(query) for query in queries]
    planted.fit_spectra("paper", spectra=[spectra.name_of(25)], templates=own_set, name="own")
    for query, shown in zip(queries, before, strict=True):
        assert planted.sql(query).equals(shown)
        apart = agndb.open(planted.path, results="own").sql(query).drop_nulls()
        assert len(apart) > 0
        assert set(apart["phi_agn"]).isdisjoint(shown["phi_agn"].filter(shown["phi_agn"] != 0))
