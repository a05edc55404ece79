"""The real clients against a loopback server that misbehaves as the archives are known to."""

import io
import logging
import time
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from agndb import AgndbError
from agndb.ingest.archives import hsc_account, hsc_jobs, session, skyserver, tap, tap_jobs
from agndb.ingest.surveys import hsc_cutouts, sdss_imaging, sdss_quasars, xmm_servs

from support.archives import ERROR_PAGE, PASSWORD, PREFIXES, USER, Archives, Reply
from support.shared import shared_path
from support.spectra import spec_file
from support.tables import AS_OBSERVED, column, ujy

pytestmark = pytest.mark.usefixtures("empty_warehouse")

N_ROWS = 300
NUMBERS = pl.int_range(N_ROWS, eager=True)
SKY = pl.DataFrame({"n": NUMBERS, "ra": 35 + NUMBERS / 1000, "dec": -4.5}).reverse()
SPECTRUM = "0750-52235-0499"
FAULTS = {
    "error page with status 200": (Reply(ERROR_PAGE), "Back soon, sorry"),
    "empty reply": (Reply(), "it sent nothing"),
    "service unavailable": (Reply(b"Overloaded", 503), "HTTP 503 Overloaded"),
    "rate limit": (Reply(status=429), "HTTP 429"),
    "dropped connection": (lambda reply: replace(reply, breaks_after=40), "connection failed"),
    "silence": (Reply(delay_seconds=0.3), "did not answer in time"),
}


@pytest.fixture
def archives(monkeypatch, tmp_path):
    server = Archives()
    for name, prefix in PREFIXES.items():
        monkeypatch.setenv(f"AGNDB_{name}_URL", server.url + prefix)
    monkeypatch.setenv("AGNDB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HSC_SSP_CAS_USERNAME", USER)
    monkeypatch.setenv("HSC_SSP_CAS_PASSWORD", PASSWORD)
    monkeypatch.setattr(session, "RETRY_WAITS_SECONDS", (0.0, 0.0))
    monkeypatch.setattr(hsc_jobs, "FIRST_POLL_SECONDS", 0.0)
    monkeypatch.setattr(tap_jobs, "FIRST_POLL_SECONDS", 0.0)
    monkeypatch.setattr(skyserver, "SECONDS_BETWEEN_QUERIES", 0.0)
    yield server
    server.close()


@pytest.fixture
def irsa(archives):
    fluxes = {
        f"{kind}_ap2_{band}": pl.col("n") + 1.0 for kind in ("flux", "uncf") for band in (36, 45, 58, 80, 24)
    }
    outside = pl.DataFrame({"n": [900, 901], "ra": [359.9, 0.1], "dec": -4.5})
    archives.add_table(
        "xmm_cat_s05", pl.concat([SKY, outside]).select("ra", "dec", cntr=3 * pl.col("n"), **fluxes)
    )
    return archives


@pytest.fixture
def vizier(archives, monkeypatch):
    monkeypatch.setattr(sdss_quasars, "SURVEY", replace(sdss_quasars.SURVEY, n_published=N_ROWS))
    archives.vizier_tables["VII/289/dr16q"] = SKY.select(
        SDSS=pl.format("J{}", "n"),
        RAJ2000="ra",
        DEJ2000="dec",
        z=1.5,
        imag=20.0,
        iMAG=-25.0,
        Plate=750,
        MJD=52235,
        Fiber="n",
    )
    return archives


@pytest.fixture
def hsc(archives):
    """Stars that lose 0.1 mag outside the aperture. Every third is a copy from another patch."""
    for rerun, error in {"pdr2_dud": "sigma", "pdr3_wide": "err"}.items():
        archives.database.execute(f"create schema {rerun}")
        kinds = {
            "forced": {"cmodel_mag": 21.4},
            "forced2": {"psfflux_mag": 21.4},
            "forced3": {"apertureflux_30_mag": 21.5, f"apertureflux_30_mag{error}": 0.01},
        }
        for table, values in kinds.items():
            columns = {f"{band}_{kind}": value for band in "grizy" for kind, value in values.items()}
            if table == "forced":
                columns |= {"ra": "ra", "dec": "dec", "coord": pl.concat_list("ra", "dec"), "a_g": 0.0}
                columns["isprimary"] = pl.col("n") % 3 != 0
            archives.add_table(
                f"{rerun}.{table}", SKY.select(object_id=pl.col("n") + 37485121644815869, **columns)
            )
    return archives


