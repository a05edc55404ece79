"""A FITS binary table, which fitsio lays out and describes."""

import json
import textwrap
from pathlib import Path
from typing import Any, BinaryIO

import fitsio
import numpy as np
import polars as pl

from agndb.errors import AgndbError
from agndb.exports.described import DescribedTable
from agndb.exports.spool import NULL_INTEGER, Spool, spooled
from agndb.exports.text import escaped_to_ascii
from agndb.exports.units import spelt_unit

MAX_COLUMNS = 999
_BYTES_PER_WRITE = 1 << 24
_COMMENT_WIDTH = 70
_NUMBERS = {"Int64": ">i8", "Float32": ">f4", "Float64": ">f8", "Boolean": "?"}
_PRIMARY_CARDS = {"SIMPLE": "T", "BITPIX": 8, "NAXIS": 0, "EXTEND": "T"}
_EMPTY_FILE = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in _PRIMARY_CARDS.items()) + "END"


def write_fits(table: DescribedTable, path: Path) -> None:
    if len(table.columns) > MAX_COLUMNS:
        raise AgndbError(f"A FITS table has up to {MAX_COLUMNS} columns. Use .parquet, or select fewer.")
    with spooled(table, path) as spool, path.open("w+b") as file:
        # FITS has a NULL boolean, but astropy reads it as false.
        with_null_flags = [name for name in spool.with_nulls if spool.schema[name] == pl.Boolean]
        spool.schema.update(dict.fromkeys(with_null_flags, pl.Int64()))
        row = np.dtype(
            [("", _NUMBERS.get(str(kind), f"S{spool.n_bytes[name]}")) for name, kind in spool.schema.items()]
        )
        file.seek(_lay_out(file, row, spool.n_rows, _cards(table, spool)))
        # fitsio would write the rows a cell at a time, and so double the time of a large export.
        for frame in spool.frames:
            for part in frame.iter_slices(_BYTES_PER_WRITE // row.itemsize + 1):
                file.write(np.rec.fromarrays([_stored(values) for values in part], row).data)


def _lay_out(file: BinaryIO, row: np.dtype[Any], n_rows: int, cards: list[dict[str, Any]]) -> int:
    """Write the headers and room for the rows, and return where those begin."""
    file.write(_EMPTY_FILE.ljust(2880).encode())  # To start a file itself, fitsio would remove this one.
    file.flush()
    name = f"/dev/fd/{file.fileno()}"  # fitsio would take brackets in its real name for a filter.
    with fitsio.FITS(name, "rw") as units:
        units.create_table_hdu(dtype=row)
        units[-1].write_keys(cards, clean=False)
        units[-1].resize(n_rows)
    with fitsio.FITS(name) as units:
        return units[-1].get_offsets()["data_start"]


def _stored(values: pl.Series) -> np.ndarray:
    if values.dtype == pl.String:
        coded = values.fill_null("").cast(pl.Binary).to_arrow().dictionary_encode()
        return np.array(coded.dictionary.to_pylist(), "S")[coded.indices.to_numpy()]
    if values.dtype == pl.Boolean:
        return np.where(values.to_numpy(), b"T", b"F").view(bool)
    return (values.fill_null(NULL_INTEGER) if values.dtype == pl.Int64 else values).to_numpy()


def _cards(table: DescribedTable, spool: Spool) -> list[dict[str, Any]]:
    values: dict[str, Any] = {"EXTNAME": table.name}
    for number, column in enumerate(table.columns, start=1):
        is_nullable = spool.schema[column.name] == pl.Int64 and column.name in spool.with_nulls
        values |= {
            f"TTYPE{number}": column.name,
            f"TNULL{number}": NULL_INTEGER if is_nullable else None,
            f"TUNIT{number}": column.unit and spelt_unit(column.unit, "fits"),
            f"TCOMM{number}": column.description,
        }
    comments = textwrap.wrap(escaped_to_ascii(table.description), _COMMENT_WIDTH) + _for_astropy(table)
    return [
        *(
            {"name": name, "value": escaped_to_ascii(value) if isinstance(value, str) else value}
            for name, value in values.items()
            if value
        ),
        *({"name": "COMMENT", "value": line, "comment": line} for line in comments),
    ]


def _for_astropy(table: DescribedTable) -> list[str]:
    """astropy ignores TCOMM. It reads descriptions from YAML in the comments, and JSON is YAML."""
    described = [
        {"name": escaped_to_ascii(column.name), "description": column.description}
        for column in table.columns
        if column.description
    ]
    text = json.dumps({"datatype": described, "meta": {"__serialized_columns__": {}}})
    lines = [text[start : start + _COMMENT_WIDTH] + "\\" for start in range(0, len(text), _COMMENT_WIDTH)]
    lines[-1] = lines[-1][:-1]
    return ["--BEGIN-ASTROPY-SERIALIZED-COLUMNS--", *lines, "--END-ASTROPY-SERIALIZED-COLUMNS--"]
