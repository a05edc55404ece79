"""The exact model against values from the codes that it follows."""

import astropy.cosmology
import numpy as np
import polars as pl
import pytest
import sedpy.observate
from astropy import units
from astropy.modeling.models import BlackBody
from hypothesis import given
from hypothesis import strategies as st

from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.igm import igm_transmission
from agndb.fitting.sed.marshall import galaxy, quasar
from agndb.fitting.sed.marshall.parameters import DISC
from agndb.ingest.bands import PAPER_BANDS

from support.sed import QUASAR_IN_OLD_HOST, filters, model, paper_model
from support.shared import shared_path

SPHERE_AT_10_PC_CM2 = 4 * np.pi * (10 * units.pc).to_value(units.cm) ** 2


def test_quasar_magnitudes_match_the_t21_code():
    for row in pl.read_csv(shared_path("oracles/t21_magnitudes.csv"), infer_schema_length=None).to_dicts():
        point = [-np.inf, 9, 0, 0, 45, row["ebv"], -np.inf, row["emline_type"]]
        flux_ujy = paper_model().band_fluxes_ujy(point, row["z"], filters())[DISC]
        assert 23.9 - 2.5 * np.log10(flux_ujy) == pytest.approx([row[b] for b in PAPER_BANDS], abs=0.01)


def test_tau_models_match_fsps():
    table = pl.read_csv(shared_path("oracles/fsps_tau_models.csv"), infer_schema_length=None)
    columns = [name for name in table.columns if name.startswith("M_")]
    bands = filters(tuple(name[2:] for name in columns))
    stars = paper_model(doubled_nebular_lines=True).stars
    for row in table.to_dicts():
        log_age, log_tau = np.log10([row["tage_gyr"] * 1e9, row["tau_gyr"]])
        weights = galaxy.population_weights(stars, log_age, galaxy.e_foldings(log_age, log_tau))
        surviving = weights @ stars.surviving_mass
        l_nu = surviving * galaxy.galaxy_luminosity(stars, log_age, log_tau, np.log10(row["dust2"] + 1e-12))
        mean_l_nu = [np.interp(b.quadrature[0], stars.wavelength_aa, l_nu) @ b.quadrature[1] for b in bands]
        magnitudes = -2.5 * np.log10(np.divide(mean_l_nu, SPHERE_AT_10_PC_CM2)) - 48.6
        tolerance = 0.05 if row["tage_gyr"] < 0.02 else 0.02
        assert magnitudes == pytest.approx([row[name] for name in columns], abs=tolerance)
        assert surviving == pytest.approx(row["mass_surviving"], rel=0.005)


@pytest.mark.parametrize(("start_aa", "stop_aa"), [(4800, 5100), (6400, 6800)])
def test_nebular_lines_are_counted_once(start_aa, stop_aa):
    reference, stars = np.load(shared_path("oracles/fsps_ssp.npz")), paper_model().stars
    young, window = (
        np.searchsorted(stars.log_age, 6.3),
        (stars.wavelength_aa > start_aa) & (stars.wavelength_aa < stop_aa),
    )
    gas = (stars.luminosity[young] / 3.839e33 - reference["lnu_stellar"][young])[window]
    in_lines = -np.trapezoid(gas - gas.min(), 2.99792458e18 / stars.wavelength_aa[window])
    listed = (reference["line_wave"] > start_aa) & (reference["line_wave"] < stop_aa)
    assert in_lines == pytest.approx(reference["line_lum"][young, listed].sum(), rel=0.3)


def test_band_fluxes_match_sedpy():
    z, names = 1.7, ("hsc_g", "vista_vircam_Ks", "spitzer_irac_ch2", "sdss_u0")
    ours = model().band_fluxes_ujy(QUASAR_IN_OLD_HOST, z, filters(names)).sum(axis=0)

    observed_aa = np.geomspace(2000, 1e5, 100_000)
    rest_aa = observed_aa / (1 + z)
    l_nu = sum(np.interp(rest_aa, *component) for component in model().luminosities(QUASAR_IN_OLD_HOST))
    distance_cm = astropy.cosmology.FlatLambdaCDM(70, 0.3).luminosity_distance(z).to_value(units.cm)
    f_nu = l_nu * (1 + z) / (4 * np.pi * distance_cm**2) * igm_transmission(rest_aa, z)
    f_lambda = f_nu * 2.99792458e18 / observed_aa**2
    theirs = sedpy.observate.getSED(observed_aa, f_lambda, sedpy.observate.load_filters(names))
    assert 23.9 - 2.5 * np.log10(ours) == pytest.approx(theirs, abs=0.002)


def test_hot_dust_is_a_black_body_normalised_at_three_microns():
    wavelength_aa = np.array([1e4, 2e4, 3e4, 5e4])
    nu_l_nu = quasar.hot_dust_luminosity(wavelength_aa) * 2.99792458e18 / wavelength_aa
    expected = BlackBody(1236 * units.K)(wavelength_aa * units.AA).value / wavelength_aa
    assert nu_l_nu == pytest.approx(expected / expected[2], rel=1e-6)


@given(st.floats(5.5, 10.14), st.floats(-1.1, 1.4))
def test_population_weights_match_a_sum_over_many_bursts(log_age, log_tau):
    stars = model().stars
    elapsed = (np.arange(200_000) + 0.5) / 200_000
    formed = np.exp(-elapsed * galaxy.e_foldings(log_age, log_tau))
    surviving = np.interp(log_age + np.log10(1 - elapsed), stars.log_age, stars.surviving_mass)
    weights = galaxy.population_weights(stars, log_age, galaxy.e_foldings(log_age, log_tau))
    assert weights.sum() == pytest.approx(1)
    assert weights @ stars.surviving_mass == pytest.approx(np.average(surviving, weights=formed), rel=1e-4)


@given(st.floats(0.001, 15), st.floats(50, 90), st.floats(0.1, 0.9))
def test_cosmology_matches_astropy(z, hubble, omega_matter):
    ours, theirs = Cosmology(hubble, omega_matter), astropy.cosmology.FlatLambdaCDM(hubble, omega_matter)
    assert ours.luminosity_distance_mpc(z) == pytest.approx(theirs.luminosity_distance(z).value, rel=1e-8)
    assert ours.age_yr(z) == pytest.approx(theirs.age(z).to_value(units.yr), rel=1e-8)
