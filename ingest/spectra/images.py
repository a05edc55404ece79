"""Spectra in FITS images: IRAF's, LAMOST's, and any other with wavelengths along its first axis."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import specutils
from astropy.io import fits
from numpy.typing import NDArray

from agndb.errors import AgndbError
from agndb.ingest.spectra.header import Header
from agndb.ingest.spectra.options import ReadOptions
from agndb.ingest.spectra.plain import PixelListing
from agndb.ingest.spectra.roles import find_roles, role_of
from agndb.ingest.spectra.scales import parse_unit
from agndb.ingest.spectra.spectrum import NotASpectrumError, require_pixel_count

_MOST_BANDS = 8
# Since DR5 the third row holds wavelengths, which are those of the header.
_LAMOST_ROWS = ("flux", "ivar", "", "andmask", "ormask")
_FLUX_EXTENSIONS = ("PRIMARY", "SCI", "DATA", "SPECTRUM", "SPEC", "")
_AXIS_CARDS = re.compile(r"CRVAL1|CRPIX1|CDELT1|CD1_1|PC1_1|PV1_\d+")
_STANDARD_AXIS = re.compile(r"(AWAV|WAVE|FREQ)(-[A-Z2]{3})?")

Columns = dict[str, NDArray[Any]]


def in_images(path: Path, options: ReadOptions) -> list[PixelListing]:
    """A spectrum for each aperture of each image of fluxes. Other images may hold its errors and flags."""
    with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False) as file:
        images = [hdu for hdu in file if hdu.is_image and hdu.shape]
        with_axis = [hdu for hdu in images if _role(hdu) == "flux" and _has_axis(hdu, images)]
        if not with_axis and any(not hdu.is_image for hdu in file):
            return []
        if not with_axis:
            refusal = AgndbError if len(images[0].shape) == 1 else NotASpectrumError
            raise refusal("it holds an image without a wavelength scale.")
        listings = []
        for image in with_axis:
            later = images[images.index(image) + 1 :]
            end = next((index for index, hdu in enumerate(later) if hdu in with_axis), len(later))
            near = images if len(with_axis) == 1 else later[:end]
            companions = [hdu for hdu in near if hdu is not image and hdu.shape == image.shape]
            listings += _apertures(image, companions, Header.of_fits(file[0].header, image.header), options)
        return listings


def _role(image: Any) -> str | None:
    return role_of(image.name) or (
        "flux" if image.name in _FLUX_EXTENSIONS or "CRVAL1" in image.header else None
    )


def _has_axis(image: Any, images: list[Any]) -> bool:
    axis_type = str(image.header.get("CTYPE1", "")).upper()
    has_scale = "CRVAL1" in image.header and not axis_type.startswith(("RA-", "GLON", "PIXEL"))
    has_scale = has_scale or "COEFF0" in image.header or axis_type == "MULTISPE"
    return has_scale or any(_role(each) == "wavelength" for each in images)


def _apertures(image: Any, companions: list[Any], header: Header, options: ReadOptions) -> list[PixelListing]:
    shape = _bands_apertures_pixels(image.shape, header)
    require_pixel_count(shape[2])
    names = _band_names(shape[0], header)
    bands: Columns = dict(zip(names, image.data.reshape(shape), strict=True))
    units = {}
    for number, hdu in enumerate(companions if shape[0] == 1 else (), 1):
        name = hdu.name if hdu.name and hdu.name not in bands else f"extension_{number}"
        bands[name] = hdu.data.reshape(shape[1:])
        if (unit := hdu.header.get("BUNIT")) and unit != header.text("BUNIT"):
            units[name] = unit
    if not any(role_of(name) == "wavelength" for name in bands):
        bands["wavelength"], units["wavelength"] = _wavelengths(image.header, header, shape[1:])
    roles = find_roles(list(bands), options)
    apertures = [
        pl.DataFrame({name: bands[name][aperture].astype(float) for name in roles.columns})
        for aperture in range(shape[1])
    ]
    spans = np.array([(each[roles.wavelength].min(), each[roles.wavelength].max()) for each in apertures])
    if spans[:, 1].min() - spans[:, 0].max() < np.ptp(spans) / 2:  # They are an echelle's orders.
        apertures = [pl.concat(apertures)]
    return [PixelListing(each, roles, units, header, "image", is_usually_air=True) for each in apertures]


def _bands_apertures_pixels(shape: tuple[int, ...], header: Header) -> tuple[int, int, int]:
    """IRAF's order of axes. The rows of another flat image are bands: flux, error and the like."""
    *others, n_pixels = shape
    is_irafs = bool(header.text("APNUM1")) or header.text("CTYPE1") == "MULTISPE"
    n_rows = int(np.prod(others))
    if is_irafs and len(others) == 2:
        return others[0], others[1], n_pixels
    if header.text("APNUM2") or header.text("CTYPE1") == "MULTISPE":
        return 1, n_rows, n_pixels
    if n_rows > _MOST_BANDS:
        raise AgndbError(f"it holds an image of {n_rows:,} rows. Extract the spectrum from it first.")
    return n_rows, 1, n_pixels


