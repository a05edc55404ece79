"""A batch's rows of `sources`: ids, positions, redshifts and X-ray quantities."""

from collections.abc import Mapping, Sequence

import polars as pl

from agndb.ingest.mapping import ROW_NUMBER
from agndb.ingest.positions import position
from agndb.ingest.tables import cells
from agndb.ingest.units import LIGHT_KM_S, factor
from agndb.ingest.values import measured, share, without

_POSSIBLE_REDSHIFTS = (-0.01, 20)  # Stars may approach us.
_HIGHEST_USUAL_REDSHIFT = 12
_XRAY_FLUX = "erg/(s cm2)", (1e-24, 1e-5)
# The unit of each X-ray quantity, and the range outside which the file's unit must be another.
_XRAY_QUANTITIES = {
    **{f"xray_{band}_flux{suffix}": _XRAY_FLUX for band in ("soft", "hard") for suffix in ("", "_err")},
    "xray_luminosity": ("erg/s", (1e25, 1e52)),
}
_SIZES = {"distance_mpc": "Mpc", "pos_err": "arcsec"}
_FLAGS = ("reliable_counterpart", "xray_soft_is_limit", "xray_hard_is_limit")
_SPECTRUM_ID = ("plate", "mjd", "fiber")


def source_rows(
    batch: pl.DataFrame,
    columns: Mapping[str, str],
    units: Mapping[str, str],
    nulls: Sequence[float],
    first_row: int,
) -> pl.DataFrame:
    """`columns` and `units` are by quantity. The result has a column for each that the table has."""
    given = {quantity: batch[name] for quantity, name in columns.items() if name != ROW_NUMBER}
    if "id" in given:
        rows = {"source_id": source_ids(given["id"], first_row)}
    else:
        rows = {"source_id": pl.int_range(first_row, first_row + batch.height, eager=True)}
    for ra, dec in (("ra", "dec"), ("xray_ra", "xray_dec")):
        if ra in given and dec in given:
            rows[ra], rows[dec] = position(given[ra], given[dec], units.get(ra), units.get(dec), nulls)
    is_velocity = "m/s" in units.get("z", "").replace(" ", "").replace(".s-1", "/s").replace("s-1", "/s")
    per_unit = factor(units["z"], "km/s") / LIGHT_KM_S if is_velocity else 1.0
    for quantity, column in given.items():
        if quantity == "z":
            rows["z"] = _redshifts(column, nulls, per_unit)
        elif quantity in ("mw_ebv", "sfd_ebv", "redshift_err"):
            size = measured(column, (*nulls, 99))
            rows[quantity] = without(size, size < 0) * (per_unit if quantity == "redshift_err" else 1)
        elif quantity in _SIZES:
            size = measured(column, nulls)
            scale = factor(units[quantity], _SIZES[quantity]) if quantity in units else 1
            rows[quantity] = without(size, size <= 0) * scale
        elif quantity == "hardness_ratio":
            rows[quantity] = measured(column, (*nulls, 99, -9, -9.99))
            cells.refuse_any(column, rows[quantity].abs() > 2, "is no hardness ratio, (H-S)/(H+S)")
        elif quantity in _XRAY_QUANTITIES:
            unit = units.get(quantity) or units.get(quantity.removesuffix("_err"))
            rows[quantity] = _xray(column, quantity, unit, nulls)
        elif quantity in _FLAGS:
            rows[quantity] = cells.flags(column)
        elif quantity in _SPECTRUM_ID and all(part in given for part in _SPECTRUM_ID):
            number = measured(column, nulls)
            rows[quantity] = without(number, number <= 0).cast(pl.Int32)
    return pl.DataFrame(rows)


def source_ids(column: pl.Series, first_row: int) -> pl.Series:
    """Integers or text, exactly as the file has them."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
        largest = 2.0 ** (53 if column.dtype == pl.Float64 else 24)
        cells.refuse_any(
            column, column.abs() > largest, "is an id that has lost digits as a floating-point number"
        )
        column = column.cast(pl.Int64) if (column == column.floor()).all() else column
    if column.dtype.is_nested():
        raise cells.CellError(f"column {column.name!r} holds arrays, which are no ids.")
    if not column.dtype.is_integer() or column.dtype in (pl.Int128, pl.UInt128):
        column = column.cast(pl.String).str.strip_chars()
        column = without(column, column == "")
    if column.has_nulls():
        row = first_row + column.is_null().arg_true()[0]
        raise cells.CellError(f"row {row} has no id in column {column.name!r}.")
    return column


def _redshifts(column: pl.Series, nulls: Sequence[float], per_unit: float) -> pl.Series:
    z = measured(column, (*nulls, 9.99, 9.999)) * per_unit
    z = without(z, (z < _POSSIBLE_REDSHIFTS[0]) | (z >= 90) & (z < 100))
    if share(z > _HIGHEST_USUAL_REDSHIFT) > 0.5:
        raise cells.CellError(
            f"column {column.name!r} is taken as the redshift, but has values like {z.median()!s:.5}. "
            f"Name the redshift with --column z=COLUMN, or a band with --filter {column.name}=NAME."
        )
    return without(z, z > _POSSIBLE_REDSHIFTS[1])


def _xray(column: pl.Series, quantity: str, unit: str | None, nulls: Sequence[float]) -> pl.Series:
    target, usual = _XRAY_QUANTITIES[quantity]
    values = measured(column, (*nulls, 0, -1, -9, 99))
    values = values * factor(unit, target) if unit else values
    remedy = f"is no {quantity} in {target}. Give its unit with --map, and no logarithms"
    cells.refuse_any(column, ~values.abs().is_between(*usual), remedy)
    return without(values, values < 0)
