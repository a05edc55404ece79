"""Files as surveys and people write them."""

import gzip

import numpy as np
import polars as pl
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import Table

from agndb import AgndbError
from agndb.ingest.spectra.files import read_spectra
from agndb.ingest.spectra.options import ReadOptions
from agndb.jobs.spectra import ingest
from agndb.jobs.spectra.reading import ReadingWork

from support.spectra import WAVELENGTH_AA, mixture, name_of, rows_by_name, spec_file, write_spec

FLUX = np.linspace(10, 20, len(WAVELENGTH_AA)).astype("f4")
ROWS = [(4000.0, 1.5, 0.5), (5000.0, 2.5, 0.25), (6000.0, -0.5, 1.0)]


def read(path, **options):
    [spectrum] = read_spectra(path, ReadOptions(**options))
    return spectrum


def write_text(path, header="wavelength,flux,error", row="{},{},{}", rows=ROWS):
    path.write_text("\n".join([header, *(row.format(*each) for each in rows)]) + "\n", encoding="utf-8")
    return path


@pytest.mark.parametrize("form", ["upper-case", "unnamed", "exposures", "gzipped"])
def test_forms_of_a_spec_file(tmp_path, form):
    file, path = spec_file(FLUX, fiber=7), tmp_path / "any.fits"
    if form == "upper-case":
        for name in file[1].columns.names:
            file[1].columns.change_name(name, name.upper())
    if form == "unnamed":
        del file[1].header["EXTNAME"], file[2].header["EXTNAME"]
    if form == "exposures":
        file.extend(spec_file(2 * FLUX)[1] for _ in range(3))
    file.writeto(path)
    if form == "gzipped":
        (path := tmp_path / "any.fits.gz").write_bytes(gzip.compress((tmp_path / "any.fits").read_bytes()))
    spectrum = read(path)
    assert (spectrum.spectrum_id, spectrum.z) == (name_of(7), 0.2)
    np.testing.assert_array_equal(spectrum.flux, FLUX)
    np.testing.assert_allclose(spectrum.wavelength_aa, WAVELENGTH_AA, rtol=1e-12)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    whole = write_spec(tmp_path, FLUX).read_bytes()
    cut = tmp_path / "cut.fits"
    for length in [*range(0, len(whole) - 2880, 1440), 5, 3000]:
        cut.write_bytes(whole[:length])
        with pytest.raises(AgndbError, match=r"cut short|not a FITS"):
            read(cut)


def test_bad_files_are_named_and_the_good_ones_kept(cli, db, tmp_path):
    (folder := tmp_path / "in").mkdir()
    good = write_spec(folder, FLUX)
    (folder / "cut.fits").write_bytes(good.read_bytes()[:20_000])
    (folder / "page.fits").write_text("<html>Not found</html>")
    result = cli("ingest", "spectra", folder)
    assert result.returncode == 1
    assert "cut.fits: it is cut short" in result.stderr
    assert "page.fits: it is not a FITS file" in result.stderr
    assert "Traceback" not in result.stderr
    assert rows_by_name(db, "spectra").keys() == {name_of(1)}


def test_nothing_but_bad_input_makes_no_warehouse(db, tmp_path):
    with pytest.raises(AgndbError, match=r"a\.csv: it has no column named flux"):
        db.ingest_spectra(write_text(tmp_path / "a.csv", "wavelength,model,error"))
    assert not db.path.exists()


@pytest.mark.parametrize(
    ("header", "row", "rows"),
    [
        ("wavelength,flux,error", "{},{},{}", ROWS[::-1]),
        ("\ufeffMy spectrum\n\nWave;Flux;Flux_Err", "{};{};{}\r", ROWS),
        ("# lambda flam sigma", "{} {} {}", ROWS),
        ("", "{} {} {}", ROWS),
        ("wavelength (nm),flux,ivar", "{},{},{}", [(w / 10, f, e**-2) for w, f, e in ROWS]),
        ("loglam,flux,variance", "{},{},{}", [(np.log10(w), f, e**2) for w, f, e in ROWS]),
        ("wavelength,flux,error", "{},{}e-17,{}e-17", ROWS),
    ],
)
def test_forms_of_a_plain_table(tmp_path, header, row, rows):
    spectrum = read(write_text(tmp_path / "a.txt", header, row, rows))
    np.testing.assert_allclose(
        np.column_stack([spectrum.wavelength_aa, spectrum.flux, spectrum.ivar**-0.5]), ROWS, rtol=1e-6
    )


