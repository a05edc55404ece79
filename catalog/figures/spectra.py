"""Decomposed spectra (Fig. 9 of Vanden Berk et al. 2006)."""

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agndb.figures import NothingToPlot, Request
from agndb.figures.method_sets import chosen_method_set
from agndb.figures.palette import BLUE, GREY, INK, ORANGE, TOTAL_COLOUR
from agndb.figures.style import LABELS, PAGE_INCHES, new_figure
from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.basis import FIT_RANGE_AA
from agndb.results.spectra.components import chosen_fit, read_components, read_fits
from agndb.results.spectra.curves import Fit

N_EXAMPLES = 6
N_POINTS = 1000
LONGEST_NAME = 40
STYLES = {
    "flux": ("Spectrum", GREY),
    "model": ("Fit", TOTAL_COLOUR),
    "agn": ("AGN", BLUE),
    "host": ("Host galaxy", ORANGE),
}


def spectrum(connection: Connection, request: Request) -> Figure:
    """Every good pixel. Lines that leave the continuum's frame go on in a panel above it."""
    fit = chosen_fit(connection, request.object_id, request.method)
    [(_, pixels)] = read_components(connection, [fit], with_unfitted=True)
    flux, curves = pixels["flux"].to_numpy(), _averaged(pixels, N_POINTS)
    if not np.isfinite(flux).any():
        raise NothingToPlot(f"{fit['spectrum_id']} has no good pixel.")
    (bottom, top), is_fitted = _continuum_range(curves), np.isfinite(curves["model"]).any()
    # A spike within its own error, as on a sky line, is drawn but does not set the scale.
    sure = flux[np.abs(flux) > 4 * pixels["flux_err"].to_numpy()]
    lowest, highest = min(np.nanpercentile(flux, 1), sure.min(initial=0)), sure.max(initial=0)
    has_peaks = highest > 1.15 * top
    heights = {"peaks": 1.2 * has_peaks, "main": 4, "residual": float(is_fitted)}
    heights = {name: height for name, height in heights.items() if height}
    figure = new_figure(PAGE_INCHES, 1 + 0.56 * sum(heights.values()))
    grid = figure.add_gridspec(len(heights), height_ratios=list(heights.values()))
    places = {name: grid[row] for row, name in enumerate(heights)}
    main = figure.add_subplot(places.pop("main"))
    panels = {"main": main} | {name: figure.add_subplot(place, sharex=main) for name, place in places.items()}
    for axes in (panels[name] for name in heights if name != "residual"):
        axes.plot(pixels["rest_aa"], flux, color=GREY, lw=0.3, alpha=0.45)
        _draw_curves(axes, curves)
    main.set(
        ylabel=LABELS["f_lambda"], ylim=(min(bottom, lowest), top if has_peaks else 1.03 * max(highest, top))
    )
    main.set_xlim(pixels["rest_aa"][0], pixels["rest_aa"][-1])
    if has_peaks:
        panels["peaks"].set_ylim(top, top + 1.08 * (highest - top))
    if is_fitted:
        panels["residual"].axhline(0, color=INK, lw=0.4)
        panels["residual"].plot(curves["rest_aa"], curves["residual"], color=INK, lw=0.5)
        panels["residual"].set(ylabel="Residual", ylim=np.multiply([-1, 1], _residual_reach(curves, top)))
    panels.get("residual", main).set_xlabel(
        LABELS["rest_aa"] if fit["z"] is not None else "Observed wavelength [Å]"
    )
    for axes in panels.values():
        axes.label_outer()
    figure.suptitle(_title(fit), parse_math=False, size=9)
    figure.legend(*main.get_legend_handles_labels(), ncols=4, loc="outside lower center")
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
        curves = _averaged(components.filter(pl.col("rest_aa").is_between(*FIT_RANGE_AA)), N_POINTS // 2)
        _draw_curves(axes, curves)
        axes.plot(curves["rest_aa"], curves["residual"], color=INK, lw=0.4, label="Residual")
        bottom, top = _continuum_range(curves)
        axes.set(xlim=curves["rest_aa"][[0, -1]], ylim=(min(bottom, -_residual_reach(curves, top)), top))
        label = f"φ = {fit['phi_host']:.0f}°, θ = {fit['theta_host']:.0f}°".replace("-", "−")
        axes.set_title(f"{_short_name(fit)}   {label}", parse_math=False, size="medium")
        if place > len(chosen) - 2:
            axes.set_xlabel(LABELS["rest_aa"])
    figure.supylabel(LABELS["f_lambda"], size="medium")
    figure.legend(*axes.get_legend_handles_labels(), ncols=5, loc="outside lower center")
    return fits.titled(figure)


def _averaged(components: pl.DataFrame, n_points: int) -> dict[str, Floats]:
    """Means of good pixels, down to about `n_points`. The models are NaN beyond the range that was fitted."""
    is_fitted = pl.col("is_fitted")
    is_within = (is_fitted.cum_sum() > 0) & (is_fitted.cum_sum(reverse=True) > 0)
    shown = components.select(
        "rest_aa", "flux", *(pl.when(is_within).then(name) for name in ("model", "agn", "host", "residual"))
    )
    point = (pl.int_range(pl.len()) // max(round(len(components) / n_points), 1)).alias("point")
    return {column.name: column.to_numpy() for column in shown.group_by(point, maintain_order=True).mean()}


def _continuum_range(curves: dict[str, Floats]) -> tuple[float, float]:
    """The strongest lines may leave it: the continuum is what the fit divides."""
    both = np.concatenate([curves["flux"], curves["model"]])
    top = max(min(1.08 * np.nanmax(both), 1.7 * np.nanpercentile(np.abs(both), 95)), 1e-30)
    parts = np.nan_to_num([curves["agn"], curves["host"]])
    return min(0, *(1.3 * np.percentile(parts, 5, axis=1))) - 0.03 * top, top


def _residual_reach(curves: dict[str, Floats], top: float) -> float:
    return float(max(2 * np.nanpercentile(np.abs(curves["residual"]), 97), 0.01 * top))


def _draw_curves(axes: Axes, curves: dict[str, Floats]) -> None:
    for name, (label, colour) in STYLES.items():
        if np.isfinite(curves[name]).any():
            axes.plot(curves["rest_aa"], curves[name], color=colour, lw=0.7, label=label)


def _title(fit: Fit) -> str:
    redshift = "" if fit["z"] is None else f"z = {fit['z']:.3f}   "
    return f"{_short_name(fit)}   {redshift}{fit['method']}: {_outcome(fit)}"


def _short_name(fit: Fit) -> str:
    name = fit["spectrum_id"]
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def _outcome(fit: Fit) -> str:
    if fit["host_fraction_limit"] is not None:
        return f"host fraction < {fit['host_fraction_limit']:.2f}"
    if fit["host_fraction"] is None:
        return fit["status"]
    error = "" if fit["host_fraction_err"] is None else f" ± {fit['host_fraction_err']:.2f}"
    return f"host fraction {fit['host_fraction']:.2f}{error}"
