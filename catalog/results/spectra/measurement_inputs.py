"""Spectra and their components, as the measurements take them."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from threadpoolctl import ThreadpoolController

from agndb import sql
from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.quantities.rest_frame import DecomposedSpectrum
from agndb.results.spectra.curves import StoredModel, read_models
from agndb.results.spectra.pixels import read_batches

_PLACES = """
    select * from wanted join spectrum_places using (spectrum_id, data_checksum)
    order by first_pixel_id
"""
_SETTINGS = "threads", "memory_limit", "streaming_buffer_size"


def read_inputs(
    connection: Connection, methods: Sequence[str], spectrum_ids: Sequence[str] | None, *, only_missing: bool
) -> pl.DataFrame:
    chosen = {"methods": list(methods), "spectrum_ids": spectrum_ids, "only_missing": only_missing}
    return connection.sql(sql.step("quantities/inputs"), params=chosen).pl()


def read_rest_frame(connection: Connection, wanted: pl.DataFrame) -> dict[str, tuple[Floats, Floats, Floats]]:
    """By name: rest wavelengths, and the dereddened flux and error, which are NaN in bad pixels.

    `wanted` has spectrum_id, data_checksum, z and ebv. A spectrum that has changed since is left out.
    """
    connection.register("wanted", wanted.select("spectrum_id", "data_checksum", "z", "ebv").unique())
    places, found = connection.sql(_PLACES).pl(), {}
    connection.unregister("wanted")
    settings = {
        name: connection.execute("select current_setting(?)", [name]).fetchall()[0] for name in _SETTINGS
    }
    for rows, batch in read_batches(connection, places) if len(places) else ():
        for row, name in enumerate(places["spectrum_id"][rows]):
            one = batch.alone(row)
            dereddening = np.exp(0.4 * np.log(10) * one.ebv[0] * one.extinction_per_ebv)
            dereddening[one.ivar <= 0] = np.nan
            error = dereddening / np.sqrt(one.ivar, dtype=float)
            found[name] = one.grid_aa / (1 + one.z[0]), one.flux * dereddening, error
    for name, value in settings.items():  # The scan changes them for the whole file.
        connection.execute(f"set {name} = ?", value)
    return found


def read_decomposed(connection: Connection, inputs: pl.DataFrame) -> Iterator[tuple[int, DecomposedSpectrum]]:
    """Each input's key and spectrum. The connection is not needed once this returns."""
    rows = inputs.to_dicts()
    models, pixels = read_models(connection, rows), read_rest_frame(connection, inputs)
    return (
        (row["measure_key"], _decomposed(row, *pixels[row["spectrum_id"]], models.get(row["fit_key"])))
        for row in rows
        if row["spectrum_id"] in pixels and (row["fit_key"] is None or row["fit_key"] in models)
    )


def _decomposed(
    row: dict[str, Any], rest_aa: Floats, flux: Floats, error: Floats, model: StoredModel | None
) -> DecomposedSpectrum:
    if model is None:
        unknown = np.full(len(flux), np.nan)
        return DecomposedSpectrum(rest_aa, flux, error, unknown, unknown, row["z"])
    with _threads().limit(limits=1):
        host, agn, _ = model.curves(rest_aa)
    if row["decomposition_status"] == "unphysical_agn":
        return DecomposedSpectrum(rest_aa, flux, error, np.zeros(len(flux)), host, row["z"], 1.0)
    return DecomposedSpectrum(
        rest_aa, flux, error, agn, host, row["z"], row["host_fraction"], row["host_fraction_err"]
    )


_threads = functools.cache(ThreadpoolController)
