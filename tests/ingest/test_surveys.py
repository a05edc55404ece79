"""Files as each survey's archive writes them."""

import numpy as np
import polars as pl
import pytest

from agndb import AgndbError
from agndb.demo.simulated import formats

from support.archives import votable
from support.shared import shared_path
from support.tables import AS_OBSERVED, column, ujy, write

pytestmark = pytest.mark.usefixtures("empty_warehouse")

# Two sources by the authors' names; every other column holds -99.
CHEN = {
    **{"XID": ["XMM00001", "XMM00002"], "RA": [34.1, 35.1], "DEC": [-4.1, -5.1]},
    **{"OIR_RA": [34.2, -99], "OIR_DEC": [-4.2, -99], "LR_RELIABLE": [1, 0], "ZSPEC": [1.25, -99]},
    **{
        "SB_FLUX": [2e-15, 3e-15],
        "SB_FLUXERR": [4e-16, -99],
        "HB_FLUX": [5e-15, 6e-15],
        "HB_FLUXERR": [-99, 7e-16],
    },
    **{"HR": [-0.5, 0.25], "HR_LERR": [0.125, -99], "HR_UERR": [0.25, -99], "LX": [1e44, -99]},
    **{
        "HSC_ZMAG": [21.4, -99],
        "HSC_ZMAGERR": [0.1, -99],
        "VIDEO_ZMAG": [23.9, -99],
        "VIDEO_ZMAGERR": [0.1, -99],
    },
    **{
        "SWIRE_MAG1": [18.9, -99],
        "SWIRE_MAG1_ERR": [0.1, -99],
        "SERVS_MAG1": [20, 16.4],
        "SERVS_MAG1_ERR": [0.1, 0.1],
    },
    **{"SUPPLEMENTARY_SDSS_ZMAG": [15, 15], "SECONDARY_HSC_ZMAG": [15, 15], "CFHT_ZMAG": [15, 15]},
}


def observed(db, catalog):
    query = (
        f"select source_id, band, round({AS_OBSERVED}, 3) from photometry where catalog = ? and flux_ujy > 0"
    )
    return sorted(db.sql(query, [catalog]).rows())


def write_chens_table(db, form):
    """CDS's forms have all 369 columns, at the published bytes."""
    if form == "authors":
        formats.write_fits(pl.DataFrame(CHEN, strict=False), db.path.with_name("chen.fits"))
        return db.path.with_name("chen.fits")
    layout = pl.read_csv(shared_path("oracles/chen2018_tablea_columns.csv"), infer_schema=False)
    lines, descriptions, columns = ["", ""], [], {}
    for start, end, kind, unit, label, name, _ in layout.rows():
        values = CHEN.get(name, [-99, -99] if int(end) - int(start) > 1 else [0, 0])
        columns[label] = pl.Series(values, strict=False)
        lines = [
            line.ljust(int(start) - 1) + str(value).rjust(int(end) - int(start) + 1)
            for line, value in zip(lines, values, strict=True)
        ]
        descriptions.append(f"{start:>4}-{end:>4} {kind} {unit} {label} Text")
    if form == "vizier":
        return write(
            db, votable(pl.DataFrame(columns).rename({"RAdeg": "RAJ2000", "DEdeg": "DEJ2000"})), "chen.vot"
        )
    rule = "-" * 80
    head = [
        "Byte-by-byte Description of file: tablea.dat",
        rule,
        "Bytes Format Units Label Explanations",
        rule,
    ]
    write(db, "\n".join([*head, *descriptions, rule, ""]), "ReadMe")
    return write(db, "\n".join(lines), "tablea.dat")


