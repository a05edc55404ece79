"""The default model's physics and priors, each against a slow and obvious calculation."""

import dataclasses

import numpy as np
import pytest
from astropy import units
from astropy.cosmology import FlatLambdaCDM
from scipy import stats

from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sampling.particles import evaluate
from agndb.fitting.sampling.tracing import record
from agndb.fitting.sed.channels import GRID_AA
from agndb.fitting.sed.components import history
from agndb.fitting.sed.panchromatic.distance import distance_parameter
from agndb.fitting.sed.panchromatic.likelihood import DEGREES_OF_FREEDOM, Photometry
from agndb.fitting.sed.panchromatic.quantities import quantities
from agndb.fitting.sed.panchromatic.spectra import in_ujy, spectra_ujy
from agndb.fitting.sed.panchromatic.verdict import has_several_modes, predictive_p_value
from agndb.fitting.sed.priors import Parameter, Prior, flat, normal
from agndb.fitting.sed.records import ObservedBand, XrayFlux

from support.panchromatic import blank, filters, fitter, planted

COSMOLOGY = FlatLambdaCDM(70, 0.3)
FREQUENCY_HZ = 2.99792458e18 / GRID_AA


def drawn(z, count=60, **fixed):
    """A posterior, and steady points from its prior."""
    posterior = fitter(variability_mag=0.0).posterior(blank(z))
    point = posterior.model.prior_points(z, count, np.random.default_rng(0))
    point |= {name: np.full((1, count), value) for name, value in fixed.items()}
    return posterior, posterior.completed(point)


def luminosities(posterior, point):
    """Each component's L_ν in erg/s/Hz on the model's grid, by way of its observed spectrum."""
    area_cm2 = 4 * np.pi * COSMOLOGY.luminosity_distance(posterior.z).to_value(units.cm) ** 2
    spectra = spectra_ujy(posterior.model, point, posterior.z, Cosmology(), GRID_AA)
    return {name: 1e-29 * each * area_cm2 / (1 + posterior.z) for name, each in spectra.items()}


def integral(l_nu, low_aa=0, high_aa=np.inf):
    inside = (low_aa < GRID_AA) & (high_aa > GRID_AA)
    return -np.trapezoid(l_nu[inside], FREQUENCY_HZ[inside], axis=0)


@pytest.mark.parametrize("z", [0.15, 1.1])
def test_band_fluxes_are_those_of_the_spectrum_through_each_filter(z):
    posterior, point = drawn(z)
    quick = sum(in_ujy(posterior.model, posterior.band_light(point)[0], point, z).values())
    spectrum = sum(spectra_ujy(posterior.model, point, z, Cosmology(), GRID_AA).values())
    for row, band in enumerate(posterior.bands):
        at_aa, weights = filters()[band.name].quadrature
        slow = np.array([weights @ np.interp(at_aa / (1 + z), GRID_AA, each) for each in spectrum.T])
        misses = np.abs(quick[row] / slow - 1)
        assert np.median(misses) < 0.01, band.name
        assert np.percentile(misses, 95) < 0.03, band.name


def test_the_dust_gives_out_the_starlight_that_it_absorbs():
    posterior, dusty = drawn(0.15, log_energy_balance=0.0, log_buried_sfr=-8.0)
    seen, bare = (
        luminosities(posterior, dusty),
        luminosities(posterior, dusty | {"log_tau_v": dusty["log_tau_v"] - 9}),
    )
    absorbed = integral(bare["stars"] - seen["stars"])
    np.testing.assert_allclose(integral(seen["host_dust"]), absorbed, rtol=0.1)


def test_luminosities_are_read_off_the_spectrum():
    posterior, point = drawn(0.15, ebv=0.0, log_uv_lines=-9.0, log_scattered=-9.0, log_near_infrared=-9.0)
    l_nu, found = luminosities(posterior, point), quantities(posterior.model, point, 0.15, Cosmology())

    def log_at(rest_aa, spectrum):
        return np.log10([np.interp(rest_aa, GRID_AA, each * FREQUENCY_HZ) for each in spectrum.T])

    np.testing.assert_allclose(found["log_l3000"], log_at(3000, l_nu["disc"]), atol=0.002)
    np.testing.assert_allclose(found["log_l6um"], log_at(6e4, l_nu["disc"] + l_nu["torus"]), atol=0.002)
    np.testing.assert_allclose(found["log_l_ir"], np.log10(integral(l_nu["host_dust"], 8e4, 1e7)), atol=0.01)


def test_steady_star_formation_gives_the_usual_ultraviolet_light(monkeypatch):
    """Kennicutt & Evans 2012 have log νL_ν(FUV) = 43.35 for 1 M☉/yr."""
    monkeypatch.setattr(history, "formed_masses", lambda point, edges, age: np.diff(edges)[:, None] / age)
    posterior, point = drawn(0.15, 1, log_tau_v=-9.0, log_metallicity=0.0, log_buried_sfr=-8.0)
    found = quantities(posterior.model, point, 0.15, Cosmology())
    far_uv = np.interp(1530, GRID_AA, luminosities(posterior, point)["stars"][:, 0] * FREQUENCY_HZ)
    assert np.log10(far_uv) - found["log_sfr"] == pytest.approx(43.35, abs=0.08)
    assert found["log_mass_formed"] - found["log_sfr"] == pytest.approx(
        np.log10(0.95 * COSMOLOGY.age(0.15).value * 1e9), abs=0.01
    )
    assert 0.5 < 10 ** (found["log_mass"] - found["log_mass_formed"]) < 0.65


