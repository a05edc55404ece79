"""Fits that are killed, starved, locked out or spread over a cluster, against an undisturbed one."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack

import distributed
import duckdb
import psutil
import pytest

import agndb
from agndb import AgndbError
from agndb.warehouse import outbox

from support.processes import BIN, SPECTRUM_RESULTS, assert_same, ended, n_fitted, run, running, wait_for
from support.sed import ingest, planted_table
from support.spectra import mixture, write_spec

COUNT = 48
FIT = "fit", "sed", "toy", "--workers", 2
REDSHIFTS = 0.1, 0.15, 0.2, 0.25, 0.3


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    db = agndb.open(folder / "fitted.duckdb", progress=False)
    ingest(db, planted_table(COUNT))
    for fiber, z in enumerate(REDSHIFTS):
        write_spec(folder, mixture(0.5).flux(z), fiber=fiber, z=z)
    db.ingest_spectra(sorted(folder.glob("*.fits")), mw_ebv=0.02)
    shutil.copyfile(db.path, folder / "ingested.duckdb")
    db.fit_sed("toy", workers=1)
    db.fit_spectra(workers=1, templates="builtin")
    db.measure(workers=1)
    return db


@pytest.fixture(autouse=True)
def _ingested(db, undisturbed):
    shutil.copyfile(undisturbed.path.with_name("ingested.duckdb"), db.path)


def statuses(db):
    return dict(db.sql("select source_id, status from sed_results where status != 'ok'").rows())


def assert_whole(db):
    """Every stored fit has all its rows, once."""
    counts = db.sql("select (select count(*) from sed_job_draws), count(*) from sed_job_fluxes").row(0)
    assert counts == (1000 * n_fitted(db), 10 * n_fitted(db))


def test_ctrl_c_and_kills_at_any_moment_cost_only_unfinished_work(db, undisturbed):
    delays, done = random.Random(0), []
    for stop in (signal.SIGINT, signal.SIGKILL, signal.SIGKILL):
        before = n_fitted(db)
        with running(db, *FIT) as process:
            wait_for(lambda: n_fitted(db) > before, process)  # noqa: B023
            time.sleep(delays.uniform(0, 0.1))
            os.killpg(process.pid, stop)
            ended(process)
        outbox.take_in(db._warehouse)  # Results were set aside if this test's own queries held the file.
        assert_whole(db)
        done.append(n_fitted(db) - before)
    db.fit_sed("toy")
    assert_same(db, undisturbed)
    work = db.sql("""
        select runs.status, count(*) from sed_results join runs on runs.run_id = fitted_in_run_id
        group by runs.run_id, runs.status order by runs.run_id
    """)
    assert work.rows()[:3] == list(zip(["interrupted", "running", "running"], done, strict=True))


def test_a_killed_worker_is_replaced(db, undisturbed):
    with running(db, *FIT) as process:
        wait_for(lambda: n_fitted(db), process)
        psutil.Process(process.pid).children()[0].kill()
        assert ended(process)[0] == 0
    assert_same(db, undisturbed)


def test_sources_that_crash_or_hang_get_a_status_and_are_tried_again_next_time(db, undisturbed):
    faults = {"in": "sed", "s1": "hang", "s7": "crash"}
    assert run(db, *FIT, "--time-limit", 2, faults=faults)[0] == 0
    assert statuses(db) == {"s1": "timed_out", "s7": "worker_crashed"}
    assert "agndb fit sed toy" in db.status()["next_command"]
    db.fit_sed("toy")
    assert_same(db, undisturbed)


def test_a_source_that_kills_a_small_fit_is_isolated_the_next_time(db):
    command, faults = (*FIT, "--source", "s0", "--source", "s1"), {"in": "sed", "s0": "crash"}
    assert [run(db, *command, faults=faults)[0] for _ in range(2)] == [-signal.SIGKILL, 0]
    assert (statuses(db)["s0"], "s1" in statuses(db)) == ("worker_crashed", False)


def test_a_spectrum_that_kills_its_worker_gets_a_status(db, undisturbed):
    command, faults = (
        ("fit", "spectra", "--method", "paper", "--templates", "builtin"),
        {"in": "spectra", "0.2": "crash"},
    )
    assert [run(db, *command, faults=faults)[0] for _ in range(2)] == [-signal.SIGKILL, 0]
    found = db.sql("select status from decompositions where method = 'paper' order by z")["status"]
    assert found.to_list() == ["ok", "ok", "worker_crashed", "ok", "ok"]
    db.fit_spectra(templates="builtin")
    assert (
        run(db, "measure", "--method", "paper", "--time-limit", 99, faults={"in": "measure", "0.1": "crash"})[
            0
        ]
        == 0
    )
    assert db.sql("select z from spectrum_quantities where status = 'worker_crashed'").rows() == [
        (pytest.approx(0.1),)
    ]
    db.measure()
    assert_same(db, undisturbed, SPECTRUM_RESULTS)


def test_a_disk_that_fills_stops_the_fit_and_keeps_its_results(db, undisturbed):
    room = db.path.stat().st_size + (3 << 20)
    status, messages = run(
        db, *FIT, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert status == 1, messages
    assert "earlier ones are kept" in messages
    assert_whole(db)
    assert n_fitted(db) < COUNT
    db.fit_sed("toy")
    assert_same(db, undisturbed)


def hold(db, *, read_only):
    while True:
        try:
            return duckdb.connect(db.path, read_only=read_only)
        except duckdb.IOException:
            time.sleep(0.01)


def test_a_notebook_that_holds_the_file_only_delays_the_results(db, undisturbed):
    with running(db, *FIT) as process:
        wait_for(lambda: n_fitted(db), process)
        with hold(db, read_only=True):
            messages = ""
            while "Waiting up to" not in messages:
                messages += (line := process.stderr.readline())
                assert line, messages
        assert f"(PID {os.getpid()})" in messages
        assert f"{COUNT}/{COUNT}" in messages
        assert ended(process)[0] == 0
    assert_same(db, undisturbed)
    assert [path.name for path in db.path.parent.iterdir()] == [db.path.name]


def test_results_that_wait_outlive_a_kill_and_enter_only_their_own_warehouse(db, undisturbed, tmp_path):
    pending = db.path.with_name(f"{db.path.name}.pending")
    with running(db, *FIT) as process:
        wait_for(lambda: n_fitted(db), process)
        with hold(db, read_only=False):
            wait_for(lambda: len(list(pending.glob("[0-9]*.zip"))) > 2, process)
            process.kill()
            ended(process)
    spoilt = min(pending.glob("[0-9]*.zip"))
    spoilt.write_bytes(spoilt.read_bytes()[:1000])
    stored = n_fitted(db)

    stranger = agndb.open(tmp_path / "other.duckdb", progress=False)
    shutil.copyfile(undisturbed.path.with_name("ingested.duckdb"), stranger.path)
    shutil.copytree(pending, tmp_path / "other.duckdb.pending")
    stranger.fit_sed("toy", sources="s0", seed=1)
    assert n_fitted(stranger) == 1

    db.fit_sed("toy")
    assert db.sql("select count(*) from sed_results where fitted_in_run_id < run_id").item() > stored
    assert_same(db, undisturbed)


def test_two_fits_at_once_store_each_result_once(db, undisturbed):
    with running(db, *FIT) as first, running(db, *FIT) as second:
        assert [ended(each)[0] for each in (first, second)] == [0, 0]
    assert_whole(db)
    assert_same(db, undisturbed)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two workers. These can find neither the templates nor the warehouse."""
    (folder := tmp_path / "elsewhere").mkdir()
    bare = {name: value for name, value in os.environ.items() if name != "AGNDB_DATA"}
    shared = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as processes:

        def start(*arguments):
            command = [BIN / "dask", *arguments, *shared, "--scheduler-file", "address.json"]
            process = processes.enter_context(
                subprocess.Popen(command, cwd=folder, env=bare, stderr=subprocess.DEVNULL)
            )
            processes.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(scheduler_file=folder / "address.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, [scheduler, *workers]


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(db, undisturbed, cluster):
    address, (_, victim, _) = cluster
    with running(db, "fit", "sed", "toy", "--scheduler", address) as process:
        wait_for(lambda: n_fitted(db) and psutil.Process(victim.pid).children(), process)
        victim.kill()
        assert n_fitted(db) < COUNT
        status, messages = ended(process)
    assert status == 0, messages
    assert_same(db, undisturbed)
    db.fit_spectra(scheduler=address, templates="builtin")
    db.measure(scheduler=address)
    assert_same(db, undisturbed, SPECTRUM_RESULTS)


def test_an_address_that_is_no_schedulers_is_refused_before_anything_is_written(db):
    before = db.path.read_bytes()
    with pytest.raises(AgndbError, match="No Dask scheduler answers at nonsense://"):
        db.fit_sed("toy", scheduler="nonsense://127.0.0.1:1")
    assert db.path.read_bytes() == before
