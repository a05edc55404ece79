"""The list of lines and windows: the built-in TOML file, with a user's additions."""

import functools
import math
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from agndb.errors import AgndbError, nearest_names
from agndb.fitting.spectra.quantities.rest_frame import DATA_FOLDER

LINES_FILE = DATA_FOLDER / "lines.toml"
MAX_LINES_PER_WINDOW = 40

Pair = tuple[float, float]


@dataclass(frozen=True)
class ListedLine:
    name: str
    wavelength_aa: tuple[float, ...]
    """Several lines have free strengths, and their sum is reported. For iron, the band that is reported."""
    kind: str = "narrow"
    label: str = ""
    companions: tuple[Pair, ...] = ()
    """Wavelengths and fixed relative strengths of lines that are fitted with it, and not reported."""
    fwhm_km_s: Pair = (1200.0, 16500.0)
    largest_shift_km_s: float = 4500.0
    n_gaussians: int = 1
    profile_of: str = ""
    at_most: tuple[str, float] | None = None
    """A forbidden line, and the largest ratio to it when the narrow lines are wider than star formation's."""
    is_optional: bool = False
    """Whether it is left out unless the pixels call for it, because it would take a broad line's peak."""
    is_reported: bool = True

    @functools.cached_property
    def centre_aa(self) -> float:
        return sum(self.wavelength_aa) / len(self.wavelength_aa)


@dataclass(frozen=True)
class ListedWindow:
    name: str
    range_aa: Pair
    lines: tuple[ListedLine, ...]
    masks_aa: tuple[Pair, ...] = ()
    continuum_aa: int | None = None
    has_troughs: bool = False
    narrow_fwhm_km_s: Pair = (20.0, 1200.0)
    wing_fwhm_km_s: Pair = (235.0, 1200.0)
    largest_wing_shift_km_s: float = 400.0
    """Much more, and the wing of Hα would fit [N II]."""


@dataclass(frozen=True)
class LineList:
    windows: tuple[ListedWindow, ...]
    observed_masks_aa: tuple[Pair, ...]


def read_line_list(additions: str = "") -> LineList:
    """`additions` is TOML text. An entry with a built-in name changes only the keys that it gives."""
    listed = tomllib.loads(LINES_FILE.read_text(encoding="utf-8"))
    try:
        added = tomllib.loads(additions)
    except tomllib.TOMLDecodeError as error:
        raise AgndbError(f"it is not valid TOML: {error}.") from None
    for key, value in added.items():
        if key not in listed:
            raise AgndbError(f"it has the key {key!r}. The keys are {', '.join(listed)}.")
        if key == "observed_masks_aa":
            listed[key] = value
            continue
        if not isinstance(value, dict) or not all(isinstance(entry, dict) for entry in value.values()):
            raise AgndbError(f"each of its {key} needs a heading, such as [{key}.my_name].")
        listed[key] |= {name: listed[key].get(name, {}) | entry for name, entry in value.items()}
    lines = [_line(name, entry) for name, entry in listed["lines"].items()]
    settings = {
        name: _checked(f"windows.{name}", entry, ListedWindow, "range_aa")
        for name, entry in listed["windows"].items()
    }
    homes = {line: _home(line, {name: each["range_aa"] for name, each in settings.items()}) for line in lines}
    windows = tuple(
        ListedWindow(name, lines=tuple(line for line in lines if homes[line] == name), **each)
        for name, each in settings.items()
    )
    for window in windows:
        _check_window(window)
    continua = [window.continuum_aa for window in windows if window.continuum_aa]
    if len(set(continua)) < len(continua):
        raise AgndbError("two windows have the same continuum_aa.")
    return LineList(windows, _value("the file", "observed_masks_aa", listed["observed_masks_aa"]))


def _line(name: str, entry: Mapping[str, Any]) -> ListedLine:
    line = ListedLine(name, **_checked(f"lines.{name}", entry, ListedLine, "wavelength_aa"))
    for key in entry:
        if line.kind not in _KINDS_OF_KEY.get(key, line.kind):
            hint = " Narrow lines share their window's narrow_fwhm_km_s." if key == "fwhm_km_s" else ""
            raise AgndbError(f"lines.{name} is {line.kind}, and so cannot have {key}.{hint}")
    if len(line.wavelength_aa) != {"broad": 1, "iron": 2}.get(line.kind, len(line.wavelength_aa)):
        raise AgndbError(f"lines.{name} needs {'one wavelength' if line.kind == 'broad' else 'two ends'}.")
    return line


