"""SDSS spectra of the simulated field's sources, with a known host fraction."""

from pathlib import Path

import fitsio
import numpy as np
import polars as pl

from agndb.demo.simulated.field import Field
from agndb.fitting.arrays import Floats
from agndb.fitting.sed.igm import igm_transmission
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.parameters import PARAMETERS
from agndb.fitting.spectra.basis import WINDOW_AA, Basis
from agndb.ingest.extinction import extinction_mag
from agndb.ingest.spectra.sdss import spectrum_name

N_NEARBY, N_DISTANT = 100, 40
PLATE, MJD = 9900, 59000
SIGNAL_TO_NOISE = 25
_LOG_WAVELENGTH = np.arange(35_800, 39_640) / 1e4
_FLUX_UNITS_PER_UJY_AA2 = 2.99792458e6  # f_λ in 1e-17 erg/s/cm²/Å is this times f_ν in µJy over λ².


def write_spectra(
    field: Field, model: SedModel, basis: Basis, folder: Path, rng: np.random.Generator
) -> pl.DataFrame:
    """Each spectrum's source `id`, `spectrum_id`, `fiber` and true `host_fraction`.

    Those of nearby sources are sums of eigenspectra. Those of the sample are its true SED models.
    """
    sources = field.sources.with_columns(field.objects["mw_ebv"].head(field.sources.height))
    chosen = pl.concat(
        [sources.filter(fate="min_z").head(N_NEARBY), sources.filter(fate="kept").head(N_DISTANT)]
    )
    folder.mkdir(parents=True, exist_ok=True)
    wavelength_aa, truths = 10**_LOG_WAVELENGTH, []
    for fiber, source in enumerate(chosen.rows(named=True), 1):
        rest_aa = np.append(wavelength_aa / (1 + source["z"]), np.linspace(*WINDOW_AA, 50))
        if source["fate"] == "kept":
            host, agn = _from_model(model, [source[name] for name in PARAMETERS], source["z"], rest_aa)
        else:
            host, agn = _from_eigenspectra(basis, rest_aa, rng)
        flux, in_window = np.split(host + agn, [len(wavelength_aa)])
        flux = flux * 10 ** (-0.4 * extinction_mag(wavelength_aa, source["mw_ebv"]))
        spectrum_id = spectrum_name(PLATE, MJD, fiber)
        _write(folder / f"spec-{spectrum_id}.fits", flux, source, fiber, rng)
        truths.append((source["id"], spectrum_id, fiber, host[len(wavelength_aa) :].sum() / in_window.sum()))
    return pl.DataFrame(truths, ["id", "spectrum_id", "fiber", "host_fraction"], orient="row")


def _from_model(model: SedModel, truth: list[float], z: float, rest_aa: Floats) -> tuple[Floats, Floats]:
    scale = model.ujy_per_luminosity(z) * igm_transmission(rest_aa, z) * _FLUX_UNITS_PER_UJY_AA2
    galaxy, disc, dust = (
        np.interp(rest_aa, grid_aa, l_nu) * scale / (rest_aa * (1 + z)) ** 2
        for grid_aa, l_nu in model.luminosities(truth)
    )
    return galaxy, disc + dust


def _from_eigenspectra(basis: Basis, rest_aa: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    host_fraction, total_flux = rng.uniform(0.15, 0.85), rng.uniform(10, 40)
    modes = basis.at(rest_aa)
    components = []
    for part, share in ((basis.host, host_fraction), (basis.agn, 1 - host_fraction)):
        coefficients = np.append(1, rng.normal(0, 0.03, len(modes[part]) - 1))
        components.append(
            total_flux * share * coefficients @ modes[part] / (coefficients @ basis.window_flux[part])
        )
    return components[0], components[1]


def _write(path: Path, flux: Floats, source: dict[str, float], fiber: int, rng: np.random.Generator) -> None:
    """Pixels beyond the eigenspectra's ends have no weight."""
    sigma = np.nanmedian(flux) / SIGNAL_TO_NOISE
    coadd = {
        "flux": np.nan_to_num(rng.normal(flux, sigma)).astype("f4"),
        "loglam": _LOG_WAVELENGTH.astype("f4"),
        "ivar": (np.isfinite(flux) / sigma**2).astype("f4"),
        "and_mask": np.zeros(len(flux), "i4"),
    }
    target = {"PLATE": PLATE, "MJD": MJD, "FIBERID": fiber, "CLASS": "QSO", "ZWARNING": 0}
    target |= {"Z": source["z"], "PLUG_RA": source["ra"], "PLUG_DEC": source["dec"]}
    with fitsio.FITS(path, "rw", clobber=True) as file:
        file.write(coadd, extname="COADD")
        file.write({name: np.array([value]) for name, value in target.items()}, extname="SPECOBJ")
