"""Spectra beside SED fits. No real spectrum of a fitted source is at hand, so these are simulated."""

import numpy as np
import pytest

from agndb.fitting.sed.line_strengths import compare_line
from agndb.fitting.sed.marshall.parameters import EMLINE_TYPE

from support.sed import MARSHALL, QUASAR_IN_OLD_HOST, ingest, planted_table, write_spectrum

REST_AA = np.arange(1400.0, 1750.0, 0.5)
CONTINUUM = 3 - REST_AA / 1000
LINE = np.exp(-0.5 * ((REST_AA - 1550) / 8) ** 2) / (8 * np.sqrt(2 * np.pi))
ERROR = np.full(len(REST_AA), 0.1)


def test_a_line_of_known_width_on_a_sloping_continuum():
    models = CONTINUUM * (1 + np.linspace(20, 40, 101)[:, None] * LINE)
    result = compare_line("CIV", REST_AA, 7 * CONTINUUM * (1 + 50 * LINE), ERROR, models)
    assert result.measured_ew_aa == pytest.approx(50, rel=2e-3)
    assert (result.predicted_ew_p16_aa, result.predicted_ew_p84_aa) == pytest.approx((23.2, 36.8), rel=2e-3)


def test_the_error_is_the_scatter_under_noise():
    noisy = np.random.default_rng(0).normal(CONTINUUM * (1 + 50 * LINE), ERROR, (1000, len(REST_AA)))
    results = [compare_line("CIV", REST_AA, flux, ERROR, CONTINUUM[None]) for flux in noisy]
    assert np.std([each.measured_ew_aa for each in results]) == pytest.approx(
        results[0].measured_ew_err_aa, rel=0.08
    )


def test_a_line_that_cannot_be_measured_says_why():
    gap = np.where(np.abs(REST_AA - 1550) < 20, np.nan, CONTINUUM)
    assert compare_line("CIV", REST_AA, gap, ERROR, CONTINUUM[None]).status == "not_covered"
    assert compare_line("MgII", REST_AA, CONTINUUM, ERROR, CONTINUUM[None]).status == "not_covered"
    assert compare_line("CIV", REST_AA, 0 * CONTINUUM, ERROR, CONTINUUM[None]).status == "no_continuum"


def test_a_spectrum_agrees_with_its_own_photometry_and_a_changed_one_does_not(db, tmp_path):
    ingest(db, planted_table(2))
    # Without this prior, a very young host can stand in for the disc, and predicts no broad line.
    db.fit_sed("toy", config={"priors": {"log_age": [8.5, 10.1]}}, **MARSHALL)
    position = {"z": 1.0, "ra": 35.0, "dec": -4.5, "mw_ebv": 0.0}
    write_spectrum(tmp_path / "mine.csv", QUASAR_IN_OLD_HOST, 1.0, scale=0.5)
    db.ingest_spectra(tmp_path / "mine.csv", **position)
    assert "agndb compare-lines" in db.status()["next_command"]
    db.compare_lines()
    db.compare_lines()

    rows = db.sql("from line_comparisons").rows_by_key("line", named=True, unique=True)
    assert db.sql("select count(*), any_value(source_id) from line_comparisons").row(0) == (5, "s0")
    assert rows["CIV"]["status"] == "not_covered"
    assert rows["MgII"]["measured_ew_aa"] == pytest.approx(rows["MgII"]["predicted_ew_p50_aa"], rel=0.1)
    assert rows["MgII"]["agrees"]
    assert rows["MgII"]["i_band_scale"] == pytest.approx(2, rel=0.1)

    stronger = QUASAR_IN_OLD_HOST.copy()
    stronger[EMLINE_TYPE] = 12
    write_spectrum(tmp_path / "mine.csv", stronger, 1.0)
    db.ingest_spectra(tmp_path / "mine.csv", **position)
    assert db.sql("from line_comparisons").is_empty()
    db.compare_lines()
    assert not db.sql("select agrees from line_comparisons where line = 'MgII'").item()
