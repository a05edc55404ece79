"""One small catalogue, saved in every way that people and programs save it."""

import gzip
import io

import numpy as np
import polars as pl
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import Table
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agndb import AgndbError
from agndb.ingest.tables import described, read_table
from agndb.ingest.tables import table as table_module
from agndb.warehouse import extras

from support.archives import votable
from support.shared import shared_path
from support.tables import CLEAN_CSV, column, ingest_text, stored, ujy, write

pytestmark = pytest.mark.usefixtures("empty_warehouse")

HEADER, *ROWS = CLEAN_CSV.splitlines()
EXPECTED = [
    ("007", 34.25, -4.5, 1.25, "hsc_g", "detected", 10.0, 0.46052),
    ("007", 34.25, -4.5, 1.25, "irac_1", "detected", 100.0, 1.8421),
    ("A12", 35.5, -5.125, 0.75, "hsc_g", "detected", 1.0, 0.092103),
    ("A12", 35.5, -5.125, 0.75, "irac_1", "not_observed", None, None),
    ("B3", 36.75, -4.25, 2.5, "hsc_g", "detected", 3.6308, 0.26753),
    ("B3", 36.75, -4.25, 2.5, "irac_1", "detected", 28.84, 1.0625),
]
TEXT_VARIANTS = {
    "clean": CLEAN_CSV,
    "semicolons": CLEAN_CSV.replace(",", ";"),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "bars": CLEAN_CSV.replace(",", "|"),
    "spaces": CLEAN_CSV.replace(",,", ",--,--").replace(",", "   "),
    "padded": CLEAN_CSV.replace(",", " , "),
    "decimal commas": CLEAN_CSV.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN_CSV,
    "crlf": CLEAN_CSV.replace("\n", "\r\n"),
    "blank rows": CLEAN_CSV.replace("\n", "\n\n") + ",,,,,,,\n",
    "title": "My AGN, second try\n\n" + CLEAN_CSV,
    "commented header": "# made by a pipeline\n# " + CLEAN_CSV,
    "row of units": "\n".join([HEADER, ",deg,deg,,mag,mag,mag,mag", *ROWS]),
    "quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in (HEADER, *ROWS)),
    "typographic minus": CLEAN_CSV.replace("-", "−"),
    "other spellings": "\n".join(["ID,RAJ2000,DEJ2000,Redshift,HSC-g,e_HSC-g, IRAC_1 ,IRAC_1_ERR", *ROWS]),
    "magerr": "\n".join(["id,RAdeg,DEdeg,z,hsc_g_mag,hsc_g_magerr,mag_irac_1,magerr_irac_1", *ROWS]),
}
ASTROPY_FORMATS = ["ascii.ecsv", "fits", "votable", "ascii.ipac", "ascii.mrt"]


def clean_table():
    frame = pl.read_csv(io.StringIO(CLEAN_CSV))
    numbers = {name: np.ma.masked_invalid(frame[name].to_numpy()) for name in frame.columns[1:]}
    return Table({"id": frame["id"].to_list(), **numbers})


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
def test_text_as_people_save_it_gives_the_clean_result(db, variant):
    ingest_text(db, TEXT_VARIANTS[variant])
    assert stored(db) == EXPECTED


@pytest.mark.parametrize("format_name", ASTROPY_FORMATS)
@pytest.mark.parametrize("suffix", [".dat", ".dat.gz"])
def test_each_format_is_told_by_its_contents(db, tmp_path, format_name, suffix):
    clean_table().write(tmp_path / "plain", format=format_name)
    content = (tmp_path / "plain").read_bytes() + b"\n \n" * format_name.startswith("ascii")
    db.ingest_table(
        write(db, gzip.compress(content) if "gz" in suffix else content, f"t{suffix}"), "t", dereddened=True
    )
    assert stored(db) == EXPECTED


def test_parquet_and_tables_in_memory(db, tmp_path):
    frame = pl.read_csv(io.StringIO(CLEAN_CSV))
    frame.write_parquet(tmp_path / "t.parquet")
    for table in (tmp_path / "t.parquet", frame, frame.lazy(), clean_table()):
        db.ingest_table(table, "t", dereddened=True)
        assert stored(db) == EXPECTED


