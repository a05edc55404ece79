"""Surveys' and programs' own columns, assumed units, and the questions that a table leaves open."""

import re
import tomllib

import numpy as np
import polars as pl
import pytest
from astropy.table import Column, Table

from agndb import AgndbError
from agndb.ingest.catalog import Catalog
from agndb.ingest.mapping import TableMapping, mapping_of
from agndb.ingest.questions import OpenQuestionsError
from agndb.ingest.tables import open_table

from support.shared import shared_path
from support.tables import column, ingest_text, ujy, write

NANOMAGGY_UJY = 3.630781
W1, W2 = 2.699, 3.339
# A quasar at z = 0.8, in AB magnitudes.
QUASAR = {
    **{"sdss_u": 19.5, "sdss_g": 19.2, "sdss_r": 19.15, "sdss_i": 19.1, "sdss_z": 18.9},
    **{"twomass_j": 18.7, "twomass_h": 18.6, "twomass_ks": 18.2},
    **{"wise_w1": 17.3, "wise_w2": 16.8, "wise_w3": 15.9},
}
VEGA = {
    "twomass_j": 0.894,
    "twomass_h": 1.374,
    "twomass_ks": 1.84,
    "wise_w1": W1,
    "wise_w2": W2,
    "wise_w3": 5.174,
}


def read(table, **mapping):
    """Each band's status, flux and error for each source, without a warehouse."""
    if isinstance(table, dict):
        table = pl.DataFrame({"id": "a", "ra": 35.0, "dec": -4.0} | table).with_row_index("row")
        mapping = {"columns": {"id": "row"}} | mapping
    catalog = Catalog(open_table(table), TableMapping(**{"dereddened": True} | mapping))
    [batch] = catalog.batches()
    return {
        rows["band"][0]: rows.select("status", "flux_ujy", "flux_err_ujy").rows() for rows in batch.photometry
    }


def fluxes(table, **mapping):
    return {band: rows[0][1] for band, rows in read(table, **mapping).items()}


def quasar(in_vega=(), scatter=0.0, n_sources=1):
    rng = np.random.default_rng(1)
    columns = {"z": np.full(n_sources, 0.8)}
    for band, magnitude in QUASAR.items():
        offset = VEGA[band] if band.startswith(tuple(in_vega)) else 0
        columns |= {band: rng.normal(magnitude - offset, scatter, n_sources), f"{band}_err": 0.05}
    return columns


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"w1mpro": 14.0, "w1sigmpro": 0.03, "w1mag": 9.0, "w1sigm": 0.1}, {"wise_w1": ujy(14 + W1)}),
        ({"allwise_w2mpro": 14.0, "allwise_w2sigmpro": 0.03}, {"wise_w2": ujy(14 + W2)}),
        (
            {"W1mag": 14.0, "e_W1mag": 0.03, "AllWISE": "J1", "Kmag": 15.0, "e_Kmag": 0.1},
            {"wise_w1": ujy(14 + W1), "twomass_ks": ujy(16.84)},
        ),
        ({"flux_w1": 1000.0, "dflux_w1": 5.0}, {"wise_w1": ujy(15 + W1)}),
        ({"unW2mag": 15.0, "unW2err": 0.05}, {"wise_w2": ujy(15 + W2)}),
        ({"j_m": 15.0, "j_cmsig": 0.04, "j_msigcom": 0.05}, {"twomass_j": 1594e6 * 1e-6}),
        ({"nuv_mag": 20.0, "nuv_magerr": 0.1}, {"galex_nuv": ujy(20)}),
        ({"fuv_mag": 20.0, "fuv_magerr": 0.1, "fuv_flux": 36.0, "fuv_fluxerr": 3.0}, {"galex_fuv": 36}),
        ({"psfMag_u": 18.0, "psfMagErr_u": 0.02, "z": 1.0}, {"sdss_u": ujy(17.96)}),
        (
            {"psfMag_r": 19.0, "psfMagErr_r": 0.02, "cModelMag_r": 18.0, "cModelMagErr_r": 0.02},
            {"sdss_r": ujy(18)},
        ),
        ({"modelFlux_z": 100.0, "modelFluxIvar_z": 4.0}, {"sdss_z": ujy(17.52)}),
        (
            {"objid": 1, "u": 18.0, "err_u": 0.02, "g": 18.0, "err_g": 0.02, "z": 17.0, "err_z": 0.02},
            {"sdss_u": ujy(17.96), "sdss_g": ujy(18), "sdss_z": ujy(17.02)},
        ),
        ({"yMeanPSFMag": 19.0, "yMeanPSFMagErr": 0.02}, {"panstarrs_y": ujy(19)}),
        ({"gKronFlux": 1e-4, "gKronFluxErr": 1e-6}, {"panstarrs_g": 100}),
        ({"j_1AperMag3": 17.0, "j_1AperMag3Err": 0.03}, {"ukirt_wfcam_j": ujy(17.938)}),
        ({"ksAperMag3": 17.0, "ksAperMag3Err": 0.03}, {"vista_ks": ujy(18.827)}),
        (
            {"FLUX_R": 10.0, "FLUX_IVAR_R": 4.0, "FLUX_W1": 20.0, "FLUX_IVAR_W1": 1.0},
            {"decam_r": 10 * NANOMAGGY_UJY, "wise_w1": 20 * NANOMAGGY_UJY},
        ),
        ({"i_cmodel_flux": 5000.0, "i_cmodel_fluxerr": 50.0}, {"hsc_i": 5}),
        ({"wise_w1_vega": 14.0, "wise_w1_vega_err": 0.03}, {"wise_w1": ujy(14 + W1)}),
        ({"hsc_g_mJy": 0.5, "hsc_g_err_mJy": 0.03}, {"hsc_g": 500}),
    ],
)
def test_a_surveys_columns_are_read_in_its_own_system(columns, expected):
    assert fluxes(columns) == pytest.approx(expected, rel=5e-4)


