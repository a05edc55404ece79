"""A spectrum beside its AGN and host, rebuilt from the stored coefficients."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from threadpoolctl import threadpool_limits

from agndb.errors import AgndbError
from agndb.ingest.extinction import extinction_mag
from agndb.results.spectra.curves import Curves, Fit, StoredModel, read_models
from agndb.results.spectra.names import require_spectra
from agndb.results.spectra.pixels import read_pixels
from agndb.warehouse import Warehouse

# A query scans from the first pixel that it wants to the last, so spectra that are far apart get one each.
_FITS = "from decompositions where spectrum_id in (select unnest(?::varchar[])) order by spectrum_id, method"


def read_spectrum(warehouse: Warehouse, spectrum_id: str) -> pl.DataFrame:
    with warehouse.reading() as connection:
        require_spectra(connection, [spectrum_id])
        return read_pixels(connection, [spectrum_id])[spectrum_id]


def rebuild_components(warehouse: Warehouse, spectrum_id: str, method: str | None) -> pl.DataFrame:
    with warehouse.reading() as connection:
        return components_of(connection, spectrum_id, method)[1]


def chosen_fit(connection: Connection, spectrum_id: str, method: str | None) -> Fit:
    """Without a method, the robust fit if there is one, and otherwise the paper's."""
    require_spectra(connection, [spectrum_id])
    if not (fits := [fit for fit in read_fits(connection, [spectrum_id]) if method in (fit["method"], None)]):
        raise AgndbError(f"There is no method {method!r}. Give robust or paper.")
    return min(
        fits, key=lambda fit: (fit["chi2"] is None, fit["status"] == "not_fitted", fit["method"] == "paper")
    )


def components_of(connection: Connection, spectrum_id: str, method: str | None) -> tuple[Fit, pl.DataFrame]:
    fit = chosen_fit(connection, spectrum_id, method)
    for found in read_components(connection, [fit]):
        return found
    status = fit["status"]
    remedy = " Run 'agndb fit spectra'." if status in ("not_fitted", "stale") else ""
    raise AgndbError(f"{spectrum_id} has no components, because its status is {status}.{remedy}")


def read_fits(connection: Connection, spectrum_ids: list[str]) -> list[Fit]:
    return connection.sql(_FITS, params=[spectrum_ids]).pl().to_dicts()


def read_components(
    connection: Connection, fits: list[Fit], *, with_unfitted: bool = False
) -> Iterator[tuple[Fit, pl.DataFrame]]:
    """Each of the fits that has coefficients, with its components.

    `with_unfitted` adds the others, with null components. Without a redshift, `rest_aa` is as observed.
    """
    models = read_models(connection, fits)
    pixels = read_pixels(connection, [fit["spectrum_id"] for fit in fits])
    with threadpool_limits(1):
        for fit in fits:
            if (model := models.get(fit["fit_key"])) or with_unfitted:
                yield fit, _components(fit, pixels[fit["spectrum_id"]], model)


def _components(fit: Fit, pixels: pl.DataFrame, model: StoredModel | None) -> pl.DataFrame:
    z, ebv = fit["z"] or 0.0, fit["mw_ebv"] or 0.0
    wavelength_aa, flux, ivar = (column.to_numpy().astype(float) for column in pixels)
    rest_aa, dereddening = wavelength_aa / (1 + z), 10 ** (0.4 * extinction_mag(wavelength_aa, ebv))
    unknown = np.full_like(rest_aa, np.nan)
    host, agn, (low_aa, high_aa) = model.curves(rest_aa) if model else Curves(unknown, unknown, (0, 0))
    flux = np.where(ivar > 0, flux * dereddening, np.nan)
    columns = {
        "wavelength_aa": wavelength_aa,
        "rest_aa": rest_aa,
        "flux": flux,
        "flux_err": dereddening / np.sqrt(np.where(ivar > 0, ivar, np.nan)),
        "agn": agn,
        "host": host,
        "model": agn + host,
        "residual": flux - agn - host,
        "is_fitted": (ivar > 0) & (rest_aa >= low_aa) & (rest_aa < high_aa),
    }
    # Given to the frame, nan_to_null would start a pool of threads for each spectrum.
    return pl.DataFrame([pl.Series(name, values, nan_to_null=True) for name, values in columns.items()])
