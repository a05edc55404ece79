"""The exact model: spectra and band fluxes for any parameters. Samplers use `tables` made from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats
from agndb.fitting.constants import UJY_PER_CGS
from agndb.fitting.cosmology import CM_PER_MPC, Cosmology
from agndb.fitting.filters import Filter
from agndb.fitting.sed.channels import filter_response
from agndb.fitting.sed.igm import igm_transmission
from agndb.fitting.sed.marshall.galaxy import galaxy_luminosity
from agndb.fitting.sed.marshall.parameters import PARAMETERS
from agndb.fitting.sed.marshall.quasar import disc_luminosity, hot_dust_luminosity
from agndb.fitting.templates import fsps, t21
from agndb.fitting.templates.sets import PAPER, TemplateFiles, locate
from agndb.fitting.templates.stars import read_stars


def locate_templates(template_set: str = PAPER) -> TemplateFiles:
    return locate(template_set, (*t21.FILES, *fsps.FILES))


@dataclass(frozen=True, eq=False)
class SedModel:
    """mass · galaxy(age, τ, τV) + L3000 · disc(E(B−V), emline_type) + L3µm · dust.

    Parameters are arrays of shape (..., 8), in the order of `PARAMETERS`.
    """

    stars: fsps.StellarGrid
    quasar: t21.QuasarTemplate
    cosmology: Cosmology = field(default_factory=Cosmology)

    @classmethod
    def load(cls, files: TemplateFiles | None = None, *, doubled_nebular_lines: bool = False) -> "SedModel":
        """The model with the given templates; by default, the `paper` set."""
        files = files or locate_templates()
        try:
            stars = read_stars(files.paths, doubled_nebular_lines=doubled_nebular_lines)
            return cls(stars, t21.read_quasar_template(files.paths))
        except (ValueError, IndexError) as error:
            raise AgndbError(
                f"The templates in {files.set_name} are not in the formats of the 'paper' set: {error}"
            ) from error

    def luminosities(self, parameters: ArrayLike) -> list[tuple[Floats, Floats]]:
        """Rest wavelengths in Å, and L_ν in erg/s/Hz, of the galaxy, the disc and the dust."""
        named = dict(zip(PARAMETERS, np.moveaxis(np.asarray(parameters, dtype=float), -1, 0), strict=True))
        galaxy = galaxy_luminosity(self.stars, named["log_age"], named["log_tau"], named["log_tau_v"])
        disc = disc_luminosity(self.quasar, named["ebv"], named["emline_type"])
        dust = hot_dust_luminosity(self.quasar.wavelength_aa)
        return [
            (self.stars.wavelength_aa, 10 ** named["log_mass"][..., None] * galaxy),
            (self.quasar.wavelength_aa, 10 ** named["log_l3000"][..., None] * disc),
            (self.quasar.wavelength_aa, 10 ** named["log_l_dust"][..., None] * dust),
        ]

    def band_fluxes_ujy(self, parameters: ArrayLike, z: float, filters: Sequence[Filter]) -> Floats:
        """Observed fluxes of the galaxy, the disc and the dust, with shape (..., 3, bands)."""
        components = self.luminosities(parameters)
        return np.stack(
            [l_nu @ self.response(rest_aa, z, filters).T for rest_aa, l_nu in components], axis=-2
        )

    def ujy_per_luminosity(self, z: float) -> float:
        """The flux density, before absorption, of 1 erg/s/Hz at redshift z."""
        distance_cm = float(self.cosmology.luminosity_distance_mpc(z)) * CM_PER_MPC
        return UJY_PER_CGS * (1 + z) / (4 * np.pi * distance_cm**2)

    def response(self, grid_aa: Floats, z: float, filters: Sequence[Filter]) -> Floats:
        """The matrix, of shape (bands, wavelengths), that turns L_ν on a rest-frame grid into µJy."""
        return filter_response(grid_aa, filters, z, igm_transmission) * self.ujy_per_luminosity(z)
