"""Reading stored pixels as the kernels take them."""

import functools
import itertools
from collections.abc import Generator
from contextlib import closing

import numpy as np
import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.fitting.arrays import Bools, Floats, Floats32, Ints
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.ingest.extinction import extinction_mag

PIXELS_PER_BATCH = 1 << 21
_PIXELS_PER_FETCH = 1 << 16
_GRIDS = "select grid_id, wavelength_aa from wavelength_grids where grid_id in ({})"
_STORED_TOGETHER = f"""
    select list(spectrum_id) from spectra
    where spectrum_id in (select unnest(?::varchar[])) group by first_pixel_id // {PIXELS_PER_BATCH}
"""
# Only a list of constants spares the scan of all pixels.
_OF_SPECTRA = """
    select spectrum_id, wavelength_aa, flux, ivar from spectrum_pixels
    where spectrum_id in ({}) order by spectrum_id, pixel
"""
_PIXELS = "select flux, ivar from internal.stored_pixels where pixel_id >= {} and pixel_id < {}"
# Each pixel is read once. With a small cache and buffer, DuckDB fills the same memory again, twice as fast.
_SCAN_SETTINGS = "set threads = 1; set memory_limit = '32MB'; set streaming_buffer_size = '256KB'"


def read_pixels(connection: Connection, spectrum_ids: list[str]) -> dict[str, pl.DataFrame]:
    """Each one's wavelengths, fluxes and inverse variances, as in `spectrum_pixels`."""
    found = {}
    # DuckDB scans every pixel between the first and the last that a query needs.
    for (names,) in connection.execute(_STORED_TOGETHER, [spectrum_ids]).fetchall():
        rows = connection.sql(_OF_SPECTRA.format(", ".join("?" * len(names))), params=names).pl()
        for (name,), own in rows.partition_by("spectrum_id", as_dict=True, include_key=False).items():
            found[name] = own
    return found


def read_batches(
    connection: Connection, spectra: pl.DataFrame
) -> Generator[tuple[slice, SpectrumBatch], None, None]:
    """Rows that the step `spectra/missing` gave on this connection, some hundreds at a time, with pixels.

    A query costs as much as reading a hundred spectra, so one scan serves all that are not far apart.
    """
    first_ids, n_pixels, missing_ids, grid_ids, first_grid_pixel, z, ebv = (
        spectra[name].to_numpy(writable=True)
        for name in ("first_pixel_id", "n_pixels", "missing_ids", "grid_id", "first_grid_pixel", "z", "ebv")
    )
    end_ids = first_ids + n_pixels
    is_before_gap = (first_ids[1:] - end_ids[:-1] > PIXELS_PER_BATCH) | (np.diff(missing_ids) != 0)
    read_grids = functools.lru_cache(2)(functools.partial(_read_grids, connection))
    for stretch in _split(is_before_gap, 0):
        with closing(connection.cursor()) as cursor:
            scan = _Scan(cursor, first_ids[stretch.start], end_ids[stretch.stop - 1])
            for rows in _split(np.diff(first_ids[stretch] // PIXELS_PER_BATCH) > 0, stretch.start):
                first_pixel = first_ids[rows] - scan.next_id
                flux, ivar = scan.take_until(end_ids[rows.stop - 1])
                distinct, grid_of_row = np.unique(grid_ids[rows], return_inverse=True)
                grid_aa, curve, grid_starts = read_grids(tuple(distinct.tolist()))
                on_grid = grid_starts[grid_of_row] + first_grid_pixel[rows]
                yield (
                    rows,
                    SpectrumBatch(
                        flux, ivar, grid_aa, curve, first_pixel, on_grid, n_pixels[rows], z[rows], ebv[rows]
                    ),
                )


class _Scan:
    """Stored pixels with consecutive ids. DuckDB returns a table's rows in the order of their insertion."""

    def __init__(self, cursor: Connection, start_id: int, end_id: int) -> None:
        cursor.execute(_SCAN_SETTINGS)
        self.next_id = start_id
        self._chunks = cursor.sql(_PIXELS.format(start_id, end_id)).to_arrow_reader(
            batch_size=_PIXELS_PER_FETCH
        )
        self._left_over: list[pa.RecordBatch] = []

    def take_until(self, end_id: int) -> tuple[Floats32, Floats32]:
        flux, ivar = np.empty((2, end_id - self.next_id), np.float32)
        start, self.next_id = 0, end_id
        for chunk in itertools.chain(self._left_over, self._chunks):
            count = min(len(chunk), len(flux) - start)
            flux[start : start + count] = chunk["flux"].to_numpy()[:count]
            ivar[start : start + count] = chunk["ivar"].to_numpy()[:count]
            start += count
            if start == len(flux):
                self._left_over = [chunk[count:]]
                return flux, ivar
        raise AgndbError("Rows of stored_pixels are missing. Ingest the spectra into a new warehouse.")


def _read_grids(connection: Connection, grid_ids: tuple[int, ...]) -> tuple[Floats, Floats, Ints]:
    """The grids end to end, the extinction curve on them, and where each starts."""
    query = _GRIDS.format(", ".join(map(str, grid_ids)))
    stored_ids, grid_aa = (column.to_numpy() for column in connection.sql(query).to_arrow_table().columns)
    return grid_aa.copy(), extinction_mag(grid_aa, 1.0), stored_ids.searchsorted(grid_ids)


def _split(breaks_after: Bools, first_row: int) -> list[slice]:
    edges = [0, *(np.flatnonzero(breaks_after) + 1).tolist(), len(breaks_after) + 1]
    return [slice(first_row + start, first_row + stop) for start, stop in itertools.pairwise(edges)]
