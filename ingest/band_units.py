"""Deciding the unit of each column of photometry, and keeping the reason."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from agndb.errors import AgndbError, nearest_names
from agndb.ingest.band_columns import unit_in_name
from agndb.ingest.bands import known_band, loose, nicknamed_band
from agndb.ingest.mapping import BandMapping, Measurement, TableMapping
from agndb.ingest.questions import Question, few
from agndb.ingest.tables import Table
from agndb.ingest.units import BandUnit, band_unit, unit_of_root

BY_DEFAULT = "assumed"
_BY_OPTION = "given for all bands"
_BY_USER = "given for this band"


@dataclass(frozen=True)
class TakenUnit:
    unit: BandUnit
    reason: str
    is_assumed: bool = False
    """Whether nobody stated it for this very band, so that the table's colours may dispute it."""
    is_open: bool = False
    """Whether these are fluxes in a unit that is not known at all."""
    ab_offset_mag: float = 0.0
    softening: float | None = None

    @property
    def is_by_convention(self) -> bool:
        return self.is_assumed and self.reason not in (BY_DEFAULT, _BY_OPTION)


def take_units(
    bands: Mapping[str, BandMapping], table: Table, mapping: TableMapping
) -> tuple[dict[str, TakenUnit], list[Question]]:
    """The unit of each column of values, and what is left to ask."""
    own_units = _own_units(bands, mapping)
    units = {
        each.column: _take(each, band, own_units.get(name) or band.unit, table, mapping.unit)
        for name, band in bands.items()
        for each in band.measurements
    }
    if mapping.unit and units and not any(each.reason == _BY_OPTION for each in units.values()):
        for name, band in bands.items():
            column = band.measurements[0].column
            if units[column].is_assumed and units[column].unit.contradicts(band_unit(mapping.unit)):
                raise AgndbError(
                    f"{table.origin}: {column!r} is in {units[column].unit.name} by {units[column].reason}, "
                    f"but --unit says {mapping.unit}. Leave --unit out or, if it was converted, say "
                    f"--unit '{name.partition('_')[0]}={mapping.unit}'."
                )
    if not (columns := [column for column, each in units.items() if each.is_open]):
        return units, []
    text = (
        f"{table.origin} gives no unit for the fluxes in {few(map(repr, columns), 4)}. Give --unit, such as "
        "--unit uJy, or the AB magnitude of a flux of 1, such as --zero-point 25 for 3D-HST."
    )
    return units, [Question(text, columns)]


def error_power(column: str | None) -> float:
    """The power that turns a column of errors, variances or inverse variances into errors."""
    if re.search(r"(?i)ivar|inv(erse)?[\W_]?var", column or ""):
        return -0.5
    return 0.5 if re.search(r"(?i)variance|(^|[\W_])var($|[\W_])", column or "") else 1


def error_ujy(measurement: Measurement, taken: TakenUnit, table: Table) -> float | None:
    """One of an error's unit in µJy, or None for magnitudes. It may differ from its value's."""
    error = measurement.error or ""
    own, of_value = (table.units.get(name) or unit_in_name(name) for name in (error, measurement.column))
    if own and error_power(error) != 1:
        own = unit_of_root(own)
    if not own or own == of_value:
        return taken.unit.ujy
    if taken.reason != _BY_USER:
        return _in_file(own, error, table).ujy
    # A user who corrects the unit of the values corrects that of their errors too.
    with suppress(AgndbError):
        if not of_value or not band_unit(of_value).contradicts(taken.unit):
            return band_unit(own).ujy
    return taken.unit.ujy


