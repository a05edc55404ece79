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
LEAST_READ_MB, READ_MB_PER_CORE = 1000, 250
_OUT_OF_ROOM = ("Out of Memory Error", "Failed to create directory")
_OWN_LIMIT = "reset memory_limit; select parse_formatted_bytes(current_setting('memory_limit')) // 1000000"

Result = TypeVar("Result")


def in_little_memory(warehouse: Warehouse, read: Callable[[Warehouse], Result]) -> Result:
    """Call `read` under a low limit, and again under a higher one if it cannot use the disk instead."""
    first_mb = max(LEAST_READ_MB, READ_MB_PER_CORE * (os.cpu_count() or 1))
    for limit_mb in () if users_limit() else (first_mb, 4 * first_mb, 16 * first_mb):
        try:
            return read(dataclasses.replace(warehouse, memory_limit_mb=limit_mb))
        except Exception as error:  # Arrow and agndb pass DuckDB's errors on as others.
            if not any(cause in str(error) for cause in _OUT_OF_ROOM):
                raise
    return read(warehouse)


def users_limit() -> str | None:
    return os.environ.get("AGNDB_MEMORY_LIMIT") or None


def limit_memory(connection: Connection, limit_mb: int = BULK_WRITE_MB) -> None:
    """Never above DuckDB's own limit for this machine. The user's limit takes the place of both."""
    import duckdb

    limit = users_limit() or f"{min(limit_mb, connection.execute(_OWN_LIMIT).fetchall()[0][0])}MB"
    try:
        connection.execute("set memory_limit = ?", [limit])
    except duckdb.Error as error:
        raise AgndbError(f"AGNDB_MEMORY_LIMIT is {limit!r}. Give a size such as 4GB.") from error
