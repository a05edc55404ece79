"""What the user says of the spectra, beside what their files say."""

import functools
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypeVar

from agndb.errors import AgndbError

MAX_REDSHIFT = 20.0
MAX_EBV = 10.0
LIMITS = {
    "z": (-0.01, MAX_REDSHIFT),
    "ra": (-360.0, 360.0),
    "dec": (-90.0, 90.0),
    "mw_ebv": (0.0, MAX_EBV),
    "resolution": (10.0, 1e6),
    "resolution_fwhm_aa": (1e-3, 1e3),
}
COLUMN_ROLES = ("wavelength", "flux", "error", "variance", "ivar", "mask", "good")
_SUBJECTS = {
    "z": "redshift",
    "ra": "position",
    "wavelength_unit": "wavelength unit",
    "flux_unit": "flux unit",
    "air": "air or vacuum wavelengths",
    "rest_frame": "frame",
    "resolution": "resolution",
    "resolution_fwhm_aa": "resolution",
}

Value = TypeVar("Value")


@dataclass(frozen=True)
class ReadOptions:
    """Each value is for the files that do not state their own. `mw_ebv` is for all."""

    z: float | None = None
    ra: float | None = None
    dec: float | None = None
    mw_ebv: float | None = None
    wavelength_unit: str | None = None
    flux_unit: str | None = None
    columns: Mapping[str, str] | None = None
    air: bool | None = None
    rest_frame: bool | None = None
    resolution: float | None = None
    resolution_fwhm_aa: float | None = None
    insisted: tuple[str, ...] = ()
    """The options that replace what a file states, because they were given for that file alone."""

    def __post_init__(self) -> None:
        for name in LIMITS:
            if (value := getattr(self, name)) is not None:
                require_within_limits(name, value)
        if (self.ra is None) != (self.dec is None):
            raise AgndbError("Give both --ra and --dec, or neither.")
        if self.resolution and self.resolution_fwhm_aa:
            raise AgndbError("Give either --resolution or --resolution-fwhm.")
        roles = set(self.columns or ())
        if unknown := roles - set(COLUMN_ROLES):
            raise AgndbError(f"--column takes {', '.join(COLUMN_ROLES)}, and not {min(unknown)!r}.")
        if len(roles & {"error", "variance", "ivar"}) > 1:
            raise AgndbError("Give only one of the columns error, variance and ivar.")

    @classmethod
    def of(cls, *, columns: Mapping[str, Any] | None, **values: Any) -> Self:
        """From a caller's values, which may be numpy's numbers and astropy's units."""
        plain: dict[str, Any] = {
            name: (float if name in LIMITS else str if name.endswith("_unit") else bool)(value)
            for name, value in values.items()
            if value is not None
        }
        return cls(columns={role: str(name) for role, name in columns.items()} if columns else None, **plain)

    @functools.cached_property
    def given(self) -> dict[str, Any]:
        return {name: each for name, each in asdict(self).items() if each is not None and name != "insisted"}

    def for_one_file(self) -> Self:
        return replace(self, insisted=tuple(self.given))

    def prevails(self, name: str, stated: object, notes: set[str]) -> bool:
        """Whether the option is given, and applies to a file that states this value, or None."""
        if (given := getattr(self, name)) is None:
            return False
        if stated is None or name in self.insisted:
            return True
        if stated != given:
            notes.add(
                f"Kept the file's own {_SUBJECTS[name]} for {{}}. An option replaces what a file states "
                "only if you ingest that file alone."
            )
        return False

    def choose(self, name: str, stated: Value | None, notes: set[str]) -> Value | None:
        return getattr(self, name) if self.prevails(name, stated, notes) else stated

    def after(self, earlier: Self) -> Self:
        """These with a file's earlier options. One given for it alone outranks one given for many."""
        new = {k: v for k, v in self.given.items() if k in self.insisted or k not in earlier.insisted}
        old = earlier.given
        if new.keys() & {"resolution", "resolution_fwhm_aa"}:
            old = {name: each for name, each in old.items() if not name.startswith("resolution")}
        return type(self)(**old | new, insisted=tuple(dict.fromkeys(earlier.insisted + self.insisted)))

    def to_json(self) -> str | None:
        return json.dumps(given | {"insisted": self.insisted}) if (given := self.given) else None

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**values | {"insisted": tuple(values["insisted"])})


def require_within_limits(name: str, value: float) -> None:
    low, high = LIMITS[name]
    if not (math.isfinite(value) and low <= value <= high):
        raise AgndbError(f"{name} is {value:g}, and must lie between {low:g} and {high:g}.")
