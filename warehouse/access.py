"""Holding the file for one read or one transaction at a time.

A DuckDB writer locks out every other process, so no connection outlives its block.
"""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agndb.errors import AgndbError
from agndb.progress import say
from agndb.warehouse import blank, schema
from agndb.warehouse.interrupts import interruptible
from agndb.warehouse.memory import limit_memory

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

RETRY_SECONDS = 0.02
SILENT_SECONDS = 3.0
_HELD = re.compile(r"\block\b|another process|different configuration")
_DAMAGED = re.compile(r"Corrupt (database|WAL)|Serialization Error|replaying WAL|Could not read enough bytes")
_MISSING = re.compile(r"Catalog Error: .* with name \"?(?:internal\.)?(\w+)\"? does not exist")
_WRITERS: dict[Path, threading.RLock] = {}


class InUseError(AgndbError):
    def __init__(self, situation: str) -> None:
        super().__init__(f"{situation} Close it there, and try again.")
        self.situation = situation


@dataclass(frozen=True)
class Warehouse:
    path: Path
    patience_seconds: float = 60.0
    """How long to wait for another process to let go of the file."""
    announces_waits: bool = False
    memory_limit_mb: int | None = None
    """Set by `in_little_memory`, which tries again if the limit is too low."""

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A read-only connection. A warehouse of an earlier release is brought up to date first."""
        self._require_file()
        with self._open(read_only=True) as connection, interruptible(connection):
            if schema.prepare(connection, self.path):
                yield connection
                return
        if not os.access(self.path, os.W_OK):
            raise AgndbError(
                f"{self.path} must be brought up to date, but is read-only. "
                f"{self._repair_command} writes a copy that is up to date."
            )
        with self.writing(create=False):
            pass
        with self._open(read_only=True) as connection, interruptible(connection):
            schema.prepare(connection, self.path)
            yield connection

    @contextmanager
    def writing(self, *, create: bool = True) -> Iterator[Connection]:
        """One transaction. If the block raises, the file is as it was, or absent if it was absent."""
        import duckdb

        if not create:
            self._require_file()
        was_absent = not self.path.exists()
        schema.check_file_name(self.path)
        if was_absent:
            blank.copy_to(self.path)
        with self._turn(), self._open(read_only=False) as connection:
            is_current = schema.prepare(connection, self.path)
            is_new = was_absent and not (is_current and connection.execute("from runs limit 1").fetchall())
            try:
                connection.begin()
                if not is_current:
                    schema.upgrade(connection, announce=self.announces_waits)
                yield connection
                connection.commit()
            except BaseException as error:
                connection.interrupt()
                if is_new:  # While it is held, or a process that waits for it could write to a deleted file.
                    with suppress(OSError):
                        self.path.unlink()
                connection.close()
                is_failed_write = isinstance(
                    error, duckdb.IOException | duckdb.TransactionException | duckdb.FatalException
                )
                if is_failed_write and not _DAMAGED.search(str(error)):
                    failure = (
                        f"The last write to {self.path} failed, and the earlier ones are kept."
                        if is_current or is_new
                        else f"{self.path} could not be brought up to date, and nothing is lost. "
                        "That may need as much free disk as the file takes now."
                    )
                    raise AgndbError(f"{failure} {error}") from error
                raise

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """The threads of one process share DuckDB's lock, and would give two runs the same number."""
        turn = _WRITERS.setdefault(self.path.resolve(), threading.RLock())
        if not turn.acquire(timeout=self.patience_seconds):
            raise InUseError(f"{self.path} is in use by another thread of this process.")
        try:
            yield
        finally:
            turn.release()

    @contextmanager
    def _open(self, *, read_only: bool) -> Iterator[Connection]:
        import duckdb

        with closing(self._connect(read_only=read_only)) as connection:
            try:
                if self.memory_limit_mb:
                    limit_memory(connection, self.memory_limit_mb)
                yield connection
            except BaseException as error:
                # After Ctrl-C the query goes on in DuckDB's threads, and closing would wait for it.
                with suppress(Exception):
                    connection.interrupt()
                if str(error) == "Query interrupted" or "KeyboardInterrupt:" in str(error):
                    raise KeyboardInterrupt from error
                if not isinstance(error, AgndbError):
                    self._refuse_damage(error)
                if isinstance(error, duckdb.OutOfMemoryException | duckdb.IOException):
                    raise AgndbError(str(error)) from error
                raise

    def _refuse_damage(self, error: BaseException) -> None:
        """Only `repair` touches a damaged file, since no one can tell here what its bytes should be."""
        if _DAMAGED.search(str(error)):
            raise AgndbError(
                f"{self.path} is damaged, by a fault of the disk or by a kill in the middle of a write. "
                f"{self._repair_command} saves what it can in a new file. "
                f"DuckDB says: {str(error).splitlines()[0]}"
            ) from error
        if (missing := _MISSING.match(str(error))) and missing[1] in schema.own_names():
            raise AgndbError(
                f"{missing[1]} has been dropped from {self.path}, and agndb needs it. "
                f"{self._repair_command} makes it again in a new file."
            ) from error

    @property
    def _repair_command(self) -> str:
        return f"'agndb --db {self.path} repair -o NEW_FILE'"

    def _require_file(self) -> None:
        if not self.path.exists():
            raise AgndbError(f"There is no warehouse at {self.path}. Run 'agndb ingest', or give --db.")

    def _connect(self, *, read_only: bool) -> Connection:
        import duckdb

        schema.check_file_name(self.path)
        started, is_announced = time.monotonic(), not self.announces_waits
        while True:
            try:
                return schema.connect(self.path, read_only=read_only)
            except duckdb.Error as error:
                if not _HELD.search(str(error).replace(str(self.path), "")):
                    self._refuse_damage(error)
                    raise AgndbError(f"Cannot open {self.path}: {error}") from error
                situation, waited = (
                    f"{self.path} is in use by {_holder(str(error))}.",
                    time.monotonic() - started,
                )
                if waited > self.patience_seconds:
                    raise InUseError(situation) from error
            if waited > SILENT_SECONDS and not is_announced:
                say(f"{situation} Waiting up to {self.patience_seconds:g} s.")
                is_announced = True
            time.sleep(RETRY_SECONDS)


def _holder(refusal: str) -> str:
    if "different configuration" in refusal:
        return "a DuckDB connection in this process"
    named = re.search(r"(?:held in|open in)\s+(.*?\(PID \d+\))", refusal)
    return named[1] if named else "another process"
