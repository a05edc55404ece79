"""Stellar grids from the HDF5 files of DSPS."""

from pathlib import Path

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats, interpolation_weights
from agndb.fitting.templates.fsps import SOLAR_LUMINOSITY_ERG_S, StellarGrid
from agndb.fitting.templates.panchromatic import LOG_METALLICITIES

DATASETS = ("ssp_wave", "ssp_lg_age_gyr", "ssp_lgmet", "ssp_flux")
# The files give mass fractions and do not name their isochrones, but each grid of FSPS has a node at its Z☉.
SOLAR_METALLICITIES = (0.0142, 0.0185, 0.019, 0.0152, 0.02, 0.0134)

# DSPS's fit to FSPS, for each IMF: the share of the mass returned by 100 Myr, and its early slope per dex.
_MASS_RETURN = {
    "salpeter": (0.13, 0.055),
    "chabrier": (0.225, 0.145),
    "kroupa": (0.211, 0.13),
    "van-dokkum": (0.238, 0.156),
}


def surviving_mass(log_age: Floats, imf: str) -> Floats:
    """Stars and remnants per unit mass formed, which the files lack."""

    def step(before: float, after: Floats | float, at_log_age: float, log_steepness: float) -> Floats:
        return before + (after - before) / (1 + np.exp(10**log_steepness * (at_log_age - log_age)))

    at_100_myr, early_slope = _MASS_RETURN[imf]
    returned = at_100_myr + step(early_slope, 0.08, 8.0, -0.5) * (log_age - 8)
    return 1 - step(0.005, returned, 6.5, 0.7)


def read_dsps(path: Path, imf: str, log_metallicity: float | None) -> list[StellarGrid]:
    """The populations at each of `wanted_metallicities`, interpolated linearly in log Z."""
    try:
        import h5py
    except ImportError as error:
        raise AgndbError("Reading a DSPS grid needs h5py. Install it with: pip install h5py") from error
    try:
        with h5py.File(path, "r") as file:
            wavelength_aa, log_age_gyr, log_z, flux = (np.array(file[name], float) for name in DATASETS)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise AgndbError(f"{path} is not an HDF5 file with the datasets {', '.join(DATASETS)}.") from error
    if flux.shape != (*log_z.shape, *log_age_gyr.shape, *wavelength_aa.shape) or (np.diff(log_z) <= 0).any():
        raise AgndbError(f"ssp_flux in {path} must run over increasing metallicities, ages and wavelengths.")
    solar = next(
        (z for z in SOLAR_METALLICITIES if np.isclose(10**log_z, z, rtol=0.005).any()), SOLAR_METALLICITIES[0]
    )
    available, log_age = log_z - np.log10(solar), log_age_gyr + 9
    weights = interpolation_weights(wanted_metallicities(log_metallicity, available), available)
    return [
        StellarGrid(wavelength_aa, log_age, luminosity, surviving_mass(log_age, imf))
        for luminosity in np.tensordot(weights, flux, 1) * SOLAR_LUMINOSITY_ERG_S
    ]


def wanted_metallicities(log_metallicity: float | None, available: Floats) -> list[float]:
    """The one that is asked for; or else the default model's, as near as a grid of several comes to them."""
    low, high = np.round([available.min(), available.max()], 2)
    if log_metallicity is None:
        return np.clip(
            LOG_METALLICITIES if len(available) > 1 else [0.0], available.min(), available.max()
        ).tolist()
    if not low <= log_metallicity <= high:
        raise AgndbError(f"--log-metallicity must lie within the grid's {low:g} to {high:g}.")
    return [log_metallicity]
