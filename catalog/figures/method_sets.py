"""Choosing whose decompositions a figure shows, so that it never pools methods or templates."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb.figures import NothingToPlot, Request

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class MethodSet:
    """One method's current results under one set of settings and templates."""

    method: str
    settings_run_id: int

    def read(
        self, connection: Connection, relation: str, *, needs: str = "", where: str = "true"
    ) -> pl.DataFrame:
        """With `needs`, there must be a row."""
        query = f"from {relation} where method = ? and settings_run_id = ? and {where}"
        rows = connection.sql(query, params=[self.method, self.settings_run_id]).pl()
        if needs and rows.is_empty():
            raise NothingToPlot(f"The figure needs {needs}, and the {self.method} method has none.")
        return rows

    def titled(self, figure: Figure) -> Figure:
        figure.suptitle(f"Method: {self.method}", size="medium")
        return figure


def method_sets(connection: Connection) -> list[MethodSet]:
    """The paper's method comes after ours."""
    rows = connection.execute(
        "select distinct method, settings_run_id from spectrum_population order by method = 'paper', method"
    )
    return [MethodSet(*row) for row in rows.fetchall()]


def chosen_method_set(connection: Connection, request: Request) -> MethodSet:
    for each in method_sets(connection):
        if request.method in (None, each.method):
            return each
    by_method = f" by the {request.method} method" if request.method else ""
    raise NothingToPlot(f"No spectrum has been decomposed{by_method}. Run 'agndb fit spectra'.")
