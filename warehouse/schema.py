"""Creating a warehouse, and migrating one from an earlier release."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agndb import sql
from agndb.errors import AgndbError
from agndb.progress import say
from agndb.warehouse.comments import write_comments
from agndb.warehouse.memory import limit_memory, users_limit

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

SEARCH_PATH = "set search_path = 'main,internal'"
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,  # A mistyped table must not resolve to a Python variable.
    "storage_compatibility_version": "v1.4.0",  # So that clients older than DuckDB 2 open the file.
}
_RANDOM_NAME = os.urandom(4).hex()  # Two machines that share a disk may have the same process id.
_RELATIONS = """
    select table_schema, lower(table_name), table_type = 'VIEW' from information_schema.tables
    where table_catalog = current_database() and table_schema in ('main', 'internal')
"""
_MACROS = """
    select lower(function_name), function_type, parameters, macro_definition from duckdb_functions()
    where not internal and database_name = current_database() and schema_name = 'main'
"""


def check_file_name(path: Path) -> None:
    # DuckDB would "open" a CSV or Parquet file as a database in memory, and lose what is written.
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".parquet", ".gz"):
        raise AgndbError(f"{path} is not a warehouse. Give a name that ends in .duckdb.")
    # DuckDB names a database after its file, and could not tell this one from the schema.
    if path.name.lower().split(".")[0] == "internal":
        raise AgndbError(f"A warehouse cannot be called {path.name}. Give the file another name.")


def connect(path: Path | str, *, read_only: bool = False) -> Connection:
    import duckdb

    # Readers that spilled into one folder would overwrite each other's files.
    spill = (
        {"temp_directory": f"{Path(path).resolve()}.tmp-{_RANDOM_NAME}-{os.getpid()}"} if read_only else {}
    )
    connection = duckdb.connect(path, read_only=read_only, config=_CONFIG | spill)
    connection.execute("set enable_progress_bar = false")  # Outside a script it draws on standard output.
    if users_limit():
        limit_memory(connection)
    return connection


def prepare(connection: Connection, path: Path) -> bool:
    """Let the connection find `internal`, and say if the file is current. Refuses a foreign or later one."""
    import duckdb

    try:
        version, checksum, *made = _format_row(connection)
    except (duckdb.CatalogException, duckdb.BinderException, IndexError):
        if not connection.execute("show all tables").fetchall():
            return False
        raise AgndbError(
            f"{path} is a DuckDB file, but not an agndb warehouse. Give --db another name."
        ) from None
    if version > sql.format_version():
        raise AgndbError(
            f"{path} has format {version}, and this agndb reads up to {sql.format_version()}. Upgrade agndb."
        )
    if (version, checksum) != (sql.format_version(), sql.checksum()):
        return False
    connection.execute(SEARCH_PATH)
    names = [name.lower() for (name,) in connection.execute("show tables").fetchall()]
    return len(set(names)) == len(names) and set(made[0]) <= set(names)  # Nothing is hidden or dropped.


def stored_version(connection: Connection) -> int:
    is_made = connection.execute("from duckdb_tables() where table_name = 'warehouse_format'").fetchall()
    return _format_row(connection)[0] if is_made else 0


def own_names() -> set[str]:
    """Those of agndb's tables, views and macros."""
    return {*sql.tables(), *(each.name for each in sql.derived())}


def upgrade(connection: Connection, *, announce: bool = False) -> None:
    """Apply the missing migrations, and make the macros and views again, within the caller's transaction."""
    version = stored_version(connection)
    if 0 < version < sql.format_version():
        limit_memory(connection)
        if announce:
            say(f"Upgrading the warehouse to format {sql.format_version()}. This is done only once.")
    connection.execute(f"create schema if not exists internal; {SEARCH_PATH}")
    views = [each.name for each in sql.derived() if each.is_view]
    macros = [each.name for each in sql.derived() if not each.is_view]

    # The earlier format's views are known only once it is migrated, so they are judged after its tables.
    tables = set(sql.tables())
    _set_aside(connection, tables - set(sql.tables(version)), tables)
    for definition in itertools.chain(*sql.migrations()[version:]):
        # An earlier format's tables are all moved afterwards, since a migration may rename them.
        connection.execute(definition.text if version else definition.qualified_text)
    _place_tables(connection)
    if version:
        _drop_derived(connection)
        _set_aside(connection, set(views), set(views) | tables)
        _set_macros_aside(connection, set(macros))

    connection.execute(";".join(definition.qualified_text for definition in sql.derived()))
    write_comments(connection)
    connection.execute("delete from warehouse_format")
    connection.execute(
        "insert into warehouse_format values (?, ?, ?, ?)",
        [sql.format_version(), sql.checksum(), views, macros],
    )


def _format_row(connection: Connection) -> tuple[Any, ...]:
    return connection.execute("from warehouse_format").fetchall()[0]


def _drop_derived(connection: Connection) -> None:
    views, macros = (names or own_names() for names in _format_row(connection)[2:])  # A repair may lack them.
    statements = [
        f"drop view {schema}.{name}"
        for schema, name, is_view in connection.execute(_RELATIONS).fetchall()
        if is_view and name in views
    ]
    statements += dict.fromkeys(
        f"drop macro {'table ' * (kind == 'table_macro')}{name}"
        for name, kind, *_ in connection.execute(_MACROS).fetchall()
        if name in macros
    )
    connection.execute(";".join(statements))


def _place_tables(connection: Connection) -> None:
    """DuckDB cannot move a table to another schema, so it is copied, in the order of its rows."""
    tables = sql.tables()
    for schema, name, statement in connection.execute(
        "select schema_name, table_name, sql from duckdb_tables() "
        "where database_name = current_database() and schema_name in ('main', 'internal')"
    ).fetchall():
        home = "internal" if name in sql.layout()["internal"] else "main"
        if name in tables and schema != home:
            connection.execute(
                f"create table {home}.{name}{statement[statement.index('(') :]};"
                f"insert into {home}.{name} from {schema}.{name}; drop table {schema}.{name}"
            )


def _set_aside(connection: Connection, wanted: set[str], own: set[str]) -> None:
    """Rename what the user made under a name that agndb is about to use, or that hides one in `internal`."""
    relations = connection.execute(_RELATIONS).fetchall()
    hidden = {name for schema, name, _ in relations if schema == "internal"} & own
    for schema, name, is_view in relations:
        if schema == "main" and name in wanted | hidden:
            kind = "view" if is_view else "table"
            free = _free_name(kind, name, {each[1] for each in relations})
            connection.execute(f"alter {kind} main.{name} rename to {free}")


def _set_macros_aside(connection: Connection, wanted: set[str]) -> None:
    macros = connection.execute(_MACROS).fetchall()
    for name, kind, parameters, body in macros:
        if name in wanted:
            free, table = _free_name("macro", name, {each[0] for each in macros}), kind == "table_macro"
            connection.execute(
                f"create or replace macro {free}({', '.join(parameters)}) as {'table ' * table}{body};"
                f"drop macro {'table ' * table}if exists {name}"
            )


def _free_name(kind: str, name: str, taken: set[str]) -> str:
    free = f"my_{name}"
    while free in taken:
        free = f"my_{free}"
    say(f"agndb needs the name {name}, so your {kind} of that name is now called {free}.")
    return free
