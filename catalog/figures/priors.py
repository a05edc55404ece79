"""The default SED model's priors."""

import math

import numpy as np
from duckdb import DuckDBPyConnection as Connection
from matplotlib.figure import Figure

from agndb.figures import Request
from agndb.figures.palette import BLUE, RED
from agndb.figures.style import PAGE_INCHES, new_figure
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.sed.panchromatic.quantities import quantities
from agndb.results.sed_models import PanchromaticRunModel, run_models

REDSHIFTS = {0.1: BLUE, 2.0: RED}
DRAWS, BINS, COLUMNS = 40_000, 40, 6


def priors(connection: Connection, _request: Request) -> Figure:
    """Those of the results that are shown, or else the defaults."""
    shown = {run_id for (run_id,) in connection.execute("select run_id from current_runs").fetchall()}
    runs = [run for run_id, run in sorted(run_models(connection).items()) if run_id in shown]
    fitted = [run.model for run in runs[::-1] if isinstance(run, PanchromaticRunModel)][:1]
    return priors_of(fitted[0] if fitted else PanchromaticModel.load())


def priors_of(model: PanchromaticModel) -> Figure:
    samples = {z: _sample(model, z) for z in REDSHIFTS}
    names = list(samples[min(REDSHIFTS)])
    rows = math.ceil(len(names) / COLUMNS)
    figure = new_figure(PAGE_INCHES, 0.95 * rows + 0.3)
    for place, name in enumerate(names, start=1):
        axes = figure.add_subplot(rows, COLUMNS, place)
        ends = np.percentile([sample[name] for sample in samples.values()], [0.05, 99.95])
        for z, colour in REDSHIFTS.items():
            axes.stairs(*np.histogram(samples[z][name], BINS, tuple(ends)), color=colour, label=f"z = {z:g}")
        axes.set_xlabel(name, size="small", labelpad=1, parse_math=False)
        axes.set_yticks([])
        axes.tick_params(labelsize="small")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _sample(model: PanchromaticModel, z: float) -> dict[str, np.ndarray]:
    point = model.prior_points(z, DRAWS, np.random.default_rng(0))
    derived = quantities(model, point, z, Cosmology())
    sample = {name: point[name][0] for name in model.parameters}
    if (sample["ebv"] > 0).all():
        sample = {
            ("log10(ebv)" if name == "ebv" else name): np.log10(each) if name == "ebv" else each
            for name, each in sample.items()
        }
    return sample | {"log_sfr − log_mass": derived["log_sfr"] - derived["log_mass"]}
