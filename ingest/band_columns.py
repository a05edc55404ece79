"""Recognising the columns of a band: its values, and the errors and flags beside them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from agndb.errors import AgndbError, nearest_names
from agndb.ingest.bands import known_band, loose, nicknamed_band
from agndb.ingest.mapping import BandMapping, Measurement
from agndb.ingest.tables import Table

_KINDS = ("mag", "flux", "magnitude")
_ERROR_WORDS = (
    "err",
    "error",
    "errs",
    "unc",
    "uncertainty",
    "sigma",
    "sig",
    "e",
    "ivar",
    "invvar",
    "variance",
)
_LIMIT_WORDS = ("limit", "islimit", "upperlimit", "isupperlimit", "uplim", "ul", "lim", "l")
_SIGMA_LEVEL_WORDS = ("limitsigma", "nsigma")
_FLAG_WORDS = ("flag", "flags", "bad", "isbad", "dq", "quality", "qual", "mask")
# A word of one or two letters counts only if it stands apart: `e_x` is an error of x, and `ex` is not.
_HAS_MARK = re.compile(r"(?i)err|unc|sig|lim|var|flag|bad|qual|mask|(^|[\W_])(e|l|ul|dq)($|[\W_])")
_UNIT_IN_NAME = re.compile(r"(?i)[\W_](ab|vega|[munµμ]?jy|nmgy|nanomaggies)(?=$|[\W_])|(?<=mag)(ab|vega)$")
_EAZY_FLUX = re.compile(r"(?i)f(_.+|\d+)")
# Quantities with errors that are plainly no bands, and so need no --ignore.
_NOT_PHOTOMETRY = re.compile(
    r"(xray)?(ra|dec?)(deg|j2000|icrs|mean)?|redshift|c?z(spec|sp|phot|ph)?|(spec|photo?)z|pm(ra|dec?)?|parallax|plx"
    r"|hr|hardness(ratio)?|dist(ance)?(mpc)?|(log)?(mass|mstar|stellarmass|mbh|lx|lbol|sfr|nh)|(mw)?ebv"
    r"|.*(redshift|photoz|specz|logm|logl|sfr|colou?r|vdisp|veldisp|fwhm|radius).*"
)
_LIKE_PHOTOMETRY = re.compile(
    r"(?i)mag(?!ic|nif)|flux|mpro|(^|[\W_])[mun]?jy$|^([ugriyjhk]|ks|[fn]uv|w[1-4])$"
)
# The usual meaning of bare letters, the likeliest first.
_FAMILIES = (
    {letter: f"sdss_{letter}" for letter in "ugriz"},
    {letter: f"panstarrs_{letter}" for letter in "grizy"},
    {"j": "twomass_j", "h": "twomass_h", "k": "twomass_ks"},
    {letter: f"ukirt_wfcam_{letter}" for letter in "zyjhk"},
    {letter: f"vista_{letter}" for letter in ("z", "y", "j", "h", "ks")},
    {letter: f"bessell_{letter}" for letter in "ubvri"},
    {letter: f"mayall_newfirm_{letter}" for letter in ("j1", "j2", "j3", "h1", "h2")},
)


def among_magnitudes(columns: Iterable[str], letters: str = "ugriy") -> bool:
    """Whether a column `z` could well be a band."""
    return len({loose(column) for column in columns} & set(letters)) >= 2


def most_like(text: str, columns: Sequence[str]) -> str:
    """Of columns that differ only by case or punctuation, that which has the text: `e_Umag` for `Umag`."""
    return next((column for column in columns if text in column), columns[0])


def eazy_errors(columns: Sequence[str]) -> dict[str, str]:
    """The error `e_X` of each flux `f_X`. In a table where each has a column `X` too, `f_X` is CDS's flag."""
    spelled = {column.lower(): column for column in columns} | {column: column for column in columns}
    found = (each for each in map(_EAZY_FLUX.fullmatch, columns) if each)
    pairs = {each[0]: spelled.get(f"e{each[1]}") or spelled.get(f"e{each[1]}".lower()) for each in found}
    errors = {column: error for column, error in pairs.items() if error}
    return errors if any(column[2:].lower() not in spelled for column in errors) else {}


def is_our_name(column: str) -> bool:
    """Whether a column is named after a known band, as a plain table's is."""
    return any(map(known_band, _stems(column)))


def unit_in_name(column: str) -> str | None:
    """As in `W1_vega` or `flux_g_mJy`."""
    found = _UNIT_IN_NAME.search(column)
    return found and (found[1] or found[2])


def looks_like_photometry(column: str, unit: str | None) -> bool:
    is_in_band_unit = bool(re.search(r"(?i)mag|jy|mgy", unit or "")) and loose(column) != "ebv"
    is_named_so = _LIKE_PHOTOMETRY.search(column) or nicknamed_band(column)
    return not _HAS_MARK.search(column) and bool(is_in_band_unit or is_named_so)


def guess_bands(columns: Sequence[str]) -> dict[str, str]:
    """The likeliest filter of each column that is named by a letter alone, such as `Jmag` or `flux_g`."""
    letter_of = {column: min(_stems(re.sub("(?i)^f_", "", column)), key=len) for column in columns}
    guesses: dict[str, str] = {}
    for _ in _FAMILIES:
        letters = {letter for column, letter in letter_of.items() if column not in guesses}
        unused = [each for each in _FAMILIES if not set(each.values()) & set(guesses.values())]
        family = max(
            unused,
            key=lambda each: ("g" in letters & set(each), len(letters & set(each)), -len(each)),
            default={},
        )
        firsts = {letter: column for column, letter in reversed(letter_of.items()) if column not in guesses}
        guesses |= {column: family[letter] for letter, column in firsts.items() if letter in family}
    return {column: guesses[column] for column in columns if column in guesses}


