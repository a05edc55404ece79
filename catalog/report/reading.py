"""Reading the warehouse in little memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection as Connection

from agndb.warehouse import Warehouse

_LEAST_MB = 400
_SHARE_OF_FILE = 0.1


@contextmanager
def reading(warehouse: Warehouse) -> Iterator[Connection]:
    """DuckDB keeps every block that it has read until it meets its limit, but the report needs each once."""
    with warehouse.reading() as connection:
        limit_mb = max(_LEAST_MB, _SHARE_OF_FILE * warehouse.path.stat().st_size / 1e6)
        connection.execute(f"set threads = 2; set memory_limit = '{limit_mb:.0f}MB'")
        yield connection
