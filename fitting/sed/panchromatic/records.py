"""What comes out of a fit of the default model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from agndb.fitting.arrays import Floats
from agndb.fitting.sed.priors import Parameter
from agndb.fitting.sed.records import ObservedBand

AGN_PROBABILITY = 0.9


@dataclass(frozen=True, eq=False)
class PanchromaticFit:
    status: str
    bands: list[ObservedBand]
    """Those in the likelihood come first."""
    cpu_seconds: float = 0.0
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    draws: Mapping[str, Floats] = field(default_factory=dict)
    """Of every parameter and quantity, in random order."""
    typical: int = 0
    """The draw that stands for the fit: one that fits well, near the medians that are reported."""
    summary: Mapping[str, Any] = field(default_factory=dict)
    """Named as the columns of `sed_fits`."""
    fluxes: Mapping[str, Floats] = field(default_factory=dict)
    """The typical draw in each band of the likelihood, named as the columns of `sed_fluxes`."""
    chains: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def has_agn(self) -> bool:
        return self.summary.get("agn_probability", 0) > AGN_PROBABILITY
