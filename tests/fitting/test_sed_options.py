"""Free redshifts, the host flux from a spectrum, and the user's priors."""

import dataclasses

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from agndb.fitting.sed.marshall.fitter import SedFitter
from agndb.fitting.sed.marshall.interpolation import component_fluxes
from agndb.fitting.sed.marshall.native import engine
from agndb.fitting.sed.marshall.observations import LinearObservations
from agndb.fitting.sed.marshall.parameters import EMLINE_TYPE, LOG_MASS, Priors
from agndb.fitting.sed.marshall.records import SUMMARISED
from agndb.fitting.sed.marshall.settings import WIDEST_PRIORS, MarshallSettings
from agndb.fitting.sed.marshall.tables import TableBuilder
from agndb.fitting.sed.observations import HOST_BAND
from agndb.fitting.sed.redshift_prior import RedshiftPrior

from support.sed import FAMILY, QUASAR_IN_OLD_HOST, filters, model, planted, posterior_of, table_builder


def fit(source, **settings):
    return SedFitter(model(), {each.name: each for each in filters()}, MarshallSettings(**settings)).fit(
        source
    )


def true_host_fraction(truth):
    galaxy, *agn = (np.interp(np.linspace(4160, 4210), *each).mean() for each in model().luminosities(truth))
    return galaxy / (galaxy + sum(agn))


def test_a_free_redshift_matches_a_fine_grid_of_fixed_ones():
    source = dataclasses.replace(planted(), z=1.3, z_err=0.12)
    estimates = fit(source, variability_mag=0).families[0].estimates

    grid, rng = np.arange(0.9, 1.9, 0.01), np.random.default_rng(0)  # There is a small mode near 1.75.
    posteriors = (posterior_of(dataclasses.replace(source, z=z), "agn_galaxy") for z in grid)
    samples = [engine.sample(posterior, [LOG_MASS], rng, 300) for posterior in posteriors]
    log_masses = [each.log_evidence for each in samples] + stats.norm.logpdf(grid, 1.3, 0.12) + np.log(0.01)
    shares = np.exp(log_masses - logsumexp(log_masses))
    assert estimates.converged
    assert estimates.log_evidence == pytest.approx(logsumexp(log_masses), abs=0.1)
    reached = np.interp(estimates.percentiles[SUMMARISED.index("z")], grid + 0.005, np.cumsum(shares))
    assert reached == pytest.approx([0.16, 0.5, 0.84], abs=0.05)
    mean_mass = shares @ [np.average(each.points[:, LOG_MASS], weights=each.weights) for each in samples]
    assert estimates.draws[:, LOG_MASS].mean() == pytest.approx(mean_mass, abs=0.02)
    assert estimates.chi2 < min(each.scout_chi2.min() for each in samples) + 0.2


@pytest.mark.parametrize(
    ("choice", "z", "z_err", "is_free"),
    [
        ("uncertain", 1.0, 0.1, True),
        ("uncertain", 1.0, 1e-3, False),
        ("uncertain", None, 0.1, False),
        ("none", 1.0, 0.1, False),
        ("missing", None, None, True),
        ("missing", 1.0, None, False),
        ("all", 1.0, None, True),
    ],
)
def test_which_redshifts_are_free(choice, z, z_err, is_free):
    source = dataclasses.replace(planted(), z=z, z_err=z_err)
    assert (
        RedshiftPrior.of(source, MarshallSettings.from_options("quasars", free_redshift=choice)) is not None
    ) == is_free


def test_the_bins_hold_the_users_prior():
    settings = MarshallSettings(free_redshift="all", redshift_prior=((1.0, 0.0), (2.0, 5.0), (4.0, 0.0)))
    prior, rng = RedshiftPrior.of(planted(), settings), np.random.default_rng(0)
    draws = np.concatenate(
        [prior.draw(span, round(5000 * prior.mass(span)), rng) for span in prior.first_bins()]
    )
    assert stats.kstest(draws, stats.triang(1 / 3, 1, 3).cdf).statistic < 0.01


