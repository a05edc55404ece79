"""Putting the report together."""

import itertools
import secrets
from collections.abc import Callable
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.progress import progress_bar
from agndb.report.folder import replacing
from agndb.report.gallery import Picture, picture_tasks
from agndb.report.libraries import copy_assets
from agndb.report.listings import ROWS_PER_TASK, object_tasks, write_columns
from agndb.report.overview import summaries
from agndb.report.reading import read
from agndb.report.rendering import write_page
from agndb.report.sources import source_listing
from agndb.report.spectra import spectrum_listing
from agndb.results.status import read_status
from agndb.warehouse.sets import WarehouseView
from agndb.workers.pool import Resources, processes_worth, working
from agndb.workers.work import Work

INDEX = "index.html"
TASKS_PER_WORKER = 4  # Starting a worker takes about as long as this many.
DEFAULT_WORKERS = 2  # Each takes about 0.5 GB.

Part = Callable[[], list[Picture] | None]


class _Writing(Work[Part, list[Picture] | None]):
    time_limit_seconds = 7200.0  # A figure may go through a million sources' draws.

    def run(self, task: Part) -> list[Picture] | None:
        try:
            return task()
        except OSError as error:
            raise AgndbError(f"Cannot write the report: {error}.") from error

    def split(self, task: Part) -> list[Part]:
        return [task]

    def abandon(self, task: Part, status: str) -> None:
        raise AgndbError(
            f"Part of the report failed ({status}). Memory may be short, so give fewer --workers."
        )


def write_report(
    warehouse: WarehouseView, folder: Path, *, workers: int | None, progress: bool, notice: str = ""
) -> Path:
    """Returns the first page, which `notice` heads."""
    resources = Resources(Resources().cores(DEFAULT_WORKERS) if workers is None else workers)
    records = read(warehouse, _records)
    listings = [
        read(warehouse, partial(listing, warehouse)) for listing in (source_listing, spectrum_listing)
    ]
    listings = [each for each in listings if len(each.table.rows)]
    with replacing(folder) as site:
        # A new name each time, or a page that was left open could put one source's fit under another's id.
        data = f"data/{secrets.token_hex(4)}"
        copy_assets(site / "assets")
        for listing in listings:
            write_columns(listing, site / data)
        pictures = picture_tasks(warehouse, site)
        tasks = itertools.chain[Part](pictures, *(object_tasks(each, site / data) for each in listings))
        n_tasks = len(pictures) + sum(len(range(0, len(each.table.rows), ROWS_PER_TASK)) for each in listings)

        drawn: list[Picture] = []
        processes = processes_worth(n_tasks, TASKS_PER_WORKER)
        with (
            working(_Writing(), resources, useful_processes=processes) as write,
            progress_bar("Writing the report", n_tasks, visible=progress) as advance,
        ):
            for some in write(tasks):
                drawn += some or []
                advance(1)
        galleries: dict[str, list[Picture]] = {}
        for picture in sorted(drawn):
            galleries.setdefault(picture.gallery, []).append(picture)

        contents = records | {
            "name": warehouse.path.name,
            "labels": warehouse.labels,
            "version": version("agndb"),
            "day": date.today(),
            "notice": notice,
            "data": data,
            "listings": {each.name: each for each in listings},
            "summaries": {each.name: summaries(each) for each in listings},
            "galleries": galleries,
        }
        for page in "index", "populations", "papers", "runs":
            write_page(site / f"{page}.html", f"{page}.html", page=page, **contents)
        for listing in listings:
            write_page(site / f"{listing.name}.html", "listing.html", page=listing.name, **contents)
    return (folder / INDEX).absolute()


def _records(connection: Connection) -> dict[str, Any]:
    comparison = connection.sql("from paper_comparison order by paper, catalog, method, position").pl()
    status = read_status(connection)
    return {
        "status": status.to_dicts(),
        "next_commands": status["next_command"].drop_nulls().unique(maintain_order=True).to_list(),
        "sample_funnel": connection.sql("select description, remaining from sample_funnel").fetchall(),
        "spectrum_funnel": connection.sql("select step, remaining from spectrum_funnel").fetchall(),
        "comparisons": comparison.rows_by_key(["paper", "catalog", "method"], named=True),
        "sets": connection.sql("from result_sets").pl().to_dicts(),
        "runs": connection.sql(
            "select run_id, command, status, started_at::date, template_set, settings::varchar "
            "from runs order by run_id"
        ).fetchall(),
    }
