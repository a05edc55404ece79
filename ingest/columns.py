"""Recognising a table's columns by their names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from agndb.errors import AgndbError, nearest_names
from agndb.ingest.band_choice import BandChoice
from agndb.ingest.band_columns import BandColumns, among_magnitudes
from agndb.ingest.bands import loose
from agndb.ingest.conventions import NORTHERN_DEC_DEG, Program, program_of, survey_bands
from agndb.ingest.extinction import SFD_RECALIBRATION, galactic_ebv
from agndb.ingest.mapping import QUANTITIES, ROW_NUMBER, BandMapping, Measurement, TableMapping
from agndb.ingest.positions import position
from agndb.ingest.questions import Question, few
from agndb.ingest.tables import Table, cells
from agndb.ingest.values import measured

_LIKE_A_POSITION = re.compile(r"(?i)(^|[\W_])(ra|dec|glon|glat)(deg|j?2000|mean|stack)?($|[\W_])")
_EBV_NAMES = ("ebv_sfd", "ebv", "ebv_mw", "ebv_gal", "gal_ebv")
# A quantity that a column is only if the file gives it this unit.
_BY_UNIT = {"distance_mpc": ("Mpc", ("distance", "dist", "dl", "lumdist")), "z": ("km/s", ("cz",))}


@dataclass(frozen=True)
class Recognised:
    """A mapping checked against a table. Where there are questions, it holds a guess for each."""

    quantities: dict[str, str]
    bands: dict[str, BandMapping]
    notes: list[str]
    questions: list[Question] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        of_bands = (name for band in self.bands.values() for name in _columns_of(band))
        return list(
            dict.fromkeys([*(name for name in self.quantities.values() if name != ROW_NUMBER), *of_bands])
        )

    @property
    def flags(self) -> list[str]:
        return [each.flag for band in self.bands.values() for each in band.measurements if each.flag]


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


def recognise(table: Table, mapping: TableMapping, *, by_convention: bool = True) -> Recognised:
    """Without `by_convention`, nothing is taken from what surveys and programs usually write."""
    names = BandColumns(table, mapping.filters)
    quantities = {
        quantity: name if name == ROW_NUMBER else require_column(table, name)
        for quantity, name in mapping.columns.items()
        if name
    }
    has_positions = bool(_like_positions(table.columns))
    # The programs take only fluxes.
    has_magnitudes = any(
        loose(unit).endswith(("mag", "ab", "vega")) for unit in (mapping.unit or "", *table.units.values())
    )
    program = (
        program_of(table, has_positions=has_positions) if by_convention and not has_magnitudes else Program()
    )
    choice = BandChoice(table, names, survey_bands(table) if by_convention else [], program)
    stated = {name: _checked_band(table, band, names) for name, band in (mapping.bands or {}).items()}
    uses = Counter(band.measurements[0].column for band in stated.values())
    for name, band in stated.items():
        choice.take_stated(name, band, shares_column=uses[band.measurements[0].column] > 1)
    found = Recognised(quantities, choice.bands, choice.notes, choice.questions)
    taken = {*found.columns, *(require_column(table, name) for name in mapping.ignore)}
    of_surveys = {band.measurements[0].column for _, band in choice.of_surveys}
    free = [name for name in table.columns if name not in taken and name not in of_surveys]
    _find_quantities(table, mapping, found, [name for name in free if not names.band_of(name)], program)
    if "z" in quantities and "redshift_err" not in {*quantities, *mapping.columns}:
        beside = names.measurement(quantities["z"]).error
        is_error = beside and beside not in taken and "var" not in beside.lower()
        quantities |= {"redshift_err": beside} if beside and is_error else {}

    taken |= set(quantities.values())
    if mapping.bands is None:
        choice.take_recognised(excluding=taken)
    elif unclaimed := names.measurements(excluding=taken):
        found.notes.append(f"Not in the mapping, so not bands: {few(each.column for each in unclaimed)}.")
    found = replace(found, bands=names.with_filters(choice.bands))
    with cells.naming(table.origin):
        _choose_telescopes(table, mapping, found)
        _ask_about_radians(table, mapping, found)
        if any(is_corrected(band, mapping) for band in found.bands.values()) and by_convention:
            _find_ebv(table, mapping, found, [name for name in free if name not in taken])
    return found


def is_corrected(band: BandMapping, mapping: TableMapping) -> bool:
    """Whether agndb is to correct the band for Galactic extinction."""
    return not (band.convention.dereddened if mapping.dereddened is None else mapping.dereddened)


def _require_header(table: Table) -> None:
    if table.is_text and all(name.startswith("column_") for name in table.columns):
        raise AgndbError(
            f"{table.origin} has no line of column names, one for each of its {len(table.columns)} columns. "
            "If it is from CDS, put its ReadMe beside it; "
            "otherwise add the line, or name the columns as in --column id=column_0."
        )


def _find_quantities(
    table: Table, mapping: TableMapping, found: Recognised, columns: list[str], program: Program
) -> None:
    wanted = {loose(name) for quantity, names in QUANTITIES.items() for name in (quantity, *names)}
    named = [name for name in columns if loose(name) in wanted]
    for quantity, other_names in QUANTITIES.items():
        if quantity in mapping.columns:
            continue
        column = (
            _find_redshift(table, found, named)
            if quantity == "z"
            else find_column(named, quantity, *other_names)
        )
        if not column and quantity in _BY_UNIT:
            unit, names = _BY_UNIT[quantity]
            column = find_column(
                [name for name in columns if loose(table.units.get(name, "")) == loose(unit)], *names
            )
        if column := column or program.columns.get(quantity):
            found.quantities[quantity] = column
            if loose(column)[:2] != loose(quantity)[:2]:
                found.notes.append(f"The column {column} is taken as {quantity}.")
    if "id" not in found.quantities:
        _require_header(table)
        found.quantities["id"] = ROW_NUMBER
        text = (
            f"{table.origin} has no column for id. Name it with --column id=COLUMN, or number the rows with "
            f"--column 'id={ROW_NUMBER}'. Its columns are: {few(table.columns)}."
        )
        found.questions.append(Question(text, [ROW_NUMBER]))
    _ask_about_position(table, mapping, found, columns)


def _find_redshift(table: Table, found: Recognised, columns: list[str]) -> str | None:
    z = find_column(columns, "z")
    if z and not among_magnitudes(table.columns, "ugriyjhk"):
        return z
    if redshift := find_column(columns, *QUANTITIES["z"]):
        return redshift
    if z and among_magnitudes(table.columns):
        text = (
            f"Is {z!r} in {table.origin} the redshift, or a magnitude like g, r and i beside it? "
            f"Say --column z={z} for the redshift, or --filter {z}=sdss_z (or another filter) for the band."
        )
        found.questions.append(Question(text, [z]))
        return None if BandColumns(table, {}).measurement(z).error else z
    return z


def _like_positions(columns: Sequence[str]) -> list[str]:
    """Those with a word such as `ra`, and pairs such as `RAcen` and `DEcen`, or `objra` and `objdec`."""
    names = set(map(loose, columns))
    paired = set()
    for name in names:
        twins = {re.sub("^ra|ra$", dec, name, count=1) for dec in ("de", "dec")} - {name}
        paired |= {name, *twins} if twins & names else set()
    return [name for name in columns if _LIKE_A_POSITION.search(name) or loose(name) in paired]


def _ask_about_position(table: Table, mapping: TableMapping, found: Recognised, columns: list[str]) -> None:
    """A table may have no positions, but not half of one, nor one that was overlooked."""
    absent = [axis for axis in ("ra", "dec") if axis not in found.quantities]
    if not absent or "" in (mapping.columns.get("ra"), mapping.columns.get("dec")):
        return
    similar = [name for name in _like_positions(columns) if name not in found.quantities.values()]
    if len(absent) == 2 and len(similar) < 2:
        return
    guesses = {
        axis: name
        for axis in absent
        for name in reversed(similar)
        if axis in re.findall("ra|dec", re.sub("^de(?!c)", "dec", name.lower()))[-1:]
    }
    found.quantities.update(guesses)
    options = " ".join(f"--column {axis}=COLUMN" for axis in absent)
    text = (
        f"{table.origin} has no column for {' or '.join(absent)}. Say {options}, or go without "
        f"positions with --column ra=. Its columns include: {few(similar or table.columns)}."
    )
    found.questions.append(Question(text, list(guesses.values())))


def _positions(
    table: Table, mapping: TableMapping, found: Recognised, batch: pl.DataFrame
) -> tuple[pl.Series, pl.Series]:
    ra, dec = found.quantities["ra"], found.quantities["dec"]
    units = (mapping.units.get(axis) or table.units.get(found.quantities[axis]) for axis in ("ra", "dec"))
    return position(batch[ra], batch[dec], next(units), next(units), mapping.nulls)


def _choose_telescopes(table: Table, mapping: TableMapping, found: Recognised) -> None:
    """Of a survey's northern and southern filters, keep those in which some source lies."""
    sided = {name: band for name, band in found.bands.items() if band.convention.is_northern is not None}
    if not sided:
        return
    sides = set()
    if {"ra", "dec"} <= set(found.quantities):
        for batch in table.batches([found.quantities["ra"], found.quantities["dec"]]):
            sides |= set(
                (_positions(table, mapping, found, batch)[1] > NORTHERN_DEC_DEG).drop_nulls().unique()
            )
    else:
        columns = list(dict.fromkeys(band.measurements[0].column for band in sided.values()))
        text = (
            f"{table.origin} has no positions to tell whether {few(columns)} are DECam's, or BASS's "
            f"and MzLS's in the north. Say --filter '{columns[0]}=decam_g' and so on."
        )
        found.questions.append(Question(text, columns))
    for name, band in sided.items():
        if band.convention.is_northern not in (sides or {False}):
            del found.bands[name]
        elif len(sides) < 2:
            found.bands[name] = replace(band, convention=replace(band.convention, is_northern=None))


