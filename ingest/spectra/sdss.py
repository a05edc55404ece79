"""SDSS and BOSS `spec` files, and the `spSpec` files of DR7 and before."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError
from agndb.ingest.spectra.fits_units import Unit
from agndb.ingest.spectra.spectrum import (
    Imaging,
    Spectrum,
    checked_grid,
    clean_pixels,
    ivar_of_errors,
    number_within,
    resolution,
)

# Every SDSS wavelength is 10 ** (n / 10000) for an integer n.
_STEPS_PER_DEX = 10_000
_FIRST_STEP = 35_000
GRID_AA = 10 ** (np.arange(_FIRST_STEP, 40_500) / _STEPS_PER_DEX)
KM_S_PER_PIXEL = 69.03

_FATAL_BITS = {
    "FULLREJECT": 18,
    "NOSKY": 22,
    "NODATA": 24,
    "COMBINEREJ": 25,
    "BADFLUXFACTOR": 26,
    "BADSKYCHI": 27,
    "REDMONSTER": 28,
}
_FATAL_MASK = sum(1 << bit for bit in _FATAL_BITS.values())
_MORPHOLOGIES = {3: "resolved", 6: "unresolved"}
_SPSPEC_CLASSES = {1: "STAR", 2: "GALAXY", 3: "QSO", 4: "QSO", 6: "STAR"}
_MAGNITUDE_COLUMNS = {
    "psf_mag": "PSFMAG",
    "psf_mag_err": "PSFMAGERR",
    "cmodel_mag": "CMODELMAG",
    "cmodel_mag_err": "CMODELMAGERR",
}
# A_g and A_r per unit of SFD's E(B−V): Schlegel et al.'s until DR12, Schlafly & Finkbeiner's since.
_EXTINCTION_COEFFICIENTS = ((3.793, 2.751), (3.303, 2.285))


def spectrum_name(plate: int, mjd: int, fiber: int) -> str:
    return f"{plate:04d}-{mjd:05d}-{fiber:04d}"


def sfd_ebv(extinction_g: float, extinction_r: float) -> float:
    """The SFD map's E(B−V) behind SDSS's extinctions, whose ratio tells which calibration they have."""
    _, per_ebv = min(
        _EXTINCTION_COEFFICIENTS, key=lambda pair: abs(extinction_g - extinction_r * pair[0] / pair[1])
    )
    return extinction_r / per_ebv


def is_spec(units: list[Unit]) -> bool:
    """Whether the file is the survey's own, and not a table with its columns on another scale."""
    if len(units) < 2 or not {"LOGLAM", "FLUX", "IVAR"} <= units[1].columns.keys():
        return False
    primary, coadd = units[:2]
    flux_unit = coadd.keyword(f"TUNIT{coadd.columns['FLUX'][0]}")
    if (
        (flux_unit and "-17" not in flux_unit)
        or coadd.columns["FLUX"][1].shape
        or primary.keyword("VACUUM") is False
    ):
        return False
    has_target = len(units) > 2 and not {"PLATE", "CATALOGID"}.isdisjoint(units[2].columns)
    return has_target or coadd.keyword("EXTNAME") == "COADD" or primary.keyword("PLATEID") is not None


def is_spspec(units: list[Unit]) -> bool:
    primary = units[0]
    has_keywords = all(primary.keyword(name) is not None for name in ("COEFF0", "PLATEID", "FIBERID"))
    return has_keywords and len(primary.shape) == 2 and primary.shape[0] in (4, 5)


def read_spec(units: list[Unit], file_stem: str) -> Spectrum:
    primary, coadd = units[:2]
    if len(units) == 2 and primary.keyword("Z") is None:
        raise AgndbError("it lacks the table that describes the target, and may be cut short.")
    target = units[2] if len(units) > 2 else primary

    def value(column: str, keyword: str | None = None) -> Any:
        found = target.first(column)
        return primary.keyword(keyword or column) if found is None else found

    mask = coadd.column("AND_MASK") if "AND_MASK" in coadd.columns else np.zeros(1)
    flux, ivar = clean_pixels(coadd.column("FLUX"), coadd.column("IVAR"), is_fatal(mask))
    grid = _grid(coadd.column("LOGLAM").astype(float))
    wavelength_aa = grid["grid_aa"][grid.get("first_grid_pixel", 0) :][: len(flux)]
    dispersion = coadd.column("WDISP") if "WDISP" in coadd.columns else np.zeros(len(flux))
    is_known = (ivar > 0) & (dispersion > 0)
    catalog_id = target.first("CATALOGID")  # SDSS-V's, whose targets have no one fibre.
    is_star, subclass = target.first("CLASS") == "STAR", target.first("SUBCLASS") or ""
    return Spectrum(
        **_identity(value("PLATE", "PLATEID"), value("MJD"), value("FIBERID"), file_stem),
        **grid,
        **resolution(wavelength_aa, wavelength_aa[is_known], KM_S_PER_PIXEL * dispersion[is_known]),
        flux=flux,
        ivar=ivar,
        z=number_within(value("Z"), low=-1),
        z_warning=target.first("ZWARNING"),
        **_position(primary, target),
        target_id=None if catalog_id is None else str(catalog_id),
        pipeline_class=target.first("CLASS") or None,
        is_early_type_star=is_star and subclass.startswith(("O", "B", "A", "F")),
        survey_sfd_ebv=_survey_ebv(target),
        imaging=_imaging(target),
    )


