"""The spectra in a file that is neither SDSS's nor DESI's, each as columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.spectra.columns import find_columns
from agndb.ingest.spectra.fits_units import Unit
from agndb.ingest.spectra.header import Header
from agndb.ingest.spectra.options import ReadOptions
from agndb.ingest.spectra.plain import TARGET_COLUMNS, PixelListing
from agndb.ingest.spectra.roles import find_roles, holds_spectrum
from agndb.ingest.spectra.spectrum import require_pixel_count
from agndb.ingest.tables import Table, open_table

_COLUMN_IN_COMMENT = re.compile(r"(?im)^#\s*col(?:umn|\.)?\s*(\d+)\s*[:=.-]?\s*(.*\S)")
_PIPELINE_TABLES = ("EXTRACT1D", "COMBINE1D")


def in_text(path: Path, options: ReadOptions) -> list[PixelListing]:
    table = open_table(path)
    header = Header() if path.suffix == ".parquet" else Header.of_text(path)
    if not holds_spectrum(table.columns, ReadOptions()):
        table = _named_by_comments(table, header.comments)
    return _in_table(table, header, options)


def _named_by_comments(table: Table, comments: str) -> Table:
    """Comments such as `# Column 2: Flux (Jy)` name the columns, if there is one for each."""
    described = dict(_COLUMN_IN_COMMENT.findall(comments))
    names = [described.get(str(number + 1), "") for number in range(len(table.columns))]
    if not all(names) or len(set(names)) < len(names):
        return table
    given = dict(zip(names, table.columns, strict=True))

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for batch in table.batches(given[name] for name in columns):
            yield pl.DataFrame(batch[given[name]].alias(name) for name in columns)

    return replace(table, columns=names, read=read, units={})


def in_fits(path: Path, units: list[Unit], options: ReadOptions) -> list[PixelListing]:
    """Tables are read as any other, with their flags. Images and the pipelines' layouts need specutils."""
    primary = Header.of_fits(units[0].cards)
    tables = [index for index, unit in enumerate(units) if unit.keyword("XTENSION") in ("BINTABLE", "TABLE")]
    is_pipelines = primary.text("INSTRUME") in ("COS", "STIS") or any(
        unit.keyword("EXTNAME") in _PIPELINE_TABLES for unit in units
    )
    spectra = [index for index in tables if holds_spectrum(units[index].column_names, options)]
    has_image = any(unit.shape for index, unit in enumerate(units) if index not in tables)
    if (is_pipelines and not options.columns) or (has_image and not spectra):
        from agndb.ingest.spectra import images, loaders

        if found := loaders.load(path) or (not spectra and images.in_images(path, options)):
            return found
    if not tables:
        raise AgndbError("it holds no data, and may be cut short. Download it again.")
    listings = []
    for index in spectra or tables[:1]:
        table = open_table(path if index == tables[0] else _astropy_table(path, index))
        listings += _in_table(table, Header.of_fits(units[0].cards, units[index].cards), options)
    return listings


def _astropy_table(path: Path, index: int) -> Any:
    from astropy.table import Table as AstropyTable

    return AstropyTable.read(path, format="fits", hdu=index, unit_parse_strict="silent")


def _in_table(table: Table, header: Header, options: ReadOptions) -> list[PixelListing]:
    roles = find_roles(table.columns, options)
    wanted = [*roles.columns, *find_columns(table, TARGET_COLUMNS).values()]
    batches, n_rows = [], 0
    for batch in table.batches(wanted):
        batches.append(batch)
        require_pixel_count(max(2, n_rows := n_rows + batch.height))
    rows = pl.concat(batches)
    return [PixelListing(each, roles, table.units, header) for each in _unpacked(rows, roles.wavelength)]


def _unpacked(rows: pl.DataFrame, wavelength: str) -> list[pl.DataFrame]:
    """A row of arrays is an arm or an order; or a whole spectrum, if the rows mostly overlap."""
    if not rows[wavelength].dtype.is_nested():
        return [rows]
    arrays = [name for name, dtype in rows.schema.items() if dtype.is_nested()]
    parts = [row.explode(arrays) for row in rows.iter_slices(1)]
    spans = [(each.min(), each.max()) for part in parts if len(each := _positive(part[wavelength]))]
    if not spans:
        return parts[:1] or [rows.explode(arrays)]
    starts, stops = zip(*spans, strict=True)
    are_whole = min(stops) - max(starts) > (max(stops) - min(starts)) / 2
    return parts if are_whole else [pl.concat(parts)]


def _positive(column: pl.Series) -> Any:
    values = column.to_numpy()
    return values[values > 0]
