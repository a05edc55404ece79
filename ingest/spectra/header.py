"""What a file's header says of its spectrum: FITS cards, or the comments above a table in text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.positions import position
from agndb.ingest.spectra.options import LIMITS
from agndb.ingest.spectra.spectrum import number_within
from agndb.ingest.tables.table import first_bytes

# The target's own position comes first: in a survey's file, plain RA is often the field's centre.
_POSITION_KEYWORDS = (
    *(("PLUG_RA", "PLUG_DEC"), ("RAOBJ", "DECOBJ"), ("OBJRA", "OBJDEC"), ("RA_OBJ", "DEC_OBJ")),
    *(("SRCRA", "SRCDEC"), ("OBSRA", "OBSDEC"), ("RA_TARG", "DEC_TARG"), ("RA", "DEC")),
    ("TARG_RA", "TARG_DEC"),
)
_MEDIUM_KEYWORDS = ("AIRORVAC", "AIR_VAC", "AIRVAC", "VACAIR", "MEDIUM", "WAVETYPE", "WAVEREF", "WAVE_REF")
_TRUTHS = {
    "t": True,
    "true": True,
    "yes": True,
    "1": True,
    "f": False,
    "false": False,
    "no": False,
    "0": False,
}
# A value is one word, or else sexagesimal with spaces, or a number with a decimal comma.
_VALUE = r"[-+]?\d+ +\d\d? +\d[\d.]*|[-+]?\d+,\d+|[^'\",;}/\s]+"
_CARD_IN_TEXT = re.compile(rf"(?m)(?:^\W*|[{{,;] *)([A-Za-z][\w-]*) *[=:] *['\"]? *({_VALUE})")
_AIR_IN_WORDS = re.compile(r"(?i)\bair[ _-]wave|\bwave\w*\b.{0,30}(\bin air\b|[(\[,] ?air\b)")
_REST_IN_WORDS = re.compile(r"(?i)\brest[ _-]?(frame)?[ _-]wave|\bwave\w*\b.{0,30}\brest[ _-]?frame")
_SURVEY_OF_TELESCOPE = {"LAMOST": "lamost", "JWST": "jwst", "HST": "hst", "SDSS": "sdss", "ESO": "eso"}
_INSECURE_BELOW_QUALITY = 3  # On the scale of 2dF, 6dF and GAMA.


@dataclass(frozen=True)
class Header:
    cards: Mapping[str, Any] = field(default_factory=dict)
    """By upper-case keyword."""
    comments: str = ""

    @classmethod
    def of_fits(cls, *headers: Mapping[str, Any]) -> Self:
        """Of two cards with one keyword, the later header's counts."""
        items = [(str(key).upper(), value) for header in headers for key, value in header.items()]
        return cls(dict(items), "\n".join(str(value) for key, value in items if key == "COMMENT"))

    @classmethod
    def of_text(cls, path: Path) -> Self:
        """Comments such as `# z = 0.3` are cards, as are ECSV's metadata and IPAC's keywords."""
        lines = first_bytes(path).decode("utf-8-sig", "replace").splitlines()
        comments = "\n".join(line for line in lines if line.startswith(("#", "\\")))
        cards = {key.upper(): value.replace(",", ".") for key, value in _CARD_IN_TEXT.findall(comments)}
        return cls(cards, comments)

    def text(self, *keywords: str) -> str:
        """The first of these cards that has a value."""
        values = (self.cards.get(keyword) for keyword in keywords)
        return next((text for each in values if each is not None and (text := str(each).strip())), "")

    def truth(self, *keywords: str) -> bool | None:
        return _TRUTHS.get(self.text(*keywords).lower())

    def number(self, *keywords: str) -> float | None:
        return number_within(pl.Series([self.text(*keywords)]).cast(pl.Float64, strict=False)[0])

    @property
    def survey(self) -> str | None:
        return _SURVEY_OF_TELESCOPE.get(re.split(r"[ -]", self.text("TELESCOP").upper())[0])

    @property
    def is_air(self) -> bool | None:
        """Whether the wavelengths are in air, if the header says."""
        if (is_vacuum := self.truth("VACUUM")) is not None:
            return not is_vacuum
        if (is_air := self.truth("AIR")) is not None:
            return is_air
        for medium in (self.text(keyword).lower() for keyword in _MEDIUM_KEYWORDS):
            if medium.startswith(("air", "vac")):
                return medium.startswith("air")
        ucds = [str(value).lower() for key, value in self.cards.items() if key.startswith("TUCD")]
        if ucds_of_wavelength := [ucd for ucd in ucds if ucd.startswith("em.wl")]:
            return "obs.atmos" in ucds_of_wavelength[0]
        if (axis_type := self.text("CTYPE1").partition("-")[0]) in ("AWAV", "WAVE"):
            return axis_type == "AWAV"
        says_air, says_vacuum = bool(_AIR_IN_WORDS.search(self.comments)), "vacuum" in self.comments.lower()
        if says_air != says_vacuum:
            return says_air
        return False if self.survey in ("hst", "jwst", "sdss", "lamost") else None

    @property
    def is_rest_frame(self) -> bool | None:
        if (is_rest := self.truth("RESTFRAM", "RESTFRAME", "REST_FRAME", "DEREDSHIFTED")) is not None:
            return is_rest
        if self.text("SPECSYS") == "SOURCE" or self.text("FRAME", "WAVEFRAM").lower().startswith("rest"):
            return True
        if _REST_IN_WORDS.search(self.comments) and "observed" not in self.comments.lower():
            return True
        return False if self.survey else None

    @property
    def may_be_shifted(self) -> bool:
        """Whether IRAF's `dopcor` removed what may be a redshift. It records a velocity in the same way."""
        shift = Header({"SHIFT": self.text("DOPCOR").partition(" ")[0]}).number("SHIFT")
        return number_within(shift, 0.002, LIMITS["z"][1]) is not None

    @property
    def denies_calibration(self) -> bool:
        return self.text("FLUXCAL").upper() == "UNCALIBRATED" or bool(self.truth("CONTNORM"))

    @property
    def resolving_power(self) -> float | None:
        return number_within(self.number("SPEC_RES", "SPEC_RP", "SPECRES"), *LIMITS["resolution"])

    def target(self) -> dict[str, Any]:
        """The fields of a `Spectrum` that describe its target."""
        z_warning, quality = self.number("ZWARNING", "ZWARN"), self.number("NQ", "QUALITY")
        if z_warning is None and quality is not None and self.text("NQ", "Z_HELIO"):
            z_warning = int(quality < _INSECURE_BELOW_QUALITY)
        pipeline_class = self.text("CLASS").upper()
        return {
            "z": number_within(self.number("REDSHIFT", "Z", "ZSPEC", "Z_SPEC"), *LIMITS["z"]),
            "z_warning": None if z_warning is None else int(z_warning),
            "pipeline_class": pipeline_class if pipeline_class in ("STAR", "GALAXY", "QSO") else None,
            "user_ebv": number_within(self.number("MW_EBV"), *LIMITS["mw_ebv"]),
            **self._position(),
        }

    def _position(self) -> dict[str, float]:
        is_b1950 = self.number("EQUINOX") == 1950
        for ra, dec in () if is_b1950 else _POSITION_KEYWORDS:
            is_pointing = ra == "TARG_RA" and self.text("EXP_TYPE") == "NRS_MSASPEC"
            if self.text(ra) and self.text(dec) and not is_pointing:
                try:
                    found = position(pl.Series([self.text(ra)]), pl.Series([self.text(dec)]), None, None, ())
                except AgndbError:
                    continue  # Such as 'UNKNOWN'. The summary counts the spectra without a position.
                if found[0][0] is not None:
                    return {"ra": found[0][0], "dec": found[1][0]}
        return {}
