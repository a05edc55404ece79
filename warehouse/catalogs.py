"""Replacing a catalogue, within the caller's transaction."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agndb.errors import AgndbError, nearest_names
from agndb.warehouse.counterparts import remove_counterparts_from
from agndb.warehouse.memory import limit_memory
from agndb.warehouse.writes import ROW_GROUP

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyConnection as Connection

SAMPLE = "sample"
MAX_NAME_LENGTH = 200


def prepare_for_bulk(connection: Connection) -> None:
    # Trying these on every column doubles the time of a write, and measured numbers hardly shrink.
    connection.execute("set disabled_compression_methods = 'alp,alprd,rle,bitpacking,roaring,zstd,fsst'")
    limit_memory(connection)


def sizes(connection: Connection) -> dict[str, int]:
    """The number of sources of each catalogue, in the order of ingest."""
    return dict(
        connection.execute("select catalog, coalesce(n_sources, 0) from catalogs order by run_id").fetchall()
    )


def require(connection: Connection, *names: str) -> None:
    known = sizes(connection)
    for name in names:
        if name not in known:
            choices = (
                f"The nearest are {nearest_names(name, known)}." if known else "Run 'agndb ingest' first."
            )
            raise AgndbError(f"There is no catalogue {name!r}. {choices}")


def check_name(name: str) -> None:
    if not name.strip() or name != name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise AgndbError(
            f"{name[:60]!r} cannot name a catalogue. Give up to {MAX_NAME_LENGTH} printable characters, "
            "without spaces at the ends."
        )
    if name.lower() == SAMPLE:
        raise AgndbError(f"The name {SAMPLE!r} is kept for the result of 'agndb sample'. Give another.")


def extras_table(name: str) -> str:
    """The table of a catalogue's other columns, quoted for SQL."""
    return quoted(f"extra_{name}")


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def remove(connection: Connection, name: str) -> list[str]:
    """Delete a catalogue and what was derived from it. Returns a message about each thing derived."""
    known = sizes(connection)
    if twin := next((each for each in known if each.lower() == name.lower() and each != name), None):
        raise AgndbError(f"There is a catalogue {twin!r}. Spell it so to replace it, or give another name.")
    if name not in known:
        return []
    for table in ("catalogs", "sources", "bands", "photometry", "vanden_berk_agn"):
        connection.execute(f"delete from {table} where catalog = ?", [name])
    connection.execute(f"drop table if exists {extras_table(name)}")
    connection.execute("delete from neighbours where ? in (left_catalog, right_catalog)", [name])
    matched = connection.execute(
        "delete from cross_matches where ? in (left_catalog, right_catalog) "
        "returning left_catalog, right_catalog",
        [name],
    ).fetchall()
    messages = [f"The match of {left} to {right} is out of date, and is removed." for left, right in matched]
    messages += remove_counterparts_from(connection, name)
    if name == SAMPLE:
        for table in ("sample_inputs", "sample_cuts", "sample_redshifts", "sample_candidates"):
            connection.execute(f"delete from {table}")
    elif connection.execute("from sample_inputs where catalog = ?", [name]).fetchall():
        messages += remove(connection, SAMPLE)
        messages.append(f"The sample came from the old {name}, and is removed. Run 'agndb sample' again.")
    return messages


def insert(connection: Connection, table: str, name: str, rows: pl.DataFrame) -> None:
    """Append rows to one of our tables, as those of the catalogue `name`."""
    register_rows(connection, rows)
    connection.execute(
        f"insert into {table} by name select $name as catalog, * from incoming_rows", {"name": name}
    )
    connection.unregister("incoming_rows")


def register_rows(connection: Connection, rows: pl.DataFrame) -> None:
    """As a stream of pieces, each of which DuckDB gives to one thread.

    A transaction holds on to whatever was registered in it, and a stream that has been read holds no rows.
    """
    import pyarrow as pa

    whole = rows.to_arrow()
    pieces = iter(whole.to_batches(ROW_GROUP))
    connection.register("incoming_rows", pa.RecordBatchReader.from_batches(whole.schema, pieces))
