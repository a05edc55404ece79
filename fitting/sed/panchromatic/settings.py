"""The default model's settings."""

from dataclasses import dataclass
from typing import Any

from agndb.errors import AgndbError
from agndb.fitting.constants import LYMAN_LIMIT_AA
from agndb.fitting.sed.components.table import TableSettings
from agndb.fitting.sed.priors import Prior, normal
from agndb.fitting.sed.settings import QUASAR_REDSHIFTS, SedSettings

PRESETS: dict[str, dict[str, Any]] = {
    "quasars": {
        "free_redshift": "missing",
        "redshift_prior": QUASAR_REDSHIFTS,
        "priors": (("ebv", Prior("log_normal", ((1.0, -1.6, 0.5),))), ("log_accretion", normal(35.0, 0.6))),
    },
}


@dataclass(frozen=True)
class PanchromaticSettings(SedSettings):
    model = "panchromatic"
    # Synchrotron light, which the model lacks, matters beyond 1.5 mm.
    rest_range_aa = (LYMAN_LIMIT_AA, 1.5e7)
    presets = PRESETS

    error_floor: float = 0.03
    method_version: int = 2
    xrays: bool = False
    """Whether X-ray fluxes constrain the AGN."""
    priors: tuple[tuple[str, Prior], ...] = ()
    """Those that replace a parameter's own."""
    components: tuple[TableSettings, ...] = ()

    @property
    def stored_bytes_per_source(self) -> int:
        return 95 * self.stored_draws

    def __post_init__(self) -> None:
        super().__post_init__()
        if {"log_mass", "log_accretion", "log_l3000"} <= dict(self.priors).keys():
            raise AgndbError(
                "Any two of log_mass, log_accretion and log_l3000 fix the third. Give only two a prior."
            )
