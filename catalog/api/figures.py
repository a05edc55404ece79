"""Figures, the report, and the warehouse's status."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from agndb.api.base import DatabaseBase
from agndb.figures import Request, draw

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

DEFAULT_REPORT = "agndb-report"


class Figures(DatabaseBase):
    def plot(
        self,
        name: str,
        object_id: object = None,
        *,
        catalog: str | None = None,
        family: str | None = None,
        method: str | None = None,
        parameters: Mapping[str, float] | None = None,
        path: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
    ) -> Figure:
        """Draw one of the figures in `agndb.figures.PLOTS`, and return it.

        Args:
            name: Such as "sed", "corner" or "hot-dust".
            object_id: For a figure of one object, the id of the source or spectrum.
            catalog: Needed only where several have been fitted.
            family: For a source's fit; by default, the preferred one.
            method: For spectra, "robust" or "paper"; by default, "robust" if it has been run.
            parameters: The constants of a figure's optional line.
            path: A .png, .pdf or .svg file to save it to.
            overwrite: Replace that file if it exists.
        """
        from agndb.figures.style import save

        object_name = "" if object_id is None else str(object_id)
        request = Request(object_name, catalog, family, method, parameters or {})
        with self._warehouse.reading() as connection:
            figure = draw(connection, name, request)
        if path is not None:
            save(figure, Path(path).expanduser(), overwrite=overwrite)
        return figure

    def report(
        self, folder: str | os.PathLike[str] = DEFAULT_REPORT, *, workers: int | None = None, notice: str = ""
    ) -> Path:
        """Write a static site of the results, in place of an earlier one, and return its first page.

        `notice` is shown at the top of that page.
        """
        from agndb.report.site import write_report

        return write_report(
            self._warehouse,
            Path(folder).expanduser(),
            workers=workers,
            progress=self._progress,
            notice=notice,
        )

    def status(self) -> pl.DataFrame:
        """What is ingested, fitted, failed and stale, with the command to run next for each."""
        from agndb.results.status import read_status

        with self._warehouse.reading() as connection:
            return read_status(connection)
