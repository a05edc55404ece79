"""The hosts' stellar masses, and their relation to the black holes'."""

import numpy as np
import polars as pl
import pytest
from astropy import constants, units
from astropy.cosmology import FlatLambdaCDM
from scipy import optimize, stats

import agndb
from agndb import AgndbError
from agndb.figures import NothingToPlot
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.channels import Channels, window_response
from agndb.fitting.sed.components.base import Scene
from agndb.fitting.spectra.host_mass import WINDOWS_AA, HostMassEstimator
from agndb.jobs.spectra.methods import sed_model

from support.spectra import WAVELENGTH_AA, name_of, rows_by_name, write_spec
from support.spectrum_sums import mixture_at

Z = 0.2
SCALES = (10, 20, 40, 80, 160, 320)


@pytest.mark.parametrize(("z", "n_seen"), [(0.05, 11), (0.9, 6)])
def test_planted_masses_come_back_within_their_errors(z, n_seen):
    model, random, sky = sed_model("builtin"), np.random.default_rng(1), FlatLambdaCDM(70, 0.3)
    scene = Scene(Channels(window_response(WINDOWS_AA)), z, sky.age(z).to_value(units.yr))
    l_nu = 10**10.5 * 1e18 * model.components[0].light(model.prior_points(z, 200, random), scene).T
    f_nu = l_nu * units.Unit("erg/(s Hz)") * (1 + z) / (4 * np.pi * sky.luminosity_distance(z) ** 2)
    flux = (f_nu * constants.c / (1 + z) ** 2).to_value("1e-17 erg Angstrom/(s cm2)")
    estimator, is_seen = HostMassEstimator(model, Cosmology()), np.arange(len(WINDOWS_AA)) < n_seen
    relative = 0.05**2 * np.eye(len(WINDOWS_AA)) + 0.1**2
    flux *= np.exp(random.multivariate_normal(np.zeros(len(relative)), relative, len(flux)))
    mass, error = np.transpose(
        [estimator.log_mass(each, relative * np.outer(each, each), is_seen, z) for each in flux]
    )
    assert abs(np.mean(mass - 10.5)) < 0.03
    assert 0.6 < np.mean(abs(mass - 10.5) < error) < 0.85
    assert np.isnan(estimator.log_mass(flux[0], relative, np.arange(len(relative)) < 2, z)).all()


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """One AGN at six brightnesses, a fainter spectrum of the first, and a quasar with no host."""
    folder, random = tmp_path_factory.mktemp("masses"), np.random.default_rng(0)
    mixture = mixture_at(Z)
    host, agn = (
        np.interp(WAVELENGTH_AA / (1 + Z), each.rest_aa, each.flux(mean))
        for each, mean in ((mixture.host, mixture.host_prior.means[3]), (mixture.agn, mixture.agn_prior.mean))
    )
    cases = [(scale, 0.5, 30, 150.0 + place) for place, scale in enumerate(SCALES)]
    for fiber, (scale, share, snr, ra) in enumerate([*cases, (10, 0.5, 15, 150.0002), (10, 0, 30, 170.0)]):
        flux = random.normal(scale * (share * host + (1 - share) * agn), scale / snr)
        write_spec(folder, flux, ivar=(snr / scale) ** 2, fiber=fiber, z=Z, PLUG_RA=ra)
    db = agndb.open(folder / "agndb.duckdb", progress=False)
    db.ingest_spectra(folder, mw_ebv=0, workers=1)
    db.fit_spectra(templates="builtin", workers=1)
    db.measure("robust", workers=1)
    return db


@pytest.fixture
def copied(db, measured):
    db.path.write_bytes(measured.path.read_bytes())
    return db


def test_mass_follows_the_light_and_each_absence_has_a_reason(measured):
    rows = measured.sql("from host_masses where method = 'robust' order by spectrum_id")
    assert rows["host_mass_status"].to_list() == ["ok"] * 7 + ["host_undetected"]
    assert np.ptp(rows["log_mass_host"][:6].to_numpy() - np.log10(SCALES)) < 0.06
    statuses = measured.sql("select distinct host_mass_status from host_masses where method = 'paper'")
    assert statuses.item() == "needs_robust_method"


