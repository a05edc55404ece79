"""Opening, locking and upgrading the file."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import psutil
import pytest

from agndb import AgndbError, sql
from agndb.warehouse import Warehouse
from agndb.warehouse.runs import start_run


@pytest.fixture
def warehouse(db, empty_warehouse):
    return Warehouse(db.path)


def test_every_relation_and_column_is_described(db, warehouse):
    undescribed = db.sql("""
        select table_name, column_name from duckdb_columns() where not internal and coalesce(comment, '') = ''
        union all select table_name, '' from duckdb_tables() where coalesce(comment, '') = ''
        union all select view_name, '' from duckdb_views() where not internal and coalesce(comment, '') = ''
    """)
    assert undescribed.rows() == []


def test_every_view_can_be_read_when_there_are_no_data(warehouse):
    with duckdb.connect(warehouse.path, read_only=True) as connection:
        views = connection.sql(
            "select schema_name, view_name from duckdb_views() where not internal"
        ).fetchall()
        for schema, view in views:
            connection.execute(f"from {schema}.{view}").fetchall()
    assert {name for _, name in views} == {each.name for each in sql.derived() if each.is_view}


def test_a_failed_transaction_leaves_nothing(db, warehouse, tmp_path):
    def fail_in(target):
        with target.writing() as connection:
            connection.execute("create table mine as select 1")
            raise KeyboardInterrupt

    for target in (warehouse, Warehouse(tmp_path / "new.duckdb")):
        with pytest.raises(KeyboardInterrupt):
            fail_in(target)
    assert "mine" not in db.sql("show tables")["name"]
    assert not (tmp_path / "new.duckdb").exists()


def test_a_migration_keeps_the_rows_and_the_users_own_tables(db, warehouse, monkeypatch):
    db.sql("create table mine as select 7 as x; insert into sed_requests values (1, 2)")
    step = sql.Definition(
        "sed_requests", "alter table sed_requests add column note varchar; -- A note", False
    )
    released = sql.migrations()
    monkeypatch.setattr(sql, "migrations", lambda: [*released, [step]])
    monkeypatch.setattr(sql, "format_version", lambda: len(released) + 1)
    assert db.sql("from sed_requests, mine").rows() == [(1, 2, None, 7)]
    assert db.sql("select version from warehouse_format").item() == len(released) + 1


def test_views_of_an_earlier_release_are_made_again(db, warehouse):
    db.sql(
        "create or replace view sed_fits as select 1 as old; update warehouse_format set views_checksum = ''"
    )
    assert "aic" in db.sql("from sed_fits").columns


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("update warehouse_format set version = 99", "Upgrade agndb"),
        ("drop table warehouse_format", "not an agndb"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(db, warehouse, statement, message):
    db.sql(statement)
    before = db.path.read_bytes()
    for query in ("select 1", "create table mine as select 1"):
        with pytest.raises(AgndbError, match=message):
            db.sql(query)
    assert db.path.read_bytes() == before


@pytest.mark.parametrize("name", ["notes.txt", "table.csv"])
def test_a_file_of_another_kind_is_refused_untouched(tmp_path, name):
    (tmp_path / name).write_text("id,ra\n1,2\n")
    with pytest.raises(AgndbError, match=name), Warehouse(tmp_path / name).writing():
        pass
    assert (tmp_path / name).read_text() == "id,ra\n1,2\n"


def test_a_reader_waits_for_a_writer_or_names_it(warehouse):
    script = "import duckdb, sys, time; held = duckdb.connect(sys.argv[1]); print(); input(); time.sleep(0.3)"
    command = [sys.executable, "-u", "-c", script, warehouse.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        impatient = Warehouse(warehouse.path, patience_seconds=0)
        with pytest.raises(AgndbError, match=f"in use.*{writer.pid}"), impatient.reading():
            pass
        writer.stdin.write(b"\n")
        writer.stdin.flush()
        with warehouse.reading() as connection:
            assert connection.sql("select count(*) from runs").fetchall() == [(0,)]


def test_threads_that_write_take_turns(warehouse):
    def start(_):
        with warehouse.writing() as connection:
            run_id = start_run(connection, "test", {})
            time.sleep(0.1)
        return run_id

    with ThreadPoolExecutor(3) as threads:
        assert sorted(threads.map(start, range(3))) == [1, 2, 3]


@pytest.mark.parametrize("statement", ["", "create table mine as "])
def test_ctrl_c_stops_a_query(db, warehouse, statement):
    db.sql("create table many as from range(3000000) as t(i)")
    endless = f"{statement}select sum(hash(a.i, b.i)) from many as a, many as b"
    command = [Path(sys.executable).with_name("agndb"), "--db", db.path, "sql", endless]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            while sum(psutil.Process(process.pid).cpu_times()[:2]) < 1.5:
                assert process.poll() is None
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1].strip(), process.returncode) == (b"", 130)
        finally:
            process.kill()
    assert "mine" not in db.sql("show tables")["name"]
