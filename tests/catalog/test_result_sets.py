"""Results of different settings are never mixed, and no command hides or deletes the ones that count."""

import lzma
import random
import shlex
import shutil
import signal
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import agndb
from agndb import AgndbError
from agndb.jobs.quantities import measure

from support.processes import ended, run, running, wait_for
from support.spectra import WAVELENGTH_AA, name_of, write_spec

FLUXES_UJY = {"hsc_g": 4, "hsc_r": 5, "hsc_i": 7, "hsc_z": 9, "hsc_y": 10, "irac_1": 30, "irac_2": 33}
SOURCES = ["s0", "s1", "s2"]
QUICK = {"templates": "builtin", "draws": 20, "workers": 1}
FIT = "fit", "sed", "toy", "--templates", "builtin", "--draws", 20, "--workers", 1
SED_RUN, SPECTRA_RUN, NEXT_RUN = 3, 4, 6
SEDS = "select source_id, status, chi2, log_evidence from sed_results order by source_id"
SPECTRA = "select * exclude (run_id) from spectrum_quantities order by spectrum_id, method"


def photometry():
    rows = [
        {"id": name, "ra": 35.0 + index, "dec": -4.5, "z": 1.0 + 0.1 * index}
        | {band: float(flux) for band, flux in FLUXES_UJY.items()}
        | {f"{band}_err": 0.2 * flux for band, flux in FLUXES_UJY.items()}
        for index, name in enumerate(SOURCES)
    ]
    return pl.DataFrame(rows)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    db = agndb.open(folder / "original.duckdb", progress=False)
    db.ingest_table(photometry(), "toy", unit="uJy", dereddened=True)
    flux = np.random.default_rng(0).normal(20 * (WAVELENGTH_AA / 5000) ** -1, 1)
    db.ingest_spectra([write_spec(folder, flux, fiber=fiber, z=0.1 * fiber) for fiber in (1, 2)], mw_ebv=0)
    db.fit_sed("toy", **QUICK)
    db.fit_spectra("paper", templates="builtin")
    db.measure("paper")
    return db


@pytest.fixture
def fitted(db, original):
    shutil.copyfile(original.path, db.path)
    return db


def assert_shows(db, expected):
    for query in SEDS, SPECTRA:
        assert_frame_equal(db.sql(query), expected.sql(query))


def seeds(db):
    """The seed of each source's result in the views."""
    return dict(db.sql("select source_id, seed from sed_results inner join runs using (run_id)").rows())


def test_a_trial_is_kept_apart_and_the_commands_that_it_suggests_work(fitted, original, cli, tmp_path):
    (tmp_path / "odd.toml").write_text("[priors]\nlog_mass = [7, 9]\n")
    trial = cli("--quiet", *FIT, "--source", "s1", "--config", "odd.toml")
    assert trial.returncode == 0, trial.stderr
    assert_shows(fitted, original)
    assert not any("odd.toml" in each for each in fitted.status()["next_command"].drop_nulls())

    lines = [line.strip().partition(":") for line in trial.stderr.replace(" ID", " s1").splitlines()]
    advice = {verb: shlex.split(command)[1:] for verb, _, command in lines if "agndb " in command}
    printed = {verb: cli(*words) for verb, words in advice.items() if verb != "Show"}
    assert {verb: each.returncode for verb, each in printed.items()} == dict.fromkeys(
        ["Query", "Plot", "Export", "Compare"], 0
    )
    assert ("s1" in printed["Query"].stdout, "s0" in printed["Query"].stdout) == (True, False)
    assert "priors" in printed["Compare"].stdout
    assert {"sed-s1.png", f"results-{NEXT_RUN}.fits"} <= {path.name for path in tmp_path.iterdir()}
    assert_shows(fitted, original)

    heaviest = "select max(log_mass) from sed_samples"
    with duckdb.connect(fitted.path, read_only=True) as plain:
        assert plain.execute(f"set variable results = {NEXT_RUN}; {heaviest}").fetchone()[0] <= 9
        with pytest.raises(duckdb.Error, match="no set of results 'od'"):
            plain.execute(f"set variable results = 'od'; {heaviest}").fetchall()
    assert cli(*advice["Show"]).returncode == 0
    assert fitted.sql(heaviest).item() <= 9 < original.sql(heaviest).item()


def test_other_settings_take_over_only_when_they_have_finished_every_source(fitted, original):
    with running(fitted, *FIT, "--seed", 2, faults={"in": "sed", "s2": "hang"}) as process:
        wait_for(lambda: "0/3" in process.stderr.readline(), process)
        assert_shows(fitted, original)
        process.send_signal(signal.SIGINT)
        assert "still show the earlier results" in ended(process)[1]
    assert_shows(fitted, original)

    status, messages = run(fitted, *FIT, "--seed", 2, faults={"in": "sed", "s2": "crash"})
    assert (status, "The same command tries them again" in messages) == (0, True)
    assert_shows(fitted, original)

    fitted.fit_sed("toy", seed=2, **QUICK)
    assert seeds(fitted) == dict.fromkeys(SOURCES, 2)
    assert_shows(agndb.open(fitted.path, results=SED_RUN), original)


