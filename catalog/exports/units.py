"""Units as astropy and the standards spell them. A user's own may be any text."""

import warnings
from typing import Any

from astropy import units

from agndb.exports.described import LOGARITHM


def spelt_unit(unit: str, standard: str) -> str:
    """In "fits" or "vounit"; or as it is, if that standard has no such unit."""
    if logarithm := LOGARITHM.fullmatch(unit):
        return f"log({spelt_unit(logarithm[1], standard)})"
    parsed = parsed_unit(unit)
    if not isinstance(parsed, units.UnitBase) or isinstance(parsed, units.UnrecognizedUnit):
        return unit
    try:
        with warnings.catch_warnings(action="ignore"):  # Of deprecated units and odd scales.
            return parsed.to_string(standard)
    except ValueError:
        return unit


def parsed_unit(unit: str) -> Any:
    with warnings.catch_warnings(action="ignore", category=units.UnitsWarning):  # Of erg/s/cm2's two slashes.
        return units.Unit(LOGARITHM.sub(r"dex(\1)", unit), parse_strict="silent")