def test_the_prior_holds_passive_and_star_forming_galaxies_in_their_places_on_the_uvj_plane():
    posterior, point = drawn(1.0, 2000)
    found = quantities(posterior.model, point, 1.0, Cosmology())
    u_v, v_j, log_ssfr = found["rest_u_v"], found["rest_v_j"], found["log_sfr"] - found["log_mass"]
    is_red = (u_v > 1.3) & (v_j < 1.6) & (u_v > 0.88 * v_j + 0.49)  # Williams et al. 2009
    assert 0.05 < np.mean(log_ssfr < -11) < 0.3
    assert is_red[log_ssfr < -11].mean() > 0.8
    assert is_red[log_ssfr > -9.5].mean() < 0.05


def test_the_tape_is_the_numpy_model_with_every_kind_of_measurement():
    source = planted("quasar", z=0.05)[0]
    limits = np.array([band in ("mips_24", "irac_4") for band in source.bands])
    extras = {"host_fraction": (0.4, 0.05), "xrays": (XrayFlux(1e-12), XrayFlux(3e-12, is_limit=True))}
    for likelihood in ("flux", "magnitude"):
        posterior = fitter(xrays=True, likelihood=likelihood).posterior(
            dataclasses.replace(source, is_limit=limits, **extras)
        )
        latents = np.random.default_rng(0).standard_normal((len(posterior.parameters), 200))
        replayed = evaluate(record(posterior.for_sampler, len(latents)), latents)
        np.testing.assert_allclose(replayed, posterior.for_sampler(latents), rtol=1e-3, atol=5e-3)


def test_the_likelihood_is_students_t_and_its_integral_for_a_limit():
    bands = [ObservedBand("a", "flux", 1, -2.0, 3.0), ObservedBand("b", "upper_limit", 1, 6.0, 2.0)]
    photometry, model = Photometry(bands), np.array([[1.0, 9.0, 0.1], [1.0, 9.0, 14.0]])
    scales = np.hypot([[3.0], [2.0]], 0.1 * model)
    expected = stats.t.logpdf(-2, DEGREES_OF_FREEDOM, model[0], scales[0]) + stats.t.logcdf(
        6, DEGREES_OF_FREEDOM, model[1], scales[1]
    )
    found = photometry.log_likelihood(model / photometry.unit_ujy, 0.1 * model / photometry.unit_ujy)[0]
    np.testing.assert_allclose(found - found[0], expected - expected[0], atol=2e-3)


@pytest.mark.parametrize(
    ("prior", "limits", "expected"),
    [
        (flat(2, 5), (0, 9), stats.uniform(2, 3)),
        (normal(1, 2), (-99, 99), stats.norm(1, 2)),
        (normal(1, 2), (0, 3), stats.truncnorm(-0.5, 1, 1, 2)),
        (Prior("log_normal", ((1, -1, 0.3),)), (0, 99), stats.lognorm(0.3 * np.log(10), scale=0.1)),
        (Prior("table", ((0, 0), (1, 4), (4, 0))), (0, 9), stats.triang(0.25, 0, 4)),
    ],
)
def test_a_prior_has_scipys_quantiles_and_density(prior, limits, expected):
    parameter, latents = Parameter("x", "", prior, limits), np.linspace(-3, 3, 41)[None]
    values = parameter.from_normal(latents)
    np.testing.assert_allclose(expected.cdf(values), stats.norm.cdf(latents), atol=3e-3)
    np.testing.assert_allclose(parameter.log_density(values), expected.logpdf(values), atol=0.01)
    assert (
        limits[0]
        <= parameter.from_normal(np.array([[-9.0]]))
        < parameter.from_normal(np.array([[9.0]]))
        <= limits[1]
    )


def test_a_nearby_redshift_allows_the_distance_of_a_galaxy_that_falls_into_virgo():
    log_mpc = distance_parameter(0.00113, Cosmology()).from_normal(np.array([[-1.0, 1.0]]))[0]
    assert 10 ** log_mpc[0] < 15.9 < 10 ** log_mpc[1]


def test_the_p_value_is_uniform_for_true_residuals_and_small_for_bad_ones():
    rng = np.random.default_rng(0)
    values = [predictive_p_value(rng.standard_t(DEGREES_OF_FREEDOM, (12, 1))) for _ in range(300)]
    assert stats.kstest(values, "uniform").pvalue > 0.01
    assert predictive_p_value(np.full((12, 1), 3.0)) < 1e-4


def test_two_modes_are_told_from_one_with_a_tail():
    rng = np.random.default_rng(0)
    assert has_several_modes(np.append(rng.normal(9, 0.1, 300), rng.normal(10.2, 0.1, 700)), 0.12)
    assert not has_several_modes(11 - rng.exponential(0.6, 1000), 0.12)
