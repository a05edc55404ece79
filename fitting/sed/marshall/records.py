"""What comes out of a fit of the four families."""

from dataclasses import dataclass

from agndb.fitting.arrays import Floats, Floats32
from agndb.fitting.sed.marshall.parameters import PARAMETERS, Family
from agndb.fitting.sed.marshall.sample import Chains
from agndb.fitting.sed.records import ObservedBand

DRAWN = (*PARAMETERS, "fitted_z", "log_mass_formed", "log_likelihood")
SUMMARISED = (*PARAMETERS, "z", "log_mass_formed", "agn_fraction_5100", "agn_fraction_1um")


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
    bands: list[ObservedBand]
    """Those that are used come first."""
    has_free_redshift: bool
    families: list[FamilyFit]