def read_spspec(primary: Unit, file_stem: str) -> Spectrum:
    observed, _continuum_subtracted, error, mask = primary.image()[:4]
    flux, ivar = clean_pixels(observed, ivar_of_errors(error), is_fatal(np.nan_to_num(mask)))
    keyword = primary.keyword
    return Spectrum(
        **_identity(keyword("PLATEID"), keyword("MJD"), keyword("FIBERID"), file_stem),
        **_grid(keyword("COEFF0") + keyword("COEFF1") * np.arange(len(flux))),
        flux=flux,
        ivar=ivar,
        # Version 5 of the pipeline came with DR6, and with it the calibration to PSF magnitudes.
        flux_calibration="fiber" if str(keyword("VERS2D")).startswith("v4") else "psf",
        z=number_within(keyword("Z"), low=-1),
        ra=number_within(keyword("RAOBJ"), 0, 360),
        dec=number_within(keyword("DECOBJ"), -90, 90),
        pipeline_class=_SPSPEC_CLASSES.get(keyword("SPEC_CLN")),
        survey_sfd_ebv=number_within(keyword("SFD_EBV"), low=1e-6),
    )


def _identity(plate: int | None, mjd: int | None, fiber: int | None, file_stem: str) -> dict[str, Any]:
    if plate is None or mjd is None or fiber is None:
        return {"spectrum_id": file_stem, "survey": "sdss", "mjd": None if mjd is None else int(mjd)}
    plate, mjd, fiber = int(plate), int(mjd), int(fiber)
    name = spectrum_name(plate, mjd, fiber)
    return {"spectrum_id": name, "survey": "sdss", "plate": plate, "mjd": mjd, "fiber": fiber}


def _position(primary: Unit, target: Unit) -> dict[str, Any]:
    for ra_name, dec_name in ("PLUG_RA", "PLUG_DEC"), ("RACAT", "DECCAT"), ("FIBER_RA", "FIBER_DEC"):
        for read in target.first, primary.keyword:
            ra, dec = number_within(read(ra_name), 0, 360), number_within(read(dec_name), -90, 90)
            if ra is not None and dec is not None:
                return {"ra": ra, "dec": dec}
    return {}


def _survey_ebv(target: Unit) -> float | None:
    """SDSS-V gives E(B−V) itself, but near the plane from a 3-D map, which stops at the target's distance."""
    if (extinction := target.first("EXTINCTION")) and extinction[2] > 0:
        return sfd_ebv(*extinction[1:3])
    is_sfd = (target.first("EBV_TYPE") or "SFD").upper().startswith("SFD")
    return number_within(target.first("SFD_EBV") or (target.first("EBV") if is_sfd else None), low=1e-6)


def _grid(log_wavelength: NDArray[np.float64]) -> dict[str, Any]:
    """The stretch of the survey's grid that the file holds in single precision, or else a grid of its own."""
    steps = log_wavelength * _STEPS_PER_DEX - _FIRST_STEP
    if len(steps) > 1 and 0 <= steps[0] < len(GRID_AA) - len(steps):
        first = round(steps[0])
        if np.abs(steps - first - np.arange(len(steps))).max() < 0.01:
            return {"grid_aa": GRID_AA, "first_grid_pixel": first}
    with np.errstate(over="ignore"):
        return {"grid_aa": checked_grid(10**log_wavelength)}


def is_fatal(mask: NDArray[Any]) -> NDArray[np.bool_]:
    return mask.astype(np.int64) & _FATAL_MASK != 0


def _imaging(target: Unit) -> Imaging | None:
    # A target that imaging did not match has zeros throughout.
    columns = {name: target.first(column) or [None] * 5 for name, column in _MAGNITUDE_COLUMNS.items()}
    rows = [
        {"band": f"sdss_{band}"}
        | {name: number_within(each[index], low=1e-6) for name, each in columns.items()}
        for index, band in enumerate("ugriz")
    ]
    magnitudes = [row for row in rows if row["psf_mag"] or row["cmodel_mag"]]
    morphology = _MORPHOLOGIES.get(target.first("OBJC_TYPE"))
    return Imaging(morphology, magnitudes) if morphology or magnitudes else None
