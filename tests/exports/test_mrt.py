import re

import duckdb
import numpy as np
import polars as pl
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

import agndb
from agndb import AgndbError, sql
from agndb.exports.described import Column, DescribedTable
from agndb.exports.mrt import write_mrt

from support.shared import shared_path
from support.spectra import mixture, write_spec


def read(path):
    return Table.read(path, format="ascii.mrt")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table2")
    imaging = {"CMODELMAG": np.full(5, 17.0), "PSFMAG": np.full(5, 18.0), "OBJC_TYPE": 3}
    write_spec(folder, mixture(0.4).flux(0.2), fiber=1, PLUG_RA=0.183138, PLUG_DEC=-9.193035, **imaging)
    write_spec(folder, mixture(-0.2).flux(0.2), fiber=2, PLUG_RA=10.0)
    write_spec(folder, mixture(0.4).flux(0.2), fiber=3, PLUG_RA=20.0)
    write_spec(folder, mixture(0.4).flux(0.2), fiber=4, z=1.5)
    db = agndb.open(folder / "agndb.duckdb", progress=False)
    db.ingest_spectra(folder)
    db.fit_spectra(templates="builtin")
    return db


def test_table2_has_the_papers_formats(fitted, cli, tmp_path):
    assert cli("--db", fitted.path, "export", "table2", "-o", "table2.mrt").returncode == 0
    paper = shared_path("papers/vandenberk2006_decomposition.txt").read_text()
    printed = re.findall(r"^\d+\t([AFI][\d.]+)\t", paper, re.MULTILINE)
    assert len(printed) == 40
    assert re.findall(r"^ *\d+- +\d+ (\S+)", (tmp_path / "table2.mrt").read_text(), re.MULTILINE) == printed


def test_astropy_reads_table2_with_its_zeros_and_blanks(fitted, tmp_path):
    assert fitted.export("TABLE2", tmp_path / "t.mrt") == 3
    table, view = read(tmp_path / "t.mrt"), fitted.sql("from table2")
    assert table.colnames == view.columns
    assert (table["ra"].unit, table["abs_g_host"].unit, table["psf_g"].description) == (
        "deg",
        "mag",
        "PSF magnitude in g (1)",
    )
    assert (table["designation"][0], table["morphology"][0]) == ("000043.95-091134.9", "resolved")
    for name in view.columns[27:]:
        assert table[name][0] == pytest.approx(
            view[name][0], abs=0.05 if "phi" in name or "theta" in name else 0.005
        )
        assert (table[name][1], view[name][1]) == (0, None)
    assert all(table[name].mask[2] for name in ("morphology", "cmodel_g", "abs_g_host", "delta_r_host"))
    assert table["abs_g_agn"][2] < -20


@given(st.integers(0, 359_999_999), st.integers(-89_999_999, 89_999_999))
def test_names_are_truncated_coordinates(ra_microdeg, dec_microdeg):
    ra, dec = ra_microdeg / 1e6, dec_microdeg / 1e6
    duckdb.execute(next(each.text for each in sql.derived() if each.name == "coordinate_name"))
    [(name,)] = duckdb.execute("select coordinate_name(?, ?)", [ra, dec]).fetchall()
    position = SkyCoord(ra, dec, unit="deg")
    hours = position.ra.to_string("hour", sep="", precision=7, pad=True)
    degrees = position.dec.to_string(sep="", precision=7, pad=True, alwayssign=True)
    assert name == hours[:9] + degrees[:9]


@given(
    st.lists(
        st.tuples(
            st.none() | st.floats(allow_nan=False, allow_infinity=False),
            st.none() | st.integers(-(2**63), 2**63 - 1),
            st.text("a#'\"=<-|, ", min_size=1).map(str.strip).filter(bool),
        ),
        min_size=1,
    )
)
def test_any_values_come_back(tmp_path_factory, rows):
    frame = pl.DataFrame(
        rows, {"real": pl.Float64, "whole": pl.Int64, "text": pl.String}, orient="row"
    ).select("text", "real", "whole")
    path = tmp_path_factory.getbasetemp() / "any.mrt"
    columns = [Column(name, "", None) for name in frame.columns]
    write_mrt(DescribedTable("any", "", columns, frame.to_arrow().to_reader()), path)
    table = read(path)
    assert {name: table[name].tolist() for name in frame.columns} == frame.to_dict(as_series=False)


def test_huge_ids_odd_text_and_an_empty_view(fitted, tmp_path):
    fitted.sql(
        'create table "it\'s" as select 18446744073709551615::ubigint as id, '
        "'é' || chr(10) || 'x' as \"a b\", 'nan'::double as x"
    )
    fitted.export("it's", tmp_path / "odd.mrt")
    assert read(tmp_path / "odd.mrt").as_array().tolist() == [("18446744073709551615", "\\xe9\\nx", None)]
    assert fitted.export("plate_offsets", tmp_path / "empty.mrt") == 0
    assert "offset_mag" in (tmp_path / "empty.mrt").read_text()


def test_a_refused_export_leaves_the_folder_as_it_was(fitted, tmp_path):
    (old := tmp_path / "old.mrt").write_text("mine")
    for relation, path, options, cause in [
        ("table2", old, {}, "--overwrite"),
        ("from range(1000001)", old, {"overwrite": True}, "up to 1,000,000 rows"),
        ("table3", tmp_path / "new.mrt", {}, "nearest are table2"),
        ("table2", tmp_path / "new.doc", {}, "no known format"),
        ("table2", tmp_path / "absent/new.mrt", {}, "Cannot write"),
    ]:
        with pytest.raises(AgndbError, match=cause):
            fitted.export(relation, path, **options)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(old, "mine")]
