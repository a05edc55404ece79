"""Opening never alters a damaged file, and a repair gives no wrong value without saying so."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pytest

import agndb
from agndb import AgndbError
from agndb.warehouse import Warehouse
from agndb.warehouse.blocks import BLOCK_BYTES, HEADER_BYTES

from support.warehouses import contents, differing, unpack

PAGE_BYTES = 4096
BOOKKEEPING = ("runs", "warehouse_format")
REPAIR = "is damaged.* repair -o"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A warehouse in which every table has rows, with the user's own work beside them."""
    db = agndb.open(unpack(1, tmp_path_factory.mktemp("whole") / "whole.duckdb"), progress=False)
    db.sql("""
        create table "my values" as select i, sin(i) as x from range(300000) as t(i);
        comment on column "my values".x is 'Mine';
        create table parents (id int primary key, twice as (2 * id)); insert into parents values (4);
        create table children (id int references parents (id)); insert into children values (4);
        create macro doubled(x) as 2 * x; create view mine as select doubled(count(*)) as n from sed_results
    """)
    return db.path.read_bytes(), contents(db.path)


@pytest.fixture
def whole(db, original):
    db.path.write_bytes(original[0])
    return original[1]


def flip_a_bit(path, offset):
    damaged = bytearray(path.read_bytes())
    damaged[offset] ^= 4
    path.write_bytes(damaged)
    return damaged


def segment(path, table, column, row_group=0):
    with duckdb.connect(path, read_only=True) as connection:
        [(block, offset)] = connection.execute(
            f"select block_id, block_offset from pragma_storage_info('{table}') "
            "where column_name = ? and row_group_id = ? and block_id >= 0 order by column_path limit 1",
            [column, row_group],
        ).fetchall()
    return HEADER_BYTES + block * BLOCK_BYTES + 8 + offset


def test_what_was_dropped_is_made_again_and_all_else_is_kept(db, whole, tmp_path):
    db.sql("drop macro sdss_spectrum_id; drop table cutouts; alter table plate_stars drop column mjd")
    with pytest.raises(AgndbError, match=r"cutouts has been dropped.* repair -o"):
        db.sql("from source_cutouts")
    report = db.repair(tmp_path / "new.duckdb")

    assert [doubt.split(" had been")[0] for doubt in report.doubts] == [
        "The table cutouts",
        "The column mjd of plate_stars",
    ]
    assert differing(contents(report.path), whole, BOOKKEEPING) == {"cutouts", "plate_stars"}
    new = agndb.open(report.path)
    assert new.sql("select n, sdss_spectrum_id(1, 2, 3) is null from mine").rows() == [(12, False)]
    assert new.tables("my values")["meaning"].to_list() == ["", "Mine"]
    assert "cutouts" in new.sql("select settings from runs where command = 'repair'").item()


@pytest.mark.parametrize("keep_doubtful", [False, True])
def test_a_flipped_bit_costs_one_group_of_rows(db, whole, tmp_path, keep_doubtful):
    damaged = flip_a_bit(db.path, segment(db.path, '"my values"', "x", row_group=1) + 1000)
    with pytest.raises(AgndbError, match=REPAIR):
        db.sql('select sum(x) from "my values"')
    report = db.repair(tmp_path / "new.duckdb", keep_doubtful=keep_doubtful)

    assert db.path.read_bytes() == damaged
    assert "my values has damaged values of x in 122,880 rows" in report.doubts[0]
    found, expected = contents(report.path), whole["my values"]
    assert differing(found, whole, BOOKKEEPING) == {"my values"}
    if keep_doubtful:
        assert found["my values"]["i"].equals(expected["i"])
    else:
        assert found["my values"].equals(expected[:122880].vstack(expected[245760:]))
        assert found["damaged_my values"].rows() == [(i, None) for i in range(122880, 245760)]