def test_missing_values_and_masks_in_a_plain_table(tmp_path):
    rows = [
        "4000,1,1,0",
        "4001,nan,1,0",
        "4002,,1,0",
        "4003,-99,1,0",
        "4004,1,0,0",
        "4005,1,--,0",
        "4006,1,1,4",
    ]
    spectrum = read(write_text(tmp_path / "a.csv", "wave,flux,err,mask", "{}", [[row] for row in rows]))
    assert spectrum.ivar.tolist() == [1, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("wavelength,flux,error", [(0.4, 1, 1), (0.5, 1, 1)], "--wavelength-unit"),
        ("wavelength,flux,error", [(4000, 1e-28, 1e-29), (5000, 1e-28, 1e-29)], "--flux-unit"),
        ("wavelength,flux,error", [(4000, 1, 1), (4000, 1, 1)], "distinct"),
        ("wavelength,flux,error", [(4000, 1, 0), (5000, 1, 0)], "has no errors"),
        ("wavelength,flux,error", [(4000 + n, 1, 1) for n in range(100_001)], "limits are 2 and 100,000"),
        ("wavelength,flux [kg],error", ROWS, "cannot be converted"),
    ],
    ids=["microns", "per hertz", "repeated", "no errors", "too long", "no flux"],
)
def test_a_plain_table_that_cannot_be_right_is_refused(tmp_path, header, rows, cause):
    with pytest.raises(AgndbError, match=cause):
        read(write_text(tmp_path / "a.csv", header, rows=rows))


def test_one_spectrum_in_any_format_and_unit_gives_one_fit(db, tmp_path):
    flux = mixture(0.4).flux(0.2) * units.Unit("1e-17 erg / (s cm2 Angstrom)")
    wavelength = WAVELENGTH_AA * units.Angstrom
    jansky = flux.to("uJy", units.spectral_density(wavelength))
    write_spec(tmp_path, flux.value)
    Table({"wave": wavelength.to("um"), "flux": jansky, "err": jansky / 9, "z": [0.2] * len(flux)}).write(
        tmp_path / "b.ecsv"
    )
    Table({"WAVE": wavelength, "FLUX": flux, "ERR": flux / 9}, meta={"REDSHIFT": 0.2}).write(
        tmp_path / "c.fits"
    )
    unitless = {"wave": WAVELENGTH_AA, "flux": flux.value * 1e4, "err": flux.value * 1e3, "z": 0.2}
    pl.DataFrame(unitless).write_csv(tmp_path / "=it's <b>.csv")
    summary = db.ingest_spectra(tmp_path, mw_ebv=0)
    db.fit_spectra("paper", templates="builtin")
    rows = rows_by_name(db, "decompositions where method = 'paper'")
    assert [row["host_fraction"] for row in rows.values()] == pytest.approx([0.4] * 4, abs=1e-6)
    expected = rows[name_of(1)]["fiber_abs_g_agn"]
    assert [rows[name]["fiber_abs_g_agn"] for name in "bc"] == pytest.approx([expected] * 2, abs=1e-4)
    assert rows["=it's <b>"]["fiber_abs_g_agn"] is None
    assert any("No flux unit for 1 spectrum" in note for note in summary.notes)


def test_a_spectrum_that_ends_early_has_no_magnitude_there_and_no_fit(db, tmp_path):
    rows = [(each, 10, 1) for each in range(3800, 5700)]
    db.ingest_spectra(write_text(tmp_path / "a.csv", rows=rows), z=0.2, flux_unit="uJy")
    [row] = db.sql("from spectrum_selection").to_dicts()
    assert row["spectro_g"] == pytest.approx(21.4, abs=1e-3)
    assert (row["spectro_r"], row["snr_i"], row["excluded_as"]) == (None, None, "short_coverage")
    assert (row["mw_ebv"], row["mw_ebv_origin"]) == (None, "unknown")


