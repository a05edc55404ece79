"""Fits of the default model to planted sources."""

import dataclasses
import functools

import numpy as np
import pytest
from scipy import stats

from agndb.fitting.sampling.weights import resample
from agndb.fitting.sed.panchromatic.quantities import quantities
from agndb.fitting.sed.panchromatic.settings import PanchromaticSettings
from agndb.fitting.sed.panchromatic.simulate import observe
from agndb.fitting.sed.records import XrayFlux
from agndb.fitting.sed.redshift_prior import RedshiftPrior

from support.panchromatic import KINDS, blank, fitter, planted


@functools.cache
def fit_of(kind):
    return fitter().fit(planted(kind)[0])


def changed(kind, **fields):
    return dataclasses.replace(planted(kind)[0], **fields)


def only(source, is_kept):
    kept = np.array([is_kept(band) for band in source.bands])
    arrays = {name: getattr(source, name)[kept] for name in ("flux_ujy", "flux_err_ujy", "is_limit")}
    return dataclasses.replace(source, bands=np.array(source.bands)[kept].tolist(), **arrays)


def width(values):
    return np.ptp(np.percentile(values, [16, 84]))


@pytest.mark.parametrize("kind", ["quasar", "type2", "passive"])
def test_a_planted_source_is_recovered(kind):
    fit, truth = fit_of(kind), planted(kind)[1]
    assert fit.summary["is_reliable"]
    assert fit.summary["ess"] >= 400
    assert fit.has_agn == (kind != "passive")
    assert ("hidden_disc" in fit.summary["flags"]) == (kind == "type2")
    for name in ("log_mass", "log_sfr", *["log_l6um"] * fit.has_agn):
        assert np.percentile(fit.draws[name], 0.5) < truth[name] < np.percentile(fit.draws[name], 99.5)
    assert width(fit.draws["log_mass"]) < 0.5


def test_a_host_under_a_quasar_is_not_seen_and_its_limit_holds():
    fit = fit_of("hidden_host")
    assert not fit.summary["host_is_seen"]
    assert np.percentile(fit.draws["log_mass"], 95) > planted("hidden_host")[1]["log_mass"]


def test_the_posterior_is_that_of_brute_force_from_the_prior():
    """With weak data, plain importance sampling is exact, and it shares no change of variables."""
    source = only(
        planted("quasar")[0], lambda band: band in ("hsc_g", "hsc_i", "vista_ks", "irac_1", "irac_4")
    )
    chosen, rng = fitter({"error_floor": 0.3, "variability_mag": 0}), np.random.default_rng(0)
    posterior, parts = chosen.posterior(source), []
    for _ in range(12):
        point = posterior.model.prior_points(source.z, 20_000, rng)
        # The prior on the mass is flat where the likelihood lies, so a narrower flat one will do.
        point["log_mass"] = rng.uniform(8.5, 11.6, (1, 20_000))
        del point["log_l3000"]
        parts.append(posterior.completed(point) | {"weight": np.exp(posterior.log_likelihood(point))})
    whole = {name: np.hstack([part[name] for part in parts]) for name in parts[0] if name != "log_distance"}
    kept = resample(whole["weight"][0], 2000, rng)
    brute = quantities(
        posterior.model, {name: each[:, kept] for name, each in whole.items()}, source.z, posterior.cosmology
    )
    draws = chosen.fit(source).draws
    for name in ("log_mass", "log_sfr", "log_l6um"):
        assert stats.ks_2samp(draws[name], brute[name]).statistic < 0.08


def test_the_truths_ranks_are_uniform_for_sources_from_the_prior():
    chosen, rng, ranks = fitter({"error_floor": 0.005}), np.random.default_rng(0), []
    for index in range(40):
        source, truth = observe(chosen, blank(source_id=str(index)), rng, log_mass=rng.uniform(9.5, 10.8))
        draws = chosen.fit(source).draws
        ranks.append([np.mean(draws[name] < truth[name]) for name in ("log_mass", "log_sfr", "log_l6um")])
    assert min(stats.kstest(column, "uniform").pvalue for column in np.transpose(ranks)) > 0.005