def test_status_never_advises_a_command_that_would_replace_the_shown_results(fitted, tmp_path):
    def advice():
        return fitted.status().filter(stage="SED fit", state="not_fitted")["next_command"].item()

    (config := tmp_path / "odd.toml").write_text("[priors]\nlog_mass = [7, 9]\n")
    fitted.fit_sed("toy", sources="s0", config=config, **QUICK)
    fitted.show_results(NEXT_RUN)
    assert "odd.toml" in advice()
    config.write_text("[priors]\nlog_mass = [7, 10]\n")
    assert advice() is None


def test_pruning_everything_spares_a_run_that_may_go_on(fitted):
    fitted.fit_sed("toy", seed=2, sources="s0", **QUICK)
    fitted.sql(f"update runs set status = 'running' where run_id = {NEXT_RUN}")
    assert fitted.prune_runs("all").is_empty()
    assert fitted.prune_runs(NEXT_RUN).rows() == [(NEXT_RUN, "fit sed", 1, 0)]


def test_pruning_everything_spares_the_replaced_results_of_another_release(fitted):
    fitted.sql("update runs set agndb_version = '0.1.0'")
    fitted.fit_sed("toy", seed=2, **QUICK)
    assert fitted.prune_runs("all").is_empty()
    assert fitted.prune_runs(SED_RUN).rows() == [(SED_RUN, "fit sed", 3, 0)]


@pytest.mark.parametrize("lost", [["sed_jobs", "stored_sets", "runs"], ["sed_job_fits"]])
def test_after_a_repair_no_source_gets_what_is_left_of_another_fit(fitted, original, tmp_path, lost):
    with duckdb.connect(fitted.path) as connection:
        connection.execute("use internal;" + "".join(f"drop table {table};" for table in lost))
    repaired = agndb.open(fitted.repair(tmp_path / "new.duckdb").path, progress=False)
    repaired.fit_sed("toy", sources="s2", **QUICK)
    draws = "select draw, log_mass from sed_samples where source_id = 's2' order by all"
    assert_frame_equal(repaired.sql(draws), original.sql(draws))
    assert repaired.sql("select run_id from sed_results where source_id = 's2'").item() > NEXT_RUN


def test_any_sequence_of_commands_shows_what_a_plain_account_of_them_says(fitted):
    rng, stored, named, shown = random.Random(1), {0: set(SOURCES)}, set(), 0
    for step in "trial", "named", "prune", "whole", "trial", "prune", "show", "whole", "prune":
        seed = rng.choice([each for each in range(4) if each != shown])
        if step == "prune":
            fitted.prune_runs("all")
            stored = {seed: done for seed, done in stored.items() if seed in named | {shown}}
        elif step == "show":
            fitted.show_results(f"seed{(shown := min(named))}")
        else:
            sources = rng.sample(SOURCES, rng.choice([1, 2])) if step == "trial" else SOURCES
            name = f"seed{seed}" if step == "named" else None
            fitted.fit_sed("toy", seed=seed, sources=sources, name=name, **QUICK)
            stored[seed] = stored.get(seed, set()) | set(sources)
            named |= {seed} if name else set()
            shown = seed if step == "whole" else shown
        assert seeds(fitted) == dict.fromkeys(stored[shown], shown), step
        counts = "select seed, n_results from result_sets join runs on run_id = settings_run_id"
        assert dict(fitted.sql(f"{counts} where subject = 'toy' and n_results > 0").rows()) == {
            seed: len(done) for seed, done in stored.items()
        }


def test_a_named_decomposition_is_measured_apart_and_survives_pruning(fitted, original):
    fitted.fit_spectra("paper", templates="builtin", spectra=name_of(1), cosmology=(50, 0.3), name="far")
    far = agndb.open(fitted.path, results="far", progress=False)
    far.measure("paper")
    assert fitted.prune_runs("all").is_empty()
    assert_shows(fitted, original)
    luminosity = "select log_l_per_flux from measurement_inputs where method = 'paper' order by z"
    (near_value, _), (far_value, unfitted) = (each.sql(luminosity).to_series() for each in (fitted, far))
    assert (far_value - near_value, unfitted) == (pytest.approx(2 * np.log10(70 / 50), abs=1e-3), None)
    assert "--name far" in far.status().filter(stage="decomposition", state="not_fitted", name="paper")[0, -1]

    fitted.name_results("far", None)
    assert fitted.prune_runs("all")["command"][0] == "fit spectra"
    assert_shows(fitted, original)


