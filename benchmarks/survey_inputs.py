"""A survey for `everything.py`: simulated photometry, and real spectra with new noise and names."""

import os
import shutil
from pathlib import Path

import fitsio
import numpy as np
import polars as pl
from simulated_photometry import FILTERS, SKY_NOISE_UJY, model

from agndb.demo.simulated import formats
from agndb.fitting.sed.marshall.parameters import DISC
from agndb.fitting.sed.observations import disc_variability, survey_of
from agndb.ingest.spectra.sdss import spectrum_name

TABLE_FORMATS = {
    "csv": "ascii.csv",
    "ecsv": "ascii.ecsv",
    "fits": "fits",
    "xml": "votable",
    "tbl": "ascii.ipac",
}
NEIGHBOURS_PER_SOURCE = 100
SOURCES_PER_SPECTRUM = 40
"""One source in so many has a spectrum."""
# log_mass, log_age, log_tau, log_tau_v, log_l3000, ebv, log_l_dust less log_l3000, emline_type
LOWEST, HIGHEST = (10.0, 8.5, -1.0, -2.0, 44.0, -0.05, -0.5, -1.0), (11.6, 9.3, 1.0, 0.2, 46.0, 0.3, 0.2, 2.0)
SIDE_DEG = 4.0
WITH_HOST = "0750-52235-0499"  # It comes first, so that a survey of one has something to show.


