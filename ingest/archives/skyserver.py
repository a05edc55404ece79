"""SQL at SDSS's SkyServer, through astroquery."""

from collections.abc import Sequence

import polars as pl

from agndb.ingest.archives.session import Archive, BadReplyError
from agndb.ingest.tables import Table, table_of_frame

DATA_RELEASE = 17
SECONDS_BETWEEN_QUERIES = 1.1  # It allows sixty a minute.


def connect(*, progress: bool) -> Archive:
    return Archive("SkyServer", progress=progress, seconds_between_requests=SECONDS_BETWEEN_QUERIES)


def query(archive: Archive, columns: Sequence[str], selection: str) -> Table:
    """Every row ends with the number of rows, which shows whether the reply is whole."""
    from astroquery.sdss import SDSS

    statement = f"SELECT {','.join(columns)},COUNT(*) OVER () AS n_rows {selection}"
    names = [*(column.rpartition(".")[2] for column in columns), "n_rows"]
    request = SDSS.query_sql_async(statement, data_release=DATA_RELEASE, get_query_payload=True)
    url = archive.url + SDSS.QUERY_URL_SUFFIX_DR_NEW.format(dr=DATA_RELEASE)

    def attempt() -> pl.DataFrame:
        content = archive.get(url, params=request).content
        title, _, body = content.partition(b"\n")
        if title.strip() != b"#Table1":  # astroquery would parse some error pages as tables.
            raise archive.unexpected(content, "a table")
        try:
            rows = pl.read_csv(body.strip(), infer_schema=False).select(names)
        except pl.exceptions.PolarsError as error:
            raise archive.unexpected(body, "the columns that were asked for") from error
        if not rows["n_rows"].eq_missing(str(rows.height)).all():
            raise BadReplyError("its reply was cut short")
        return rows

    return table_of_frame(archive.ask(attempt), f"SkyServer DR{DATA_RELEASE}")
