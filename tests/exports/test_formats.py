"""Every format, read back by another program than the one that wrote it."""

import contextlib
import csv
import json
import os
import subprocess
import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path

import fitsio
import numpy as np
import polars as pl
import pyarrow.parquet
import pytest
from astropy import units
from astropy.io import fits, votable
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st

import agndb
from agndb import AgndbError
from agndb.exports import reading
from agndb.exports.delimited import write_ecsv
from agndb.exports.described import Column, DescribedTable
from agndb.exports.fits import write_fits
from agndb.exports.votable import write_votable

SUFFIXES = (".csv", ".ecsv", ".fits", ".vot", ".parquet", ".tex", ".mrt")
ASTROPY_FORMATS = {".vot": "votable", ".mrt": "ascii.mrt", ".tex": "ascii.latex"}
AWKWARD = {
    "id": ["007", "#1", None],
    "objid": [1237663784734294017, None, -1],
    "huge": [9999999999999999999, 1, None],
    "flux": [1e-17, None, 0.1 + 0.2],
    "flag": [True, None, False],
}
SETUP = """
    create table awkward (id varchar, objid bigint, huge hugeint, flux double, flag boolean);
    insert into awkward select unnest($id), unnest($objid), unnest($huge), unnest($flux), unnest($flag)
"""


@pytest.fixture(scope="module")
def db(tmp_path_factory, _empty_warehouse_bytes):
    # A name that an export could have.
    (path := tmp_path_factory.mktemp("exports") / "warehouse.fits").write_bytes(_empty_warehouse_bytes)
    db = agndb.open(path, progress=False)
    db.sql(SETUP, AWKWARD)
    db.sql("comment on column awkward.flux is 'Flux <0.5 keV, 5% & more [erg/s/cm2]'")
    return db


