"""The decomposition of Vanden Berk et al. 2006."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.filters import Filter
from agndb.fitting.spectra import measures
from agndb.fitting.spectra.basis import FIT_RANGE_AA, WINDOW_AA, Basis
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.least_squares import LinearFits, solve
from agndb.fitting.spectra.results import (
    MIN_CONTINUUM_SIGMA,
    STATUSES,
    Decompositions,
    StoredFits,
    absolute_magnitudes,
    first_status,
)
from agndb.fitting.templates.yip import Eigenspectra

N_HOST_MODES = 5
N_AGN_MODES = 10
N_HOST_MODES_SECOND_PASS = 10
SECOND_PASS_BELOW_PHI_DEG = -40.0


class PaperMethod:
    def __init__(
        self, galaxies: Eigenspectra, quasars: Eigenspectra, bands: Mapping[str, Filter], cosmology: Cosmology
    ) -> None:
        """Absolute magnitudes are measured in `bands`."""
        self._first = Basis(galaxies, quasars, N_HOST_MODES, N_AGN_MODES)
        self._second = Basis(galaxies, quasars, N_HOST_MODES_SECOND_PASS, N_AGN_MODES)
        self._cosmology = cosmology
        self._maggies = {
            basis: {name: basis.maggies(band) for name, band in bands.items()}
            for basis in (self._first, self._second)
        }

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "fit_range_aa": FIT_RANGE_AA,
            "window_aa": WINDOW_AA,
            "n_host_modes": N_HOST_MODES,
            "n_agn_modes": N_AGN_MODES,
            "n_host_modes_second_pass": N_HOST_MODES_SECOND_PASS,
            "second_pass_below_phi_deg": SECOND_PASS_BELOW_PHI_DEG,
            "min_continuum_sigma": MIN_CONTINUUM_SIGMA,
            "hubble_km_s_mpc": self._cosmology.hubble_km_s_mpc,
            "omega_matter": self._cosmology.omega_matter,
        }

    def decompose(self, batch: SpectrumBatch) -> list[Decompositions]:
        """Fit every spectrum, and those with emission-line hosts again with more galaxy modes (§3.3)."""
        first = solve(batch, self._first)
        is_redone = measures.phi_deg(first, self._first.host).value < SECOND_PASS_BELOW_PHI_DEG
        kept, redone = np.flatnonzero(~is_redone), np.flatnonzero(is_redone)
        return [
            self._describe(kept, self._first, first.subset(kept), batch.z[kept]),
            self._describe(redone, self._second, solve(batch.subset(redone), self._second), batch.z[redone]),
        ]

    def _describe(self, rows: Ints, basis: Basis, fits: LinearFits, z: Floats) -> Decompositions:
        status = _status(fits, basis)
        is_ok = status == STATUSES.index("ok")
        parts = {"agn": basis.agn, "host": basis.host}
        quantities, magnitudes = (
            {name: np.where(is_ok, values, np.nan) for name, values in group.items()}
            for group in (
                measures.fraction_and_angles(fits, basis),
                absolute_magnitudes(fits.coefficients, parts, self._maggies[basis], z, self._cosmology),
            )
        )
        return Decompositions(
            rows,
            {"host": basis.n_host, "agn": basis.n_agn},
            StoredFits.of(fits),
            status,
            quantities,
            magnitudes,
        )


def _status(fits: LinearFits, basis: Basis) -> Ints:
    degrees_of_freedom = fits.n_pixels - basis.n_host - basis.n_agn
    # Errors that the file understates must not turn noise into a detection.
    error_scale = np.sqrt(np.maximum(fits.chi2 / np.maximum(degrees_of_freedom, 1), 1))
    total = measures.window_flux(fits, basis, slice(None))
    faults = {
        "underdetermined": np.isnan(fits.chi2) | (degrees_of_freedom < 1),
        "no_signal": total.value < MIN_CONTINUUM_SIGMA * total.error * error_scale,
        "unphysical_host": measures.window_flux(fits, basis, basis.host).value < 0,
        "unphysical_agn": measures.window_flux(fits, basis, basis.agn).value < 0,
    }
    return first_status(faults)
