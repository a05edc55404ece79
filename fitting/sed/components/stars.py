"""Stars and their gas, behind diffuse dust and, while young, their birth clouds (Charlot & Fall 2000)."""

import functools
from typing import Literal

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.constants import LYMAN_LIMIT_AA
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.attenuation import calzetti_optical_depth
from agndb.fitting.sed.channels import GRID_AA, Channels, on_grid, window_response
from agndb.fitting.sed.components import history
from agndb.fitting.sed.components.base import (
    FREQUENCY,
    LOG_L_NU_UNIT,
    ModelError,
    Point,
    Scene,
    black_body,
    bump,
    exp10,
    outer,
    spread_over,
    total,
)
from agndb.fitting.sed.priors import Parameter, Trend, normal
from agndb.fitting.templates.panchromatic import Populations

V_BAND_AA = 5500.0
METALLICITY_SPREAD_DEX = 0.22
STEEP_SLOPE, BUMP_AA, BUMP_LOG_WIDTH, BUMP_DEPTH = -0.5, 2175.0, 0.08, 0.8
USUAL_STEEPNESS = 0.35
BALANCE_EDGES_AA = np.array([LYMAN_LIMIT_AA, 2000.0, 4000.0, 9000.0, 4e4])
# The shells of old giants add this much at 12 µm, over the stars' own f_ν at 3.4 µm, as in passive galaxies.
SHELL_SHARE, SHELL_TEMPERATURE_K, SHELL_AA, STARLIGHT_AA = 0.07, 330.0, 1.2e5, 3.4e4
CO_AA, CO_LOG_WIDTH, CO_DEPTH = 4.7e4, 0.1, 0.13  # Cool stars absorb here, but the templates' do not.

_CALZETTI = calzetti_optical_depth(GRID_AA.clip(LYMAN_LIMIT_AA))
_STEEP = _CALZETTI * (GRID_AA / V_BAND_AA) ** STEEP_SLOPE + BUMP_DEPTH * bump(BUMP_AA, BUMP_LOG_WIDTH)
# A screen takes its spread across a band from its first curve, so that one is the usual mixture.
_USUAL = _CALZETTI + USUAL_STEEPNESS * (_STEEP - _CALZETTI)
_CURVES = np.array([_USUAL, _STEEP - _CALZETTI, V_BAND_AA / GRID_AA])
_BALANCE_WINDOWS = window_response(np.column_stack([BALANCE_EDGES_AA[:-1], BALANCE_EDGES_AA[1:]]))
_BALANCE = _BALANCE_WINDOWS * np.diff(np.log(BALANCE_EDGES_AA))[:, None] * FREQUENCY


class StarsAndGas:
    name = "stars"
    side: Literal["host", "agn"] = "host"
    model_error: ModelError = ((1500.0, 0.07), (4000.0, 0.04))
    parameters: tuple[Parameter, ...] = (
        *history.PARAMETERS,
        Parameter(
            "log_metallicity", "log10 of the stars' and gas's Z/Zsun", normal(-0.15, 0.22), (-1.5, 1.0)
        ),
        Parameter(
            "log_tau_v",
            "log10 of the diffuse dust's V-band optical depth",
            normal(-0.55, 0.38),
            (-6, 1.4),
            trend=Trend(0.7, (("sfh_activity", 0.2),)),
        ),
        Parameter(
            "attenuation_steepness",
            "0 is Calzetti's curve; 1 is that times wavelength^-0.5, with a 2175 A bump",
            normal(USUAL_STEEPNESS, 0.35),
            (-0.5, 2.0),
        ),
        Parameter(
            "log_clear_share",
            "log10 of the starlight that escapes through holes in the dust, over the rest",
            normal(-1.2, 0.6),
            (-6.0, 2.0),
        ),
        Parameter(
            "log_birth_cloud",
            "log10 of the extra optical depth of stars under 10 Myr, over the diffuse one",
            normal(0.0, 0.25),
            (-2.0, 1.5),
        ),
    )

    def __init__(self, populations: Populations) -> None:
        self.populations = populations
        rayleigh_jeans = (GRID_AA / populations.wavelength_aa[-1]) ** -2
        l_nu = on_grid(populations.wavelength_aa, populations.luminosity, rayleigh_jeans) / 10**LOG_L_NU_UNIT
        shell = black_body(SHELL_TEMPERATURE_K) / np.interp(
            SHELL_AA, GRID_AA, black_body(SHELL_TEMPERATURE_K)
        )
        starlight = l_nu[..., np.searchsorted(GRID_AA, STARLIGHT_AA), None]
        l_nu *= 1 - CO_DEPTH * bump(CO_AA, CO_LOG_WIDTH) * (populations.log_age[:, None] > 7)
        self.l_nu = (l_nu + SHELL_SHARE * starlight * shell) * (GRID_AA > LYMAN_LIMIT_AA)

    def light(self, point: Point, scene: Scene) -> Values:
        edges_yr = history.bin_edges_yr(scene.universe_age_yr)
        templates, surviving = _binned(self, scene.universe_age_yr)
        metals = spread_over(
            self.populations.log_metallicity, point["log_metallicity"], METALLICITY_SPREAD_DEX
        )
        formed = history.formed_masses(point, edges_yr, scene.universe_age_yr)
        formed = formed / (surviving @ formed)
        scene.specific_sfr, scene.formed_mass = total(formed[:2]) / history.SFR_WINDOW_YR, total(formed)

        channels, n_young = scene.channels.with_rows(_BALANCE), len(metals)
        masses, bands = outer(formed, metals), channels.of(templates)
        young, old = bands[:, :n_young] @ masses[:n_young], bands[:, n_young:] @ masses[n_young:]
        seen = self._attenuated(point, channels, young, old, np.diff(edges_yr).repeat(n_young) @ templates)
        scene.absorbed_starlight = total((young + old - seen)[len(scene.channels) :])
        return seen[: len(scene.channels)]

    def _attenuated(
        self, point: Point, channels: Channels, young: Values, old: Values, typical: Floats
    ) -> Values:
        depth = exp10(point["log_tau_v"])
        diffuse = np.concatenate([depth, depth * (point["attenuation_steepness"] - USUAL_STEEPNESS)])
        cloud = channels.means(_CURVES[2:], typical) @ exp10(point["log_tau_v"] + point["log_birth_cloud"])
        dusty = 1 / (1 + exp10(point["log_clear_share"]))
        return (young * np.exp(-cloud) + old) * (
            1 + dusty * (channels.transmitted(_CURVES[:2], diffuse, typical) - 1)
        )


@functools.lru_cache(1)  # A fit asks for the same several times over.
def _binned(stars: StarsAndGas, universe_age_yr: float) -> tuple[Floats, Floats]:
    """A spectrum for each bin of age and each metallicity; and, as a row, each bin's surviving mass."""
    shares = history.population_shares(history.bin_edges_yr(universe_age_yr), stars.populations.log_age)
    templates = np.swapaxes(shares @ stars.l_nu, 0, 1).reshape(-1, len(GRID_AA))
    return templates, (shares @ stars.populations.surviving_mass.T).mean(axis=1)[None]
