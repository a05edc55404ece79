from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.stats import norm

from agndb.fitting.spectra.quantities import profiles
from agndb.fitting.spectra.quantities.line_list import read_line_list
from agndb.fitting.spectra.quantities.window_fit import Guide, fit_with_broad_lines
from agndb.fitting.spectra.quantities.window_pixels import window_pixels
from agndb.fitting.spectra.quantities.windows import IRON_FILE, Window

from support.quantities import (
    BROAD,
    REST_AA,
    ULTRAVIOLET_AA,
    Quasar,
    galaxy,
    gaussian,
    lines_of,
    measure,
    observed,
    starlight,
)

PROFILES = {
    "typical": Quasar(),
    "narrow_with_weak_oiii": Quasar(((0.6, 0, 600), (0.4, 0, 1500)), oiii=15, iron=500),
    "double_peaked": Quasar(((0.5, -3000, 1800), (0.5, 3000, 1800)), iron=0),
}
STARBURST = {"halpha_narrow": 150, "hbeta_narrow": 40, "oiii": 60, "nii": 30, "sii": 40, "oi": 6, "oii": 70}


def optical_continua(found):
    return [each for each in found.continua if each.rest_aa > 2000]


@pytest.mark.parametrize("name", PROFILES)
def test_planted_lines_and_continua_come_back(name):
    quasar = PROFILES[name]
    found = measure(observed(quasar.flux(REST_AA), 50, z=0.5))
    lines = {line.line: line for line in found.lines}
    for line, (_, area) in BROAD.items():
        assert lines[line].flux == pytest.approx(1.5 * area, rel=0.03)
        assert lines[line].observed_fwhm_km_s == pytest.approx(quasar.fwhm_km_s, rel=0.03)
    assert lines["oiii"].flux == pytest.approx(1.5 * quasar.oiii, abs=lines["oiii"].flux_err / 2)
    for point in optical_continua(found):
        assert point.agn_flux == pytest.approx(quasar.continuum(point.rest_aa), rel=0.005)


def test_errors_are_the_scatter_of_repeated_observations():
    quasar, rows = Quasar(), []
    flux = quasar.flux(REST_AA)
    for seed in range(60):
        found = measure(observed(flux, 15, seed))
        lines = {line.line: line for line in found.lines}
        rows.append(
            [(lines[name].flux - area) / lines[name].flux_err for name, (_, area) in BROAD.items()]
            + [
                (lines[name].observed_fwhm_km_s - quasar.fwhm_km_s) / lines[name].observed_fwhm_err_km_s
                for name in BROAD
            ]
            + [(lines["oiii"].flux - quasar.oiii) / lines["oiii"].flux_err]
            + [
                (each.agn_flux - quasar.continuum(each.rest_aa)) / each.agn_flux_err
                for each in optical_continua(found)
            ]
        )
    covered = (np.abs(rows) < 1).mean(0)
    assert 0.6 < covered.mean() < 0.8
    assert covered.min() > 0.45


def test_scipy_finds_no_better_minimum_nearby():
    spectrum, window = observed(Quasar().flux(REST_AA), 15, 1), Window(read_line_list().windows[-1])
    best = fit_with_broad_lines(window, window_pixels(spectrum, window, spectrum.host), Guide())
    (lower, upper, expected, precision), (velocity_km_s, flux, weight) = best.rules, best.pixels
    free, (centre_km_s, strength, area, factor, shift) = lower < upper, window.gaussians

    def residual(free_values):
        values = best.values.copy()
        values[free] = free_values
        shapes = norm.pdf(velocity_km_s[:, None], centre_km_s + values[shift], values[shift + 1])
        model = values[0] * np.exp(values[1] * velocity_km_s / 299792.458)
        model += shapes @ (strength * values[area] * values[factor])
        return np.append((flux - model) * weight, (values - expected) * np.sqrt(precision))

    assert (residual(best.values[free]) ** 2).sum() == pytest.approx(best.chi2, abs=0.05)
    bounds = lower[free], upper[free]
    assert 2 * least_squares(residual, best.values[free], bounds=bounds, x_scale="jac").cost > best.chi2 - 1


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.floats(0.2, 1), st.floats(-600, 600), st.floats(1000, 5000)), min_size=1, max_size=3
    )
)
def test_a_profile_agrees_with_a_fine_grid_and_finite_differences(parts):
    parts, x = np.array(parts), np.arange(-35000.0, 35000, 2)
    height = norm.pdf(x[:, None], parts[:, 1], parts[:, 2]) @ parts[:, 0]
    blue, red = x[height > height.max() / 2][[0, -1]]
    first, median, last = np.interp([0.1, 0.5, 0.9], height.cumsum() / height.sum(), x + 1)
    dispersion = np.sqrt(np.cov(x, aweights=height, bias=True))
    values, slopes = profiles.describe(parts)
    assert values == pytest.approx(
        [red - blue, (blue + red) / 2, x[height.argmax()], median, dispersion, last - first], abs=4
    )
    for by, size in enumerate([0.005, 10, 10]):
        step = np.zeros_like(parts)
        step[0, by] = size
        change = (profiles.describe(parts + step)[0] - profiles.describe(parts - step)[0]) / 2
        assert slopes[:, by] * size == pytest.approx(change, abs=0.1, rel=0.01)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.floats(-20, 20))