def test_imaging_scales_the_host_but_not_the_agn(copied):
    for fiber, offset_mag in (3, -0.5), (4, 0.05), (5, 0.4):
        copied.sql(
            "insert into imaging_magnitudes (spectrum_id, origin, band, cmodel_mag) "
            "select spectrum_id, 'archive', band, spectro_mag + ? from spectrum_magnitudes where fiber = ?",
            [offset_mag, fiber],
        )
    rows = rows_by_name(
        copied, "host_masses join decompositions using (spectrum_id, method) where method = 'robust'"
    )
    bare, extended, point, faded = (rows[name_of(fiber)] for fiber in (2, 3, 4, 5))
    share = 10 ** (-0.4 * (extended["fiber_abs_r_host"] - extended["fiber_abs_r_total"]))
    added = extended["log_mass_host"] - extended["fiber_log_mass_host"]
    assert added == pytest.approx(np.log10((10**0.2 - (1 - share)) / share), abs=1e-3)
    assert point["log_mass_host"] == point["fiber_log_mass_host"]
    apertures = [each["host_mass_aperture"] for each in (bare, extended, point, faded)]
    assert apertures == ["spectrum", "total", "total", "spectrum"]


def test_each_agn_counts_once_and_its_relation_is_stored_until_the_data_change(copied, tmp_path):
    hosts = copied.sql("from black_hole_hosts order by spectrum_id")
    assert hosts["spectrum_id"].to_list() == [name_of(fiber) for fiber in range(6)]
    [fit] = copied.fit_population("log_mass_bh", against="log_mass_host").to_dicts()
    assert (fit["population"], fit["n"]) == ("spectrum", 6)
    assert fit["slope_p50"] == pytest.approx(0.5, abs=0.1)  # One width, and so a mass that goes as L ** 0.5.
    [axes] = copied.plot("mbh-mstar").axes
    lines = {line.get_label(): line.get_xydata() for line in axes.lines}
    assert lines["Within the spectrum (6)"] == pytest.approx(hosts["log_mass_host", "log_mass_bh"].to_numpy())
    assert np.polyfit(*lines["Fit: Within the spectrum"].T, 1)[0] == pytest.approx(fit["slope_p50"], abs=0.03)
    assert copied.plot("mbh-sigma").axes[0].has_data()
    copied.ingest_spectra(write_spec(tmp_path, 5.0, fiber=0, z=Z), mw_ebv=0)
    assert copied.sql("from population_fits").is_empty()


def test_the_relation_is_that_of_the_exact_gaussian_likelihood(copied, tmp_path):
    random, count = np.random.default_rng(2), 300
    true_x, x_err, y_err = (
        random.normal(2.2, 0.12, count),
        *random.uniform([[0.03], [0.05]], [[0.1], [0.3]], (2, count)),
    )
    x, y = random.normal(true_x, x_err), random.normal(8 + 4.5 * (true_x - 2.2), np.hypot(y_err, 0.35))
    columns = {"log_sigma": x, "log_sigma_err": x_err, "log_mass_bh": y, "log_mass_bh_err": y_err}
    pl.DataFrame(columns | {"spectrum_id": np.arange(count).astype(str)}).write_parquet(
        tmp_path / "hosts.parquet"
    )
    copied.sql(
        "create or replace view black_hole_hosts as "
        f"select *, 'robust' as method, 'total' as host_mass_aperture from '{tmp_path / 'hosts.parquet'}'"
    )
    [fit] = copied.fit_population("log_mass_bh", against="log_sigma").to_dicts()

    def misfit(point):
        mean, scatter, slope, x_mean, x_scatter = point
        gain = x_scatter**2 / (x_scatter**2 + x_err**2)
        y_mean = mean + slope * (x_mean + gain * (x - x_mean) - fit["pivot_value"])
        y_sigma = np.sqrt(scatter**2 + y_err**2 + slope**2 * gain * x_err**2)
        return -(
            stats.norm.logpdf(x, x_mean, np.hypot(x_scatter, x_err)) + stats.norm.logpdf(y, y_mean, y_sigma)
        ).sum()

    best = optimize.minimize(misfit, [8, 0.35, 4.5, 2.2, 0.12]).x
    for name, value in zip(("mean", "scatter", "slope"), best, strict=False):
        assert abs(fit[f"{name}_p50"] - value) < 0.2 * (fit[f"{name}_p84"] - fit[f"{name}_p16"])
    halves = "select spectrum_id, log_sigma > 2.2 as population from black_hole_hosts"
    assert copied.fit_population("log_mass_bh", members=halves)["n"].to_list() == [
        sum(x <= 2.2),
        sum(x > 2.2),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "agndb measure"),
        ({"against": "log_mass"}, "only to each other"),
        ({"catalog": "mine"}, "no catalogue"),
        ({"members": "sources"}, "spectrum_id and population"),
    ],
)
def test_a_relation_that_cannot_be_fitted_says_why(db, empty_warehouse, options, message):
    with pytest.raises(AgndbError, match=message):
        db.fit_population("log_mass_bh", **options)


def test_the_figure_says_what_to_run(db, empty_warehouse):
    with pytest.raises(NothingToPlot, match="agndb measure"):
        db.plot("mbh-sigma")
