"""Counterparts against NWAY's values, the formula written out, and a planted truth."""

import shutil

import numpy as np
import polars as pl
import pytest
from astropy.coordinates import SkyCoord

import agndb
from agndb import AgndbError

from support.planted_sky import calibration, planted_sky
from support.shared import shared_path

PRIORS = {"optical": "brightness", "infrared": "brightness"}


def near(*rows, columns=()):
    """A catalogue of (id, degree of RA on the equator, arcsec north, other values)."""
    rows = [(name, float(ra), north / 3600, *rest) for name, ra, north, *rest in rows]
    return pl.DataFrame(rows, ["id", "ra", "dec", *columns], orient="row")


@pytest.fixture(scope="module")
def sky():
    return planted_sky(7, 6000)


@pytest.fixture(scope="module")
def _searched(tmp_path_factory, sky):
    db = agndb.open(tmp_path_factory.mktemp("planted") / "agndb.duckdb", progress=False)
    for name, table in sky.items():
        db.ingest_table(table, name)
    db.counterparts("xray", list(PRIORS), 12, magnitudes=PRIORS)
    return db.path


@pytest.fixture
def planted(db, _searched):
    shutil.copyfile(_searched, db.path)
    return db


def test_nways_settings_give_nways_probabilities(db):
    for name in ("XMM", "OPTICAL"):
        db.ingest_table(shared_path(f"data/cosmos-match/COSMOS_{name}.fits"), name)
    db.counterparts("XMM", "OPTICAL", 15, errors_arcsec={"OPTICAL": 0.1}, area_deg2=2, completeness=0.9)
    sources = db.sql("select left_id::bigint as XMM_ID, p_any as our_any from counterpart_sources")
    pairs = db.sql(
        "select left_id::bigint as XMM_ID, right_id::bigint as OPT_ID, p_i as our_i from counterparts"
    )
    nway = pl.read_csv(shared_path("oracles/nway_cosmos.csv"))
    both = nway.join(sources, "XMM_ID", "left").join(pairs, ["XMM_ID", "OPT_ID"], "left")
    np.testing.assert_allclose(both["our_any"], both["p_any"], atol=1e-4)
    np.testing.assert_allclose(both["our_i"].fill_null(0), both["p_i"], atol=1e-4)


@pytest.mark.parametrize("place", [(0, 0), (200, 89.995), (359.999, -60)])
def test_given_priors_give_the_formula_anywhere_on_the_sky(db, place):
    rng = np.random.default_rng(0)
    ours, theirs = (
        SkyCoord(*place, unit="deg").directional_offset_by(
            rng.uniform(0, 2 * np.pi, size), np.radians(np.sqrt(rng.random(size)) / 100)
        )
        for size in (30, 80)
    )
    errors = rng.uniform(1, 3, 30), rng.uniform(0.1, 1, 80)
    for name, points, error in zip("ab", (ours, theirs), errors, strict=True):
        columns = {"id": range(len(error)), "ra": points.ra.deg, "dec": points.dec.deg, "pos_err": error}
        db.ingest_table(pl.DataFrame(columns), name)
    db.counterparts("a", "b", 8, area_deg2=3e-4, completeness=0.7)

    separation, variance = ours[:, None].separation(theirs).arcsec, errors[0][:, None] ** 2 + errors[1] ** 2
    gaussian = (separation <= 8) * np.exp(-(separation**2) / (2 * variance)) / (2 * np.pi * variance)
    odds = 0.7 * gaussian / (80 / (3e-4 * 3600**2))
    left, right, p = db.sql("select left_id::int, right_id::int, p_any * p_i from counterparts")
    found = np.zeros_like(odds)
    found[left, right] = p
    np.testing.assert_allclose(found, odds / (1 + odds.sum(axis=1, keepdims=True)), atol=1e-6)
    best = db.sql("select left_id::int, right_id::int from counterparts where is_best order by all")
    assert best.rows() == [(row, odds[row].argmax()) for row in np.flatnonzero(odds.any(axis=1))]


@pytest.mark.parametrize(
    ("rights", "magnitudes"),
    [(["optical"], {}), (list(PRIORS), PRIORS), ([*PRIORS, "ultraviolet"], {"infrared": "brightness"})],
)
def test_probabilities_are_calibrated_among_holes_and_varying_depths(planted, sky, rights, magnitudes):
    summary = planted.counterparts("xray", rights, 12, magnitudes=magnitudes)
    _, n, claimed, found = calibration(planted).to_numpy().T
    assert len(n) == 10
    assert np.all(np.abs(found - claimed) < 0.01 + 3 * np.sqrt(claimed * (1 - claimed) / n))
    listed = pl.concat(sky[name]["id"] for name in rights)
    assert summary.completeness == pytest.approx(sky["xray"]["id"].is_in(listed.implode()).mean(), abs=0.025)


