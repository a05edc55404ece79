"""Choosing a format by a file's suffix, and writing the whole file or none."""

import importlib
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import duckdb
import pyarrow as pa

from agndb.errors import AgndbError
from agndb.exports.described import DescribedTable
from agndb.exports.reading import Values, read_query, read_relation, relation_name
from agndb.exports.table2 import read_table2
from agndb.files import whole_file
from agndb.warehouse import Warehouse

WRITERS = {
    ".csv": "delimited.write_csv",
    ".ecsv": "delimited.write_ecsv",
    **dict.fromkeys((".fits", ".fit"), "fits.write_fits"),
    **dict.fromkeys((".vot", ".votable", ".xml"), "votable.write_votable"),
    ".parquet": "parquet.write_parquet",
    ".tex": "latex.write_latex",
    ".mrt": "mrt.write_mrt",
}
"""`module.function` in this package, so that astropy is imported only where it is needed."""
_VALUES: dict[str, Values] = {"parquet": "typed", "latex": "printed"}
_FOR_JOURNALS = ("latex", "mrt")


def writer_of(suffix: str) -> Callable[[DescribedTable, Path], None]:
    module, _, function = WRITERS[suffix].partition(".")
    return getattr(importlib.import_module(f"agndb.exports.{module}"), function)


def exported_file(
    warehouse: Warehouse, path: Path, suffixes: Collection[str], *, overwrite: bool
) -> AbstractContextManager[Path]:
    if path.exists() and warehouse.path.exists() and path.samefile(warehouse.path):
        raise AgndbError(f"{path} is the warehouse itself. Give another name.")
    if path.suffix.lower() not in suffixes:
        raise AgndbError(f"{path} has no known format. End its name with {', '.join(suffixes)}.")
    return whole_file(path, overwrite=overwrite)


def export_rows(
    warehouse: Warehouse, relation: str, path: Path, *, caption: str | None, overwrite: bool
) -> int:
    """Returns the number of rows."""
    n_rows = 0

    def counted(batches: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        nonlocal n_rows
        try:
            for batch in batches:
                n_rows += len(batch)
                yield batch
        except (OSError, pa.ArrowException) as error:  # Arrow passes on a query's late errors as these.
            raise duckdb.Error(str(error)) from error

    with exported_file(warehouse, path, WRITERS, overwrite=overwrite) as partial:
        write = writer_of(path.suffix.lower())
        module = write.__module__.rpartition(".")[2]
        values = _VALUES.get(module, "plain")
        try:
            with warehouse.reading() as connection:
                if (name := relation_name(connection, relation)) is None:
                    table = read_query(connection, relation, values=values)
                    if module in _FOR_JOURNALS:
                        caption = caption or f"Results from agndb {version('agndb')}."
                elif name == "table2" and module == "mrt":
                    table = read_table2(connection)
                else:
                    table = read_relation(connection, name, values=values)
                with table.batches:  # Left open, it would hold the warehouse while an error is kept.
                    batches = pa.RecordBatchReader.from_batches(table.batches.schema, counted(table.batches))
                    write(replace(table, batches=batches, description=caption or table.description), partial)
        except duckdb.Error as error:
            raise AgndbError(f"Nothing was written to {path}: {error}") from error
    return n_rows