def test_a_thirtieth_of_the_flux_gives_a_thirtieth_of_the_mass():
    source = planted("quasar")[0]
    dwarf = fitter().fit(
        changed("quasar", flux_ujy=source.flux_ujy / 30, flux_err_ujy=source.flux_err_ujy / 30)
    )
    for name in ("log_mass", "log_l3000"):
        shift = np.median(fit_of("quasar").draws[name]) - np.median(dwarf.draws[name])
        assert shift == pytest.approx(np.log10(30), abs=0.03)


def test_a_given_distance_scales_the_mass_and_stands_in_for_a_redshift():
    source = planted("passive", z=0.003)[0]
    near, far = (
        fitter().fit(dataclasses.replace(source, z=z, distance_mpc=mpc))
        for z, mpc in ((0.003, 10), (None, 20))
    )
    assert np.median(far.draws["log_mass"]) - np.median(near.draws["log_mass"]) == pytest.approx(
        np.log10(4), abs=0.03
    )
    unknown = fitter().fit(source)
    assert "uncertain_distance" in unknown.summary["flags"]
    assert width(unknown.draws["log_mass"]) > 2 * width(near.draws["log_mass"])


def test_a_band_that_says_nothing_changes_nothing():
    source = planted("quasar")[0]
    is_blank = np.isin(source.bands, ["hsc_r", "irac_2"])
    padded = changed(
        "quasar",
        flux_ujy=source.flux_ujy * ~is_blank,
        flux_err_ujy=np.where(is_blank, 9.9e9, source.flux_err_ujy),
    )
    fit, without = (
        fitter().fit(padded),
        fitter().fit(only(source, lambda band: band not in ("hsc_r", "irac_2"))),
    )
    assert fit.summary == without.summary
    weak = fitter().fit(
        dataclasses.replace(padded, flux_err_ujy=np.where(is_blank, 1e4, source.flux_err_ujy))
    )
    assert weak.summary["n_bands"] == without.summary["n_bands"]


def test_an_upper_limit_holds_the_dust_down():
    source = only(planted("quasar")[0], lambda band: band not in ("mips_24", "irac_4"))
    is_far = np.array(source.bands) == "herschel_spire_250"

    def log_l_ir(limit_ujy):
        arrays = [
            np.where(is_far, limit_ujy * share, each)
            for share, each in ((1, source.flux_ujy), (1 / 3, source.flux_err_ujy))
        ]
        fit = fitter().fit(
            dataclasses.replace(source, flux_ujy=arrays[0], flux_err_ujy=arrays[1], is_limit=is_far)
        )
        return np.percentile(fit.draws["log_l_ir"], 84)

    assert log_l_ir(300) < log_l_ir(1e5) - 0.7


def test_one_wrong_limit_hardly_moves_the_mass():
    source = planted("passive")[0]
    is_wrong = np.array(source.bands) == "vista_ks"
    flux_ujy = np.where(is_wrong, source.flux_ujy / 3, source.flux_ujy)
    fit = fitter().fit(changed("passive", flux_ujy=flux_ujy, is_limit=is_wrong))
    assert "discrepant_band" in fit.summary["flags"]
    assert np.median(fit.draws["log_mass"]) == pytest.approx(
        np.median(fit_of("passive").draws["log_mass"]), abs=0.06
    )


def test_one_detection_among_limits_is_not_reliable():
    is_limit = np.array(planted("quasar")[0].bands) != "irac_1"
    assert "few_bands" in fitter().fit(changed("quasar", is_limit=is_limit)).summary["flags"]


def test_a_buried_starburst_counts_as_star_formation_and_not_as_an_agn():
    fixed = KINDS["quasar"] | {"log_accretion": 30.0, "log_buried_sfr": 0.7}
    source, truth = observe(fitter(), blank(0.1), np.random.default_rng(0), 0.3, **fixed)
    fit = fitter().fit(source)
    assert not fit.has_agn
    assert np.median(fit.draws["log_sfr"]) == pytest.approx(truth["log_sfr"], abs=0.2)
    # Kennicutt & Evans 2012, whose constant the component takes. The visible stars add a little.
    assert truth["log_l_ir"] - truth["log_sfr"] == pytest.approx(43.41, abs=0.15)


