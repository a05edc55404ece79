"""DESI coadds. Their redshifts are in other files of the same folder."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError
from agndb.files import opened_fits
from agndb.ingest.spectra.fits_units import Unit
from agndb.ingest.spectra.spectrum import (
    Imaging,
    Spectrum,
    checked_grid,
    clean_pixels,
    number_within,
    resolution,
)
from agndb.ingest.units import LIGHT_KM_S, NANOMAGGY_MAG

REDSHIFT_FILE_PREFIXES = ("qso_cat", "redrock-", "zbest-")
_TARGET_COLUMNS = ("TARGETID", "Z", "ZWARN", "SPECTYPE", "TARGET_RA", "TARGET_DEC")
_ARMS = ("B", "R", "Z", "BRZ")
_WIDTHS_PER_ARM = 10

Rows = NDArray[np.void]


def is_coadd(units: list[Unit]) -> bool:
    names = {unit.keyword("EXTNAME") for unit in units}
    return "FIBERMAP" in names and any(f"{arm}_FLUX" in names for arm in _ARMS)


def read_coadd(path: Path, units: list[Unit], file_stem: str) -> list[Spectrum]:
    """Each target's arms, joined. A target can be in several coadds, so its name ends with the file's."""
    with opened_fits(path) as file:
        fibermap = file["FIBERMAP"].read(upper=True)
        arms = [
            [file[f"{arm}_{part}"].read() for part in ("WAVELENGTH", "FLUX", "IVAR", "MASK")]
            for arm in _ARMS
            if f"{arm}_FLUX" in file
        ]
    if len(np.unique(fibermap["TARGETID"])) < len(fibermap):
        raise AgndbError("it is not a DESI coadd, which has one spectrum a target. Give the coadd file.")
    grid_aa, flux, ivar = _joined(arms)
    sampled_aa, sigmas_km_s = _line_widths({unit.keyword("EXTNAME"): unit for unit in units}, len(fibermap))
    coadd_name = file_stem.removeprefix("coadd-")
    catalogs = [_targets(each, each.stat().st_mtime_ns) for each in _redshift_files(path.parent, coadd_name)]
    spectra = []
    for row, fiber in enumerate(fibermap):
        target = _description(fiber, catalogs)
        is_known = np.isfinite(sigmas_km_s[row])
        spectra.append(
            Spectrum(
                f"{target['TARGETID']}-{coadd_name}",
                "desi",
                grid_aa,
                flux[row],
                ivar[row],
                **resolution(grid_aa, sampled_aa[is_known], sigmas_km_s[row, is_known]),
                z=number_within(target.get("Z"), low=-1),
                z_warning=target.get("ZWARN"),
                ra=number_within(target.get("TARGET_RA"), 0, 360),
                dec=number_within(target.get("TARGET_DEC"), -90, 90),
                target_id=str(target["TARGETID"]),
                pipeline_class=target.get("SPECTYPE", "").strip() or None,
                survey_sfd_ebv=number_within(target.get("EBV"), low=1e-6),
                imaging=_imaging(target),
            )
        )
    return spectra


def _joined(arms: list[list[NDArray[Any]]]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """One grid, with the weighted mean where arms overlap: they sample the same wavelengths there."""
    grid_aa = checked_grid(np.unique(np.concatenate([arm[0] for arm in arms]).round(3)))
    weighted, weights = np.zeros((2, len(arms[0][1]), len(grid_aa)))
    for wavelength_aa, arm_flux, arm_ivar, mask in arms:
        flux, ivar = clean_pixels(arm_flux, arm_ivar, mask != 0)
        pixels = np.searchsorted(grid_aa, wavelength_aa.round(3))
        weighted[:, pixels] += flux.astype(float) * ivar
        weights[:, pixels] += ivar
    return grid_aa, *clean_pixels(weighted / np.where(weights > 0, weights, 1), weights)


def _line_widths(units: dict[str, Unit], n_targets: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Some wavelengths, and each target's σ there in km/s, or NaN.

    A resolution matrix holds each pixel's line profile, whose wings ring. The Gaussian is that through its
    three central values.
    """
    sampled_aa, sigmas_km_s = [np.zeros(0)], [np.zeros((n_targets, 0))]
    for arm in (arm for arm in _ARMS if f"{arm}_RESOLUTION" in units):
        wavelength_aa, matrices = units[f"{arm}_WAVELENGTH"].image(), units[f"{arm}_RESOLUTION"].image()
        pixels = ((np.arange(_WIDTHS_PER_ARM) + 0.5) * len(wavelength_aa) / _WIDTHS_PER_ARM).astype(int)
        centre = matrices.shape[1] // 2
        with np.errstate(all="ignore"):
            left, peak, right = np.log(matrices[:, centre - 1 : centre + 2, pixels]).swapaxes(0, 1)
            sigma_pixels = (2 * peak - left - right) ** -0.5
        km_s_per_pixel = LIGHT_KM_S * np.gradient(np.log(wavelength_aa.astype(float)))[pixels]
        sampled_aa.append(wavelength_aa[pixels])
        sigmas_km_s.append(np.where(sigma_pixels > 0, sigma_pixels * km_s_per_pixel, np.nan))
    order = np.argsort(np.concatenate(sampled_aa))
    return np.concatenate(sampled_aa)[order], np.hstack(sigmas_km_s)[:, order]


def _redshift_files(folder: Path, coadd_name: str) -> list[Path]:
    """The coadd's own redshift file, and then the quasar catalogues, which correct it."""
    own = [
        folder / f"{prefix}-{coadd_name}{suffix}"
        for prefix in ("zbest", "redrock")
        for suffix in (".fits", ".fits.gz")
    ]
    return [path for path in own if path.is_file()] + sorted(folder.glob("QSO_cat*.fits*"))


@functools.lru_cache(maxsize=8)
def _targets(path: Path, _modified_ns: int) -> Rows:
    """A redshift file's rows, in order of target."""
    with opened_fits(path) as file:
        rows = file[1].read(columns=[name for name in _TARGET_COLUMNS if name in file[1].get_colnames()])
    return rows[np.argsort(rows["TARGETID"], kind="stable")]


def _description(fiber: np.void, catalogs: list[Rows]) -> dict[str, Any]:
    """What the redshift files and the fibre map say of a target; of two, the later."""
    rows = []
    for catalog in catalogs:
        index = np.searchsorted(catalog["TARGETID"], fiber["TARGETID"])
        rows += [row for row in catalog[index : index + 1] if row["TARGETID"] == fiber["TARGETID"]]
    return {name: row[name].tolist() for row in [*rows, fiber] for name in row.dtype.names or ()}


def _imaging(target: dict[str, Any]) -> Imaging | None:
    """The Legacy Surveys' best model, whose flux is total as a cmodel magnitude's is."""
    if not (model := target.get("MORPHTYPE", "").strip()):
        return None
    magnitudes = []
    for band in "GRZ":
        flux, ivar = target.get(f"FLUX_{band}", 0), target.get(f"FLUX_IVAR_{band}", 0)
        if flux > 0 and ivar > 0:
            magnitudes.append(
                {
                    "band": f"legacy_{band.lower()}",
                    "cmodel_mag": NANOMAGGY_MAG - 2.5 * np.log10(flux),
                    "cmodel_mag_err": 2.5 / np.log(10) / (flux * np.sqrt(ivar)),
                }
            )
    return Imaging("unresolved" if model in ("PSF", "GPSF", "GGPSF") else "resolved", magnitudes)
