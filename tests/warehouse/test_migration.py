"""A migration loses nothing: not if it is killed, not if the disk fills, and none of the user's own work."""

import resource
import signal
from pathlib import Path

import duckdb
import pytest

import agndb
from agndb import AgndbError, sql

from support.processes import ended, run, running
from support.warehouses import contents, differing, unpack

# The table moves to `internal`, and these rows make that a large part of the migration.
MANY_PIXELS = "insert into stored_pixels select 1000000 + i, sin(i), 1 from range(1500000) as t(i)"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    path = unpack(1, tmp_path_factory.mktemp("undisturbed") / "old.duckdb")
    with duckdb.connect(path) as connection:
        connection.execute(MANY_PIXELS)
    old_bytes, old = path.read_bytes(), contents(path)
    agndb.open(path, progress=False).sql("select 1")
    return old_bytes, old, contents(path), path.stat().st_size


def size_on_disk(path):
    try:
        return path.stat().st_size + Path(f"{path}.wal").stat().st_size
    except FileNotFoundError:
        return path.stat().st_size


def assert_whole(db, undisturbed):
    """The file is wholly in one format or the other, and the next command finishes the work."""
    _, old, new, _ = undisturbed
    made = new.keys() - old.keys()  # Their rows are in no particular order.
    try:
        found = contents(db.path)
    except duckdb.Error:  # The kill tore a block.
        db = agndb.open(db.repair(db.path.with_name("repaired.duckdb")).path)
    else:
        is_old = found["warehouse_format"]["version"].item() == 1
        assert differing(found, old if is_old else new, but=made) == set()
        assert db.sql("select version from warehouse_format").item() == sql.format_version()
    found = contents(db.path)
    assert differing(found, new, but=["runs", *made]) == set()
    assert all(sorted(map(repr, found[name].rows())) == sorted(map(repr, new[name].rows())) for name in made)


def test_a_killed_migration_loses_nothing(db, undisturbed):
    old_bytes, *_, final_size = undisturbed
    db.path.write_bytes(old_bytes)
    with running(db, "status") as process:
        while size_on_disk(db.path) < (len(old_bytes) + final_size) / 2:
            assert process.poll() is None
        process.kill()
        assert ended(process)[0] == -signal.SIGKILL
    assert_whole(db, undisturbed)


@pytest.mark.parametrize("room", [0.1, 0.95])
def test_a_migration_that_fills_the_disk_loses_nothing(db, undisturbed, room):
    old_bytes, *_, final_size = undisturbed
    db.path.write_bytes(old_bytes)
    limit = len(old_bytes) + int(room * (final_size - len(old_bytes)))
    status, messages = run(
        db, "status", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    # If only the checkpoint fails, the log has the whole migration.
    assert "nothing is lost" in messages if status else Path(f"{db.path}.wal").exists()
    assert status or room > 0.9
    assert_whole(db, undisturbed)


def test_the_users_own_work_survives_under_names_that_agndb_now_needs(db, capsys):
    with duckdb.connect(unpack(1, db.path)) as connection:
        connection.execute("""
            create table Run_Cosmologies as select 1 as x; create table my_run_cosmologies as select 2 as x;
            create view set_runs as select 3 as x; create macro distance_integrand(x) as x + 1;
            create view mine as select count(*) as x from sed_job_fits;
            alter table sed_jobs add column note varchar default 'good'
        """)
        n_fits = connection.execute("from mine").fetchone()[0]
    kept = ["my_my_run_cosmologies", "my_run_cosmologies", "my_set_runs", "mine"]
    assert [db.sql(f"from {name}").item() for name in kept] == [1, 2, 3, n_fits]
    assert db.sql("select distinct my_distance_integrand(3), note from sed_jobs").rows() == [(4, "good")]
    assert capsys.readouterr().err.count("is now called") == 3
    assert db.sql("from duckdb_functions() where function_name = 'hubble_ratio'").is_empty()


def test_a_read_only_file_of_an_earlier_format_is_told_how_to_get_a_copy(db, monkeypatch):
    before = unpack(1, db.path).read_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)  # The superuser may write any file.
    with pytest.raises(AgndbError, match=r"read-only.* repair -o"):
        db.sql("from sed_results")
    assert db.path.read_bytes() == before