def test_results_do_not_depend_on_the_flux_scale(log_scale):
    flux = Quasar().flux(REST_AA)
    plain, scaled = (lines_of(observed(flux * scale, 15, 2))["hbeta"] for scale in (1, 10**log_scale))
    assert scaled.flux / 10**log_scale == pytest.approx(plain.flux, rel=1e-3)
    assert scaled.observed_fwhm_km_s == pytest.approx(plain.observed_fwhm_km_s, rel=1e-3)


def test_narrow_mgii_and_cosmic_rays_stay_out_of_the_broad_line():
    quasar = Quasar()
    flux = quasar.flux(REST_AA) + 30 * (gaussian(REST_AA, 2796.35, 140) + gaussian(REST_AA, 2803.53, 140))
    flux[REST_AA.searchsorted([4830, 4831, 6500])] += 60
    lines = lines_of(observed(flux, 30))
    for name in BROAD:
        assert lines[name].observed_fwhm_km_s == pytest.approx(quasar.fwhm_km_s, rel=0.03)


def test_narrow_lines_alone_give_limits_that_a_real_line_would_exceed():
    flux = Quasar(((0, 0, 1000),), iron=0).flux(REST_AA)
    for seed in range(5):
        lines = lines_of(observed(flux, 15, seed))
        assert [lines[name].status for name in (*BROAD, "oiii")] == ["not_detected"] * 3 + ["ok"]
        assert all(np.isnan(lines[name].flux) and 0 < lines[name].flux_limit < 40 for name in BROAD)


def test_noise_and_zeros_give_no_detection():
    ones = observed(np.ones_like(REST_AA), 1, 3, agn=0.0, host=0.0, host_fraction=0.5)
    for flux in ones.flux - 1, ones.flux - 5, np.zeros_like(REST_AA):
        found = measure(replace(ones, flux=flux))
        statuses = {each.status for each in found.lines} | {
            found.dn4000.dn4000_status,
            found.stars.sigma_status,
        }
        assert statuses == {"not_detected", "not_covered"}
        assert not found.is_type_1
        assert np.isnan([found.better_z, *(each.agn_flux for each in found.continua)]).all()


@pytest.mark.parametrize(
    ("pixels", "statuses"),
    [
        (REST_AA < 5060, ["ok", "ok", "ok", "not_covered", "ok", "not_covered"]),
        (REST_AA > 2900, ["not_covered", "ok", "ok", "ok", "ok", "ok"]),
        (slice(None, None, 10), ["low_resolution"] * 6),
        (slice(2), ["not_covered"] * 6),
    ],
)
def test_what_the_pixels_cannot_show_has_a_reason(pixels, statuses):
    found = measure(observed(Quasar().flux(REST_AA[pixels]), 20, 0, rest_aa=REST_AA[pixels]))
    lines = [
        line for name in ("mgii", "hbeta", "oiii", "halpha") for line in found.lines if line.line == name
    ]
    assert [each.status for each in (*lines, *optical_continua(found))] == statuses


def test_a_masked_line_is_not_measured():
    spectrum = observed(Quasar().flux(REST_AA), 20, 0)
    spectrum.flux[spectrum.between(4830, 4900)] = np.nan
    lines = lines_of(spectrum)
    assert [lines[name].status for name in ("mgii", "hbeta", "oiii", "halpha")] == [
        "ok",
        "bad_pixels",
        "ok",
        "ok",
    ]