@pytest.mark.parametrize("format_name", ["ascii.ecsv", "fits", "votable", "ascii.ipac"])
def test_a_files_own_units_are_used(db, tmp_path, format_name):
    columns = {
        "id": ["a"],
        "ra": [0.5] * units.rad,
        "dec": [-0.25] * units.rad,
        "hsc_g": [0.01] * units.mJy,
        "hsc_g_err": [500.0] * units.nJy,
    }
    Table(columns).write(tmp_path / "t", format=format_name)
    db.ingest_table(tmp_path / "t", "t", dereddened=True)
    assert stored(db) == [("a", 28.648, -14.324, None, "hsc_g", "detected", 10.0, 0.5)]


@pytest.mark.parametrize("format_name", ["fits", "votable", "parquet", "ascii.csv"])
def test_a_file_cut_short_is_refused_and_the_old_catalogue_stays(db, tmp_path, format_name):
    ingest_text(db, CLEAN_CSV)
    table = Table(
        {"id": np.arange(3000), "ra": np.full(3000, 1.5), "dec": np.zeros(3000), "z": np.ones(3000)}
    )
    if format_name == "parquet":
        pl.DataFrame(dict(table)).write_parquet(tmp_path / "whole")
    else:
        table.write(tmp_path / "whole", format=format_name)
    content = (tmp_path / "whole").read_bytes()
    end = content.index(b",", len(content) // 2) if format_name == "ascii.csv" else len(content) // 2
    with pytest.raises(AgndbError, match=r"cut\.dat.*cut short"):
        db.ingest_table(write(db, content[:end], "cut.dat"), "t", columns={"id": "#"})
    assert stored(db) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04rest", "spreadsheet"),
        (b"<!DOCTYPE html><html>Sign in</html>", "web page"),
        (CLEAN_CSV.replace("B3", "Bé").encode("latin-1"), "not UTF-8"),
        (CLEAN_CSV.encode("utf-16"), "not UTF-8"),
        (b"1 2.5 3.5\n2 4.5 5.5\n", "no line of column names.*ReadMe"),
        (b'"id","ra","dec"\n"1","a",2.5,-1\n"2","b",12,3\n', "each of its 4 columns"),  # R's row names.
        (gzip.compress(CLEAN_CSV.encode(), mtime=0), "does not end in .gz"),
        (CLEAN_CSV.replace("22.5", "about 22").encode(), "'about 22' in column 'hsc_g' is not a number"),
    ],
)
def test_what_is_no_table_gets_its_cause_and_leaves_no_warehouse(db, content, cause):
    db.path.unlink()
    with pytest.raises(AgndbError, match=cause):
        ingest_text(db, content)
    assert not db.path.exists()


def test_a_real_cds_table_is_read_through_its_readme(db):
    path = shared_path("data/xmm-servs/table3.dat")
    assert db.ingest_table(path, "t", mapping={"bands": {}}).n_with_redshift == 2421


def test_a_cds_table_is_counted_against_its_readme(db):
    rule = "-" * 80
    lines = ["t.dat  5  3  Sources", "Byte-by-byte Description of file: t.dat", rule]
    lines += [
        "Bytes Format Units Label Explanations",
        rule,
        "1- 1 A1 --- ID Name",
        "3- 5 F3.1 --- z Redshift",
    ]
    write(db, "\n".join([*lines, rule, ""]), "ReadMe")
    assert db.ingest_table(write(db, "a 0.1\nb 0.2\nc 0.3\n", "t.dat"), "t").n_with_redshift == 3
    with pytest.raises(AgndbError, match="2 rows, but its ReadMe says 3"):
        db.ingest_table(write(db, "a 0.1\nb 0.2\n", "t.dat"), "t")


