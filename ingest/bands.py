"""From the names of bands to their filter curves."""

import difflib
import functools
import importlib.util
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError, nearest_names
from agndb.ingest.curves import Curve, read_curve, read_sedpy_curve

PAPER_BANDS = (
    *("hsc_g", "hsc_r", "hsc_i", "hsc_z", "hsc_y"),
    *("vista_j", "vista_h", "vista_ks", "irac_1", "irac_2"),
)
DATA = Path(__file__).parent / "data"

# Our names for astro-sedpy's filters. Any other filter goes by its own name, in lower case.
_SHORT_NAMES = {
    **{f"vista_{band.lower()}": f"vista_vircam_{band}" for band in ("Z", "Y", "J", "H", "Ks")},
    **{f"irac_{channel}": f"spitzer_irac_ch{channel}" for channel in "1234"},
    **{f"sdss_{band}": f"sdss_{band}0" for band in "ugriz"},
    "mips_24": "spitzer_mips_24",
}
_SYNONYMS = {
    "vista_k": "vista_ks",
    **{f"irac_ch{channel}": f"irac_{channel}" for channel in "1234"},
    **{f"wise_{channel}": f"wise_w{channel}" for channel in "1234"},
    **{f"2mass_{band}": f"twomass_{band}" for band in ("j", "h", "ks")},
}
_TUNED = re.compile(r"alma([1-9]\d{1,3})(ghz|um)")
_TUNED_HALF_WIDTH = 0.02
_GHZ_TIMES_AA = 2.99792458e9
_MAX_WAVELENGTH_RATIO = 2


@dataclass(frozen=True, eq=False)
class Band:
    """A response per photon, on any scale, at increasing wavelengths."""

    name: str
    origin: str
    wavelength_aa: NDArray[np.float64]
    transmission: NDArray[np.float64]

    @property
    def mean_wavelength_aa(self) -> float:
        return self._mean_and_width()[0]

    @property
    def relative_width(self) -> float:
        """The width in ln λ of a box of the same height and area."""
        return self._mean_and_width()[1]

    def _mean_and_width(self) -> tuple[float, float]:
        x = np.log(self.wavelength_aa)
        area = np.trapezoid(self.transmission, x)
        mean = np.trapezoid(self.transmission * x, x) / area
        return float(np.exp(mean)), float(area / self.transmission.max())


@dataclass(frozen=True)
class _Vocabulary:
    """Bands by their loose spellings."""

    names: dict[str, str] = field(default_factory=dict)
    nicknames: dict[str, str] = field(default_factory=dict)
    vega_offsets: dict[str, float] = field(default_factory=dict)


@functools.lru_cache(maxsize=1 << 16)
def loose(name: str) -> str:
    """A name without its case, spaces and punctuation, so that `HSC-g` is `hsc_g`."""
    return re.sub(r"[\W_]", "", name.lower())


def known_band(name: str) -> str | None:
    """Our name for a loosely spelled band, or None."""
    spelling = loose(name)
    if tuned := _TUNED.fullmatch(spelling):
        return f"alma_{tuned[1]}{tuned[2]}"
    return _vocabulary().names.get(spelling)


def nicknamed_band(name: str) -> str | None:
    """The band that a name such as `FUV`, `W1` or `z_sdss` means, if it is the name of a band at all."""
    return _vocabulary().nicknames.get(loose(name))


def nearest_bands(name: str) -> str:
    return nearest_names(name.strip().lower(), [*_sedpy_files(), *_own_curves()])


def resembles_a_band(name: str) -> bool:
    """Whether a name could be a misspelling of a band's."""
    return bool(difflib.get_close_matches(name.strip().lower(), [*_sedpy_files(), *_own_curves()], 1, 0.8))


def load_band(name: str, curve: str | Path | None = None) -> Band:
    """The band of that name; or, given a known filter or a curve's file as `curve`, a band so named."""
    if curve is not None and (path := Path(curve).expanduser()).is_file():
        band = Band(known_band(name) or name.strip(), str(path.absolute()), *read_curve(path))
        _require_near_namesake(band)
        return band
    wanted = name if curve is None else str(curve)
    if (known := known_band(wanted) or nicknamed_band(wanted)) is None:
        kind = "no known band" if curve is None else "neither a file nor a known band"
        raise AgndbError(f"{wanted!r} is {kind}. The nearest names are {nearest_bands(wanted)}.")
    name = known if curve is None else known_band(name) or name.strip()
    if file := _sedpy_files().get(known):
        return Band(name, file.stem, *read_sedpy_curve(file))
    return Band(name, known, *(_own_curves().get(known) or _tuned_curve(known)))


