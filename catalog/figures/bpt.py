"""The narrow lines' diagnostic diagrams (Baldwin, Phillips & Terlevich 1981)."""

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from matplotlib.figure import Figure

from agndb.figures import NothingToPlot, Request
from agndb.figures.palette import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED
from agndb.figures.style import PAGE_INCHES, new_figure

_CLASSES = {
    "type1": ("Type 1", PURPLE, "D"),
    "type2": ("Type 2", RED, "o"),
    "liner": ("LINER", ORANGE, "s"),
    "composite": ("Composite", GREEN, "^"),
    "star_forming": ("Star-forming", BLUE, "*"),
    "passive": ("Passive", GREY, "x"),
}
_RATIOS = """
    from narrow_line_ratios join spectrum_classes using (spectrum_id, method)
    where reliable and log_oiii_hbeta + log_nii_halpha is not null
    qualify method = coalesce(?, max(method) over ())
"""
_CURVES = (
    "select x, bpt_kauffmann(x) as kauffmann, bpt_kewley(x) as kewley from (select unnest(?::double[]) as x)"
)
_MOST_WITH_ERRORS = 300


def bpt(connection: Connection, request: Request) -> Figure:
    if (ratios := connection.sql(_RATIOS, params=[request.method]).pl()).is_empty():
        raise NothingToPlot(
            "No reliable spectrum has narrow Hα, Hβ, [N II] and [O III]. Run 'agndb measure'."
        )
    figure, is_few = new_figure(PAGE_INCHES, 3.7), len(ratios) <= _MOST_WITH_ERRORS
    nitrogen, sulphur = figure.subplots(1, 2, sharey=True)
    for axes, column in (nitrogen, "log_nii_halpha"), (sulphur, "log_sii_halpha"):
        for name, (label, colour, marker) in _CLASSES.items():
            if len(some := ratios.filter(pl.col(column).is_not_null(), spectral_class=name)):
                errors = (some["log_oiii_hbeta_err"], some[f"{column}_err"]) if is_few else (None, None)
                axes.errorbar(
                    some[column], some["log_oiii_hbeta"], *errors, fmt=marker, color=colour, elinewidth=0.4,
                    ms=3.5 if is_few else 1, label=label, rasterized=not is_few,
                )  # fmt: skip
    curves = connection.sql(_CURVES, params=[np.linspace(-3, 0.4, 340).tolist()]).pl()
    starbursts = curves.filter(pl.col("x").is_between(-1.28, 0))  # Where the two curves meet.
    nitrogen.plot(starbursts["x"], starbursts["kauffmann"], "--", color=INK, label="Kauffmann et al. 2003")
    nitrogen.plot(curves["x"], curves["kewley"], color=INK, label="Kewley et al. 2001")
    x = np.linspace(-3, 0.3, 330)
    sulphur.plot(x, 0.72 / (x - 0.32) + 1.3, color=INK)
    x = np.array([-0.315, 0.4])
    sulphur.plot(x, 1.89 * x + 0.76, ":", color=INK, label="Kewley et al. 2006")
    for axes, column, line in (nitrogen, "log_nii_halpha", "[N II]"), (sulphur, "log_sii_halpha", "[S II]"):
        axes.set(xlim=_limits(ratios[column], -1.6, 0.6), xlabel=f"log {line} / Hα")
    nitrogen.set(ylim=_limits(ratios["log_oiii_hbeta"], -1.1, 1.4), ylabel="log [O III] / Hβ")
    drawn = {
        label: each
        for axes in figure.axes
        for each, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(drawn.values(), drawn.keys(), ncols=5, loc="outside lower center")
    return figure


def _limits(values: pl.Series, low: float, high: float) -> tuple[float, float]:
    known = values.drop_nulls().to_numpy()
    return known.min(initial=low + 0.1) - 0.1, known.max(initial=high - 0.1) + 0.1