def _own_units(bands: Mapping[str, BandMapping], mapping: TableMapping) -> dict[str, str]:
    """By band. A unit for one band or column overrides one for a survey."""
    by_survey: dict[str, str] = {}
    by_band: dict[str, str] = {}
    for key, unit in mapping.band_units.items():
        band_name = known_band(key) or nicknamed_band(key)
        survey = loose(key).replace("2mass", "twomass")
        exact = [
            name
            for name, band in bands.items()
            if name in (key, band_name) or key == band.measurements[0].column
        ]
        several = [
            name
            for name, band in bands.items()
            if survey
            in map(loose, (*name.split("_")[:-1], name, band.convention.name, band.measurements[0].column))
        ]
        if not exact and not several:
            raise AgndbError(
                f"--unit names {key!r}, which is no band or survey. "
                f"The nearest are {nearest_names(key, bands)}."
            )
        by_band |= dict.fromkeys(exact, unit)
        by_survey |= {} if exact else dict.fromkeys(several, unit)
    return by_survey | by_band


def _take(
    measurement: Measurement, band: BandMapping, own: str | None, table: Table, option: str | None
) -> TakenUnit:
    """The band's own unit, else the file's, the survey's, the option's or the program's, or else AB."""
    column, convention = measurement.column, band.convention
    usual = band_unit(convention.unit) if convention.unit else None

    def taken(unit: BandUnit, reason: str, *, is_assumed: bool = False) -> TakenUnit:
        if usual is None or unit.contradicts(usual):
            return TakenUnit(unit, reason, is_assumed)
        softening = None if unit.ujy else convention.softening
        if usual.system == "Vega" and not unit.system:
            unit, is_assumed = replace(unit, system="Vega"), True
        return TakenUnit(unit, reason, is_assumed, ab_offset_mag=convention.ab_offset, softening=softening)

    if own:
        return taken(band_unit(own), _BY_USER)
    stated, reason = _stated_by_file(column, table)
    given = band_unit(option) if option else None
    is_surveys = usual and not convention.is_program and (band.is_recognised or not given)
    if stated and given and stated.contradicts(given) and not is_surveys:
        raise AgndbError(
            f"{table.origin} gives {column!r} in {table.units.get(column) or stated.name}, but --unit says "
            f"{option}. Leave --unit out, or give each band its own, as in --unit BAND=UNIT."
        )
    if stated and stated.is_complete:
        return taken(stated, reason)
    if usual and (is_surveys or not given) and not (stated and stated.contradicts(usual)):
        return taken(usual, f"{convention.name}'s convention".replace("s's", "s'"), is_assumed=True)
    if given and not (stated and stated.contradicts(given)):
        return taken(given, _BY_OPTION, is_assumed=True)
    is_named_flux = bool(re.search("(?i)flux|^f_", column)) or error_power(measurement.error) < 0
    is_flux = not stated and (convention.is_program or is_named_flux)
    return TakenUnit(BandUnit(1.0 if is_flux else None), BY_DEFAULT, is_assumed=True, is_open=is_flux)


def _stated_by_file(column: str, table: Table) -> tuple[BandUnit | None, str]:
    """By the column's unit, and else by its name or description."""
    unit = _in_file(table.units[column], column, table) if column in table.units else None
    if unit and unit.is_complete and not re.search("(?i)maggy|maggie|mgy", table.units[column]):
        return unit, "the file's unit"
    description = table.descriptions.get(column, "")
    # "Add 2.7 to get AB" names a system that the column is not in.
    is_remark = re.search(r"(?i)\b(add|subtract|convert\w*|to|offset|not)\b", description)
    systems = set() if is_remark else set(re.findall(r"\b(AB|[Vv]ega)(?:mag)?\b", description))
    ujy = unit.ujy if unit else None
    if (named := unit_in_name(column)) and (not unit or not band_unit(named).ujy):
        found = band_unit(named)
        return replace(found, ujy=found.ujy or ujy), "the column's name"
    if len(systems) == 1 and (unit or re.search(r"(?i)mag(?!g)", column + description)):
        return BandUnit(ujy, band_unit(systems.pop()).system), "the file's description"
    return unit, "the file's unit"


def _in_file(text: str, column: str, table: Table) -> BandUnit:
    try:
        return band_unit(text)
    except AgndbError as error:
        raise AgndbError(
            f"{table.origin}, column {column!r}: {error} --unit BAND=UNIT overrides it."
        ) from error
