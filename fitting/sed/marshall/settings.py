"""The settings of Marshall et al.'s model. The fields are part of each stored result's key."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from agndb.errors import AgndbError
from agndb.fitting.constants import LYMAN_LIMIT_AA
from agndb.fitting.sed.marshall.parameters import FAMILIES, Priors
from agndb.fitting.sed.settings import QUASAR_REDSHIFTS, SedSettings, require_choice, require_number

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "likelihood": "magnitude",
        "variability_mag": 0.0,
        "free_redshift": "none",
        "doubled_nebular_lines": True,
    },
    # The paper's priors are so wide that some odd model fits at almost any redshift.
    "quasars": {
        "free_redshift": "missing",
        "redshift_prior": QUASAR_REDSHIFTS,
        "priors": Priors(
            log_mass=(10.0, 12.0), log_age=(8.5, 10.1), ebv=(-0.1, 0.3), log_l_dust=(43.5, 47.0)
        ),
    },
}

# The model's tables are accurate, and of a bounded size, within these.
WIDEST_PRIORS = Priors(
    log_mass=(3.0, 15.0),
    log_age=(5.5, 10.15),
    log_tau=(-1.5, 2.0),
    log_tau_v=(-6.0, 0.7),
    log_l3000=(35.0, 52.0),
    ebv=(-0.5, 4.0),
    log_l_dust=(25.0, 52.0),
    emline_type=(-3.0, 5.0),
)
NARROWEST_PRIOR = 0.01


@dataclass(frozen=True)
class MarshallSettings(SedSettings):
    model = "marshall"
    rest_range_aa = (LYMAN_LIMIT_AA, 3e4)  # Cooler dust, which the model lacks, matters beyond 3 µm.
    presets = PRESETS
    xrays, components = False, ()

    doubled_nebular_lines: bool = False
    """Whether to count the `paper` set's nebular lines twice, as FSPS's routine does."""
    draws_of: str = "all"
    """The families whose draws are kept: all, or the preferred one."""
    priors: Priors = field(default_factory=Priors)

    @property
    def stored_bytes_per_source(self) -> int:
        return 36 * self.stored_draws * (len(FAMILIES) if self.draws_of == "all" else 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("choice of families' draws", self.draws_of, ("all", "preferred"))
        for name, (low, high) in dataclasses.asdict(self.priors).items():
            for limit in (low, high):
                require_number(f"limit of the prior on {name}", limit, *getattr(WIDEST_PRIORS, name))
            if high - low < NARROWEST_PRIOR:
                raise AgndbError(
                    f"The prior on {name} must rise by at least {NARROWEST_PRIOR} from low to high."
                )
