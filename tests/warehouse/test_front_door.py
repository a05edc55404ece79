"""What a newcomer meets: the list of tables, the schema `internal`, and wide results in a terminal."""

import json
import re

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agndb
from agndb import AgndbError, sql
from agndb.cli.output import print_table
from agndb.warehouse import Warehouse, listing, memory, schema

pytestmark = pytest.mark.usefixtures("empty_warehouse")


def test_every_relation_has_a_topic_and_every_listed_name_a_relation(db):
    listed = db.tables(internal=True)
    assert listed["name"][0] == "sed_results"
    assert listed.filter(listed["topic"].is_in([listing.OTHER, listing.OWN]))["name"].to_list() == []
    assert {*sql.layout()["first"], *sql.layout()["internal"]} - schema.own_names() == set()
    assert set(db.tables()["name"]) == set(db.sql("show tables")["name"]) < set(listed["name"])


def test_the_users_own_relations_are_listed_and_described(db, cli):
    db.sql("create table mine as select 1 as x; comment on column mine.x is 'Red \x1b[31m [mag]'")
    assert db.tables().rows()[-1] == (listing.OWN, "mine", "")
    assert cli("tables", "MINE").stdout.split()[-5:] == ["x", "integer", "Red", r"\x1b[31m", "[mag]"]
    assert "flux" in db.tables("stored_pixels")["column"]
    with pytest.raises(AgndbError, match="nearest are sed_results"):
        db.tables("sed_result")


def test_the_tables_are_listed_before_there_is_a_warehouse(db, tmp_path):
    assert agndb.open(tmp_path / "none.duckdb").tables().equals(db.tables())
    assert not (tmp_path / "none.duckdb").exists()


def test_a_dropped_view_is_made_again_and_no_table_hides_one_of_ours(db):
    with duckdb.connect(db.path) as connection:
        connection.execute("drop view sed_results; drop view internal.sed_sources")
    assert "family" in db.sql("from sed_results").columns
    db.sql("create table sed_jobs as select 7 as x")
    assert "job_id" in db.sql("from sed_jobs").columns
    assert db.sql("from my_sed_jobs").item() == 7


def test_a_warehouse_is_the_same_without_a_cache(db, tmp_path, monkeypatch):
    monkeypatch.setenv("AGNDB_CACHE", str(db.path))  # A file, in which no folder can be made.
    with Warehouse(tmp_path / "other.duckdb").writing():
        pass
    assert agndb.open(tmp_path / "other.duckdb").tables(internal=True).equals(db.tables(internal=True))


def test_a_deleted_warehouses_log_does_not_enter_a_new_one(db):
    with duckdb.connect(db.path) as connection:
        connection.execute("pragma disable_checkpoint_on_shutdown; create table ghost (x int)")
    db.path.unlink()
    with Warehouse(db.path).writing():
        pass
    assert "ghost" not in db.tables()["name"]


def test_a_wide_table_fits_the_terminal_and_keeps_every_value(capsys):
    @given(st.integers(0, 12), st.integers(1, 40), st.integers(40, 120))
    def check(n_rows, n_columns, width):
        columns = [f"column_{index}" for index in range(n_columns)]
        rows = [[f"r{row}c{index}" for index in range(n_columns)] for row in range(n_rows)]
        print_table(columns, rows, width)
        text = capsys.readouterr().out
        assert max(map(len, text.splitlines())) <= width
        assert set(re.findall(r"\w+", text)) == {*columns, *(cell for row in rows for cell in row)}
        assert all(
            len(set(re.findall(r"r(\d+)c", line))) <= 1 or len(set(re.findall(r"\dc(\d+)", line))) == 1
            for line in text.splitlines()
        )

    check()


def test_queries_follow_the_users_memory_limit(db, monkeypatch):
    monkeypatch.setenv("AGNDB_MEMORY_LIMIT", "512MiB")
    assert db.sql("select current_setting('memory_limit')").item() == "512.0 MiB"


def test_a_query_is_limited_in_memory_unless_it_cannot_use_the_disk(db, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "LEAST_READ_MB", 20)
    monkeypatch.setattr(memory, "READ_MB_PER_CORE", 0)
    limit = "parse_formatted_bytes(current_setting('memory_limit')) / 1e6"
    assert db.sql(f"select {limit}").item() == pytest.approx(20, rel=0.01)

    # A list is held whole, and this one takes 40 MB. The first row is printed before that is known.
    large = f"select 0 as n, {limit} as mb union all select len(list(range)), {limit} from range(5000000)"
    counts, limits = db.sql(large)
    assert counts.to_list() == [0, 5_000_000]
    assert limits[0] > 50
    printed = cli("sql", large, "--format", "csv").stdout.split()
    assert [line.partition(",")[0] for line in printed] == ["n", "0", "5000000"]
    assert db.export(large, tmp_path / "large.csv") == 2

    monkeypatch.setenv("AGNDB_MEMORY_LIMIT", "20MB")
    with pytest.raises(AgndbError, match="Out of Memory"):
        db.sql(large)


def test_json_keeps_both_columns_of_one_name(db, cli):
    assert json.loads(cli("sql", "select 1 as z, 2 as z", "--format", "json").stdout) == [{"z": 1, "z_1": 2}]


def test_a_query_cannot_commit_half_of_its_work(db):
    with pytest.raises(AgndbError, match="one transaction already"):
        db.sql("create table mine (x int); commit; from absent")
    assert "mine" not in db.tables()["name"]
