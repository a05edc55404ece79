"""The disc's emission lines (Fig. 1 of Marshall et al. 2022)."""

import matplotlib
import numpy as np
from duckdb import DuckDBPyConnection as Connection
from matplotlib.figure import Figure

from agndb.figures import Request
from agndb.figures.style import LABELS, PAGE_INCHES, new_figure
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.quasar import line_factor
from agndb.results.sed_models import run_models

EMLINE_TYPES = np.arange(-2, 4)
PANELS_AA = ((1150, 2000), (2650, 2950), (4750, 5100), (6350, 6800))
LINES_AA = {
    "Lyα": 1216,
    "Si IV": 1400,
    "C IV": 1549,
    "C III]": 1909,
    "Mg II": 2799,
    "Hβ": 4863,
    "[O III]": 5008,
    "Hα": 6565,
}


def line_templates(connection: Connection, _request: Request) -> Figure:
    """The templates of the latest fit, or else the default ones."""
    models = run_models(connection)
    template = (models[max(models)] if models else SedModel.load()).quasar
    figure = new_figure(PAGE_INCHES, 2.6)
    panels = figure.subplots(1, len(PANELS_AA), sharey=True, width_ratios=(3, 1, 1.2, 1.2))
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(EMLINE_TYPES)))
    for axes, (start_aa, stop_aa) in zip(panels, PANELS_AA, strict=True):
        seen = (template.wavelength_aa > start_aa) & (template.wavelength_aa < stop_aa)
        factors = line_factor(template, EMLINE_TYPES)[:, seen]
        for emline_type, factor, colour in zip(EMLINE_TYPES, factors, colours, strict=True):
            axes.plot(template.wavelength_aa[seen], factor, color=colour, lw=0.8, label=str(emline_type))
        names = axes.secondary_xaxis("top")
        names.set_xticks(list(LINES_AA.values()), list(LINES_AA))
        axes.set(xlim=(start_aa, stop_aa))
        axes.tick_params(top=False)
    panels[0].set(ylabel="Flux / continuum", ylim=(0, None))
    panels[0].legend(title="emline_type", ncols=2, loc="upper right")
    figure.supxlabel(LABELS["rest_aa"], size="medium")
    return figure