def _band_names(count: int, header: Header) -> list[str]:
    if header.survey == "lamost" and count == len(_LAMOST_ROWS):
        return [name or "continuum" for name in _LAMOST_ROWS]
    labels = [header.text(f"BANDID{n}", f"ROW{n}", f"ARRAY{n}") for n in range(1, count + 1)]
    if count > 1 and not any(labels):
        return [f"column_{index}" for index in range(count)]
    # IRAF's labels run on, as in "sigma - background fit, weights variance".
    words = [label.partition(" - ")[0].strip().lower() for label in labels]
    return ["flux"] + [
        word if word and word not in words[:index] else f"row_{index + 1}"
        for index, word in enumerate(words)
        if index
    ]


def _wavelengths(cards: Any, header: Header, shape: tuple[int, int]) -> tuple[NDArray[Any], str]:
    """Each aperture's wavelengths, and their unit if it is stated.

    specutils is given the axis alone: it fails on IRAF's bands, and on the sky's cards that a camera leaves.
    """
    in_wat = re.search(r"units=(\w+)", header.text("WAT1_001"))
    stated = (in_wat[1] if in_wat else None, header.text("CUNIT1"))
    unit = next((text for text in stated if text and _is_spectral(text)), "")
    if header.text("CTYPE1") == "MULTISPE":
        axes = fits.PrimaryHDU(np.zeros(shape), cards)
        axes.header["WCSDIM"] = 2
        axes.header.remove("BUNIT", ignore_missing=True)
        orders = specutils.SpectrumCollection.read(
            fits.HDUList([axes]), format="iraf", spectral_axis_unit="m"
        )
        return orders.spectral_axis.value, unit
    axis = fits.PrimaryHDU(np.zeros(shape[1]))
    if "CRVAL1" in cards:
        axis.header.update({key: float(cards[key]) for key in cards if _AXIS_CARDS.fullmatch(key)})
    else:
        axis.header.update(CRVAL1=cards["COEFF0"], CDELT1=cards["COEFF1"])
    if not {"CDELT1", "CD1_1", "PC1_1"} & set(axis.header):
        raise AgndbError("its header gives no step in wavelength, in CDELT1 or CD1_1.")
    # The unit is applied later, so here it is the standard's own. Air is converted later too.
    standard = _STANDARD_AXIS.fullmatch(header.text("CTYPE1"))
    algorithm = (standard[2] or "") if standard else ""
    if algorithm not in ("", "-LOG"):
        raise AgndbError(f"its wavelength scale {header.text('CTYPE1')} is not linear. Resample it first.")
    axis.header.setdefault("CRPIX1", 1.0)
    axis.header.update(CTYPE1="WAVE" + algorithm, CUNIT1="m")
    values = specutils.Spectrum.read(fits.HDUList([axis]), format="wcs1d-fits").spectral_axis.value
    is_log = (
        header.number("DC-FLAG") == 1
        or "CRVAL1" not in cards
        or (not standard and "LOG" in header.text("CTYPE1").upper())
    )
    return np.broadcast_to(10**values if is_log and not algorithm else values, shape), unit


def _is_spectral(text: str) -> bool:
    unit = parse_unit(text)
    return unit is not None and unit.is_equivalent(("m", "Hz", "eV"))
