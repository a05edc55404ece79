"""A spectrum from its columns, wherever they come from, with all that its file states applied."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from agndb.errors import AgndbError
from agndb.ingest.positions import position
from agndb.ingest.spectra import scales, sdss
from agndb.ingest.spectra.columns import EBV_NAMES, REDSHIFT_NAMES, find_columns
from agndb.ingest.spectra.header import Header
from agndb.ingest.spectra.options import ReadOptions, require_within_limits
from agndb.ingest.spectra.pixels import Floats, in_order, scatter
from agndb.ingest.spectra.roles import ColumnName, Roles
from agndb.ingest.spectra.spectrum import (
    Spectrum,
    checked_grid,
    clean_pixels,
    constant_resolution,
    ivar_of_errors,
    require_pixel_count,
)
from agndb.ingest.tables import cells, table_of_frame
from agndb.ingest.values import measured

TARGET_COLUMNS = {
    "z": REDSHIFT_NAMES,
    "z_warning": ("zwarning", "zwarn"),
    "ra": ("ra", "radeg", "raj2000"),
    "dec": ("dec", "decdeg", "dedeg", "dej2000", "decj2000"),
    "mw_ebv": EBV_NAMES,
}
_POWER_OF_ERROR = {"error": 1, "variance": 2, "ivar": -2}
_JWST_DO_NOT_USE = 1
_MOST_FLAGGED_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class PixelListing:
    """One spectrum as its file has it, a row a pixel."""

    rows: pl.DataFrame
    roles: Roles
    units: Mapping[str, str] = field(default_factory=dict)
    header: Header = field(default_factory=Header)
    kind: str = "table"
    """Its `survey`, unless the header names the telescope."""
    label: str | None = None
    """What tells it from the file's other spectra."""
    is_usually_air: bool = False

    def unit(self, column: str) -> str | None:
        return self.units.get(column) or ColumnName(column).unit


def read_listing(listing: PixelListing, name: str, options: ReadOptions) -> Spectrum:
    header, roles, notes = listing.header, listing.roles, set[str]()
    target = header.target() | _target_in_columns(listing.rows)
    wavelength = _wavelengths(listing.rows[roles.wavelength])
    if not (has_wavelength := wavelength > 0).all():
        notes.add("Left out the rows without a positive wavelength in {}.")
    rows = listing.rows.filter(has_wavelength)
    require_pixel_count(rows.height)
    z = options.choose("z", target["z"], set())
    wavelength_aa = _observed_vacuum_aa(wavelength[has_wavelength], listing, z, options, notes)
    flux = measured(rows[roles.flux]).to_numpy()
    scale = _flux_scale(flux, wavelength_aa, listing, options, notes)
    ivar = _stated_ivar(rows, wavelength_aa, scale, listing, options)
    is_good = np.isfinite(flux) & (flux != 0 if ivar is None else ivar > 0)
    is_good &= ~_is_flagged(rows, roles, header, is_good)
    flux = flux * scale.factor
    has_estimated_errors = ivar is None
    if ivar is None:
        ivar = ivar_of_errors(scatter(flux, is_good))
    grid_aa, flux, ivar = in_order(wavelength_aa, flux, np.where(is_good, ivar, 0))
    if len(grid_aa) < len(wavelength_aa):
        notes.add("Averaged the pixels where arms overlap or wavelengths repeat in {}.")
    stored_flux, stored_ivar = clean_pixels(flux, ivar)
    return Spectrum(
        name,
        header.survey or listing.kind,
        checked_grid(grid_aa),
        stored_flux,
        stored_ivar,
        flux_calibration=scale.calibration,
        is_flux_calibrated=scale.is_calibrated,
        has_estimated_errors=has_estimated_errors,
        notes=frozenset(notes),
        **constant_resolution(grid_aa, header.resolving_power),
        **target,
    )


def _wavelengths(column: pl.Series) -> Floats:
    values = measured(column).to_numpy()
    if ColumnName(column.name).stem.startswith("log"):
        return np.where(values == 0, 0, 10 ** np.minimum(values, 100))
    return values


def _observed_vacuum_aa(
    wavelength: Floats, listing: PixelListing, z: float | None, options: ReadOptions, notes: set[str]
) -> Floats:
    column, header = listing.roles.wavelength, listing.header
    name, unit = ColumnName(column), listing.unit(column)
    if unit and unit.lower().startswith("log"):  # Such as log10(Angs), for a column named loglam.
        unit = unit.partition("(")[2].rstrip(")") or None
    wavelength_aa = scales.in_angstroms(wavelength, options.choose("wavelength_unit", unit, notes))
    is_rest_frame = options.choose(
        "rest_frame", _first_known(name.is_rest_frame, header.is_rest_frame), notes
    )
    if is_rest_frame is None and header.may_be_shifted:
        raise AgndbError("its keyword DOPCOR may mean a redshift. Give --rest-frame or --observed-frame.")
    if is_rest_frame:
        if z is None:
            raise AgndbError("its wavelengths are in the rest frame, and it has no redshift. Give --z.")
        wavelength_aa = wavelength_aa * (1 + z)
        notes.add("Moved the wavelengths of {} from the rest frame to the observed one. Fluxes are as given.")
    is_air = options.choose("air", _first_known(name.is_air, header.is_air), notes)
    if is_air is None:
        is_air = listing.is_usually_air
        medium, remedy = ("air, as is usual for such files", "--vacuum") if is_air else ("vacuum", "--air")
        notes.add(f"Took the wavelengths of {{}} to be in {medium}. If they are not, give {remedy}.")
    return scales.in_vacuum(wavelength_aa) if is_air else wavelength_aa