@pytest.mark.parametrize("form", ["cds", "vizier", "authors"])
def test_chens_main_table_in_each_form(db, form):
    summary = db.ingest_xmm_servs(write_chens_table(db, form))
    assert "This is only a part of the catalogue: 5,242 sources were published." in summary.notes
    assert db.sql(
        "select ra, z, xray_ra, reliable_counterpart, hardness_ratio, xray_soft_flux, xray_soft_is_limit, "
        "xray_hard_flux_err, xray_hard_is_limit, round(log(xray_luminosity), 9) from sources order by ra"
    ).rows() == [
        (34.2, 1.25, 34.1, True, -0.5, 2e-15, False, None, True, 44),
        (None, None, 35.1, False, 0.25, 3e-15, True, 7e-16, False, None),
    ]
    first = [("XMM00001", "hsc_z", 10), ("XMM00001", "irac_1", 100), ("XMM00001", "vista_z", 1)]
    assert observed(db, "xmm_servs")[:3] == first
    assert db.sql(
        "select band, round(flux_ujy) from photometry where source_id = 'XMM00002' and flux_ujy > 0"
    ).rows() == [("irac_1", 1000)]
    assert {0.125, 0.25} <= set(db.sql("from extra_xmm_servs").row(0))
    assert db.sample().funnel["description"][0] == "in xmm_servs, a part of the 5,242 published"


def test_chens_fixed_width_table_asks_for_its_readme(db):
    path = write(db, "XMM00001  34.1  -4.1 -99\nXMM00002  35.1  -5.1 1.2\n", "tablea.dat")
    with pytest.raises(AgndbError, match="put its ReadMe beside it"):
        db.ingest_xmm_servs(path)


def test_the_real_table_b_keeps_the_best_counterparts_and_can_cut_on_their_probability(db):
    path = shared_path("data/xmm-servs/chen_xmmservs_xmmlss_tableB.csv")
    assert db.ingest_xmm_servs(path, min_p_any=0.5).n_sources == 5242
    raw = pl.read_csv(path, columns=["P_ANY", "MATCH_FLAG"])
    expected = raw.filter(pl.col("P_ANY") >= 0.5, MATCH_FLAG=1).height
    assert sum(column(db, "reliable_counterpart", "sources", "xmm_servs_b")) == expected


def test_table_b_under_the_labels_of_cds_has_every_band(db):
    labels = {"gmagH": "hsc_g", "zmagH": "hsc_z", "YmagH": "hsc_y", "[3.6]SE": "irac_1", "[4.5]SE": "irac_2"}
    labels |= {f"{band}mag": f"vista_{band.lower()}" for band in ("Y", "J", "H", "Ks")}
    magnitudes = {label: 20 + place / 10 for place, label in enumerate(labels)}
    table = pl.DataFrame({"XID": "XMM00000", "Pany": 0.9, "Pi": [0.2, 0.8], "MatchFlg": [2, 1]}).with_columns(
        **{f"RA{survey}deg": 35.0 + place for place, survey in enumerate("HVSC")},
        **{f"DE{survey}deg": -4.0 - place for place, survey in enumerate("HVSC")},
        **magnitudes,
        **{f"e_{label}": 0.01 for label in labels},
    )
    db.ingest_xmm_servs(write(db, table.write_csv()))
    assert db.sql("select ra, dec from sources").rows() == [(35, -4)]
    assert dict(db.sql(f"select band, {AS_OBSERVED} from photometry").rows()) == pytest.approx(
        {band: ujy(magnitudes[label]) for label, band in labels.items()}
    )


def test_hsc_apertures_are_corrected_by_the_stars_nearby(db):
    # Ten stars in each of two cells, a saturated star and a galaxy in the first, and a lone galaxy elsewhere.
    rows = [(35.1, 20.1, 20, 20)] * 10 + [(35.5, 20.3, 20, 20)] * 11
    rows += [(35.1, 15.9, 15, 15), (35.1, 21.5, 22, 21), (36.1, 21.7, 22, 21)]
    names = ["ra", "i_apertureflux_30_mag", "i_psfflux_mag", "i_cmodel_mag"]
    table = pl.DataFrame(rows, names, orient="row").with_columns(
        dec=-4.5, i_apertureflux_30_magerr=0.01, a_g=0.0
    )
    text = "# a comment of the archive's\n# " + table.with_row_index("object_id").write_csv()
    assert "hsc_i -0.300" in db.ingest_hsc(write(db, text)).notes[0]
    assert column(db, "flux_ujy", catalog="hsc") == pytest.approx(
        ujy(np.array([20] * 21 + [15.8, 21.4, 21.4]))
    )
    assert db.sql("select psf_mag, cmodel_mag from photometry where source_id = '22'").row(0) == (22, 21)


