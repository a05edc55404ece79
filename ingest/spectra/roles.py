"""Which column of a spectrum's table holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from agndb.errors import AgndbError
from agndb.ingest.spectra.columns import bracketed_unit, without_unit
from agndb.ingest.spectra.options import ReadOptions
from agndb.ingest.spectra.spectrum import NotASpectrumError


def _of_flux(*words: str) -> tuple[str, ...]:
    fluxes = ("", "flux", "flam", "fnu", "f")
    return tuple(name for word, flux in product(words, fluxes) for name in (flux + word, word + flux))


_NAMES = {
    "wavelength": (
        *("wavelength", "wavelengths", "wave", "wav", "wl", "wvl", "lambda", "lam", "loglam", "logwave"),
        *("spectralaxis", "frequency", "freq"),
    ),
    "flux": ("flux", "flam", "flambda", "fluxdensity", "fluxdens", "fluxperunitwavelength", "fnu", "counts"),
    "ivar": _of_flux("ivar", "invvar", "inversevariance"),
    "error": (
        *_of_flux("error", "errors", "err", "errs", "sigma", "sig", "noise", "uncertainty", "uncert", "unc"),
        *("std", "stdev", "stddev", "eflux", "dflux", "staterror"),
    ),
    "variance": (*_of_flux("var", "variance"), "stat"),
    "mask": ("mask", "masked", "andmask", "dq", "qual", "quality", "flag", "flags", "bad", "badpix", "bpm"),
    "good": ("good", "gpm", "goodpix", "goodpixels", "valid", "dqwgt", "dataqual"),
}
SPREADS = ("ivar", "error", "variance")
_UNIT_WORDS = {
    **dict.fromkeys(("a", "aa", "ang", "angstrom", "angstroms"), "Angstrom"),
    **dict.fromkeys(("um", "micron", "microns"), "um"),
    **{unit.lower(): unit for unit in ("nm", "Jy", "mJy", "uJy", "nJy", "Hz", "GHz")},
}
_QUALIFIERS = {"air", "vac", "vacuum", "rest", "restframe", "obs", "observed", "frame", "opt"}
_LIKE_AN_ERROR = re.compile(r"(?i)err|sig|unc|var|noise|std|rms|snr|weight|^(extension|row)_")
_NO_COLUMN = "none"


@dataclass(frozen=True)
class ColumnName:
    """A name such as `wave_air_nm` or `Flux [uJy]`, taken apart."""

    column: str

    @property
    def words(self) -> list[str]:
        return re.findall(r"[a-z0-9]+", self.column.lower())

    @property
    def stem(self) -> str:
        words = re.findall(r"[a-z0-9]+", without_unit(self.column).lower())
        return "".join(word for word in words if word not in _QUALIFIERS and word not in _UNIT_WORDS)

    @property
    def unit(self) -> str | None:
        if bracketed := bracketed_unit(self.column):
            return re.sub(rf"(?i)\b({'|'.join(_QUALIFIERS)})\b", "", bracketed).strip(" ,;-") or None
        return next((_UNIT_WORDS[word] for word in self.words[1:] if word in _UNIT_WORDS), None)

    @property
    def is_air(self) -> bool | None:
        return self._says({"air"}, {"vac", "vacuum"})

    @property
    def is_rest_frame(self) -> bool | None:
        return self._says({"rest", "restframe"}, {"obs", "observed"})

    def _says(self, yes: set[str], no: set[str]) -> bool | None:
        return True if yes.intersection(self.words) else False if no.intersection(self.words) else None


@dataclass(frozen=True)
class Roles:
    wavelength: str
    flux: str
    spread: str | None
    spread_kind: str
    """One of `SPREADS`."""
    masks: list[str]
    goods: list[str]
    flags_are_chosen: bool

    @property
    def columns(self) -> list[str]:
        return [self.wavelength, self.flux, *filter(None, [self.spread]), *self.masks, *self.goods]


def role_of(column: str) -> str | None:
    stem = ColumnName(column).stem
    return next((role for role, names in _NAMES.items() if stem in names), None)


def holds_spectrum(columns: Sequence[str], options: ReadOptions) -> bool:
    chosen = {name.lower(): role for role, name in (options.columns or {}).items()}
    return {"wavelength", "flux"} <= {chosen.get(name.lower()) or role_of(name) for name in columns}


def find_roles(columns: Sequence[str], options: ReadOptions) -> Roles:
    """By the user's choice, or else by name. Two or three columns without names are in the usual order."""
    chosen = _chosen(columns, options)
    free = [name for name in columns if name not in chosen.values()]
    found: dict[str, list[str]] = {role: [] for role in _NAMES}
    for name in free:
        if role := role_of(name):
            found[role].append(name)
    if _are_unnamed(columns) and len(columns) <= 3:
        usual = zip(("wavelength", "flux", "error"), columns, strict=False)
        found |= {role: [name] for role, name in usual if name in free}
    for group in SPREADS, ("mask", "good"):
        if chosen.keys() & set(group):
            found |= {role: [] for role in group}
    found |= {role: [name] if name else [] for role, name in chosen.items()}
    if missing := [role for role in ("wavelength", "flux") if not found[role]]:
        raise _lacking(missing, columns)
    kind = next((kind for kind in SPREADS if found[kind]), "error")
    if not (found[kind] or chosen.keys() & set(SPREADS)):
        for name in filter(_LIKE_AN_ERROR.search, free):
            raise AgndbError(
                f"its column {name!r} may hold the errors. Give --column error={name}, or likewise variance "
                "or ivar; or --column error=none to estimate them."
            )
    # A table may give its wavelengths in several ways, of which observed and vacuum need no conversion.
    costs = {name: (ColumnName(name).is_rest_frame, ColumnName(name).is_air) for name in found["wavelength"]}
    least = min(tuple(map(bool, cost)) for cost in costs.values())
    return Roles(
        _only("wavelength", [name for name, cost in costs.items() if tuple(map(bool, cost)) == least]),
        _only("flux", found["flux"]),
        _only(kind, found[kind]) if found[kind] else None,
        kind,
        found["mask"],
        found["good"],
        flags_are_chosen=bool(chosen.keys() & {"mask", "good"}),
    )


