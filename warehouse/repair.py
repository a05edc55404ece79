"""`agndb repair`: a new warehouse from a damaged one, which is only read."""

import shutil
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.errors import AgndbError
from agndb.warehouse import blocks, schema
from agndb.warehouse.catalogs import quoted
from agndb.warehouse.memory import limit_memory
from agndb.warehouse.results import KINDS, SED
from agndb.warehouse.runs import finish_run, start_run
from agndb.warehouse.salvage import Damage, Salvage, salvage

_COLUMNS = """
    select table_name, column_name, data_type from duckdb_columns()
    semi join duckdb_tables() using (database_name, table_oid) where schema_name in ('main', 'internal')
"""


@dataclass
class RepairReport:
    """Each entry is a sentence. The new warehouse keeps the changes and doubts in its table `runs`."""

    path: Path
    checks: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Wrote {self.path}. The old file is unchanged."]
        sections = {"Checked": self.checks, "Changed": self.changes, "Cannot vouch for": self.doubts}
        for title, entries in sections.items():
            lines += ["", f"{title}:", *(f"- {entry}" for entry in entries or ["Nothing."])]
        return "\n".join(lines)


def repair(path: Path, output: Path, *, keep_doubtful: bool = False) -> RepairReport:
    if not path.is_file():
        raise AgndbError(f"There is no warehouse at {path}. Give the damaged file with --db.")
    for taken in (output, Path(f"{output}.wal")):
        if taken.exists():
            raise AgndbError(f"{taken} exists. A repair writes a new file, so give another name.")
    schema.check_file_name(output)
    report = RepairReport(output)
    try:
        with tempfile.TemporaryDirectory(prefix="agndb-repair-", dir=output.parent) as folder:
            copy, new = Path(folder, "copy.duckdb"), Path(folder, "repaired.duckdb")
            _copy_with_log(path, copy)
            if not blocks.has_our_layout(copy):
                raise AgndbError(f"{path} is not an agndb warehouse, or its first bytes are destroyed.")
            found = salvage(copy, new, keep_doubtful=keep_doubtful)
            copy.unlink()
            _describe(found, report)
            with schema.connect(new) as connection:
                _make_whole(connection, path, found, report)
                connection.execute("checkpoint")
            new.rename(output)
    except OSError as error:
        raise AgndbError(f"Cannot copy {path} to {output}: {error.strerror or error}.") from error
    except (duckdb.Error, UnicodeDecodeError) as error:
        raise AgndbError(
            f"Cannot repair {path}, which is unchanged. Unless the disk is full, you need a backup of it. "
            f"DuckDB says: {str(error).splitlines()[0]}"
        ) from error
    return report


def _copy_with_log(path: Path, copy: Path) -> None:
    with path.open("rb") as file:
        if sys.platform != "win32":  # Windows itself refuses to open a file that DuckDB is writing.
            import fcntl

            try:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError) as error:
                raise AgndbError(f"Another process is writing {path}. Stop it, and try again.") from error
        with copy.open("wb") as target:
            shutil.copyfileobj(file, target, blocks.BLOCK_BYTES)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path.resolve()}.wal", f"{copy}.wal")


def _describe(found: Salvage, report: RepairReport) -> None:
    report.checks.append(
        f"The checksums of {found.n_blocks:,} blocks, and the row counts of {found.n_tables} tables."
    )
    if found.n_accepted_blocks:
        report.doubts.append(
            f"DuckDB's index of the tables had a wrong checksum in {found.n_accepted_blocks} of its blocks, "
            "and was read as it is. If a command was killed just before, nothing is lost. Otherwise a "
            "name, a comment, or a value that is the same in all of a table's rows may be wrong."
        )
    if found.dropped_log:
        report.doubts.append("The log (the .wal file) could not be read, so the last commits are missing.")
    for each in found.damages:
        where = f"{each.table} has damaged values of {', '.join(each.columns)} in {each.n_rows:,} rows."
        if each.remains is None:
            report.doubts.append(f"{where} They are copied as they are, and any of them may be wrong.")
        else:
            report.doubts.append(f"{where} Those rows are left out. {each.remains} has their other columns.")
    if any(each.remains for each in found.damages):
        report.doubts.append(
            "Whatever is computed from those tables, until the commands that wrote them are run again. "
            "To copy the damaged values too, right or wrong, repair again with --keep-doubtful."
        )


