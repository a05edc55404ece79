"""Spectra from specutils: those of its loaders for surveys and pipelines, and the user's own."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import specutils
from astropy.io import fits, registry

from agndb.errors import AgndbError
from agndb.ingest.spectra.header import Header
from agndb.ingest.spectra.options import ReadOptions
from agndb.ingest.spectra.plain import PixelListing
from agndb.ingest.spectra.roles import find_roles

# By the start of a loader's name. Each of the ground-based surveys has wavelengths in air.
_SURVEYS = {
    **{"HST/": "hst", "JWST x1d": "jwst", "JWST c1d": "jwst", "6dFGS": "6dfgs", "GAMA": "gama"},
    **{"2dFGRS": "2dfgrs", "2SLAQ": "2slaq", "OzDES": "ozdes", "WiggleZ": "wigglez"},
}
_SPREAD_COLUMNS = {"std": "error", "var": "variance", "ivar": "ivar"}
_FLAG_COLUMNS = ("DQ", "DQ_WGT")
_PURPOSES = ("combined", "reduced")


def load(path: Path) -> list[PixelListing]:
    """The file's spectra, or none if it is of no survey that has a loader."""
    with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False) as file:
        formats = [
            (holder, name, survey)
            for holder in (specutils.SpectrumList, specutils.SpectrumCollection)
            for name in sorted(registry.identify_format("read", holder, None, None, [file], {}))
            for start, survey in _SURVEYS.items()
            if name.startswith(start) and "MRS" not in name
        ]
        if not formats:
            return []
        holder, name, survey = formats[-1] if formats[0][2] == "jwst" else formats[0]
        try:
            spectra = list(holder.read(file, format=name, **{"flux_col": "FLUX"} if survey == "jwst" else {}))
        except Exception as error:
            raise AgndbError(f"specutils cannot read it as {name}: {error}") from error
        if survey in ("hst", "jwst"):
            return _with_flags(spectra, file, survey)
        listings = [listing_of(each) for each in _final(spectra)]
    if survey == "2dfgrs":  # Its positions are in radians, for B1950.
        listings = [
            replace(each, header=Header.of_fits(each.header.cards, {"EQUINOX": 1950})) for each in listings
        ]
    return [replace(each, kind=survey, is_usually_air=True) for each in listings]


def listing_of(spectrum: Any, flags: dict[str, Any] | None = None) -> PixelListing:
    if spectrum.flux.ndim != 1:
        raise AgndbError(f"its flux has the shape {spectrum.flux.shape}. Give one spectrum at a time.")
    columns = {"wavelength": spectrum.spectral_axis, "flux": spectrum.flux}
    if (uncertainty := spectrum.uncertainty) is not None:
        if uncertainty.uncertainty_type not in _SPREAD_COLUMNS:
            raise AgndbError("its uncertainty is of no known kind. Give it a StdDevUncertainty.")
        columns[_SPREAD_COLUMNS[uncertainty.uncertainty_type]] = uncertainty.quantity
    rows = {name: np.ma.filled(column.value.astype(float), np.nan) for name, column in columns.items()}
    if spectrum.mask is not None:
        rows["flux"] = np.where(spectrum.mask, np.nan, rows["flux"])
    frame = pl.DataFrame(rows | (flags or {}))
    meta = spectrum.meta or {}
    redshift = {"REDSHIFT": z} if (z := float(spectrum.redshift)) else {}
    return PixelListing(
        frame,
        find_roles(frame.columns, ReadOptions()),
        {name: column.unit.to_string() for name, column in columns.items()},
        Header.of_fits(meta.get("header") or {}, meta, redshift),
        "specutils",
    )


def _final(spectra: list[Any]) -> list[Any]:
    """Without the sky, and without the arms or exposures of which the file also has the sum."""
    if spliced := [each for each in spectra if each.meta.get("header", {}).get("EXTNAME") == "SPECTRUM VR"]:
        return spliced
    for purpose in _PURPOSES:
        if found := [each for each in spectra if each.meta.get("purpose") == purpose]:
            return found
    return [each for each in spectra if "purpose" not in each.meta]


def _with_flags(spectra: list[Any], file: Any, survey: str) -> list[PixelListing]:
    """The loaders leave out the quality flags, which are found again by their wavelengths."""
    tables = [hdu for hdu in file if isinstance(hdu, fits.BinTableHDU) and "WAVELENGTH" in _names(hdu)]
    is_whole = len(spectra) == len(tables)
    parts = [(hdu, hdu.data) for hdu in tables] if is_whole else list(_rows(tables))
    listings = []
    for spectrum, (hdu, part) in zip(spectra, parts, strict=True):
        wavelength = np.ravel(part["WAVELENGTH"])
        order = np.argsort(wavelength)
        pixels = order[
            np.searchsorted(wavelength[order], spectrum.spectral_axis.value).clip(max=len(order) - 1)
        ]
        flags = {
            name: np.ravel(part[name])[pixels].astype(float) for name in _FLAG_COLUMNS if name in _names(hdu)
        }
        source = (
            part["SOURCE_ID"] if "SOURCE_ID" in _names(hdu) and not is_whole else hdu.header.get("SOURCEID")
        )
        listing = listing_of(spectrum, flags)
        header = Header.of_fits(file[0].header, hdu.header)
        listings.append((hdu, replace(listing, header=header, label=None if source is None else str(source))))
    if survey == "jwst":
        return [listing for _, listing in listings]
    exposures = [[each for _, each in orders] for _, orders in groupby(listings, lambda pair: id(pair[0]))]
    return [replace(orders[0], rows=pl.concat(each.rows for each in orders)) for orders in exposures]


def _rows(tables: list[Any]) -> Iterator[tuple[Any, Any]]:
    return ((hdu, row) for hdu in tables for row in hdu.data if np.isfinite(row["WAVELENGTH"]).any())


def _names(table: Any) -> list[str]:
    return [name.upper() for name in table.columns.names]