def test_ingesting_again_keeps_or_replaces(db, tmp_path):
    paths = [write_spec(tmp_path, FLUX, fiber=fiber, PSFMAG=np.full(5, 18.0)) for fiber in (1, 2)]
    db.ingest_spectra(paths)
    write_spec(tmp_path, 2 * FLUX, fiber=1)
    summary = db.ingest_spectra(paths)
    assert (summary.n_new, summary.n_replaced, summary.n_unchanged) == (0, 1, 1)
    np.testing.assert_array_equal(db.spectrum(name_of(1))["flux"], 2 * FLUX)
    assert db.sql("select count(*) from stored_pixels").item() == 2 * len(FLUX)
    assert db.sql("select spectrum_id, count(*) from imaging_magnitudes group by all").rows() == [
        (name_of(2), 5)
    ]


def test_another_file_of_the_same_name_displaces_nothing_unasked(db, tmp_path):
    (tmp_path / "other").mkdir()
    first, second = write_text(tmp_path / "a.csv"), write_text(tmp_path / "other/a.csv", rows=ROWS[:2])
    assert list(db.ingest_spectra([first, second]).skipped) == [second]
    with pytest.raises(AgndbError, match="--replace"):
        db.ingest_spectra(second)
    assert db.spectrum("a").height == 3
    db.ingest_spectra(second, replace=True)
    assert db.spectrum("a").height == 2


def test_workers_store_the_same(db, tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "_BYTES_PER_TASK", 1)
    monkeypatch.setattr(ingest, "_BYTES_PER_WORKER", 1)
    db.ingest_spectra([write_spec(tmp_path, FLUX + fiber, fiber=fiber) for fiber in range(6)], workers=2)
    first_fluxes = "select flux from spectrum_pixels where pixel = 0 order by spectrum_id"
    assert db.sql(first_fluxes).to_series().to_list() == [10, 11, 12, 13, 14, 15]
    assert db.sql("select fiber from spectra order by first_pixel_id").to_series().to_list() == list(range(6))


def test_the_users_redshifts_override_and_outlast_the_files(db, tmp_path):
    def redshifts():
        return db.sql("select z, z_origin from spectrum_inputs order by fiber").rows()

    paths = [write_spec(tmp_path, FLUX, fiber=fiber) for fiber in (1, 2)]
    table = tmp_path / "z.csv"
    table.write_text("Plate;MJD;FiberID;Redshift\n1234;55555;1;0,31\n1234;55555;2;-99\n9;9;9;0,5\n")
    summary = db.ingest_spectra(tmp_path, redshifts=table)
    assert (summary.n_overridden, summary.skipped) == (1, {})
    db.ingest_spectra(paths)
    assert redshifts() == [(0.31, "user"), (0.2, "file")]
    db.ingest_spectra(redshifts=pl.DataFrame({"spectrum_id": [name_of(1)], "mw_ebv": [0.5]}))
    assert db.sql("select z, mw_ebv, mw_ebv_origin from spectrum_inputs where fiber = 1").row(0) == (
        0.31,
        0.5,
        "user",
    )
    db.ingest_spectra(paths[0], z=0.4)
    assert redshifts()[0] == (0.4, "user")


def test_an_option_for_a_folder_fills_gaps_and_replaces_nothing(db, tmp_path):
    write_spec(tmp_path, FLUX)
    write_text(tmp_path / "a.csv")
    write_text(tmp_path / "b.csv", "wavelength,flux [1e-16 erg/s/cm2/A],error")
    db.ingest_spectra(tmp_path)
    db.ingest_spectra(tmp_path / "b.csv", z=0.1)
    summary = db.ingest_spectra(tmp_path, z=0.3, flux_unit="1e-17 erg/s/cm2/A")
    assert db.sql("select z from spectrum_inputs order by spectrum_id")["z"].to_list() == [0.2, 0.3, 0.1]
    assert [db.spectrum(name)["flux"][0] for name in "ab"] == [1.5, 15]
    assert any("own redshift for 1 spectrum" in note for note in summary.notes)
    assert str(db.ingest_spectra(tmp_path, z=0.35)) == "Spectra: 0 new, 1 updated, 2 unchanged"