def test_a_band_beyond_the_lyman_limit_has_next_to_no_flux():
    fluxes, _ = component_fluxes(
        TableBuilder(model(), Priors()).for_source(6.5, filters()), QUASAR_IN_OLD_HOST[None] - np.eye(8)[1]
    )
    assert 0 < fluxes[0, :2, 0].sum() < 1e-9 * fluxes[0, :2, -1].sum()


@pytest.mark.parametrize("share", [1.0, 0.5])
def test_the_true_components_balance_whatever_the_fibre_lost(share):
    fraction, z = true_host_fraction(QUASAR_IN_OLD_HOST), 0.6
    in_fibre = share * fraction / (share * fraction + 1 - fraction)
    source = dataclasses.replace(planted(z=z, relative_noise=1e-3), host_fraction=(in_fibre, 0.02))
    observed = LinearObservations.of(
        source, z, {each.name: each for each in filters()}, MarshallSettings(fibre_host_share=share)
    )
    tables = table_builder().for_source(z, observed.filters, observed.factors)
    host, disc, _ = component_fluxes(tables, QUASAR_IN_OLD_HOST[None])[0][0, :, -1]
    assert observed.used[-1].name == HOST_BAND
    assert host == pytest.approx(-disc, rel=0.01)


def test_a_host_fraction_narrows_the_mass_of_a_faint_old_host():
    """On average: it can also rule out a narrow, wrong mode in which the host gives the blue light."""
    truth = QUASAR_IN_OLD_HOST + np.array([-0.6, 0, 0, 0, 0.1, 0, 0.5, 0])

    def masses(seed, host_fraction):
        source = dataclasses.replace(
            planted(truth, 0.5, relative_noise=0.1, seed=seed), host_fraction=host_fraction
        )
        result = fit(source, fibre_host_share=1.0, priors=Priors(log_age=(9.0, 10.1)))
        return result.families[0].estimates.percentiles[LOG_MASS]

    alone, joint = (
        np.array([masses(seed, known) for seed in range(8)])
        for known in (None, (true_host_fraction(truth), 0.02))
    )
    assert np.ptp(joint, axis=1).mean() < 0.7 * np.ptp(alone, axis=1).mean()
    assert (np.abs(joint[:, 1] - truth[LOG_MASS]) < np.ptp(joint, axis=1)).all()


def test_the_users_priors_bound_the_draws_and_leave_average_lines_average():
    priors = Priors(log_mass=(11.0, 11.1), emline_type=(1.0, 2.0))
    fixed, free = (each.estimates for each in fit(planted(), priors=priors).families[:2])
    assert 11 <= fixed.draws[:, LOG_MASS].min() < fixed.draws[:, LOG_MASS].max() <= 11.1 + 1e-6
    assert free.draws[:, EMLINE_TYPE].min() >= 1
    assert FAMILY["agn_galaxy"].bounds(priors, 1e10)[:, EMLINE_TYPE].tolist() == [0, 0]


def test_a_prior_older_than_the_universe_has_a_status():
    assert {each.status for each in fit(planted(), priors=Priors(log_age=(10.0, 10.1))).families} == {
        "empty_prior"
    }


def test_the_tables_stay_accurate_over_the_widest_priors():
    bounds = FAMILY["agn_galaxy_lines"].bounds(WIDEST_PRIORS, float(model().cosmology.age_yr(1.5)))
    points = np.random.default_rng(0).uniform(*bounds, size=(1000, 8))
    tabulated, _ = component_fluxes(TableBuilder(model(), WIDEST_PRIORS).for_source(1.5, filters()), points)
    assert np.abs(2.5 * np.log10(tabulated / model().band_fluxes_ujy(points, 1.5, filters()))).max() < 0.005
