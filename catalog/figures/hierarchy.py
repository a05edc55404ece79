"""Hierarchical models, over their sources."""

from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agndb.figures import NothingToPlot, Request
from agndb.figures.fit_sets import FitSet, chosen_fit_set
from agndb.figures.palette import BLUE, GREY, ORANGE
from agndb.figures.style import COLUMN_INCHES, LABELS, new_figure

MAX_PANELS = 8
CURVES = 200


def population_fits(connection: Connection, request: Request) -> Figure:
    """A panel for each of the latest models."""
    fits = chosen_fit_set(connection, request)
    models = fits.read(connection, "population_fits", where="mean_p50 is not null")
    if models.is_empty():
        raise NothingToPlot(f"{fits.catalog} has no current hierarchical model. Run 'agndb fit population'.")
    models = models.sort("run_id", descending=True, maintain_order=True).head(MAX_PANELS)
    columns = min(len(models), 2)
    rows = -(-len(models) // columns)
    figure = new_figure(COLUMN_INCHES * columns, 2.9 * rows + 0.3)
    for place, model in enumerate(models.iter_rows(named=True), start=1):
        axes = figure.add_subplot(rows, columns, place)
        medians, draws = _read(connection, fits, model)
        (_draw_relation if model["against"] else _draw_distribution)(axes, model, medians, draws)
        axes.set_title(f"{fits.catalog}: {model['population']} ({model['n']})", parse_math=False)
        axes.legend(loc="upper left")
    return figure


def _read(connection: Connection, fits: FitSet, model: dict[str, Any]) -> tuple[pl.DataFrame, pl.DataFrame]:
    key = [model["run_id"], fits.settings_run_id, model["population"]]
    where = "where run_id = ? and settings_run_id = ? and population = ?"
    y, x = (model[name] or model["quantity"] for name in ("quantity", "against"))
    medians = connection.sql(
        "select median(columns(lambda c: c = ?)) as y, median(columns(lambda c: c = ?)) as x "
        "from composite_draws "
        f"where draw < {CURVES} and job_id in (select unnest(job_ids) from population_run_fits {where}) "
        "group by job_id",
        params=[y, x, *key],
    ).pl()
    return medians, connection.sql(f"from population_run_draws {where} and draw < {CURVES}", params=key).pl()


def _draw_distribution(axes: Axes, model: dict[str, Any], medians: pl.DataFrame, draws: pl.DataFrame) -> None:
    reach = 3.5 * model["scatter_p50"]
    ends = np.append(medians["y"], [model["mean_p50"] - reach, model["mean_p50"] + reach])
    along = np.linspace(ends.min(), ends.max(), 200)
    axes.hist(
        medians["y"],
        np.linspace(along[0], along[-1], 31).tolist(),
        density=True,
        color=GREY,
        alpha=0.5,
        label="Sources' medians",
    )
    mean, sigma = draws.select("mean", "scatter").to_numpy().T
    _band(axes, along, np.exp(-0.5 * ((along[:, None] - mean) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi)))
    axes.axvline(model["simple_mean"], color=BLUE, ls=":", ymax=0.7, label="Simple mean")
    axes.set(
        xlabel=LABELS.get(model["quantity"], model["quantity"]),
        ylabel="Density",
        ylim=(0, 1.35 * axes.get_ylim()[1]),
    )


def _draw_relation(axes: Axes, model: dict[str, Any], medians: pl.DataFrame, draws: pl.DataFrame) -> None:
    along = np.linspace(medians["x"].to_numpy().min(), medians["x"].to_numpy().max(), 50)
    axes.plot(medians["x"], medians["y"], "o", color=GREY, ms=2.5, mew=0, label="Sources' medians")
    lines = draws["mean"].to_numpy() + np.outer(along - model["pivot_value"], draws["slope"])
    _band(axes, along, lines)
    for sign in (1, -1):
        edge = np.median(lines, axis=1) + sign * model["scatter_p50"]
        axes.plot(along, edge, color=ORANGE, ls="--", lw=0.6, label="Intrinsic scatter" if sign > 0 else None)
    axes.set(
        xlabel=LABELS.get(model["against"], model["against"]),
        ylabel=LABELS.get(model["quantity"], model["quantity"]),
    )
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.25 * (high - low))  # Room for the legend.


def _band(axes: Axes, along: np.ndarray, curves: np.ndarray) -> None:
    low, middle, high = np.percentile(curves, [16, 50, 84], axis=1)
    axes.fill_between(along, low, high, color=ORANGE, alpha=0.3, lw=0)
    axes.plot(along, middle, color=ORANGE, label="Population, with 68%")