def test_a_new_recipe_replaces_the_measurements_only_when_it_has_made_all(fitted, monkeypatch):
    def runs():
        return set(fitted.sql("select run_id from measurement_inputs where method = 'paper'")["run_id"])

    before = runs()
    monkeypatch.setattr(measure, "RECIPE", -1)
    fitted.measure("paper", spectra=name_of(1))
    assert runs() == before
    fitted.measure("paper")
    assert runs() == {NEXT_RUN, NEXT_RUN + 1}
    assert fitted.prune_runs("all").rows() == [(*before, "measure", 2, 0)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda db: db.fit_sed("toy", seed=1, name="first", **QUICK), "belongs to SED fits of toy"),
        (lambda db: db.fit_sed("toy", name="second", **QUICK), "are named first"),
        *[
            (lambda db, name=name: db.name_results("first", name), "cannot name")
            for name in ("", "7", "a,b", "shown", "it's", "x" * 61)
        ],
        (lambda db: db.show_results("frist"), "no set of results 'frist'"),
        (lambda db: db.show_results(1), "no set of results '1'"),
        (lambda db: db.show_results("first", only="other"), "no results of other"),
        (lambda db: db.compare_runs("first", SPECTRA_RUN), "no fit of the same object"),
        (lambda db: agndb.open(db.path, results="frist").status(), "no set of results"),
        (lambda db: agndb.open(db.path, results="first").fit_sed("toy", **QUICK), "use --name"),
        (lambda db: db.remove("tyo", force=True), "no catalogue 'tyo'"),
        (lambda db: db.remove("toy"), r"SED fits named first \(3\), which would be deleted"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(fitted, mistake, message):
    fitted.name_results(SED_RUN, "first")
    before = fitted.path.read_bytes()
    with pytest.raises(AgndbError, match=message):
        mistake(fitted)
    assert fitted.path.read_bytes() == before


def test_removing_a_catalogue_says_what_goes_and_leaves_the_others_whole(fitted, original, cli):
    for name in "other", "alone":
        fitted.ingest_table(photometry().with_columns(note=1), name, unit="uJy", dereddened=True)
    fitted.match("other", "toy", 1.0)
    fitted.fit_sed("other", sources="s0", name="kept", **QUICK)
    fitted.sql("alter table extra_other add column grade text; create view mine as from extra_other")
    assert fitted.remove("alone").is_empty()

    refusal = cli("remove", "other")
    assert refusal.returncode == 1
    for dependent in "named kept", "match of other to toy", "your column grade", "your view mine":
        assert dependent in refusal.stderr
    assert len(fitted.remove("other", force=True)) == 4
    assert_shows(fitted, original)
    for table in "sources", "photometry", "matches", "sed_job_draws":
        assert fitted.sql(f"from {table}").height == original.sql(f"from {table}").height

    fitted.ingest_table(photometry(), "other", unit="uJy", dereddened=True)
    assert "agndb fit sed other" in fitted.status()["next_command"]
    fitted.fit_sed("other", sources="s0", **QUICK)
    assert fitted.sql("select count(chi2) from sed_results where catalog = 'other'").item() == 1


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_mixed_warehouse_of_format_1_shows_its_commonest_settings_and_names_the_rest(db, is_interrupted):
    """Run 6 fitted one source with emcee, and run 7 all six. A last run asks for emcee again."""
    packed = Path(__file__).parents[1] / "warehouse/released/format-1.duckdb.xz"
    db.path.write_bytes(lzma.decompress(packed.read_bytes()))
    fits = "select source_id, family::varchar, chi2, log_mass_p50 from {} order by all"
    with duckdb.connect(db.path) as old:
        old.execute("""
            insert into runs select * replace (13 as run_id) from runs where run_id = 6;
            insert into sed_requests select 13, job_id from sed_requests where run_id = 6;
        """)
        if is_interrupted:
            old.execute("""
                insert into sed_jobs
                select native.* replace (100 + native.job_id as job_id, emcee.settings_hash as settings_hash,
                    6 as settings_run_id)
                from sed_jobs as native join sed_jobs as emcee on native.source_id != emcee.source_id
                where native.settings_run_id = 7 and emcee.settings_run_id = 6;
                insert into sed_requests select 13, job_id from sed_jobs where job_id > 100;
            """)
        trial, whole = (old.sql(fits.format(f"sed_run_fits where run_id = {n}")).fetchall() for n in (6, 7))
    assert db.prune_runs(range(1, 14)).filter(run_id=7).is_empty()
    assert db.sql(fits.format("sed_fits")).rows() == whole
    assert agndb.open(db.path, results="run6").sql(fits.format("sed_fits")).rows() == trial
