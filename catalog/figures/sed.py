"""One source's SED (Figs 3 and 7 of Marshall et al. 2022)."""

import numpy as np
from duckdb import DuckDBPyConnection as Connection
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from agndb.figures import NothingToPlot, Request
from agndb.figures.palette import GREY, INK, TOTAL_COLOUR, component_style
from agndb.figures.sed_view import SedView, sed_view
from agndb.figures.style import LABELS, PAGE_INCHES, new_figure
from agndb.fitting.arrays import Floats
from agndb.results.sed import CURVE_DRAWS, StoredFit, read_fit
from agndb.results.sed_spectra import spectra_over_fits

SMOOTHING_PIXELS = 7
FAINTEST_SHARE = 1e-3  # A component that nowhere gives this much of the light is left out.


def title(fit: StoredFit) -> str:
    row = fit.row
    if row["agn_probability"] is None:
        verdict = f"{row['family']}, χ² = {row['chi2']:.1f}"
    else:
        mass = f"= {row['log_mass_p50']:.2f}" if row["host_constrained"] else f"< {row['log_mass_p95']:.2f}"
        verdict = f"P(AGN) = {row['agn_probability']:.2f}, log M {mass}"
    warning = "" if row["reliable"] else f"\nNot reliable: {', '.join(row['flags'] or [row['status']])}"
    return f"{row['source_id']}   z = {row['z']:.3f}   {verdict}{warning}"


def sed(connection: Connection, request: Request) -> Figure:
    fit = read_fit(connection, request.object_id, request.catalog, request.family, CURVE_DRAWS)
    view, figure = sed_view(fit), new_figure(5.0, 3.8)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    top.fill_between(
        view.curve_um, *view.interval, color=TOTAL_COLOUR, alpha=0.25, lw=0, label="68% of the posterior"
    )
    _draw_components(top, view.curve_um, view.components)
    _draw_bands(top, view)
    top.set(
        xscale="log", yscale="log", xlim=view.wavelength_range, ylim=view.flux_range, ylabel=r"$f_\nu$ [µJy]"
    )
    top.set_title(title(fit), parse_math=False)
    figure.legend(ncols=4, loc="outside lower center")
    _draw_cutout(top, connection, fit)

    reach = max(3.0, 1.25 * np.nanmax(np.abs(view.residual), initial=0))
    bottom.axhspan(-1, 1, color=GREY, alpha=0.25, lw=0)
    bottom.plot(view.band_um, view.residual, "o", color=INK, ms=3)
    bottom.set(xlabel="Observed wavelength [µm]", ylabel="Residual [σ]", ylim=(-reach, reach))
    if xrays := [
        band for band in fit.bands if band["band"].startswith("xray_")
    ]:  # They lie far off the axis.
        misses = ", ".join(f"{band['band'].removeprefix('xray_')} {band['residual']:+.1f}σ" for band in xrays)
        bottom.text(0.01, 0.96, f"X-rays: {misses}", transform=bottom.transAxes, va="top", size="small")
    bottom.xaxis.set(
        major_locator=LogLocator(
            subs=(1, 2, 3, 5) if view.wavelength_range[1] < 100 * view.wavelength_range[0] else (1, 3)
        ),
        major_formatter=FormatStrFormatter("%g"),
        minor_formatter=NullFormatter(),
    )
    return figure


def sed_spectrum(connection: Connection, request: Request) -> Figure:
    fit = read_fit(connection, request.object_id, request.catalog, request.family, CURVE_DRAWS)
    [(spectrum_id,)] = connection.execute(
        "select arg_max(spectrum_id, coalesce(snr_i, 0)) from sed_spectra join spectra using (spectrum_id) "
        "where job_id = ?",
        [fit.row["job_id"]],
    ).fetchall()
    if spectrum_id is None:
        raise NothingToPlot(f"No spectrum of {request.object_id} has been ingested.")
    [both] = spectra_over_fits(connection, [fit], [spectrum_id])
    if both.i_band_scale is None:
        raise NothingToPlot(f"The spectrum {spectrum_id} has no flux in the i band to scale it by.")

    figure = new_figure(PAGE_INCHES, 2.9)
    axes, box = figure.subplots(), np.ones(SMOOTHING_PIXELS)
    counts = np.convolve(np.isfinite(both.flux), box, "same")
    smooth = (
        both.i_band_scale
        * np.convolve(np.nan_to_num(both.flux), box, "same")
        / np.where(counts, counts, np.nan)
    )
    axes.plot(both.rest_aa, smooth, color=INK, lw=0.4, label=f"Spectrum × {both.i_band_scale:.3g}")
    _draw_components(axes, both.rest_aa, both.best)
    highest = max(np.nanpercentile(smooth, 99.7), np.sum(list(both.best.values()), axis=0).max())
    axes.set(
        xlim=both.rest_aa[[0, -1]],
        ylim=(0, 1.15 * highest),
        xlabel=LABELS["rest_aa"],
        ylabel=LABELS["f_lambda"],
    )
    axes.set_title(f"{title(fit)}   {spectrum_id}", parse_math=False)
    axes.legend(loc="upper right", ncols=2)
    return figure


def _draw_components(axes: Axes, wavelength: Floats, components: dict[str, Floats]) -> None:
    total = np.sum(list(components.values()), axis=0)
    for name, curve in components.items():
        if (curve > FAINTEST_SHARE * total).any():
            label, colour = component_style(name)
            axes.plot(wavelength, curve, color=colour, lw=0.8, label=label)
    axes.plot(wavelength, total, color=TOTAL_COLOUR, label="Total")


def _draw_bands(axes: Axes, view: SedView) -> None:
    axes.plot(view.band_um, view.model, "s", mfc="none", color=TOTAL_COLOUR, ms=6, label="Model in each band")
    for chosen, label, colour in (
        (~view.is_limit & ~view.is_left_out, "Observed", INK),
        (~view.is_limit & view.is_left_out, "Outside the model", GREY),
    ):
        if chosen.any():
            at_um, flux, sigma = view.band_um[chosen], view.flux[chosen], view.sigma[chosen]
            axes.errorbar(at_um, flux, sigma, fmt="o", color=colour, ms=3, label=label, zorder=5)
    if view.is_limit.any():
        axes.plot(view.band_um[view.is_limit], view.flux[view.is_limit], "v", color=INK, ms=4, label="Limit")


def _draw_cutout(axes: Axes, connection: Connection, fit: StoredFit) -> None:
    """HSC's i, r and g images as red, green and blue, where all three have been fetched."""
    images = dict(
        connection.execute(
            "select band, pixels_ujy from source_cutouts where catalog = ? and source_id = ?",
            [fit.row["catalog"], fit.row["source_id"]],
        ).fetchall()
    )
    planes = [np.nan_to_num(np.array(images.get(band, []), float)) for band in ("hsc_i", "hsc_r", "hsc_g")]
    if len({plane.shape for plane in planes}) > 1 or not (peak := np.max(planes, initial=0)) > 0:
        return
    from astropy.visualization import make_lupton_rgb

    inset = axes.inset_axes((0.0, 0.7, 0.2, 0.28))
    inset.imshow(make_lupton_rgb(*planes, stretch=0.3 * peak, Q=8), origin="lower")
    inset.set_axis_off()
