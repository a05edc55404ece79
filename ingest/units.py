"""Units as people spell them. astropy is imported only for one that is not listed here."""

import math
import re
import warnings
from dataclasses import dataclass

from agndb.errors import AgndbError

AB_ZERO_POINT_UJY = 23.9
NANOMAGGY_MAG = 22.5
LIGHT_KM_S = 299_792.458
_NANOMAGGY_UJY = 10 ** (0.4 * (AB_ZERO_POINT_UJY - NANOMAGGY_MAG))

# For each unit that the warehouse uses, what one of another unit is in it.
_FACTORS = {
    "uJy": {
        **dict.fromkeys(("jy", "jansky"), 1e6),
        **dict.fromkeys(("mjy", "millijy", "millijansky"), 1e3),
        **dict.fromkeys(("ujy", "mujy", "microjy", "microjansky"), 1.0),
        **dict.fromkeys(("njy", "nanojy", "nanojansky"), 1e-3),
        **dict.fromkeys(("nanomaggy", "nanomaggies", "nanomaggie", "nmgy", "nmaggy"), _NANOMAGGY_UJY),
        **dict.fromkeys(("maggy", "maggies", "mgy"), 1e9 * _NANOMAGGY_UJY),
    },
    "deg": {
        **dict.fromkeys(("deg", "degree", "degrees", "d:m:s", "dms"), 1.0),
        **dict.fromkeys(("rad", "radian", "radians"), math.degrees(1)),
        **dict.fromkeys(("h", "hour", "hours", "hourangle", "h:m:s", "hms"), 15.0),
    },
    "erg/(s cm2)": dict.fromkeys(
        ("erg/s/cm2", "erg/cm2/s", "ergs-1cm-2", "ergcm-2s-1", "mw/m2", "mwm-2"), 1.0
    ),
    "km/s": {"km/s": 1.0},
    "Mpc": {"mpc": 1.0},
    "arcsec": {**dict.fromkeys(("arcsec", "arcs", "arcsecond", "arcseconds"), 1.0), "mas": 1e-3},
    "erg/s": dict.fromkeys(("erg/s", "ergs-1", "10-7w"), 1.0),
}
_FLUX_UNITS = {"Jy": 1e6, "mJy": 1e3, "uJy": 1.0, "nJy": 1e-3, "nanomaggies": _NANOMAGGY_UJY}
_AB = ("ab", "abmag", "magab", "mag(ab)")
_VEGA = ("vega", "vegamag", "magvega", "mag(vega)")
_ANY_MAGNITUDE = ("mag", "mags", "magnitude", "magnitudes")


@dataclass(frozen=True)
class BandUnit:
    ujy: float | None = None
    """One of the unit in µJy, were it on the AB system; None for magnitudes."""
    system: str | None = None
    """`AB` or `Vega`, for magnitudes or maggies that say which."""

    @property
    def is_complete(self) -> bool:
        return bool(self.ujy or self.system)

    @property
    def name(self) -> str:
        """A spelling that `band_unit` reads."""
        if self.ujy is None:
            return self.system or "AB"
        named = (name for name, ujy in _FLUX_UNITS.items() if math.isclose(ujy, self.ujy or 0))
        flux = next(named, f"zero point {AB_ZERO_POINT_UJY - 2.5 * math.log10(self.ujy):.6g}")
        return f"{self.system} {flux}" if self.system else flux

    def contradicts(self, other: "BandUnit") -> bool:
        is_same_size = math.isclose(self.ujy or 0, other.ujy or 0)
        return not is_same_size or {self.system, other.system} == {"AB", "Vega"}


def band_unit(text: str) -> BandUnit:
    spelling = _spelling(text)
    if text == "?":
        raise AgndbError('The mapping\'s unit is still \'?\'. Give one, such as "uJy" or "zero point 25".')
    if spelling in _AB + _VEGA + _ANY_MAGNITUDE:
        return BandUnit(system="AB" if spelling in _AB else "Vega" if spelling in _VEGA else None)
    if found := re.fullmatch(r"zeropoint(-?\d{1,2}(\.\d+)?)", spelling):
        return BandUnit(10 ** (0.4 * (AB_ZERO_POINT_UJY - float(found[1]))))
    if found := re.fullmatch(r"(vega|ab)(.*(maggy|maggies|mgy)|zeropoint.*)", spelling):
        return BandUnit(band_unit(found[2]).ujy, "Vega" if found[1] == "vega" else "AB")
    return BandUnit(ujy=factor(text, "uJy", "AB, Vega, Jy, mJy, uJy, nJy or nanomaggies"))


def unit_of_root(text: str) -> str:
    """The unit of which a variance's, or an inverse variance's, is the square: `1/nanomaggy^2` gives that."""
    return re.sub(r"^\s*1\s*/|[(){}]|(\^|\*\*)?[({]?-?2[)}]?\s*$", "", text)


def factor(text: str, target: str, examples: str | None = None) -> float:
    """What one of the unit `text` is in the unit `target`."""
    if known := _FACTORS[target].get(_spelling(text)):
        return known
    from astropy import units

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", units.UnitsWarning)  # It dislikes erg/s/cm2.
        for notation in ("generic", "cds"):
            unit = units.Unit(text, format=notation, parse_strict="silent")
            if isinstance(unit, units.UnitBase) and unit.is_equivalent(target):
                return float(unit.to(target))
    raise AgndbError(f"The unit {text!r} is not one that converts to {target}. Give {examples or target}.")


def _spelling(text: str) -> str:
    return re.sub(r"[\s_\"'^*]", "", text.lower().replace("µ", "u").replace("μ", "u"))
