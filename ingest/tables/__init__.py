"""Tables in the field's file formats, as Polars frames."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.tables.table import Table, first_bytes, reading, table_of_frame

__all__ = ["Table", "open_table", "read_table", "table_of_frame"]

_FOREIGN_FORMATS = {
    b"PK\x03\x04": "a spreadsheet or zip archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"\x89HDF": "an HDF5 file",
    b"\x1f\x8b": "compressed with gzip, but its name does not end in .gz",
    b"SQLite": "an SQLite file",
}
_FORMATS = "CSV, ECSV, FITS, VOTable, Parquet, IPAC or CDS"


def read_table(path: str | os.PathLike[str]) -> pl.DataFrame:
    """A whole file. Text whose cells are all numbers becomes numbers, unless that would change an id.

    A repeated column name gets `_2`, `_3`, ...; columns without names are `column_0`, `column_1`, ...
    """
    table = open_table(Path(path))
    return pl.concat(table.typed_batches(table.columns))


def open_table(source: Any) -> Table:
    """The table in a file, whose format its contents tell; or in a Polars, astropy or pandas table."""
    return _open(source).masked_by("_isnull")  # HSC's files have 0 for a missing value, and say so there.


def _open(source: Any) -> Table:
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        with reading(path):
            return _open_file(path)
    if hasattr(source, "colnames"):
        from agndb.ingest.tables.described import table_of_astropy

        return table_of_astropy(source, "an astropy table")
    try:
        frame = source.collect() if isinstance(source, pl.LazyFrame) else pl.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise AgndbError(f"Expected a file's path or a table, not {type(source).__name__}.") from error
    return table_of_frame(frame, "a data frame")


def _open_file(path: Path) -> Table:
    # Each reader is imported when needed: astropy alone takes longer than most ingests.
    head = first_bytes(path)
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        raise AgndbError(f"{path} is empty.")
    if head.startswith(b"PAR1"):
        from agndb.ingest.tables.parquet import open_parquet

        return open_parquet(path)
    if head.startswith(b"SIMPLE  ="):
        from agndb.ingest.tables.fits import open_fits

        return open_fits(path)
    for signature, kind in _FOREIGN_FORMATS.items():
        if head.startswith(signature):
            raise AgndbError(f"{path} is {kind}. Save the table as {_FORMATS}.")
    if re.match(rb"(?i)<(!doctype )?html", start):
        raise AgndbError(f"{path} is a web page, not a table. Download it again, as {_FORMATS}.")
    if described := _described_format(path, start.replace(b"\r\n", b"\n").replace(b"\r", b"\n")):
        from agndb.ingest.tables.described import open_described

        return open_described(path, described)
    from agndb.ingest.tables.delimited import open_delimited

    return open_delimited(path, head)


def _described_format(path: Path, start: bytes) -> str | None:
    """The name of a text format whose header describes its columns."""
    if start.startswith(b"<") and b"VOTABLE" in start:
        return "votable"
    if start.startswith(b"# %ECSV"):
        return "ecsv"
    if re.match(rb"(\\.*\n\s*)*\|.*\|\s*\n\| *(?i:[cdfilr]|char|date|double|float|int|long|real) *\|", start):
        return "ipac"
    if re.match(rb"# +1 +[A-Za-z]\w*.*\n# +\d+ +[A-Za-z]\w*.*\n# +\d+ +[A-Za-z]", start):
        return "sextractor"
    if re.search(rb"(?m)^ *Byte-by-byte Description", start):
        return "mrt"
    readme = path.with_name("ReadMe")
    if readme.is_file() and _describes(readme, path.name.removesuffix(".gz")):
        return "cds"
    return None


def _describes(readme: Path, name: str) -> bool:
    lists = re.findall(r"(?i)Byte-by-byte Description of file: *(.+)", readme.read_text("latin-1"))
    return any(Path(name).match(pattern) for each in lists for pattern in re.findall(r"[^\s,]+", each))