def test_a_saved_reply_that_overflowed_is_refused(db):
    status = b'<INFO name="QUERY_STATUS" value="OVERFLOW"/></RESOURCE>'
    reply = votable(pl.DataFrame({"id": [1]})).replace(b"</RESOURCE>", status)
    with pytest.raises(AgndbError, match="cut short at the archive's row limit"):
        db.ingest_table(write(db, reply, "reply.xml"), "t")


def test_columns_that_repeat_or_differ_by_case_are_all_kept(db):
    ingest_text(db, "id,ra,dec,imag,iMAG,note,note\na,1,2,19.5,-24.5,x,y\n")
    assert db.sql("from extra_t").rows(named=True) == [
        {"source_id": "a", "imag": 19.5, "iMAG_2": -24.5, "note": "x", "note_2": "y"}
    ]


def test_zero_beside_a_true_isnull_is_not_observed(db, tmp_path):
    columns = {
        "id": [1, 2],
        "ra": [1.0, 2.0],
        "dec": [0.0, 0.0],
        "hsc_g": [0.0, 0.0],
        "hsc_g_err": [0.5, 0.5],
    }
    Table(columns | {"hsc_g_isnull": [True, False]}).write(tmp_path / "t.fits")
    db.ingest_table(tmp_path / "t.fits", "t", unit="uJy")
    assert column(db, "status") == ["not_observed", "detected"]


def test_tables_past_a_limit_are_refused(db, tmp_path, monkeypatch):
    with pytest.raises(AgndbError, match="10,001 columns; the limit is 10,000"):
        db.ingest_table(pl.DataFrame({f"c{index}": [1] for index in range(10_001)}), "t")
    monkeypatch.setattr(table_module, "MAX_ROWS", 2)
    clean_table().write(tmp_path / "t.fits")
    with pytest.raises(AgndbError, match="more than the limit of 2 rows"):
        db.ingest_table(tmp_path / "t.fits", "t")
    clean_table().write(tmp_path / "t.ecsv")
    monkeypatch.setattr(described, "MAX_BYTES", 100)
    with pytest.raises(AgndbError, match="the limit for its format"):
        db.ingest_table(tmp_path / "t.ecsv", "t")


def test_the_result_does_not_depend_on_the_size_of_batches(db, monkeypatch):
    magnitudes = np.linspace(18, 25, 50)
    frame = pl.DataFrame(
        {"ra": np.arange(50.0), "dec": 0.0, "hsc_g": magnitudes, "hsc_g_err": 0.1, "other": 5}
    )
    monkeypatch.setattr(table_module, "_BATCH_CELLS", 8 * 7)
    db.ingest_table(frame, "t", dereddened=True, columns={"id": "#"})
    assert column(db, "source_id", "sources") == [str(row) for row in range(1, 51)]
    assert column(db, "flux_ujy") == pytest.approx(ujy(magnitudes))
    assert db.sql("select sum(other)::integer from extra_t").item() == 250
    with pytest.raises(AgndbError, match="the id '3' more than once"):
        db.ingest_table(frame.with_columns(id=pl.Series([*range(49), 3])), "t")


@given(
    values=st.lists(st.floats(-1e6, 1e6, allow_subnormal=False), min_size=2, max_size=20),
    separator=st.sampled_from([",", ";", "\t", "|", " "]),
    ending=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "A title\n", "# a comment, with a comma\n"]),
)
def test_numbers_survive_any_separator(tmp_path_factory, values, separator, ending, title):
    lines = [("id", "first", "second"), *((f"s{i}", repr(value), "1.5") for i, value in enumerate(values))]
    path = tmp_path_factory.mktemp("text") / "t.txt"
    path.write_bytes((title + ending.join(map(separator.join, lines))).encode())
    assert read_table(path)["first"].to_list() == values


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    ids=st.lists(
        st.integers(0, 2**70).map(str) | st.from_regex(r"[0-9A-Za-z'=<>+.é]{1,12}", fullmatch=True),
        min_size=1,
        max_size=8,
        unique=True,
    )
)
def test_any_ids_come_through_unchanged(db, ids):
    ingest_text(db, "id,ra,dec\n" + "".join(f"{each},1.5,2.5\n" for each in ids))
    assert column(db, "source_id", "sources") == ids


