"""The report's population figures, each with its caption and the command that draws it."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.figures import PLOTS, Request, draw
from agndb.figures.fit_sets import fit_sets
from agndb.figures.method_sets import method_sets
from agndb.report.reading import frugal_connection, under_rising_limits
from agndb.report.wording import definitions
from agndb.warehouse.sets import WarehouseView

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOLDER = "figures"
SCREEN_DPI = 170
WIDE_INCHES = 5
_SHARED_VIEWS = {
    "catalog": ("population_sources",),
    "spectra": ("spectrum_population", "black_hole_hosts"),
    "experiments": (),
}
"""By subject, the slow views that several of its figures read."""


@dataclass(frozen=True, order=True)
class Picture:
    place: tuple[int, int]
    gallery: str
    name: str
    caption: str
    """Or, if there is no path, why it could not be drawn."""
    command: str = ""
    path: str | None = None
    is_wide: bool = False
    stacked_path: str | None = None
    """Of a wide figure with its panels in one column."""


def picture_tasks(warehouse: WarehouseView, site: Path) -> list[Callable[[], list[Picture]]]:
    (site / FOLDER).mkdir()
    return [partial(_pictures, warehouse, site, *each) for each in enumerate(_SHARED_VIEWS)]


def _pictures(warehouse: WarehouseView, site: Path, chapter: int, subject: str) -> list[Picture]:
    with frugal_connection(warehouse) as connection:
        drawn = [
            (
                gallery,
                name,
                request,
                under_rising_limits(connection, partial(_figure_or_reason, name, request)),
            )
            for gallery, request in under_rising_limits(connection, partial(_galleries, subject)).items()
            for name, plot in PLOTS.items()
            if plot.subject == subject
        ]
    # Rendering takes longer than drawing, and does not need the file.
    return [_picture(warehouse, site, (chapter, number), *each) for number, each in enumerate(drawn)]


def _galleries(subject: str, connection: Connection) -> dict[str, Request]:
    """By title."""
    for view in _SHARED_VIEWS[subject]:
        # On this connection the table takes the view's place, within other views too.
        connection.execute(f"create temporary table if not exists {view} as from {view}")
    if subject == "catalog":
        title = "{0.catalog}: the {0.n_sources:,} reliable fits that have both an AGN and a host"
        return {title.format(each): Request(catalog=each.catalog) for each in fit_sets(connection)}
    if subject == "spectra":
        methods = (each.method for each in method_sets(connection))
        return {f"Spectra, by the {method} method": Request(method=method) for method in methods}
    has_trials = connection.execute("select 1 from experiment_trials limit 1").fetchall()
    return {"The simulations of Vanden Berk et al. 2006": Request()} if has_trials else {}


def _figure_or_reason(name: str, request: Request, connection: Connection) -> Figure | str:
    try:
        return draw(connection, name, request)
    except AgndbError as reason:
        return str(reason)


def _picture(
    warehouse: WarehouseView,
    site: Path,
    place: tuple[int, int],
    gallery: str,
    name: str,
    request: Request,
    figure: Figure | str,
) -> Picture:
    if isinstance(figure, str):
        return Picture(place, gallery, name, figure)
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.text import Text

    from agndb.figures.style import styled
    from agndb.report.stacking import stack

    path, stacked_path = f"{FOLDER}/{place[1]}-{name}.png", None
    is_wide = figure.get_figwidth() > WIDE_INCHES
    figure.set_dpi(SCREEN_DPI)
    canvas = FigureCanvasAgg(figure)  # savefig would draw each figure twice.
    with styled():
        canvas.print_png(site / path)
        if is_wide and stack(figure):
            canvas.print_png(site / (stacked_path := path.replace(".png", "-stacked.png")))
    caption = " ".join([PLOTS[name].caption, *definitions(text.get_text() for text in figure.findobj(Text))])
    common = _options(db=warehouse.path.name, results=",".join(warehouse.labels))
    command = shlex.join(
        ["agndb", *common, "plot", name, *_options(catalog=request.catalog, method=request.method)]
    )
    return Picture(place, gallery, name, caption, command, path, is_wide, stacked_path)


def _options(**values: str | None) -> list[str]:
    return [word for name, value in values.items() if value for word in (f"--{name}", value)]
