"""The population figures of Marshall et al. 2022: Figs 4, 5, 6 and 8, and the means of §4.3."""

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agndb.figures import NothingToPlot, Request
from agndb.figures.fit_sets import FitSet, chosen_fit_set
from agndb.figures.palette import BLUE, GREY, ORANGE, RED
from agndb.figures.scatter import scatter, upper_limits
from agndb.figures.style import COLUMN_INCHES, LABELS, PAGE_INCHES, new_figure

MAX_DRAWS = 200_000
REDDEST_EBV = 2.01
OBSCURATION_COLOURS = {"all": GREY, "unobscured": BLUE, "obscured": RED}
LINE_TYPES = {"weak_lines": "Weak", "average_lines": "Average", "strong_lines": "Strong"}


def xray_optical(connection: Connection, request: Request) -> Figure:
    fits, figure = chosen_fit_set(connection, request), new_figure()
    axes = figure.subplots()
    _scatter_of(
        axes, connection, fits, "log_l3000", "log_l_x", needs="an X-ray luminosity that the fit did not use"
    )
    _relation(axes, connection, fits, "marconi_log_l_x(x)", "Marconi et al. 2004", color=ORANGE)
    return _finished(figure, axes, fits)


def hot_dust(connection: Connection, request: Request) -> Figure:
    fits, figure = chosen_fit_set(connection, request), new_figure()
    axes = figure.subplots()
    _scatter_of(axes, connection, fits, "log_l3000", "log_l_dust", needs="detected hot dust")
    _relation(
        axes,
        connection,
        fits,
        "jun_im_log_l_dust(x + log_ratio_5100, log_dust_ratio)",
        "Jun & Im 2013",
        color=ORANGE,
    )
    printed = "jun_im_log_l_dust(printed_log_l5100(x), log_dust_ratio)"
    _relation(axes, connection, fits, printed, "with Eq. 7 as printed", color=ORANGE, ls="--")
    return _finished(figure, axes, fits)


def alpha_ox(connection: Connection, request: Request) -> Figure:
    fits, figure = chosen_fit_set(connection, request), new_figure()
    axes = figure.subplots()
    _scatter_of(
        axes,
        connection,
        fits,
        "emline_type",
        "alpha_ox",
        needs="an X-ray flux and the free lines of --model marshall",
    )
    _note_correlation(axes, fits.read(connection, "alpha_ox_correlations", where="population = 'all'"))
    return _finished(figure, axes, fits)


def mass_luminosity(connection: Connection, request: Request) -> Figure:
    fits = chosen_fit_set(connection, request)
    correlations = fits.read(connection, "mass_luminosity_correlations", where="population = 'all'")
    luminosities = [name for name in ("log_l_x", "log_l3000") if name in correlations["luminosity"]]
    figure = new_figure(COLUMN_INCHES * len(luminosities))
    panels = figure.subplots(1, len(luminosities), squeeze=False)[0]
    for axes, luminosity in zip(panels, luminosities, strict=True):
        _scatter_of(axes, connection, fits, luminosity, "log_mass", needs="a mass")
        _draw_mass_limits(axes, connection, fits, luminosity)
        _note_correlation(axes, correlations.filter(luminosity=luminosity))
    return _finished(figure, panels[0], fits)


def distributions(connection: Connection, request: Request) -> Figure:
    fits, figure = chosen_fit_set(connection, request), new_figure(PAGE_INCHES, 2.8)
    panels = figure.subplots(1, 2)
    for axes, quantity, width in zip(panels, ("ebv", "log_mass"), (0.02, 0.1), strict=True):
        # Type 2 nuclei, whose E(B−V) is hardly measured, would squeeze the others into one bin.
        shown = f"case when ebv < {REDDEST_EBV} then ebv end" if quantity == "ebv" else quantity
        bins = fits.read(connection, f"population_histograms(population_members, {shown}, {width})")
        for population, colour in OBSCURATION_COLOURS.items():
            if (rows := bins.filter(population=population)).height:
                places = np.round(rows["bin_centre"].to_numpy() / width).astype(int)
                density = np.bincount(places - places.min(), rows["share"]) / width
                edges = (np.arange(places.min(), places.max() + 2) - 0.5) * width
                label = f"{population.capitalize()} ({rows['n'][0]})"
                axes.stairs(
                    density,
                    edges,
                    color=colour,
                    fill=population == "all",
                    alpha=0.4 if population == "all" else 1,
                    label=label,
                )
        axes.set(xlabel=LABELS[quantity], ylabel="Density of draws")
    panels[0].set(yscale="log", ylim=(5e-3, None))
    return _finished(figure, panels[0], fits)


