"""Black holes against their hosts."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agndb.figures import NothingToPlot, Request
from agndb.figures.palette import BLUE, GREEN, INK, ORANGE, PURPLE, RED
from agndb.figures.scatter import dots
from agndb.figures.style import new_figure

_APERTURES = {"total": ("Whole galaxy", BLUE, "o"), "spectrum": ("Within the spectrum", RED, "s")}
_MOST_ERROR_BARS = 300
_MODEL_COLOURS = (GREEN, PURPLE, ORANGE)
_MODELS = """
    select population, pivot_value, list(mean) as means, list(slope) as slopes
    from population_fits join population_samples using (run_id, population, quantity, against)
    where quantity = 'log_mass_bh' and against = ? and status = 'ok' group by all order by population
"""


class _Published(NamedTuple):
    label: str
    pivot: float
    log_mass_at_pivot: float
    slope: float


def against_stellar_mass(connection: Connection, request: Request) -> Figure:
    hosts, figure = _read(connection, request, "log_mass_host"), new_figure(height_inches=3.9)
    axes = figure.subplots()
    for aperture, style in _APERTURES.items():
        _points(axes, hosts.filter(host_mass_aperture=aperture), "log_mass_host", *style)
    return _with_lines(
        connection, figure, hosts, "log_mass_host", _Published("Reines & Volonteri 2015", 11, 7.45, 1.05)
    )


def against_dispersion(connection: Connection, request: Request) -> Figure:
    hosts, figure = _read(connection, request, "log_sigma"), new_figure(height_inches=3.9)
    _points(figure.subplots(), hosts, "log_sigma", "Broad-line AGN", BLUE, "o")
    return _with_lines(
        connection, figure, hosts, "log_sigma", _Published("Kormendy & Ho 2013", math.log10(200), 8.49, 4.38)
    )


def _read(connection: Connection, request: Request, x: str) -> pl.DataFrame:
    query = (
        f"from black_hole_hosts where {x} is not null and method = coalesce(?, method) "
        "qualify method = max(method) over () order by spectrum_id"  # Robust, if there is a choice.
    )
    if (hosts := connection.sql(query, params=[request.method]).pl()).is_empty():
        raise NothingToPlot(
            f"No reliable AGN has a black-hole mass and {x}. Run 'agndb fit spectra' and 'agndb measure'."
        )
    return hosts


def _points(axes: Axes, hosts: pl.DataFrame, x: str, label: str, colour: str, marker: str) -> None:
    if 0 < len(hosts) <= _MOST_ERROR_BARS:
        x_values, y_values, y_err, x_err = (
            hosts.select(x, "log_mass_bh", "log_mass_bh_err", f"{x}_err").to_numpy().T
        )
        axes.errorbar(x_values, y_values, y_err, x_err, fmt="none", ecolor=colour, elinewidth=0.4, alpha=0.4)
    dots(axes, hosts, x, "log_mass_bh", label=label, marker=marker, color=colour)


def _with_lines(
    connection: Connection, figure: Figure, hosts: pl.DataFrame, x: str, published: _Published
) -> Figure:
    """The published relation, and the models of `fit population`, which uses the robust method."""
    [axes], method = figure.axes, hosts["method"][0]
    axes.set(xlim=axes.get_xlim(), ylim=np.add(axes.get_ylim(), [-0.3, 0.3]))
    along = np.linspace(*axes.get_xlim(), 50)
    line = published.log_mass_at_pivot + published.slope * (along - published.pivot)
    axes.plot(along, line, "--", color=INK, lw=0.8, label=published.label)
    models = connection.execute(_MODELS, [x]).fetchall() if method == "robust" else []
    for (population, pivot, means, slopes), spare in zip(models, _MODEL_COLOURS, strict=False):
        low, middle, high = np.percentile(means + np.outer(along - pivot, slopes), [16, 50, 84], axis=1)
        name, colour, _ = _APERTURES.get(population, (population, spare, ""))
        axes.fill_between(along, low, high, color=colour, alpha=0.18, lw=0)
        axes.plot(along, middle, color=colour, label=f"Fit: {name}")
    for text in figure.legend(loc="outside lower center", ncols=2).get_texts():
        text.set_parse_math(False)
    figure.suptitle(f"Method: {method}", size="medium")
    return figure