@pytest.fixture
def sdss(archives):
    """A spectrum, and its plate: the target, three steady F stars, a variable one and a K star."""
    units = spec_file(10.0, fiber=499, PLATE=750, MJD=52235, PLUG_RA=0.05, PLUG_DEC=14.9)
    units.writeto(contents := io.BytesIO())
    archives.files[f"/sas/dr17/sdss/spectro/redux/26/spectra/0750/spec-{SPECTRUM}.fits"] = contents.getvalue()
    plate = pl.DataFrame(
        {
            "fiberID": [499, 1, 2, 3, 4, 5],
            "class": ["QSO", *["STAR"] * 5],
            "subClass": ["BROADLINE", "F5", "F9", "A0", "A0", "K3"],
            "snMedian": [10.0, 10, 20, 20, 50, 50],
            "cmodel": [19.0, 17.59, 17.5, 17.5, 18.5, 17.7],
        }
    )
    fluxes = {f"spectroFlux_{band}": 100.0 for band in "gri"}
    archives.add_table(
        "SpecObjAll", plate.drop("cmodel").with_columns(plate=750, mjd=52235, bestObjID="fiberID", **fluxes)
    )
    kinds = {
        "psfMag": pl.col("cmodel") + 0.25,
        "psfMagErr": 0.02,
        "cModelMag": "cmodel",
        "cModelMagErr": 0.01,
    }
    magnitudes = {f"{kind}_{band}": value for kind, value in kinds.items() for band in "gri"}
    kind = 6 - 3 * (pl.col("class") == "QSO")
    dust = {"extinction_g": 3.303 * 0.05, "extinction_r": 2.285 * 0.05}
    archives.add_table(
        "PhotoObjAll", plate.select(objID="fiberID", type=kind, ra=0.05, dec=14.9, **dust, **magnitudes)
    )
    return archives


def sizes(db):
    return dict(db.sql("select catalog, n_sources from catalogs").rows())


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    ("server", "path", "method"),
    [
        ("vizier", "/viz-bin", "ingest_sdss_quasars"),
        ("irsa", "/results", "ingest_swire"),
        ("hsc", "/download", "ingest_hsc"),
    ],
)
def test_a_lasting_fault_is_named_and_a_passing_one_is_retried(
    db, request, monkeypatch, server, path, method, fault
):
    archives, (reply, cause) = request.getfixturevalue(server), FAULTS[fault]
    archives.fail(path, reply, times=3)
    with monkeypatch.context() as patch:
        patch.setattr(session, "SILENCE_TIMEOUT_SECONDS", 0.2 if fault == "silence" else 60)
        with pytest.raises(AgndbError, match=cause):
            getattr(db, method)()
    assert sizes(db) == {}
    archives.fail(path, reply)
    assert getattr(db, method)().n_sources == (200 if server == "hsc" else N_ROWS)


def test_offline_mode_and_bad_options_refuse_before_any_request(db, irsa, monkeypatch):
    for options, cause in [
        ({"name": "sample"}, "kept for"),
        ({"region": (1, 2, 4, 3)}, "no region"),
        ({"region": ("0) OR (1=1", 2, 3, 4)}, "four numbers"),
        ({"rerun": "pdr2_dud.forced; --"}, "no rerun"),
    ]:
        with pytest.raises(AgndbError, match=cause):
            (db.ingest_hsc if "rerun" in options else db.ingest_swire)(**options)
    monkeypatch.setattr(session, "is_loopback", lambda _url: False)
    with pytest.raises(AgndbError, match="AGNDB_OFFLINE forbids asking IRSA"):
        db.ingest_swire()
    assert irsa.requests == []


