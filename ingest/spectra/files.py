"""Finding spectrum files, and reading each as what it is."""

import os
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from agndb.errors import AgndbError
from agndb.ingest.spectra import desi, sdss
from agndb.ingest.spectra.fits_units import Unit, read_units
from agndb.ingest.spectra.options import LIMITS, ReadOptions
from agndb.ingest.spectra.spectrum import NotASpectrumError, Spectrum, measured

_FITS_SUFFIXES = (".fits", ".fit", ".fts")
_HEADER_KEYWORDS = {"Z": "z", "REDSHIFT": "z", "RA": "ra", "DEC": "dec"}
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".ascii", ".ecsv", ".parquet", ".tbl", ".vot")


def find_files(paths: Iterable[str | os.PathLike[str]]) -> dict[Path, bool]:
    """Each file given or found under a folder, once, in order; and whether it was given by name."""
    found: dict[Path, bool] = {}
    for path in (Path(os.path.normpath(Path(each).expanduser().absolute())) for each in paths):
        if path.is_dir():
            files = sorted(Path(folder, name) for folder, name in _spectrum_files(path))
            if not files:
                raise AgndbError(f"{path} holds no FITS file or table.")
            found |= {file: False for file in files if file not in found}
        elif path.is_file():
            found[path] = True
        else:
            raise AgndbError(f"There is no file or folder {path}.")
    if not (spectra := {path: named for path, named in found.items() if not _holds_redshifts(path)}):
        raise AgndbError("No file of spectra was given. Give spec, spSpec or coadd files, or plain tables.")
    return spectra


def read_spectra(path: Path, options: ReadOptions) -> list[Spectrum]:
    """The spectra in one file. A refusal gives the cause, to follow the file's name."""
    try:
        spectra = _read(path, options)
    except OSError as error:
        raise AgndbError(f"it cannot be read: {error.strerror or error}") from error
    except (EOFError, zlib.error) as error:
        raise AgndbError("its compressed data are cut short or damaged. Download it again.") from error
    except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
        raise AgndbError(f"it is damaged, or in a layout that is not known ({error!r}).") from error
    given: dict[str, Any] = {"z": options.z, "dec": options.dec, "user_ebv": options.mw_ebv}
    given["ra"] = None if options.ra is None else options.ra % 360
    given["z_origin"] = None if options.z is None else "user"
    changes = {name: value for name, value in given.items() if value is not None}
    return [replace(spectrum, **changes) for spectrum in spectra] if changes else spectra


def _read(path: Path, options: ReadOptions) -> list[Spectrum]:
    stem, suffix = _split_name(path.name)
    header: dict[str, float] = {}
    if suffix in _FITS_SUFFIXES:
        units = read_units(path)
        if sdss.is_spec(units):
            return [sdss.read_spec(units, stem)]
        if sdss.is_spspec(units):
            return [sdss.read_spspec(units[0], stem)]
        if desi.is_coadd(units):
            return desi.read_coadd(path, units, stem)
        if len(units) == 1 and not units[0].shape:
            raise AgndbError("it holds no data, and may be cut short. Download it again.")
        if not any(unit.columns for unit in units):
            raise NotASpectrumError("it holds an image. Save the spectrum as a table.")
        header = _header_values(units)
    from agndb.ingest.spectra.plain import read_plain  # Spares the workers Polars where they need none.

    return [read_plain(path, stem, options, header)]


def _header_values(units: list[Unit]) -> dict[str, float]:
    return {
        name: value
        for unit in units[:2]
        for keyword, name in _HEADER_KEYWORDS.items()
        if (value := measured(unit.keyword(keyword), *LIMITS[name])) is not None
    }


def _spectrum_files(top: Path) -> Iterable[tuple[str, str]]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            is_data = _split_name(name)[1] in _FITS_SUFFIXES + _TABLE_SUFFIXES
            if is_data and not name.lower().startswith((".", "readme")):
                yield folder, name


def _split_name(name: str) -> tuple[str, str]:
    """A file name's stem and lower-case suffix, under any `.gz`."""
    stem, dot, suffix = (name[:-3] if name.lower().endswith(".gz") else name).rpartition(".")
    return (stem, dot + suffix.lower()) if stem else (suffix, "")


def _holds_redshifts(path: Path) -> bool:
    return path.name.lower().startswith(desi.REDSHIFT_FILE_PREFIXES)
