"""The robust method: against dense algebra, on planted spectra, and on real ones."""

import lzma
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from threadpoolctl import threadpool_limits

import agndb
from agndb import AgndbError, sql
from agndb.fitting.spectra.results import STATUSES
from agndb.fitting.spectra.robust import posterior
from agndb.fitting.spectra.robust.model import Mixture
from agndb.fitting.spectra.robust.modes import LOW_Z
from agndb.fitting.spectra.robust.priors import ShapePrior
from agndb.fitting.spectra.robust.training import train_priors
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import locate
from agndb.jobs.spectra.methods import load_robust
from agndb.jobs.spectra.priors import training_samples
from agndb.results.spectra.priors import find_priors, read_basis
from agndb.warehouse import Warehouse

from support.shared import shared_path
from support.spectra import WAVELENGTH_AA, name_of, rows_by_name, transmission, write_spec
from support.spectrum_sums import NoisySpectrum, as_batch, mixture_at, noisy_sum, rest_spectrum

ROBUST_FITS = "decompositions where method = 'robust'"


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def method():
    return load_robust(locate("builtin", yip.FILES))


@pytest.fixture(scope="module")
def real(tmp_path_factory, paper_templates):
    db = agndb.open(tmp_path_factory.mktemp("robust") / "real.duckdb", progress=False)
    for folder in "data/sdss", "data/sdss-more":
        db.ingest_spectra(shared_path(folder), workers=1)
    db.fit_spectra(templates="paper")
    return db


@pytest.fixture(scope="module")
def simulated(tmp_path_factory, _empty_warehouse_bytes):
    folder, random = tmp_path_factory.mktemp("simulated"), np.random.default_rng(0)
    for fiber, (fraction, z) in enumerate([(0.02, 0.2), (0.3, 0.1), (0.9, 0.5), (0.5, 1.0)]):
        flux = random.normal(planted(fraction, z) * transmission(WAVELENGTH_AA, 0.1), 1)
        write_spec(folder, flux, fiber=fiber, z=z, PLUG_RA=10.0 + fiber)
    (folder / "agndb.duckdb").write_bytes(_empty_warehouse_bytes)
    db = agndb.open(folder / "agndb.duckdb", progress=False)
    db.ingest_spectra(sorted(folder.glob("*.fits")), mw_ebv=0.1, workers=1)
    db.fit_spectra(templates="builtin")
    return db


def planted(fraction, z, wavelength_aa=WAVELENGTH_AA):
    """The priors' mean shapes, summing to 20 in the window."""
    mixture = mixture_at(z)
    host, agn = mixture.host.flux(mixture.host_prior.mean), mixture.agn.flux(mixture.agn_prior.mean)
    return 20 * np.interp(
        wavelength_aa / (1 + z), mixture.host.rest_aa, fraction * host + (1 - fraction) * agn
    )


@pytest.mark.parametrize("truth", [0.03, 0.3, 0.75, 0.97])
def test_the_posterior_is_that_of_the_dense_gaussians(truth):
    random, n_bins, noise = np.random.default_rng(0), 60, 0.05

    def component(n_classes, n_directions):
        modes = np.vstack(
            [random.uniform(0.7, 1.3, (n_classes, n_bins)), random.normal(0, 0.05, (n_directions, n_bins))]
        )
        modes[1:n_classes] = modes[0] + 0.1 * (modes[1:n_classes] - 1)
        means, directions = np.split(np.eye(len(modes)), [n_classes])
        factors = np.eye(n_directions) + np.tril(
            random.uniform(0, 0.5, (n_classes, n_directions, n_directions))
        )
        return ShapePrior(random.dirichlet(np.full(n_classes, 5)), means, directions, factors), modes

    (host, host_modes), (agn, agn_modes) = component(3, 4), component(2, 5)
    flux = (
        truth * host_modes[1] + (1 - truth) * (agn_modes[0] + agn_modes[-1]) + random.normal(0, noise, n_bins)
    )
    found = posterior.Design(host, agn, host_modes, agn_modes).infer(flux, np.full(n_bins, noise**-2))

    fractions, log_evidence = (np.arange(100) + 0.5) / 100, np.empty((3, 2, 100))
    for h, a, step in np.ndindex(log_evidence.shape):
        share = fractions[step]
        terms = [
            np.hypot(share, posterior.HOST_SLACK) * host.factors[h].T @ host_modes[3:],
            np.hypot(1 - share, posterior.AGN_SLACK) * agn.factors[a].T @ agn_modes[2:],
            100 * (share * host_modes[h] + (1 - share) * agn_modes[a]),
        ]
        covariance = np.vstack(terms).T @ np.vstack(terms) + noise**2 * np.eye(n_bins)
        log_evidence[h, a, step] = np.log(host.weights[h] * agn.weights[a]) - 0.5 * (
            flux @ np.linalg.solve(covariance, flux) + np.linalg.slogdet(covariance)[1]
        )
    weights = np.exp(log_evidence - log_evidence.max()).sum(axis=(0, 1))
    assert found.fraction == pytest.approx(np.average(fractions, weights=weights), abs=1e-3)
    assert found.fraction_err == pytest.approx(np.sqrt(np.cov(fractions, aweights=weights, ddof=0)), rel=0.02)


