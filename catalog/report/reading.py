"""Reading the warehouse in little memory."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import duckdb
from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.warehouse import Warehouse
from agndb.warehouse.memory import limit_memory, users_limit

_LIMITS_MB = 300, 600, 1000, 1500, 4000, 16_000, 64_000

Result = TypeVar("Result")


def read(warehouse: Warehouse, reader: Callable[[Connection], Result]) -> Result:
    with frugal_connection(warehouse) as connection:
        return under_rising_limits(connection, reader)


@contextmanager
def frugal_connection(warehouse: Warehouse) -> Iterator[Connection]:
    """A connection for `under_rising_limits`."""
    # Processes that spill into one folder would overwrite each other's files.
    with tempfile.TemporaryDirectory(prefix="agndb-") as spill, warehouse.reading() as connection:
        try:
            connection.execute("set threads = 1; set temp_directory = ?", [spill])
            yield connection
        finally:
            # The settings are shared by this process's connections. A folder that was used cannot be changed.
            with suppress(duckdb.Error):
                connection.execute("reset threads; reset memory_limit; reset temp_directory")


def under_rising_limits(connection: Connection, reader: Callable[[Connection], Result]) -> Result:
    """Call `reader` under a low limit on DuckDB's memory, and again under a higher one if it runs out.

    DuckDB keeps every block that it has read until it meets its limit, but the report needs each only once.
    """
    for limit_mb in _LIMITS_MB[:1] if users_limit() else _LIMITS_MB:
        with suppress(duckdb.OutOfMemoryException):
            limit_memory(connection, limit_mb)
            return reader(connection)
    raise AgndbError(
        "The report ran out of memory, or of room for temporary files. Make room, or set TMPDIR."
    )
