"""What happens to each band and each source."""

import dataclasses
import functools

import numpy as np
import pytest

from agndb import AgndbError
from agndb.fitting.sed.marshall.fitter import SedFitter
from agndb.fitting.sed.marshall.parameters import DISC, DUST, GALAXY, LOG_AGE, LOG_L3000, LOG_MASS
from agndb.fitting.sed.marshall.records import DRAWN, SUMMARISED
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.ingest.bands import PAPER_BANDS

from support.sed import QUASAR_IN_OLD_HOST, filters, model, planted


@functools.cache
def fitter(**settings):
    bands = filters((*PAPER_BANDS, "wise_w3"))
    return SedFitter(model(), {band.name: band for band in bands}, MarshallSettings(**settings))


def changed(source, field, index, value):
    array = getattr(source, field).copy()
    array[index] = value
    return dataclasses.replace(source, **{field: array})


def band(fit, name):
    return next(each for each in fit.bands if each.name == name)


def statuses(fit):
    return {each.status for each in fit.families}


def test_a_planted_source_comes_back():
    estimates = fitter().fit(planted()).families[0].estimates
    for parameter in (LOG_MASS, LOG_L3000):
        low, median, high = estimates.percentiles[parameter]
        assert median == pytest.approx(QUASAR_IN_OLD_HOST[parameter], abs=1.5 * (high - low))
        assert high - low < 0.4
    assert estimates.draws.shape == (1000, len(DRAWN))
    assert estimates.draws[:, LOG_AGE].max() <= np.log10(model().cosmology.age_yr(1.2)) + 1e-6
    assert estimates.draws[:, -1].max() <= -(estimates.chi2 + estimates.variability_penalty) / 2 + 1e-3


def test_draws_are_in_random_order():
    masses = fitter().fit(planted()).families[0].estimates.draws[:, LOG_MASS]
    assert abs(np.corrcoef(masses[1:], masses[:-1])[0, 1]) < 0.12


def test_agn_fractions_match_the_exact_spectra_of_the_draws():
    estimates = fitter().fit(planted()).families[1].estimates
    components = model().luminosities(estimates.draws[:, :8])
    for name, rest_aa in (("agn_fraction_5100", 5100), ("agn_fraction_1um", 1e4)):
        light = [np.array([np.interp(rest_aa, grid, row) for row in l_nu]) for grid, l_nu in components]
        fractions = (light[DISC] + light[DUST]) / (light[GALAXY] + light[DISC] + light[DUST])
        stored = estimates.percentiles[SUMMARISED.index(name)]
        assert stored == pytest.approx(np.percentile(fractions, [16, 50, 84]), abs=0.003)


def test_errors_are_at_least_five_percent():
    source = changed(changed(planted(), "flux_err_ujy", 0, 1e-6), "flux_err_ujy", 1, 50.0)
    fit = fitter().fit(source)
    assert (band(fit, "hsc_g").sigma_ujy, band(fit, "hsc_r").sigma_ujy) == (0.05 * source.flux_ujy[0], 50)


@pytest.mark.parametrize("likelihood", ["flux", "magnitude"])
def test_a_negative_flux_is_a_measurement(likelihood):
    source = changed(changed(planted(), "flux_ujy", 0, -0.1), "flux_err_ujy", 0, 0.5)
    fit = fitter(likelihood=likelihood).fit(source)
    assert (band(fit, "hsc_g").usage, band(fit, "hsc_r").usage) == ("flux", likelihood)
    assert statuses(fit) == {"ok"}


def test_a_limit_costs_nothing_above_the_model_and_much_below_it():
    source, steady = changed(planted(), "is_limit", 6, True), fitter(variability_mag=0)
    loose, tight = (
        steady.fit(changed(source, "flux_ujy", 6, factor * source.flux_ujy[6])).families[0].estimates.chi2
        for factor in (10, 0.3)
    )
    assert loose <= steady.fit(planted()).families[0].estimates.chi2 + 0.01
    assert tight > loose + 30


def test_a_band_beyond_the_model_is_left_out_whatever_its_flux():
    source = dataclasses.replace(planted(), bands=[*PAPER_BANDS[:-1], "wise_w3"])
    first, second = fitter().fit(source), fitter().fit(changed(source, "flux_ujy", -1, 1e5))
    assert band(first, "wise_w3").usage == "outside_model"
    assert first.families[0].estimates.chi2 == second.families[0].estimates.chi2


@pytest.mark.parametrize("z", [None, np.nan, 0.0, -99.0])
def test_a_source_without_a_usable_redshift_has_a_status(z):
    assert statuses(fitter().fit(dataclasses.replace(planted(), z=z))) == {"no_redshift"}


def test_five_usable_bands_are_needed():
    assert statuses(fitter().fit(changed(planted(), "flux_ujy", slice(5), np.nan))) == {"ok"}
    assert statuses(fitter().fit(changed(planted(), "flux_ujy", slice(6), np.nan))) == {"too_few_bands"}


@pytest.mark.parametrize(
    ("scale", "likelihood"), [(1e-6, "magnitude"), (-1.0, "magnitude"), (1e8, "flux"), (1e200, "flux")]
)
def test_fluxes_far_outside_the_priors_end_in_a_status_or_a_bad_fit(scale, likelihood):
    source = planted()
    scaled = dataclasses.replace(
        source, flux_ujy=scale * source.flux_ujy, flux_err_ujy=abs(scale) * source.flux_err_ujy
    )
    for fit in fitter(likelihood=likelihood).fit(scaled).families:
        assert fit.status != "ok" or fit.estimates.chi2 > 30


def test_more_freedom_never_fits_worse():
    for seed in range(8):
        fixed, free = (fit.estimates for fit in fitter().fit(planted(seed=seed)).families[:2])
        assert free.chi2 + free.variability_penalty <= fixed.chi2 + fixed.variability_penalty + 1e-3


def test_the_seed_and_the_id_fix_the_draws():
    def draws(source_id, **settings):
        return fitter(**settings).fit(planted(source_id=source_id)).families[1].estimates.draws[:, :8]

    assert np.array_equal(draws("a"), draws("a"))
    assert not np.array_equal(draws("a"), draws("b"))
    assert not np.array_equal(draws("a"), draws("a", seed=1))


def test_an_option_overrides_the_preset():
    assert MarshallSettings.from_options("paper", likelihood=None).likelihood == "magnitude"
    assert MarshallSettings.from_options("paper", likelihood="flux") == MarshallSettings(
        variability_mag=0, free_redshift="none", doubled_nebular_lines=True
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "papers"}, "no preset 'papers'"),
        ({"engine": "dynesty"}, "Choose native or emcee"),
        ({"free_redshift": "missing"}, "--preset quasars"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"emcee_steps": 100}, "only to the emcee engine"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(AgndbError, match=message):
        MarshallSettings.from_options(**options)