def test_an_inverse_variance_is_no_error_whoever_names_it():
    columns = {"FLUX_G": [3.2, 0.0], "FLUX_IVAR_G": [400.0, 0.0]}
    expected = [
        ("detected", pytest.approx(3.2 * NANOMAGGY_UJY), pytest.approx(0.05 * NANOMAGGY_UJY)),
        ("not_observed", None, None),
    ]
    assert read(columns)["decam_g"] == expected
    named = mapping_of({"bands": {"hsc_g": {"column": "FLUX_G", "error": "FLUX_IVAR_G"}}}, None)
    assert read(columns, bands=named.bands)["hsc_g"] == expected
    assert read({"hsc_g": 3.0, "hsc_g_ivar": 4.0}, unit="uJy") == {"hsc_g": [("detected", 3, 0.5)]}


def test_the_legacy_surveys_filter_follows_the_declination():
    found = read({"dec": [10.0, 50.0], "flux_g": 1.0, "flux_ivar_g": 100.0})
    assert {band: [row[0] for row in rows] for band, rows in found.items()} == {
        "decam_g": ["detected", "not_observed"],
        "bass_g": ["not_observed", "detected"],
    }


def test_a_draft_keeps_the_legacy_surveys_telescopes_apart():
    columns = {"dec": [10.0, 50.0], "flux_g": 1.0, "flux_ivar_g": 100.0}
    with pytest.raises(OpenQuestionsError, match="more than once") as refusal:
        read(columns, columns={"id": "id"})
    assert read(columns, bands=mapping_of(tomllib.loads(refusal.value.draft), None).bands) == read(columns)


def test_positions_from_ukidss_that_could_be_radians_are_asked_about():
    with pytest.raises(AgndbError, match="in radians"):
        read({"ra": 3.1, "dec": 0.2, "kAperMag3": 17.0, "kAperMag3Err": 0.03})


def test_magnitudes_under_cigales_names_are_not_taken_for_millijansky(db):
    text = "id,ra,dec,redshift,u_sdss,u_sdss_err\na,35,-4,1,21.4,0.9\n"
    with pytest.raises(AgndbError, match="look like magnitudes"):
        db.ingest_table(write(db, text), "t")
    db.ingest_table(write(db, text), "t", unit="AB")
    assert column(db, "extinction_mag")[0] > 0


def test_a_faint_sdss_magnitude_is_asinh():
    b, magnitudes = 1.2e-10, np.array([22.0, 24.8, 26.0])
    angle = -0.4 * np.log(10) * magnitudes - np.log(b)
    _, flux, error = zip(*read({"psfMag_r": magnitudes, "psfMagErr_r": 0.5})["sdss_r"], strict=True)
    assert flux == pytest.approx(ujy(0) * 2 * b * np.sinh(angle), abs=1e-9)
    assert error == pytest.approx(ujy(0) * 2 * b * np.cosh(angle) * 0.2 * np.log(10))