def read(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", units.UnitsWarning)
        return Table.read(path, format=ASTROPY_FORMATS.get(path.suffix))


def columns_of(path):
    """NULL, which some formats keep as empty text, is None."""
    if path.suffix == ".parquet":
        return pl.read_parquet(path).to_dict(as_series=False)
    if path.suffix == ".csv":
        return pl.read_csv(path, schema_overrides={"id": pl.String}).to_dict(as_series=False)
    table = read(path)
    table.convert_bytestring_to_unicode()
    return {name: [None if cell == "" else cell for cell in table[name].tolist()] for name in table.colnames}


@pytest.mark.parametrize("suffix", [each for each in SUFFIXES if each != ".tex"])
def test_nulls_ids_and_tiny_numbers_come_back(db, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(reading, "ROWS_PER_BATCH", 2)
    path = tmp_path / f"a{suffix}"
    assert db.export("awkward", path) == 3
    found = columns_of(path)
    found["huge"] = [cell and int(cell) for cell in found["huge"]]
    assert found == AWKWARD


@pytest.mark.parametrize("suffix", [".ecsv", ".fits", ".vot", ".mrt"])
def test_astropy_reads_the_unit_and_description(db, tmp_path, suffix):
    db.export("select flux as f, 1 as one from awkward", path := tmp_path / f"a{suffix}")
    column = read(path)["f"]
    assert column.unit.to("erg/(s cm2)") == pytest.approx(1)
    assert column.description.endswith("Flux <0.5 keV, 5% & more")


def test_parquet_keeps_types_units_and_descriptions(db, tmp_path):
    db.export("spectra", path := tmp_path / "a.parquet")
    field = pyarrow.parquet.read_schema(path).field("good_ranges_aa")
    assert pyarrow.types.is_list(field.type)
    assert field.metadata[b"unit"] == b"Angstrom"
    assert field.metadata[b"description"].startswith(b"The edges")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_view_and_every_kind_of_value_are_written(db, tmp_path, suffix):
    assert db.export("sed_samples", tmp_path / f"empty{suffix}") == 0
    query = """
        select [1, 2] as list, {'a': 1} as struct, date '2020-01-02' as day, 1.25 as decimal, null as nothing,
            now() as time, 'a'::blob as bytes, 'b'::enum('b') as kind, 1::tinyint as x, 2.5::float as x
    """
    db.export(query, path := tmp_path / f"kinds{suffix}")
    found = columns_of(path)
    assert len(found) == 10
    assert (found["decimal"], str(found["day"][0])) == ([1.25], "2020-01-02")
    assert found["nothing"] == [r"\ldots" if suffix == ".tex" else None]
    assert suffix in (".parquet", ".tex") or json.loads(found["list"][0]) == [1, 2]


def test_fits_and_votable_meet_their_standards(db, tmp_path):
    for name in ("a.fits", "a.vot"):
        db.export("awkward", tmp_path / name)
    with fits.open(tmp_path / "a.fits") as file:
        file.verify("exception")
    assert fitsio.read(str(tmp_path / "a.fits"))["objid"][0] == AWKWARD["objid"][0]
    assert fitsio.read_header(str(tmp_path / "a.fits"), 1)["TCOMM4"].startswith("Flux")
    votable.parse(tmp_path / "a.vot", verify="exception")


@pytest.mark.parametrize(
    ("suffix", "write"), [(".ecsv", write_ecsv), (".fits", write_fits), (".vot", write_votable)]
)
@settings(max_examples=20)
@given(
    rows=st.lists(
        st.tuples(
            st.none() | st.text("0é#'\"=<&,\\ ", min_size=1).map(str.strip).filter(bool),
            st.none() | st.floats(allow_nan=False),
            st.none() | st.integers(1 - 2**63, 2**63 - 1),
        ),
        min_size=1,
    )
)
def test_any_values_come_back(tmp_path_factory, suffix, write, rows):
    frame = pl.DataFrame(rows, {"text": pl.String, "real": pl.Float64, "whole": pl.Int64}, orient="row")
    columns = [Column(name, "", None) for name in frame.columns]
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    write(DescribedTable("any", "", columns, frame.to_arrow().to_reader(3)), path)
    assert columns_of(path) == frame.to_dict(as_series=False)


@pytest.mark.parametrize(("suffix", "line_break"), [(".ecsv", "\\n"), (".fits", "\n"), (".vot", "\n")])
def test_a_line_break_in_text_spoils_no_row(db, tmp_path, suffix, line_break):
    db.export("select unnest(['a' || chr(10) || '#b', 'c']) as text, 1 as n", path := tmp_path / f"a{suffix}")
    assert columns_of(path) == {"text": [f"a{line_break}#b", "c"], "n": [1, 1]}


def test_text_in_a_csv_file_is_no_formula(db, tmp_path):
    query = """select unnest(['=1+1', '@a', '-2+3', '-2', 'a,"b']) as "=x", -1.5 as y"""
    db.export(query, path := tmp_path / "a.csv")
    with path.open(newline="") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert texts == ("'=x", "'=1+1", "'@a", "'-2+3", "-2", 'a,"b')
    assert set(numbers[1:]) == {"-1.5"}


def test_text_in_a_latex_table_is_no_command(db, tmp_path):
    db.export(r"select '[\input{x} 5% & $_^^5c--' as a_b, * from awkward", path := tmp_path / "a.tex")
    lines = path.read_text().splitlines()
    assert lines[6] == r"a\_b & id & objid & huge & flux [erg/s/cm$^{2}$] & flag \\"
    assert lines[8] == (
        r"{[}\textbackslash{}input\{x\} 5\% \& \$\_\textasciicircum{}\textasciicircum{}5c-{}-{} & "
        r"007 & 1237663784734294017 & 9999999999999999999 & $1.00 \times 10^{-17}$ & yes \\"
    )
    assert "select" not in path.read_text()
    assert lines[-2] == r"\textit{flux}: Flux \textless{}0.5 keV, 5\% \& more."


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select LOG_MASS, ebv from sed_samples where draw = 0", ["dex(solMass)", "mag"]),
        ("select s.ra as x, f.ebv from sources as s, sed_samples as f", ["deg", "mag"]),
        ("with a as (select ra as x from sources) select x as y from a", ["deg"]),
        ("select 10 ** log_mass as log_mass, ebv from sed_samples", [None, "mag"]),
        ("select ra from (select radians(ra) as ra from sources)", [None]),
        ("select x from (select radians(ra) as ra from sources) as t (x)", [None]),
        ("select ra, dec from (select * replace (ra / 15 as ra) from sources)", [None, "deg"]),
        ("select s.ebv as log_mass, s.log_mass as ebv from sed_samples as s", ["mag", "dex(solMass)"]),
        ("select 10 ** columns('^log_mass$') from sed_samples", [None]),
        ("select columns('^log_mass$'), count(*) from sed_samples group by all", ["dex(solMass)", None]),
        ("select ra from sources union all select ebv from sed_samples", [None]),
        ("select ra from sources union all select ra from spectra", ["deg"]),
        ("select ra from (select ra from sources union select ebv from sed_samples)", [None]),
        ("select ra from sources union by name select ebv from sed_samples", ["deg", "mag"]),
        ("select radians(ra) ra, dec d from sources", [None, "deg"]),
        ("select ra: radians(ra), dec from sources", [None, "deg"]),
        ("select a - ra as x, -dec as y from (select 1 a, * from sources)", [None, None]),
        ("with t (ra, x) as (select 1, dec from sources) select ra from t", [None]),
        ("select ra, dec from (select * rename (ra as dec, dec as ra) from sources)", [None, None]),
        ("select coalesce(null, columns('^ra$'), 0) from sources", [None]),
        ("select t.ra from (select ra / 15 as ra from sources) t", [None]),
        ("select s.ra from (select s.ra / 15 as ra from sources s) s", [None]),
        ('select \'é\' as a, -- ra as\n "RA" as "it\'s" from sources order by abs(ra)', [None, "deg"]),
        ("select ra, ebv from sources join sed_samples using (source_id) where ra > 1", ["deg", "mag"]),
        ("from sources select ra order by all", ["deg"]),
        ("set threads = 1; select ra from sources; -- Done", ["deg"]),
        (
            "select ra, avg(dec) as dec, rank() over (order by ra) as n from sources group by ra",
            ["deg", None, None],
        ),
        ("with sources as (select ebv as ra from sed_samples) select s.ra as x from sources s", [None]),
        ("select s.ra as x from (select ra / 15 as ra from sources s) s", [None]),
        ("select ra as ebv, ebv as x from sources, sed_samples", ["deg", None]),
        ("select ra from (select pos_err, z from sources) unpivot (ra for k in (pos_err, z))", [None]),
        ("select unnest({'ra': pos_err}) from sources", [None]),
        ("select ra from (select ra from sources) union from (select ebv from sed_samples)", [None]),
        ("select ra, 'x, ebv as ra' from sources", ["deg", None]),
        ("pivot (select 'a' as k, 1 as v) on k using sum(v)", [None]),
    ],
)
def test_a_querys_columns_keep_their_units_unless_they_are_computed(db, query, expected):
    with db._warehouse.reading() as connection:
        assert [column.unit for column in reading.read_query(connection, query).columns] == expected


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_query_that_fails_midway_leaves_the_earlier_file(db, tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_text("mine")
    query = "select if(range < 400000, range, error('too far')) as n from range(500000)"
    with pytest.raises(AgndbError, match=r"Nothing was written.*too far"):
        db.export(query, path, overwrite=True)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "mine")]


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs Linux's nameless files")
def test_a_killed_export_leaves_nothing(db, tmp_path):
    command = [Path(sys.executable).with_name("agndb"), "--db", db.path, "export", "from range(1e11::bigint)"]
    with subprocess.Popen([*command, "-o", tmp_path / "a.csv"]) as export:
        try:
            while not _has_written(export.pid, tmp_path):
                assert export.poll() is None
                time.sleep(0.01)
        finally:
            export.kill()
    assert not list(tmp_path.iterdir())


