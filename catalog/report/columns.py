"""Rows with what the warehouse's comments say of their columns, and which columns make up one quantity."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb.exports.described import Column
from agndb.report.wording import typeset

_COMMENTS = """
    select column_name, coalesce(comment, '') from duckdb_columns()
    where table_name = ? and database_name = current_database()
"""
_PARTS = {
    "low": r"_p16$",
    "high": r"_p84$",
    "best": r"_best$",
    "ceiling": r"_p95$",
    "error": r"_err(?=_|$)",
    "isLimit": r"_is_limit$",
    "limit": r"_limit(?=_|$)",
}
"""What a column's name has in addition to that of the quantity which it qualifies."""


@dataclass(frozen=True, eq=False)
class CommentedRows:
    rows: pl.DataFrame
    comments: Mapping[str, str]

    @classmethod
    def read(cls, connection: Connection, relation: str, clauses: str = "") -> Self:
        rows = connection.sql(f"select {relation}.* from {relation} {clauses}").pl()
        return cls(rows, dict(connection.execute(_COMMENTS, [relation]).fetchall()))

    def joined(self, other: Self, keys: list[str]) -> Self:
        """With the other's columns, except those whose names are taken."""
        added = [name for name in other.rows.columns if name not in self.rows.columns]
        rows = self.rows.join(other.rows.select(*keys, *added), keys, "left", maintain_order="left")
        return type(self)(rows, {**other.comments, **self.comments})

    def with_rows(self, rows: pl.DataFrame, **comments: str) -> Self:
        return type(self)(rows, {**self.comments, **comments})


def describe(rows: pl.DataFrame, comments: Mapping[str, str]) -> list[dict[str, Any]]:
    """For each column its kind, meaning and unit, and the names of the columns that qualify it."""
    described: dict[str, dict[str, Any]] = {}
    for name, dtype in rows.schema.items():
        column = Column.from_comment(name, comments.get(name, ""))
        described[name] = {
            "name": name,
            "kind": _kind(dtype),
            "meaning": typeset(column.description),
            "unit": typeset(column.unit or ""),
            "isEmpty": rows[name].null_count() == len(rows),
        }
    for name, each in described.items():
        for part, pattern in _PARTS.items():
            if (stem := re.sub(pattern, "", name)) != name:
                candidates = f"{stem}_p50", stem, f"log_{stem}"
                if quantity := next((other for other in candidates if other in described), None):
                    described[quantity][part], each["partOf"] = name, quantity
                    described[quantity][f"{part}Meaning"] = each["meaning"]
                break
    return list(described.values())


def _kind(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "number"
    return {pl.Boolean: "boolean", pl.List: "list"}.get(type(dtype), "text")
