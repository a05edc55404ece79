"""Tables of each component's band fluxes for one source. `interpolation` reads them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats, Floats32, Ints
from agndb.fitting.constants import LYMAN_LIMIT_AA
from agndb.fitting.filters import Filter
from agndb.fitting.sed.attenuation import calzetti_optical_depth
from agndb.fitting.sed.marshall import galaxy, quasar
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.parameters import Priors

# These spacings keep interpolation errors under 0.005 mag in every astro-sedpy filter.
E_FOLDING_STEP = 0.25
LAST_EVEN_E_FOLDING = 16.0  # Young stars have faded by here, and nodes are evenly spaced in τ / age beyond.
LATE_NODES = 40
TAU_V_STEP = 0.125
FINE_TAU_V_NODES_PER_STEP = 6
EBV_STEP = 0.025
EMLINE_STEP = 0.125
TRACE = 1e-12  # The response of a band wholly beyond the Lyman limit: the tables hold logarithms.


class Axis(NamedTuple):
    start: float
    step: float
    size: int

    @classmethod
    def covering(cls, low: float, high: float, step: float) -> "Axis":
        """Nodes at multiples of `step`, so that one falls on the kink at zero."""
        first = math.floor(low / step)
        return cls(first * step, step, max(math.ceil(high / step) - first + 1, 2))

    def nodes(self) -> Floats:
        return self.start + self.step * np.arange(self.size)


class GalaxyTable(NamedTuple):
    """Fluxes per solar mass formed, at the stellar grid's own ages.

    A composite population is tabulated against age / τ, which sets how much light comes from young
    stars. Few values of it are possible at a young age, so age i has its own run of rows, from
    `first_row[i]` to `first_row[i + 1]`.
    """

    age_yr: Floats
    first_row: Ints
    tau_v: Axis
    log_composite: Floats32
    """Natural logarithms, of shape (rows, τV nodes, bands)."""
    composite_mass: Floats
    """The mass that survives, for each row."""
    single: Floats32
    """Shape (ages, fine τV nodes, bands)."""
    single_mass: Floats


class DiscTable(NamedTuple):
    ebv: Axis
    emline_type: Axis
    log_flux: Floats32
    """Natural logarithms of flux per erg/s of L3000, of shape (E(B−V) nodes, emline_type nodes, bands)."""
    factor: Floats
    """Multiplies each band's flux."""


class FluxTables(NamedTuple):
    galaxy: GalaxyTable
    disc: DiscTable
    dust: Floats
    """Flux per erg/s of L3µm."""