def write_survey(folder: Path, n_sources: int, n_spectra: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    targets = _write_spectra(folder / "spectra", n_spectra, rng)[: n_sources // SOURCES_PER_SPECTRUM + 1]
    table = _positions(n_sources, rng).with_columns(z=rng.triangular(0.7, 1.2, 3.0, n_sources).round(2))
    table = table.update(targets)
    magnitudes, errors = _magnitudes(table["z"].to_numpy(), rng)
    soft_flux = 10 ** rng.uniform(-15, -13.5, n_sources)
    table = table.with_columns(
        **dict(zip(FILTERS, magnitudes.T, strict=True)),
        **{f"{band}_err": error for band, error in zip(FILTERS, errors.T, strict=True)},
        xray_soft_flux=soft_flux,
        xray_hard_flux=2 * soft_flux,
        hardness_ratio=rng.uniform(-0.8, 0.2, n_sources),
    )
    table.write_parquet(folder / "sources.parquet")
    for suffix, name in TABLE_FORMATS.items():
        formats.astropy_table(table).write(folder / f"sources.{suffix}", format=name)
    deep = _positions(NEIGHBOURS_PER_SOURCE * n_sources, rng).update(table.select("ra", "dec"))
    is_counterpart = np.arange(len(deep)) < n_sources
    deep.with_columns(mag=rng.normal(25 - 3 * is_counterpart, 1.2)).write_parquet(folder / "deep.parquet")
    _write_plain_spectra(folder / "plain", n_spectra // SOURCES_PER_SPECTRUM + 1, rng)
    _write_torus(folder / "settings")


def _write_plain_spectra(folder: Path, count: int, rng: np.random.Generator) -> None:
    folder.mkdir()
    wavelength_aa = np.arange(3800.0, 9200.0, 1.5)
    for index in range(count):
        flux = rng.normal(20 * (wavelength_aa / 5000) ** -1.5, 1.0)
        columns = {"wavelength": wavelength_aa, "flux": 1e-17 * flux, "error": 1e-17}
        pl.DataFrame(columns).write_csv(folder / f"plain{index}.csv")


def _write_torus(folder: Path) -> None:
    """The manual's example of a user's component."""
    folder.mkdir()
    shutil.copyfile(Path(__file__).parents[1] / "docs/examples/skirtor.toml", folder / "torus.toml")
    grid = Path(os.environ["AGNDB_DATA"], "templates", "torus", "SKIRTOR_mean_3p.npz")
    shutil.copyfile(grid, folder / grid.name)


def _positions(count: int, rng: np.random.Generator) -> pl.DataFrame:
    ra, dec = rng.uniform(0, SIDE_DEG, (2, count))
    return pl.DataFrame({"id": np.arange(count), "ra": 34 + ra, "dec": dec - 6})


def _magnitudes(z: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Of variable quasars in their hosts."""
    truths, filters = rng.uniform(LOWEST, HIGHEST, (len(z), len(LOWEST))), list(FILTERS.values())
    truths[:, 6] += truths[:, 4]
    _, survey = np.unique([survey_of(band) for band in FILTERS], return_inverse=True)
    flux_ujy = np.empty((len(z), len(filters)))
    for each in np.unique(z):
        components = model().band_fluxes_ujy(truths[z == each], each, filters)
        sigma = disc_variability(
            np.array([band.effective_wavelength_aa for band in filters]) / (1 + each), 0.13
        )
        components[:, DISC] *= np.exp(
            sigma * rng.standard_normal((len(components), survey.max() + 1))[:, survey]
        )
        flux_ujy[z == each] = components.sum(axis=1)
    errors = (1.0857 * np.hypot(SKY_NOISE_UJY / flux_ujy, 0.04)).clip(max=0.5)
    return rng.normal(23.9 - 2.5 * np.log10(flux_ujy), errors), errors


def _write_spectra(folder: Path, count: int, rng: np.random.Generator) -> pl.DataFrame:
    """Returns each one's position and redshift."""
    folder.mkdir()
    originals = sorted(Path(os.environ["AGNDB_DATA"], "sdss", "agn").glob("spec-*.fits"))
    originals.sort(key=lambda path: WITH_HOST not in path.name)
    positions, redshifts = _positions(count, rng), np.empty(count)
    for first, original in enumerate(originals[:count]):
        contents, pixels, target = _editable_copy(original, folder / "model")
        flux = pixels["flux"].copy()
        sigma = 0.3 / np.sqrt(np.where(pixels["ivar"] > 0, pixels["ivar"], np.inf))
        for index in range(first, count, len(originals)):
            pixels["flux"] = flux + sigma * rng.standard_normal(len(flux), np.float32)
            name = 1000 + index // 640, 60000, 1 + index % 640
            target[0] = (
                *name,
                *positions.row(index)[1:],
                target["Z"][0],
                target["CLASS"][0],
                0,
                *_imaging(rng),
            )
            redshifts[index] = target["Z"][0]
            (folder / f"spec-{spectrum_name(*name)}.fits").write_bytes(contents)
    return positions.drop("id").with_columns(z=redshifts)


def _imaging(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, int]:
    psf_mag, extendedness = rng.normal(rng.uniform(17.5, 19.5), 0.1, 5), rng.exponential(0.2)
    return psf_mag, psf_mag - extendedness, 3 if extendedness > 0.145 else 6


def _editable_copy(original: Path, scratch: Path) -> tuple[bytearray, np.ndarray, np.ndarray]:
    """The bytes of a file with only the columns that agndb needs, and its two tables as views of them."""
    with fitsio.FITS(original) as file, fitsio.FITS(scratch, "rw", clobber=True) as slim:
        z = float(file[2]["Z"][:][0])
        target = {
            "PLATE": 0,
            "MJD": 0,
            "FIBERID": 0,
            "PLUG_RA": 0.0,
            "PLUG_DEC": 0.0,
            "Z": z,
            "CLASS": b"QSO",
            "ZWARNING": 0,
        }
        target |= dict(
            zip(("PSFMAG", "CMODELMAG", "OBJC_TYPE"), _imaging(np.random.default_rng(0)), strict=True)
        )
        slim.write(file[1].read(columns=["flux", "loglam", "ivar", "and_mask"], lower=True), extname="COADD")
        slim.write({name: np.array([value]) for name, value in target.items()}, extname="SPECOBJ")
    contents = bytearray(scratch.read_bytes())
    with fitsio.FITS(scratch) as slim:
        tables = [
            np.frombuffer(contents, dtype, unit.get_nrows(), unit.get_offsets()["data_start"])
            for unit in slim[1:3]
            for dtype in [
                [
                    (name, kind.replace("<U", "S"), *shape)
                    for name, kind, *shape in unit.get_rec_dtype()[0].descr
                ]
            ]
        ]
    scratch.unlink()
    return contents, *tables
