"""What goes into an SED fit, and what comes out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from agndb.fitting.arrays import Bools, Floats, Floats32
from agndb.fitting.sed.parameters import PARAMETERS, Family
from agndb.fitting.sed.sample import Chains

STORED_DRAWS = 1000
PERCENTILES = (16, 50, 84)
DRAWN = (*PARAMETERS, "fitted_z", "log_mass_formed", "log_likelihood")
SUMMARISED = (*PARAMETERS, "z", "log_mass_formed", "agn_fraction_5100", "agn_fraction_1um")

OK, NOT_CONVERGED = "ok", "not_converged"
NO_REDSHIFT, TOO_FEW_BANDS = "no_redshift", "too_few_bands"
EMPTY_PRIOR, NUMERICAL_FAILURE = "empty_prior", "numerical_failure"
OUTSIDE_MODEL, BAD_VALUE, HOST_BALANCE = "outside_model", "bad_value", "host_balance"


class XrayFlux(NamedTuple):
    """In erg/s/cm²."""

    flux: float
    error: float | None = None
    is_limit: bool = False


@dataclass(frozen=True, eq=False)
class Source:
    source_id: str
    z: float | None
    bands: list[str]
    flux_ujy: Floats
    flux_err_ujy: Floats
    is_limit: Bools
    z_err: float | None = None
    host_fraction: tuple[float, float] | None = None
    """In its spectrum at 4160–4210 Å, with its error."""
    distance_mpc: float | None = None
    """The luminosity distance, if it is known apart from the redshift."""
    xrays: tuple[XrayFlux | None, XrayFlux | None] = (None, None)
    """In 0.5–2 keV and 2–10 keV."""

    @property
    def has_redshift(self) -> bool:
        return self.z is not None and 0 < self.z < math.inf


class Band(NamedTuple):
    name: str
    usage: str
    """Its term in the likelihood, or why it was left out."""
    wavelength_aa: float
    flux_ujy: float
    sigma_ujy: float
    """The error after the floor."""

    @property
    def is_used(self) -> bool:
        return self.usage not in (OUTSIDE_MODEL, BAD_VALUE)


@dataclass(frozen=True, eq=False)
class Estimates:
    """NaN stands for a quantity that the family does not have."""

    converged: bool
    chi2: float
    variability_penalty: float
    best: Floats
    """The parameters at the maximum of the likelihood."""
    z_best: float
    best_fluxes_ujy: Floats
    """Of shape (4, bands used): the three components, and the disc's change at each band's epoch."""
    percentiles: Floats
    """Shape (`SUMMARISED`, `PERCENTILES`)."""
    draws: Floats32
    """Shape (`STORED_DRAWS`, `DRAWN`), in random order."""
    distance_mpc: float
    lightest_host_probability: float
    effective_size: float
    log_evidence: float
    log_evidence_err: float
    chains: Chains | None


@dataclass(frozen=True, eq=False)
class FamilyFit:
    family: Family
    status: str
    cpu_seconds: float = 0.0
    estimates: Estimates | None = None


@dataclass(frozen=True, eq=False)
class SourceFit:
    bands: list[Band]
    """Those that are used come first."""
    has_free_redshift: bool
    families: list[FamilyFit]