def _home(line: ListedLine, ranges_aa: Mapping[str, Pair]) -> str:
    """Of the windows that hold the line, the one whose middle is nearest."""
    holding = [name for name, (low, high) in ranges_aa.items() if low < line.centre_aa < high]
    if not holding:
        raise AgndbError(
            f"lines.{line.name} is in no window. Add one, such as [windows.{line.name}] with "
            f"range_aa = [{0.97 * line.centre_aa:.0f}, {1.03 * line.centre_aa:.0f}]."
        )
    return min(holding, key=lambda name: abs(sum(ranges_aa[name]) / 2 - line.centre_aa))


def _check_window(window: ListedWindow) -> None:
    if (
        not 0
        < sum(len(line.wavelength_aa) + len(line.companions) for line in window.lines)
        <= MAX_LINES_PER_WINDOW
    ):
        raise AgndbError(f"windows.{window.name} must hold from 1 to {MAX_LINES_PER_WINDOW} lines.")
    if window.continuum_aa and not window.range_aa[0] < window.continuum_aa < window.range_aa[1]:
        raise AgndbError(f"continuum_aa of windows.{window.name} is outside its range_aa.")
    leaders = [line.name for line in window.lines if line.kind == "broad" and not line.profile_of]
    narrow = [line.name for line in window.lines if line.kind == "narrow"]
    for line in window.lines:
        if line.profile_of and line.profile_of not in leaders:
            raise AgndbError(f"profile_of of lines.{line.name} must name a broad line in its window.")
        if line.at_most and line.at_most[0] not in narrow:
            raise AgndbError(f"at_most of lines.{line.name} must name a narrow line in its window.")
        if line.n_gaussians > 1 and line.name not in leaders[:1]:
            raise AgndbError(
                f"lines.{line.name} can have one Gaussian only. It is not its window's first broad line."
            )


def _checked(place: str, entry: Mapping[str, Any], kind: Any, required: str) -> dict[str, Any]:
    if not re.fullmatch(r"\w+\.\w+", place, re.ASCII):
        raise AgndbError(f"the name in {place} may have only letters, digits and underscores.")
    known = [each.name for each in fields(kind) if each.name in _RULES]
    for key in entry.keys() - known:
        raise AgndbError(f"{place} has the key {key!r}. The nearest keys are {nearest_names(key, known)}.")
    if required not in entry:
        raise AgndbError(f"{place} needs {required}.")
    return {key: _value(place, key, value) for key, value in entry.items()}


def _value(place: str, key: str, value: Any) -> Any:
    is_valid, meaning = _RULES[key]
    if key == "wavelength_aa" and not isinstance(value, list):
        value = [value]
    if not is_valid(value):
        raise AgndbError(f"{key} of {place} must be {meaning}.")
    return _frozen(value)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_is_positive, value))


def _is_range(value: Any) -> bool:
    return _is_pair(value) and value[0] < value[1]


def _list_of(is_valid: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(is_valid, value))


def _is_ratio(value: Any) -> bool:
    return (
        isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and _is_positive(value[1])
    )


_RANGE = _is_range, "two rising positive numbers, such as [1000, 2000]"
_RANGES = _list_of(_is_range), "a list of ranges, such as [[5570, 5590]]"
_TEXT = (lambda value: isinstance(value, str)), "text in quotation marks"
_SWITCH = (lambda value: isinstance(value, bool)), "true or false"
_RULES: dict[str, tuple[Callable[[Any], Any], str]] = {
    **dict.fromkeys(("range_aa", "fwhm_km_s", "narrow_fwhm_km_s", "wing_fwhm_km_s"), _RANGE),
    **dict.fromkeys(("masks_aa", "observed_masks_aa"), _RANGES),
    **dict.fromkeys(("label", "profile_of"), _TEXT),
    **dict.fromkeys(("has_troughs", "is_optional", "is_reported"), _SWITCH),
    "wavelength_aa": (
        lambda value: value and all(map(_is_positive, value)),
        "a positive number, or a list of them",
    ),
    "kind": (lambda value: value in ("narrow", "broad", "iron"), '"narrow", "broad" or "iron"'),
    "companions": (_list_of(_is_pair), "a list of wavelengths with strengths, such as [[4960.3, 0.34]]"),
    **dict.fromkeys(("largest_shift_km_s", "largest_wing_shift_km_s"), (_is_positive, "a positive number")),
    "n_gaussians": (lambda value: type(value) is int and 1 <= value <= 3, "1, 2 or 3"),
    "continuum_aa": (lambda value: type(value) is int and value > 0, "a whole number of Angstrom"),
    "at_most": (_is_ratio, 'a line and a ratio, such as ["oiii", 0.5]'),
}
_KINDS_OF_KEY = {
    **dict.fromkeys(("fwhm_km_s", "largest_shift_km_s", "n_gaussians", "profile_of"), "broad"),
    **dict.fromkeys(("at_most", "is_optional"), "narrow"),
    "companions": "narrow broad",
}
