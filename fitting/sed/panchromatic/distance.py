"""A source's distance: as given, from its redshift, or nearby from its redshift and an unknown velocity."""

import numpy as np

from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S, Cosmology
from agndb.fitting.sed.priors import Parameter, Prior

PECULIAR_VELOCITY_KM_S = 400.0
"""The scatter along the line of sight. It includes our own motion, which catalogues seldom remove."""
NEARBY_Z = 0.1  # Beyond this, that velocity moves a luminosity by about 0.01 dex.
NEAREST_MPC = 0.5


def distance_parameter(z: float, cosmology: Cosmology) -> Parameter:
    """Galaxies fill space evenly, so of two distances that suit the velocity the greater is likelier."""
    scatter = PECULIAR_VELOCITY_KM_S / SPEED_OF_LIGHT_KM_S
    hubble_z = np.linspace(max(z - 5 * scatter, hubble_redshift(NEAREST_MPC, cosmology)), z + 6 * scatter, 60)
    density = hubble_z**3 * np.exp(-0.5 * ((hubble_z - z) / scatter) ** 2)
    log_mpc = np.log10(cosmology.luminosity_distance_mpc(hubble_z))
    return Parameter(
        "log_distance",
        "log10 of the luminosity distance, which nearby is uncertain by the peculiar velocity",
        Prior("table", tuple(zip(log_mpc.tolist(), density.tolist(), strict=True))),
        (-1.0, 4.0),
        "dex(Mpc)",
    )


def hubble_redshift(distance_mpc: float, cosmology: Cosmology) -> float:
    z = np.geomspace(1e-7, 20, 400)
    return float(
        np.exp(np.interp(np.log(distance_mpc), np.log(cosmology.luminosity_distance_mpc(z)), np.log(z)))
    )
