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
from agndb.report.reading import read
from agndb.report.wording import definitions
from agndb.warehouse.sets import WarehouseView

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


def picture_tasks(warehouse: WarehouseView, site: Path) -> list[Callable[[], list[Picture]]]:
    (site / FOLDER).mkdir()
    wanted = [
        (gallery, name, request)
        for gallery, subject, request in read(warehouse, lambda connection: list(_galleries(connection)))
        for name, plot in PLOTS.items()
        if plot.subject == subject
    ]
    # The figures that go through the sources' draws take turns, since each needs much memory.
    groups: dict[int, list[Callable[[], Picture]]] = {}
    for number, (gallery, name, request) in enumerate(wanted, 1):
        task = functools.partial(_draw, warehouse, site, number, gallery, name, request)
        groups.setdefault(0 if request.catalog else number, []).append(task)
    return [functools.partial(_draw_each, tasks) for tasks in groups.values()]


def _draw_each(tasks: list[Callable[[], Picture]]) -> list[Picture]:
    return [task() for task in tasks]


def _draw(
    warehouse: WarehouseView, site: Path, number: int, gallery: str, name: str, request: Request
) -> Picture:
    from matplotlib.text import Text

    from agndb.figures.style import save, styled
    from agndb.report.stacking import stack

    try:
        figure = read(warehouse, lambda connection: draw(connection, name, request))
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
    common = _options(db=warehouse.path.name, results=",".join(warehouse.labels))
    command = shlex.join(
        ["agndb", *common, "plot", name, *_options(catalog=request.catalog, method=request.method)]
    )
    return Picture(number, gallery, name, caption, command, path, is_wide, stacked_path)


def _options(**values: str | None) -> list[str]:
    return [word for name, value in values.items() if value for word in (f"--{name}", value)]


def _galleries(connection: Connection) -> Iterator[tuple[str, str, Request]]:
    for fits in fit_sets(connection):
        title = f"{fits.catalog}: the {fits.n_sources:,} reliable fits that have both an AGN and a host"
        yield title, "catalog", Request(catalog=fits.catalog)
    for each in method_sets(connection):
        yield f"Spectra, by the {each.method} method", "spectra", Request(method=each.method)
    if connection.execute("select 1 from experiment_trials limit 1").fetchall():
        yield "The simulations of Vanden Berk et al. 2006", "experiments", Request()
