"""Dots and contours; for sources, their medians over the contours of all their draws."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter

from agndb.figures.palette import BLUE, GREY, INK, RED
from agndb.figures.style import LABELS
from agndb.fitting.arrays import Floats

CONTOUR_SHARES = (0.95, 0.68)
MIN_SOURCES_FOR_CONTOURS = 50
MIN_DOTS_FOR_CONTOURS = 500
MAX_ERROR_BARS = 80


def scatter(axes: Axes, sources: pl.DataFrame, draws: pl.DataFrame, x: str, y: str) -> None:
    """The quantities are columns of `draws`. `sources` has their percentiles or, for `log_l_x`, its value."""
    is_limit = sources["l_x_is_limit"] if "log_l_x" in (x, y) else pl.repeat(False, len(sources), eager=True)
    measured = sources.filter(~is_limit)
    (x_low, x_mid, x_high), (y_low, y_mid, y_high) = _percentiles(measured, x), _percentiles(measured, y)
    some = slice(None, None, len(measured) // MAX_ERROR_BARS + 1)
    x_err = np.array([x_mid - x_low, x_high - x_mid])[:, some].clip(0)
    y_err = np.array([y_mid - y_low, y_high - y_mid])[:, some].clip(0)
    axes.errorbar(x_mid[some], y_mid[some], y_err, x_err, fmt="none", ecolor=BLUE, elinewidth=0.4, alpha=0.35)
    marks: dict[str, Any] = {"ms": _dot_size(len(sources)), "mew": 0, "rasterized": len(sources) > 5000}
    axes.plot(x_mid, y_mid, "o", color=BLUE, alpha=0.7, label=f"Medians ({len(measured)})", **marks)
    if (limits := sources.filter(is_limit)).height:
        marker, label = "v" if y == "log_l_x" else "<", f"X-ray limits ({len(limits)})"
        axes.plot(
            _percentiles(limits, x)[1], _percentiles(limits, y)[1], marker, color=GREY, label=label, **marks
        )

    x_range, y_range = (_range(_percentiles(sources, name)[1]) for name in (x, y))
    if len(measured) >= MIN_SOURCES_FOR_CONTOURS:
        contours(
            axes, draws.select(x, y).drop_nulls().to_numpy(), x_range, y_range, "68% and 95% of the draws"
        )
    axes.set(xlim=x_range, ylim=y_range, xlabel=LABELS[x], ylabel=LABELS[y])


def dots(
    axes: Axes, rows: pl.DataFrame, x: str, y: str, *, label: str, marker: str = "o", color: str = BLUE
) -> None:
    if rows.height:
        size = _dot_size(rows.height)
        marks: dict[str, Any] = {"ms": size, "mew": 0, "alpha": 0.75, "rasterized": rows.height > 5000}
        axes.plot(rows[x], rows[y], marker, color=color, label=f"{label} ({rows.height:,})", **marks)
    axes.set(xlabel=LABELS[x], ylabel=LABELS[y])
    axes.locator_params(nbins=6)


def dots_or_contours(axes: Axes, rows: pl.DataFrame, x: str, y: str, *, label: str) -> None:
    """A second population, to set beside the first."""
    if rows.height < MIN_DOTS_FOR_CONTOURS:
        dots(axes, rows, x, y, label=label, marker="s", color=RED)
    else:
        points = rows.select(x, y).drop_nulls().to_numpy()
        contours(axes, points, _range(points[:, 0]), _range(points[:, 1]), f"{label} ({rows.height:,})")


def upper_limits(axes: Axes, x: Floats, y: Floats) -> None:
    """Add sources whose y is a limit to a `scatter`, and make room for them."""
    marks: dict[str, Any] = {"ms": 1.3 * _dot_size(len(x)), "mew": 0, "rasterized": len(x) > 5000}
    axes.plot(x, y, "v", color=GREY, label=f"95% upper limits ({len(x)})", zorder=1, **marks)
    x_ends, y_ends = (*axes.get_xlim(), *_range(x)), (*axes.get_ylim(), *_range(y))
    axes.set(xlim=(min(x_ends), max(x_ends)), ylim=(min(y_ends), max(y_ends)))


def _dot_size(count: int) -> float:
    return float(np.clip(12 / count**0.25, 1, 3.5))


def _percentiles(sources: pl.DataFrame, name: str) -> list[Floats]:
    columns = [name] * 3 if name in sources.columns else [f"{name}_p{level}" for level in (16, 50, 84)]
    return [sources[column].to_numpy() for column in columns]


def _range(values: Floats) -> tuple[float, float]:
    margin = 0.08 * np.ptp(values) + 0.1
    return values.min() - margin, values.max() + margin


def contours(
    axes: Axes, points: Floats, x_range: tuple[float, float], y_range: tuple[float, float], label: str
) -> None:
    counts, x_edges, y_edges = np.histogram2d(points[:, 0], points[:, 1], bins=60, range=(x_range, y_range))
    density = gaussian_filter(counts, 2.0)
    descending = np.sort(density, axis=None)[::-1]
    levels = descending[np.searchsorted(np.cumsum(descending) / descending.sum(), CONTOUR_SHARES)]
    x_centres, y_centres = ((edges[1:] + edges[:-1]) / 2 for edges in (x_edges, y_edges))
    axes.contour(x_centres, y_centres, density.T, np.unique(levels), colors=INK, linewidths=0.6, zorder=3)
    axes.plot([], [], color=INK, lw=0.6, label=label)