def _has_written(pid, folder):
    with contextlib.suppress(OSError):  # Its files come and go.
        files = Path(f"/proc/{pid}/fd").iterdir()
        return any(each.resolve().parent == folder and each.stat().st_size for each in files)


def test_an_export_needs_no_nameless_files(db, tmp_path, monkeypatch):
    monkeypatch.setattr("agndb.files._OPEN_FILES", tmp_path / "absent")
    db.export("awkward", path := tmp_path / "a[1].fits")
    assert list(tmp_path.iterdir()) == [path]
    assert len(read(path)) == 3


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_users_odd_units_are_kept_as_text(db, tmp_path, suffix):
    odd = [
        "dex",
        "log10(furlong/fortnight)",
        "mag(AB)",
        "M☉ per 'beam'",
        "dex(",
        "1e999",
        "-1",
        "%",
        "x" * 90,
    ]
    db.sql(f"create or replace table odd as select {', '.join(f'1.5::double c{n}' for n in range(len(odd)))}")
    meaning = "A long λ, it''s " * 9
    for number, unit in enumerate(each.replace("'", "''") for each in odd):
        db.sql(f"comment on column odd.c{number} is '{meaning}[{unit}]'")
    db.export("odd", path := tmp_path / f"a{suffix}")
    assert list(columns_of(path).values()) == [[1.5]] * len(odd)
    assert suffix in (".csv", ".parquet") or b"furlong/fortnight" in path.read_bytes()


def test_a_refused_export_lets_go_of_the_warehouse(db, tmp_path):
    with pytest.raises(AgndbError, match="999 columns") as refusal:  # A notebook keeps errors too.
        db.export(f"select {'1, ' * 1000} from range(200000)", tmp_path / "a.fits")
    with replace(db._warehouse, patience_seconds=0).writing():
        assert refusal.value


def test_an_export_never_changes_the_warehouse(db, tmp_path):
    before = db.path.read_bytes()
    (link := tmp_path / "link.csv").symlink_to(db.path)
    for relation, path, cause in [
        ("awkward", db.path, "the warehouse itself"),
        ("awkward", link, "the warehouse itself"),
        ("delete from awkward", tmp_path / "a.csv", "Only a table"),
        (f"copy awkward to '{tmp_path}/b.csv'; select 1", tmp_path / "a.csv", "Only a table"),
        ("create table t as select 1; from t", tmp_path / "a.csv", "Only a table"),
        ("select nonsense from awkward", tmp_path / "a.csv", "nonsense"),
    ]:
        with pytest.raises(AgndbError, match=cause):
            db.export(relation, path, overwrite=True)
    assert db.path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [link]


def test_the_command_exports_a_query(db, cli, tmp_path):
    done = cli("--db", db.path, "export", "select flux from awkward", "-o", "a.csv")
    assert "3 rows" in done.stderr
    assert np.isclose(float((tmp_path / "a.csv").read_text().split()[1]), 1e-17, atol=0)
