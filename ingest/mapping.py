"""What a table's columns mean, as a TOML file, options or a survey's module state it."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agndb.errors import AgndbError, nearest_names

# Each quantity, and the other names by which a plain table's column is recognised as it.
QUANTITIES: dict[str, tuple[str, ...]] = {
    "id": (
        *("source_id", "object_id", "ls_id", "objid", "name", "xid", "target_id", "designation", "desig"),
        *("source_name", "objname", "object", "sdss_name", "specobjid", "unwise_objid", "allwise", "2mass"),
        *("ulas", "number"),
    ),
    "ra": ("raj2000", "radeg", "ra2000", "ra_icrs", "alpha_j2000", "right_ascension", "ramean", "target_ra"),
    "dec": (
        *("dej2000", "decj2000", "dedeg", "decdeg", "dec2000", "decl2000"),
        *("de_icrs", "delta_j2000", "decl", "de", "declination", "decmean", "target_dec"),
    ),
    "z": ("redshift", "zspec", "specz", "zsp"),
    "redshift_err": (),
    "distance_mpc": ("dist_mpc", "dl_mpc"),
    "pos_err": ("pos_error", "position_error", "pos_err_arcsec"),
    "mw_ebv": (),
    "sfd_ebv": (),
    "reliable_counterpart": (),
    "hardness_ratio": (),
    "xray_ra": (),
    "xray_dec": (),
    "xray_soft_flux": (),
    "xray_soft_flux_err": (),
    "xray_soft_is_limit": (),
    "xray_hard_flux": (),
    "xray_hard_flux_err": (),
    "xray_hard_is_limit": (),
    "xray_luminosity": (),
    "plate": (),
    "mjd": (),
    "fiber": ("fiberid", "fibre"),
}
ROW_NUMBER = "#"
"""Stands for the `id` column of a table that has none."""
UNANSWERED = "?"

_NUMBER = (int, float)
_TOP_KEYS: dict[str, Any] = {
    **dict.fromkeys(("columns", "units", "bands"), dict),
    **dict.fromkeys(("nulls", "ignore"), list),
    **dict.fromkeys(("dereddened", "trust_units"), bool),
    "unit": str,
    **dict.fromkeys(("limit_sigma", "zero_point"), _NUMBER),
}
_COLUMN_KEYS = ("column", "error", "limit", "flag")
_BAND_KEYS: dict[str, Any] = {
    **dict.fromkeys(_COLUMN_KEYS, (str, list)),
    **dict.fromkeys(("unit", "filter"), str),
    "limit_sigma": (*_NUMBER, str),
    "ab_offset": _NUMBER,
}
_TYPE_NAMES = {dict: "a table", list: "a list", bool: "true or false", str: "text", int: "a number"}


@dataclass(frozen=True)
class Measurement:
    """The columns that hold one band's values."""

    column: str
    error: str | None = None
    limit: str | None = None
    """A column that is true where the value is an upper limit on the flux."""
    limit_sigma: str | float | None = None
    """At how many sigma the limits stand, or a column that says so."""
    flag: str | None = None
    """A column that is not 0 where the value is not to be used."""

    @property
    def columns(self) -> list[str]:
        """Without the flag, which is kept among the table's other columns."""
        return [
            each for each in (self.column, self.error, self.limit, self.limit_sigma) if isinstance(each, str)
        ]


@dataclass(frozen=True)
class Convention:
    """How a survey or a program writes a band, where its files do not say."""

    name: str = ""
    unit: str | None = None
    is_program: bool = False
    """A survey's unit is a fact about its columns. A program's is only usual, and an option overrides it."""
    dereddened: bool = False
    bare_limit_sigma: float | None = None
    """A value without an error is an upper limit, at this many sigma."""
    negative_error_is_limit: bool = False
    missing_below: float | None = None
    softening: float | None = None
    """b of asinh magnitudes (Lupton et al. 1999)."""
    ab_offset: float = 0.0
    """How far the survey's magnitudes are from truly AB."""
    bad_flag_pattern: str | None = None
    """What a flag looks like where the value is not to be used, if not simply other than 0."""
    may_use_radians: bool = False
    is_northern: bool | None = None
    """On which side of a survey's divide in declination the band was observed; None for both."""


@dataclass(frozen=True)
class BandMapping:
    measurements: Sequence[Measurement]
    """A source takes the first that has a value."""
    unit: str | None = None
    filter: str | None = None
    ab_offset: float | None = None
    """Added to magnitudes to make them AB, in place of the offset that follows from the unit."""
    psf_mag: str | None = None
    cmodel_mag: str | None = None
    convention: Convention = Convention()
    is_recognised: bool = False
    """Whether the column was found by its name, and not named by the user."""


