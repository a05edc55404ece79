"""An empty warehouse in the user's cache. Making the views takes a second, and copying them a millisecond."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from agndb import sql
from agndb.warehouse import schema


def copy_to(path: Path) -> None:
    """Never replaces a file. Where the cache or the file system forbids it, the caller makes the views."""
    import duckdb

    from agndb.downloads import cache_folder

    # DuckDB would replay the log of a deleted warehouse into the copy, but discards it for a new file.
    if Path(f"{path}.wal").exists():
        return
    cached = cache_folder() / "warehouses" / f"{sql.checksum()[:32]}-{duckdb.__version__}.duckdb"
    with suppress(OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException):
        if not cached.exists():
            _make(cached)
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            with (copy := Path(folder, "blank")).open("wb") as file, cached.open("rb") as original:
                shutil.copyfileobj(original, file)
                file.flush()
                os.fsync(file.fileno())
            path.hardlink_to(copy)


def _make(cached: Path) -> None:
    cached.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
        with schema.connect(made := Path(folder, "blank.duckdb")) as connection:
            connection.begin()
            schema.upgrade(connection)
            connection.execute("commit; checkpoint")
        made.replace(cached)