def test_sdss_arrays_are_split_into_bands(tmp_path):
    Table(
        {"SDSS_NAME": ["a"], "Z": [1.5], "PSFFLUX": [[1.0, 2, 3, 4, 5]], "PSFFLUX_IVAR": [[100.0] * 5]}
    ).write(tmp_path / "t.fits")
    expected = NANOMAGGY_UJY * np.array([10**0.016, 2, 3, 4, 5 * 10**-0.008])
    assert list(fluxes(tmp_path / "t.fits").values()) == pytest.approx(expected)


def test_allwise_limits_and_artifacts():
    columns = {"w1mpro": 14.0, "w1sigmpro": 0.03, "w2mpro": 13.0, "w2sigmpro": [0.03, None, 0.03]}
    found = read(columns | {"cc_flags": ["0000", "h000", "0D00"]})
    assert [row[0] for row in found["wise_w1"]] == ["detected"] * 3
    limit = ujy(13 + W2)
    assert found["wise_w2"][1:] == [
        ("upper_limit", pytest.approx(limit), pytest.approx(limit / 2)),
        ("not_observed", None, None),
    ]


def test_a_files_description_overrides_a_surveys_system():
    table = Table({"id": ["a"], "e_W1mag": [0.1], "e_Jmag": [0.1]})
    table["W1mag"] = Column([14.0], unit="mag", description="WISE W1 (3.4um) AB band magnitude")
    table["Jmag"] = Column([13.0], unit="mag", description="2MASS J Vega magnitude")
    assert fluxes(table) == pytest.approx({"wise_w1": ujy(14), "twomass_j": ujy(13.894)})


def test_an_option_for_all_bands_leaves_a_surveys_own_alone():
    columns = {"psfMag_r": 19.0, "psfMagErr_r": 0.02}
    found = fluxes(columns | {"vista_j": 17.5, "vista_j_err": 0.1}, unit="Vega")
    assert found == pytest.approx({"sdss_r": ujy(19), "vista_j": ujy(18.416)}, rel=1e-4)
    with pytest.raises(AgndbError, match="--unit 'sdss=Vega'"):
        fluxes(columns, unit="Vega")


@pytest.mark.parametrize("names", [("FUV", "u_prime", "WISE1"), ("galex.FUV", "sdss.up", "wise.W1")])
def test_a_cigale_input(db, names):
    header = " ".join(["id redshift distance", *(f"{name} {name}_err" for name in (*names, "line.H-alpha"))])
    rows = '"NGC 1" 0.01 40 0.5 0.1 2 -0.4 30 3 1e-17 1e-18\nb 0.02 nan -9999 -9999 nan nan 50 4 nan nan\n'
    summary = db.ingest_table(write(db, f"#{header}\n{rows}"), "t")
    assert db.sql(
        "select band, status, flux_ujy, flux_err_ujy from photometry order by source_id, band"
    ).rows() == [
        ("galex_fuv", "detected", 500, 100),
        ("sdss_u", "upper_limit", 2000, 400),
        ("wise_w1", "detected", 30000, 3000),
        ("galex_fuv", "not_observed", None, None),
        ("sdss_u", "not_observed", None, None),
        ("wise_w1", "detected", 50000, 4000),
    ]
    assert column(db, "distance_mpc", "sources") == [40, None]
    assert summary.readings.row(1) == (
        "sdss_u",
        names[1],
        f"{names[1]}_err",
        "sdss_u0",
        0.355,
        "mJy",
        "CIGALE's convention",
    )
    assert "line.H-alpha" in " ".join(summary.notes)


def test_an_eazy_input_needs_its_zero_point_unless_it_is_3d_hsts(db):
    text = "# id z_spec f_F160W e_F160W f_IRAC1 e_IRAC1\n1 -1 12 1 -100 -100\n2 1.2 -0.5 1 14 2\n"
    with pytest.raises(AgndbError, match="--zero-point"):
        ingest_text(db, text)
    ingest_text(db, text, zero_point=23.9)
    assert column(db, "flux_ujy") == [12, -0.5, None, 14]
    ingest_text(db, text.replace("z_spec", "use_phot"))
    assert column(db, "flux_ujy")[0] == pytest.approx(ujy(25 - 2.5 * np.log10(12)))


