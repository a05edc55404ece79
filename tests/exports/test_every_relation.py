"""Every table and view, with the rows of a released warehouse, in every format."""

import lzma
import warnings
from dataclasses import replace
from pathlib import Path

import fitsio
import polars as pl
import pytest
from astropy.io import votable
from astropy.table import Table

import agndb
from agndb.exports.files import WRITERS, writer_of
from agndb.exports.reading import read_relation

SUFFIXES = {writer: suffix for suffix, writer in reversed(WRITERS.items())}.values()
RELEASED = Path(__file__).parents[1] / "warehouse/released/format-1.duckdb.xz"


def shape(path):
    if path.suffix == ".tex":
        return path.read_text().count("\\\\\n") - 1, None
    if path.suffix in (".csv", ".parquet"):
        return (
            pl.read_csv(path, infer_schema=False) if path.suffix == ".csv" else pl.read_parquet(path)
        ).shape
    if path.suffix == ".fits":
        rows = fitsio.read(str(path), ext=1)
        return len(rows), len(rows.dtype)
    if path.suffix == ".vot":
        rows = votable.parse_single_table(path, verify="ignore").array
        return len(rows), len(rows.dtype)
    if path.suffix == ".mrt" and path.read_text().endswith("-" * 80 + "\n"):
        return 0, None  # astropy reads none without rows.
    table = Table.read(path, format="ascii.mrt" if path.suffix == ".mrt" else "ascii.ecsv")
    return len(table), len(table.columns)


@pytest.fixture(scope="module")
def relations(tmp_path_factory):
    """The first rows of each, read once: a view takes longer to plan than to write."""
    (path := tmp_path_factory.mktemp("every") / "a.duckdb").write_bytes(
        lzma.decompress(RELEASED.read_bytes())
    )
    with agndb.open(path, progress=False)._warehouse.reading() as connection:
        names = [name for (name,) in connection.execute("show tables").fetchall()]
        tables = (read_relation(connection, name, f"from {name} limit 2") for name in names)
        return [(table, table.batches.read_all()) for table in tables]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_relation_is_written_and_read_back(relations, tmp_path, suffix):
    assert len(relations) > 100
    for table, rows in relations:
        writer_of(suffix)(
            replace(table, batches=rows.to_reader()), path := tmp_path / f"{table.name}{suffix}"
        )
        with warnings.catch_warnings(action="ignore"):  # Of logarithmic units.
            assert shape(path) in (rows.shape, (len(rows), None)), table.name
