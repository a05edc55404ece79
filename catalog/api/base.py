"""The state that every group of API methods shares."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from agndb.warehouse.sets import WarehouseView

if TYPE_CHECKING:
    import polars as pl

    from agndb.jobs.runner import Job


class DatabaseBase:
    def __init__(self, path: Path, *, results: str | int | None = None, progress: bool) -> None:
        self.path = path.expanduser().absolute()
        labels = () if results is None else (str(results),)
        self._warehouse = WarehouseView(self.path, announces_waits=progress, labels=labels)
        self._progress = progress

    def __repr__(self) -> str:
        results = "".join(f", results={label!r}" for label in self._warehouse.labels)
        return f"agndb.open({str(self.path)!r}{results})"

    def _run(
        self, job: Job, name: str | None, workers: int | None, scheduler: str | None, time_limit: float | None
    ) -> pl.DataFrame:
        from agndb.jobs.runner import run_job
        from agndb.workers.pool import Resources

        resources = Resources(workers, scheduler, time_limit)
        return run_job(self._warehouse, job, name=name, resources=resources, progress=self._progress)


def listed_ids(given: object) -> list[str] | None:
    """One id or several, as text. None, which means all, stays None."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [str(each) for each in given]
    return None if given is None else [str(given)]