def test_starlight_is_subtracted_but_the_hosts_narrow_lines_are_kept():
    quasar, stars = Quasar(), starlight(REST_AA, 150)
    agn, host = quasar.flux(REST_AA), stars + 40 * gaussian(REST_AA, 5008.24, 140)
    found = measure(observed(agn + stars, 50, agn=agn, host=host, host_fraction=0.4, host_fraction_err=0.04))
    optical = found.continua[-1]
    assert optical.agn_flux == pytest.approx(5, rel=0.005)
    assert optical.total_flux == pytest.approx(5 + np.interp(5100, REST_AA, stars), rel=0.02)
    assert optical.agn_flux_err == pytest.approx(0.1 * (optical.total_flux - 5), rel=0.02)
    assert next(line.flux for line in found.lines if line.line == "oiii") == pytest.approx(
        quasar.oiii, rel=0.03
    )


@pytest.mark.parametrize(("sigma_km_s", "shift_km_s"), [(90, 0), (180, -400), (350, 250)])
def test_planted_dispersions_and_velocities_come_back_under_a_quasar(sigma_km_s, shift_km_s):
    agn, stars = 0.3 * Quasar().flux(REST_AA), starlight(REST_AA, sigma_km_s, shift_km_s)
    parts = {"agn": agn, "host": 0.9 * starlight(REST_AA, 200), "host_fraction": 0.6}
    clean, *noisy = (
        measure(observed(1.2 * agn + stars, 20, seed, **parts)).stars for seed in [None, *range(30)]
    )
    assert clean.observed_sigma_km_s == pytest.approx(sigma_km_s, rel=0.02)
    assert clean.stars_shift_km_s == pytest.approx(shift_km_s, abs=3)
    pulls = [
        (
            (each.observed_sigma_km_s - sigma_km_s) / each.observed_sigma_err_km_s,
            (each.stars_shift_km_s - shift_km_s) / each.stars_shift_err_km_s,
        )
        for each in noisy
    ]
    assert np.sqrt(np.mean(np.square(pulls), axis=0)) == pytest.approx([1.05, 1.05], abs=0.35)


def test_dn4000_is_a_ratio_of_f_nu_without_the_agn_or_the_gas():
    agn, host = Quasar().flux(REST_AA), starlight(REST_AA, 150) * np.where(REST_AA < 3975, 0.7, 1)
    blue, red = (
        (host * REST_AA**2)[(start < REST_AA) & (start + 100 > REST_AA)].mean() for start in (3850, 4000)
    )
    flux, parts = (
        agn + host + 200 * gaussian(REST_AA, 3869.86, 140),
        {"agn": agn, "host": host, "host_fraction": 0.5},
    )
    clean, *noisy = (measure(observed(flux, 20, seed, **parts)).dn4000 for seed in [None, *range(60)])
    assert clean.dn4000 == pytest.approx(red / blue, rel=0.01)
    assert np.std([each.dn4000 for each in noisy]) == pytest.approx(clean.dn4000_err, rel=0.25)


def test_a_galaxys_narrow_lines_come_back_from_under_its_balmer_absorption():
    weak = {name: area / 5 for name, area in STARBURST.items()}  # Hβ is weaker than the absorption.
    flux = galaxy(REST_AA, shift_km_s=200, youth=1.5, **weak)
    clean, *noisy = (lines_of(observed(flux, 30, seed)) for seed in [None, *range(30)])
    for name, area in weak.items():
        assert name == "oi" or clean[name].flux == pytest.approx(area, abs=clean[name].flux_err / 2)
    assert clean["halpha_narrow"].peak_shift_km_s == pytest.approx(200, abs=3)
    assert clean["halpha_narrow"].equivalent_width_aa == pytest.approx(30 / 5.73, rel=0.1)
    assert {each[name].status for each in noisy for name in BROAD} == {"not_detected"}
    pulls = [
        (each[name].flux - area) / each[name].flux_err
        for each in noisy
        for name, area in weak.items()
        if name != "oi"
    ]
    assert np.mean(np.abs(pulls) < 1) > 0.65


def test_a_galaxy_gets_no_agn_whatever_its_decomposition_says():
    flux = galaxy(REST_AA, youth=1.5, **STARBURST)
    found = measure(observed(flux, 30, 0, agn=0.4 * flux, host=0.6 * flux, host_fraction=0.6))
    assert {each.status for each in optical_continua(found)} == {"no_broad_line"}
    assert found.dn4000.dn4000 == pytest.approx(measure(observed(flux, 30, 0)).dn4000.dn4000, rel=0.005)


def test_passive_galaxies_get_no_lines():
    found = [lines_of(observed(galaxy(REST_AA, 250, youth=-1), 30, seed)) for seed in range(20)]
    assert not [line for lines in found for line in lines.values() if line.status == "ok"]


