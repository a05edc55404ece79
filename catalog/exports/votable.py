"""A VOTable in plain XML, written a batch at a time."""

from pathlib import Path

import polars as pl

from agndb.exports.described import Column, DescribedTable
from agndb.exports.spool import spooled
from agndb.exports.text import CONTROLS, write_rows
from agndb.exports.units import spelt_unit

_ESCAPES = CONTROLS | {each: f"&#{ord(each)};" for each in '&<>"\t\n\r'}
_ESCAPES |= {"\ufffe": "\\ufffe", "\uffff": "\\uffff"}  # XML forbids these too.
_TYPES = {"Int64": "long", "Float32": "float", "Float64": "double", "Boolean": "boolean"}
_OPENING = """<?xml version="1.0" encoding="utf-8"?>
<VOTABLE version="1.4" xmlns="http://www.ivoa.net/xml/VOTable/v1.3">
<RESOURCE>
<TABLE name="{name}" nrows="{n_rows}">
<DESCRIPTION>{description}</DESCRIPTION>
{fields}
<DATA><TABLEDATA>
"""
_CLOSING = b"</TABLEDATA></DATA>\n</TABLE>\n</RESOURCE>\n</VOTABLE>\n"


def write_votable(table: DescribedTable, path: Path) -> None:
    with spooled(table, path) as spool, path.open("wb") as file:
        opening = _OPENING.format(
            name=_escaped(table.name),
            n_rows=spool.n_rows,
            description=_escaped(table.description),
            fields="\n".join(map(_field, table.columns, spool.schema.values())),
        )
        file.write(opening.encode())
        for frame in spool.frames:
            cells = pl.DataFrame([_cells(values) for values in frame])
            write_rows(file, cells, "<TR><TD>", "</TD><TD>", "</TD></TR>")
        file.write(_CLOSING)


def _cells(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        return values.str.replace_many(_ESCAPES)
    if values.dtype.is_float() and values.is_infinite().any():
        return values.cast(pl.String).replace({"inf": "+Inf", "-inf": "-Inf"})
    return values


def _field(column: Column, kind: pl.DataType) -> str:
    datatype = f'"{_TYPES[str(kind)]}"' if kind != pl.String else '"unicodeChar" arraysize="*"'
    unit = f' unit="{_escaped(spelt_unit(column.unit, "vounit"))}"' if column.unit else ""
    description = f"<DESCRIPTION>{_escaped(column.description)}</DESCRIPTION>" if column.description else ""
    return f'<FIELD name="{_escaped(column.name)}" datatype={datatype}{unit}>{description}</FIELD>'


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))
