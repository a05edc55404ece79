"""One spectrum's fits of its emission lines."""

import numpy as np
from duckdb import DuckDBPyConnection as Connection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agndb.figures import NothingToPlot, Request
from agndb.figures.palette import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY
from agndb.figures.style import LABELS, PAGE_INCHES, new_figure
from agndb.fitting.spectra.quantities.drawings import WindowCurves, spectrum_curves
from agndb.fitting.spectra.quantities.line_list import read_line_list
from agndb.fitting.spectra.quantities.measure import Measurer
from agndb.results.spectra.line_fits import read_line_fits
from agndb.results.spectra.measurement_inputs import read_decomposed, read_inputs
from agndb.results.spectra.names import require_spectra

_COLOURS = {"Fe II": PURPLE, "Other broad lines": SKY, "Narrow lines": GREEN, "Broad line": RED}
_INPUTS = """
    select method, status, z, spectral_class, flags
    from measurement_inputs join spectrum_classes using (spectrum_id, method)
    where spectrum_id = ? and method = coalesce(?, method) order by status <> 'ok', method = 'paper' limit 1
"""
_BROAD_LINES = """
    select line, status, fwhm_km_s, fwhm_err_km_s from emission_lines
    where spectrum_id = ? and method = ? and kind = 'broad'
"""
_REMEDIES = {"not_measured": "'agndb measure'", "not_decomposed": "'agndb fit spectra' and 'agndb measure'"}


def line_fits(connection: Connection, request: Request) -> Figure:
    name = request.object_id
    require_spectra(connection, [name])
    [(method, status, z, spectral_class, flags)] = connection.execute(
        _INPUTS, [name, request.method]
    ).fetchall()
    if status != "ok":
        remedy = f" Run {_REMEDIES[status]}." if status in _REMEDIES else ""
        raise NothingToPlot(f"{name} has no line fits, because its status is {status}.{remedy}")
    windows = read_line_fits(connection, [name], method).get((name, method))
    if not windows and "outdated" in flags:
        windows = _fitted_again(connection, name, method)
    if not windows:
        raise NothingToPlot(f"{name} has no good pixels around any line.")
    outcomes = {
        line: f"FWHM {fwhm_km_s:,.0f} ± {error_km_s:,.0f} km/s" if fwhm_km_s else why.replace("_", " ")
        for line, why, fwhm_km_s, error_km_s in connection.execute(_BROAD_LINES, [name, method]).fetchall()
    }
    figure = new_figure(PAGE_INCHES, 0.8 + 2.3 * len(windows))
    panels = figure.subplots(2 * len(windows), height_ratios=(4, 1) * len(windows))
    for window, top, bottom in zip(windows, panels[::2], panels[1::2], strict=True):
        _draw(window, top, bottom)
        title = f"Broad {window.title}: {outcomes[window.name]}" if window.name in outcomes else window.title
        data = "starlight subtracted" if window.is_host_subtracted else "whole spectrum"
        top.set_title(f"{title}; {data}", loc="left", size="medium", parse_math=False)
    panels[-1].set_xlabel(LABELS["rest_aa"])
    figure.supylabel(LABELS["f_lambda"], size="medium")
    figure.suptitle(
        "   ".join([name, f"z = {z:.3f}", method, spectral_class, *flags]), parse_math=False, size=9
    )
    drawn = {line.get_label(): line for axes in panels[::2] for line in axes.lines}
    figure.legend(drawn.values(), drawn.keys(), ncols=4, loc="outside lower center")
    return figure


def _fitted_again(connection: Connection, name: str, method: str) -> list[WindowCurves]:
    """agndb 0.1.0 did not store its fits."""
    [(_, spectrum)] = read_decomposed(
        connection, read_inputs(connection, [method], [name], only_missing=False)
    )
    found = Measurer(read_line_list()).measure(spectrum)
    return spectrum_curves(found.windows, spectrum.rest_aa, spectrum.flux, spectrum.error, found.starlight)


def _draw(window: WindowCurves, top: Axes, bottom: Axes) -> None:
    rest_aa, flux, model, is_left_out = window.rest_aa, window.flux, window.model, np.isnan(window.error)
    top.plot(rest_aa, flux, color=GREY, lw=0.5, label="Spectrum")
    if np.isfinite(flux[is_left_out]).any():
        top.plot(rest_aa, np.where(is_left_out, flux, np.nan), color=ORANGE, lw=0.5, label="Left out")
    top.plot(rest_aa, model, color=INK, lw=1.4, label="Fit")
    for label, part in window.parts.items():
        top.plot(rest_aa, window.continuum + part, color=_COLOURS[label], lw=0.7, label=label)
    top.plot(rest_aa, window.continuum, color=BLUE, lw=0.7, label="Power law")
    low, high = np.nanpercentile(flux, [0.5, 97])
    # Beside a broad line, the narrow lines may leave the frame.
    if (broad := window.parts.get("Broad line")) is None:
        high, room = max(high, model.max()), 0.15
    else:
        high, room = max(high, (window.continuum + broad).max()), 0.6
    low = min(low, window.continuum.min())
    if high > low:
        top.set_ylim(low - 0.05 * (high - low), high + room * (high - low))
    top.set_xlim(rest_aa[0], rest_aa[-1])
    top.tick_params(labelbottom=False)
    bottom.axhline(0, color=INK, lw=0.4)
    bottom.plot(rest_aa, (flux - model) / window.error, color=GREY, lw=0.5)
    bottom.set(xlim=rest_aa[[0, -1]], ylim=(-5, 5), ylabel="χ")
