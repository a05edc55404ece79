"""The report's population figures, each with its caption and the command that draws it."""

import functools
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from agndb.figures import PLOTS, NothingToPlot, Request, draw
from agndb.figures.fit_sets import fit_sets
from agndb.figures.method_sets import method_sets
from agndb.report.reading import reading
from agndb.report.wording import definitions
from agndb.warehouse import Warehouse

FOLDER = "figures"
SCREEN_DPI = 170
WIDE_INCHES = 5


@dataclass(frozen=True, order=True)
class Picture:
    number: int
    gallery: str
    name: str
    caption: str
    """Or, if there is no path, why it could not be drawn."""
    command: str = ""
    path: str | None = None
    is_wide: bool = False
    stacked_path: str | None = None
    """Of a wide figure with its panels in one column."""


def picture_tasks(warehouse: Warehouse, connection: Connection, site: Path) -> list[Callable[[], Picture]]:
    (site / FOLDER).mkdir()
    wanted = [
        (gallery, name, request)
        for gallery, subject, request in _galleries(connection)
        for name, plot in PLOTS.items()
        if plot.subject == subject
    ]
    return [functools.partial(_draw, warehouse, site, number, *each) for number, each in enumerate(wanted, 1)]


def _draw(
    warehouse: Warehouse, site: Path, number: int, gallery: str, name: str, request: Request
) -> Picture:
    from matplotlib.text import Text

    from agndb.figures.style import save, styled
    from agndb.report.stacking import stack

    try:
        with reading(warehouse) as connection:
            figure = draw(connection, name, request)
    except NothingToPlot as reason:
        return Picture(number, gallery, name, str(reason))
    path, stacked_path = f"{FOLDER}/{number}-{name}.png", None
    save(figure, site / path, overwrite=False, dpi=SCREEN_DPI)
    is_wide = figure.get_figwidth() > WIDE_INCHES
    with styled():
        if is_wide and stack(figure):
            stacked_path = f"{FOLDER}/{number}-{name}-stacked.png"
            save(figure, site / stacked_path, overwrite=False, dpi=SCREEN_DPI)
    caption = " ".join([PLOTS[name].caption, *definitions(text.get_text() for text in figure.findobj(Text))])
    options = {"--catalog": request.catalog, "--method": request.method}
    words = [word for option, value in options.items() if value for word in (option, value)]
    command = shlex.join(["agndb", "--db", warehouse.path.name, "plot", name, *words])
    return Picture(number, gallery, name, caption, command, path, is_wide, stacked_path)


def _galleries(connection: Connection) -> Iterator[tuple[str, str, Request]]:
    for fits in fit_sets(connection):
        title = f"{fits.catalog}: the {fits.n_sources:,} reliable fits that have both an AGN and a host"
        yield title, "catalog", Request(catalog=fits.catalog)
    for each in method_sets(connection):
        yield f"Spectra, by the {each.method} method", "spectra", Request(method=each.method)
    if connection.execute("select 1 from experiment_trials limit 1").fetchall():
        yield "The simulations of Vanden Berk et al. 2006", "experiments", Request()
