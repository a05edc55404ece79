"""A flat ΛCDM cosmology without radiation. It spares each worker the import of astropy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats, each_row_times

CM_PER_MPC = 3.085677581491367e24
SPEED_OF_LIGHT_KM_S = 299792.458
SECONDS_PER_YEAR = 31557600.0

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)


@dataclass(frozen=True)
class Cosmology:
    hubble_km_s_mpc: float = 70.0
    omega_matter: float = 0.3

    def __post_init__(self) -> None:
        if not 40 <= self.hubble_km_s_mpc <= 110:
            raise AgndbError(f"The Hubble constant must be 40 to 110 km/s/Mpc, not {self.hubble_km_s_mpc:g}.")
        if not 0.05 <= self.omega_matter <= 0.95:
            raise AgndbError(f"The matter density must be 0.05 to 0.95, not {self.omega_matter:g}.")

    def luminosity_distance_mpc(self, z: ArrayLike) -> Floats:
        half_range = np.log1p(z) / 2
        one_plus_z = np.exp(np.multiply.outer(half_range, 1 + _NODES))
        expansion_rate = np.sqrt(self.omega_matter * one_plus_z**3 + 1 - self.omega_matter)
        comoving = half_range * each_row_times(one_plus_z / expansion_rate, _WEIGHTS)
        return np.add(1, z) * comoving * SPEED_OF_LIGHT_KM_S / self.hubble_km_s_mpc

    def age_yr(self, z: ArrayLike) -> Floats:
        omega_lambda = 1 - self.omega_matter
        hubble_time_yr = CM_PER_MPC / 1e5 / self.hubble_km_s_mpc / SECONDS_PER_YEAR
        phase = np.arcsinh(np.sqrt(omega_lambda / self.omega_matter) * np.add(1.0, z) ** -1.5)
        return 2 / 3 * hubble_time_yr * phase / np.sqrt(omega_lambda)


DEFAULT_COSMOLOGY = Cosmology()
