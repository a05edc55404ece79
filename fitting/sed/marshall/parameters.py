"""The model's parameters, their priors (Table 1 of Marshall et al. 2022), and the four model families.

A point in parameter space is always a vector of eight numbers. A family fixes some of them, and
switches a component off by giving it a log amplitude of −inf.
"""

import math
from dataclasses import dataclass, fields

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats

Range = tuple[float, float]


@dataclass(frozen=True)
class Priors:
    """Each prior is flat between its two limits. The age is also below that of the Universe."""

    log_mass: Range = (7.0, 13.0)
    log_age: Range = (math.log10(3.2e5), math.log10(1.4e10))
    log_tau: Range = (math.log10(0.08), math.log10(25.0))
    log_tau_v: Range = (-4.0, math.log10(2.0))
    log_l3000: Range = (40.0, 50.0)
    ebv: Range = (-0.2, 2.0)
    log_l_dust: Range = (30.0, 49.0)
    emline_type: Range = (-2.0, 3.0)


PARAMETERS = tuple(field.name for field in fields(Priors))
LOG_MASS, LOG_AGE, LOG_TAU, LOG_TAU_V, LOG_L3000, EBV, LOG_L_DUST, EMLINE_TYPE = range(len(PARAMETERS))
N_PARAMETERS = len(PARAMETERS)

COMPONENTS = ("galaxy", "disc", "dust")
GALAXY, DISC, DUST = range(len(COMPONENTS))
AMPLITUDES = (LOG_MASS, LOG_L3000, LOG_L_DUST)
"""The parameter that scales each component."""


_FIXED_VALUES = {**dict.fromkeys(AMPLITUDES, -np.inf), EMLINE_TYPE: 0.0}


@dataclass(frozen=True)
class Family:
    name: str
    free: tuple[int, ...]

    @property
    def monitored(self) -> list[int]:
        """The parameters whose effective sample size decides whether a fit has converged."""
        return [index for index in (LOG_MASS, LOG_L3000, EBV) if index in self.free]

    def bounds(self, priors: Priors, universe_age_yr: float) -> Floats:
        """Lower and upper limits, of shape (2, 8). They are equal for a parameter that is not free."""
        bounds = np.array([getattr(priors, name) for name in PARAMETERS], dtype=float).T.copy()
        bounds[1, LOG_AGE] = min(bounds[1, LOG_AGE], math.log10(universe_age_yr))
        for index in set(range(N_PARAMETERS)) - set(self.free):
            bounds[:, index] = _FIXED_VALUES.get(index, bounds[0, index])
        return bounds


_HOST = (LOG_MASS, LOG_AGE, LOG_TAU, LOG_TAU_V)
_AGN = (LOG_L3000, EBV, LOG_L_DUST)
FAMILIES = (
    Family("agn_galaxy", (*_HOST, *_AGN)),
    Family("agn_galaxy_lines", (*_HOST, *_AGN, EMLINE_TYPE)),
    Family("galaxy", _HOST),
    Family("agn", (*_AGN, EMLINE_TYPE)),
)


def family_named(name: str) -> Family:
    for family in FAMILIES:
        if family.name == name:
            return family
    raise AgndbError(f"There is no family {name!r}. Choose from {', '.join(each.name for each in FAMILIES)}.")


def with_fixed(points: Floats, family: Family) -> Floats:
    """The inverse of `only_free`: (..., 8) points that the model can evaluate."""
    return np.where(np.isnan(points), family.bounds(Priors(), np.inf)[0], points)


def only_free(points: Floats, family: Family) -> Floats:
    """(..., 8) points with NaN for the parameters that the family does not fit."""
    return np.where([index in family.free for index in range(N_PARAMETERS)], points, np.nan)
