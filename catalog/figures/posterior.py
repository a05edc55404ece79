"""One source's posterior (Fig. 2 of Marshall et al. 2022)."""

import corner
import numpy as np
from duckdb import DuckDBPyConnection as Connection
from matplotlib.figure import Figure

from agndb.figures import Request
from agndb.figures.palette import BLUE, ORANGE
from agndb.figures.sed import title
from agndb.figures.style import LABELS
from agndb.fitting.sed.config import MARSHALL
from agndb.fitting.sed.records import STORED_DRAWS
from agndb.results.sed import read_fit

INCHES_PER_PARAMETER = 1.15
CORNER = ("log_mass", "log_sfr", "log_tau_v", "log_l3000", "log_l6um", "ebv", "agn_fraction_1um")


def corner_plot(connection: Connection, request: Request) -> Figure:
    fit = read_fit(connection, request.object_id, request.catalog, request.family, STORED_DRAWS)
    best: list[float | None]
    if fit.row["model"] == MARSHALL:
        shown, best = dict(fit.draws), [*fit.best.values()]
    else:  # All of its thirty parameters would not be legible.
        shown, best = (
            {name: fit.quantities[name] for name in CORNER},
            [fit.row.get(f"{name}_best") for name in CORNER],
        )
    if "fitted_z" in fit.quantities:
        shown["z"], best = fit.quantities["fitted_z"], [*best, fit.row["z_best"]]
    names, draws = list(shown), np.column_stack(list(shown.values()))
    side = INCHES_PER_PARAMETER * len(names) + 0.6
    figure = Figure(figsize=(side, side), dpi=130)
    corner.corner(
        draws,
        fig=figure,
        labels=[LABELS.get(name, name).partition(" [")[0] for name in names],
        range=[(column.min() - 1e-3, column.max() + 1e-3) for column in draws.T],
        labelpad=0.1,
        truths=best,
        truth_color=ORANGE,
        color=BLUE,
        quantiles=(0.16, 0.5, 0.84),
        levels=(0.68, 0.95),
        bins=40,
        smooth=1.0,
        max_n_ticks=3,
        quiet=True,
    )
    figure.subplots_adjust(left=0.85 / side, bottom=0.85 / side, right=0.98, top=0.98)
    key = "Contours: 68% and 95%\nDashed: 16th, 50th and 84th percentiles\nOrange: the best fit"
    heading = title(fit).replace("   ", "\n")
    figure.text(0.98, 0.98, f"{heading}\n\n{key}", ha="right", va="top", parse_math=False)
    return figure