@pytest.mark.parametrize("factor", [2**0.5, 0.75])
def test_misstated_errors_are_noticed_and_corrected(planted, sky, factor):
    query = "select left_id, p_any from counterpart_sources order by left_id"
    right = planted.sql(query)["p_any"]
    planted.ingest_table(sky["xray"].with_columns(pl.col("pos_err") * factor), "xray")
    assert "errors are scaled" in planted.counterparts("xray", list(PRIORS), 12, magnitudes=PRIORS).notes[0]
    scale = planted.sql("select max(error_scale) from counterpart_catalogs").item()
    assert scale == pytest.approx(1 / factor, rel=0.03)
    assert (planted.sql(query)["p_any"] - right).abs().mean() < 0.02


def test_purity_and_completeness_are_those_of_the_truth(planted, sky):
    best = planted.sql(
        "select max(p_any) as p_any, arg_max(left_id = right_id, p_i) as is_right "
        "from counterparts where is_best group by left_id"
    )
    n_true = sky["xray"]["id"].is_in(pl.concat(sky[name]["id"] for name in PRIORS).implode()).sum()
    for threshold in (0, 0.5, 0.9):
        is_right = best.filter(pl.col("p_any") >= threshold)["is_right"]
        assert planted.sql(
            "select n_sources, purity, completeness from counterpart_purity where min_p_any = ?", [threshold]
        ).row(0) == pytest.approx((len(is_right), is_right.mean(), is_right.sum() / n_true), abs=0.025)


def test_the_priors_are_the_planted_ones_and_can_be_plotted(planted, sky):
    rows = planted.sql("from counterpart_priors where right_catalog = 'infrared' and bin_low is not null")
    hosts = sky["infrared"].filter(pl.col("id") < 6000)["brightness"]
    truth = [(hosts < edge).mean() for edge in rows["bin_high"]]
    np.testing.assert_allclose(rows["counterpart_share"].cum_sum(), truth, atol=0.03)
    assert [axes.get_xlabel() for axes in planted.plot("counterpart-priors").axes] == [
        "brightness in optical",
        "brightness in infrared",
    ]
    drawn = planted.plot("counterpart-purity").axes[0].lines[0].get_ydata()
    np.testing.assert_allclose(drawn, planted.sql("from counterpart_purity")["purity"])


def test_bands_colours_and_placeholders_give_priors(db, sky):
    is_lost = pl.col("id") % 5 == 0
    optical = sky["optical"].with_columns(
        hsc_g=pl.col("brightness") + 2 - (pl.col("id") < 6000) + pl.col("id") % 97 / 100,
        hsc_g_err=0.1,
        **{'odd "name"': pl.when(is_lost).then(-99).otherwise("brightness")},
    )
    db.ingest_table(sky["xray"], "xray")
    db.ingest_table(optical, "o'pt", dereddened=True)
    db.counterparts("xray", "o'pt", 10, magnitudes={"o'pt": ['odd "name"', "HSC_G-brightness"]})
    lost = db.sql("select field_share from counterpart_priors where bin_low is null order by rowid")
    assert lost.to_series().to_list() == pytest.approx([0.2, 0], abs=0.02)
    n_right = "select count(*) from counterparts where is_best and left_id = right_id"
    with_priors = db.sql(n_right).item()
    db.counterparts("xray", "o'pt", 10)
    assert with_priors > 1.03 * db.sql(n_right).item()


@pytest.mark.parametrize(
    ("right", "options", "cause"),
    [
        ("bare", {}, r"The sources of bare have a missing or zero position error.*--error bare=ARCSEC"),
        ("patchy", {}, "1 of the 2 sources of patchy"),
        ("bare", {"errors_arcsec": {"bare": 0}}, "position error of bare must be"),
        ("optical", {"errors_arcsec": {"optcal": 1}}, "--error names 'optcal'"),
        ("placeless", {}, "placeless is empty"),
        ("optcal", {}, "The nearest are optical"),
        (["optical", "optical"], {}, "each catalogue once"),
        ([], {}, "Name from 1"),
        ("optical", {"magnitudes": {"optical": "brightnes"}}, "The nearest are brightness"),
        ("optical", {"magnitudes": {"optical": "z"}}, "No candidate in optical has a number"),
        ("optical", {"magnitudes": {"xray": "z"}}, "--magnitude names 'xray'"),
        ("optical", {"area_deg2": float("nan")}, "The area must"),
        ("optical", {"completeness": 90}, "The completeness must"),
        ("optical", {"radius_arcsec": 1500}, "too many candidates"),
        (list(PRIORS), {"radius_arcsec": 400}, "too many combinations"),
    ],
)
def test_bad_requests_are_refused_and_change_nothing(planted, right, options, cause):
    tables = {
        "bare": near(("a", 0, 0)),
        "patchy": near(("a", 0, 0, 0.1), ("b", 0, 9, 0.0), columns=["pos_err"]),
        "placeless": pl.DataFrame({"id": ["a"], "z": [1.0]}),
    }
    if isinstance(right, str) and right in tables:
        planted.ingest_table(tables[right], right)
    state = "select count(*), bit_xor(hash(p_i)), (select count(*) from runs) from counterparts"
    before = planted.sql(state).row(0)
    with pytest.raises(AgndbError, match=cause):
        planted.counterparts("xray", right, **{"radius_arcsec": 10} | options)
    assert planted.sql(state).row(0) == before