def test_retry_after_is_obeyed_unless_it_is_too_long(db, irsa):
    irsa.fail("/async", Reply(status=429, headers={"Retry-After": "1"}))
    db.ingest_swire()
    assert irsa.requests[1].time - irsa.requests[0].time >= 1
    irsa.fail("/async", Reply(status=429, headers={"Retry-After": "86400"}))
    with pytest.raises(AgndbError, match="HTTP 429"):
        db.ingest_swire()


def test_vizier_gives_more_than_its_default_fifty_rows_through_the_command(db, vizier, cli):
    rows = pl.DataFrame({"n": range(xmm_servs.N_PUBLISHED)}).select(
        XID="n", RA1deg=35.0, DE1deg=-4.0, z1sp=-99.0
    )
    vizier.vizier_tables["J/MNRAS/478/2132/tablea"] = rows
    assert (
        cli("ingest", "xmm-servs").stdout
        == "xmm_servs: 5,242 sources, 5,242 with a position, 0 with a redshift\n"
    )
    assert db.sql("select origin from catalogs").item() == "VizieR J/MNRAS/478/2132/tablea"


@pytest.mark.parametrize(("is_marked", "cause"), [(True, "cut its reply short"), (False, "299 rows of 300")])
def test_a_table_that_vizier_truncates_does_not_replace_the_whole_one(db, vizier, is_marked, cause):
    db.ingest_sdss_quasars()
    vizier.row_limit, vizier.marks_overflow = N_ROWS - 1, is_marked
    with pytest.raises(AgndbError, match=cause):
        db.ingest_sdss_quasars()
    assert sizes(db) == {"dr16q": N_ROWS}


@pytest.mark.parametrize(
    ("recording", "end", "cause"),
    [
        ("vizier_error.xml", None, "reports an error"),
        ("vizier_overflow.xml", None, "cut its reply short"),
        ("vizier_kang2010.xml", None, "50 rows of 5,242"),
        ("vizier_kang2010.xml", 15_000, "cut short or damaged"),
    ],
)
def test_viziers_recorded_replies(db, archives, recording, end, cause):
    archives.fail("/viz-bin", Reply(shared_path(f"oracles/replies/{recording}").read_bytes()[:end]), times=3)
    with pytest.raises(AgndbError, match=cause):
        db.ingest_xmm_servs()


@pytest.mark.parametrize(
    ("page_rows", "row_limit", "is_marked"), [(100, 10**9, True), (1000, 70, True), (1000, 70, False)]
)
def test_tap_pages_until_every_row_has_come(db, irsa, monkeypatch, page_rows, row_limit, is_marked):
    monkeypatch.setattr(tap, "PAGE_ROWS", page_rows)
    irsa.row_limit, irsa.marks_overflow = row_limit, is_marked
    db.ingest_swire()
    assert column(db, "source_id", "sources", "swire") == [str(3 * n) for n in range(N_ROWS)]


def test_an_interrupted_tap_download_keeps_its_pages(db, irsa, tmp_path):
    irsa.row_limit = 100
    irsa.fail("TOP", Reply(status=503), after=2, times=3)
    with pytest.raises(AgndbError, match="keeps what it has downloaded"):
        db.ingest_swire()
    irsa.requests.clear()
    assert db.ingest_swire().n_sources == N_ROWS
    assert ["cntr > 597" in each.parameters["QUERY"] for each in irsa.asked("TOP")] == [True]
    assert list((tmp_path / "cache").rglob("*.parquet")) == []


