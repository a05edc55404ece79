"""The tables that workers' results go into, and storing each result once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from agndb.warehouse.writes import ROW_GROUP, append

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

Rows = dict[str, pa.Table]
"""By table: all the rows of some results of one kind."""


@dataclass(frozen=True)
class ResultTables:
    command: str
    key: str
    head: str
    """The table in which every result has a row."""
    details: tuple[str, ...]
    status: str = "status"

    def delete(self, connection: Connection, keys: str, parameters: Sequence[object] = ()) -> int:
        """Remove the results whose keys the query gives, and count them."""
        [(count,)] = connection.execute(
            f"create or replace temporary table doomed as {keys}", parameters
        ).fetchall()
        for table in (self.head, *self.details) if count else ():
            connection.execute(f"delete from {table} where {self.key} in (from doomed)")
        return count

    def forget_lost(self, connection: Connection, keys: str, parameters: Sequence[object] = ()) -> int:
        """Have those results made again that only say that a worker died, which may have been chance."""
        lost = f"select {self.key} from {self.head} where {self.status} in ('worker_crashed', 'timed_out')"
        if not connection.execute(f"{lost} limit 1").fetchall():
            return 0
        return self.delete(connection, f"{lost} intersect ({keys})", parameters)


SED = ResultTables(
    "fit sed",
    "job_id",
    "sed_job_fits",
    ("sed_job_fluxes", "sed_job_draws", "sed_job_parameters", "sed_job_chains", "sed_job_lines"),
)
DECOMPOSITIONS = ResultTables("fit spectra", "fit_key", "decomposition_fits", ("fit_coefficients",))
MEASUREMENTS = ResultTables(
    "measure",
    "measure_key",
    "measured_hosts",
    ("measured_lines", "measured_continua", "measured_windows"),
    "sigma_status",
)
KINDS = SED, DECOMPOSITIONS, MEASUREMENTS


def table_of(parts: Sequence[Mapping[str, Any]], labels: Mapping[str, Sequence[str]]) -> pa.Table:
    """The parts' columns, end to end. NaN and absent columns are NULL; `labels` turns indices into text."""
    sizes, columns = [len(next(iter(part.values()))) for part in parts], {}
    for name in dict.fromkeys(name for part in parts for name in part):
        pieces = [
            part[name] if name in part else np.full(n, np.nan) for part, n in zip(parts, sizes, strict=True)
        ]
        columns[name] = pa.array(np.concatenate(pieces), from_pandas=True)
        if name in labels:
            columns[name] = pa.DictionaryArray.from_arrays(columns[name], labels[name])
    return pa.table(columns)


def merged(parts: Iterable[Rows]) -> Rows:
    """A column that only some parts have is null in the others."""
    pieces: dict[str, list[pa.Table]] = {}
    for part in parts:
        for table, rows in part.items():
            pieces.setdefault(table, []).append(rows)
    return {table: pa.concat_tables(each, promote_options="permissive") for table, each in pieces.items()}


def store(connection: Connection, rows: Rows) -> None:
    """Append results, but for any that are there already, from another process or an earlier attempt."""
    [kind] = [each for each in KINDS if each.head in rows]
    connection.register("arriving", rows[kind.head].select([kind.key]))
    known = connection.sql(f"select {kind.key} from {kind.head} semi join arriving using ({kind.key})")
    keys = known.to_arrow_table()[kind.key]
    for table in (kind.head, *kind.details):
        if table in rows:
            new = _without(rows[table], kind.key, keys) if len(keys) else rows[table]
            append(
                connection,
                table,
                pa.Table.from_batches(new.combine_chunks().to_batches(ROW_GROUP), new.schema),
            )


def _without(rows: pa.Table, key: str, keys: pa.ChunkedArray) -> pa.Table:
    import pyarrow.compute as pc

    return rows.filter(~pc.field(key).isin(keys))