def test_a_redshifts_prior_stays_around_a_nearby_source_and_yields_to_a_spectrum():
    settings, nearby = PanchromaticSettings(), changed("quasar", z=0.003, z_err=0.0025)
    assert RedshiftPrior.of(nearby, settings).median == pytest.approx(0.003, abs=0.001)
    assert RedshiftPrior.of(dataclasses.replace(nearby, host_fraction=(0.5, 0.05)), settings) is None


def test_one_bad_band_is_named_and_hardly_moves_the_mass_and_many_spoil_the_fit():
    source = planted("passive")[0]
    one = fitter().fit(
        changed("passive", flux_ujy=source.flux_ujy * np.where(np.array(source.bands) == "hsc_z", 3, 1))
    )
    assert "discrepant_band" in one.summary["flags"]
    assert np.median(one.draws["log_mass"]) == pytest.approx(
        np.median(fit_of("passive").draws["log_mass"]), abs=0.06
    )
    jagged = fitter().fit(
        changed("quasar", flux_ujy=planted("quasar")[0].flux_ujy * 4.0 ** (np.arange(len(source.bands)) % 2))
    )
    assert "poor_fit" in jagged.summary["flags"]
    assert not jagged.summary["is_reliable"]


@pytest.mark.parametrize("factor", [1e-12, 1e6, 1e30])
def test_fluxes_in_a_wrong_unit_are_never_reliable(factor):
    source = planted("passive")[0]
    fit = fitter().fit(
        changed("passive", flux_ujy=source.flux_ujy * factor, flux_err_ujy=source.flux_err_ujy * factor)
    )
    assert not fit.summary.get("is_reliable")


def test_pure_noise_gives_only_limits():
    source = blank()
    fit = fitter().fit(
        dataclasses.replace(source, flux_ujy=np.random.default_rng(0).normal(0, source.flux_err_ujy))
    )
    assert not fit.summary["host_is_seen"]
    assert not fit.has_agn


def test_x_rays_reveal_an_agn_that_the_optical_bands_hide_and_their_hardness_gives_its_column():
    optical = only(planted("type2")[0], lambda band: band.startswith(("hsc", "vista", "sdss")))
    assert not fitter().fit(optical).has_agn
    # 2e-14 erg/s/cm² at z = 0.6 is log L_X = 43.5.
    soft, hard = (
        fitter(xrays=True).fit(dataclasses.replace(optical, xrays=(XrayFlux(flux), XrayFlux(2e-14))))
        for flux in (1.4e-14, 1.5e-15)
    )
    assert soft.has_agn
    assert hard.has_agn
    assert np.median(soft.draws["log_n_h"]) < 22 < np.median(hard.draws["log_n_h"])
    assert 43.8 < np.median(soft.draws["log_l_bol"]) < 45.5


def test_a_spectrums_host_fraction_moves_the_fit_to_it():
    source = only(planted("quasar")[0], lambda band: band.startswith(("hsc", "sdss")))
    shares = [
        1
        - np.median(
            fitter()
            .fit(dataclasses.replace(source, host_fraction=(fraction, 0.02)))
            .draws["agn_fraction_5100"]
        )
        for fraction in (0.1, 0.6)
    ]
    assert shares[0] < 0.35 < 0.55 < shares[1]


def test_a_users_priors_are_obeyed_to_their_edges():
    priors = {"log_mass": [9, 10], "ebv": {"normal": [0.3, 0.01]}, "log_tau_v": [-1, -0.9]}
    draws = fitter({"priors": priors}).fit(planted("quasar")[0]).draws
    assert 9.9 < draws["log_mass"].max() <= 10
    assert -1 <= draws["log_tau_v"].min() < draws["log_tau_v"].max() <= -0.9
    assert np.median(draws["ebv"]) == pytest.approx(0.3, abs=0.03)


def test_an_uncertain_redshift_is_narrowed_around_the_truth():
    fit = fitter().fit(changed("passive", z=0.68, z_err=0.1))
    assert fit.status == "ok"
    assert np.percentile(fit.draws["z"], 1) < 0.6 < np.percentile(fit.draws["z"], 99)
    assert width(fit.draws["z"]) < 0.12
