"""Provenance: a row in `runs` for each command that writes."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from agndb import sql
from agndb.errors import AgndbError
from agndb.warehouse.access import Warehouse

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection


def start_run(
    connection: Connection,
    command: str,
    settings: Mapping[str, Any],
    *,
    seed: int | None = None,
    template_set: str | None = None,
    template_checksums: Mapping[str, str] | None = None,
) -> int:
    """Record that a command has started, and return its run id."""
    parameters = {
        "command": command,
        "settings": json.dumps(settings, sort_keys=True, default=str),
        "seed": seed,
        "template_set": template_set,
        "template_checksums": json.dumps(template_checksums) if template_checksums else None,
        "agndb_version": version("agndb"),
    }
    [(run_id,)] = connection.execute(sql.step("start_run"), parameters).fetchall()
    return run_id


@dataclass(frozen=True)
class Run:
    run_id: int
    started_at_us: int
    follows_failure: bool
    """Whether the same command did not finish last time."""

    @classmethod
    def read(cls, connection: Connection, run_id: int) -> Run:
        [row] = connection.execute(sql.step("runs/describe"), [run_id]).fetchall()
        return cls(*row)


def require_runs(connection: Connection, run_ids: Sequence[int]) -> list[str]:
    """Refuse unknown runs, and return the command of each."""
    known = dict(connection.execute("select run_id, command from runs").fetchall())
    if unknown := [run_id for run_id in run_ids if run_id not in known]:
        raise AgndbError(f"There is no run {unknown[0]!r}. 'agndb runs' lists them.")
    return [known[run_id] for run_id in run_ids]


def finish_run(connection: Connection, run_id: int, status: str = "finished") -> None:
    connection.execute("update runs set status = ?, finished_at = now() where run_id = ?", [status, run_id])


@contextmanager
def finishing(warehouse: Warehouse, run_id: int) -> Iterator[None]:
    """Record how a run of many transactions ends."""
    try:
        yield
    except BaseException as error:
        status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
        # The first error says more than a failure to record it would.
        with (
            suppress(AgndbError),
            Warehouse(warehouse.path, patience_seconds=2).writing(create=False) as connection,
        ):
            finish_run(connection, run_id, status)
        raise
    with warehouse.writing(create=False) as connection:
        finish_run(connection, run_id)
