"""Opening a relation or a query as a described stream of rows."""

from collections.abc import Callable
from typing import Literal

import duckdb
from duckdb import DuckDBPyConnection as Connection
from duckdb.sqltypes import DuckDBPyType

from agndb.errors import AgndbError, nearest_names
from agndb.exports.described import Column, DescribedTable
from agndb.exports.lineage import Lineage, standard_spelling
from agndb.warehouse.catalogs import quoted

Values = Literal["typed", "plain", "printed"]
"""With their own types; as numbers, booleans or text; or those, with lists of words spelt out."""

ROWS_PER_BATCH = 1 << 16
_WHOLE = {f"{sign}{size}" for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")}
_PLAIN = {*_WHOLE, "hugeint", "boolean", "float", "double", "varchar"}
_NESTED = {"list", "array", "struct", "map", "union"}
_RELATIONS = """
    select table_name, comment from duckdb_tables() where not internal and schema_name in ('main', 'internal')
    union all
    select view_name, comment from duckdb_views() where not internal and schema_name in ('main', 'internal')
"""
_COMMENTS = """
    select lower(table_name), map(list(lower(column_name)), list(coalesce(comment, '')))
    from duckdb_columns() where not internal and schema_name in ('main', 'internal') group by all
"""


def relation_name(connection: Connection, text: str) -> str | None:
    """The table or view of that name, in any case; None if the text is a query."""
    known = {each.lower(): each for each, _ in connection.execute(_RELATIONS).fetchall()}
    if text.lower() not in known and len(text.split()) <= 1:
        raise AgndbError(f"There is no table or view {text!r}. The nearest are {nearest_names(text, known)}.")
    return known.get(text.lower())


def read_relation(
    connection: Connection, name: str, query: str | None = None, *, values: Values = "plain"
) -> DescribedTable:
    """The relation; or the rows of `query`, which has the same columns."""
    description = dict(connection.execute(_RELATIONS).fetchall())[name] or ""
    comments = dict(connection.execute(_COMMENTS).fetchall())[name.lower()]
    rows = connection.sql(query or f"from {quoted(name)}")
    return _described(rows, name, description, lambda column: comments.get(column.lower(), ""), values)


def read_query(connection: Connection, query: str, *, values: Values = "plain") -> DescribedTable:
    statements = duckdb.extract_statements(query)
    kinds = [statement.type.name for statement in statements]
    # A pivot that has to look for its columns is several statements in one.
    is_pivot = kinds == ["MULTI"] and query.split()[0].lower() in ("pivot", "with", "select", "from")
    if not is_pivot and (kinds[-1:] != ["SELECT"] or not set(kinds) <= {"SELECT", "SET"}):
        raise AgndbError("Only a table, a view or a SELECT can be exported. Run other SQL with 'agndb sql'.")
    description = f"The rows of: {' '.join(query.split())}"
    rows = connection.sql(_without_last_semicolon(query)).project("*")  # This numbers any repeated names.
    spelling = standard_spelling(connection, statements[-1].query)
    lineage = Lineage(spelling, dict(connection.execute(_COMMENTS).fetchall()))
    return _described(rows, "query", description, lineage.comment_of, values)


def _without_last_semicolon(query: str) -> str:
    """DuckDB cannot select from a query that has a comment after it."""
    starts = [start for start, kind in duckdb.tokenize(query) if kind != duckdb.token_type.comment]
    text = query.encode()
    return text[: starts[-1]].decode() if text.startswith(b";", starts[-1]) else query


def _described(
    rows: duckdb.DuckDBPyRelation,
    name: str,
    description: str,
    comment_of: Callable[[str], str],
    values: Values,
) -> DescribedTable:
    columns = [Column.from_comment(each, comment_of(each)) for each in rows.columns]
    if values != "typed":
        rows = rows.project(
            ", ".join(_plain(*each, values) for each in zip(rows.columns, rows.types, strict=True))
        )
    return DescribedTable(name, description, columns, rows.to_arrow_reader(batch_size=ROWS_PER_BATCH))


def _plain(name: str, kind: DuckDBPyType, values: Values) -> str:
    """The column as numbers, booleans or text, which every format can hold."""
    column = quoted(name)
    if kind.id in _PLAIN or (kind.id == "decimal" and str(kind).endswith(",0)")):
        return column
    if values == "printed" and str(kind) == "VARCHAR[]":
        return f"nullif(array_to_string({column}, ', '), '') as {column}"
    if kind.id in _NESTED:
        return f"to_json({column})::varchar as {column}"
    return f"{column}::{'double' if kind.id == 'decimal' else 'varchar'} as {column}"
