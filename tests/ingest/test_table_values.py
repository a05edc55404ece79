"""What a table's cells mean: units, missing values, limits, ids and positions."""

from pathlib import Path

import duckdb
import fitsio
import numpy as np
import polars as pl
import pytest
from astropy import units
from astropy.coordinates import SkyCoord

from agndb import AgndbError

from support.shared import shared_path
from support.tables import CLEAN_CSV, column, ingest_text, stored, ujy, write

pytestmark = pytest.mark.usefixtures("empty_warehouse")

STRIPE_82X_MAPPING = Path(__file__).parents[2] / "docs/examples/stripe82x.toml"


def one_band(*cells, header="hsc_g,hsc_g_err"):
    return f"id,ra,dec,{header}\n" + "".join(
        f"s{index},10.5,20.5,{each}\n" for index, each in enumerate(cells)
    )


@pytest.mark.parametrize(
    ("unit", "scale"),
    [
        ("uJy", 1),
        ("µJy", 1),
        ("mJy", 1e-3),
        ("nJy", 1e3),
        ("Jy", 1e-6),
        ("nanomaggies", 1 / 3.630781),
        ("W/(m2 Hz)", 1e-32),
    ],
)
def test_any_flux_unit_gives_the_same_flux(db, unit, scale):
    ingest_text(db, one_band(f"{10 * scale},{0.5 * scale}"), unit=unit)
    assert stored(db)[0][-2:] == (10.0, 0.5)


def test_vega_magnitudes_agree_with_published_offsets(db):
    ingest_text(db, one_band("18,0.1,18,0.1", header="vista_ks,vista_ks_err,irac_1,irac_1_err"), unit="Vega")
    offsets = 23.9 - 2.5 * np.log10(column(db, "flux_ujy")) - 18
    assert offsets == pytest.approx([1.827, 2.79], abs=0.03)


@pytest.mark.parametrize(
    ("cells", "unit"),
    [
        (["0.5,0.01", "312.0,4", "0.07,0.01"], None),
        ([f"2{n}.5,0.05" for n in range(5)], "uJy"),
        (["3,0.1"], "mgy"),
    ],
)
def test_fluxes_taken_for_magnitudes_or_the_reverse_are_refused(db, cells, unit):
    with pytest.raises(AgndbError, match=r"'hsc_g'.*--unit"):
        ingest_text(db, one_band(*cells), unit=unit)
    assert ingest_text(db, one_band(*cells), unit=unit, trust_units=True).n_sources == len(cells)


def test_an_option_may_not_contradict_the_files_unit(db):
    with pytest.raises(AgndbError, match="in mJy, but --unit says uJy"):
        ingest_text(db, one_band("1.5,0.1", header="hsc_g [mJy],hsc_g_err [mJy]"), unit="uJy")


@pytest.mark.parametrize("unit", ["AB", "uJy"])
def test_codes_for_a_missing_value_are_not_observed_and_are_counted(db, unit):
    codes = ["-99", "99", "-9.999995e8", "inf", "NaN", "--", "", "-999", "null"]
    summary = ingest_text(db, one_band("21.5,0.9", *(f"{code},{code}" for code in codes)), unit=unit)
    assert column(db, "status") == ["detected"] + ["not_observed"] * len(codes)
    assert column(db, "flux_ujy")[1:] == [None] * len(codes)
    assert summary.bands.rows() == [("hsc_g", 1, 0, 0, len(codes))]


def test_a_mapping_adds_codes_of_its_own(db):
    ingest_text(db, one_band("21.5,0.1", "30,0.1"), mapping={"nulls": [30]})
    assert column(db, "status") == ["detected", "not_observed"]


def test_negative_zero_and_99_fluxes_with_errors_are_measurements(db):
    ingest_text(db, one_band("-0.1,0.5", "0,0.5", "99,3"), unit="uJy")
    assert [row[-3:] for row in stored(db)] == [
        ("detected", -0.1, 0.5),
        ("detected", 0, 0.5),
        ("detected", 99, 3),
    ]