def test_a_cds_flag_is_not_an_eazy_flux_and_a_pixel_is_not_a_band():
    columns = {"hsc_g": 20.0, "e_hsc_g": 0.1, "f_hsc_g": "a", "z": 1.0, "e_z": 0.1, "f_z": 1}
    assert fluxes(columns) == pytest.approx({"hsc_g": ujy(20)})
    columns = {"y": 900.0, "f_Y": 3.0, "e_Y": 0.1, "f_F160W": 4.0, "e_F160W": 0.1}
    assert fluxes(columns, unit="uJy", filters={"f_Y": "vista_y"}) == {"f_Y": 3, "wfc3_ir_f160w": 4}


def test_a_field_of_stars_in_a_surveys_own_system_is_not_doubted():
    sun = {"j": 3.67, "h": 3.32, "k": 3.27}
    columns = {f"{band}_m": 10 + mag for band, mag in sun.items()} | {f"{band}_msigcom": 0.03 for band in sun}
    assert len(read(columns | {"w1mpro": [13.26] * 50, "w1sigmpro": 0.03})) == 4


@pytest.mark.parametrize("n_sources", [1, 200])
@pytest.mark.parametrize("in_vega", [("wise",), ("twomass",), ("wise", "twomass"), ("wise_w3",)])
def test_vega_beside_ab_is_refused_and_its_remedy_gives_the_true_fluxes(in_vega, n_sources):
    columns = quasar(in_vega, 0.05, n_sources)
    with pytest.raises(AgndbError, match="in Vega, not AB") as refusal:
        read(columns)
    remedy = dict(re.findall(r"--unit (\w+)=(\w+)", str(refusal.value)))
    assert set(remedy) == set(in_vega)
    assert fluxes(columns, band_units=remedy) == pytest.approx(fluxes(quasar((), 0.05, n_sources)))
    assert read(columns, band_units=dict.fromkeys(remedy, "AB")).keys() == QUASAR.keys()


def test_ab_under_a_vega_surveys_names_is_refused():
    names = {"wise_w1": "W1mag", "wise_w1_err": "e_W1mag", "wise_w2": "W2mag", "wise_w2_err": "e_W2mag"}
    with pytest.raises(AgndbError, match="wise_w1, wise_w2 are in AB, not Vega"):
        read({names.get(name, name): values for name, values in quasar().items()})


def test_a_nickname_with_nothing_to_check_it_by_is_asked_about():
    with pytest.raises(AgndbError, match="cannot tell"):
        read({"W1": 14.0, "W1_err": 0.03})


def test_a_file_that_speaks_of_vega_is_not_taken_as_ab_unchecked(db):
    with pytest.raises(AgndbError, match="speaks of Vega"):
        ingest_text(db, "# Magnitudes are Vega.\nid,vista_j,vista_j_err\na,17.5,0.1\n")


def test_a_survey_in_millijansky_among_microjansky_is_refused():
    columns = {name: ujy(values) if name in QUASAR else values for name, values in quasar().items()}
    assert read(columns, unit="uJy").keys() == QUASAR.keys()
    columns |= {name: values / 1000 for name, values in columns.items() if name.startswith("wise")}
    with pytest.raises(AgndbError, match="--unit wise=mJy"):
        read(columns, unit="uJy")


def test_fluxes_of_the_size_of_magnitudes_are_refused():
    columns = {
        "hsc_g": 13.0,
        "hsc_g_err": 0.3,
        "hsc_i": 17.0,
        "hsc_i_err": 0.4,
        "hsc_y": 21.0,
        "hsc_y_err": 0.9,
    }
    with pytest.raises(AgndbError, match=r"hsc_g - hsc_y is -8.0 mag.*--unit uJy"):
        read(columns)


def test_the_draft_mapping_answers_its_own_questions_and_never_replaces_a_file(db):
    letters = {"sdss_": "", "twomass_ks": "K", "twomass_": ""}
    frame = pl.DataFrame(quasar(["twomass"])).rename({"z": "redshift"})
    frame = frame.rename(lambda name: re.sub("|".join(letters), lambda found: letters[found[0]], name))
    draft = db.path.with_name("t.map.toml")
    draft.write_text("# mine")
    with pytest.raises(AgndbError, match=r"(?s)no column for id.*which filters.*in Vega.*t-2\.map\.toml"):
        db.ingest_table(frame, "t")
    assert draft.read_text() == "# mine"
    db.ingest_table(frame, "t", mapping=draft.with_name("t-2.map.toml"))
    assert dict(db.sql("select band, flux_ujy from photometry").rows()) == pytest.approx(
        {band: ujy(magnitude) for band, magnitude in QUASAR.items()}
    )


