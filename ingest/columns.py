"""Recognising a table's columns by their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agndb.errors import AgndbError, nearest_names
from agndb.ingest.band_columns import BandColumns, among_magnitudes
from agndb.ingest.bands import loose
from agndb.ingest.mapping import QUANTITIES, ROW_NUMBER, BandMapping, Measurement, TableMapping
from agndb.ingest.tables import Table

_LIKE_A_POSITION = re.compile(r"(?i)(^|[\W_])(ra|dec|alpha|delta|glon|glat)(deg|j?2000|mean)?($|[\W_])")


@dataclass(frozen=True)
class Recognised:
    """A mapping checked against a table, with nothing left to recognise."""

    quantities: dict[str, str]
    bands: dict[str, BandMapping]
    notes: list[str]

    @property
    def columns(self) -> list[str]:
        of_bands = (name for band in self.bands.values() for name in _columns_of(band))
        return list(
            dict.fromkeys([*(name for name in self.quantities.values() if name != ROW_NUMBER), *of_bands])
        )


def find_column(columns: Sequence[str], *names: str) -> str | None:
    """The column with the first of these names that is there: as spelled, or else loosely spelled."""
    for name in names:
        if name in columns:
            return name
        for fold in (str.lower, loose):
            similar = [column for column in columns if fold(column) == fold(name)]
            if len(similar) > 1:
                raise AgndbError(
                    f"{' and '.join(map(repr, similar))} could each be {name}. Say which with --map."
                )
            if similar:
                return similar[0]
    return None


def require_column(table: Table, *names: str) -> str:
    if column := find_column(table.columns, *names):
        return column
    _require_header(table)
    nearest = nearest_names(names[0], table.columns) or "none"
    raise AgndbError(f"{table.origin} has no column {names[0]!r}. The nearest are {nearest}.")


def recognise(table: Table, mapping: TableMapping) -> Recognised:
    names = BandColumns(table, mapping.filters)
    quantities = {
        quantity: name if name == ROW_NUMBER else require_column(table, name)
        for quantity, name in mapping.columns.items()
        if name
    }
    bands = {name: _checked_band(table, band, names) for name, band in (mapping.bands or {}).items()}
    taken = {
        *Recognised(quantities, bands, []).columns,
        *(require_column(table, name) for name in mapping.ignore),
    }
    candidates = [column for column in table.columns if column not in taken and not names.band_of(column)]
    notes = []
    for quantity, other_names in QUANTITIES.items():
        if quantity not in mapping.columns and (
            column := _find_quantity(table, candidates, quantity, other_names)
        ):
            quantities[quantity] = column
            if loose(column)[:2] != loose(quantity)[:2]:
                notes.append(f"The column {column} is taken as {quantity}.")
    if "id" not in quantities:
        raise _missing(table, "id")
    _require_whole_position(table, mapping, quantities, candidates)
    if "z" in quantities and "redshift_err" not in {*quantities, *mapping.columns}:
        beside = names.measurement(quantities["z"]).error
        quantities |= {"redshift_err": beside} if beside and beside not in taken else {}

    unclaimed = names.measurements(excluding=taken | set(quantities.values()))
    if mapping.bands is None:
        bands = names.bands_of(unclaimed)
    elif unclaimed:
        notes.append(f"Not in the mapping, so not bands: {', '.join(each.column for each in unclaimed)}.")
    return Recognised(quantities, names.with_filters(bands), notes)


def _require_header(table: Table) -> None:
    if table.is_text and all(name.startswith("column_") for name in table.columns):
        raise AgndbError(
            f"{table.origin} has no line of column names. If it is from CDS, put its ReadMe beside it; "
            "otherwise add the line, or name the columns as in --column id=column_0."
        )


def _require_whole_position(
    table: Table, mapping: TableMapping, quantities: dict[str, str], candidates: list[str]
) -> None:
    """A table may have no positions, but not half of one, nor one that was overlooked."""
    absent = [axis for axis in ("ra", "dec") if axis not in quantities]
    if len(absent) == 1:
        raise _missing(table, absent[0])
    similar = [name for name in candidates if _LIKE_A_POSITION.search(name) and name not in quantities.values()]
    if absent and len(similar) > 1 and "ra" not in mapping.columns:
        raise AgndbError(
            f"{table.origin} has no column for ra and dec, but it has {', '.join(similar[:8])}. Name them "
            "with --column ra=COLUMN --column dec=COLUMN, or go without positions with --column ra=."
        )


def _missing(table: Table, quantity: str) -> AgndbError:
    _require_header(table)
    alternative = f", or number the rows with --column 'id={ROW_NUMBER}'" if quantity == "id" else ""
    return AgndbError(
        f"{table.origin} has no column for {quantity}. Name it with --column {quantity}=COLUMN{alternative}. "
        f"Its columns are: {', '.join(table.columns[:12])}{', ...' * (len(table.columns) > 12)}"
    )


def _find_quantity(table: Table, columns: list[str], quantity: str, other_names: Sequence[str]) -> str | None:
    if quantity == "z" and (z := find_column(columns, "z")) and among_magnitudes(table.columns):
        if redshift := find_column(columns, *other_names):
            return redshift
        raise AgndbError(
            f"Is {z!r} in {table.origin} the redshift, or a magnitude like g, r and i beside it? "
            f"Say --column z={z} for the redshift, or --filter {z}=sdss_z (or another filter) for the band."
        )
    return find_column(columns, quantity, *other_names)


def _checked_band(table: Table, band: BandMapping, names: BandColumns) -> BandMapping:
    """With the table's spelling of each name. An error that is not named is looked for beside its value."""

    def spelled(name: str | None) -> str | None:
        return require_column(table, name) if name else None

    measurements = []
    for stated in band.measurements:
        column = require_column(table, stated.column)
        beside = names.measurement(column)
        sigma = stated.limit_sigma
        measurements.append(
            Measurement(
                column,
                spelled(stated.error) or beside.error,
                spelled(stated.limit) or beside.limit,
                (spelled(sigma) if isinstance(sigma, str) else sigma) or beside.limit_sigma,
            )
        )
    return replace(band, measurements=measurements)


def _columns_of(band: BandMapping) -> list[str]:
    shapes = [name for name in (band.psf_mag, band.cmodel_mag) if name]
    return [name for measurement in band.measurements for name in measurement.columns] + shapes
