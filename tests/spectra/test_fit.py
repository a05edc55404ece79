"""Planted spectra, from files to results."""

import shutil

import numpy as np
import polars as pl
import pytest
from astropy.io import fits

from agndb import AgndbError
from agndb.fitting.templates.sets import folder_of
from agndb.results.spectra import pixels
from agndb.workers import flow

from support.spectra import (
    PAPER_FITS,
    WAVELENGTH_AA,
    mixture,
    name_of,
    rows_by_name,
    transmission,
    write_spec,
)

pytestmark = pytest.mark.usefixtures("empty_warehouse")

REST_AA = WAVELENGTH_AA / 1.2


def fitted(db, folder, **options):
    db.ingest_spectra(folder, **{"mw_ebv": 0} | options)
    db.fit_spectra("paper", templates="builtin")
    return rows_by_name(db, PAPER_FITS)


def test_noiseless_mixtures_come_back(db, tmp_path):
    cases = [(0.05, 0.1), (0.3, 0.3), (0.5, 0.5), (0.7, 0.75), (0.95, 0.02)]
    for fiber, (fraction, z) in enumerate(cases):
        write_spec(tmp_path, mixture(fraction).flux(z) * transmission(WAVELENGTH_AA, 0.2), fiber=fiber, z=z)
    rows = fitted(db, tmp_path, mw_ebv=0.2)
    for fiber, (fraction, _) in enumerate(cases):
        truth, row = mixture(fraction), rows[name_of(fiber)]
        assert row["host_fraction"] == pytest.approx(fraction, abs=1e-6)
        assert np.radians([row[name] - angle for name, angle in truth.angles.items()]) == pytest.approx(
            0, abs=1e-6
        )
        stored = db.sql(
            'select coefficient from eigencoefficients where spectrum_id = ? order by component, "order"',
            [name_of(fiber)],
        )
        expected = np.append(truth.agn, truth.host)
        assert stored.to_series().to_numpy() == pytest.approx(expected, abs=1e-6 * expected.max())


def test_an_emission_line_host_is_fitted_again_with_ten_modes(db, tmp_path):
    truth = mixture(0.6, host=np.array([1, -1.2, -0.3, 0.05, 0.02, 0.03, -0.02, 0.02, 0.01, -0.01]))
    write_spec(tmp_path, truth.flux(0.2))
    [row] = fitted(db, tmp_path).values()
    assert row["n_host_modes"] == 10
    assert row["host_fraction"] == pytest.approx(0.6, abs=1e-6)
    parts = db.components(name_of(1)).filter("is_fitted")
    np.testing.assert_allclose(parts["host"], truth.component("host", parts["rest_aa"].to_numpy()), atol=1e-3)


def test_each_spectrum_gets_its_status_and_the_funnel_counts_them(db, tmp_path):
    flux, pixel = mixture(0.4).flux(0.2), np.arange(len(REST_AA))
    in_window = (REST_AA > 4159) & (REST_AA < 4211)
    cases = [
        ("ok", flux, {}),
        ("ok", flux, {"ivar": 0.01}),  # S/N below 10
        ("ok", mixture(0.05).flux(0.2), {}),
        ("ok", flux, {"ivar": ~(in_window & (pixel % 5 < 2))}),
        ("ok", flux, {"ivar": in_window | (pixel % 9 < 5)}),
        ("unphysical_host", mixture(-0.1).flux(0.2), {"ivar": 4}),
        ("unphysical_agn", mixture(1.1).flux(0.2), {}),
        ("no_signal", np.random.default_rng(0).normal(size=len(flux)), {}),
        ("bad_window", flux, {"ivar": ~(in_window & (pixel % 5 < 3))}),
        ("bad_overlap", flux, {"ivar": in_window | (pixel % 9 < 4)}),
        ("no_good_pixels", flux, {"ivar": 0}),
        ("no_good_pixels", flux, {"and_mask": 1 << 24}),
        ("redshift_too_high", flux, {"z": 0.752}),
        ("redshift_too_low", flux, {"z": 0.0}),
        ("no_redshift", flux, {"z": np.nan}),
        ("star", flux, {"CLASS": "STAR"}),
    ]
    for fiber, (_, values, options) in enumerate(cases):
        write_spec(tmp_path, values, fiber=fiber, **options)
    rows = fitted(db, tmp_path)
    assert [rows[name_of(fiber)]["status"] for fiber in range(len(cases))] == [case[0] for case in cases]
    assert all((row["host_fraction"] is None) == (row["status"] != "ok") for row in rows.values())
    assert db.sql("select remaining from spectrum_funnel").to_series().to_list() == [
        16,
        11,
        10,
        9,
        8,
        8,
        8,
        6,
        3,
    ]
    assert rows_by_name(db, "detected_hosts").keys() == {name_of(0), name_of(3), name_of(4)}
    assert db.sql("from table2").height == 8
    with pytest.raises(AgndbError, match="its status is star"):
        db.components(name_of(15))


def test_bad_pixels_are_masked_and_harmless_flags_are_not(db, tmp_path):
    flux, ivar, mask = mixture(0.4).flux(0.2), np.ones(len(REST_AA)), np.full(len(REST_AA), 1 << 4 | 1 << 16)
    flux[500:510], flux[600], ivar[700], ivar[701] = np.nan, np.inf, np.nan, -1
    flux[2000:2300], ivar[2000:2300] = 1e4, 0
    flux[2500:2520], mask[2500:2520] = -1e4, 1 << 25
    write_spec(tmp_path, flux, ivar=ivar, and_mask=mask)
    [row] = fitted(db, tmp_path).values()
    assert row["host_fraction"] == pytest.approx(0.4, abs=1e-6)
    assert row["n_pixels"] == ((REST_AA >= 3500) & (REST_AA < 7000)).sum() - 333


