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
        "line_templates.line_templates",
        "model",
        "The AGN's emission lines in Marshall et al.'s model, from weak to strong.",
    ),
    "xray-optical": Plot("population.xray_optical", "catalog", "X-ray against 3000 Å luminosity."),
    "hot-dust": Plot("population.hot_dust", "catalog", "Hot dust against 3000 Å luminosity."),
    "distributions": Plot(
        "population.distributions", "catalog", "Histograms of E(B−V) and stellar mass, by X-ray obscuration."
    ),
    "mass-luminosity": Plot(
        "population.mass_luminosity", "catalog", "Stellar mass against AGN luminosities."
    ),
    "alpha-ox": Plot(
        "population.alpha_ox",
        "catalog",
        "The X-ray slope α_ox against line strength, for AGN with unusual lines.",
    ),
    "population-fits": Plot(
        "hierarchy.population_fits", "catalog", "The latest results of 'agndb fit population'."
    ),
    "baldwin": Plot(
        "population.baldwin",
        "catalog",
        "The mean luminosity and mass of AGN with weak, average and strong lines.",
    ),
    "counterpart-priors": Plot(
        "counterparts.priors", "counterparts", "The magnitudes of counterparts and of unrelated objects."
    ),
    "counterpart-purity": Plot(
        "counterparts.purity",
        "counterparts",
        "The counterparts' purity and completeness, for each cut on their probability.",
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
        "hosts.detected_fraction",
        "spectra",
        "The share of AGN with a detected host, or a resolved image, by luminosity.",
    ),
    "luminosity-redshift": Plot(
        "hosts.luminosity_redshift",
        "spectra",
        "Luminosity against redshift, for AGN with and without a detected host.",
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
    "colour-angle": Plot("hosts.colour_angle", "spectra", "The hosts' colours against their shape angle φ."),
    "host-angles": Plot(
        "angles.host_angles",
        "spectra",
        "The angles that describe the spectra of hosts and of inactive galaxies.",
    ),
    "angle-distributions": Plot(
        "angles.distributions", "spectra", "Histograms of the angles of hosts and of inactive galaxies."
    ),
    "angle-correlations": Plot("angles.correlations", "spectra", "The hosts' angles against the AGN's."),
    "spectrum-examples": Plot(
        "spectra.examples", "spectra", "Up to six decomposed spectra, from old hosts to star-forming ones."
    ),
    "sim-noiseless": Plot("experiments.noiseless", "experiments", "The host angles' errors without noise."),
    "sim-modes": Plot("experiments.modes", "experiments", "Reduced χ² by the numbers of eigenspectra."),
    "sim-host-dispersion": Plot(
        "experiments.host_dispersion",
        "experiments",
        "The scatter of the hosts' fitted angles, by S/N and host fraction.",
    ),
    "sim-confidence": Plot(
        "experiments.confidence", "experiments", "Where 90% of a host's fitted angles fall, by host fraction."
    ),
    "sim-galaxy-types": Plot("experiments.galaxy_types", "experiments", "Six galaxy types' fitted angles."),
    "sim-agn-dispersion": Plot(
        "experiments.agn_dispersion",
        "experiments",
        "The scatter of the AGN's fitted angles, by S/N and host fraction.",
    ),
    "sim-coverage": Plot(
        "experiments.coverage",
        "experiments",
        "The scatter of the hosts' fitted angles, by wavelength coverage.",
    ),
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
    if request.method not in (None, "robust", "paper"):
        raise AgndbError(f"There is no method {request.method!r}. Give robust or paper.")
    if request.parameters and set(request.parameters) != set(plot.parameters):
        raise AgndbError(f"The figure {name} takes {' and '.join(plot.parameters) or 'no parameters'}.")
    for key, value in request.parameters.items():
        if not math.isfinite(value) or (value <= 0 and not key.startswith("colour")):
            raise AgndbError(f"{key} cannot be {value}.")
    module, _, function = plot.function.partition(".")
    with styled():
        return getattr(importlib.import_module(f"agndb.figures.{module}"), function)(connection, request)