def test_a_value_without_a_positive_error_is_kept_but_gets_no_weight(db):
    summary = ingest_text(db, one_band("21.4,0", "21.4,", "21.4,-99"))
    assert {row[-3:] for row in stored(db)} == {("no_error", 10.0, None)}
    assert "3 values have no positive error" in " ".join(summary.notes)


@pytest.mark.parametrize(
    ("header", "cells", "options"),
    [
        ("hsc_g,hsc_g_err,hsc_g_limit", "3,,1", {"unit": "uJy", "limit_sigma": 5}),
        ("hsc_g,hsc_g_err,hsc_g_limit", "3,0.6,true", {"unit": "uJy"}),
        ("hsc_g,hsc_g_err,l_hsc_g,hsc_g_nsigma", "3,,<,5", {"unit": "uJy"}),
        ("hsc_g,hsc_g_err", "<3,", {"unit": "uJy", "limit_sigma": 5}),
        ("hsc_g,hsc_g_err", ">22.707197,", {"limit_sigma": 5}),
        (
            "f,flag",
            "3,1",
            {
                "mapping": {
                    "unit": "uJy",
                    "bands": {"hsc_g": {"column": "f", "limit": "flag", "limit_sigma": 5}},
                }
            },
        ),
    ],
)
def test_an_upper_limit_is_stored_with_its_sigma(db, header, cells, options):
    ingest_text(db, one_band(cells, header=header), **options)
    assert stored(db)[0][-3:] == ("upper_limit", 3.0, 0.6)


def test_a_limit_of_unknown_level_is_refused(db):
    with pytest.raises(AgndbError, match="--limit-sigma"):
        ingest_text(db, one_band("<3,"), unit="uJy")


def test_an_unknown_band_is_refused_until_it_is_named_or_ignored(db):
    text = one_band("21.4,0.1", header="hcs_g,hcs_g_err")
    with pytest.raises(AgndbError, match=r"'hcs_g'.*The nearest are hsc_g"):
        ingest_text(db, text)
    assert ingest_text(db, text, ignore=["hcs_g"]).bands.is_empty()
    ingest_text(db, text, filters={"hcs_g": write(db, "4000 0\n4500 1\n5000 0\n", "curve.txt")})
    assert db.sql("select band, wavelength_aa from bands").rows() == [("hcs_g", [4000, 4500, 5000])]


def test_z_among_magnitudes_is_a_question(db):
    text = one_band("21,0.1,20.5,0.1,20.25,0.1", header="g,g_err,r,r_err,z,z_err")
    with pytest.raises(AgndbError, match="the redshift, or a magnitude"):
        ingest_text(db, text)
    summary = ingest_text(db, text, filters={band: f"sdss_{band}" for band in "grz"})
    assert (summary.bands["band"].to_list(), summary.n_with_redshift) == (["g", "r", "z"], 0)


def test_long_ids_keep_every_digit(db, tmp_path):
    ids = ["007", "1237652943176138868", "18446744073709551615", "123456789012345678901234567890"]
    ingest_text(db, "id,ra,dec,twin\n" + "".join(f"{each},1,2,{each}\n" for each in ids))
    assert db.sql("from extra_t").rows() == [(each, each) for each in ids]
    fitsio.write(
        tmp_path / "t.fits", np.array([(2**64 - 1, 1, 2)], [("id", "u8"), ("ra", "f8"), ("dec", "f8")])
    )
    db.ingest_table(tmp_path / "t.fits", "t")
    assert column(db, "source_id", "sources") == [ids[2]]
    with pytest.raises(AgndbError, match="lost digits"):
        db.ingest_table(pl.DataFrame({"id": [1237652943176138868.0], "ra": 1.0, "dec": 2.0}), "t")


