"""Writing spectra to the warehouse, in place of those of the same names."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.ingest.extinction import band_extinction_per_ebv, galactic_ebv
from agndb.ingest.spectra.options import ReadOptions
from agndb.jobs.spectra.reading import EarlierIngest, Measured, sdss_filters
from agndb.warehouse.writes import append

_NULL_IF_NAN = pl.col(pl.Float64).fill_nan(None)


def store_bands(connection: Connection) -> None:
    connection.execute("delete from spectrum_bands")
    for band in sdss_filters().values():
        per_ebv = band_extinction_per_ebv(band.wavelength_aa, band.transmission)
        values = [band.name, band.effective_wavelength_aa, per_ebv]
        connection.execute("insert into spectrum_bands values (?, ?, ?)", values)


def earlier_ingests(connection: Connection) -> dict[str, list[EarlierIngest]]:
    """The files for which the user gave options, by their names."""
    parse = functools.cache(ReadOptions.from_json)
    found = defaultdict(list)
    for origin, options, checksums, started_at_s in connection.sql(
        sql.step("spectra/earlier_options")
    ).fetchall():
        found[Path(origin).name].append(
            EarlierIngest(origin, parse(options), frozenset(checksums), started_at_s)
        )
    return dict(found)


def stored_versions(connection: Connection, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Where each of the named spectra is stored, and what tells whether it has changed."""
    connection.register("named", pl.DataFrame({"spectrum_id": names}, {"spectrum_id": pl.String}))
    rows = connection.sql(
        "select spectrum_id, origin, data_checksum, first_pixel_id, z, mw_ebv, instrument_sigma_km_s, "
        "is_flux_calibrated from spectra semi join named using (spectrum_id)"
    )
    return {row["spectrum_id"]: row for row in rows.to_arrow_table().to_pylist()}


def store_spectra(
    connection: Connection, run_id: int, spectra: Sequence[Measured], stored: dict[str, dict[str, Any]]
) -> Counter[str]:
    """Store spectra of distinct names, and count the `new`, `replaced`, `updated` and `unchanged`.

    `stored` is from `stored_versions`. Pixels that are unchanged are not written again.
    """
    next_pixel_id = _next_id(connection, "stored_pixels", "pixel_id")
    counts: Counter[str] = Counter()
    first_pixel_ids, changed, end = [], [], next_pixel_id
    rows = _with_extinction(pl.DataFrame([each.row for each in spectra], infer_schema_length=None))
    for each, ebv in zip(spectra, rows["mw_ebv"].fill_nan(None), strict=True):
        old = stored.get(each.row["spectrum_id"])
        if old and old["data_checksum"] == each.row["data_checksum"]:
            counts["updated" if _has_other_values(old, each.row | {"mw_ebv": ebv}) else "unchanged"] += 1
            first_pixel_ids.append(old["first_pixel_id"])
        else:
            counts["replaced" if old else "new"] += 1
            first_pixel_ids.append(end)
            changed.append(each)
            end += each.row["n_pixels"]
    rows = rows.with_columns(
        _NULL_IF_NAN,
        run_id=run_id,
        first_pixel_id=pl.Series(first_pixel_ids),
        grid_id=pl.Series(_store_grids(connection, spectra)),
    )
    connection.register("incoming", rows)
    if counts["replaced"]:
        connection.execute(sql.step("spectra/remove_pixels"))
    connection.execute(sql.step("spectra/replace"))
    if changed:
        _store_pixels(connection, changed, next_pixel_id)
    _store_imaging(connection, run_id, spectra)
    return counts


def _has_other_values(old: dict[str, Any], new: dict[str, Any]) -> bool:
    names = ["z", "mw_ebv", "is_flux_calibrated"]
    if old["instrument_sigma_km_s"] or "resolution" in (new["read_options"] or ""):
        names.append("instrument_sigma_km_s")
    return any(old[name] != new[name] for name in names)


def _with_extinction(rows: pl.DataFrame) -> pl.DataFrame:
    ra, dec, user, survey = rows.select(pl.col("ra", "dec", "user_ebv", "survey_sfd_ebv").cast(pl.Float64))
    ebv, origin = galactic_ebv(ra, dec, user_ebv=user, survey_sfd_ebv=survey)
    return rows.drop("user_ebv", "survey_sfd_ebv").with_columns(mw_ebv=ebv, mw_ebv_origin=pl.Series(origin))


def _store_pixels(connection: Connection, spectra: Sequence[Measured], first_pixel_id: int) -> None:
    flux = np.concatenate([each.spectrum.flux for each in spectra])
    ivar = np.concatenate([each.spectrum.ivar for each in spectra])
    pixel_ids = np.arange(first_pixel_id, first_pixel_id + len(flux))
    append(connection, "stored_pixels", pa.table({"pixel_id": pixel_ids, "flux": flux, "ivar": ivar}))


def _store_grids(connection: Connection, spectra: Sequence[Measured]) -> list[int]:
    """Store the grids that are new, and return each spectrum's `grid_id`."""
    grids = {each.row["grid_checksum"]: each.spectrum.grid_aa for each in spectra}
    known = "select distinct grid_checksum, grid_id from spectra where grid_checksum in (select unnest(?))"
    grid_ids = dict(connection.execute(known, [list(grids)]).fetchall())
    if new := {checksum: grid_aa for checksum, grid_aa in grids.items() if checksum not in grid_ids}:
        new_ids = np.arange(len(new)) + _next_id(connection, "wavelength_grids", "grid_id")
        grid_ids |= dict(zip(new, new_ids.tolist(), strict=True))
        lengths = [len(grid_aa) for grid_aa in new.values()]
        columns = {
            "grid_id": new_ids.repeat(lengths),
            "grid_pixel": np.concatenate([np.arange(length) for length in lengths]),
            "wavelength_aa": np.concatenate(list(new.values())),
        }
        append(connection, "wavelength_grids", pa.table(columns))
    return [grid_ids[each.row["grid_checksum"]] for each in spectra]


def _next_id(connection: Connection, table: str, column: str) -> int:
    return connection.execute(f"select coalesce(max({column}) + 1, 0) from {table}").fetchall()[0][0]


def _store_imaging(connection: Connection, run_id: int, spectra: Sequence[Measured]) -> None:
    targets, magnitudes = [], []
    for each in spectra:
        if imaging := each.spectrum.imaging:
            key = {"spectrum_id": each.spectrum.spectrum_id, "origin": "file"}
            targets.append({**key, "run_id": run_id, "morphology": imaging.morphology})
            magnitudes += [key | row for row in imaging.magnitudes]
    for table, rows in ("spectrum_imaging", targets), ("imaging_magnitudes", magnitudes):
        if rows:
            append(connection, table, pl.DataFrame(rows, infer_schema_length=None))
