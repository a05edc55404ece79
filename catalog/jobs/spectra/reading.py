"""What ingest workers do: from files to the rows that describe their spectra."""

import functools
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.filters import Filter
from agndb.fitting.spectra.photometry import GridPhotometer
from agndb.ingest.bands import load_band
from agndb.ingest.spectra.files import read_spectra, with_options
from agndb.ingest.spectra.options import ReadOptions
from agndb.ingest.spectra.spectrum import NotASpectrumError, Spectrum
from agndb.workers.work import Work

_NOT_COLUMNS = ("grid_aa", "flux", "ivar", "imaging", "notes")
_COLUMNS = [each.name for each in fields(Spectrum) if each.name not in _NOT_COLUMNS]


@dataclass(frozen=True, eq=False)
class Measured:
    spectrum: Spectrum
    row: dict[str, Any]
    """Its row of `spectra`, but for what depends on the warehouse or on the dust map."""


@dataclass(frozen=True, eq=False)
class ReadFile:
    path: Path
    spectra: list[Measured] = field(default_factory=list)
    refusal: str | None = None
    holds_other_data: bool = False
    keeps_options: bool = False
    """Whether it was read with options from an earlier ingest."""


@dataclass(frozen=True)
class EarlierIngest:
    """How a file was last read, if the user gave options for it."""

    origin: str
    options: ReadOptions
    data_checksums: frozenset[str]
    started_at_s: float


@functools.cache
def sdss_filters() -> dict[str, Filter]:
    """g, r and i, through 1.3 airmasses."""
    bands = {letter: load_band(f"sdss_{letter}") for letter in "gri"}
    return {
        letter: Filter(band.name, band.wavelength_aa, band.transmission) for letter, band in bands.items()
    }


class ReadingWork(Work[list[Path], list[ReadFile]]):
    def __init__(self, options: ReadOptions, earlier: Mapping[str, list[EarlierIngest]]) -> None:
        """`earlier` is by the files' names, without their folders."""
        self._options, self._earlier = options, earlier

    def run(self, task: list[Path]) -> list[ReadFile]:
        return [self._read(path) for path in task]

    def _read(self, path: Path) -> ReadFile:
        options = self._options
        for earlier in sorted(self._earlier.get(path.name, ()), key=lambda each: each.origin != str(path)):
            if _is_same_file(path, earlier):
                options = options.after(earlier.options)
                break
        return replace(_read_file(path, options), keeps_options=options.given != self._options.given)

    def split(self, task: list[Path]) -> list[list[Path]]:
        return [[path] for path in task]

    def abandon(self, task: list[Path], status: str) -> list[ReadFile]:
        return [ReadFile(path, refusal=f"reading it failed ({status}). It may be damaged.") for path in task]


def read_objects(spectra: Mapping[str, Any], options: ReadOptions) -> Iterator[ReadFile]:
    """specutils' spectra by name, each as though it were a file."""
    from agndb.ingest.spectra.loaders import listing_of
    from agndb.ingest.spectra.plain import read_listing

    for name, given in spectra.items():
        origin = Path(f"<Spectrum {name}>")
        try:
            spectrum = with_options(read_listing(listing_of(given), name, options), options)
        except AgndbError as error:
            yield ReadFile(origin, refusal=str(error))
        else:
            yield ReadFile(origin, [Measured(spectrum, _row(spectrum, origin, None))])


def _is_same_file(path: Path, earlier: EarlierIngest) -> bool:
    """Whether the file is untouched, or else was moved or saved again with the same pixels."""
    if earlier.origin == str(path) and path.exists() and path.stat().st_ctime < earlier.started_at_s:
        return True
    spectra = _read_file(path, earlier.options).spectra
    return any(each.row["data_checksum"] in earlier.data_checksums for each in spectra)


def _read_file(path: Path, options: ReadOptions) -> ReadFile:
    try:
        spectra = read_spectra(path, options)
    except AgndbError as error:
        return ReadFile(path, refusal=str(error), holds_other_data=isinstance(error, NotASpectrumError))
    return ReadFile(path, [Measured(each, _row(each, path, options.to_json())) for each in spectra])


def _row(spectrum: Spectrum, path: Path, read_options: str | None) -> dict[str, Any]:
    grid_checksum, photometer = _grid(spectrum.grid_aa.tobytes())
    first, flux, ivar = spectrum.first_grid_pixel, spectrum.flux, spectrum.ivar
    digest = hashlib.sha256(f"{grid_checksum} {first} {spectrum.flux_calibration}".encode())
    digest.update(flux.data)
    digest.update(ivar.data)
    magnitudes = photometer.magnitudes(first, flux, ivar)
    if spectrum.flux_calibration == "relative":
        magnitudes[:] = np.nan
    return {
        **{name: getattr(spectrum, name) for name in _COLUMNS},
        **{f"spectro_{band}": value for band, value in zip(sdss_filters(), magnitudes.tolist(), strict=True)},
        "origin": str(path),
        "read_options": read_options,
        "data_checksum": digest.hexdigest()[:32],
        "snr_i": photometer.median_snr_i(first, flux, ivar),
        "start_aa": photometer.blue_edges_aa[first],
        "stop_aa": photometer.red_edges_aa[first + len(flux) - 1],
        "good_ranges_aa": photometer.good_ranges_aa(first, ivar).tolist(),
        "n_pixels": len(flux),
        "grid_checksum": grid_checksum,
    }


@functools.lru_cache(maxsize=8)
def _grid(grid_bytes: bytes) -> tuple[int, GridPhotometer]:
    grid_checksum = int.from_bytes(hashlib.sha256(grid_bytes).digest()[:8], signed=True)
    return grid_checksum, GridPhotometer(np.frombuffer(grid_bytes), list(sdss_filters().values()))