def _ask_about_radians(table: Table, mapping: TableMapping, found: Recognised) -> None:
    if not any(band.convention.may_use_radians for band in found.bands.values()):
        return
    columns = [found.quantities.get(axis, "") for axis in ("ra", "dec")]
    if "" in columns or "ra" in mapping.units or columns[0] in table.units:
        return
    for batch in table.batches(columns):
        ra, dec = _positions(table, mapping, found, batch)
        if (ra > 2 * np.pi).any() or (dec.abs() > np.pi / 2).any() or not ra.count():
            return
    text = (
        f"Are the positions in {table.origin} in radians, as its archive often gives them? "
        'Say "rad" or "deg" under [units] in a mapping.'
    )
    found.questions.append(Question(text, units={"ra": "rad", "dec": "rad"}))


def _find_ebv(table: Table, mapping: TableMapping, found: Recognised, columns: list[str]) -> None:
    """A column `EBV` may be the Milky Way's or the source's own. The dust map tells which."""
    if {"mw_ebv", "sfd_ebv"} & {*found.quantities, *mapping.columns}:
        return
    if (column := find_column(columns, *_EBV_NAMES)) is None:
        return
    has_positions = {"ra", "dec"} <= set(found.quantities)
    batch = next(
        table.batches([column, *(found.quantities[axis] for axis in ("ra", "dec") if has_positions)])
    )
    batch = batch.gather_every(batch.height // 1000 + 1)
    given = measured(batch[column], mapping.nulls).to_numpy()
    mapped = np.full(batch.height, np.nan)
    if has_positions:
        ra, dec = _positions(table, mapping, found, batch)
        mapped = galactic_ebv(ra.to_numpy(), dec.to_numpy())[0] / SFD_RECALIBRATION
    if not np.isfinite(given).any():
        return
    is_near = np.abs(given - mapped) < 0.01 + 0.4 * mapped
    if is_near.sum() > 0.7 * np.isfinite(given).sum():
        found.quantities["sfd_ebv"] = column
        found.notes.append(
            f"The column {column} agrees with the dust map, and is taken as Schlegel et al.'s E(B-V)."
        )
        return
    evidence = "It disagrees with the dust map" if has_positions else "There are no positions to check it"
    text = (
        f"Is {column!r} in {table.origin} the Milky Way's E(B-V)? {evidence}. Say --column 'mw_ebv={column}' "
        f"to correct the photometry by it, --ignore '{column}', or --dereddened."
    )
    found.questions.append(Question(text, quantities={"mw_ebv": "" if has_positions else column}))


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
                spelled(stated.flag),
            )
        )
    return replace(band, measurements=measurements)


def _columns_of(band: BandMapping) -> list[str]:
    shapes = [name for name in (band.psf_mag, band.cmodel_mag) if name]
    return [name for measurement in band.measurements for name in measurement.columns] + shapes
