"""Whole tables from VizieR, through astroquery."""

from collections.abc import Sequence
from dataclasses import replace

from agndb.errors import AgndbError
from agndb.ingest.archives.session import Archive, require_every_row
from agndb.ingest.archives.votable import table_of_reply
from agndb.ingest.tables import Table

_EVERY_COLUMN = ("**",)


def fetch_table(
    table_id: str, n_published: int | None, columns: Sequence[str] = _EVERY_COLUMN, *, progress: bool
) -> Table:
    """VizieR drops rows without a word, so the reply must have as many as were published."""
    archive = Archive("VizieR", progress=progress)
    from astroquery.vizier import VizierClass

    # astroquery only words the request: it would keep an error page for a week, and hide an overflow.
    client = VizierClass(row_limit=-1, columns=list(columns))
    request, url = (
        client.get_catalogs_async(table_id, get_query_payload=True),
        f"{archive.url}/viz-bin/votable",
    )
    archive.report(f"asking for {table_id}")
    with archive:
        table = archive.ask(lambda: table_of_reply(archive, archive.post(url, data=request).content))
    origin = f"VizieR {table_id}"
    n_rows = sum(batch.height for batch in table.batches(table.columns[:1]))
    if n_rows == 0:
        raise AgndbError(f"{origin} came back empty, so nothing was stored. Try again later, or give --file.")
    require_every_row(origin, n_rows, max(n_rows, n_published or 0))
    return replace(table, origin=origin)
