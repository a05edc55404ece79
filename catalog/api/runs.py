"""Runs, their sets of results, and deleting what is no longer wanted."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from agndb.api.base import DatabaseBase

if TYPE_CHECKING:
    import polars as pl

    from agndb.jobs.runs import RunComparison


class Runs(DatabaseBase):
    def runs(self) -> pl.DataFrame:
        """Each run, with how many results it has and how many of them are current."""
        from agndb.jobs.runs import list_runs

        with self._warehouse.reading() as connection:
            return list_runs(connection)

    def result_sets(self) -> pl.DataFrame:
        """Each set of results: all that a command made of one catalogue or method with the same settings.

        `agndb.open(path, results=...)` reads one, by its name or by the number of any of its runs.
        """
        from agndb.jobs.runs import list_sets

        with self._warehouse.reading() as connection:
            return list_sets(connection)

    def show_results(self, results: str | int, *, only: str | None = None) -> None:
        """Show the sets with this name or run number in the views, or `only` one catalogue or method."""
        from agndb.jobs.runs import show_sets

        with self._warehouse.writing(create=False) as connection:
            show_sets(connection, results, only)

    def name_results(self, results: str | int, name: str | None, *, only: str | None = None) -> None:
        """Name the sets with this run number or name, which keeps them from pruning. None removes a name."""
        from agndb.jobs.runs import name_sets

        with self._warehouse.writing(create=False) as connection:
            name_sets(connection, results, name, only)

    def compare_runs(self, first: str | int, second: str | int) -> RunComparison:
        """How two runs of `fit_sed`, or of `fit_spectra`, differ in their `settings` and `results`.

        Each is a run's number, the name of a set of results, or "shown".
        Differences are the second less the first. In SQL, `run_differences(first, second)` has each object's.
        """
        from agndb.jobs.runs import compare_runs

        with self._warehouse.reading() as connection:
            return compare_runs(connection, first, second)

    def prune_runs(
        self, runs: int | Iterable[int] | Literal["all"], *, dry_run: bool = False
    ) -> pl.DataFrame:
        """Delete the results of these runs that are neither shown nor named, and count them by run.

        "all" spares the runs of other releases, and a set whose last run did not finish. Each run's record
        in `runs` stays. A `dry_run` only counts.
        """
        from agndb.jobs.pruning import prune_runs

        if isinstance(runs, str) and runs == "all":
            return prune_runs(self._warehouse, None, dry_run=dry_run)
        return prune_runs(self._warehouse, [runs] if isinstance(runs, int) else list(runs), dry_run=dry_run)

    def remove(self, catalog: str, *, force: bool = False) -> pl.DataFrame:
        """Delete a catalogue, and return what depended on it.

        If it has fits, matches or a part in the sample, this only raises an error that lists them.
        With `force`, they are deleted too.
        """
        from agndb.jobs.removal import remove_catalog

        return remove_catalog(self._warehouse, catalog, force=force)