def test_an_outflow_in_every_narrow_line_is_a_wing_and_no_broad_line():
    seyfert = {"halpha_narrow": 200, "hbeta_narrow": 60, "oiii": 600, "nii": 220, "sii": 110, "oi": 30}
    wing = galaxy(REST_AA, shift_km_s=-250, gas_km_s=650, **seyfert) - galaxy(REST_AA, shift_km_s=-250)
    lines = lines_of(observed(galaxy(REST_AA, gas_km_s=150, **seyfert) + wing, 30, 0))
    oiii, x = lines["oiii"], np.arange(-4000, 4000)
    first, last = np.interp([0.1, 0.9], (norm.cdf(x, 0, 150) + norm.cdf(x, -250, 650)) / 2, x)
    assert {lines[name].status for name in BROAD} == {"not_detected"}
    assert oiii.observed_w80_km_s == pytest.approx(last - first, rel=0.03)
    assert (oiii.wing_share, oiii.wing_shift_km_s, oiii.wing_fwhm_km_s) == pytest.approx(
        (0.5, -250, 1531), rel=0.07
    )


def test_narrow_lines_do_not_take_the_core_of_a_lorentzian_halpha():
    quasar = Quasar(((0.35, 0, 520), (0.4, 0, 1100), (0.25, 0, 2800)), oiii=10)
    widths_km_s = [
        lines_of(observed(quasar.flux(REST_AA), 15, seed))["halpha"].observed_fwhm_km_s for seed in range(15)
    ]
    assert widths_km_s == pytest.approx([quasar.fwhm_km_s] * 15, rel=0.15)


def test_a_line_that_ends_on_a_limit_has_no_width():
    flux = Quasar(((1, 0, 1500),)).flux(REST_AA)
    lines = lines_of(observed(flux, 30, 0), "[lines.mgii]\nfwhm_km_s = [1200, 2000]\nn_gaussians = 1")
    assert lines["mgii"].status == "on_limit"
    assert np.isnan([lines["mgii"].flux, lines["mgii"].observed_fwhm_km_s]).all()


def test_iron_is_the_flux_in_its_band():
    line_aa, strength = np.loadtxt(IRON_FILE, delimiter=",", skiprows=1).T
    planted = Quasar().iron * strength[(line_aa > 4435) & (line_aa < 4685)].sum()
    assert lines_of(observed(Quasar().flux(REST_AA), 50))["feii"].flux == pytest.approx(planted, rel=0.03)


@pytest.mark.parametrize(("depth", "trough_km_s"), [(0, 100), (0.8, 200), (0.9, 900)])
def test_civ_and_ciii_come_back_through_absorption(depth, trough_km_s):
    quasar = Quasar(((0.5, -500, 1200), (0.5, -1500, 3000)))
    flux = quasar.continuum(ULTRAVIOLET_AA) + 1600 * quasar.profile(ULTRAVIOLET_AA, 1549.06)
    flux += sum(
        area * gaussian(ULTRAVIOLET_AA, line_aa, 1300) for line_aa, area in [(1908.73, 400), (1892.03, 120)]
    )
    velocity_km_s = (ULTRAVIOLET_AA / 1549.06 - 1) * 299792.458
    trough = np.exp(-(((velocity_km_s + 1000 + 3 * trough_km_s) / trough_km_s) ** 4))
    found = measure(observed(flux * (1 - depth * trough), 20, 0, rest_aa=ULTRAVIOLET_AA, z=2.0))
    civ, ciii = found.lines[:2]
    assert civ.observed_fwhm_km_s == pytest.approx(quasar.fwhm_km_s, rel=0.06)
    assert civ.median_shift_km_s == pytest.approx(-786, abs=150)
    assert (civ.absorbed_share > 0.04) == (depth > 0)
    assert ciii.flux == pytest.approx(3 * 400, rel=0.06)
    assert found.continua[0].agn_flux == pytest.approx(quasar.continuum(1350), rel=0.01)


@pytest.mark.parametrize("flux", [Quasar().flux(REST_AA), galaxy(REST_AA, **STARBURST), galaxy(REST_AA)])
def test_a_wrong_redshift_is_found_out(flux):
    spectrum = observed(flux, 15, 0, z=0.3)
    assert np.isnan(measure(spectrum).better_z)
    for z in 0.2, 0.35, 1.4:
        wrong = replace(spectrum, rest_aa=REST_AA * 1.3 / (1 + z), z=z)
        assert measure(wrong).better_z == pytest.approx(0.3, abs=0.003)