def test_a_repeated_or_missing_id_is_named(db):
    with pytest.raises(AgndbError, match="the id 'A12' more than once"):
        ingest_text(db, CLEAN_CSV.replace("B3", "A12"))
    with pytest.raises(AgndbError, match="row 3 has no id"):
        ingest_text(db, CLEAN_CSV.replace("B3", ""))


@pytest.mark.parametrize(
    ("ra", "dec"),
    [("02:17:30.25", "-00:30:15.5"), ("23 59 59.9", "+45 00 01"), ("2h17m30.25s", "-4d30m15.5s")],
)
def test_sexagesimal_positions_agree_with_astropy(db, ra, dec):
    ingest_text(db, f"id,ra,dec\na,{ra},{dec}\n")
    expected = SkyCoord(ra, dec, unit=(units.hourangle, units.deg))
    assert db.sql("select ra, dec from sources").row(0) == pytest.approx(
        (expected.ra.deg, expected.dec.deg), abs=1e-10
    )


def test_right_ascensions_wrap_and_a_missing_position_is_reported(db):
    summary = ingest_text(db, "id,ra,dec\na,360,1\nb,-10,1\nc,,\nd,-99,-99\n")
    assert column(db, "ra", "sources") == [0, 350, None, None]
    assert "position is missing in 2 of" in " ".join(summary.notes)
    with pytest.raises(AgndbError, match="'91' in column 'dec' is no declination"):
        ingest_text(db, "id,ra,dec\na,1,91\n")


def test_extinction_is_corrected_unless_the_table_is_dereddened(db):
    text = one_band("21.4,0.1,0.1", header="hsc_g,hsc_g_err,mw_ebv")
    ingest_text(db, text, dereddened=False)
    [extinction] = column(db, "extinction_mag")
    # HSC's own 3.240 is per SFD's E(B-V), of which the true one is 0.86.
    assert extinction == pytest.approx(0.1 * 3.240 / 0.86, rel=0.02)
    assert column(db, "flux_ujy") == pytest.approx([ujy(21.4 - extinction)])
    ingest_text(db, text)
    assert column(db, "flux_ujy") == pytest.approx([10])


def test_xray_quantities_are_converted_or_refused(db):
    text = one_band("2.5,-0.3", "0,-99", header="soft,hardness_ratio")
    mapping = {"columns": {"xray_soft_flux": "soft"}}
    with pytest.raises(AgndbError, match="is no xray_soft_flux"):
        ingest_text(db, text, mapping=mapping)
    ingest_text(db, text, mapping=mapping | {"units": {"xray_soft_flux": "1e-15 erg/(s cm2)"}})
    assert column(db, "xray_soft_flux", "sources") == [pytest.approx(2.5e-15, rel=1e-12, abs=0), None]
    assert column(db, "hardness_ratio", "sources") == [-0.3, None]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[colums]", "no key 'colums'. The nearest are columns"),
        ('[columns]\nz = "redshft"', "no column 'redshft'"),
        ('nulls = "-99"', "where a list is needed"),
        ("unit = ", "Cannot use the mapping"),
        ('[bands]\nhsc_g = { column = ["a", "b"], error = "e" }', "one error for each column"),
    ],
)
def test_a_faulty_mapping_gets_its_cause(db, toml, cause):
    with pytest.raises(AgndbError, match=cause):
        ingest_text(db, CLEAN_CSV, mapping=write(db, toml, "map.toml"))


def test_ingesting_again_replaces_only_that_catalogue(db):
    ingest_text(db, CLEAN_CSV)
    db.ingest_table(write(db, CLEAN_CSV), "other")
    other = stored(db, "other")
    ingest_text(db, one_band("21.4,0.1"))
    assert [row[0] for row in stored(db)] == ["s0"]
    assert column(db, "band", "bands") == ["hsc_g"]
    assert stored(db, "other") == other


