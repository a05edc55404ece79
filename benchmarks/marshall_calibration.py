"""Simulation-based calibration (Talts et al. 2018) of the sampler for Marshall et al.'s model.

Sources are drawn from the prior of agn_galaxy_lines and observed through the exact model. If the
posteriors are right, the rank of each true value among its draws is uniform.

    python benchmarks/marshall_calibration.py CASE [--sources 1000]
"""

import argparse
import dataclasses

import numpy as np
from scipy import stats
from simulated_photometry import FILTERS, model, observed

from agndb.fitting.sed.marshall.fitter import SedFitter
from agndb.fitting.sed.marshall.parameters import FAMILIES, LOG_MASS, Priors
from agndb.fitting.sed.marshall.records import DRAWN
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.marshall.simulate import draw_from_prior
from agndb.fitting.sed.observations import HOST_WINDOW_AA, disc_variability

FAMILY = FAMILIES[1]
RELATIVE_NOISE = 0.08  # Above the 5% floor, so that the fit assumes the errors that were simulated.
HOST_FRACTION_ERR, REDSHIFT_ERR = 0.03, 0.05
QUASARS = Priors(log_mass=(9.0, 12.0), log_l3000=(43.5, 46.0), ebv=(0.0, 0.5), log_l_dust=(43.0, 46.0))
CASES = {
    "steady": MarshallSettings(variability_mag=0),
    "variable": MarshallSettings(),
    "priors": MarshallSettings(priors=QUASARS, error_floor=0.01),
    "joint": MarshallSettings(priors=QUASARS, joint=True),
    "uncertain-z": MarshallSettings(priors=QUASARS),
    "unknown-z": MarshallSettings(
        priors=QUASARS, free_redshift="all", redshift_prior=((0.7, 1.0), (3.0, 1.0))
    ),
}


def fibre_host_fraction(truth, settings: MarshallSettings, rng) -> float:
    """As a spectrum would give it: with fibre losses, the disc at yet another epoch, and noise."""
    host, disc, _ = (
        np.interp(np.linspace(*HOST_WINDOW_AA), *each).mean() for each in model().luminosities(truth)
    )
    host *= settings.fibre_host_share * 10 ** rng.normal(0, settings.fibre_host_share_err_dex)
    disc *= np.exp(rng.normal(0, disc_variability(HOST_WINDOW_AA.mean(), settings.variability_mag)))
    return rng.normal(host / (host + disc), HOST_FRACTION_ERR)


def calibrate(case: str, count: int) -> None:
    settings, rng = CASES[case], np.random.default_rng(2022)
    fitter, ranks, narrowing, converged = SedFitter(model(), FILTERS, settings), [], [], 0
    for index in range(count):
        z = stated_z = rng.uniform(0.55, 0.75) if case == "joint" else rng.uniform(0.7, 3.0)
        if case == "uncertain-z":
            z = rng.normal(stated_z, REDSHIFT_ERR)
        truth = draw_from_prior(model(), FAMILY, settings.priors, z, rng)
        source = observed(
            index, truth, z, rng, relative_noise=RELATIVE_NOISE, variability_mag=settings.variability_mag
        )
        if case == "uncertain-z":
            source = dataclasses.replace(source, z=stated_z, z_err=REDSHIFT_ERR)
        if case == "joint":
            alone = fitter.fit(source).families[1].estimates.percentiles[LOG_MASS]
            source = dataclasses.replace(
                source, host_fraction=(fibre_host_fraction(truth, settings, rng), HOST_FRACTION_ERR)
            )
        estimates = fitter.fit(source).families[1].estimates
        if case == "joint":
            narrowing.append((np.ptp(alone), np.ptp(estimates.percentiles[LOG_MASS])))
        converged += estimates.converged
        ranks.append((estimates.draws[:, : len(truth) + 1] < [*truth, z]).mean(axis=0))

    print(f"{case}: {converged} of {count} converged")
    for name, column in zip(DRAWN, np.array(ranks).T, strict=False):
        if column.any():
            p_value, covered = (
                stats.kstest(column, "uniform").pvalue,
                np.mean((column > 0.16) & (column < 0.84)),
            )
            print(f"  {name:12} Kolmogorov-Smirnov p = {p_value:.3f}; {covered:.1%} within the 68% interval")
    for label, least_dex in (("all hosts", 0), ("hosts known to no better than 1 dex", 1)):
        if widths := [pair for pair in narrowing if pair[0] > least_dex]:
            before, after = np.median(widths, axis=0)
            print(f"  Median interval in mass, {len(widths)} {label}: {before:.2f} to {after:.2f} dex")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--sources", type=int, default=1000)
    options = parser.parse_args()
    calibrate(options.case, options.sources)
