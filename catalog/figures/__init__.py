"""The figures, by name. matplotlib is imported only when one is drawn."""

from __future__ import annotations

import importlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from agndb.errors import AgndbError, nearest_names

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Request:
    """What a figure is of."""

    object_id: str = ""
    catalog: str | None = None
    family: str | None = None
    method: str | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Plot:
    function: str
    """`module.name` in this package. It takes a connection and a `Request`."""
    subject: Literal["source", "spectrum", "catalog", "spectra", "experiments", "model", "counterparts"]
    caption: str
    parameters: tuple[str, ...] = ()
    """The constants of an extra line, which is drawn if the user gives them."""


PLOTS = {
    "sed": Plot(
        "sed.sed", "source", "The best fit's components, the posterior's 68% band, and the residuals."
    ),
    "corner": Plot("posterior.corner_plot", "source", "The posterior of each quantity, and of each pair."),
    "sed-spectrum": Plot(
        "sed.sed_spectrum",
        "source",
        "The source's spectrum over its best fit, scaled to the same i-band flux.",
    ),
    "priors": Plot("priors.priors", "model", "The default SED model's priors, at two redshifts."),
    "line-templates": Plot(
        "line_templates.line_templates", "model", "The disc's lines for each emline_type."
    ),
    "xray-optical": Plot("population.xray_optical", "catalog", "X-ray against 3000 Å luminosity."),
    "hot-dust": Plot("population.hot_dust", "catalog", "Hot dust against 3000 Å luminosity."),
    "distributions": Plot("population.distributions", "catalog", "E(B−V) and stellar mass, by obscuration."),
    "mass-luminosity": Plot(
        "population.mass_luminosity", "catalog", "Stellar mass against AGN luminosities."
    ),
    "alpha-ox": Plot(
        "population.alpha_ox", "catalog", "α_ox against line type, where free lines are preferred."
    ),
    "population-fits": Plot(
        "hierarchy.population_fits", "catalog", "The latest results of 'agndb fit population'."
    ),
    "baldwin": Plot("population.baldwin", "catalog", "Mean luminosity and mass by line type."),
    "counterpart-priors": Plot(
        "counterparts.priors", "counterparts", "The magnitudes of counterparts and of unrelated objects."
    ),
    "counterpart-purity": Plot(
        "counterparts.purity", "counterparts", "Purity and completeness against a threshold on p_any."
    ),
    "spectrum": Plot("spectra.spectrum", "spectrum", "A spectrum with its AGN, its host and the residual."),
    "line-fits": Plot("line_fits.line_fits", "spectrum", "A spectrum's fits of its emission lines."),
    "bpt": Plot("bpt.bpt", "spectra", "The narrow lines' ratios, by spectral class."),
    "mbh-mstar": Plot(
        "scaling.against_stellar_mass", "spectra", "Black-hole mass against the host's stellar mass."
    ),
    "mbh-sigma": Plot(
        "scaling.against_dispersion", "spectra", "Black-hole mass against the stars' velocity dispersion."
    ),
    "detected-fraction": Plot(
        "hosts.detected_fraction", "spectra", "Detected hosts and resolved images by M_i."
    ),
    "luminosity-redshift": Plot(
        "hosts.luminosity_redshift", "spectra", "M_i against redshift, by detection."
    ),
    "host-agn": Plot(
        "hosts.host_agn",
        "spectra",
        "Host against AGN luminosity. The Eddington lines need mass_to_light and bolometric_correction.",
        ("mass_to_light", "bolometric_correction"),
    ),
    "colour-magnitude": Plot(
        "hosts.colour_magnitude",
        "spectra",
        "Host colour against luminosity. The early types' line needs colour_at_m_star and colour_slope.",
        ("colour_at_m_star", "colour_slope"),
    ),
    "colour-angle": Plot("hosts.colour_angle", "spectra", "The hosts' colours against their first angle."),
    "host-angles": Plot("angles.host_angles", "spectra", "The two angles of hosts and inactive galaxies."),
    "angle-distributions": Plot("angles.distributions", "spectra", "Histograms of the galaxies' angles."),
    "angle-correlations": Plot("angles.correlations", "spectra", "The hosts' angles against the AGN's."),
    "spectrum-examples": Plot("spectra.examples", "spectra", "Six decompositions, from early to late hosts."),
    "sim-noiseless": Plot("experiments.noiseless", "experiments", "The host angles' errors without noise."),
    "sim-modes": Plot("experiments.modes", "experiments", "Reduced χ² by the numbers of eigenspectra."),
    "sim-host-dispersion": Plot("experiments.host_dispersion", "experiments", "The host angles' dispersion."),
    "sim-confidence": Plot("experiments.confidence", "experiments", "The host angles' 90% ellipses by F_H."),
    "sim-galaxy-types": Plot("experiments.galaxy_types", "experiments", "Six galaxy types' fitted angles."),
    "sim-agn-dispersion": Plot("experiments.agn_dispersion", "experiments", "The AGN angles' dispersion."),
    "sim-coverage": Plot("experiments.coverage", "experiments", "The dispersion by wavelength coverage."),
}


class NothingToPlot(AgndbError):
    """The warehouse lacks a figure's input."""


def draw(connection: Connection, name: str, request: Request) -> Figure:
    from agndb.figures.style import styled

    if (plot := PLOTS.get(name)) is None:
        raise AgndbError(f"There is no figure {name!r}. The nearest are {nearest_names(name, PLOTS)}.")
    if bool(request.object_id) != (plot.subject in ("source", "spectrum")):
        wanted = "takes no id" if request.object_id else f"needs the id of a {plot.subject}"
        raise AgndbError(f"The figure {name} {wanted}.")
    if request.parameters and set(request.parameters) != set(plot.parameters):
        raise AgndbError(f"The figure {name} takes {' and '.join(plot.parameters) or 'no parameters'}.")
    for key, value in request.parameters.items():
        if not math.isfinite(value) or (value <= 0 and not key.startswith("colour")):
            raise AgndbError(f"{key} cannot be {value}.")
    module, _, function = plot.function.partition(".")
    with styled():
        return getattr(importlib.import_module(f"agndb.figures.{module}"), function)(connection, request)