def published_vega_offset_mag(band: str) -> float | None:
    """The survey's own AB magnitude of Vega, for a known band."""
    return _vocabulary().vega_offsets.get(known_band(band) or "")


def ab_minus_vega_mag(band: Band) -> float:
    """The AB magnitude of Vega in a band: the published one, or else computed from the curve."""
    is_own_curve = Path(band.origin).is_absolute()
    if (published := published_vega_offset_mag(band.name if is_own_curve else band.origin)) is not None:
        return published
    from sedpy.observate import Filter

    # Zeros at both ends, because astro-sedpy looks for the half-power points of every curve.
    wavelength_aa = np.pad(band.wavelength_aa, 1, mode="edge") + np.pad(
        np.zeros_like(band.wavelength_aa), 1, constant_values=(-1e-3, 1e-3)
    )
    offset = -float(Filter(band.name, data=(wavelength_aa, np.pad(band.transmission, 1))).ab_to_vega)
    if not np.isfinite(offset):
        raise AgndbError(f"Vega magnitudes are not defined for {band.name}. Give its fluxes instead.")
    return offset


def _require_near_namesake(band: Band) -> None:
    """A file in nm that does not say so would otherwise turn Ks into an ultraviolet band."""
    if known_band(band.name):
        found, usual = band.mean_wavelength_aa, load_band(band.name).mean_wavelength_aa
        if max(found / usual, usual / found) > _MAX_WAVELENGTH_RATIO:
            raise AgndbError(
                f"{band.origin} lies at {found:.0f} Angstrom, but {band.name} at {usual:.0f}. "
                "State the file's unit on a first line, such as '# wavelength in nm'."
            )


def _tuned_curve(name: str) -> Curve:
    """A narrow box for `alma_343ghz` or `alma_870um`: a whole ALMA band is far wider than an observation."""
    number, unit = _TUNED.findall(loose(name))[0]
    centre_aa = _GHZ_TIMES_AA / int(number) if unit == "ghz" else 1e4 * int(number)
    return centre_aa * (1 + _TUNED_HALF_WIDTH * np.array([-1.01, -1, 1, 1.01])), np.array([0.0, 1, 1, 0])


@functools.cache
def _sedpy_files() -> dict[str, Path]:
    """astro-sedpy's curves by our names, found without importing it, which takes seconds."""
    package = importlib.util.find_spec("sedpy")
    if package is None or package.origin is None:
        raise AgndbError("The filter curves are missing. Install astro-sedpy.")
    short_name_of = {theirs: ours for ours, theirs in _SHORT_NAMES.items()}
    files = sorted((Path(package.origin).parent / "data" / "filters").glob("*.par"))
    return {short_name_of.get(file.stem, file.stem.lower()): file for file in files}


@functools.cache
def _own_curves() -> dict[str, Curve]:
    with np.load(DATA / "filters.npz") as curves:
        return {
            name: (curve[0].astype(float), curve[1].astype(float))
            for name, curve in zip(curves["names"].tolist(), curves["curves"], strict=True)
        }


@functools.cache
def _vocabulary() -> _Vocabulary:
    found = _Vocabulary()
    found.names.update({loose(name): name for name in _own_curves()})
    found.names.update(
        {loose(each): name for name, file in _sedpy_files().items() for each in (name, file.stem)}
    )
    found.names.update({loose(synonym): name for synonym, name in _SYNONYMS.items()})
    for instrument in tomllib.loads((DATA / "bands.toml").read_text("utf-8")).values():
        shared_names = instrument.pop("names", [])
        for pattern, entry in instrument.items():
            for name in map(loose, entry.get("names", shared_names)):
                for label in entry["labels"]:
                    for spelling in (name + loose(label), loose(label) + name):
                        found.nicknames.setdefault(spelling, pattern.format(label))
            found.nicknames.update(dict.fromkeys(map(loose, entry.get("alone", [])), pattern))
            if "vega" in entry:
                found.vega_offsets[pattern] = entry["vega"]
    return found