@pytest.mark.parametrize(
    ("table", "column", "results"),
    [("sed_job_draws", "log_mass", "sed_job_fits"), ("stored_pixels", "flux", "spectra")],
)
def test_what_lost_some_rows_does_not_pass_for_whole(db, whole, tmp_path, table, column, results):
    flip_a_bit(db.path, segment(db.path, f"internal.{table}", column) + 20)
    report = db.repair(tmp_path / "new.duckdb")
    found = contents(report.path)
    assert len(whole[results])
    assert found[results].is_empty()
    assert all(name in str(report) or found[name].is_empty() for name in differing(found, whole, BOOKKEEPING))
    assert len(agndb.open(report.path).status())


def test_a_flipped_constant_is_found_in_duckdbs_index(db, empty_warehouse, tmp_path):
    db.sql("create table one as select 45.87::double as log_l_bol")
    flip_a_bit(db.path, db.path.read_bytes().rindex(struct.pack("<d", 45.87)) + 5)
    report = db.repair(tmp_path / "new.duckdb")
    assert "index of the tables had a wrong checksum" in report.doubts[0]
    assert contents(report.path)["one"]["log_l_bol"].to_list() in ([], [45.87])


def tear_a_checkpoint(path, log):
    """Leave the file as a kill would, after the first page of each block in use. Returns the rows it had."""
    for _ in range(10):  # Only some checkpoints rewrite a block that is in use.
        before = path.read_bytes()
        with duckdb.connect(path) as connection:
            in_use = connection.execute("select block_id from pragma_metadata_info()").fetchall()
            connection.execute('insert into "my values" values (-1, 2); update runs set seed = 1')
            os.link(log, kept := path.with_name("kept"))
        after, expected, torn = path.read_bytes(), contents(path), bytearray(before)
        for start in (HEADER_BYTES + block * BLOCK_BYTES for (block,) in in_use):
            if start < len(after):
                torn[start : start + PAGE_BYTES] = after[start : start + PAGE_BYTES]
        path.write_bytes(torn)
        kept.rename(log)
        try:
            contents(path)
        except duckdb.Error:
            return expected
        path.write_bytes(after)
        log.unlink()
    raise AssertionError("No block was torn.")


def test_a_kill_within_a_checkpoint_is_refused_and_then_repaired_without_loss(db, whole, tmp_path):
    expected = tear_a_checkpoint(db.path, log := Path(f"{db.path}.wal"))
    torn, logged = db.path.read_bytes(), log.read_bytes()
    with pytest.raises(AgndbError, match=REPAIR), Warehouse(db.path).reading() as connection:
        connection.execute(";".join(f'from "{name}"' for name in expected)).fetchall()
    report = db.repair(tmp_path / "new.duckdb")

    assert (db.path.read_bytes(), log.read_bytes()) == (torn, logged)
    assert len(report.doubts) == 1
    assert differing(contents(report.path), expected, BOOKKEEPING) == set()


@pytest.mark.parametrize("kind", ["text", "small blocks", "other tables", "noise"])
def test_a_file_that_cannot_be_repaired_is_refused_untouched(db, original, tmp_path, kind):
    if kind in ("text", "noise"):
        noise = original[0][:HEADER_BYTES] + np.random.default_rng(0).bytes(len(original[0]))
        db.path.write_bytes(noise if kind == "noise" else b"id,ra\n1,2\n")
    else:
        with duckdb.connect(
            db.path, config={"default_block_size": 2 ** (14 if kind == "small blocks" else 18)}
        ) as other:
            other.execute("create table theirs as from range(100000)")
    before = db.path.read_bytes()
    for use in (lambda: db.sql("select 1"), lambda: db.repair(tmp_path / "new.duckdb")):
        with pytest.raises(AgndbError, match=db.path.name):
            use()
    assert db.path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [db.path]


def test_a_repair_replaces_no_file_and_waits_for_no_writer(db, empty_warehouse, cli):
    refusal = cli("repair", "-o", db.path.name)
    assert (refusal.returncode, "exists" in refusal.stderr) == (1, True)
    script = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(); sys.stdin.read()"
    command = [sys.executable, "-u", "-c", script, db.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with pytest.raises(AgndbError, match="Another process is writing"):
            db.repair(db.path.with_name("new.duckdb"))