def _first_known(*answers: bool | None) -> bool | None:
    return next((answer for answer in answers if answer is not None), None)


def _flux_scale(
    flux: Floats, wavelength_aa: Floats, listing: PixelListing, options: ReadOptions, notes: set[str]
) -> scales.FluxScale:
    header, roles = listing.header, listing.roles
    stem = ColumnName(roles.flux).stem
    stated = listing.unit(roles.flux) or header.text("BUNIT") or None
    if header.denies_calibration or (stated is None and stem == "counts"):
        stated = "counts"
    elif stated is None and (header.survey == "lamost" or header.text("FLUXCAL").upper() == "RELATIVE"):
        stated = "relative"  # LAMOST calibrates a spectrum's shape, but not its scale.
    unit = options.choose("flux_unit", stated, notes)
    if unit is None and stem == "fnu":
        raise AgndbError(f"its column {roles.flux!r} is per hertz, in no stated unit. Give --flux-unit.")
    return scales.flux_scale(flux, wavelength_aa, unit)


def _stated_ivar(
    rows: pl.DataFrame,
    wavelength_aa: Floats,
    scale: scales.FluxScale,
    listing: PixelListing,
    options: ReadOptions,
) -> Floats | None:
    """In the stored unit. A column of errors that is empty or zero throughout states none."""
    roles = listing.roles
    if roles.spread is None:
        return None
    spread = measured(rows[roles.spread]).to_numpy()
    spread = np.where(spread > 0, spread, 0)
    if roles.spread_kind == "ivar":
        ivar = spread
    elif spread.any():
        ivar = ivar_of_errors(np.sqrt(spread) if roles.spread_kind == "variance" else spread)
    else:
        return None
    unit, flux_unit = listing.unit(roles.spread), listing.unit(roles.flux)
    power = _POWER_OF_ERROR[roles.spread_kind]
    if not unit or unit == flux_unit or scales.is_power_of(unit, flux_unit, power):
        return ivar / scale.factor**2
    factor = scales.spread_factor(unit, power, wavelength_aa) if scale.calibration == "absolute" else None
    if factor is None and "flux_unit" not in options.insisted:
        raise AgndbError(
            f"the unit {unit!r} of its column {roles.spread!r} does not suit the flux's. "
            "If both are on one scale, give that with --flux-unit."
        )
    return ivar / (scale.factor if factor is None else factor) ** 2


def _is_flagged(rows: pl.DataFrame, roles: Roles, header: Header, is_usable: NDArray[np.bool_]) -> Any:
    is_flagged = np.zeros(rows.height, bool)
    for column in *roles.masks, *roles.goods:
        flags, stem = _flags(rows[column]), ColumnName(column).stem
        if column in roles.goods:
            is_bad = flags == 0
        elif stem == "andmask" and header.survey != "lamost":
            is_bad = sdss.is_fatal(flags)
        elif stem == "dq" and header.survey == "jwst":
            is_bad = flags.astype(np.int64) & _JWST_DO_NOT_USE != 0
        elif stem == "dq" and (serious := header.number("SDQFLAGS")) is not None:
            is_bad = flags.astype(np.int64) & int(serious) != 0
        else:
            is_bad = flags != 0
            n_lost, n_usable = (is_bad & is_usable).sum(), is_usable.sum()
            is_doubtful = n_lost > _MOST_FLAGGED_SHARE * max(n_usable, 100) and not is_bad.all()
            if is_doubtful and not roles.flags_are_chosen:
                raise AgndbError(
                    f"its column {column!r} would mask {n_lost / n_usable:.0%} of the pixels. Give "
                    f"--column good={column} if it marks the good ones, or else --column mask={column}."
                )
        is_flagged |= is_bad
    return is_flagged


def _flags(column: pl.Series) -> Floats:
    is_words = column.dtype == pl.String and column.str.contains("(?i)true|false").any()
    values = cells.flags(column).cast(pl.Float64) if is_words else cells.numbers(column)
    return values.fill_null(0).to_numpy()


def _target_in_columns(rows: pl.DataFrame) -> dict[str, Any]:
    """The redshift, position and E(B−V), from columns that have one value."""
    given = {k: rows[v] for k, v in find_columns(table_of_frame(rows, ""), TARGET_COLUMNS).items()}
    columns: dict[str, pl.Series] = {
        name: measured(given[name]) for name in ("z", "z_warning", "mw_ebv") if name in given
    }
    if {"ra", "dec"} <= given.keys():
        columns["ra"], columns["dec"] = position(given["ra"], given["dec"], None, None, ())
    target: dict[str, Any] = {}
    for name, column in columns.items():
        distinct = column.drop_nulls().unique()
        if len(distinct) > 1:
            raise AgndbError(f"its {name} changes from row to row. Save each spectrum in a file of its own.")
        for value in distinct:
            if name == "z_warning":
                target[name] = int(value)
            else:
                require_within_limits(name, value)
                target["user_ebv" if name == "mw_ebv" else name] = value
    return target
