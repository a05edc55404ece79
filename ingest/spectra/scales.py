"""From a file's units to Angstroms, and to the unit in which fluxes are stored."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError

Floats = NDArray[np.float64]

STORED_FLUX_UNIT = "1e-17 erg / (s cm2 Angstrom)"
_STORED_PER_CGS = 1e17
_USUAL_CGS_FLUX = (1e-22, 1e-9)
_POSSIBLE_CGS_FLUX = (1e-25, 1e-7)
# Wavelengths without a unit that end below 3000 may be infrared ones in nanometres.
_USUAL_REDDEST_AA = (3000.0, 100_000.0)
_POSSIBLE_AA = (900.0, 1e6)
_AIR_BEGINS_AA = 2000.0  # Shorter wavelengths are in vacuum by convention.
_RELATIVE = re.compile(r"(?i)arbitrary|relative|a\.u\.")
_UNCALIBRATED = re.compile(
    r"(?i)\b(counts?|cts?|adus?|dn|du|electrons?|e-(?!\d)|data.?value|uncalib|normali[sz])"
)
_RESPELLINGS = {
    r"(?i)Å|Å|\b(ang(stroe?m)?s?|aa|a)(?![a-z])": "Angstrom",
    r"(?i)\bergs?(?![a-z])": "erg",
    r"(?i)\bmicrons\b|\bmicromet(er|re)s?\b": "um",
    r"(?i)\bnanomet(er|re)s?\b": "nm",
    r"(?i)\bsec\b": "s",
    r"(?i)\bflam\b": "erg/s/cm2/Angstrom",
    r"(?i)\bmicroJy\b": "uJy",
    r"erg/cm/s": "erg/cm2/s",  # SDSS's first files have this slip.
    r"(?<=[\d)])erg": " erg",
    r"[µμ]": "u",
    r"²": "2",
}


@dataclass(frozen=True)
class FluxScale:
    factor: Any
    """To the stored unit: one number, or one for each pixel."""
    calibration: str
    """`absolute`, or `relative` if the factor is not known."""
    is_calibrated: bool = True


def in_angstroms(wavelength: Floats, unit: str | None) -> Floats:
    """The unit may be one of frequency or energy."""
    if unit is not None:
        from astropy import units

        if (given := parse_unit(unit)) is None or not given.is_equivalent("Angstrom", units.spectral()):
            raise _unconvertible(unit, "Angstrom", "--wavelength-unit")
        wavelength = given.to("Angstrom", wavelength, units.spectral())
    bluest, reddest = wavelength.min(), wavelength.max()
    if unit is None:
        is_plausible = _USUAL_REDDEST_AA[0] < reddest < _USUAL_REDDEST_AA[1]
    else:
        is_plausible = reddest > _POSSIBLE_AA[0] and bluest < _POSSIBLE_AA[1]
    if not is_plausible:
        raise AgndbError(
            f"its wavelengths would run from {bluest:g} to {reddest:g} Angstrom, so their unit is in doubt. "
            "Give it with --wavelength-unit, such as nm."
        )
    return wavelength


def in_vacuum(air_aa: Floats) -> Floats:
    from astropy import units
    from specutils.utils.wcs_utils import air_to_vac

    vacuum_aa = air_to_vac(np.maximum(air_aa, _AIR_BEGINS_AA) * units.Angstrom).to_value(units.Angstrom)
    return np.where(air_aa > _AIR_BEGINS_AA, vacuum_aa, air_aa)


def flux_scale(flux: Floats, wavelength_aa: Floats, unit: str | None) -> FluxScale:
    nonzero = np.isfinite(flux) & (flux != 0)
    if unit is not None and not (_RELATIVE.search(unit) or _UNCALIBRATED.search(unit)):
        if (factor := _factor(parse_unit(unit), wavelength_aa)) is None:
            raise _unconvertible(unit, STORED_FLUX_UNIT, "--flux-unit")
        typical = np.median(np.abs(flux * factor)[nonzero]) / _STORED_PER_CGS if nonzero.any() else 1e-17
        if not _POSSIBLE_CGS_FLUX[0] < typical < _POSSIBLE_CGS_FLUX[1]:
            raise AgndbError(
                f"in the unit {unit!r} its fluxes would be near {typical:.0e} erg/s/cm2/Angstrom, which no "
                "galaxy has. Give the right unit with --flux-unit."
            )
        return FluxScale(factor, "absolute")
    typical = np.median(np.abs(flux[nonzero])) if nonzero.any() else 1.0
    low, high = _USUAL_CGS_FLUX
    if unit is None and low < typical < high:
        return FluxScale(_STORED_PER_CGS, "absolute")
    if unit is None and typical <= low:
        raise AgndbError(f"its fluxes are near {typical:.0e}, perhaps per hertz. Give --flux-unit.")
    is_calibrated = unit is not None and not _UNCALIBRATED.search(unit)
    return FluxScale(1.0 if high < typical < 1 / high else 1 / typical, "relative", is_calibrated)


def spread_factor(unit: str, power: int, wavelength_aa: Floats) -> Any:
    """The factor to the stored unit for an error whose `power` has this unit, or None if none converts it."""
    given = parse_unit(unit)
    return None if given is None else _factor(given ** (1 / power), wavelength_aa)


def is_power_of(unit: str, base: str | None, power: int) -> bool:
    given, root = parse_unit(unit), parse_unit(base or "")
    return given is not None and root is not None and given == root**power


def parse_unit(text: str) -> Any:
    """astropy's unit for one as people spell it, or None."""
    from astropy import units

    for spelling, standard in _RESPELLINGS.items():
        text = re.sub(spelling, standard, text)
    with warnings.catch_warnings(action="ignore", category=units.UnitsWarning):  # Such as two slashes.
        parsed = [units.Unit(text, format=each, parse_strict="silent") for each in ("generic", "cds")]
    # No factor converts a magnitude, which is no UnitBase.
    known = [each for each in parsed if isinstance(each, units.UnitBase)]
    return next((each for each in known if not isinstance(each, units.UnrecognizedUnit)), None)


def _factor(unit: Any, wavelength_aa: Floats) -> Any:
    from astropy import units

    equivalencies = units.spectral_density(wavelength_aa * units.Angstrom)
    if unit is None or not unit.is_equivalent(STORED_FLUX_UNIT, equivalencies):
        return None
    return unit.to(STORED_FLUX_UNIT, equivalencies=equivalencies)


def _unconvertible(unit: str, target: str, option: str) -> AgndbError:
    return AgndbError(f"the unit {unit!r} cannot be converted to {target}. Give another with {option}.")
