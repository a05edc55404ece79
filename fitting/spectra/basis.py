"""A choice of galaxy and quasar modes, side by side on one grid."""

import functools
from dataclasses import dataclass

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats
from agndb.fitting.filters import Filter
from agndb.fitting.spectra.photometry import maggies_per_flux
from agndb.fitting.spectra.products import ModeTable, mode_table
from agndb.fitting.templates.yip import Eigenspectra

FIT_RANGE_AA = (3500.0, 7000.0)
WINDOW_AA = (4160.0, 4210.0)
"""Where the host fraction is defined (Vanden Berk et al. 2006, Eq. 5)."""


@dataclass(frozen=True, eq=False)
class Basis:
    """Coefficients are ordered with the host's first, and then the AGN's."""

    galaxies: Eigenspectra
    quasars: Eigenspectra
    n_host: int
    n_agn: int

    def __post_init__(self) -> None:
        low, high = FIT_RANGE_AA
        for kind, each, wanted in (
            ("galaxy", self.galaxies, self.n_host),
            ("quasar", self.quasars, self.n_agn),
        ):
            if len(each.modes) < wanted or each.wavelength_aa[0] > low or each.wavelength_aa[-1] < high:
                raise AgndbError(
                    f"The fit needs {wanted} {kind} eigenspectra over {low:g}-{high:g} Angstrom."
                )

    @property
    def host(self) -> slice:
        return slice(0, self.n_host)

    @property
    def agn(self) -> slice:
        return slice(self.n_host, self.n_host + self.n_agn)

    def at(self, rest_aa: Floats) -> Floats:
        """Every mode, with shape (modes, wavelengths)."""
        return np.vstack([self.galaxies.at(rest_aa, self.n_host), self.quasars.at(rest_aa, self.n_agn)])

    @functools.cached_property
    def knots_aa(self) -> Floats:
        """Both sets' wavelengths where both exist. Interpolating on these is interpolating on their own."""
        first, second = self.galaxies.wavelength_aa, self.quasars.wavelength_aa
        knots_aa = np.union1d(first, second)
        return knots_aa[(knots_aa >= max(first[0], second[0])) & (knots_aa <= min(first[-1], second[-1]))]

    @functools.cached_property
    def table(self) -> ModeTable:
        return mode_table(self.knots_aa, self.at(self.knots_aa))

    @functools.cached_property
    def window_flux(self) -> Floats:
        """Each mode's mean f_λ over `WINDOW_AA`."""
        low, high = WINDOW_AA
        rest_aa = np.unique(self.knots_aa.clip(low, high))
        return np.trapezoid(self.at(rest_aa), rest_aa) / (high - low)

    def maggies(self, band: Filter) -> Floats:
        """Each mode's flux through a filter in the rest frame, as a share of a source of AB magnitude 0."""
        return self.table.values @ maggies_per_flux(self.knots_aa, band)
