"""Stellar grids from python-fsps, in a child process: a missing data file makes FSPS end its process."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.templates.dsps import wanted_metallicities
from agndb.fitting.templates.fsps import SOLAR_LUMINOSITY_ERG_S, StellarGrid

IMF_TYPES = {"salpeter": 0, "chabrier": 1, "kroupa": 2, "van-dokkum": 3}
_QUOTED_LINES = 2


def run_fsps(imf: str, log_metallicity: float | None) -> tuple[list[StellarGrid], str]:
    """The populations, with gas of the stars' metallicity; and FSPS's version and libraries."""
    if importlib.util.find_spec("fsps") is None:
        raise AgndbError("python-fsps is not installed. Install agndb's 'fsps' extra, or: pip install fsps")
    if not (home := os.environ.get("SPS_HOME")) or not Path(home).is_dir():
        cause = f"is {home}, which is no folder" if home else "is not set"
        raise AgndbError(
            f"SPS_HOME {cause}. Set it to a clone of https://github.com/cconroy20/fsps, for its data."
        )
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "grid.npz")
        command = [
            sys.executable,
            "-P",
            "-m",
            __name__,
            imf,
            str(log_metallicity if log_metallicity is None else float(log_metallicity)),
            str(result),
        ]
        child = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        if child.returncode or not result.exists():  # Fortran's STOP exits with a status of zero.
            last_words = " ".join(" ".join(child.stdout.strip().splitlines()[-_QUOTED_LINES:]).split())
            raise AgndbError(f"FSPS, with SPS_HOME={home}, gave no grid: {last_words}")
        with np.load(result) as saved:
            arrays = dict(saved)
    pairs = zip(arrays["luminosity"], arrays["surviving_mass"], strict=True)
    grids = [StellarGrid(arrays["wavelength_aa"], arrays["log_age"], *each) for each in pairs]
    return grids, str(arrays["version"])


def _save_grid(imf: str, log_metallicity: float | None, path: str) -> None:
    import fsps

    population = fsps.StellarPopulation(
        zcontinuous=1,
        sfh=0,
        imf_type=IMF_TYPES[imf],
        add_neb_emission=True,
        add_dust_emission=False,
    )
    l_nu, surviving_mass = [], []
    for each in wanted_metallicities(
        log_metallicity, np.log10(population.zlegend / population.solar_metallicity)
    ):
        population.params["logzsol"] = population.params["gas_logz"] = each
        wavelength_aa, spectra = population.get_spectrum(tage=0.0, peraa=False)
        l_nu.append(spectra)
        surviving_mass.append(np.array(population.stellar_mass))
    libraries = ", ".join(name.decode().strip() for name in population.libraries)
    np.savez(
        path,
        wavelength_aa=wavelength_aa,
        log_age=population.ssp_ages,
        luminosity=np.array(l_nu) * SOLAR_LUMINOSITY_ERG_S,
        surviving_mass=surviving_mass,
        version=f"python-fsps {fsps.__version__} ({libraries})",
    )


if __name__ == "__main__":
    try:
        _save_grid(sys.argv[1], None if sys.argv[2] == "None" else float(sys.argv[2]), sys.argv[3])
    except (AgndbError, OSError, RuntimeError) as error:
        sys.exit(str(error))
