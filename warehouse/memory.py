"""Limits on DuckDB's memory. Without one it keeps every block that it reads, up to 80% of the machine's."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from agndb.errors import AgndbError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

    from agndb.warehouse import Warehouse

BULK_WRITE_MB = 2000
READ_MB_PER_THREAD = 400
_OUT_OF_ROOM = ("Out of Memory Error", "Failed to create directory")

Result = TypeVar("Result")


def in_little_memory(warehouse: Warehouse, read: Callable[[Warehouse], Result]) -> Result:
    """Call `read` under a low limit, and again under a higher one if a step cannot use the disk instead."""
    for mb_per_thread in () if users_limit() else (READ_MB_PER_THREAD * 4**n for n in range(3)):
        try:
            return read(dataclasses.replace(warehouse, mb_per_thread=mb_per_thread))
        except Exception as error:
            if not any(cause in str(error) for cause in _OUT_OF_ROOM):
                raise
    return read(warehouse)


def users_limit() -> str | None:
    return os.environ.get("AGNDB_MEMORY_LIMIT") or None


def limit_memory(connection: Connection, limit_mb: int = BULK_WRITE_MB) -> None:
    """The user's limit, if there is one, takes the place of this."""
    import duckdb

    limit = users_limit() or f"{limit_mb}MB"
    try:
        connection.execute("set memory_limit = ?", [limit])
    except duckdb.Error as error:
        raise AgndbError(f"AGNDB_MEMORY_LIMIT is {limit!r}. Give a size such as 4GB.") from error
