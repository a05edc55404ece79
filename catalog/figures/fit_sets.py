"""Choosing whose results a population figure shows, so that it never pools catalogues or settings."""

from dataclasses import dataclass

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.figures import NothingToPlot, Request


@dataclass(frozen=True)
class FitSet:
    """One catalogue's current results under one set of settings."""

    catalog: str
    settings_run_id: int
    n_sources: int

    def read(
        self, connection: Connection, relation: str, columns: str = "*", where: str = "true"
    ) -> pl.DataFrame:
        query = f"select {columns} from {relation} where settings_run_id = ? and {where}"
        return connection.sql(query, params=[self.settings_run_id]).pl()


def fit_sets(connection: Connection) -> list[FitSet]:
    """Those with reliable composite fits; the largest first."""
    rows = connection.execute(
        "select catalog, settings_run_id, count(*) as n from population_sources "
        "group by all order by n desc, settings_run_id"
    )
    return [FitSet(*row) for row in rows.fetchall()]


def chosen_fit_set(connection: Connection, request: Request) -> FitSet:
    if not (sets := [each for each in fit_sets(connection) if request.catalog in (None, each.catalog)]):
        raise NothingToPlot(
            f"{request.catalog or 'The warehouse'} has no reliable fits of an AGN with a host."
        )
    if len(sets) > 1:
        names = ", ".join(sorted(each.catalog for each in sets))
        raise AgndbError(f"Several catalogues have been fitted. Give --catalog, one of {names}.")
    return sets[0]