def test_a_draft_holds_any_name_and_refuses_what_is_unanswered():
    name = 'odd "\\band\né'
    with pytest.raises(OpenQuestionsError) as refusal:
        read({name: 20.0, f"{name}_err": 0.1})
    draft = tomllib.loads(refusal.value.draft)
    assert draft["bands"][name]["column"] == name
    with pytest.raises(AgndbError, match="still has a '\\?'"):
        mapping_of(draft, None)


def test_a_flag_beside_a_band_is_asked_about_once_it_is_set():
    columns = {"hsc_g": [20.0, 21.0], "hsc_g_err": 0.1}
    assert read(columns | {"hsc_g_flag": 0}) == read(columns)
    columns["hsc_g_flag"] = [0, 4]
    with pytest.raises(OpenQuestionsError, match="flagged in hsc_g_flag") as refusal:
        read(columns)
    bands = mapping_of(tomllib.loads(refusal.value.draft), None).bands
    assert [row[0] for row in read(columns, bands=bands)["hsc_g"]] == ["detected", "not_observed"]
    assert [row[0] for row in read(columns, ignore=["hsc_g_flag"])["hsc_g"]] == ["detected", "detected"]


def test_a_column_of_reddening_is_used_if_it_is_the_milky_ways(db):
    text = "id,ra,dec,EBV,hsc_g,hsc_g_err\na,35.2,-4.6,{},21,0.1\n"
    ingest_text(db, text.format(0.025), dereddened=False)
    assert db.sql("select mw_ebv, EBV from sources, extra_t").row(0) == pytest.approx((0.86 * 0.025, 0.025))
    with pytest.raises(AgndbError, match=r"Is 'EBV' .* the Milky Way's"):
        ingest_text(db, text.format(0.5), dereddened=False)


def test_photometry_that_gives_no_band_is_pointed_out(db):
    summary = ingest_text(db, "id,ra,dec,Rmag,size\na,1,2,19.5,3\n")
    assert re.search("No band was found.*: Rmag\\..*--filter", " ".join(summary.notes))


def test_positions_are_optional_but_not_overlooked(db):
    summary = ingest_text(db, "id,distance_mpc,pos_err [mas]\na,16.5,300\n")
    assert db.sql("select ra, z, distance_mpc, pos_err from sources").row(0) == (None, None, 16.5, 0.3)
    assert "position is missing in 1 of" in " ".join(summary.notes)
    for names in ("CTP_RA,CTP_DEC", "RA1950,DE1950", "objra,objdec"):
        with pytest.raises(AgndbError, match=f"no column for ra or dec.*{names[:5]}"):
            ingest_text(db, f"id,{names}\na,1,2\n")


def test_a_real_cigale_input(db):
    path = shared_path("data/agnview/CIGPhot_EnergyBal_5.tbl")
    summary, theirs = db.ingest_table(path, "t"), Table.read(path, format="ascii.basic")
    assert (summary.n_sources, summary.bands.height) == (986, 31)
    for band, name in summary.readings.select("band", "column").rows():
        ours = db.sql("select flux_ujy from photometry where band = ? order by rowid", [band]).to_series()
        np.testing.assert_allclose(ours, 1000 * theirs[name])


@pytest.mark.parametrize("suffix", ["dat", "tbl"])
def test_real_quasars_with_ab_near_infrared_and_vega_wise(db, suffix):
    path = shared_path(f"data/high-z-quasars/VHzQs_ZYJHK_WISE.{suffix}")
    with pytest.raises(AgndbError, match="which filters are Z, Y, J, H, K"):
        db.ingest_table(path, "t")
    summary = db.ingest_table(path, "t", mapping=db.path.with_name("t.map.toml"))
    assert (summary.n_sources, summary.n_with_redshift) == (463, 463)
    assert [unit[:4] for unit in summary.readings["unit"]] == ["AB"] * 5 + ["Vega"] * 4