def test_a_pure_galaxy_and_a_pure_quasar(db, tmp_path):
    noise = np.random.default_rng(2).normal(0, 0.5, (8, len(REST_AA)))
    for fiber, each in enumerate(noise):
        write_spec(tmp_path, mixture(fiber % 2).flux(0.2) + each, fiber=fiber, ivar=4)
    for row in fitted(db, tmp_path).values():
        is_galaxy = row["fiber"] % 2
        if row["status"] == "ok":
            assert row["host_fraction"] == pytest.approx(is_galaxy, abs=0.03)
        else:
            assert row["status"] == ("unphysical_agn" if is_galaxy else "unphysical_host")


def test_only_what_changed_is_fitted_again_and_nothing_stale_is_shown(db, tmp_path):
    def statuses():
        return (
            db.sql("select status from decompositions where method = 'paper' order by fiber")
            .to_series()
            .to_list()
        )

    def fits_made(templates="builtin", **options):
        db.fit_spectra("paper", templates=templates, **options)
        return db.sql(
            "select count(*) from decomposition_fits where run_id = (select max(run_id) from runs)"
        ).item()

    for fiber in range(4):
        write_spec(tmp_path, mixture(0.2).flux(0.2), fiber=fiber)
    db.ingest_spectra(tmp_path, mw_ebv=0)
    assert statuses() == ["not_fitted"] * 4
    assert (fits_made(), fits_made()) == (4, 0)

    write_spec(tmp_path, mixture(0.7).flux(0.2), fiber=1)
    db.ingest_spectra(tmp_path, mw_ebv=0, redshifts={"spectrum_id": [name_of(2)], "z": [0.2001]})
    assert statuses() == ["ok", "stale", "stale", "ok"]
    assert (
        db.sql("select count(host_fraction) from decompositions").item() == db.sql("from table2").height == 2
    )
    assert db.sql("from eigencoefficients").height == 30
    assert fits_made() == 2
    fractions = db.sql(
        "select host_fraction from decompositions where method = 'paper' and fiber <> 2 order by fiber"
    ).to_series()
    assert fractions.to_list() == pytest.approx([0.2, 0.7, 0.2], abs=1e-6)
    assert db.sql(
        "select max(host_fraction) from run_decompositions where run_id = 2"
    ).item() == pytest.approx(0.2)

    own = tmp_path / "templates"
    shutil.copytree(folder_of("builtin"), own, copy_function=shutil.copyfile)
    assert fits_made(templates=own) == 0
    with fits.open(own / "galaxy_eigenspectra.fits", mode="update") as file:
        file[1].data["PCA"] *= 2
    with pytest.raises(AgndbError, match="have changed since the fit"):
        db.components(name_of(0))
    assert fits_made(templates=own, spectra=name_of(0)) == 1


def test_results_do_not_depend_on_batches_rounds_holes_or_workers(db, tmp_path, monkeypatch):
    monkeypatch.setattr(pixels, "PIXELS_PER_BATCH", 9000)
    monkeypatch.setattr(pixels, "_PIXELS_PER_FETCH", 2048)
    fractions = np.linspace(0.1, 0.9, 24)
    for fiber, fraction in enumerate(fractions):
        write_spec(
            tmp_path,
            mixture(0.5 if fiber % 7 == 3 else fraction).flux(0.2),
            fiber=fiber,
            z=2 if 11 < fiber < 16 or fiber == 1 else 0.2,
        )
    db.ingest_spectra(tmp_path, mw_ebv=0)
    db.ingest_spectra(
        [write_spec(tmp_path, mixture(fractions[f]).flux(0.2), fiber=f) for f in (3, 10, 17)], mw_ebv=0
    )
    for workers, seconds in (1, 0), (1, 60), (3, 60):
        monkeypatch.setattr(flow, "COMMIT_INTERVAL_SECONDS", seconds if workers > 1 or seconds else 0.004)
        db.sql("truncate decomposition_fits; truncate fit_coefficients")
        db.fit_spectra("paper", workers=workers, templates="builtin")
        rows = db.sql("select fiber, host_fraction from decompositions where method = 'paper' and z < 1")
        assert rows.height == 19
        np.testing.assert_allclose(rows["host_fraction"].to_numpy(), fractions[rows["fiber"]], atol=1e-6)


def test_unknown_names_are_refused(db, tmp_path):
    db.ingest_spectra(write_spec(tmp_path, 1.0))
    with pytest.raises(AgndbError, match=f"nearest names are {name_of(1)}"):
        db.fit_spectra(spectra="1234-55555-1'", templates="builtin")
    with pytest.raises(AgndbError, match="no method 'best'"):
        db.fit_spectra("best", templates="builtin")


def test_spectra_on_grids_of_their_own(db, tmp_path):
    def write(index, step_aa):
        wavelength_aa = np.arange(3900 + index, 9000, step_aa)
        flux = mixture(0.1 + index / 10).flux(0.2, wavelength_aa)
        pl.DataFrame({"wave": wavelength_aa, "flux": flux, "err": 1.0}).write_csv(tmp_path / f"{index}.csv")
        return len(wavelength_aa)

    lengths = [write(index, 1.5) for index in range(5)]
    db.ingest_spectra(tmp_path, z=0.2)
    lengths[1] = write(1, 2.5)
    rows = fitted(db, tmp_path, z=0.2)
    assert [rows[str(index)]["host_fraction"] for index in range(5)] == pytest.approx(
        [0.1, 0.2, 0.3, 0.4, 0.5], abs=1e-6
    )
    assert db.sql("select count(*) from wavelength_grids").item() == sum(lengths)