def test_tap_refuses_missing_rows_an_empty_region_and_a_failed_query(db, irsa):
    assert db.ingest_swire(region=(359, 1, -5, -4)).n_sources == 2
    with pytest.raises(AgndbError, match="no rows there"):
        db.ingest_swire(region=(100, 101, 0, 1))
    irsa.fail("/results", lambda reply: Reply(reply.body.replace(b">300<", b">301<")))
    with pytest.raises(AgndbError, match="300 rows of 301"):
        db.ingest_swire()
    with pytest.raises(AgndbError, match=r"reports an error.*servsxmmi12"):
        db.ingest_servs()
    assert sizes(db) == {"swire": 2}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_tap_job_outlasts_a_bad_reply_about_its_state(db, irsa, monkeypatch, fault):
    monkeypatch.setattr(session, "SILENCE_TIMEOUT_SECONDS", 0.2 if fault == "silence" else 60)
    monkeypatch.setattr(session, "RETRY_WAITS_SECONDS", (0.0,) * 4)
    irsa.fail("/async/1", FAULTS[fault][0], after=9)
    assert db.ingest_swire().n_sources == N_ROWS
    assert (len(irsa.asked("COUNT")), irsa.asked("/sync"), irsa.jobs) == (1, [], {})


def test_a_tap_job_that_is_stopped_or_never_ends_is_named_and_removed(db, irsa, monkeypatch):
    irsa.fail("/executionduration", Reply(b"Forbidden", 403))
    with pytest.raises(AgndbError, match="IRSA stopped the query"):
        db.ingest_swire()
    monkeypatch.setattr(tap_jobs, "DEADLINE_SECONDS", 0.0)
    with pytest.raises(AgndbError, match="has not run the query"):
        db.ingest_swire()
    assert (sizes(db), irsa.jobs) == ({}, {})


def test_a_mirror_without_jobs_is_asked_directly(db, irsa):
    irsa.has_tap_jobs = False
    assert db.ingest_swire().n_sources == N_ROWS


def test_video_from_eso_is_ab_and_corrected_for_its_aperture(db, archives):
    kinds = {"MAG_APER_3": 19.1, "MAGERR_APER_3": 0.01, "MAG_AUTO": 18.9}
    columns = {
        f"{band}_{kind}": value for band in ("Z", "Y", "J", "H", "KS") for kind, value in kinds.items()
    }
    archives.add_table(
        "VIDEO_CAT_DR5", SKY.select(VIDEOID="n", RA2000="ra", DEC2000="dec", KS_CLASS_STAR=0.98, **columns)
    )
    db.ingest_video()
    assert column(db, AS_OBSERVED, catalog="video") == pytest.approx([100] * 5 * N_ROWS)


@pytest.mark.parametrize("rerun", ["pdr2_dud", "pdr3_wide"])
def test_hsc_runs_its_jobs_and_cleans_up(db, hsc, tmp_path, rerun):
    db.ingest_hsc(rerun=rerun)
    assert set(column(db, "source_id", "sources", "hsc")) == {
        str(37485121644815869 + n) for n in range(N_ROWS) if n % 3
    }
    assert column(db, "flux_ujy", catalog="hsc") == pytest.approx([ujy(21.4)] * 1000)
    assert (hsc.jobs, list((tmp_path / "cache").rglob("*.fits"))) == ({}, [])


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_broken_hsc_download_is_resumed_from_the_same_job(db, hsc, honours_ranges):
    hsc.honours_ranges = honours_ranges
    hsc.fail("/download", lambda reply: replace(reply, breaks_after=33_000), after=1)
    hsc.fail("/download", Reply(status=503), after=1, times=2)
    with pytest.raises(AgndbError, match="503"):
        db.ingest_hsc()
    hsc.requests.clear()
    assert db.ingest_hsc().n_sources == 200
    assert hsc.asked("/submit") == []
    assert [each.headers["Range"] for each in hsc.asked("/download")] == ["bytes=32768-"]


