"""CSV, for spreadsheets; and ECSV, which has types, units and descriptions, for astropy and TOPCAT."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from agndb.exports.described import DescribedTable
from agndb.exports.spool import spooled
from agndb.exports.text import changed, escaped_to_ascii
from agndb.spreadsheets import spreadsheet_safe

# astropy splits an ECSV file into lines before it looks at the quotes.
_LINE_BREAKS = {each: escaped_to_ascii(each) for each in "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"}


def write_csv(table: DescribedTable, path: Path) -> None:
    heading = pl.DataFrame([[spreadsheet_safe(column.name)] for column in table.columns], orient="col")
    with path.open("wb") as file:
        heading.write_csv(file, include_header=False)
        for frame in table.frames():
            safe = [changed(values, spreadsheet_safe) for values in frame if values.dtype == pl.String]
            frame.with_columns(safe).write_csv(
                file,
                include_header=False,
                quote_style="non_numeric",
                null_value='""' if frame.width == 1 else "",  # Readers skip a blank line.
            )


def write_ecsv(table: DescribedTable, path: Path) -> None:
    with spooled(table, path) as spool, path.open("wb") as file:
        heading = io.StringIO()
        _empty_astropy_table(table, spool.schema).write(heading, format="ascii.ecsv")
        # The names are quoted like any text, for a line that begins with # is a comment.
        file.writelines(f"{line}\n".encode() for line in _comments(heading.getvalue()))
        options = {"separator": " ", "quote_style": "non_numeric", "null_value": '""'}
        pl.DataFrame(schema=spool.schema).write_csv(file, **options)  # type: ignore[call-overload]
        for frame in spool.frames:
            spelt = frame.with_columns(
                pl.selectors.boolean().cast(pl.String).str.to_titlecase(),
                pl.selectors.string().str.replace_many(_LINE_BREAKS),
            )
            spelt.write_csv(file, include_header=False, **options)  # type: ignore[call-overload]


def _empty_astropy_table(table: DescribedTable, schema: Mapping[str, pl.DataType]) -> Any:
    from astropy.table import Column, Table

    from agndb.exports.units import parsed_unit

    columns = [
        Column(
            name=column.name,
            dtype="U1" if kind == pl.String else pl.Series(dtype=kind).to_numpy().dtype,
            description=column.description or None,
            unit=column.unit and parsed_unit(column.unit),
        )
        for column, kind in zip(table.columns, schema.values(), strict=True)
    ]
    return Table(columns, meta={"name": table.name, "description": table.description})


def _comments(heading: str) -> list[str]:
    lines = heading.splitlines()
    return lines[: lines.index("# schema: astropy-2.0") + 1]