def test_a_file_keeps_its_options_until_it_holds_other_data(db, tmp_path):
    path = write_text(tmp_path / "a.csv")
    db.ingest_spectra(path, z=0.3, flux_unit="uJy", air=True, resolution=1000, mw_ebv=0.1)
    query = "select * exclude (run_id, origin) from spectra"
    first = db.sql(query)
    (tmp_path / "moved").mkdir()
    assert db.ingest_spectra(path).n_unchanged == 1
    path = path.rename(tmp_path / "moved/a.csv")
    assert db.ingest_spectra(path).n_unchanged == 1
    assert db.sql(query).equals(first)
    db.ingest_spectra(write_text(path, rows=ROWS[:2]))
    assert db.sql(query)["z"][0] is None
    db.ingest_spectra(path, z=0.3)
    db.ingest_spectra(path, replace=True)
    assert db.sql(query)["z"][0] is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("spectrum_id,z\n1234-55555-0001,0.1\n1234-55555-0001,0.2\n", "1234-55555-0001 twice"),
        ("spectrum_id,z\n1234-55555-0001,30000\n", "must lie between"),
        ("spectrum_id,z,zspec\n1234-55555-0001,19.1,0.2\n", "each of z, zspec"),
        ("name,z\nx,0.1\n", "needs a column spectrum_id"),
        ("spectrum_id,z\nx,0.1\n", "No row of the redshift table"),
    ],
)
def test_a_bad_table_of_redshifts_is_refused(db, tmp_path, text, cause):
    db.ingest_spectra(write_spec(tmp_path, FLUX))
    (tmp_path / "z.csv").write_text(text)
    with pytest.raises(AgndbError, match=cause):
        db.ingest_spectra(redshifts=tmp_path / "z.csv")
    assert db.sql("from spectrum_overrides").is_empty()


def test_extinction_is_the_surveys_before_the_coarse_maps_and_never_the_plates(db, tmp_path):
    write_spec(tmp_path, FLUX, fiber=1, EXTINCTION=0.1 * np.array([5.155, 3.793, 2.751, 2.086, 1.479]))
    write_spec(tmp_path, FLUX, fiber=2, EXTINCTION=0.1 * np.array([4.239, 3.303, 2.285, 1.698, 1.263]))
    fits.setval(write_spec(tmp_path, FLUX, fiber=3), "REDDEN03", value=5.0)
    db.ingest_spectra(tmp_path)
    query = "select mw_ebv, mw_ebv_origin from spectrum_inputs order by fiber"
    ebv, origins = db.sql(query)
    assert origins.to_list() == ["survey", "survey", "sfd_coarse"]
    assert ebv.to_list() == [pytest.approx(0.086), pytest.approx(0.086), pytest.approx(0.017, abs=0.005)]
    db.sql("insert into spectrum_imaging select spectrum_id, 'archive', 1, null, 0.03, 'survey' from spectra")
    assert db.sql(query)["mw_ebv"].to_list() == pytest.approx([0.086, 0.086, 0.03])


def test_an_interrupted_ingest_keeps_what_it_read_and_says_so(db, tmp_path, monkeypatch):
    read_files = ReadingWork.run

    def read_only_the_first(work, paths):
        if paths != files[:1]:
            raise KeyboardInterrupt
        return read_files(work, paths)

    files = [write_spec(tmp_path, FLUX, fiber=fiber) for fiber in (1, 2)]
    with monkeypatch.context() as patch:
        patch.setattr(ingest, "_BYTES_PER_TASK", 1)
        patch.setattr(ReadingWork, "run", read_only_the_first)
        with pytest.raises(KeyboardInterrupt):
            db.ingest_spectra(files)
    summary = db.ingest_spectra(files)
    assert (summary.n_unchanged, summary.n_new) == (1, 1)
    assert db.sql("select status from runs order by run_id")["status"].to_list() == [
        "interrupted",
        "finished",
    ]
