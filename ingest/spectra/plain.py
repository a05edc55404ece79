"""A plain table of wavelength, flux and error."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from agndb.errors import AgndbError
from agndb.ingest.positions import position
from agndb.ingest.spectra.columns import EBV_NAMES, REDSHIFT_NAMES, find_columns, read_columns, stated_unit
from agndb.ingest.spectra.options import ReadOptions, require_within_limits
from agndb.ingest.spectra.spectrum import (
    NotASpectrumError,
    Spectrum,
    checked_grid,
    clean_pixels,
    ivar_of_errors,
)
from agndb.ingest.tables import Table, cells, open_table
from agndb.ingest.values import measured

Floats = NDArray[np.float64]

_SPELLINGS = {
    "wavelength": (
        *("wavelength", "wavelengths", "wavelengthaa", "wave", "wav", "wl"),
        *("lambda", "lam", "loglam"),
    ),
    "flux": ("flux", "flam", "flambda", "fluxdensity"),
    "error": (
        *("error", "errors", "err", "sigma", "noise", "uncertainty", "unc"),
        *("fluxerr", "fluxerror", "eflux", "errflux", "fluxsigma", "fluxunc", "flamerr"),
        *("ivar", "fluxivar", "var", "variance"),
    ),
    "mask": ("mask",),
    "z": REDSHIFT_NAMES,
    "ra": ("ra", "radeg", "raj2000"),
    "dec": ("dec", "decdeg", "dedeg", "dej2000", "decj2000"),
    "mw_ebv": EBV_NAMES,
}
_REQUIRED = ("wavelength", "flux", "error")
_STORED_FLUX_UNIT = "1e-17 erg / (s cm2 Angstrom)"
_STORED_PER_CGS = 1e17
_PLAUSIBLE_CGS_FLUX = (1e-22, 1e-9)
_PLAUSIBLE_REDDEST_AA = (2000.0, 100_000.0)


def read_plain(path: Path, file_stem: str, options: ReadOptions, header: Mapping[str, float]) -> Spectrum:
    """`header` has what a FITS header says of `z`, `ra` and `dec`."""
    table = open_table(path)
    columns = _columns(table)
    given = {name: _exploded(column) for name, column in read_columns(table, columns).items()}
    constants = _constants(given, header)
    wavelength, flux, error = (measured(given[name]).to_numpy() for name in _REQUIRED)
    is_masked = _is_set(given["mask"]) if "mask" in given else np.zeros(len(flux), bool)
    rows = np.argsort(wavelength)[: np.isfinite(wavelength).sum()]
    if "loglam" in columns["wavelength"].lower():
        wavelength = 10 ** np.minimum(wavelength, 100)
    wavelength_unit = options.wavelength_unit or stated_unit(table, columns["wavelength"])
    wavelength_aa = _in_angstroms(checked_grid(wavelength[rows]), wavelength_unit)
    flux_unit = options.flux_unit or stated_unit(table, columns["flux"])
    scale, calibration = _flux_scale(flux, wavelength_aa, flux_unit)
    ivar = _ivar(error[rows], columns["error"])
    if len(ivar) and not ivar.any() and np.isfinite(flux).any():
        raise AgndbError(f"column {columns['error']!r} has no positive value, and the fit needs errors.")
    return Spectrum(
        file_stem,
        "table",
        wavelength_aa,
        *clean_pixels(flux[rows] * scale, ivar / scale**2, is_masked[rows]),
        flux_calibration=calibration,
        is_flux_calibrated=calibration == "absolute" or (flux_unit or "").lower() == "relative",
        z=constants.get("z"),
        ra=constants.get("ra"),
        dec=constants.get("dec"),
        user_ebv=constants.get("mw_ebv"),
    )


def _columns(table: Table) -> dict[str, str]:
    if list(table.columns) == ["column_0", "column_1", "column_2"]:
        return dict(zip(_REQUIRED, table.columns, strict=True))
    columns = find_columns(table, _SPELLINGS)
    if missing := [name for name in _REQUIRED if name not in columns]:
        is_unnamed = table.columns[0] == "column_0"
        refusal = AgndbError if is_unnamed or {"wavelength", "flux"} & columns.keys() else NotASpectrumError
        raise refusal(f"it has no column named {' or '.join(missing)}, only {', '.join(table.columns[:12])}.")
    return columns


def _exploded(column: pl.Series) -> pl.Series:
    """ESO writes a whole spectrum in one row."""
    return column.explode() if column.dtype.is_nested() and len(column) == 1 else column


def _is_set(mask: pl.Series) -> NDArray[np.bool_]:
    is_words = mask.dtype == pl.String and mask.str.contains("(?i)true|false").any()
    return (cells.flags(mask) if is_words else cells.numbers(mask) != 0).fill_null(False).to_numpy()


def _constants(given: dict[str, pl.Series], header: Mapping[str, float]) -> dict[str, float]:
    """The redshift, position and E(B−V), from columns that have one value or else from the header."""
    columns: dict[str, pl.Series] = {name: measured(given[name]) for name in ("z", "mw_ebv") if name in given}
    if {"ra", "dec"} <= given.keys():
        columns["ra"], columns["dec"] = position(given["ra"], given["dec"], None, None, ())
    constants = dict(header)
    for name, column in columns.items():
        distinct = column.drop_nulls().unique()
        if len(distinct) > 1:
            raise AgndbError(f"its {name} changes from row to row. A file holds one spectrum.")
        for value in distinct:
            require_within_limits(name, value)
            constants[name] = value
    return constants


def _ivar(spread: Floats, column: str) -> Floats:
    if "ivar" in column.lower():
        return np.where(spread > 0, spread, 0)
    is_variance = column.lower().lstrip().startswith("var")
    return ivar_of_errors(np.sqrt(np.maximum(spread, 0)) if is_variance else spread)


def _in_angstroms(wavelength: Floats, unit: str | None) -> Floats:
    if unit is not None:
        wavelength = wavelength * _convert(unit, "Angstrom", "--wavelength-unit")
    low, high = _PLAUSIBLE_REDDEST_AA
    if not low < wavelength[-1] < high:
        raise AgndbError(
            f"its wavelengths end at {wavelength[-1]:g} Angstrom, so their unit must be another. "
            "Give it with --wavelength-unit, such as nm."
        )
    return wavelength


def _flux_scale(flux: Floats, wavelength_aa: Floats, unit: str | None) -> tuple[Any, str]:
    """The factor to the stored unit, and whether the scale is then `absolute` or only `relative`."""
    if unit is not None and unit.lower() not in ("arbitrary", "relative"):
        return _convert(unit, _STORED_FLUX_UNIT, "--flux-unit", wavelength_aa), "absolute"
    nonzero = np.abs(flux[np.isfinite(flux) & (flux != 0)])
    typical = np.median(nonzero) if len(nonzero) else 1.0
    low, high = _PLAUSIBLE_CGS_FLUX
    if unit is None and low < typical < high:
        return _STORED_PER_CGS, "absolute"
    if unit is None and typical <= low:
        raise AgndbError(f"its fluxes are near {typical:.0e}, perhaps per hertz. Give --flux-unit.")
    return (1.0 if high < typical < 1 / high else 1 / typical), "relative"


def _convert(unit: str, target: str, option: str, wavelength_aa: Floats | None = None) -> Any:
    """The value of one `unit` in `target`, at each wavelength for a flux density."""
    from astropy import units

    spelled = re.sub(r"(?i)Å|\bangstroms?\b|\bang\b|\baa\b|\ba\b", "Angstrom", unit)
    spelled = re.sub(r"\bergs\b", "erg", spelled).replace("µ", "u").replace("μ", "u").replace("²", "2")
    equivalencies = [] if wavelength_aa is None else units.spectral_density(wavelength_aa * units.Angstrom)
    try:
        with warnings.catch_warnings(action="ignore", category=units.UnitsWarning):  # Such as two slashes.
            given = units.Unit(spelled)
        if isinstance(given, units.UnitBase):  # Not a magnitude, which no factor converts.
            return given.to(target, equivalencies=equivalencies)
    except ValueError:
        pass
    raise AgndbError(f"the unit {unit!r} cannot be converted to {target}. Give another with {option}.")