def test_hsc_says_when_it_lacks_apertures_or_stars(db):
    summary = db.ingest_hsc(write(db, "object_id,ra,dec,g_cmodel_mag,g_cmodel_magsigma\n1,35,-4,21.4,0.1\n"))
    assert "no 3 arcsec apertures for hsc_g; cmodel is used" in summary.notes[0]
    text = "object_id,ra,dec,g_apertureflux_30_mag,g_apertureflux_30_magerr\n1,35,-4,21.4,0.1\n"
    assert "No aperture correction for hsc_g" in db.ingest_hsc(write(db, text)).notes[0]
    assert observed(db, "hsc") == [("1", "hsc_g", 10)]
    assert db.ingest_hsc(write(db, "object_id,ra,dec\n1,35,-4\n")).bands.is_empty()
    with pytest.raises(AgndbError, match="none of the survey's photometry"):
        db.ingest_hsc(write(db, "object_id,ra,dec,g_kronflux_mag\n1,35,-4,20\n"))


@pytest.mark.parametrize("to_unit", [np.radians, float])
def test_vsa_files_in_radians_or_degrees_with_vega_magnitudes(db, to_unit):
    text = f"sourceID,ra,dec,ksAperMag3,ksAperMag3Err\n1,{to_unit(35.5)},{to_unit(-4.5)},19.573,0.1\n"
    db.ingest_video(write(db, text))
    assert db.sql("select ra, dec from sources").row(0) == pytest.approx((35.5, -4.5))
    assert observed(db, "video") == [("1", "vista_ks", 10)]
    db.ingest_video(write(db, text), system="AB")
    assert observed(db, "video") == [("1", "vista_ks", round(ujy(19.573), 3))]


def test_a_recorded_reply_of_the_vsas_sibling(db):
    db.ingest_video(shared_path("oracles/replies/wfau_votable.xml"))
    assert column(db, "ra", "sources", "video")[0] == pytest.approx(272.61558)
    assert column(db, AS_OBSERVED, catalog="video")[0] == pytest.approx(ujy(17.798641 + 0.916), rel=1e-5)


def test_the_video_teams_own_catalogue_needs_its_system_stated(db):
    path = write(
        db, "ID,ALPHA_J2000,DELTA_J2000,K_MAG_APER_3,K_MAGERR_APER_3\n1,35,-4,21.4,0.1\n2,35,-5,99,99\n"
    )
    with pytest.raises(AgndbError, match="--system AB or --system Vega"):
        db.ingest_video(path)
    db.ingest_video(path, system="ab")
    assert observed(db, "video") == [("1", "vista_ks", 10)]


def test_swire_in_ipac_format_with_its_codes_for_no_flux(db):
    text = (
        "|cntr|ra    |dec   |flux_ap2_36|uncf_ap2_36|\n|int |double|double|double     |double     |\n"
        "|    |deg   |deg   |ujy        |ujy        |\n|null|null  |null  |null       |null       |\n"
    )
    for number, flux in enumerate(["20.5", "null", "-99.0", "-1.0"]):
        text += f" {number:4} 35.500 -4.500 {flux:>11}        0.25 \n"
    db.ingest_swire(write(db, text, "swire.tbl"))
    assert observed(db, "swire") == [("0", "irac_1", 20.5)]
    assert column(db, "status", catalog="swire") == ["detected", *["not_observed"] * 3]
    with pytest.raises(AgndbError, match="none of the survey's photometry, such as flux_aper_2_1"):
        db.ingest_servs(write(db, text, "swire.tbl"))


def test_dr16q_keeps_a_name_that_repeats(db):
    text = "SDSS_NAME,RA,DEC,Z,PLATE,MJD,FIBERID\n" + "000000.15+353104.2,0.5,35.5,0.85,7750,58402,802\n" * 2
    db.ingest_sdss_quasars(write(db, text))
    assert db.sql("select source_id, z, plate, mjd, fiber from sources").rows() == [
        (name, 0.85, 7750, 58402, 802) for name in ("000000.15+353104.2", "000000.15+353104.2_2")
    ]


