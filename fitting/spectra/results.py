"""What every method of decomposition gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from agndb.fitting.arrays import Bools, Floats, Ints, each_row_times
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.least_squares import LinearFits
from agndb.fitting.spectra.photometry import ab_magnitude

STATUSES = ("ok", "underdetermined", "no_signal", "unphysical_host", "unphysical_agn", "upper_limit")
COEFFICIENT_GROUPS = ("host", "agn", "host_adjustment", "agn_adjustment")
MIN_CONTINUUM_SIGMA = 5.0
_TEN_PARSECS_MPC = 1e-5


class StoredFits(NamedTuple):
    """What is kept of linear fits. Their covariances would fill the memory."""

    coefficients: Floats
    errors: Floats
    chi2: Floats
    n_pixels: Ints

    @classmethod
    def of(cls, fits: LinearFits) -> "StoredFits":
        return cls(
            fits.coefficients, np.sqrt(fits.covariance.diagonal(axis1=1, axis2=2)), fits.chi2, fits.n_pixels
        )


@dataclass(frozen=True, eq=False)
class Decompositions:
    """The fits, on one basis, of some rows of a batch."""

    rows: Ints
    group_sizes: dict[str, int]
    """How many coefficients each of `COEFFICIENT_GROUPS` has, in the order of the fits'."""
    fits: StoredFits
    status: Ints
    """Indices into `STATUSES`."""
    quantities: dict[str, Floats]
    """By their columns in `decomposition_fits`. NaN where they were not measured."""
    magnitudes: dict[str, Floats]
    """The same, for those that mean something only if the flux has a unit."""


class Method(Protocol):
    @property
    def settings(self) -> dict[str, Any]:
        """Whatever could change a fit, besides the spectrum and the run's templates."""

    def decompose(self, batch: SpectrumBatch) -> list[Decompositions]: ...


def first_status(faults: dict[str, Bools]) -> Ints:
    """For each spectrum, the index of the first status that holds, or else that of `ok`."""
    return np.select(list(faults.values()), [STATUSES.index(name) for name in faults], STATUSES.index("ok"))


def absolute_magnitudes(
    coefficients: Floats, parts: dict[str, slice], maggies: dict[str, Floats], z: Floats, cosmology: Cosmology
) -> dict[str, Floats]:
    """Vanden Berk et al. 2006, §4.2: f_λ times 1 + z, through the filters in the rest frame, moved to 10 pc.

    `maggies` has each mode's flux by band, and `parts` says which modes are the host's and the AGN's.
    """
    to_absolute = (1 + z) * (cosmology.luminosity_distance_mpc(z) / _TEN_PARSECS_MPC) ** 2
    return {
        f"fiber_abs_{band}_{part}": ab_magnitude(
            each_row_times(coefficients[:, modes], of_modes[modes]) * to_absolute
        )
        for band, of_modes in maggies.items()
        for part, modes in (parts | {"total": slice(None)}).items()
    }