def _chosen(columns: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """The user's columns, by name or number. Of several files, they are for those that have them all."""
    is_insisted = "columns" in options.insisted
    known = {_NO_COLUMN: ""}
    if is_insisted or not holds_spectrum(columns, ReadOptions()):
        known |= {str(number): name for number, name in enumerate(columns, 1)}
    known |= {without_unit(name).lower(): name for name in columns} | {name: name for name in columns}
    asked = options.columns or {}
    chosen = {role: known.get(name, known.get(name.lower())) for role, name in asked.items()}
    absent = [asked[role] for role, name in chosen.items() if name is None]
    if absent and (is_insisted or not holds_spectrum(columns, ReadOptions())):
        may_be_spectrum = is_insisted or len(absent) < len(asked) or _are_unnamed(columns)
        refusal = AgndbError if may_be_spectrum else NotASpectrumError
        raise refusal(f"it has no column {absent[0]!r}, only {', '.join(columns[:12])}.")
    return {} if absent else {role: name or "" for role, name in chosen.items()}


def _are_unnamed(columns: Sequence[str]) -> bool:
    return columns[0] == "column_0"


def _only(role: str, candidates: list[str]) -> str:
    if len(candidates) > 1:
        raise AgndbError(
            f"each of {', '.join(candidates)} could be the {role}. Choose one with --column {role}=NAME."
        )
    return candidates[0]


def _lacking(missing: list[str], columns: Sequence[str]) -> AgndbError:
    if _are_unnamed(columns):
        return AgndbError(
            f"its {len(columns)} columns or rows have no names. Give their numbers, counting from 1, "
            "as in --column wavelength=1 --column flux=2 --column error=3."
        )
    refusal = AgndbError if len(missing) == 1 else NotASpectrumError
    return refusal(
        f"it has no column named {' or '.join(missing)}, only {', '.join(columns[:12])}. "
        f"Give its name or number, as in --column {missing[0]}=2."
    )