def vanden_berk_table():
    """The first two rows that the paper prints, with CDS's first labels. The second is unphysical."""
    identity = ["SDSSJ", "RAdeg", "DEdeg", "z", "Plate", "Fib", "MJD", "r/u", "S/Ni"]
    results = [-22.39, -22.73, -22.55, -22.97, *[-0.3] * 4, 0.17, 4.7, 93.9, -7.4, 93.4]
    first = ["000011.41+145545.6", 0.047547, 14.929353, 0.4596, 750, 499, 52235, "u", 9.88]
    second = ["000011.96+000225.3", 0.049842, 0.040372, 0.4790, 387, 200, 51791, "u", 18.35]
    rows = [[*first, *[19.0] * 18, *results], [*second, *[19.0] * 18, *[0.0] * 13]]
    return pl.DataFrame(rows, [*identity, *(f"c{number}" for number in range(10, 41))], orient="row")


def test_our_decomposition_stands_beside_the_papers(db):
    reply = votable(vanden_berk_table().with_row_index("recno").with_columns(Simbad=pl.lit("Simbad")))
    db.ingest_sdss_agn(write(db, reply, "table2.vot"))
    db.ingest_spectra(list(shared_path("data/sdss").glob("*/spec-0750-52235-0499.fits")))
    db.fit_spectra()
    fitted, absent = db.sql("from vanden_berk_comparison order by source_id").rows(named=True)
    assert (fitted["paper_host_fraction"], fitted["paper_theta_host"], fitted["paper_abs_r_agn"]) == (
        0.17,
        93.4,
        -22.73,
    )
    assert (absent["status"], absent["paper_status"], absent["paper_phi_agn"]) == (
        "not_ingested",
        "unphysical",
        None,
    )
    agreement = dict(db.sql("select quantity, median_difference from vanden_berk_agreement").rows())
    assert agreement["host_fraction"] == pytest.approx(0, abs=0.02)
    assert agreement["abs_g_agn"] == pytest.approx(0, abs=0.1)
    assert agreement["phi_host"] == pytest.approx(fitted["phi_host"] + 7.4)


def test_the_papers_table_is_refused_if_its_columns_are_not_in_order(db):
    table = vanden_berk_table()
    for _ in range(2):
        db.ingest_sdss_agn(write(db, table.rename(lambda name: f"my_{name}").write_csv()))
    assert db.sql("select morphology, host_fraction from vanden_berk_agn").rows() == [
        ("unresolved", 0.17),
        ("unresolved", None),
    ]
    for spoiled in (table.drop("c12"), table.drop("c12").with_columns(extra=1.0)):
        with pytest.raises(AgndbError, match="in their order"):
            db.ingest_sdss_agn(write(db, spoiled.write_csv()))


def test_sdss_imaging_from_a_saved_query(db):
    text = (
        "#Table1\nplate,mjd,fiberID,type,cModelMag_g,cModelMag_r,cModelMag_i\n750,52235,499,6,19.5,-9999,19\n"
    )
    for _ in range(2):
        assert db.ingest_sdss_imaging(write(db, text)).n_spectra == 1
    assert db.sql("select spectrum_id, band, cmodel_mag from imaging_magnitudes").rows() == [
        ("0750-52235-0499", "sdss_g", 19.5),
        ("0750-52235-0499", "sdss_i", 19),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("", "table.csv has no source"), ("1,35,-4,bright,0.1\n", "table.csv: 'bright' in column")],
)
def test_an_empty_or_damaged_survey_file_is_named_and_replaces_nothing(db, rows, cause):
    header = "object_id,ra,dec,g_apertureflux_30_mag,g_apertureflux_30_magerr\n"
    db.ingest_hsc(write(db, header + "7,35,-4,21.4,0.1\n"))
    with pytest.raises(AgndbError, match=cause):
        db.ingest_hsc(write(db, header + rows))
    assert observed(db, "hsc") == [("7", "hsc_g", 10)]
