"""The choice of family, on fits that are written by hand."""

import hashlib

import polars as pl
import pytest

pytestmark = pytest.mark.usefixtures("empty_warehouse")

PARAMETER_COUNTS = {"agn_galaxy": 7, "agn_galaxy_lines": 8, "galaxy": 4, "agn": 4}
ONE_SOURCE = pl.DataFrame(
    {"id": ["a"], "ra": [1.0], "dec": [2.0], "z": [1.0], "hsc_g": [22.0], "hsc_g_err": [0.1]}
)


def result(db, chi2, n_bands=10, status="ok", **columns):
    db.ingest_table(ONE_SOURCE, "toy", dereddened=True)
    db.sql("insert into sed_jobs select 1, catalog, source_id, data_hash, null, '', 1, null from sed_inputs")
    db.sql("insert into sed_requests values (1, 1)")
    db.sql("insert into sed_run_models values (1, 'marshall', false, log10(5.15), 0, 0, 0)")
    db.sql("insert into set_runs values (1, 'fit sed', 'toy', '', 1)")
    db.sql("insert into stored_sets values ('fit sed', 'toy', 1, null, true)")
    for (family, count), value in zip(PARAMETER_COUNTS.items(), chi2, strict=True):
        row = {"job_id": 1, "fitted_in_run_id": 1, "n_limits": 0, "cpu_seconds": 0, "n_bands": n_bands}
        row |= {
            "family": family,
            "status": status,
            "n_parameters": count,
            "chi2": value,
            "variability_penalty": 0,
            **columns,
        }
        db.sql(
            f"insert into sed_job_fits ({', '.join(row)}) values ({', '.join('?' * len(row))})",
            [*row.values()],
        )
    return db.sql("from sed_results").row(0, named=True)


@pytest.mark.parametrize(
    ("chi2", "n_bands", "family", "chi2_reduced", "reliable"),
    [
        ((6.0, 4.1, 50, 50), 10, "agn_galaxy", 2.0, True),
        ((6.0, 3.9, 50, 50), 10, "agn_galaxy_lines", 1.95, True),
        ((6.0, 6.0, 11.4, 50), 10, "galaxy", 1.9, True),
        ((6.0, 6.0, 12.0, 50), 10, "galaxy", 2.0, True),
        ((9.0, 9.0, 50, 50), 10, "agn_galaxy", 3.0, False),
        ((2.5, 0.0, 50, 50), 8, "agn_galaxy", 2.5, True),
        ((0.1, 0.1, 50, 50), 7, "agn_galaxy", None, False),
        ((0.1, 0.1, 50, 1.5), 7, "agn", 0.5, False),
    ],
    ids=[
        "lines gain too little",
        "lines gain enough",
        "galaxy",
        "a tie goes to the simpler",
        "at the cut",
        "eight bands",
        "no freedom",
        "seven bands",
    ],
)
def test_the_least_aic_is_preferred(db, chi2, n_bands, family, chi2_reduced, reliable):
    row = result(db, chi2, n_bands)
    assert (row["family"], row["reliable"]) == (family, reliable)
    assert row["chi2_reduced"] == pytest.approx(chi2_reduced)
    assert row["aic"] == pytest.approx(row["chi2"] + 2 * PARAMETER_COUNTS[family])


def test_an_unconverged_fit_is_not_reliable(db):
    assert not result(db, (1, 1, 50, 50), status="not_converged")["reliable"]


@pytest.mark.parametrize(("probability", "constrained"), [(0.0, True), (0.1, False), (None, False)])
def test_a_host_is_constrained_when_the_lightest_are_ruled_out(db, probability, constrained):
    assert (
        result(db, (1, 1, 50, 50), lightest_host_probability=probability)["host_constrained"] is constrained
    )


def test_the_hash_of_given_data_never_changes(db):
    # Stored results are current only while this holds. A release that changed it would make them all stale.
    db.ingest_table(ONE_SOURCE, "toy", dereddened=True)
    db.sql("update bands set wavelength_aa = [4000, 5000.5], transmission = [1, 1e-7]")
    db.sql("update photometry set flux_ujy = 1.25, flux_err_ujy = 1e-5")

    def md5(text):
        return hashlib.md5(text.encode())

    curve = md5("[4000.0, 5000.5][1.0, 1e-07]").hexdigest()
    photometry = int.from_bytes(md5(f"hsc_g|{curve}|detected|1.25|1e-05").digest(), "little")
    assert db.sql("select data_hash from sed_inputs").item() == md5(f"1.0|{photometry:X}").hexdigest()