def test_hsc_refuses_a_truncated_failed_or_endless_job(db, hsc, monkeypatch):
    hsc.row_limit = 150
    with pytest.raises(AgndbError, match="150 rows of 200"):
        db.ingest_hsc()
    hsc.row_limit = 10**9
    hsc.fail("/status", Reply(b'{"status": "error", "error": "relation does not exist"}'))
    with pytest.raises(AgndbError, match="failed: relation does not exist"):
        db.ingest_hsc()
    monkeypatch.setattr(hsc_jobs, "DEADLINE_SECONDS", -1)
    with pytest.raises(AgndbError, match="is still waiting"):
        db.ingest_hsc()
    assert sizes(db) == {}


def test_hsc_credentials_reach_no_message_log_or_file(db, hsc, tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    db._progress, messages = True, []
    for status in (200, 406, 503):
        hsc.fail("/submit", lambda _, status=status: Reply(b"Bad: " + hsc.requests[-1].body, status), times=3)
        with pytest.raises(AgndbError, match="account_name") as refusal:
            db.ingest_hsc()
        messages += [repr(refusal.value), repr(refusal.value.__context__)]
        hsc.recover()
    db.ingest_hsc()
    files = [path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    everything = " ".join(
        [*messages, *files, caplog.text, *capsys.readouterr(), str(db.sql("from runs").rows())]
    )
    assert "s3cret" not in everything
    assert USER not in everything


def test_hsc_credentials_follow_no_redirection(db, hsc):
    hsc.fail("/submit", Reply(status=307, headers={"Location": f"{hsc.url}/elsewhere"}), times=3)
    with pytest.raises(AgndbError, match="Redirects"):
        db.ingest_hsc()
    assert hsc.asked("/elsewhere") == []


def test_hsc_asks_for_a_missing_password_only_at_a_terminal(db, hsc, monkeypatch):
    monkeypatch.setenv("HSC_SSP_CAS_PASSWORD", "wrong")
    with pytest.raises(AgndbError, match="Check your user name and password"):
        db.ingest_hsc()
    assert len(hsc.requests) == 1  # Retries could lock the account.
    monkeypatch.delenv("HSC_SSP_CAS_PASSWORD")
    with pytest.raises(AgndbError, match="Set HSC_SSP_CAS_USERNAME and HSC_SSP_CAS_PASSWORD"):
        db.ingest_hsc()
    monkeypatch.setattr(hsc_account.sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(hsc_account.getpass, "getpass", lambda _prompt: PASSWORD)
    assert db.ingest_hsc().n_sources == 200


def test_cutouts_go_to_their_sources_and_are_fetched_once(db, archives, monkeypatch):
    db.ingest_table(pl.DataFrame({"id": ["a", "north", "b"], "ra": [1.0, 2, 3], "dec": [-1.0, 1, -1]}), "t")
    monkeypatch.setattr(hsc_cutouts, "POSITIONS_PER_REQUEST", 2)
    archives.fail("/cutout", Reply(ERROR_PAGE), after=1, times=3)
    with pytest.raises(AgndbError, match="Back soon"):
        db.ingest_hsc_cutouts("t", size_arcsec=2)
    # Cut cleanly after the first image, a reply looks like one that covers less.
    archives.fail("/cutout", lambda reply: Reply(reply.body[: reply.body.index(b"arch-1/3-")]))
    assert str(db.ingest_hsc_cutouts("t", size_arcsec=2)).endswith(
        "1 positions fetched; 2 sources have an image"
    )
    assert db.ingest_hsc_cutouts("t", size_arcsec=2).n_fetched == 0
    images = db.sql("select source_id, band, pixels_ujy from source_cutouts order by 1, pixels_ujy")
    assert images[:, :2].rows() == [(name, f"hsc_{band}") for name in "ab" for band in "gri"]
    expected = np.array([1, 101, 201, 3, 103, 203])[:, None, None] * np.full((12, 12), ujy(27))
    np.testing.assert_allclose(images["pixels_ujy"].to_list(), expected, rtol=1e-6)


def test_spectra_by_plate_mjd_and_fibre(db, sdss, cli):
    done = cli("ingest", "sdss-spectra", "750-52235-499", "4000-55000-1")
    assert (done.returncode, done.stdout) == (1, "Spectra: 1 new, 1 files skipped\n")
    assert "4000-55000-0001: SDSS DR17 has no such spectrum" in done.stderr
    assert sdss.asked("/redux/v5_13_2/spectra/full/4000/spec-4000-55000-0001.fits")
    assert db.sql("select spectrum_id from spectra").item() == SPECTRUM


def test_a_catalogues_spectrum_is_resumed_and_then_not_fetched_again(db, sdss, tmp_path):
    rows = {"id": [1, 2], "ra": 0.0, "dec": 0.0, "plate": [750, None], "mjd": 52235, "fiber": 499}
    db.ingest_table(pl.DataFrame(rows), "list")
    sdss.fail("/spec-", Reply(ERROR_PAGE))
    sdss.fail("/spec-", lambda reply: replace(reply, breaks_after=70_000))
    assert db.ingest_sdss_spectra("list", folder=tmp_path / "kept").n_new == 1
    assert [path.read_bytes() for path in (tmp_path / "kept").iterdir()] == list(sdss.files.values())
    assert db.ingest_sdss_spectra("list").n_unchanged == 1
    assert [each.headers.get("Range") for each in sdss.requests] == [None, None, "bytes=65536-"]


def test_a_dead_spectrum_server_ends_the_command_early(db, archives):
    archives.fail("/spec-", Reply(status=503), times=10_000)
    with pytest.raises(AgndbError, match="No usable reply from SAS"):
        db.ingest_sdss_spectra([f"750-52235-{fiber}" for fiber in range(1, 641)])
    assert len(archives.requests) < 100


def test_imaging_and_the_steady_early_stars_of_the_plate(db, sdss):
    db.ingest_sdss_spectra(SPECTRUM)
    assert str(db.ingest_sdss_imaging()) == "Imaging for 1 spectra; 3 stars on 1 plates"
    assert db.sql("select morphology, mw_ebv from spectrum_inputs").row(0) == (
        "resolved",
        pytest.approx(0.86 * 0.05),
    )
    assert db.sql("select distinct psf_mag, cmodel_mag from spectrum_magnitudes").rows() == [(19.25, 19.0)]
    # The first star is 0.09 off, and has a ninth of the weight.
    assert db.sql("select offset_mag from plate_offsets where band = 'sdss_r'").item() == pytest.approx(
        0.01, abs=1e-4
    )
    db.ingest_sdss_imaging()
    assert len(sdss.asked("x_results")) == 1


def test_skyserver_replies_that_are_not_the_whole_answer_are_refused(db, sdss):
    db.ingest_sdss_spectra(SPECTRUM)
    for fault, cause in [
        (Reply(ERROR_PAGE), "Back soon"),
        (Reply(b"error_message\nERROR: Maximum 60 queries allowed per minute."), "60 queries"),
        (
            Reply(b"#Table1\nra,dec,objid\n0.05,14.9,1237652943176138868\n"),
            "not the columns that were asked for",
        ),
        (lambda reply: Reply(reply.body[:-30]), "cut short"),
        (lambda reply: Reply(b"\n".join(reply.body.splitlines()[:-1])), "cut short"),
    ]:
        sdss.fail("x_results", fault, times=3)
        with pytest.raises(AgndbError, match=cause):
            db.ingest_sdss_imaging()
    assert db.sql("from plate_stars").is_empty()


def test_skyserver_is_asked_no_faster_than_it_allows(sdss, monkeypatch):
    monkeypatch.setattr(skyserver, "SECONDS_BETWEEN_QUERIES", 0.3)
    archive, started = skyserver.connect(progress=False), time.monotonic()
    tables = [sdss_imaging.fetch(archive, [plate]) for plate in (750, 751, 752)]
    assert sdss.requests[-1].time - started >= 0.6
    assert [sdss_imaging.imaging(table).spectrum_imaging.height for table in tables] == [6, 0, 0]
