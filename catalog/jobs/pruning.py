"""`runs prune`: deleting results that are neither shown nor named."""

import itertools
from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.warehouse import Warehouse, outbox, sets
from agndb.warehouse.results import DECOMPOSITIONS, MEASUREMENTS, SED
from agndb.warehouse.runs import require_runs

_COUNTS = "select run_id, command, n_results from run_summaries where run_id in (from pruned) order by run_id"


class _Derived(NamedTuple):
    """Results that are made from other results, and are kept for as long as those are."""

    kept: str
    """The temporary table for the keys to keep."""
    stored: str
    view: str
    key: str
    commands: tuple[str, ...]
    """Those whose sets decide what the view shows."""


_DERIVED = (
    _Derived(
        "kept_measurements", "measured_hosts", "measurement_inputs", "measure_key", ("fit spectra", "measure")
    ),
    _Derived(
        "kept_populations",
        "population_run_fits",
        "population_fits",
        "(run_id, settings_run_id, population)",
        ("fit sed", "fit spectra"),
    ),
)


def prune_runs(warehouse: Warehouse, run_ids: Sequence[int] | None, *, dry_run: bool) -> pl.DataFrame:
    """For each run that loses results, how many it loses and keeps."""
    outbox.take_in(warehouse)
    with warehouse.writing(create=False) as connection:
        require_runs(connection, run_ids or [])
        outcome = _prune(connection, run_ids)
        if dry_run:
            connection.execute("rollback; begin")
    return outcome


def _prune(connection: Connection, run_ids: Sequence[int] | None) -> pl.DataFrame:
    connection.execute(sql.step("runs/choose_pruned"), {"run_ids": run_ids, "version": version("agndb")})
    before = connection.sql(_COUNTS).pl()
    for derived in _DERIVED:
        _collect_kept(connection, derived)
    connection.execute(sql.step("runs/prune"))
    for kind, requests in (SED, "sed_requests"), (DECOMPOSITIONS, "decomposition_requests"):
        kind.delete(
            connection, f"select {kind.key} from {kind.head} except select {kind.key} from {requests}"
        )
    MEASUREMENTS.delete(
        connection,
        "select measure_key from measured_hosts where run_id in (from pruned) except from kept_measurements",
    )
    kept = connection.sql(_COUNTS).pl()["n_results"]
    outcome = before.select("run_id", "command", removed=pl.col("n_results") - kept, kept=kept)
    outcome = outcome.filter(pl.col("removed") > 0)
    emptied = outcome.filter(kept=0)["run_id"].to_list()
    connection.execute(
        "update runs set status = 'pruned' where list_contains(?::integer[], run_id)", [emptied]
    )
    return outcome


def _collect_kept(connection: Connection, derived: _Derived) -> None:
    """Collect the keys that a view shows under any choice among the shown and named sets."""
    keys = f"select {derived.key} as key from {derived.view}"
    connection.execute(f"create temporary table {derived.kept} as {keys} limit 0")
    if not connection.execute(f"from {derived.stored} where run_id in (from pruned) limit 1").fetchall():
        return
    named = "select distinct name from stored_sets where command = ? and name is not null"
    choices = [[(), *connection.execute(named, [command]).fetchall()] for command in derived.commands]
    for choice in itertools.product(*choices):
        sets.look_at(connection, [sets.SHOWN, *itertools.chain(*choice)])
        connection.execute(f"insert into {derived.kept} {keys}")