def test_names_stay_text(db):
    name = "o'brien\"; drop table sources; --"
    db.ingest_table(pl.DataFrame({"id": ["<script>"], "ra": 1.0, "dec": 2.0, 'it\'s "x"': "=1+1"}), name)
    assert db.sql("select catalog, source_id from sources").rows() == [(name, "<script>")]
    assert db.sql('from "extra_' + name.replace('"', '""') + '"').rows() == [("<script>", "=1+1")]


def test_the_worked_example_of_stripe_82x(db, cli):
    path = shared_path("data/stripe82x/S82X_HSC3_z_0_1_GaMPEN_1509_AGN.fits")
    done = cli("ingest", "table", path, "--name", "t", "--map", STRIPE_82X_MAPPING, "--dereddened")
    assert done.stdout.startswith("t: 1,509 sources, 1,509 with a position"), done.stderr
    raw = fitsio.read(path, ext=1)
    irac = np.where(raw["CH1_SPIES"] > 0, raw["CH1_SPIES"], raw["CH1_SHELA"])
    for band, magnitudes in {"sdss_z": raw["Z"], "irac_1": irac}.items():
        fluxes = db.sql("select flux_ujy from photometry where band = ? order by rowid", [band])["flux_ujy"]
        np.testing.assert_allclose(
            fluxes, np.where(magnitudes > 0, ujy(magnitudes.astype(float)), np.nan), rtol=1e-6
        )
    assert db.sql("select count(xray_hard_flux) from sources").item() == np.sum(raw["HARD_FLUX"] > 0)


def test_the_command_refuses_without_a_traceback(cli):
    done = cli("ingest", "table", "absent.csv", "--name", "t")
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "Error: There is no file absent.csv.\n")


def test_a_placeholder_with_a_huge_error_is_not_observed(db):
    ingest_text(db, one_band("0,9.9e9", "0,9.9e99", "-100,-100", "3,0.5"), unit="uJy")
    assert column(db, "status") == ["not_observed"] * 3 + ["detected"]


@pytest.mark.parametrize("again", ["id,note\nb,new\nc,new\n", "id,grade\nb,7\nc,8\n", "id,z\nb,1\nc,2\n"])
def test_ingesting_again_keeps_the_users_own_columns(db, again):
    ingest_text(db, "id,note\na,old\nb,old\nx,old\n")
    with duckdb.connect(db.path) as connection:
        connection.execute(
            "alter table extra_t add column grade varchar; comment on column extra_t.grade is 'By eye'"
        )
        connection.execute("update extra_t set grade = upper(source_id) where source_id != 'x'")
    for _ in range(2):
        summary = ingest_text(db, again)
        assert db.sql("select source_id, grade from extra_t order by 1").rows() == [
            ("a", "A"),
            ("b", "B"),
            ("c", None),
        ]
        assert "values for 1 sources that the catalogue no longer has" in " ".join(summary.notes)
    assert db.sql("select comment from duckdb_columns() where column_name = 'grade'").item() == "By eye"


def test_a_header_alone_replaces_no_catalogue(db):
    header = CLEAN_CSV.splitlines()[0]
    assert ingest_text(db, header).n_sources == 0
    ingest_text(db, CLEAN_CSV)
    with pytest.raises(AgndbError, match="no rows, so it does not replace the 3 sources"):
        ingest_text(db, header)
    assert len(stored(db)) == 6


def test_bright_fluxes_do_not_pass_for_missing_magnitudes(db):
    with pytest.raises(AgndbError, match=r"'hsc_g' is taken as magnitudes.*4500.*--unit uJy"):
        ingest_text(db, "id,hsc_g,hsc_g_err\na,4500,90\nb,31000,600\n")
    ingest_text(db, "id,hsc_g,hsc_g_err\na,98.9,26.5\nb,999,26.5\nc,888,888\nd,1e20,0.1\n")
    assert column(db, "status") == ["not_observed"] * 4
