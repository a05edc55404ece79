"""Everything, besides the data and the templates, that decides an SED fit's result."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from agndb.errors import AgndbError
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.records import STORED_DRAWS

ENGINES = ("native", "emcee")
LIKELIHOODS = ("flux", "magnitude")
FREE_REDSHIFTS = ("none", "uncertain", "missing", "all")
QUASAR_REDSHIFTS = ((0.5, 0.0), (1.3, 1.0), (4.0, 0.0))
LEAST_STORED_DRAWS = 20
EMCEE_STEPS = 5000
MAX_EMCEE_STEPS = 200_000
REDSHIFT_LIMITS = (0.01, 10.0)


@dataclass(frozen=True)
class SedSettings:
    """What the two models have in common."""

    model: ClassVar[str]
    rest_range_aa: ClassVar[tuple[float, float]]
    """A band is left out unless its effective wavelength lies within this."""
    presets: ClassVar[dict[str, dict[str, Any]]]

    engine: str = "native"
    likelihood: str = "flux"
    seed: int = 0
    emcee_steps: int = EMCEE_STEPS
    """The length of the tempered run."""
    error_floor: float = 0.05
    """The least error, as a fraction of the flux."""
    variability_mag: float = 0.13
    """The disc's standard deviation between epochs, at rest 4000 Å."""
    epochs: tuple[tuple[str, ...], ...] = ()
    """Groups of bands that were observed together. Any other band goes with those of its survey."""
    joint: bool = False
    """Whether a decomposed spectrum's host fraction constrains the fit."""
    fibre_host_share: float = 0.75
    """The share of the photometry's host light that is in a spectrum scaled to a point source."""
    fibre_host_share_err_dex: float = 0.12
    free_redshift: str = "uncertain"
    """Which redshifts are fitted: none, those that have an error, the missing ones too, or all."""
    redshift_prior: tuple[tuple[float, float], ...] = ()
    """Pairs of a redshift and a density, which is linear between them and zero beyond."""
    stored_draws: int = STORED_DRAWS
    """How many of each fit's draws are kept. Summaries come from all of them."""
    cosmology: Cosmology = field(default_factory=Cosmology)
    method_version: int = 1
    """Raised by a release whose model or sampler gives other answers, so that sources are fitted again."""

    def __post_init__(self) -> None:
        require_choice("engine", self.engine, ENGINES)
        require_choice("likelihood", self.likelihood, LIKELIHOODS)
        require_choice("choice of free redshifts", self.free_redshift, FREE_REDSHIFTS)
        require_number("number of draws", self.stored_draws, LEAST_STORED_DRAWS, STORED_DRAWS, Integral)
        require_number("seed", self.seed, 0, 2**63 - 1, Integral)
        require_number("number of emcee steps", self.emcee_steps, 50, MAX_EMCEE_STEPS, Integral)
        require_number("error floor, a fraction of the flux,", self.error_floor, 0.005, 0.9)
        require_number("variability in magnitudes", self.variability_mag, 0, 0.5)
        require_number("fibre's share of the host", self.fibre_host_share, 0.01, 2)
        require_number("error in dex of the fibre's share", self.fibre_host_share_err_dex, 0, 1)
        if self.engine != "emcee" and self.emcee_steps != EMCEE_STEPS:
            raise AgndbError("The number of emcee steps applies only to the emcee engine.")
        if self.engine == "emcee" and self.free_redshift != "none":
            raise AgndbError("The emcee engine cannot fit redshifts. Use the native one.")
        if len(bands := [band for epoch in self.epochs for band in epoch]) > len(set(bands)):
            raise AgndbError("A band can be in only one epoch.")
        self._check_redshift_prior()

    def _check_redshift_prior(self) -> None:
        for z, density in self.redshift_prior:
            require_number("redshift in its prior", z, *REDSHIFT_LIMITS)
            require_number("density of the redshift's prior", density, 0, 1e100)
        steps = list(pairwise(self.redshift_prior))
        if not self.redshift_prior:
            if self.free_redshift in ("missing", "all"):
                raise AgndbError(
                    "An unknown redshift needs priors that describe your sources. Give --preset quasars, "
                    "or --config with a redshift_prior and [priors] that suit them."
                )
        elif any(a[0] >= b[0] for a, b in steps) or not any(a[1] + b[1] for a, b in steps):
            raise AgndbError("The redshift's prior needs two or more rising redshifts, and some density.")

    def require_epochs_among(self, bands: Collection[str], owner: str) -> None:
        if unknown := sorted({band for epoch in self.epochs for band in epoch} - set(bands)):
            raise AgndbError(f"The epochs name {unknown[0]!r}, but {owner} has {', '.join(sorted(bands))}.")

    @classmethod
    def from_options(cls, preset: str | None = None, **options: Any) -> Self:
        """A preset's settings, overridden by each option that is not None."""
        if preset is not None:
            require_choice("preset", preset, tuple(cls.presets))
        given = {name: value for name, value in options.items() if value is not None}
        implied: dict[str, Any] = {"free_redshift": "missing"} if given.get("redshift_prior") else {}
        implied |= {"free_redshift": "none"} if given.get("engine") == "emcee" else {}
        settings = cls(**implied | cls.presets.get(preset or "", {}) | given)
        if settings.joint and settings.free_redshift == "all":
            raise AgndbError("--joint needs each spectrum's own redshift. Leave out --free-redshift all.")
        return settings


def require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise AgndbError(f"There is no {name} {value!r}. Choose {' or '.join(choices)}.")


def require_number(name: str, value: Any, least: float, most: float, kind: type = Real) -> None:
    if isinstance(value, bool) or not isinstance(value, kind) or not least <= value <= most:  # type: ignore[operator]
        noun = "a whole number" if kind is Integral else "a number"
        raise AgndbError(f"The {name} must be {noun} from {least} to {most}, not {value!r}.")