class BandColumns:
    def __init__(self, table: Table, filters: Mapping[str, str]) -> None:
        """`filters` has the curves of the user's own bands, and those that replace known ones."""
        self._table = table
        self._filters = {_identity(band): (band, curve) for band, curve in filters.items()}
        self._eazy = eazy_errors(table.columns)
        claimed = set(self._eazy.values())
        self._marked: dict[str, list[str]] = {}
        for fold in (loose, _without_unit):
            for column in (name for name in table.columns if _HAS_MARK.search(name) and name not in claimed):
                self._marked.setdefault(fold(column), []).append(column)

    def named_by_user(self, column: str) -> str | None:
        own = (self._filters.get(_identity(stem)) for stem in self._stems(column))
        return next((name for name, _ in filter(None, own)), None)

    def band_of(self, column: str) -> str | None:
        """The band whose values a column such as `HSC-g`, `hsc_g_mag` or `flux_hsc_g` holds."""
        return self.named_by_user(column) or next(filter(None, map(known_band, self._stems(column))), None)

    def likely_band_of(self, measurement: Measurement) -> str | None:
        """A column with errors may also go by a nickname, or have its band in its description."""
        column = measurement.column
        if (band := self.band_of(column)) or not measurement.error:
            return band
        words = re.findall(r"[^\s/()\[\],]+", self._table.descriptions.get(column, "").replace("*", ""))[:12]
        described = [first + second for first, second in pairwise(words)]
        if not looks_like_photometry(column, self._table.units.get(column)) or re.search(
            r"(?i)extinction|absolute|rest.frame|colou?r|corrected", " ".join(words)
        ):
            described = []
        nicknamed = next(filter(None, map(nicknamed_band, self._stems(column))), None)
        return nicknamed or next(
            filter(None, (known_band(each) or nicknamed_band(each) for each in described)), None
        )

    def measurement(self, column: str) -> Measurement:
        if column in self._eazy:
            return Measurement(column, self._eazy[column])
        companions = (
            self._beside(column, words) for words in (_ERROR_WORDS, _LIMIT_WORDS, _SIGMA_LEVEL_WORDS)
        )
        return Measurement(column, *companions)

    def flag_beside(self, column: str) -> str | None:
        return self._beside(column, _FLAG_WORDS)

    def measurements(self, excluding: Collection[str]) -> list[Measurement]:
        """The other columns that are bands, or that may be, because they have errors."""
        found = [self.measurement(column) for column in self._table.columns]
        companions = {name for each in found for name in each.columns[1:]}
        free = [each for each in found if each.column not in excluding and each.column not in companions]
        for each in free:
            band = known_band(re.sub(r"(mag|flux)?err(or)?$", "", loose(each.column)))
            if band and not self.band_of(each.column):
                raise AgndbError(
                    f"{self._table.origin} has {each.column!r}, but no column {band!r} of values."
                )
        return [
            each
            for each in free
            if self.band_of(each.column) or (each.error and self._may_be_band(each.column))
        ]

    def with_filters(self, bands: Mapping[str, BandMapping]) -> dict[str, BandMapping]:
        band_of_identity = {_identity(band): band for band in bands}
        if len(band_of_identity) < len(bands):
            raise AgndbError(f"Two of the bands {', '.join(bands)} are one band, spelled in two ways.")
        curved = dict(bands)
        for identity, (name, curve) in self._filters.items():
            if (band := band_of_identity.get(identity)) is None:
                raise AgndbError(
                    f"--filter names {name!r}, which is no band of {self._table.origin}. "
                    f"The nearest columns are {nearest_names(name, self._table.columns)}."
                )
            curved[band] = replace(bands[band], filter=curve)
        return curved

    def _stems(self, column: str) -> list[str]:
        return [loose(column), loose(column)[1:]] if column in self._eazy else _stems(column)

    def _beside(self, column: str, words: Sequence[str]) -> str | None:
        """For `hsc_g`, `hsc_g_mag` or `mag_hsc_g`: `hsc_g_err`, `e_hsc_g`, `magerr_hsc_g` and so on."""
        if (
            not self._marked
            or not loose(column)
            or (loose(column) in self._marked and not self.band_of(column))
        ):
            return None
        forms = []
        for name in dict.fromkeys((loose(column), _without_unit(column))):
            forms += [form for word in words for form in (name + word, word + name)]
            own_kinds = [
                kind for kind in _KINDS if name != kind and (name.startswith(kind) or name.endswith(kind))
            ]
            for kind in own_kinds or _KINDS:
                stem = name.removeprefix(kind).removesuffix(kind)
                forms += [
                    form for word in words for form in (stem + kind + word, kind + word + stem, stem + word)
                ]
        return next((most_like(column, self._marked[form]) for form in forms if form in self._marked), None)

    def _may_be_band(self, column: str) -> bool:
        if loose(column) == "z":
            return among_magnitudes(self._table.columns, "ugriyjhk")
        return not _NOT_PHOTOMETRY.fullmatch(loose(column))


def _stems(column: str) -> list[str]:
    name = _without_unit(column)
    bare = [name.removeprefix(kind).removesuffix(kind) or name for kind in _KINDS]
    return list(dict.fromkeys([loose(column), name, *bare]))


def _without_unit(column: str) -> str:
    return loose(_UNIT_IN_NAME.sub("", column))


def _identity(band: str) -> str:
    return known_band(band) or loose(band)