def _make_whole(connection: Connection, path: Path, found: Salvage, report: RepairReport) -> None:
    losses = {each.table: each for each in found.damages if each.remains}
    if lost := losses.get("warehouse_format"):
        connection.execute(
            f"insert into warehouse_format by name select version, '' as views_checksum from {lost.remains}"
        )
    schema.prepare(connection, path)
    if not (version := schema.stored_version(connection)):
        raise AgndbError(f"{path} is an empty DuckDB file, and not an agndb warehouse.")
    limit_memory(connection)
    connection.begin()
    _restore_tables(connection, version, report)
    schema.upgrade(connection)
    if version < sql.format_version():
        report.changes.append(f"The format is now {sql.format_version()}, and was {version}.")
    report.changes.append("agndb's views, macros and comments are made again.")
    connection.commit()

    _remove_broken_results(connection, losses, report)
    if losses.keys() & {"spectra", "stored_pixels", "wavelength_grids"}:
        _remove_broken_spectra(connection, losses.get("wavelength_grids"), report)
    report.checks.append("That each catalogue has its sources, and that the spectra have their pixels.")
    report.doubts += [text for (text,) in connection.execute(sql.step("repair/inconsistencies")).fetchall()]
    _record_run(connection, {"original": path, "changes": report.changes, "doubts": report.doubts})


def _record_run(connection: Connection, record: dict[str, object]) -> None:
    """Its number is above any in the tables, so that no later run inherits the results of a lost one."""
    tables = [name for name, each in sql.tables().items() if "run_id" in each.column_descriptions]
    numbers = " union all ".join(f"select max(run_id) as run_id from {table}" for table in tables)
    [(free,)] = connection.execute(f"select coalesce(max(run_id), 0) + 1 from ({numbers})").fetchall()
    run_id = start_run(connection, "repair", record)
    connection.execute("update runs set run_id = ? where run_id = ?", [free, run_id])
    finish_run(connection, free)


def _restore_tables(connection: Connection, version: int, report: RepairReport) -> None:
    """Make again, empty, what was dropped from the tables of the file's own format."""
    with duckdb.connect() as model:
        for migration in sql.migrations()[:version]:
            model.execute(";".join(definition.text for definition in migration))
        statements = dict(model.execute("select table_name, sql from duckdb_tables()").fetchall())
        columns = model.execute(_COLUMNS).fetchall()
    present = {(table, column) for table, column, _ in connection.execute(_COLUMNS).fetchall()}
    dropped = statements.keys() - {table for table, _ in present}
    connection.execute(f"create schema if not exists internal; {schema.SEARCH_PATH}")
    for table in sorted(dropped):
        connection.execute(
            statements[table].replace(table, sql.qualified(table) if version > 1 else table, 1)
        )
        report.doubts.append(f"The table {table} had been dropped. It is made again, with no rows.")
    for table, column, kind in columns:
        if table not in dropped and (table, column) not in present:
            connection.execute(f"alter table {table} add column {quoted(column)} {kind}")
            report.doubts.append(f"The column {column} of {table} had been dropped. It is now all NULL.")


def _remove_broken_results(connection: Connection, losses: dict[str, Damage], report: RepairReport) -> None:
    """A result that lacks some rows would pass for whole, and what is left of one would join the next."""
    connection.execute("delete from sed_requests where job_id not in (select job_id from sed_jobs)")
    for kind in KINDS:
        heads = f"select {kind.key} from {kind.head}"
        broken = [
            heads if kind.key in lost.columns else f"select {kind.key} from {lost.remains}"
            for table in kind.details
            if (lost := losses.get(table))
        ]
        broken += [f"(select {kind.key} from {table} except {heads})" for table in kind.details]
        if kind is SED:  # A lost job's number would be given to another source.
            broken.append(f"({heads} except select job_id from sed_jobs)")
        if count := kind.delete(connection, f"select distinct * from ({' union '.join(broken)})"):
            report.changes.append(
                f"Results of '{kind.command}' that had lost rows are removed: {count:,}. "
                "'agndb status' says how to compute them again."
            )


def _remove_broken_spectra(connection: Connection, grids: Damage | None, report: RepairReport) -> None:
    source = "wavelength_grids" if grids is None or "grid_id" in grids.columns else grids.remains
    connection.execute(
        f"create temporary table broken_grids as select grid_id from {source} where {grids is not None}"
    )
    before = connection.execute("select spectrum_id from spectra").fetchall()
    connection.execute(sql.step("repair/remove_broken_spectra"))
    removed = sorted({*before} - {*connection.execute("select spectrum_id from spectra").fetchall()})
    if removed:
        names = ", ".join(name for (name,) in removed[:5]) + ", ..." * (len(removed) > 5)
        report.changes.append(
            f"Spectra that had lost pixels are removed: {len(removed):,} ({names}). Ingest their files again."
        )