@settings(max_examples=15)
@given(st.floats(0.1, 0.9), st.floats(0.01, 1.15), st.integers(-60, 40), st.integers(0, 100))
def test_the_flux_scale_changes_nothing(fraction, z, log2_scale, seed):
    """Powers of two, since any other factor rounds the pixels, which are kept in single precision."""
    flux = planted(fraction, z) + np.random.default_rng(seed).normal(size=len(WAVELENGTH_AA))
    spectra = [
        NoisySpectrum(WAVELENGTH_AA / (1 + z), flux * scale, np.full(len(flux), scale**2))
        for scale in (1.0, 2.0**log2_scale)
    ]
    found = mixture_at(z).fit(as_batch(spectra, z))
    assert found.fraction[1] == pytest.approx(found.fraction[0], abs=1e-5)
    assert found.fraction_err[1] == pytest.approx(found.fraction_err[0], abs=1e-5)
    assert abs(found.fraction[0] - fraction) < 3 * found.fraction_err[0]


@pytest.mark.usefixtures("empty_warehouse")
def test_each_planted_spectrum_gets_its_status(db, tmp_path):
    noise, flux = np.random.default_rng(1).normal(size=len(WAVELENGTH_AA)), planted(0.4, 0.2)
    spiked, rest_aa = flux + 500 * (np.arange(len(flux)) % 300 == 0), WAVELENGTH_AA / 1.2
    cases = [
        ("ok", flux, {}),
        ("ok", spiked, {}),
        ("ok", flux, {"ivar": np.abs(rest_aa - 4185) > 40}),
        ("ok", planted(0.4, 1.0), {"z": 1.0}),
        ("ok", planted(0.4, 1.28), {"z": 1.28}),
        ("ok", planted(1.0, 0.2), {}),
        ("upper_limit", planted(0.0, 0.2), {}),
        ("no_signal", 0 * flux, {}),
        ("no_signal", -flux, {}),
        ("bad_window", flux, {"ivar": np.abs(rest_aa - 4050) > 200}),
        ("redshift_too_high", flux, {"z": 1.35}),
        ("star", flux, {"CLASS": "STAR"}),
    ]
    for fiber, (_, values, options) in enumerate(cases):
        write_spec(tmp_path, values * transmission(WAVELENGTH_AA, 0.2) + noise, fiber=fiber, **options)
    db.ingest_spectra(tmp_path, mw_ebv=0.2, workers=1)
    db.fit_spectra("robust", templates="builtin")
    rows = db.sql(f"from {ROBUST_FITS} order by fiber")
    assert rows["status"].to_list() == [case[0] for case in cases]
    misses = np.abs(rows["host_fraction"][:6].to_numpy() - ([0.4] * 5 + [1]))
    assert (np.delete(misses, 4) < 0.08).all()
    assert misses[4] < 2 * rows["host_fraction_err"][4] < 0.2  # It ends at 4030 Å, just past the break.
    assert rows["host_fraction"].is_not_null().equals(rows["status"] == "ok")
    assert rows["host_fraction_limit"].is_not_null().equals(rows["status"] == "upper_limit")
    assert 0 < rows["host_fraction_limit"][6] < 0.12
    luminosities = db.sql("select luminosity_status from component_luminosities order by spectrum_id")
    assert luminosities.to_series()[4:].to_list() == [
        "redshift_too_high",
        "agn_undetected",
        "host_undetected",
    ]
    assert db.components(name_of(3)).equals(db.components(name_of(3), "robust"))
    assert db.sql("from table2").is_empty()


