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
from agndb.ingest.spectra.options import ReadOptions
from agndb.ingest.spectra.spectrum import Spectrum, constant_resolution

_FITS_SUFFIXES = (".fits", ".fit", ".fts")
_NOT_FOR_SURVEYS = {"wavelength_unit", "flux_unit", "columns", "air", "rest_frame"}
_SURVEYS_NOTE = "Read {} as SDSS or DESI defines them, without your columns, units or frames."
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".ascii", ".asc", ".flm", ".spec")
_TABLE_SUFFIXES = (*_TEXT_SUFFIXES, ".ecsv", ".parquet", ".tbl", ".vot")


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
        raise AgndbError("No file of spectra was given. Give FITS files or tables.")
    return spectra


def read_spectra(path: Path, options: ReadOptions) -> list[Spectrum]:
    """The spectra in one file. A refusal gives the cause, to follow the file's name."""
    try:
        spectra = _read(path, options)
    except OSError as error:
        raise AgndbError(f"it cannot be read: {error.strerror or error}") from error
    except (EOFError, zlib.error) as error:
        raise AgndbError("its compressed data are cut short or damaged. Download it again.") from error
    except AgndbError:
        raise
    except Exception as error:  # A damaged header can fail in any way, in any of the libraries that read it.
        raise AgndbError(f"it is damaged, or in a layout that is not known ({error!r}).") from error
    if len({(each.z, each.ra) for each in spectra}) > 1:  # No one value is right for several targets.
        options = replace(options, insisted=tuple(set(options.insisted) - {"z", "ra"}))
    return [with_options(each, options) for each in spectra] if options.given else spectra


def with_options(spectrum: Spectrum, options: ReadOptions) -> Spectrum:
    """The spectrum with what the user says of its target and its resolution."""
    notes, changes = set(spectrum.notes), dict[str, Any]()
    if options.prevails("z", spectrum.z, notes):
        changes |= {"z": options.z, "z_origin": "user"}
    if options.ra is not None and options.prevails("ra", spectrum.ra, notes):
        changes |= {"ra": options.ra % 360, "dec": options.dec}
    if options.mw_ebv is not None:
        changes["user_ebv"] = options.mw_ebv
    width = "resolution" if options.resolution else "resolution_fwhm_aa"
    if options.prevails(width, spectrum.instrument_sigma_km_s, notes):
        changes |= constant_resolution(spectrum.wavelength_aa, options.resolution, options.resolution_fwhm_aa)
    return replace(spectrum, notes=frozenset(notes), **changes)


def _read(path: Path, options: ReadOptions) -> list[Spectrum]:
    stem, suffix = _split_name(path.name)
    units = read_units(path) if suffix in _FITS_SUFFIXES else None
    if units and (spectra := _read_survey(path, units, stem)):
        if options.given.keys() & _NOT_FOR_SURVEYS:
            return [replace(each, notes=frozenset([_SURVEYS_NOTE])) for each in spectra]
        return spectra
    # These spare the workers Polars where they need none.
    from agndb.ingest.spectra import listings
    from agndb.ingest.spectra.plain import read_listing

    found = listings.in_fits(path, units, options) if units else listings.in_text(path, options)
    names = _names(stem, [each.label for each in found])
    return [read_listing(each, name, options) for each, name in zip(found, names, strict=True)]


def _read_survey(path: Path, units: list[Unit], stem: str) -> list[Spectrum]:
    if sdss.is_spec(units):
        return [sdss.read_spec(units, stem)]
    if sdss.is_spspec(units):
        return [sdss.read_spspec(units[0], stem)]
    return desi.read_coadd(path, units, stem) if desi.is_coadd(units) else []


def _names(stem: str, labels: list[str | None]) -> list[str]:
    """A file's spectra are told apart by their labels, or else by their number from the second on."""
    if len(labels) > 1 and all(labels) and len(set(labels)) == len(labels):
        return [f"{stem}-{label}" for label in labels]
    return [stem, *(f"{stem}-{number}" for number in range(2, len(labels) + 1))]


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
