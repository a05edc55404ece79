"""`runs` and `results`: listing and comparing runs, and naming and showing their sets of results."""

import shlex
from typing import NamedTuple

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.errors import AgndbError
from agndb.results.arguments import arguments_of_runs
from agndb.warehouse import sets
from agndb.warehouse.runs import require_runs
from agndb.warehouse.sets import ResultSet

_COMPARABLE = ("fit sed", "fit spectra")


class RunComparison(NamedTuple):
    settings: pl.DataFrame
    """Each setting that differs, with its two values."""
    results: pl.DataFrame
    """For each quantity, how many objects changed and by how much."""


def list_runs(connection: Connection) -> pl.DataFrame:
    runs = connection.sql(
        "select run_id, command, status, strftime(started_at, '%Y-%m-%d %H:%M') as started, "
        "round(seconds, 1) as seconds, n_results, n_current from run_summaries order by run_id"
    ).pl()
    arguments = arguments_of_runs(connection)
    described = [shlex.join(arguments[run_id]) for run_id in runs["run_id"]]
    return runs.with_columns(arguments=pl.Series(described, dtype=pl.String))


def list_sets(connection: Connection) -> pl.DataFrame:
    found = connection.sql(sql.step("runs/list_sets")).pl()
    arguments = arguments_of_runs(connection)
    described = [shlex.join(arguments[run_id]) for run_id in found["run_id"]]
    return found.with_columns(arguments=pl.Series(described, dtype=pl.String))


def show_sets(connection: Connection, label: str | int, subject: str | None) -> None:
    counts = connection.execute("select subject, settings_run_id from result_sets where n_results > 0")
    filled = set(counts.fetchall())
    for each in _chosen(connection, label, subject):
        if (each.subject, each.settings_run_id) not in filled:
            raise AgndbError(f"The set {label} holds no {each.title}. Run '{each.command}' to make them.")
        sets.show(connection, each)


def name_sets(connection: Connection, label: str | int, name: str | None, subject: str | None) -> None:
    for each in _chosen(connection, label, subject):
        sets.rename(connection, each, name)


def compare_runs(connection: Connection, first: str | int, second: str | int) -> RunComparison:
    """Each is the number of a run, the name of a set, or 'shown'."""
    labels = {"first": str(first), "second": str(second)}
    numbered = require_runs(connection, [int(each) for each in labels.values() if each.isdecimal()])
    if len(set(numbered)) > 1 or not set(numbered) <= set(_COMPARABLE):
        raise AgndbError(
            f"These are runs of {' and '.join(sorted(set(numbered)))}. "
            f"Give two of {', or two of '.join(_COMPARABLE)}."
        )
    for label in labels.values():
        if not label.isdecimal():
            sets.called(connection, label)
    settings, results = (
        connection.sql(sql.step(f"runs/compare_{part}"), params=labels).pl()
        for part in ("settings", "results")
    )
    if results.is_empty():
        raise AgndbError(f"{first} and {second} have no fit of the same object. See 'agndb results'.")
    return RunComparison(settings, results)


def _chosen(connection: Connection, label: str | int, subject: str | None) -> list[ResultSet]:
    found = sets.called(connection, label)
    if chosen := [each for each in found if subject in (None, each.subject)]:
        return chosen
    held = " and ".join(each.title for each in found) or "nothing"
    raise AgndbError(f"The set {label} holds {held}, and no results of {subject or 'any kind'}.")
