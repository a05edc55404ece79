"""Judging a fit: what the data measure or only bound, and the reasons to doubt it."""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc, ndtri, stdtr

from agndb.fitting.arrays import Floats, percentiles
from agndb.fitting.sed.panchromatic.likelihood import DEGREES_OF_FREEDOM
from agndb.fitting.sed.panchromatic.records import AGN_PROBABILITY

SEEN_SIGMAS, SEEN_PERCENTILE = 2.0, 16
"""Light is seen if, in all but this percentage of the draws, it is worth so many sigmas over all bands."""
POOR_P_VALUE = 0.005
DISCREPANT_SIGMAS = 5.0
RELIABLE_BANDS, RELIABLE_DETECTIONS = 6, 3
PLAUSIBLE_LOG_MASSES = (4.5, 12.3)
PRIOR_WIDTH_SHARE = 0.7
HIDING_EBV, BURYING_EBV = 1.0, 20.0
UNCERTAIN_DISTANCE_DEX = 0.05
# Two modes each hold at least this share, with a valley between them that is under this share of the lower.
MODE_SHARE, VALLEY_DEPTH = 0.16, 0.4
MODE_SMOOTHING = {"log_mass": 0.12, "log_l_bol": 0.15, "z": 0.04}

UNRELIABLE = frozenset(
    {"not_converged", "poor_fit", "few_bands", "implausible_mass", "several_modes", "buried_nucleus"}
)


def predictive_p_value(residuals: Floats) -> float:
    """The chance that the model would make data that it fits worse, for residuals of shape (bands, draws).

    This counts no degrees of freedom, so it holds with more parameters than bands (Gelman et al. 1996).
    """
    normal_scores = ndtri(stdtr(DEGREES_OF_FREEDOM, -np.abs(residuals)))
    return float(chdtrc(len(residuals), (normal_scores**2).sum(axis=0)).mean())


def is_seen(sigmas: Floats) -> bool:
    return bool(np.percentile(sigmas, SEEN_PERCENTILE) > SEEN_SIGMAS)


def has_several_modes(values: Floats, smoothing: float) -> bool:
    edges = np.arange(values.min() - 3 * smoothing, values.max() + 3.5 * smoothing, smoothing / 3)
    counts = np.histogram(values, edges)[0]
    density = np.convolve(counts, np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2))[9:-9]
    lower_peak = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    below = counts.cumsum() / len(values)
    return bool(np.any((density < VALLEY_DEPTH * lower_peak) & (np.minimum(below, 1 - below) > MODE_SHARE)))


def flags_of(
    draws: Mapping[str, Floats],
    prior: Mapping[str, Floats],
    summary: Mapping[str, float],
    residuals: Floats,
    n_detections: int,
    is_converged: bool,
) -> list[str]:
    """`prior` has draws of the specific star-formation rate and the accretion from the prior."""
    has_agn, ebv = summary["agn_probability"] > AGN_PROBABILITY, np.median(draws["ebv"])
    n_discrepant = np.sum(np.abs(percentiles(residuals, 50)) > DISCREPANT_SIGMAS)
    reported = {"log_mass": summary["host_is_seen"], "log_l_bol": has_agn, "z": "z" in draws}
    holds = {
        "not_converged": not is_converged,
        "poor_fit": summary["p_value"] < POOR_P_VALUE or n_discrepant > 1,
        "few_bands": summary["n_bands"] < RELIABLE_BANDS or n_detections < RELIABLE_DETECTIONS,
        "implausible_mass": np.percentile(draws["log_mass"], 95) < PLAUSIBLE_LOG_MASSES[0]
        or np.percentile(draws["log_mass"], 16) > PLAUSIBLE_LOG_MASSES[1],
        "several_modes": any(
            is_reported
            and has_several_modes(np.log1p(draws[name]) if name == "z" else draws[name], MODE_SMOOTHING[name])
            for name, is_reported in reported.items()
        ),
        "buried_nucleus": has_agn and ebv > BURYING_EBV,
        "discrepant_band": n_discrepant > 0,
        "agn_mostly_prior": _width(draws["log_accretion"])
        > PRIOR_WIDTH_SHARE * _width(prior["log_accretion"]),
        "sfr_mostly_prior": _width(draws["log_sfr"] - draws["log_mass"])
        > PRIOR_WIDTH_SHARE * _width(prior["log_ssfr"]),
        "hidden_disc": has_agn and ebv > HIDING_EBV,
        "uncertain_distance": "z" not in draws and _width(draws["log_distance"]) > 2 * UNCERTAIN_DISTANCE_DEX,
    }
    return [flag for flag, is_raised in holds.items() if is_raised]


def _width(values: Floats) -> float:
    low, high = np.percentile(values, [16, 84])
    return float(high - low)
