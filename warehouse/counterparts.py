"""Deleting stored counterparts, within the caller's transaction."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection


def remove_counterparts(connection: Connection, left: str) -> list[str]:
    """Delete the counterparts of a catalogue's sources. Returns the catalogues that they were in."""
    searched = connection.execute(
        "select right_catalog from counterpart_catalogs where left_catalog = ? order by priority", [left]
    ).fetchall()
    if searched:
        for table in ("counterparts", "counterpart_sources", "counterpart_priors", "counterpart_catalogs"):
            connection.execute(f"delete from {table} where left_catalog = ?", [left])
    return [name for (name,) in searched]


def remove_counterparts_from(connection: Connection, name: str) -> list[str]:
    """Delete every search that used a catalogue. Returns a message about each."""
    lefts = connection.execute(
        "select distinct left_catalog from counterpart_catalogs where ? in (left_catalog, right_catalog)",
        [name],
    ).fetchall()
    return [
        f"The counterparts of {left} in {', '.join(remove_counterparts(connection, left))} are out of date, "
        "and are removed."
        for (left,) in lefts
    ]
