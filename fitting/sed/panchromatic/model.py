"""Which components the default model has, and with which priors."""

import functools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from agndb.errors import AgndbError, nearest_names
from agndb.fitting.arrays import Floats
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.components import xrays
from agndb.fitting.sed.components.base import Component, Point, Scene
from agndb.fitting.sed.components.disc import Disc
from agndb.fitting.sed.components.host_dust import HostDust
from agndb.fitting.sed.components.stars import StarsAndGas
from agndb.fitting.sed.components.table import TableComponent
from agndb.fitting.sed.components.torus import Torus
from agndb.fitting.sed.continuum import BOLOMETRIC_CORRECTION
from agndb.fitting.sed.panchromatic.settings import PanchromaticSettings
from agndb.fitting.sed.priors import Parameter, Prior, Trend, flat, from_normals
from agndb.fitting.templates.panchromatic import PanchromaticTemplates, locate_panchromatic
from agndb.fitting.templates.sets import TemplateFiles

LOG_BOLOMETRIC_CORRECTION = math.log10(BOLOMETRIC_CORRECTION)

# The mass has a flat prior, so that a fainter copy of a source is simply lighter. It ends where galaxies do,
# or a quasar at z = 6 could pass for a starburst of 10¹² M☉.
_HEAVY_END = ((12.0, 1.0), (12.2, 0.6), (12.4, 0.14), (12.6, 0.01), (12.8, 3e-4), (13.0, 4e-6), (13.5, 1e-9))
LOG_MASS = Parameter(
    "log_mass",
    "log10 of the surviving stellar mass, with remnants",
    Prior("table", ((4.0, 1.0), *_HEAVY_END)),
    (3.0, 15.0),
    "dex(solMass)",
    Trend(-1.0),
)
LOG_ACCRETION = Parameter(
    "log_accretion",
    "log10 of the AGN's bolometric luminosity over the host's stellar mass",
    Prior("normal", ((0.25, 31.5, 0.8), (0.13, 33.2, 0.8), (0.58, 34.4, 0.7), (0.04, 35.6, 0.8))),
    (27.0, 41.0),
    "dex(erg/s/solMass)",
    Trend(1.0),
)
LOG_L3000 = Parameter(
    "log_l3000",
    "log10 of lambda L_lambda of the disc's unreddened continuum at 3000 A",
    flat(35.0, 52.0),
    (35.0, 52.0),
    "dex(erg/s)",
)
"""It follows from the other two, unless the user gives it a prior."""

ACTIVE_LOG_ACCRETION = 32.7
"""A galaxy has an AGN above this: 0.002 of the Eddington limit of a black hole with 0.2% of its mass."""
_IS_DERIVED = re.compile(
    r"z|(change|rest|agn_fraction)_.*|"
    r"log_(mass|accretion|l3000|distance|mass_formed|sfr|l_ir|l_bol|l_dust|l6um|likelihood|fibre_share)"
)
"""The names of what a fit reports beside its components' parameters."""


@dataclass(frozen=True, eq=False)
class PanchromaticModel:
    components: tuple[Component, ...]
    parameters: Mapping[str, Parameter]
    """Those of the components, after the two that scale the host and the AGN."""
    xray_parameters: tuple[Parameter, ...]
    templates: PanchromaticTemplates

    @classmethod
    def load(
        cls, settings: PanchromaticSettings | None = None, files: TemplateFiles | None = None
    ) -> "PanchromaticModel":
        """By default, with the `builtin` templates. A user's component replaces any of the same name."""
        settings = settings or PanchromaticSettings()
        templates, own = _own_components(files or locate_panchromatic())
        every: tuple[Component, ...] = (*own, *map(TableComponent, settings.components))
        components, priors = tuple({each.name: each for each in every}.values()), dict(settings.priors)
        scales = [LOG_MASS, LOG_ACCRETION]
        if LOG_L3000.name in priors:
            scales = [LOG_MASS if LOG_MASS.name in priors else LOG_ACCRETION, LOG_L3000]
        declared = [*scales, *(parameter for each in components for parameter in each.parameters)]
        of_xrays = xrays.PARAMETERS if settings.xrays else ()
        names = [each.name for each in (*declared, *of_xrays)]
        if repeated := [name for name in names[2:] if names.count(name) > 1 or _IS_DERIVED.fullmatch(name)]:
            raise AgndbError(f"The model already has a {repeated[0]}. Give your component's another name.")
        if unknown := sorted(priors.keys() - set(names)):
            remedy = f"The nearest are {nearest_names(unknown[0], names)}."
            if unknown[0] in (each.name for each in xrays.PARAMETERS):
                remedy = "It has one with --xrays."
            raise AgndbError(f"The model has no parameter {unknown[0]!r}. {remedy}")

        def chosen(parameter: Parameter) -> Parameter:
            return parameter.with_prior(priors[parameter.name]) if parameter.name in priors else parameter

        return cls(
            components,
            {each.name: chosen(each) for each in declared},
            tuple(map(chosen, of_xrays)),
            templates,
        )

    def declared(self) -> list[tuple[str, Parameter]]:
        """Every parameter that does not depend on the source, after the name of its part of the model."""
        parts = {parameter.name: each.name for each in self.components for parameter in each.parameters}
        own = [(parts.get(name, "scale"), each) for name, each in self.parameters.items()]
        return own + [("xrays", each) for each in self.xray_parameters]

    def prior_points(self, z: float, count: int, rng: np.random.Generator) -> dict[str, Floats]:
        latents = rng.standard_normal((len(self.parameters), count))
        return with_all_scales(from_normals(self.parameters.values(), latents, z))

    def light(self, point: Point, scene: Scene) -> dict[str, Values]:
        """Each component's L_ν in the scene's channels, per unit of mass or of L3000."""
        return {component.name: component.light(point, scene) for component in self.components}


@functools.lru_cache(1)  # A notebook may fit one source after another.
def _own_components(files: TemplateFiles) -> tuple[PanchromaticTemplates, tuple[Component, ...]]:
    templates = PanchromaticTemplates.load(files)
    host = StarsAndGas(templates.populations), HostDust(templates.dust)
    return templates, (*host, Disc(templates.quasar), Torus())


def with_all_scales(point: Point) -> dict[str, Values]:
    """Any two of the mass, the accretion and L3000 give the third."""
    values = dict(point)
    if "log_l3000" not in values:
        values["log_l3000"] = values["log_mass"] + values["log_accretion"] - LOG_BOLOMETRIC_CORRECTION
    log_l_bol = values["log_l3000"] + LOG_BOLOMETRIC_CORRECTION
    if "log_mass" not in values:
        values["log_mass"] = log_l_bol - values["log_accretion"]
    return values | {"log_accretion": log_l_bol - values["log_mass"]}
