"""`agndb sql`, and what every command shares."""

import csv
import inspect
import io
import json
import re
import subprocess
import sys

import pytest
import typer.main

from agndb import AgndbError, Database
from agndb.cli import app

pytestmark = pytest.mark.usefixtures("empty_warehouse")


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "sed", "--help"], ["sql", "from sed_results"]])
def test_light_commands_load_no_heavy_library(tmp_path, arguments):
    command = [sys.executable, "-X", "importtime", "-c", "from agndb.cli import main; main()", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "astropy", "scipy", "polars", "matplotlib"}


def test_csv_keeps_long_ids_small_numbers_and_nulls(cli):
    query = "select 9223372036854775807 as id, 1e-17 as flux, null as z, 'a,\"b' as name"
    rows = list(csv.reader(io.StringIO(cli("sql", query, "--format", "csv").stdout)))
    assert rows == [["id", "flux", "z", "name"], ["9223372036854775807", "1e-17", "", 'a,"b']]


def test_csv_text_is_never_a_formula(cli):
    output = cli("sql", "select unnest(['=1+1', '@x', '-2+cmd', '-2.5']) as name", "--format", "csv").stdout
    assert output.split() == ["name", "'=1+1", "'@x", "'-2+cmd", "-2.5"]


def test_json_is_valid_for_any_rows(cli):
    output = cli(
        "sql", "select 'nan'::double as x, [1.5] as y, now()::date as day", "--format", "json"
    ).stdout
    [row] = json.loads(output, parse_constant=pytest.fail)
    assert (row["x"], row["y"]) == (None, [1.5])
    assert json.loads(cli("sql", "from runs", "--format", "json").stdout) == []


def test_times_are_printed(cli):
    assert "2022-03-04" in cli("sql", "select timestamptz '2022-03-04 12:00:00+00'").stdout


def test_a_long_table_says_that_it_is_cut(cli):
    result = cli("sql", "from range(5000)")
    assert len(result.stdout.splitlines()) == 1002
    assert "--format csv" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "from sed_result"], "sed_results"),
        (["sql", " "], "empty"),
        (["--db", "typo.duckdb", "sql", "select 1"], "no warehouse"),
        (["fit", "sed", "nothing"], "agndb ingest"),
        (["fit", "sed", "--engine", "nuts"], "native"),
    ],
)
def test_a_refusal_is_a_message_without_a_traceback(cli, tmp_path, arguments, message):
    result = cli(*arguments)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "typo.duckdb").exists()


def test_statements_that_write_are_one_transaction(db):
    db.sql("create table mine as select 1 as x")
    with pytest.raises(AgndbError, match="nowhere"):
        db.sql("delete from mine; from nowhere")
    assert db.sql("select x + ? from mine", [1]).item() == 2


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def test_an_option_has_the_default_of_the_apis_argument():
    compared = 0
    for command in commands(typer.main.get_command(app)):
        for name in re.findall(r"database\(context\)\s*\.(\w+)\(", inspect.getsource(command.callback)):
            arguments = inspect.signature(getattr(Database, name)).parameters.values()
            defaults = {each.name: each.default for each in arguments if each.default is not each.empty}
            for option in (each for each in command.params if each.name in defaults and not each.required):
                assert str(option.default or "") == str(defaults[option.name] or ""), (name, option.name)
                compared += 1
    assert compared > 100