def baldwin(connection: Connection, request: Request) -> Figure:
    fits, figure = chosen_fit_set(connection, request), new_figure(PAGE_INCHES, 2.6)
    for axes, quantity in zip(figure.subplots(1, 2), ("log_l3000", "log_mass"), strict=True):
        means = fits.read(connection, f"population_means(population_members, {quantity})")
        if not means["population"].is_in(list(LINE_TYPES)).any():
            raise NothingToPlot(
                f"Only --model marshall has line types, and {fits.catalog} was not fitted with it."
            )
        labels = []
        for place, (population, label) in enumerate(LINE_TYPES.items()):
            row = means.filter(population=population)
            axes.errorbar([place] * len(row), row["mean"], row["mean_err"].fill_null(0), fmt="o", color=BLUE)
            labels.append(f"{label} lines\n({row['n'].sum()})")
        axes.set_xticks(range(len(labels)), labels)
        axes.set(xlim=(-0.5, len(labels) - 0.5), ylabel=f"Mean {LABELS[quantity]}")
    figure.suptitle(fits.catalog, parse_math=False, size="medium")
    return figure


def _scatter_of(axes: Axes, connection: Connection, fits: FitSet, x: str, y: str, *, needs: str) -> None:
    known = [f"{name if name == 'log_l_x' else name + '_p50'} is not null" for name in (x, y)]
    known += ["l_dust_is_detected", "not list_contains(flags, 'hidden_disc')"] if y == "log_l_dust" else []
    known += ["not used_xrays"] if "log_l_x" in (x, y) else []
    sources = fits.read(connection, "population_sources", where=" and ".join(known))
    if sources.is_empty():
        raise NothingToPlot(f"No reliable fit of an AGN with a host in {fits.catalog} has {needs}.")
    draws_each = max(MAX_DRAWS // fits.n_sources, 1)
    draws = fits.read(connection, "population_draws", f"source_id, {x}, {y}", f"draw < {draws_each}")
    scatter(axes, sources, draws.join(sources, on="source_id", how="semi"), x, y)


def _draw_mass_limits(axes: Axes, connection: Connection, fits: FitSet, luminosity: str) -> None:
    """The brightest quasars hide their hosts, so the figure would mislead without them."""
    x = "if(l_x_is_limit or used_xrays, null, log_l_x)" if luminosity == "log_l_x" else f"{luminosity}_p50"
    limits = fits.read(connection, "population_sources", f"{x}, log_mass_limit").drop_nulls()
    if limits.height:
        upper_limits(axes, *limits.to_numpy().T)


def _relation(
    axes: Axes, connection: Connection, fits: FitSet, formula: str, label: str, *, color: str, ls: str = "-"
) -> None:
    """A straight line that the warehouse's macros define."""
    ends = connection.execute(
        f"select x, {formula} from (select unnest(?) as x), sed_run_models where run_id = ?",
        [list(axes.get_xlim()), fits.settings_run_id],
    )
    axes.plot(*np.array(ends.fetchall(), float).T, label=label, color=color, ls=ls, zorder=4)


def _note_correlation(axes: Axes, rows: pl.DataFrame) -> None:
    for row in rows.drop_nulls(["correlation", "correlation_err"]).iter_rows(named=True):
        text = f"r = {row['correlation']:.2f} ± {row['correlation_err']:.2f}".replace("-", "−")
        axes.set_title(text, loc="right", size="medium")


def _finished(figure: Figure, axes: Axes, fits: FitSet) -> Figure:
    columns = 3 if figure.get_figwidth() > COLUMN_INCHES else 2
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)
    figure.suptitle(fits.catalog, parse_math=False, size="medium")
    return figure
