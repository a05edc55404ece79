"""Training eigenspectra on spectra in the warehouse."""

from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.basis import FIT_RANGE_AA
from agndb.fitting.spectra.paper import N_AGN_MODES, N_HOST_MODES_SECOND_PASS
from agndb.fitting.templates import pca
from agndb.fitting.templates.sets import GALAXY_MODES, QUASAR_MODES
from agndb.fitting.templates.yip import write_eigenspectra
from agndb.ingest.extinction import extinction_mag
from agndb.jobs.templates.building import new_part
from agndb.results.spectra.names import require_spectra
from agndb.results.spectra.pixels import read_pixels
from agndb.warehouse import Warehouse

KINDS = {"galaxy": (GALAXY_MODES, N_HOST_MODES_SECOND_PASS), "quasar": (QUASAR_MODES, N_AGN_MODES)}
MAX_SPECTRA = 3000
_SPECTRA_PER_QUERY = 250


def build_eigenspectra(
    warehouse: Warehouse, folder: Path, kind: str, where: str, *, base_set: str, overwrite: bool
) -> Path:
    if kind not in KINDS:
        raise AgndbError(f"There are no eigenspectra of the kind {kind!r}. Give {' or '.join(KINDS)}.")
    part, n_modes = KINDS[kind]
    with new_part(folder, part, base_set, overwrite=overwrite) as path:
        with warehouse.reading() as connection:
            flux, ivar = read_training_set(connection, where)
        eigenspectra, n_used = pca.train(flux, ivar, n_modes, FIT_RANGE_AA)
        write_eigenspectra(path, eigenspectra, f"Weighted PCA of {n_used} spectra")
    return folder / part.own_file


def read_training_set(connection: Connection, where: str) -> tuple[Floats, Floats]:
    """Dereddened fluxes and inverse variances in the rest frame, of shape (spectra, pixels)."""
    require_spectra(connection, None)
    try:
        chosen = connection.table("spectra").filter(where).filter("z > -1")
        spectra = chosen.select("spectrum_id, z, coalesce(mw_ebv, 0)").order("spectrum_id").fetchall()
    except duckdb.Error as error:
        raise AgndbError(f"--where is not a condition on the table 'spectra': {error}") from error
    if not 0 < len(spectra) <= MAX_SPECTRA:
        raise AgndbError(
            f"--where chooses {len(spectra):,} spectra with a redshift. It must choose 1 to {MAX_SPECTRA:,}."
        )
    flux, ivar = np.zeros((2, len(spectra), len(pca.GRID_AA)))
    for first in range(0, len(spectra), _SPECTRA_PER_QUERY):
        batch = spectra[first : first + _SPECTRA_PER_QUERY]
        pixels_of = read_pixels(connection, [each[0] for each in batch])
        for row, (spectrum_id, z, ebv) in enumerate(batch, first):
            if len(good := pixels_of[spectrum_id].filter(pl.col("ivar") > 0)):
                observed_aa, seen, weight = good.to_numpy().T
                gain = 10 ** (0.4 * extinction_mag(observed_aa, ebv))
                flux[row], ivar[row] = pca.on_grid(observed_aa / (1 + z), seen * gain, weight / gain**2)
    return flux, ivar
