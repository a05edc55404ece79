"""A FITS binary table, written by fitsio."""

import json
import textwrap
from pathlib import Path
from typing import Any

import fitsio
import numpy as np
import polars as pl

from agndb.errors import AgndbError
from agndb.exports.described import DescribedTable
from agndb.exports.spool import NULL_INTEGER, Spool, spooled
from agndb.exports.text import escaped_to_ascii
from agndb.exports.units import spelt_unit
from agndb.files import opened_fits

MAX_COLUMNS = 999
_BYTES_PER_WRITE = 1 << 24
_COMMENT_WIDTH = 70
_NUMBERS = {"Int64": "i8", "Float32": "f4", "Float64": "f8", "Boolean": "?"}


def write_fits(table: DescribedTable, path: Path) -> None:
    if len(table.columns) > MAX_COLUMNS:
        raise AgndbError(f"A FITS table has up to {MAX_COLUMNS} columns. Use .parquet, or select fewer.")
    with spooled(table, path) as spool:
        # FITS has a NULL boolean, but astropy reads it as false.
        with_null_flags = [name for name in spool.with_nulls if spool.schema[name] == pl.Boolean]
        spool.schema.update(dict.fromkeys(with_null_flags, pl.Int64()))
        types = [_NUMBERS.get(str(kind), f"S{spool.n_bytes[name]}") for name, kind in spool.schema.items()]
        row = np.dtype([("", each) for each in types])
        # Given the path, fitsio would replace the file, and not fill it.
        with fitsio.FITS("mem://", "rw") as empty:
            empty.create_table_hdu(dtype=row)
            empty[-1].write_keys(_cards(table, spool), clean=False)
            path.write_bytes(empty.read_raw())
        with opened_fits(path, writing=True) as units:
            for frame in spool.frames:
                for part in frame.iter_slices(_BYTES_PER_WRITE // row.itemsize + 1):
                    units[-1].append(list(map(_stored, part, types)), columns=range(len(types)))


def _stored(values: pl.Series, dtype: str) -> np.ndarray:
    if values.dtype == pl.String:
        coded = values.fill_null("").cast(pl.Binary).to_arrow().dictionary_encode()
        return np.array(coded.dictionary.to_pylist(), dtype)[coded.indices.to_numpy()]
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