class TableBuilder:
    """Holds the part of the work that is the same for every source."""

    def __init__(self, model: SedModel, priors: Priors) -> None:
        self.model = model
        self._tau_v = Axis.covering(0.0, 10 ** priors.log_tau_v[1], TAU_V_STEP)
        self._ebv = Axis.covering(*priors.ebv, EBV_STEP)
        self._emline_type = Axis.covering(
            min(priors.emline_type[0], 0), max(priors.emline_type[1], 0), EMLINE_STEP
        )

        stars, nodes = model.stars, _e_folding_nodes()
        row_counts = np.searchsorted(nodes, galaxy.e_foldings(stars.log_age, priors.log_tau[0])) + 1
        self._first_row = np.concatenate([[0], np.cumsum(row_counts)])
        row_e_foldings = np.concatenate([nodes[:count] for count in row_counts])
        populations = galaxy.population_weights(stars, np.repeat(stars.log_age, row_counts), row_e_foldings)
        self._composite_mass = populations @ stars.surviving_mass
        self._populations = np.where(populations > 1e-20, populations, 0).astype(np.float32)

        optical_depth = calzetti_optical_depth(stars.wavelength_aa)
        self._attenuation = np.exp(-np.outer(optical_depth, self._tau_v.nodes()))
        self._reddening = quasar.reddening_factor(model.quasar, self._ebv.nodes())
        self._unreddened = quasar.disc_luminosity(model.quasar, 0.0, self._emline_type.nodes()).T.copy()
        self._dust = quasar.hot_dust_luminosity(model.quasar.wavelength_aa)

    def for_source(self, z: float, filters: Sequence[Filter], factors: Floats | None = None) -> FluxTables:
        """Fluxes in µJy. `factors`, of shape (bands, 2), multiply the host's, and with any sign the AGN's."""
        model, responses = self.model, []
        for grid_aa in (model.stars.wavelength_aa, model.quasar.wavelength_aa):
            responses.append(response := model.response(grid_aa, z, filters))
            beyond_lyman_limit = ~response.any(axis=1)
            response[beyond_lyman_limit, np.searchsorted(grid_aa, LYMAN_LIMIT_AA)] = (
                TRACE * model.ujy_per_luminosity(z)
            )
        on_stars, on_quasar = responses
        of_host, of_agn = np.ones((2, len(filters))) if factors is None else factors.T.copy()
        return self._for_responses(
            on_stars * of_host[:, None],
            on_quasar,
            of_agn,
            oldest_log_age=math.log10(model.cosmology.age_yr(z)),
        )

    def for_rest_wavelengths(self, rest_aa: Sequence[float]) -> FluxTables:
        """L_ν in erg/s/Hz."""

        def sampling(grid_aa: Floats) -> Floats:
            position = np.interp(rest_aa, grid_aa, np.arange(len(grid_aa)))
            return np.maximum(1 - np.abs(np.arange(len(grid_aa)) - position[:, None]), 0)

        grids = self.model.stars.wavelength_aa, self.model.quasar.wavelength_aa
        return self._for_responses(
            sampling(grids[0]), sampling(grids[1]), np.ones(len(rest_aa)), oldest_log_age=np.inf
        )

    def _for_responses(
        self, on_stars: Floats, on_quasar: Floats, of_agn: Floats, *, oldest_log_age: float
    ) -> FluxTables:
        log_disc = np.log(_through_screens(self._reddening, on_quasar, self._unreddened)).astype(np.float32)
        disc = DiscTable(self._ebv, self._emline_type, log_disc, of_agn)
        return FluxTables(
            self._galaxy_table(on_stars, oldest_log_age), disc, of_agn * (on_quasar @ self._dust)
        )

    def _galaxy_table(self, response: Floats, oldest_log_age: float) -> GalaxyTable:
        stars = self.model.stars
        ages = min(int(np.searchsorted(stars.log_age, oldest_log_age)) + 1, len(stars.log_age))
        single = _through_screens(stars.luminosity[:ages], response, self._attenuation)
        scale = single.max(axis=0)  # Keeps the sums within single precision's range.
        relative = (single / scale).astype(np.float32).reshape(ages, -1)
        composite = (self._populations[: self._first_row[ages], :ages] @ relative).reshape(-1, *scale.shape)
        log_composite = np.log(composite, out=composite)
        log_composite += np.log(scale).astype(np.float32)
        return GalaxyTable(
            10 ** stars.log_age[:ages],
            self._first_row,
            self._tau_v,
            log_composite,
            self._composite_mass,
            _subdivide_tau_v(single),
            stars.surviving_mass,
        )


def _through_screens(left: Floats, response: Floats, right: Floats) -> Floats:
    """Σ_λ left[i, λ] · response[band, λ] · right[λ, j], as (i, j, band), over each band's own range."""
    fluxes = np.empty((len(left), right.shape[1], len(response)))
    for band, weights in enumerate(response):
        seen = np.flatnonzero(weights)
        span = slice(seen[0], seen[-1] + 1)
        fluxes[:, :, band] = left[:, span] @ (weights[span, None] * right[span])
    return fluxes


def _subdivide_tau_v(fluxes: Floats) -> Floats32:
    """Add τV nodes until the fluxes themselves, not their logarithms, can be interpolated."""
    coarse = np.arange(fluxes.shape[1])
    fine = np.arange(coarse[-1] * FINE_TAU_V_NODES_PER_STEP + 1) / FINE_TAU_V_NODES_PER_STEP
    shares = np.maximum(1 - np.abs(fine[:, None] - coarse), 0)
    return np.exp((shares @ np.log(fluxes)).astype(np.float32))


def _e_folding_nodes() -> Floats:
    even = np.arange(0, LAST_EVEN_E_FOLDING, E_FOLDING_STEP)
    remaining = np.maximum(1 - np.arange(LATE_NODES + 1) / LATE_NODES, 1e-6)
    return np.concatenate([even, LAST_EVEN_E_FOLDING / remaining])
