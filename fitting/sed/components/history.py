"""The star-formation history: a rate in each of seven bins of age.

The rate follows t · exp(−k t), where t is the time since the Big Bang in units of the Universe's age. The
mean k puts a galaxy near the main sequence at its redshift. Recent bins can rise or be quenched together,
and each of the younger ones also steps away from its neighbour at random.
"""

import numpy as np

from agndb.fitting.arrays import Floats, interpolation_weights
from agndb.fitting.constants import LN_10
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.components.base import Point
from agndb.fitting.sed.priors import Parameter, Prior, Trend, normal

SFR_WINDOW_YR = 1e8
YOUNG_EDGES_YR = (1e5, 1e7, SFR_WINDOW_YR)
N_BINS, N_STEPS = 7, 5
OLDEST_SHARE = 0.95
YOUNGEST_UNIVERSE_YR = 2e8
ACTIVITY_POWER = 3
_AGES_PER_BIN = 40

PARAMETERS = (
    Parameter(
        "sfh_decline",
        "k, the e-foldings by which star formation has declined since the Big Bang; negative if it rises",
        normal(1.0, 1.9),
        (-12.0, 18.0),
        trend=Trend(-1.5),
    ),
    Parameter(
        "sfh_activity",
        "log10 of the recent star formation over that trend; passive galaxies lie below -1",
        Prior("normal", ((0.72, 0.08, 0.35), (0.28, -1.3, 1.0))),
        (-5.0, 3.0),
    ),
    *(
        Parameter(
            f"sfh_step_{number}",
            f"log10 of the rate in age bin {number} over that in the next older one, beyond the trend",
            normal(0.0, 0.27),
            (-2.5, 2.5),
        )
        for number in range(1, N_STEPS + 1)
    ),
)


def bin_edges_yr(universe_age_yr: float) -> Floats:
    older = np.geomspace(SFR_WINDOW_YR, OLDEST_SHARE * universe_age_yr, N_BINS - 1)
    return np.append(YOUNG_EDGES_YR[:-1], older)


def population_shares(edges_yr: Floats, log_age: Floats) -> Floats:
    """Each single population's share of each bin's mass, of shape (bins, ages)."""
    ages_yr = edges_yr[:-1, None] + np.outer(
        np.diff(edges_yr), (np.arange(_AGES_PER_BIN) + 0.5) / _AGES_PER_BIN
    )
    return interpolation_weights(np.log10(ages_yr), log_age).mean(axis=1)


def formed_masses(point: Point, edges_yr: Floats, universe_age_yr: float) -> Values:
    """The mass formed in each bin, on any scale."""
    time = 1 - (edges_yr[1:] + edges_yr[:-1])[:, None] / 2 / universe_age_yr
    log_rate = np.log(time) - point["sfh_decline"] * (time - 0.5)
    steps = np.concatenate([point[each.name] for each in PARAMETERS[2:]])
    change_dex = time**ACTIVITY_POWER * point["sfh_activity"] + np.triu(np.ones((N_BINS, N_STEPS))) @ steps
    return np.exp(log_rate + LN_10 * change_dex + np.log(np.diff(edges_yr) / universe_age_yr)[:, None])
