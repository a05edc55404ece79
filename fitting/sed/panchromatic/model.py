"""Which components the default model has, and with which priors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.components.base import Component, Point, Scene
from agndb.fitting.sed.components.disc import Disc
from agndb.fitting.sed.components.host_dust import HostDust
from agndb.fitting.sed.components.stars import Stars
from agndb.fitting.sed.components.torus import Torus
from agndb.fitting.sed.continuum import BOLOMETRIC_CORRECTION
from agndb.fitting.sed.priors import Parameter, Prior, flat
from agndb.fitting.templates.panchromatic import PanchromaticTemplates

LOG_BOLOMETRIC_CORRECTION = math.log10(BOLOMETRIC_CORRECTION)

# Only the ratio of the AGN to its host has a shaped prior, so a fainter copy of a source is simply lighter.
LOG_MASS = Parameter(
    "log_mass", "log10 of the surviving stellar mass, with remnants", flat(4.0, 13.5), (3.0, 15.0), "dex(solMass)"
)
LOG_ACCRETION = Parameter(
    "log_accretion",
    "log10 of the AGN's bolometric luminosity over the host's stellar mass",
    Prior("normal", ((0.4, 31.7, 0.8), (0.2, 33.5, 0.8), (0.4, 34.7, 0.75))),
    (27.0, 41.0),
    "dex(erg/s/solMass)",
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


@dataclass(frozen=True, eq=False)
class PanchromaticModel:
    components: tuple[Component, ...]
    parameters: Mapping[str, Parameter]
    """Those of the components, after the two that scale the host and the AGN."""
    templates: PanchromaticTemplates

    @classmethod
    def of(
        cls,
        templates: PanchromaticTemplates,
        priors: Mapping[str, Prior] | None = None,
        added: Sequence[Component] = (),
    ) -> "PanchromaticModel":
        """An added component replaces any of the same name."""
        own = Stars(templates.populations), HostDust(templates.dust), Disc(templates.quasar), Torus()
        components = tuple({each.name: each for each in (*own, *added)}.values())
        priors = priors or {}
        scales = [LOG_MASS, LOG_ACCRETION]
        if LOG_L3000.name in priors:
            scales = [LOG_MASS if LOG_MASS.name in priors else LOG_ACCRETION, LOG_L3000]
        parameters = {
            each.name: each.with_prior(priors[each.name]) if each.name in priors else each
            for each in (*scales, *(parameter for component in components for parameter in component.parameters))
        }
        return cls(components, parameters, templates)

    def light(self, point: Point, scene: Scene) -> dict[str, Values]:
        """Each component's L_ν in the scene's channels, per unit of mass or of L3000."""
        return {component.name: component.light(point, scene) for component in self.components}


def with_all_scales(point: Point) -> dict[str, Values]:
    """Any two of the mass, the accretion and L3000 give the third."""
    values = dict(point)
    if "log_l3000" not in values:
        values["log_l3000"] = values["log_mass"] + values["log_accretion"] - LOG_BOLOMETRIC_CORRECTION
    log_l_bol = values["log_l3000"] + LOG_BOLOMETRIC_CORRECTION
    if "log_mass" not in values:
        values["log_mass"] = log_l_bol - values["log_accretion"]
    return values | {"log_accretion": log_l_bol - values["log_mass"]}
