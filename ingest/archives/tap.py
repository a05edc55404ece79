"""Whole selections from a TAP service, through pyvo, a page at a time."""

import shutil
from collections.abc import Sequence

import polars as pl

from agndb.files import whole_file
from agndb.ingest.archives.download import work_folder
from agndb.ingest.archives.session import Archive, BadReplyError, require_every_row
from agndb.ingest.archives.tap_jobs import run_query
from agndb.ingest.archives.votable import table_of_reply
from agndb.ingest.tables import Table, table_of_frame

PAGE_ROWS = 100_000


def fetch_rows(name: str, table: str, columns: Sequence[str], condition: str, *, progress: bool) -> Table:
    """The rows that meet the condition. The first column is the table's unique key.

    Each page starts after the last key received, so a service may cut pages as short as it likes.
    The rows are counted first, and pages are kept until all have come.
    """
    origin, key, selected = f"{name} {table}", columns[0], ", ".join(columns)
    with Archive(name, progress=progress) as archive:
        n_expected = int(_query(archive, f"SELECT COUNT(*) AS n FROM {table} WHERE {condition}").item())
        folder = work_folder(archive.url, table, selected, condition, str(n_expected))
        pages = [pl.read_parquet(path) for path in sorted(folder.glob("*.parquet"))]
        while (n_rows := sum(page.height for page in pages)) < n_expected:
            archive.report(f"{n_rows:,} of {n_expected:,} rows of {table}")
            after = f" AND {key} > {_literal(pages[-1].item(-1, 0))}" if pages else ""
            query = f"SELECT TOP {PAGE_ROWS} {selected} FROM {table} WHERE {condition}{after} ORDER BY {key}"
            if (page := _query(archive, query)).is_empty():
                break
            with whole_file(folder / f"{len(pages):08d}.parquet", overwrite=True) as path:
                page.write_parquet(path)
            pages.append(page)
    shutil.rmtree(folder)
    rows = pl.concat(pages, how="vertical_relaxed") if pages else pl.DataFrame()
    require_every_row(origin, rows.to_series(0).n_unique() if pages else 0, n_expected)
    return table_of_frame(rows, origin)


def _query(archive: Archive, query: str) -> pl.DataFrame:
    def read(content: bytes) -> pl.DataFrame:
        table = table_of_reply(archive, content, may_overflow=True)
        rows = pl.concat(table.batches(table.columns))
        if not table.columns or ("COUNT(*)" in query and rows.shape != (1, 1)):
            raise BadReplyError("it sent an empty reply")
        return rows

    return run_query(archive, query, PAGE_ROWS, read)


def _literal(key: int | str) -> str:
    return "'" + key.replace("'", "''") + "'" if isinstance(key, str) else str(key)