@dataclass(frozen=True)
class TableMapping:
    """Whatever is not stated here is recognised by its name."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The column of each quantity; an empty name says that the table lacks it."""
    units: Mapping[str, str] = field(default_factory=dict)
    bands: Mapping[str, BandMapping] | None = None
    """If given, these are all the bands."""
    filters: Mapping[str, str] = field(default_factory=dict)
    unit: str | None = None
    band_units: Mapping[str, str] = field(default_factory=dict)
    """Units by band, by column, or by the first word of several bands' names."""
    nulls: Sequence[float] = ()
    ignore: Sequence[str] = ()
    limit_sigma: float | None = None
    dereddened: bool | None = None
    """None leaves it to each band's convention."""
    trust_units: bool = False

    def __post_init__(self) -> None:
        _require_known([*self.columns, *self.units], QUANTITIES, "quantity")
        if self.limit_sigma is not None and not self.limit_sigma > 0:
            raise AgndbError(f"limit_sigma must be above 0, not {self.limit_sigma}.")


def load_mapping(path: Path) -> TableMapping:
    try:
        return mapping_of(tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig")), path.parent)
    except (OSError, ValueError, AgndbError) as error:
        raise AgndbError(f"Cannot use the mapping {path}: {error}") from error


def mapping_of(settings: Mapping[str, Any], folder: Path) -> TableMapping:
    """From the contents of a TOML file. Its filter files are looked for in `folder`."""
    settings = _checked(settings, _TOP_KEYS)
    for section in ("columns", "units"):
        settings[section] = _checked(settings.get(section, {}), dict.fromkeys(QUANTITIES, str))
    _require_items(settings.get("nulls", []), _NUMBER, "nulls")
    _require_items(settings.get("ignore", []), str, "ignore")
    if "bands" in settings:
        _require_items(settings["bands"].values(), dict, "bands")
        settings["bands"] = {name: _band_of(name, keys, folder) for name, keys in settings["bands"].items()}
    settings["unit"] = one_unit(settings.get("unit"), settings.pop("zero_point", None))
    return TableMapping(**settings)


def one_unit(unit: str | None, zero_point: float | None) -> str | None:
    """A zero point is another way to give the unit of fluxes."""
    if unit and zero_point is not None:
        raise AgndbError(f"Give the unit {unit} or a zero point, not both.")
    return unit if zero_point is None else f"zero point {zero_point:g}"


def _band_of(name: str, keys: Mapping[str, Any], folder: Path) -> BandMapping:
    keys = {"column": name, **_checked(keys, _BAND_KEYS)}
    lists = {
        key: [keys[key]] if isinstance(keys[key], str) else keys[key] for key in _COLUMN_KEYS if key in keys
    }
    for key, names in lists.items():
        _require_items(names, str, key)
        if not names or len(names) != len(lists["column"]):
            raise AgndbError(f"band {name} needs one {key} for each column.")
    measurements = [
        Measurement(**dict(zip(lists, names, strict=True)), limit_sigma=keys.get("limit_sigma"))
        for names in zip(*lists.values(), strict=True)
    ]
    curve = keys.get("filter")
    if UNANSWERED in (curve, keys.get("unit")):
        raise AgndbError(f"band {name} still has a '{UNANSWERED}'. Answer it, or delete the band's line.")
    if curve and (folder / curve).is_file():
        curve = str(folder / curve)
    return BandMapping(measurements, keys.get("unit"), curve, keys.get("ab_offset"))


def _checked(settings: Mapping[str, Any], types: Mapping[str, Any]) -> dict[str, Any]:
    settings = {key.lower(): value for key, value in settings.items()}
    _require_known(settings, types, "key")
    for key, value in settings.items():
        _require_items([value], types[key], key)
    return settings


def _require_items(values: Iterable[Any], kinds: Any, key: str) -> None:
    for value in values:
        if not isinstance(value, kinds) or (isinstance(value, bool) and kinds is not bool):
            expected = _TYPE_NAMES[kinds[0] if isinstance(kinds, tuple) else kinds]
            raise AgndbError(f"{key} has {value!r} where {expected} is needed.")


def _require_known(names: Iterable[str], known: Iterable[str], kind: str) -> None:
    for name in names:
        if name not in known:
            raise AgndbError(f"There is no {kind} {name!r}. The nearest are {nearest_names(name, known)}.")