def gaussian_lines(rest_aa, fluxes, sigma_km_s):
    sigmas_aa = {line_aa: line_aa * sigma_km_s / 3e5 for line_aa in fluxes}
    return sum(
        flux * stats.norm.pdf(rest_aa, line_aa, sigmas_aa[line_aa]) for line_aa, flux in fluxes.items()
    )


def fitted_alone(method, flux, snr, z=0.05):
    error = np.full(len(flux), np.median(flux) / snr)
    noisy = np.random.default_rng(0).normal(flux, error)
    [found] = method.decompose(as_batch([NoisySpectrum(WAVELENGTH_AA / (1 + z), noisy, error**2)], z))
    return STATUSES[found.status[0]], {name: values[0] for name, values in found.quantities.items()}


@pytest.mark.parametrize("slope", [-2.0, -1.5, -0.8])
def test_a_power_law_with_lines_has_no_host(method, slope):
    rest_aa = WAVELENGTH_AA / 1.05
    flux = (rest_aa / 5100) ** slope + gaussian_lines(rest_aa, {4862.7: 80, 6564.6: 260}, 1700)
    status, found = fitted_alone(method, flux + gaussian_lines(rest_aa, {5008.2: 20, 4960.3: 7}, 180), 40)
    assert status == "upper_limit"
    assert found["host_fraction_limit"] < 0.1


def test_real_starbursts_have_no_agn(real):
    starbursts = pl.read_csv(shared_path("data/sdss/index.csv")).filter(
        **{"class": "GALAXY"}, subclass="STARBURST"
    )
    fits = real.sql(f"from {ROBUST_FITS}").join(starbursts, ["plate", "mjd", "fiber"], how="semi")
    assert fits.height >= 4
    assert fits["fiber_abs_g_agn"].is_null().all()


def test_an_h_ii_galaxy_that_the_priors_have_not_seen_has_no_agn(db):
    db.ingest_spectra(shared_path("cases/spectra/SHOC579_SDSS_dr18.fits"))
    db.fit_spectra("robust", templates="builtin")
    assert db.sql("select luminosity_status from component_luminosities").item() == "agn_undetected"


def test_the_fits_of_the_first_release_are_rebuilt_as_they_were_made(tmp_path):
    released = Path(__file__).parents[1] / "warehouse/released/format-1.duckdb.xz"
    (path := tmp_path / "old.duckdb").write_bytes(lzma.decompress(released.read_bytes()))
    db = agndb.open(path, progress=False)
    fits = db.sql("select spectrum_id, method, chi2 from decompositions where chi2 is not null")
    assert set(fits["method"]) == {"robust", "paper"}
    for name, method, chi2 in fits.rows():
        fitted = db.components(name, method).filter("is_fitted")
        assert ((fitted["residual"] / fitted["flux_err"]) ** 2).sum() == pytest.approx(chi2, rel=1e-4)


def test_every_real_agn_has_a_fraction_or_a_limit(real):
    agn = real.sql(f"from {ROBUST_FITS} and pipeline_class = 'QSO' and snr_i > 10 and z < 1.15")
    assert agn.height > 160
    assert set(agn["status"]) == {"ok", "upper_limit"}
    galaxies = real.sql(f"from {ROBUST_FITS} and pipeline_class = 'GALAXY' and snr_i > 10")
    assert galaxies["host_fraction"].median() > 0.95


@pytest.mark.parametrize("name", ["robust", "paper"])
def test_components_give_back_the_fit(simulated, name):
    rows = rows_by_name(simulated, f"decompositions where method = '{name}' and status = 'ok'")
    assert len(rows) >= 2
    for spectrum_id, row in rows.items():
        fitted = simulated.components(spectrum_id, name).filter("is_fitted")
        assert fitted.height == row["n_pixels"]
        assert ((fitted["residual"] / fitted["flux_err"]) ** 2).sum() == pytest.approx(row["chi2"], rel=1e-4)
        window = fitted.filter(pl.col("rest_aa").is_between(4160, 4210))
        assert window["host"].sum() / window["model"].sum() == pytest.approx(row["host_fraction"], abs=0.005)


def test_the_fit_itself_keeps_both_components_above_zero(real):
    listed = "select list(coefficient order by component, mode) from decompositions join fit_coefficients"
    mixture = mixture_at(0.1, "paper")
    for name, (component, _) in mixture.parts.items():
        wanted = f"method = 'robust' and z < 0.752 and component like '{name}%'"
        coefficients = np.array(
            real.sql(f"{listed} using (fit_key) where {wanted} group by fit_key").to_series().to_list()
        )
        flux = coefficients @ component.modes
        assert (np.minimum(flux, 0).sum(axis=1) / flux.sum(axis=1)).min() > -0.002


