"""Creating a warehouse, and migrating one from an earlier release."""

from __future__ import annotations

import functools
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from agndb import sql
from agndb.errors import AgndbError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection


def is_empty(connection: Connection) -> bool:
    return not connection.execute("show all tables").fetchall()


def is_current(connection: Connection, path: Path) -> bool:
    """Whether the file needs no upgrade. Refuses a file that is foreign, or from a later release."""
    version, views_checksum = _stored_format(connection)
    if version == 0 and not is_empty(connection):
        raise AgndbError(f"{path} is a DuckDB file, but not an agndb warehouse. Give --db another name.")
    if version > len(sql.migrations()):
        raise AgndbError(
            f"{path} has format {version}, and this agndb reads up to {len(sql.migrations())}. Upgrade agndb."
        )
    return version == len(sql.migrations()) and views_checksum == _views_checksum()


def upgrade(connection: Connection) -> None:
    """Apply the missing migrations, and make the macros and views again, within the caller's transaction."""
    version, _ = _stored_format(connection)
    tables = [definition for migration in sql.migrations()[version:] for definition in migration]
    for definition in tables + sql.derived():
        connection.execute(definition.text)
    _write_comments(connection)
    connection.execute("delete from warehouse_format")
    connection.execute(
        "insert into warehouse_format values (?, ?)", [len(sql.migrations()), _views_checksum()]
    )


def _stored_format(connection: Connection) -> tuple[int, str]:
    if not connection.execute("from duckdb_tables() where table_name = 'warehouse_format'").fetchall():
        return 0, ""
    [(version, checksum)] = connection.execute(
        "select version, views_checksum from warehouse_format"
    ).fetchall()
    return version, checksum


@functools.cache
def _views_checksum() -> str:
    return hashlib.sha256("".join(definition.text for definition in sql.derived()).encode()).hexdigest()


def _write_comments(connection: Connection) -> None:
    """Copy the descriptions in the `.sql` files to the file's own comments."""
    columns_of = dict(
        connection.execute(
            "select table_name, list(column_name) from duckdb_columns() where not internal group by all"
        ).fetchall()
    )
    described: dict[str, dict[str, str]] = {}
    statements = []

    def describe(kind: str, name: str, description: str, known: dict[str, str]) -> None:
        if name not in columns_of:  # A macro passes its descriptions on to the views that call it.
            described[name] = known
            return
        described[name] = {column: known[column] for column in columns_of[name] if column in known}
        statements.append(f"comment on {kind} {name} is {_literal(description)}")
        statements.extend(
            f'comment on column {name}."{c}" is {_literal(t)}' for c, t in described[name].items()
        )

    views = {definition.name for definition in sql.derived()}
    for name, (description, known) in sql.table_descriptions().items():
        if name not in views:
            describe("table", name, description, known)
    for each in sql.derived():
        inherited = {c: text for w in reversed(each.words) for c, text in described.get(w, {}).items()}
        describe("view", each.name, each.description, inherited | each.column_descriptions)
    connection.execute(";".join(statements))


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
