"""What goes into an SED fit, under either model."""

import hashlib
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Bools, Floats

STORED_DRAWS = 1000
PERCENTILES = (16, 50, 84)

OK, NOT_CONVERGED = "ok", "not_converged"
NO_REDSHIFT, TOO_FEW_BANDS = "no_redshift", "too_few_bands"
EMPTY_PRIOR, NUMERICAL_FAILURE = "empty_prior", "numerical_failure"
OUTSIDE_MODEL, BAD_VALUE, NO_INFORMATION = "outside_model", "bad_value", "no_information"
HOST_BALANCE = "host_balance"
MIN_BANDS = 5
EXPLANATIONS = {
    NO_REDSHIFT: "It needs a positive redshift, a distance, or a redshift_prior in its config.",
    TOO_FEW_BANDS: f"It has fewer than {MIN_BANDS} usable bands.",
    EMPTY_PRIOR: "At its redshift the Universe is too young for the model.",
    NUMERICAL_FAILURE: "Its fluxes lie far outside every prior. Check their unit.",
}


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

    def generator(self, seed: int, purpose: str) -> np.random.Generator:
        """Seeded by the id, so that a result does not depend on order, batch or worker."""
        name = f"{seed}/{purpose}/{self.source_id}"
        return np.random.default_rng(int.from_bytes(hashlib.sha256(name.encode()).digest()))


class ObservedBand(NamedTuple):
    name: str
    usage: str
    """Its term in the likelihood, or why it was left out."""
    wavelength_aa: float
    flux_ujy: float
    sigma_ujy: float
    """The error after the floor."""

    @property
    def is_used(self) -> bool:
        return self.usage not in (OUTSIDE_MODEL, BAD_VALUE, NO_INFORMATION)
