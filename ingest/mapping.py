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
    "id": ("source_id", "object_id", "objid", "name", "xid", "target_id"),
    "ra": ("raj2000", "radeg", "ra2000", "ra_icrs", "alpha_j2000", "right_ascension"),
    "dec": (
        *("dej2000", "decj2000", "dedeg", "decdeg", "dec2000", "decl2000"),
        *("de_icrs", "delta_j2000", "decl", "de", "declination"),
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

_NUMBER = (int, float)
_TOP_KEYS: dict[str, Any] = {
    **dict.fromkeys(("columns", "units", "bands"), dict),
    **dict.fromkeys(("nulls", "ignore"), list),
    **dict.fromkeys(("dereddened", "trust_units"), bool),
    "unit": str,
    "limit_sigma": _NUMBER,
}
_BAND_KEYS: dict[str, Any] = {
    **dict.fromkeys(("column", "error", "limit"), (str, list)),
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

    @property
    def columns(self) -> list[str]:
        return [
            each for each in (self.column, self.error, self.limit, self.limit_sigma) if isinstance(each, str)
        ]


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
    nulls: Sequence[float] = ()
    ignore: Sequence[str] = ()
    limit_sigma: float | None = None
    dereddened: bool = False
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
    return TableMapping(**settings)


def _band_of(name: str, keys: Mapping[str, Any], folder: Path) -> BandMapping:
    keys = {"column": name, **_checked(keys, _BAND_KEYS)}
    lists = {
        key: [keys[key]] if isinstance(keys[key], str) else keys[key]
        for key in ("column", "error", "limit")
        if key in keys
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