def test_a_varying_agn_keeps_its_host(real):
    files = pl.read_csv(shared_path("data/sdss/index.csv")).filter(
        pl.col("path").str.contains("repeat-epochs")
    )
    epochs = real.sql(f"from {ROBUST_FITS} and snr_i > 10").join(files, ["plate", "mjd", "fiber"], how="semi")
    assert np.ptp(epochs["fiber_abs_g_agn"].to_numpy()) > 0.8
    assert epochs["fiber_abs_g_host"].std() < 0.12


def test_sums_of_objects_that_the_priors_have_not_seen(real):
    with Warehouse(real.path).reading() as connection:
        (_, galaxies), (_, quasars) = training_samples(connection).values()
    basis = read_basis(locate("paper", yip.FILES))
    (held_galaxies, held_quasars), others = zip(
        *(
            (
                [rest_spectrum(each, row) for row in range(0, len(each.z), 3) if each.z[row] < 0.752],
                each.subset(np.flatnonzero(np.arange(len(each.z)) % 3)),
            )
            for each in (galaxies, quasars)
        ),
        strict=True,
    )
    priors, random = train_priors(basis, *others), np.random.default_rng(0)
    pairs = [(quasar, galaxy) for quasar in held_quasars for galaxy in held_galaxies] * 2
    truth = random.uniform(0.1, 0.9, len(pairs))
    sums = [noisy_sum(*pair, fraction, 15, random) for pair, fraction in zip(pairs, truth, strict=True)]
    found = Mixture(LOW_Z, *basis.components(LOW_Z), *priors.of(LOW_Z)).fit(as_batch(sums, 0.3))
    miss = np.abs(found.fraction - truth)
    assert np.median(miss) < 0.035  # Under half the linear fit's.
    assert 0.55 < np.mean(miss < found.fraction_err) < 0.8


def variances(prior):
    return ((prior.factors.mT @ prior.directions) ** 2).sum(axis=1)


def test_training_gives_the_priors_that_come_with_agndb(real, tmp_path):
    assert real.fit_priors(tmp_path / "robust_priors.json") == {"galaxies": 31, "quasars": 46}
    basis = read_basis(locate("paper", yip.FILES))
    trained, bundled = (find_priors(where, basis) for where in (str(tmp_path), "paper"))
    for ours, theirs in zip(trained.of(LOW_Z), bundled.of(LOW_Z), strict=True):
        assert ours.mean[:10] == pytest.approx(theirs.mean[:10], abs=1e-3 * theirs.mean[0])
        assert variances(ours) == pytest.approx(variances(theirs), rel=0.02)
    with pytest.raises(AgndbError, match="exists"):
        real.fit_priors(tmp_path / "robust_priors.json")
    (tmp_path / "robust_priors.json").write_text("[]")
    with pytest.raises(AgndbError, match="is not a file that 'agndb fit priors' wrote"):
        find_priors(str(tmp_path), basis)


@pytest.mark.usefixtures("empty_warehouse")
def test_training_needs_enough_objects(db, tmp_path):
    with pytest.raises(AgndbError, match="Training needs 10 galaxies"):
        db.fit_priors(tmp_path / "priors.json", templates="builtin")
    assert not (tmp_path / "priors.json").exists()


def test_an_upper_limit_does_not_constrain_a_joint_fit(simulated):
    contested = "semi join (from decompositions where method = 'paper' and status = 'ok') using (spectrum_id)"
    chosen = simulated.sql(f"from (from {ROBUST_FITS}) {contested} order by spectrum_id").unique(
        "status", keep="first"
    )
    simulated.ingest_table(chosen.select("ra", "dec", "z", id="status"), name="two")
    with Warehouse(simulated.path).writing() as connection:
        connection.execute(
            "create temporary table host_constraints (a varchar, b ubigint, c double, d double)"
        )
        connection.execute(sql.step("sed/host_constraints"), {"catalog": "two"})
        constraints = connection.execute("from host_constraints").fetchall()
    assert set(chosen["status"]) == {"ok", "upper_limit"}
    measured = chosen.filter(status="ok").select("status", "fit_key", "host_fraction", "host_fraction_err")
    assert constraints == measured.rows()
