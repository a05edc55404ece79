"""Formats whose headers describe their columns, read by astropy: VOTable, ECSV, IPAC, CDS and MRT."""

import io
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.tables.fits import series_of
from agndb.ingest.tables.table import Table, open_stream, table_of_frame, unique_names

MAX_BYTES = 2 << 30  # astropy holds the whole table in memory, many times over.

_DASHES = [(text, "0") for text in ("", "-", "--", "---", "----", "...")]  # For no value.
_STATUS = re.compile(rb"<(?:\w+:)?INFO\b(?=[^>]*name=.QUERY_STATUS.)[^>]*value=.(\w+).[^>]*>([^<]*)")


class TruncatedReplyError(AgndbError):
    """The archive says that it left rows out."""


def open_described(path: Path, format_name: str) -> Table:
    too_large = AgndbError(f"{path} is over 2 GB, the limit for its format. Save it as Parquet, FITS or CSV.")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    with open_stream(path) as stream:
        content = b"".join(block for _ in range(33) if (block := stream.read(MAX_BYTES // 32)))
    if len(content) > MAX_BYTES:
        raise too_large
    if format_name == "votable":
        return table_of_votable(content, str(path))
    from astropy.io import ascii

    lines = content.decode("utf-8-sig").splitlines()
    if format_name in ("cds", "mrt"):
        lines = [line for line in lines if line.strip()]  # A blank one would be a row without values.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About units and formats of columns that may never be used.
        if format_name == "cds":
            table = _read_cds(path, lines)
        else:
            dashes = {"fill_values": _DASHES.copy()} if format_name == "mrt" else {}
            table = ascii.read(lines, format=format_name, guess=False, **dashes)
    if stated := table.meta.get("keywords", {}).get("RowsRetrieved") if format_name == "ipac" else None:
        _require_rows(path, len(table), int(stated["value"]), "its header")
    return table_of_astropy(table, str(path))


def table_of_votable(content: bytes, origin: str, *, may_overflow: bool = False) -> Table:
    """The first table with columns. One whose archive marked it as cut short or failed is refused."""
    from astropy.io import votable

    for status, message in _STATUS.findall(content):
        if status == b"OVERFLOW" and not may_overflow:
            raise TruncatedReplyError(
                f"{origin} was cut short at the archive's row limit. Ask for every row."
            )
        if status == b"ERROR":
            raise AgndbError(f"{origin} reports an error: {message.decode(errors='replace').strip()[:300]}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        document = votable.parse(io.BytesIO(content), verify="ignore")
    first = next((table for table in document.iter_tables() if table.fields), None)
    if first is None:
        return table_of_frame(pl.DataFrame(), origin)
    names = unique_names(field.name for field in first.fields)
    columns = [
        _series(name, first.array[key]) for name, key in zip(names, first.array.dtype.names, strict=True)
    ]
    units = {name: str(field.unit) for name, field in zip(names, first.fields, strict=True) if field.unit}
    descriptions = {name: field.description or "" for name, field in zip(names, first.fields, strict=True)}
    return replace(
        table_of_frame(pl.DataFrame(columns), origin, units),
        descriptions=descriptions,
        remarks=first.description or "",
    )


def table_of_astropy(table: Any, origin: str) -> Table:
    from astropy.table import Table as AstropyTable

    table = AstropyTable(table, copy=False)
    for name in [name for name in table.colnames if hasattr(table[name], "icrs")]:
        position = table.columns.pop(name).icrs
        table["ra"], table["dec"] = position.ra.deg, position.dec.deg
    units = {name: str(unit) for name in table.colnames if (unit := getattr(table[name], "unit", None))}
    descriptions = {name: column.info.description or "" for name, column in table.columns.items()}
    frame = pl.DataFrame([_series(name, column) for name, column in table.columns.items()])
    return replace(table_of_frame(frame, origin, units), descriptions=descriptions, remarks=str(table.meta))


def _series(name: str, column: Any) -> pl.Series:
    values = series_of(name, np.asarray(column))
    mask = np.ma.getmaskarray(column)
    return values.scatter(np.flatnonzero(mask), None) if mask.ndim == 1 and mask.any() else values


def _read_cds(path: Path, lines: list[str]) -> Any:
    from astropy.io import ascii

    name, readme = path.name.removesuffix(".gz"), path.with_name("ReadMe")
    if listed := re.search(rf"(?m)^{re.escape(name)} +\d+ +(\d+) ", readme.read_text("latin-1")):
        _require_rows(path, len(lines), int(listed[1]), "its ReadMe")
    reader = ascii.Cds(readme=str(readme))
    reader.data.table_name = name
    reader.data.fill_values = _DASHES.copy()
    return reader.read(lines)


def _require_rows(path: Path, n_rows: int, n_stated: int, authority: str) -> None:
    if n_rows < n_stated:
        raise AgndbError(f"{path} has {n_rows:,} rows, but {authority} says {n_stated:,}. Download it again.")