def test_scaled_integers_of_a_fits_table_are_read_as_astropy_reads_them(tmp_path):
    columns = [fits.Column("id", "K", array=[1, 2, 3]), fits.Column("snr", "I", array=[15, -1, 35], null=-1)]
    hdu = fits.BinTableHDU.from_columns([*columns, fits.Column("ra", "D", array=[35.0, 36, 37])])
    hdu.header.update(TSCAL2=0.1, TZERO2=100)
    hdu.writeto(tmp_path / "t.fits")
    assert read_table(tmp_path / "t.fits").rows() == [(1, 101.5, 35), (2, None, 36), (3, 103.5, 37)]


def test_blanks_and_dashes_in_an_ascii_fits_table_are_no_zeros(db, tmp_path):
    columns = [
        fits.Column("id", "A2", array=["a", "b", "c"]),
        fits.Column("z", "F4.2", array=[1.11, 2.22, 3.33]),
    ]
    fits.TableHDU.from_columns(columns).writeto(tmp_path / "t.fits")
    content = (tmp_path / "t.fits").read_bytes().replace(b"1.11", b"    ").replace(b"2.22", b" ---")
    assert read_table(write(db, content, "u.fits"))["z"].to_list() == [None, None, 3.33]


def test_dashes_in_a_machine_readable_table_are_missing_values(db, tmp_path):
    clean_table().write(tmp_path / "t.mrt", format="ascii.mrt")
    ingest_text(db, (tmp_path / "t.mrt").read_text().replace("0.75", " ---"))
    assert column(db, "z", "sources") == [1.25, None, 2.5]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_ditto_marks_swallow_no_row(db, separator):
    text = 'id,z,ref\nA,1,Chen\nB,2,"\nC,3,"\nD,4,Ni\n'.replace(",", separator)
    assert ingest_text(db, text).n_sources == 4
    with pytest.raises(AgndbError, match="would swallow the row"):
        ingest_text(db, text.replace("Chen", '"Chen"'))


@pytest.mark.parametrize("separator", [",", " "])
def test_totals_and_comments_among_the_rows_are_left_out_and_counted(db, separator):
    summary = ingest_text(db, "id,z\na,1\n#b,2\nc,3\nMean,2\nTotal:,4\n".replace(",", separator))
    assert column(db, "source_id", "sources") == ["a", "c"]
    assert [note.split()[:4] for note in summary.notes[:2]] == [
        ["Left", "out", "1", "lines"],
        ["Left", "out", "2", "rows"],
    ]


def test_a_wide_table_keeps_every_column_and_can_be_ingested_again(db, monkeypatch):
    monkeypatch.setattr(extras, "_MOST_COMMENTS_TIMES_COLUMNS", 100)
    frame = pl.DataFrame({"id": ["a"]} | {f"c{index}": [index] for index in range(50)})
    for _ in range(2):
        db.ingest_table(frame, "t")
        assert db.sql("from extra_t").row(0) == ("a", *range(50))


def test_a_source_extractor_catalogue(db):
    ingest_text(
        db,
        "#   1 NUMBER  Running number\n#   2 ALPHA_J2000  RA  [deg]\n"
        "#   3 DELTA_J2000  Dec  [deg]\n  7 35.5 -4.5\n",
    )
    assert db.sql("select source_id, ra, dec from sources").rows() == [("7", 35.5, -4.5)]


def test_a_table_without_numbers_has_its_header_first(db):
    assert read_table(write(db, "id,class\na,QSO\nb,Sy2\n")).rows() == [("a", "QSO"), ("b", "Sy2")]


@pytest.mark.parametrize("name", ["a[1].fits", "a(b)", "J0012+34", "$HOME.fits"])
def test_a_fits_files_name_is_no_instruction(db, tmp_path, name):
    Table({"id": ["a"], "z": [0.5]}).write(tmp_path / name, format="fits")
    assert db.ingest_table(tmp_path / name, "t").n_with_redshift == 1
