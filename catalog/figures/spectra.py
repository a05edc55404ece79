"""Decomposed spectra (Fig. 9 of Vanden Berk et al. 2006)."""

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agndb.figures import Request
from agndb.figures.method_sets import chosen_method_set
from agndb.figures.palette import INK
from agndb.figures.spectrum_view import STYLES, SpectrumView, spectrum_view
from agndb.figures.style import LABELS, PAGE_INCHES, new_figure
from agndb.results.spectra.components import Fit, components_of, read_components, read_fits

N_EXAMPLES = 6
N_POINTS = 1000


def spectrum(connection: Connection, request: Request) -> Figure:
    fit, components = components_of(connection, request.object_id, request.method)
    method = fit["method"]
    view, figure = spectrum_view(components, N_POINTS), new_figure(PAGE_INCHES, 3.8)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    _draw_curves(top, view)
    top.set_ylabel(LABELS["f_lambda"])
    top.set_title(f"{fit['spectrum_id']}   z = {fit['z']:.3f}   {method}: {_outcome(fit)}", parse_math=False)
    bottom.axhline(0, color=INK, lw=0.4)
    bottom.plot(view.rest_aa, view.curves["residual"], color=INK, lw=0.5)
    bottom.set(xlabel=LABELS["rest_aa"], ylabel="Residual", ylim=(-view.residual_reach, view.residual_reach))
    figure.legend(ncols=4, loc="outside lower center")
    return figure


def examples(connection: Connection, request: Request) -> Figure:
    """In each sixth of the hosts by φ_H, the one with the most host signal among those with a clear AGN."""
    fits = chosen_method_set(connection, request)
    hosts = fits.read(connection, "spectrum_population", where="has_host", needs="detected hosts")
    signal = pl.col("snr_i") * pl.min_horizontal("host_fraction", 1 - pl.col("host_fraction"))
    names = (
        hosts.sort("phi_host", "spectrum_id", descending=True)
        .group_by(pl.int_range(pl.len()) * N_EXAMPLES // pl.len(), maintain_order=True)
        .agg(pl.col("spectrum_id").get(signal.arg_max()))["spectrum_id"]
    )
    chosen = [fit for fit in read_fits(connection, names.to_list()) if fit["method"] == fits.method]
    angles = hosts.select("spectrum_id", "phi_host", "theta_host").rows_by_key("spectrum_id", named=True)
    chosen = [fit | angles[fit["spectrum_id"]][0] for fit in chosen]  # Those of an earlier basis too.
    chosen.sort(key=lambda fit: -fit["phi_host"])
    n_rows = (len(chosen) + 1) // 2
    figure = new_figure(PAGE_INCHES, 0.9 + 1.7 * n_rows)
    for place, (fit, components) in enumerate(read_components(connection, chosen), start=1):
        axes = figure.add_subplot(n_rows, min(len(chosen), 2), place)
        view = spectrum_view(components, N_POINTS // 2)
        _draw_curves(axes, view)
        axes.plot(view.rest_aa, view.curves["residual"], color=INK, lw=0.4, label="Residual")
        axes.set_ylim(bottom=min(view.flux_range[0], -view.residual_reach))
        label = f"φ = {fit['phi_host']:.0f}°, θ = {fit['theta_host']:.0f}°".replace("-", "−")
        axes.set_title(f"{fit['spectrum_id']}   {label}", parse_math=False, size="medium")
        if place > len(chosen) - 2:
            axes.set_xlabel(LABELS["rest_aa"])
    figure.supylabel(LABELS["f_lambda"], size="medium")
    figure.legend(*axes.get_legend_handles_labels(), ncols=5, loc="outside lower center")
    return fits.titled(figure)


def _draw_curves(axes: Axes, view: SpectrumView) -> None:
    for name, (label, colour) in STYLES.items():
        axes.plot(view.rest_aa, view.curves[name], color=colour, lw=0.7, label=label)
    axes.set(xlim=np.quantile(view.rest_aa, [0, 1]), ylim=view.flux_range)


def _outcome(fit: Fit) -> str:
    if fit["host_fraction_limit"] is not None:
        return f"host fraction < {fit['host_fraction_limit']:.2f}"
    if fit["host_fraction"] is None:
        return fit["status"]
    error = "" if fit["host_fraction_err"] is None else f" ± {fit['host_fraction_err']:.2f}"
    return f"host fraction {fit['host_fraction']:.2f}{error}"
