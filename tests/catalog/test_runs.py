"""Listing, comparing and pruning runs, and keeping fewer draws."""

import shutil

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import agndb
from agndb import AgndbError

from support.processes import SED_RESULTS, SPECTRUM_RESULTS, assert_same
from support.sed import MARSHALL, ingest, planted_table
from support.spectra import mixture, write_spec

COUNT = 6
FIRST, SECOND = 2, 3


@pytest.fixture(scope="module")
def twice(tmp_path_factory):
    """The second run is a trial on all but the last source."""
    db = agndb.open(tmp_path_factory.mktemp("runs") / "twice.duckdb", progress=False)
    ingest(db, planted_table(COUNT))
    db.fit_sed("toy")
    db.fit_sed("toy", sources=[f"s{index}" for index in range(COUNT - 1)], likelihood="magnitude")
    return db


@pytest.fixture
def fitted(db, twice):
    shutil.copyfile(twice.path, db.path)
    return db


def test_the_list_shows_what_is_current_and_how_each_run_was_made(fitted, cli):
    assert fitted.runs().select("n_results", "n_current", "arguments").rows()[1:] == [
        (COUNT, COUNT, "toy"),
        (COUNT - 1, 0, "toy --likelihood magnitude"),
    ]
    assert "toy --likelihood magnitude" in cli("runs").stdout


def test_a_comparison_gives_the_settings_and_numpys_differences(fitted, cli):
    masses = "select log_mass_p50 from sed_results order by source_id"
    before, after = (
        each.sql(masses).to_series() for each in (fitted, agndb.open(fitted.path, results=SECOND))
    )
    fitted.fit_sed("toy")
    moves = (after - before).to_numpy()[:-1]

    settings, results = fitted.compare_runs(FIRST, SECOND)
    assert ("likelihood", "flux", "magnitude") in settings.rows()
    assert "seed" not in settings["setting"]
    mass = results.filter(quantity="log_mass_p50").row(0, named=True)
    assert (mass["objects"], mass["largest_in"]) == (COUNT - 1, f"s{np.abs(moves).argmax()}")
    assert mass["median_difference"] == pytest.approx(np.median(moves))
    assert mass["robust_scatter"] == pytest.approx(1.4826 * np.median(np.abs(moves - np.median(moves))))
    assert_frame_equal(fitted.compare_runs("shown", SECOND).results, results)
    assert fitted.compare_runs(FIRST, 4).results["changed"].sum() == 0
    assert "log_mass_p50" in cli("runs", "compare", FIRST, SECOND).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("compare", 1, 2), "ingest table"), (("prune", 2, 99), "no run 99"), (("prune",), "--all")],
)
def test_a_mistaken_command_deletes_nothing(fitted, cli, arguments, message):
    result = cli("runs", *arguments)
    assert (result.returncode, message in result.stderr) == (1, True)
    assert fitted.runs()["n_results"].sum() == 2 * COUNT - 1


def test_pruning_removes_a_trial_and_nothing_shown_or_named(fitted, twice):
    assert fitted.prune_runs(FIRST).is_empty()
    fitted.name_results(SECOND, "paper")
    assert fitted.prune_runs("all").is_empty()
    fitted.name_results("paper", None)
    for dry_run, n_jobs in (True, 2 * COUNT - 1), (False, COUNT):
        assert fitted.prune_runs("all", dry_run=dry_run).rows() == [(SECOND, "fit sed", COUNT - 1, 0)]
        assert fitted.sql("select count(distinct job_id) from sed_job_draws").item() == n_jobs
    assert_same(fitted, twice)
    with pytest.raises(AgndbError, match="holds no SED fits of toy"):
        fitted.show_results(SECOND)

    fitted.fit_sed("toy")
    assert fitted.prune_runs("all")["run_id"].to_list() == [FIRST]
    assert fitted.runs()["status"].to_list() == ["finished", "pruned", "pruned", "finished"]
    assert_same(fitted, twice)


def test_decompositions_and_measurements_are_compared_and_pruned(db, empty_warehouse, tmp_path):
    files = [write_spec(tmp_path, mixture(0.5).flux(0.2), fiber=fiber) for fiber in (1, 2)]
    for ebv in (0.0, 0.1):
        db.ingest_spectra(files if ebv == 0 else files[0], mw_ebv=ebv)
        db.fit_spectra("paper", templates="builtin")
        db.measure("paper")
    moved = db.compare_runs(2, 5).results.filter(quantity="paper fiber_abs_r_host")
    assert moved.select("objects", "changed").row(0) == (2, 1)
    unpruned = agndb.open(shutil.copyfile(db.path, tmp_path / "copy.duckdb"))
    assert db.prune_runs("all").rows() == [(2, "fit spectra", 2, 0), (3, "measure", 1, 1)]
    assert db.sql("select count(distinct fit_key) from fit_coefficients").item() == 2
    assert_same(db, unpruned, SPECTRUM_RESULTS)


def test_fewer_draws_are_the_first_of_the_same_and_change_no_summary(fitted):
    fitted.fit_sed("toy", **MARSHALL)
    summaries, preferred = (
        fitted.sql(SED_RESULTS[0]),
        "from sed_samples semi join sed_results using (source_id, family)",
    )
    draws = fitted.sql(f"{preferred} where draw < 50 order by source_id, draw")
    fitted.fit_sed("toy", draws=50, draws_of="preferred", **MARSHALL)
    assert_frame_equal(fitted.sql(SED_RESULTS[0]), summaries)
    assert_frame_equal(fitted.sql("from sed_samples order by source_id, draw"), draws)
    counts = "select (select max(n) from ebv_distributions), max(n) from population_masses"
    assert fitted.sql(counts).row(0) == (fitted.sql("from population_sources").height,) * 2
    assert len(fitted.draws("s0")["log_mass"].ravel()) == 50
    assert fitted.plot("sed", "s0").axes

    assert fitted.sql("from composite_draws").is_empty()
    for needs_others in (fitted.fit_population, lambda: fitted.draws("s0", family="galaxy")):
        with pytest.raises(AgndbError, match="--draws-of preferred"):
            needs_others()
