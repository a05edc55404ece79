"""The table `extra_NAME`: a catalogue's other columns, and those that the user added to them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from agndb.errors import AgndbError
from agndb.warehouse.catalogs import extras_table, quoted, register_rows

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyConnection as Connection

_FROM_FILE = "The file's column "
# For each comment, DuckDB copies the definition of every column. So a very wide table gets only some.
_MOST_COMMENTS_TIMES_COLUMNS = 1_000_000


def insert(connection: Connection, name: str, rows: pl.DataFrame, labels: Mapping[str, str] | None) -> None:
    """Append rows. The first batch creates the table, and brings each column's name and unit in the file."""
    table = extras_table(name)
    register_rows(connection, rows)
    query = "select * replace (source_id::varchar as source_id) from incoming_rows"
    if labels is None:
        connection.execute(f"insert into {table} {query}")
    else:
        _create(connection, name, query, {column: _FROM_FILE + label for column, label in labels.items()})
    connection.unregister("incoming_rows")


def set_aside(connection: Connection, name: str) -> dict[str, str | None]:
    """Copy the user's own columns to a temporary table, and return each one's comment."""
    rows = connection.execute(
        "select column_name, comment from duckdb_columns() where lower(table_name) = lower(?) "
        "and database_name = current_database() and schema_name = 'main' order by column_index",
        [f"extra_{name}"],
    ).fetchall()
    # 0.1.0 marked the file's columns only by their comments.
    [(listed,)] = connection.execute(
        "select (settings -> 'other_columns')::varchar[] "
        "from runs join catalogs using (run_id) where catalog = ?",
        [name],
    ).fetchall() or [(None,)]
    from_file = set(listed or ())
    own = {
        column: comment
        for column, comment in rows
        if column not in from_file and not (comment or "").startswith(_FROM_FILE)
    }
    if own and "source_id" not in own:
        raise AgndbError(
            f"The table {extras_table(name)} has columns of yours, but no source_id by which to keep them. "
            "Rename the table, or the catalogue."
        )
    own.pop("source_id", None)
    if own:
        connection.execute(
            f"create or replace temporary table own_columns as select source_id::varchar as source_id, "
            f"{', '.join(map(quoted, own))} from {extras_table(name)}"
        )
        if connection.execute(
            "select 1 from own_columns having count(*) > count(distinct source_id)"
        ).fetchall():
            raise AgndbError(
                f"The table {extras_table(name)} has columns of yours, but not one row for each source_id. "
                "Rename the table, or the catalogue."
            )
    return own


def put_back(connection: Connection, name: str, own: Mapping[str, str | None]) -> list[str]:
    """Join the columns that were set aside to the new rows. Returns messages about them."""
    if not own:
        return []
    table = extras_table(name)
    comments = dict(
        connection.execute(
            "select column_name, comment from duckdb_columns() where table_name = ? and schema_name = 'main' "
            "and database_name = current_database() and column_name != 'source_id'",
            [f"extra_{name}"],
        ).fetchall()
    )
    has_value = " or ".join(f"{quoted(column)} is not null" for column in own)
    connection.execute(f"delete from own_columns where not ({has_value})")
    [(n_gone,)] = connection.execute(
        "select count(*) from own_columns anti join (from sources where catalog = ?) using (source_id)",
        [name],
    ).fetchall()
    rows, parameters = (
        (table, []) if comments else ("(select source_id from sources where catalog = ?)", [name])
    )
    connection.execute(
        f"create temporary table joined_columns as from {rows} full join own_columns using (source_id)",
        parameters,
    )
    connection.execute(f"drop table if exists {table}")
    comments |= own
    _create(connection, name, "from joined_columns", comments)
    connection.execute("drop table joined_columns; drop table own_columns")
    gone = f" So are your values for {n_gone:,} sources that the catalogue no longer has." * bool(n_gone)
    return [f"Your own columns of extra_{name} are kept: {', '.join(own)}.{gone}"]


def _create(connection: Connection, name: str, query: str, comments: Mapping[str, str | None]) -> None:
    import duckdb

    table = extras_table(name)
    try:
        connection.execute(f"create table {table} as {query}")
    except duckdb.CatalogException as error:
        raise AgndbError(
            f"The warehouse has a table {table} of yours. Rename it, or the catalogue."
        ) from error
    # Those that give a unit, which exports read, come first.
    texts = sorted(
        ((text, column) for column, text in comments.items() if text),
        key=lambda each: each[0].startswith(_FROM_FILE) and not each[0].endswith("]"),
    )
    texts = [
        ("The source's id in its catalogue", "source_id"),
        *texts[: _MOST_COMMENTS_TIMES_COLUMNS // len(comments)],
    ]
    described = {f"column {table}.{quoted(column)}": text for text, column in texts}
    described[f"table {table}"] = f"One row per source of {name}, with its file's other columns."
    literal = duckdb.ConstantExpression
    connection.execute(";".join(f"comment on {what} is {literal(text)}" for what, text in described.items()))
