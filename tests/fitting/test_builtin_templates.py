"""The `builtin` set against the codes behind the `paper` set, and the numerics that build sets."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agndb import AgndbError
from agndb.fitting.sed.marshall.parameters import DISC
from agndb.fitting.templates import pca
from agndb.fitting.templates.dsps import surviving_mass
from agndb.fitting.templates.fsps import SOLAR_LUMINOSITY_ERG_S, StellarGrid
from agndb.fitting.templates.sets import folder_of
from agndb.fitting.templates.stars import LOG_AGES, standardised
from agndb.ingest.units import AB_ZERO_POINT_UJY

from support.sed import filters, is_within_model, model
from support.shared import shared_path

RANGE_AA = (3500.0, 7000.0)


def test_the_set_is_under_two_megabytes():
    assert 5e5 < sum(path.stat().st_size for path in folder_of("builtin").iterdir()) < 2e6


def test_the_quasar_has_the_magnitudes_and_colours_of_qsogen():
    for row in pl.read_csv(shared_path("oracles/t21_magnitudes.csv")).rows(named=True):
        bands = [band for band in filters() if is_within_model(band, row["z"])]
        point = [11, 9, 0, -1, 45, row["ebv"], 45, row["emline_type"]]
        ours = AB_ZERO_POINT_UJY - 2.5 * np.log10(model().band_fluxes_ujy(point, row["z"], bands)[DISC])
        differences = ours - [row[band.name] for band in bands]
        assert max(np.abs(differences).max(), np.ptp(differences)) < 0.05, row


def test_the_stars_are_as_bright_and_lose_as_much_mass_as_those_of_fsps():
    fsps, stars = np.load(shared_path("oracles/fsps_ssp.npz")), model().stars
    np.testing.assert_allclose(stars.surviving_mass, fsps["mass_surviving"], rtol=0.02)
    for band_aa in ((1400, 1800), (4000, 5000), (6400, 6800), (10_000, 13_000), (25_000, 30_000)):
        at_aa = np.geomspace(*band_aa, 300)
        ours, theirs = (
            np.array([np.interp(at_aa, grid_aa, spectrum).mean() for spectrum in spectra])
            for grid_aa, spectra in (
                (stars.wavelength_aa, stars.luminosity),
                (fsps["wave"], fsps["lnu_lines"] * SOLAR_LUMINOSITY_ERG_S),
            )
        )
        # Two independent codes, past the ages at which the nebular continuum matters.
        assert np.median(np.abs(np.log10(ours / theirs))[LOG_AGES > 7]) < 0.06, band_aa


def test_young_stars_shine_in_halpha_as_case_b_says():
    fsps, stars = np.load(shared_path("oracles/fsps_ssp.npz")), model().stars
    age, (low, high) = 16, (6400, 6900)
    inside = (stars.wavelength_aa > low) & (stars.wavelength_aa < high)
    at_aa, l_nu = stars.wavelength_aa[inside], stars.luminosity[age, inside]
    lines = -np.trapezoid(l_nu - np.interp(at_aa, at_aa[[0, -1]], l_nu[[0, -1]]), 2.998e18 / at_aa)
    cloudy = fsps["line_lum"][age, (fsps["line_wave"] > low) & (fsps["line_wave"] < high)].sum()
    assert lines / SOLAR_LUMINOSITY_ERG_S == pytest.approx(cloudy, rel=0.25)


def flat_grid(wavelength_aa, log_age=LOG_AGES):
    luminosity = np.ones((len(log_age), len(wavelength_aa)))
    return StellarGrid(wavelength_aa, log_age, luminosity, surviving_mass(log_age, "kroupa"))


@given(st.integers(3000, 12_000), st.floats(1000, 4e4))
def test_merging_pixels_keeps_a_lines_flux_and_place(n_pixels, line_aa):
    grid = flat_grid(np.geomspace(100, 1e6, n_pixels), np.array([5.0, 10.3]))
    pixel = np.searchsorted(grid.wavelength_aa, line_aa)
    grid.luminosity[:, pixel] += 1 / np.log(grid.wavelength_aa[1] / grid.wavelength_aa[0])
    merged = standardised(grid, "a test")
    log_aa, line = np.log(merged.wavelength_aa), merged.luminosity[0] - 1
    assert len(log_aa) < 1300
    assert np.trapezoid(line, log_aa) == pytest.approx(1, rel=1e-6)
    assert np.exp(np.trapezoid(line * log_aa, log_aa)) == pytest.approx(grid.wavelength_aa[pixel], rel=1e-6)
    np.testing.assert_allclose(standardised(merged, "a test").luminosity, merged.luminosity)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (flat_grid(np.geomspace(3500, 7400, 50)), "wavelengths .* not 3500 to 7400"),
        (flat_grid(np.geomspace(91, 1e6, 50), np.linspace(7.5, 10.2, 9)), "ages .* not 7.5 to 10.2"),
    ],
)
def test_a_grid_that_would_have_to_be_extrapolated_is_refused(grid, message):
    with pytest.raises(AgndbError, match=message):
        standardised(grid, "a test")


def gappy_spectra(n_spectra, rng):
    """Three planted shapes, on scales over four decades. Each spectrum lacks an end and a stretch."""
    x = np.linspace(-1, 1, len(pca.GRID_AA))
    shapes = np.array([1 - 0.3 * x, x**2 - 0.3, 3 * np.exp(-((x * 30) ** 2))])
    truth = rng.normal([1, 0, 0], [0, 0.3, 0.3], (n_spectra, 3)) @ shapes
    scale, gap = 10 ** rng.uniform(-2, 2, (n_spectra, 1)), rng.uniform(-1, 1, (n_spectra, 1))
    is_seen = (np.abs(x - rng.uniform(-0.6, 0.6, (n_spectra, 1))) < 1.2) & (np.abs(x - gap) > 0.1)
    flux = np.where(is_seen, scale * rng.normal(truth, 0.05), 1e9)
    return shapes, flux, is_seen / (0.05 * scale) ** 2


def test_weighted_pca_finds_planted_shapes_through_gaps_and_noise():
    shapes, flux, ivar = gappy_spectra(150, np.random.default_rng(0))
    found, n_used = pca.train(flux, ivar, 4, RANGE_AA)
    assert n_used == 150
    np.testing.assert_allclose(found.modes @ found.modes.T, np.eye(4), atol=1e-9)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    assert found.modes[0] @ shapes[0] > 0.999
    assert np.linalg.norm(shapes @ found.modes[:3].T, axis=1).min() > 0.99


def test_without_gaps_weighted_pca_is_the_singular_value_decomposition():
    rng = np.random.default_rng(1)
    x = np.linspace(0, np.pi, len(pca.GRID_AA))
    flux = 1 + rng.normal(0, [0.3, 0.1], (40, 2)) @ [np.cos(x), np.cos(2 * x)]
    flux /= (flux @ flux.mean(axis=0))[:, None]
    found, _ = pca.train(flux, np.full(flux.shape, 1e30), 3, RANGE_AA)
    assert np.abs((found.modes * np.linalg.svd(flux, full_matrices=False).Vh[:3]).sum(axis=1)).min() > 0.999


def test_spectra_that_stop_short_are_refused():
    _, flux, ivar = gappy_spectra(40, np.random.default_rng(0))
    with pytest.raises(AgndbError, match=r"cover 20..-(5999|6000) Angstrom"):
        pca.train(flux, ivar * (pca.GRID_AA < 6000), 4, RANGE_AA)
