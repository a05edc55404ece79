"""The priors that a search for counterparts learned, and the purity of its result."""

import math

import numpy as np
from duckdb import DuckDBPyConnection as Connection
from matplotlib.figure import Figure

from agndb.errors import AgndbError
from agndb.figures import NothingToPlot, Request
from agndb.figures.palette import BLUE, GREY, ORANGE, RED
from agndb.figures.style import COLUMN_INCHES, new_figure


def priors(connection: Connection, request: Request) -> Figure:
    left = _searched_for(connection, request)
    rows = connection.sql("from counterpart_priors where left_catalog = ? order by rowid", params=[left]).pl()
    if rows.is_empty():
        raise NothingToPlot(f"The counterparts of {left} have no priors. Find them again with --magnitude.")
    panels = rows.partition_by("right_catalog", "magnitude")
    n_columns = min(len(panels), 2)
    n_rows = math.ceil(len(panels) / n_columns)
    figure = new_figure(COLUMN_INCHES * n_columns, 2.8 * n_rows)
    for place, panel in enumerate(panels, 1):
        axes, bins = (
            figure.add_subplot(n_rows, n_columns, place),
            panel.filter(panel["bin_low"] < panel["bin_high"]),
        )
        edges = np.r_[bins["bin_low"].to_numpy(), bins["bin_high"].tail(1).to_numpy()]
        for column, label, colour in [
            ("field_share", "Unrelated objects", GREY),
            ("counterpart_share", "Counterparts", RED),
        ]:
            missing = panel.filter(panel["bin_low"].is_null())[column].sum()
            label += f" ({missing:.0%} have no value)" if missing >= 0.005 else ""
            if bins.height:
                axes.stairs(
                    bins[column].to_numpy() / np.diff(edges),
                    edges,
                    label=label,
                    color=colour,
                    fill=colour == GREY,
                )
        axes.set_xlabel(f"{panel['magnitude'][0]} in {panel['right_catalog'][0]}", parse_math=False)
        axes.set_ylabel("Probability density")
        axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
        if bins.height:
            axes.legend(loc="upper left")
    return figure


def purity(connection: Connection, request: Request) -> Figure:
    left = _searched_for(connection, request)
    rows = connection.sql(
        "from counterpart_purity where left_catalog = ? order by min_p_any", params=[left]
    ).pl()
    figure = new_figure(height_inches=2.8)
    axes = figure.subplots()
    axes.plot(rows["min_p_any"], rows["purity"], color=BLUE, label="Purity")
    axes.plot(rows["min_p_any"], rows["completeness"], color=ORANGE, ls="--", label="Completeness")
    axes.set(xlabel="Threshold on p_any", ylabel="Expected fraction", xlim=(0, 1), ylim=(0, 1.02))
    axes.set_title(f"Best counterparts of {left}", parse_math=False)
    axes.legend(loc="lower left")
    return figure


def _searched_for(connection: Connection, request: Request) -> str:
    found = connection.execute(
        "select distinct left_catalog from counterpart_catalogs order by all"
    ).fetchall()
    names = [name for (name,) in found if request.catalog in (None, name)]
    if not names:
        whose = f" of {request.catalog}" if request.catalog else ""
        raise NothingToPlot(f"There are no counterparts{whose}. Run 'agndb counterparts' first.")
    if len(names) > 1:
        raise AgndbError(f"Several catalogues have counterparts. Give --catalog, one of {', '.join(names)}.")
    return names[0]
