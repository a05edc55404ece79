"""Copying the descriptions in the `.sql` files to the warehouse's own comments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agndb import sql

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

_COLUMNS = """
    select table_name, list(column_name) from duckdb_columns()
    where not internal and database_name = current_database() and schema_name in ('main', 'internal')
    group by all
"""


def write_comments(connection: Connection) -> None:
    columns_of = dict(connection.execute(_COLUMNS).fetchall())
    described: dict[str, dict[str, str]] = {}
    statements = []

    def describe(kind: str, name: str, description: str, known: dict[str, str]) -> None:
        if name not in columns_of:  # A macro passes its descriptions on to the views that call it.
            described[name] = known
            return
        described[name] = {column: known[column] for column in columns_of[name] if column in known}
        statements.append(f"comment on {kind} {name} is {literal(description)}")
        for column, text in described[name].items():
            statements.append(f'comment on column {name}."{column}" is {literal(text)}')

    for name, table in sql.tables().items():
        describe("table", name, table.description, table.column_descriptions)
    for each in sql.derived():
        inherited = {c: text for w in reversed(each.words) for c, text in described.get(w, {}).items()}
        describe("view", each.name, each.description, inherited | each.column_descriptions)
    connection.execute(";".join(statements))


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"
