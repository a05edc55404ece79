"""The first table of a FITS file."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import fitsio
import numpy as np
import polars as pl
from numpy.typing import NDArray

from agndb.errors import AgndbError
from agndb.files import opened_fits
from agndb.ingest.tables import cells
from agndb.ingest.tables.table import Table, open_stream, require_few_enough_rows, unique_names

_BATCH_BYTES = 64 << 20
_UNSIGNED_OFFSETS = {"B": -128, "I": 2**15, "J": 2**31, "K": 2**63}


def open_fits(path: Path) -> Table:
    with opened_fits(path) as file:
        index = next((index for index, hdu in enumerate(file) if hdu.get_exttype() != "IMAGE_HDU"), None)
        if index is None:
            raise AgndbError(f"{path} holds no table. If it should, it may be cut short.")
        header = file[index].read_header()
    n_rows = header["NAXIS2"]
    require_few_enough_rows(path, n_rows)
    numbers = range(1, header["TFIELDS"] + 1)
    names = unique_names(str(header.get(f"TTYPE{number}") or "") for number in numbers)
    number_of = dict(zip(names, numbers, strict=True))
    step = max(1, _BATCH_BYTES // max(header["NAXIS1"], 64))

    is_text = header["XTENSION"].strip() == "TABLE"
    # fitsio garbles whole rows that have a scaled integer, and reads a blank number in an ASCII table as 0.
    is_scaled = any(_is_scaled(header, number) for number in numbers)

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        wanted = {name: number_of[name] for name in columns}
        if is_text:
            return _text_batches(path, index, header, wanted, step)
        return (_scaled_batches if is_scaled else _whole_batches)(path, index, header, wanted, step)

    units = {name: str(header.get(f"TUNIT{number}") or "").strip() for name, number in number_of.items()}
    descriptions = {
        name: str(
            header.get(f"TCOMM{number}")
            or (f"TTYPE{number}" in header and header.get_comment(f"TTYPE{number}"))
            or ""
        )
        for name, number in number_of.items()
    }
    remarks = "\n".join(
        str(card.get("value")) for card in header.records() if not re.match(r"T[A-Z]+\d+", card["name"] or "")
    )
    units = {name: unit for name, unit in units.items() if unit}
    return Table(str(path), names, read, units, is_text=is_text, descriptions=descriptions, remarks=remarks)


def _whole_batches(
    path: Path, index: int, header: fitsio.FITSHDR, wanted: Mapping[str, int], step: int
) -> Iterator[pl.DataFrame]:
    n_rows = header["NAXIS2"]
    with opened_fits(path) as file:
        for start in range(0, max(n_rows, 1), step):
            # Whole rows are read at once, many times faster than their columns one by one.
            rows = file[index].read_slice(start, min(start + step, n_rows), vstorage="object")
            fields = rows.dtype.names
            yield pl.DataFrame(
                _series(name, rows[fields[number - 1]], header, number) for name, number in wanted.items()
            )


def _scaled_batches(
    path: Path, index: int, header: fitsio.FITSHDR, wanted: Mapping[str, int], step: int
) -> Iterator[pl.DataFrame]:
    from astropy.io import fits

    with warnings.catch_warnings(), fits.open(path) as file:
        warnings.simplefilter("ignore")
        try:
            data = file[index].data
        except TypeError as error:
            raise EOFError(error) from error
        for start in range(0, max(len(data), 1), step):
            rows = data[start : start + step]
            yield pl.DataFrame(
                _series(name, np.asarray(rows.field(number - 1)), header, number)
                for name, number in wanted.items()
            )


def _text_batches(
    path: Path, index: int, header: fitsio.FITSHDR, wanted: Mapping[str, int], step: int
) -> Iterator[pl.DataFrame]:
    n_rows, row_bytes = header["NAXIS2"], header["NAXIS1"]
    with opened_fits(path) as file:
        offset = file[index].get_offsets()["data_start"]
    with open_stream(path) as stream:
        stream.read(offset)
        for start in range(0, max(n_rows, 1), step):
            rows = np.frombuffer(stream.read(min(step, n_rows - start) * row_bytes), np.uint8)
            rows = rows.reshape(min(step, n_rows - start), row_bytes)
            yield pl.DataFrame(_text_series(name, rows, header, number) for name, number in wanted.items())


def _text_series(name: str, rows: NDArray[np.uint8], header: fitsio.FITSHDR, number: int) -> pl.Series:
    kind, width, decimals = re.findall(r"([A-Z])(\d+)\.?(\d*)", header[f"TFORM{number}"])[0]
    start = header[f"TBCOL{number}"] - 1
    text = series_of(
        name, np.ascontiguousarray(rows[:, start : start + int(width)]).view(f"S{width}").ravel()
    )
    text = text.set(text.is_in(["", str(header.get(f"TNULL{number}", "")).strip()]), None)
    if kind == "A":
        return text
    scale, zero = header.get(f"TSCAL{number}", 1), header.get(f"TZERO{number}", 0)
    if kind == "I" and (scale, zero) == (1, 0):
        return text
    # A number without a point has its format's decimals.
    implied = 10.0 ** -(int(decimals or 0) * text.str.contains(r"^[-+]?\d+$").cast(pl.Int64))
    return cells.numbers(text) * implied * scale + zero


def _is_scaled(header: fitsio.FITSHDR, number: int) -> bool:
    """An offset that only makes an integer unsigned is no scaling."""
    zero = header.get(f"TZERO{number}", 0)
    kind = str(header.get(f"TFORM{number}")).strip()[-1:]
    return bool(header.get(f"TSCAL{number}", 1) != 1 or zero not in (0, _UNSIGNED_OFFSETS.get(kind)))


def series_of(name: str, values: NDArray[Any]) -> pl.Series:
    """A Polars column from a numpy one, in either byte order, with text stripped of its padding."""
    if values.dtype.kind == "O":
        items = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in values]
        column = pl.Series(name, items, strict=False)
    else:
        column = pl.Series(name, np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
    return column.cast(pl.String).str.strip_chars(" \0") if column.dtype in (pl.String, pl.Binary) else column


def _series(name: str, values: NDArray[Any], header: fitsio.FITSHDR, number: int) -> pl.Series:
    column = series_of(name, values)
    null = header.get(f"TNULL{number}")
    if not isinstance(null, int) or not column.dtype.is_numeric():
        return column
    scaled = null * header.get(f"TSCAL{number}", 1) + header.get(f"TZERO{number}", 0)
    if values.dtype.kind == "f":
        return column.scatter(np.flatnonzero(np.isclose(values, scaled, rtol=1e-12, atol=0)), None)
    return column.scatter(np.flatnonzero(values == scaled), None)
