import numpy as np
import pytest

import agndb
from agndb.fitting.spectra.experiments import GALAXIES, QUASAR

from support.spectra import angles_deg


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    db = agndb.open(tmp_path_factory.mktemp("experiments") / "agndb.duckdb", progress=False)
    assert not db.run_experiments(realisations=100, templates="builtin")["ours"].has_nulls()
    return db


def test_templates_have_their_stated_angles():
    for template in QUASAR, *GALAXIES.values():
        assert angles_deg(template.coefficients) == pytest.approx((template.phi_deg, template.theta_deg))


def test_noiseless_spectra_come_back(simulated):
    errors = simulated.sql("select columns('_bias') from experiment_noiseless").to_numpy()
    assert errors.shape == (66, 5)
    assert np.abs(errors).max() < 1e-6


def test_chi2_falls_to_one_with_more_modes(simulated):
    chi2 = simulated.sql(
        "select chi2_reduced from experiment_modes order by n_host_modes, n_agn_modes"
    ).to_numpy()
    chi2 = chi2.reshape(5, 10)
    assert chi2[0, 0] > chi2[2, 4] + 0.05
    assert chi2[4, 9] == pytest.approx(1, abs=0.01)


def test_dispersions_are_the_formal_errors_and_fall_with_signal_and_coverage(simulated):
    rows = simulated.sql("from experiment_snr where true_host_fraction between 0.3 and 0.7")
    for name in "host_fraction", "phi_host", "theta_host", "phi_agn", "theta_agn":
        assert (rows[f"{name}_rms"] / rows[f"{name}_err"]).mean() == pytest.approx(1, abs=0.05)
    assert (rows["host_fraction_rms"] * rows["snr"]).std() < 0.15 * (
        rows["host_fraction_rms"] * rows["snr"]
    ).mean()
    errors = simulated.sql("select phi_host_err from experiment_coverage order by coverage").to_series()
    assert errors.is_sorted(descending=True)


def test_the_seed_fixes_the_noise_whatever_the_workers(db):
    first, again, other = (
        db.run_experiments(realisations=2, seed=seed, workers=n, templates="builtin")
        for seed, n in ((1, 1), (1, 2), (2, 1))
    )
    assert first["ours"].to_list() == pytest.approx(again["ours"].to_list(), rel=1e-12)
    assert first["ours"][4] != other["ours"][4]
