"""The default model's own templates: stars of several metallicities, host dust and X-ray absorption."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats
from agndb.fitting.templates import t21
from agndb.fitting.templates.fsps import StellarGrid
from agndb.fitting.templates.records import read_record
from agndb.fitting.templates.sets import BUILTIN, POPULATIONS, TemplateFiles, folder_of, locate

LOG_METALLICITIES = (-1.0, -0.45, 0.0, 0.35)
"""log10(Z/Z☉). A grid that does not reach so far is taken at its end."""


@dataclass(frozen=True, eq=False)
class Populations:
    """Single populations of one solar mass formed, with their nebular emission."""

    wavelength_aa: Floats
    log_age: Floats
    log_metallicity: Floats
    luminosity: Floats
    """L_ν in erg/s/Hz, of shape (metallicities, ages, wavelengths)."""
    surviving_mass: Floats

    def __post_init__(self) -> None:
        shape = len(self.log_metallicity), len(self.log_age), len(self.wavelength_aa)
        if self.luminosity.shape != shape or self.surviving_mass.shape != shape[:2]:
            raise AgndbError(
                f"{POPULATIONS} needs a spectrum and a surviving mass for each metallicity and age."
            )

    @classmethod
    def of(cls, grids: Sequence[StellarGrid], log_metallicities: Sequence[float]) -> "Populations":
        """From standardised grids. Every second age is enough, since the model averages over wide bins."""
        return cls(
            grids[0].wavelength_aa,
            grids[0].log_age[::2],
            np.array(log_metallicities),
            np.array([grid.luminosity[::2] for grid in grids]),
            np.array([grid.surviving_mass[::2] for grid in grids]),
        )


@dataclass(frozen=True, eq=False)
class DustTemplates:
    """Draine & Li 2007, as L_ν on any scale. The first axis runs over the two `pah_percent`."""

    wavelength_aa: Floats
    log_u: Floats
    """log10 of the starlight's intensity, in units of the solar neighbourhood's."""
    pah_percent: Floats
    diffuse: Floats
    """Of shape (2, intensities, wavelengths)."""
    near_young_stars: Floats
    """Of shape (2, wavelengths): dust in starlight of every intensity up to 10⁶."""


@dataclass(frozen=True, eq=False)
class XrayAbsorption:
    energy_kev: Floats
    cross_section_cm2: Floats
    """Photoelectric, per hydrogen atom."""


@dataclass(frozen=True, eq=False)
class ColourFilters:
    """Responses per photon for rest-frame colours: GALEX NUV, Bessell U and V, SDSS g and r, and 2MASS J."""

    wavelength_aa: Floats
    nuv: Floats
    u: Floats
    v: Floats
    g: Floats
    r: Floats
    j: Floats


@dataclass(frozen=True, eq=False)
class PanchromaticTemplates:
    populations: Populations
    quasar: t21.QuasarTemplate
    dust: DustTemplates
    absorption: XrayAbsorption
    colour_filters: ColourFilters

    @classmethod
    def load(cls, files: TemplateFiles) -> "PanchromaticTemplates":
        """A set gives the stars and the quasar's lines. The rest is always the package's."""
        paths, builtin = files.paths, folder_of(BUILTIN)
        return cls(
            read_record(paths[POPULATIONS], Populations),
            t21.read_quasar_template(paths),
            read_record(builtin / "host_dust.fits", DustTemplates),
            read_record(builtin / "xray_absorption.fits", XrayAbsorption),
            read_record(builtin / "colour_filters.fits", ColourFilters),
        )


def locate_panchromatic(template_set: str = BUILTIN) -> TemplateFiles:
    return locate(template_set, (POPULATIONS, *t21.FILES))
