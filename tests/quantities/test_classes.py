"""From simulated spectra of each kind to the classes, flags and ratios that SQL gives them."""

import shutil

import numpy as np
import polars as pl
import pytest

import agndb
from agndb.errors import AgndbError

from support.quantities import Quasar, galaxy, gaussian
from support.spectra import WAVELENGTH_AA, name_of, write_spec

Z, FAR_Z = 0.1, 2.4
REST_AA, FAR_AA = WAVELENGTH_AA / (1 + Z), WAVELENGTH_AA / (1 + FAR_Z)
WIND = Quasar(((1, -1500, 2000),))


def gas(nii, oiii, sii=0.3):
    return galaxy(
        REST_AA,
        shift_km_s=150,
        halpha_narrow=120,
        hbeta_narrow=30,
        nii=120 * nii,
        oiii=30 * oiii,
        sii=120 * sii,
    )


KINDS = {
    "type1": Quasar().flux(REST_AA) + galaxy(REST_AA),
    "type2": gas(1, 8),
    "liner": gas(1.5, 1.5, 1),
    "composite": gas(0.55, 1),
    "star_forming": gas(0.2, 1),
    "passive": galaxy(REST_AA, 220),
    "unknown": Quasar().continuum(REST_AA),
}
ODD = {
    "metal_poor": (gas(0, 5, 0.05), {}),
    "z_warning": (KINDS["type1"], {"ZWARNING": 4}),
    "many_outliers": (KINDS["type1"], {"ZWARNING": 16}),
    "wrong_redshift": (KINDS["type1"], {"z": 0.42}),
    "far": (
        WIND.continuum(FAR_AA)
        + 1500 * WIND.profile(FAR_AA, 1549.06)
        + 500 * gaussian(FAR_AA, 1908.73, 1400, 300),
        {"z": FAR_Z},
    ),
}
NAMES = {kind: name_of(fiber) for fiber, kind in enumerate([*KINDS, *ODD], 1)} | {"counts": "counts"}


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("classes"), np.random.default_rng(0)
    db, spectra = (
        agndb.open(folder / "agndb.duckdb", progress=False),
        [*((each, {}) for each in KINDS.values()), *ODD.values()],
    )
    for fiber, (flux, header) in enumerate(spectra, 1):
        noisy = flux + random.normal(0, 0.2, len(flux))
        write_spec(folder, noisy, fiber=fiber, ivar=25, **{"z": Z, "ZWARNING": 0} | header)
    db.ingest_spectra(sorted(folder.glob("*.fits")), mw_ebv=0, workers=1)
    pl.DataFrame({"wavelength": WAVELENGTH_AA, "flux": 50 * KINDS["type1"], "error": 10}).write_csv(
        folder / "counts.csv"
    )
    db.ingest_spectra(folder / "counts.csv", z=Z)
    db.fit_spectra(templates="builtin", workers=1)
    db.measure(workers=1)
    return db


@pytest.fixture(scope="module")
def found(survey):
    rows = survey.sql("from spectrum_quantities left join narrow_line_ratios using (spectrum_id, method)")
    return {
        (kind, row["method"]): row
        for row in rows.to_dicts()
        for kind in NAMES
        if NAMES[kind] == row["spectrum_id"]
    }


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_each_kind_gets_its_class_and_only_type_1_an_agn(found, method):
    for kind in KINDS:
        row = found[kind, method]
        assert (row["spectral_class"], row["flags"]) == (kind, ["no_features"] * (kind == "unknown"))
        assert {row[name] is not None for name in ("log_l5100", "log_l_bol", "log_mass_bh")} == {
            kind == "type1"
        }


def test_ratios_the_decrement_and_the_redshift_are_those_planted(found):
    row = found["type2", "robust"]
    ratios = [row[f"log_{name}"] for name in ("nii_halpha", "sii_halpha", "oiii_hbeta")]
    assert ratios == pytest.approx(np.log10([1, 0.3, 8]), abs=0.02)
    for name, planted in ("balmer_decrement", 4), ("ebv_gas", 0.339):
        assert row[name] == pytest.approx(planted, abs=2 * row[f"{name}_err"])
    assert row["balmer_decrement_err"] < 0.25
    assert row["z_refined"] == pytest.approx((1 + Z) * (1 + 150 / 299792) - 1, abs=2 * row["z_refined_err"])
    assert row["z_refined_err"] < 1.5e-4


def test_an_upper_limit_can_decide_the_class(found):
    row = found["metal_poor", "robust"]
    assert (row["log_nii_halpha"], row["bpt_class"]) == (None, "star_forming")


def test_doubtful_spectra_are_flagged_and_every_flag_is_explained(survey, found):
    for kind, flag in {
        "z_warning": "z_warning",
        "wrong_redshift": "wrong_redshift",
        "counts": "uncalibrated",
    }.items():
        assert flag in found[kind, "robust"]["flags"]
        assert not found[kind, "robust"]["reliable"]
    assert found["many_outliers", "robust"]["reliable"]
    assert [found["wrong_redshift", "robust"][name] for name in ("log_mass_bh", "log_l_bol", "dn4000")] == [
        None
    ] * 3
    assert {flag for row in found.values() for flag in row["flags"]} <= set(
        survey.sql("from spectrum_flags")["flag"]
    )


def test_a_host_heavier_than_any_galaxy_is_flagged(survey, db):
    shutil.copyfile(survey.path, db.path)
    flagged = "select count(*) from spectrum_quantities where 'implausible_mass' in flags and not reliable"
    assert db.sql(flagged).item() == 0
    db.sql("update decomposition_fits set fiber_log_mass_host = fiber_log_mass_host + 8")
    assert db.sql(flagged).item() == db.sql("select count(log_mass_host) from spectrum_quantities").item() > 0


def test_civ_gives_coatmans_mass_against_the_redshift_of_ciii(found):
    row = found["far", "robust"]
    assert row["civ_blueshift_km_s"] == pytest.approx(1800, abs=30)
    corrected = WIND.fwhm_km_s / 1000 / (0.41 * 1.8 + 0.62)
    log_mass = 6.71 + 2 * np.log10(corrected) + 0.53 * (row["log_l1350"] - 44)
    assert (row["mass_line"], row["log_mass_bh"]) == ("civ", pytest.approx(log_mass, abs=0.02))
    assert row["log_l_bol"] - row["log_l1350"] == pytest.approx(np.log10(3.81))


def test_the_bpt_figure_has_each_class_with_four_lines(survey):
    labels = {each.get_label() for each in survey.plot("bpt").axes[0].containers}
    assert labels == {"Type 1", "Type 2", "LINER", "Composite", "Star-forming"}


def test_a_users_list_adds_rows_and_a_faulty_one_is_named(survey, db, tmp_path):
    shutil.copy(survey.path, db.path)
    (path := tmp_path / "mine.toml").write_text("[lines.hei]\nwavelength_aa = 6680.0\n", encoding="utf-8-sig")
    db.measure("robust", lines=path, workers=1)
    added = db.sql("from emission_lines where line = 'hei'").filter(
        spectrum_id=NAMES["type2"], method="robust"
    )
    assert added["status"].to_list() == ["not_detected"]
    path.write_text("[lines.hei]\n")
    with pytest.raises(AgndbError, match=r"mine\.toml: lines\.hei needs wavelength_aa"):
        db.measure(lines=path)