def test_counterparts_go_when_one_of_their_catalogues_is_replaced(planted):
    notes = planted.ingest_table(near(("a", 0, 0)), "infrared").notes
    assert "The counterparts of xray in optical, infrared are out of date, and are removed." in notes
    for name in ("counterparts", "counterpart_sources", "counterpart_priors", "counterpart_purity"):
        assert planted.sql(f"from {name}").is_empty()
    with pytest.raises(AgndbError, match="There are no counterparts"):
        planted.plot("counterpart-purity")


@pytest.mark.parametrize("rights", [["far"], ["far", "further"], ["far", "twins"]])
def test_sources_without_candidates_and_ties(db, rights):
    db.ingest_table(near(("x", 1, 0), ("alone", 2, 0)), "xray")
    tables = {"far": [("a", 9, 0)], "further": [("a", 99, 0)], "twins": [("b", 1, 0.5), ("a", 1, 0.5)]}
    for name in rights:
        db.ingest_table(near(*tables[name]), name)
    db.counterparts("xray", rights, 5, errors_arcsec=dict.fromkeys(["xray", *rights], 1))
    p_any = dict(db.sql("select left_id, p_any from counterpart_sources").rows())
    assert p_any == {"alone": 0, "x": pytest.approx(float("twins" in rights), abs=0.02)}
    expected = [("a", 0.5, True), ("b", 0.5, False)] * ("twins" in rights)
    assert db.sql("select right_id, p_i, is_best from counterparts").rows() == expected


def test_the_sample_takes_the_counterpart_and_not_the_nearest_object(db, cli):
    xray = near(("found", 1, 0), ("torn", 2, 0), ("alone", 3, 0), ("only_ir", 4, 0)).with_columns(
        pos_err=1.5, xray_soft_flux=2e-15, xray_hard_flux=5e-15
    )
    optical = near(
        ("host", 1, 2.0, 1.2, 8400.0, 21.4),
        ("t1", 2, 1, 1.0, None, 21.4),
        ("t2", 2, -1, 1.0, None, 21.4),
        ("star", 4, 9, 0.9, None, 15.0),
        columns=["z", "distance_mpc", "hsc_g"],
    ).with_columns(hsc_g_err=0.1)
    # The host's infrared position is beyond the sample's match radius.
    infrared = near(("ir", 1, 0.8, None, 18.9), ("red", 4, 0.5, 2.5, 18.9), columns=["z", "irac_1"])
    for name, table in {"xray": xray, "opt": optical, "ir": infrared.with_columns(irac_1_err=0.1)}.items():
        db.ingest_table(table, name, dereddened=True)
    found = cli(
        "counterparts", "xray", "opt", "ir", "--radius", 10, "--error", "opt=0.1", "--error", "ir=0.8"
    )
    assert found.stdout.startswith("3 of 4 positions in xray have a counterpart")
    db.sample(min_bands=1, min_p_i=0.6)
    kept = db.sql(
        "select source_id, dec * 3600, xray_dec, pos_err, z, distance_mpc, xray_soft_flux, xray_hard_flux "
        "from sources where catalog = 'sample'"
    )
    assert kept.rows() == [
        ("found", pytest.approx(2), 0, 0.1, 1.2, 8400, 2e-15, 5e-15),
        ("only_ir", pytest.approx(0.5), 0, 0.8, 2.5, None, 2e-15, 5e-15),
    ]
    origins = db.sql("select origin_id from photometry where catalog = 'sample'").to_series()
    assert origins.to_list() == ["host", "ir", None, "red"]
    assert db.sql("select source_id, reason from sample_drops order by all").rows() == [
        ("alone", "no counterpart"),
        ("torn", "unreliable counterpart"),
    ]
    assert db.sample(use_counterparts=False, photometry="ir", redshifts="ir").n_sources == 1
    with pytest.raises(AgndbError, match="need the counterparts"):
        db.sample(use_counterparts=False, min_p_any=0.5)
    assert "CATALOG=ARCSEC" in cli("counterparts", "xray", "opt", "--radius", 5, "--error", "0.1").stderr
