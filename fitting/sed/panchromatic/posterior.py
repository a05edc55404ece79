"""One source's posterior at one redshift: its light, prior and likelihood, and the sampler's view."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.constants import LN_10
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA, Channels, filter_response, window_response
from agndb.fitting.sed.components.base import (
    LOG_LUMINOSITY_UNIT,
    ModelError,
    Point,
    Scene,
    exp10,
    log_dilution,
    total,
)
from agndb.fitting.sed.igm import mean_transmission
from agndb.fitting.sed.observations import Observations, disc_variability
from agndb.fitting.sed.panchromatic.distance import NEARBY_Z, distance_parameter
from agndb.fitting.sed.panchromatic.likelihood import Photometry
from agndb.fitting.sed.panchromatic.model import (
    ACTIVE_LOG_ACCRETION,
    LOG_MASS,
    PanchromaticModel,
    with_all_scales,
)
from agndb.fitting.sed.panchromatic.spectra import log_ujy_per_light
from agndb.fitting.sed.priors import Parameter, from_normals, normal
from agndb.fitting.sed.records import ObservedBand

SIDES = ("host", "agn")
MASS_OUTPUT, ACTIVITY_OUTPUT = 1, 4
"""Rows of `for_sampler`. The activity is above a half for an AGN."""
SIX_MICRONS = window_response([[5.95e4, 6.05e4]])
VARYING_UP_TO_AA = 2.5e4
FOREST_ERROR = 0.5  # The absorption along one line of sight scatters by this share of its mean.
# The sampler's start: the deviation of ln(model / measured), and the mean and deviation of ln(AGN / host).
START_BRIGHTNESS, START_CONTRAST = 0.3, (-1.5, 3.5)
LEAST_DETECTIONS, DETECTION_SIGMAS = 2, 3.0


class Constraint(Protocol):
    """A measurement beside the photometry."""

    parameters: tuple[Parameter, ...]
    response: Floats
    """The rest-frame channels that it needs, of shape (channels, grid)."""
    bands: list[ObservedBand]

    def predict(self, point: Point, scene: Scene, light: Mapping[str, Values]) -> tuple[Values, Values]:
        """The model's value for each of its bands, and the model's own error.

        `light` is the host's and the AGN's in its channels, per unit of mass and of L3000.
        """


class Prediction(NamedTuple):
    """The model in each band, in the units of `Photometry`."""

    flux: Values
    error: Values


class Unfolded(NamedTuple):
    """The model at the sampler's points."""

    point: dict[str, Values]
    log_weight: Values
    """The log of the prior, over a standard normal in the latents."""
    scene: Scene
    light: Point
    prediction: Prediction


class SedPosterior:
    def __init__(
        self,
        model: PanchromaticModel,
        observed: Observations,
        z: float,
        cosmology: Cosmology,
        distance_mpc: float | None = None,
        constraints: Sequence[Constraint] = (),
    ) -> None:
        self.model, self.z, self.cosmology = model, z, cosmology
        self.bands = [*observed.used, *(band for each in constraints for band in each.bands)]
        self.photometry = Photometry(self.bands)
        self._constraints, self._universe_age_yr = constraints, float(cosmology.age_yr(z))
        self._log_distance = math.log10(distance_mpc or cosmology.luminosity_distance_mpc(z))

        bands = filter_response(GRID_AA, observed.filters, z, mean_transmission)
        self.n_photometric, forest_error = len(bands), FOREST_ERROR * (1 - bands.sum(axis=1))
        self._channels = Channels(np.vstack([bands, SIX_MICRONS, *(each.response for each in constraints)]))
        self._reference_ujy = float(np.median(self.photometry.unit_ujy[: len(bands)]))
        self._band_scales = self._reference_ujy / self.photometry.unit_ujy[: len(bands)]
        self._signal_to_noise = self.photometry.signal_to_noise[: len(bands)]

        rest_aa = np.array([band.wavelength_aa for band in observed.used]) / (1 + z)
        self._model_errors = {
            each.name: np.hypot(_interpolated(each.model_error, rest_aa), forest_error)[:, None]
            for each in model.components
        }
        scatter = disc_variability(rest_aa, observed.variability_mag) * (rest_aa < VARYING_UP_TO_AA)
        self._epochs = sorted(
            {epoch for epoch, varies in zip(observed.epochs, scatter, strict=True) if varies}
        )
        self._changes = np.zeros((len(self._channels), len(self._epochs)))
        self._changes[: len(bands)] = (
            np.equal.outer(observed.epochs, np.array(self._epochs, str)) * scatter[:, None]
        )

        own = [*map(_epoch_parameter, self._epochs), *(p for each in constraints for p in each.parameters)]
        own += [distance_parameter(z, cosmology)] if distance_mpc is None and z < NEARBY_Z else []
        self.parameters: dict[str, Parameter] = {**model.parameters, **{each.name: each for each in own}}
        self._starts_from_light = (
            self.parameters.get("log_mass") == LOG_MASS
            and self.parameters["log_accretion"].prior.kind == "normal"
            and int(np.sum(self._signal_to_noise > DETECTION_SIGMAS)) >= LEAST_DETECTIONS
        )

    def completed(self, point: Point) -> dict[str, Values]:
        """The point with the mass, the accretion, L3000 and the distance all present."""
        return {"log_distance": self._log_distance} | with_all_scales(point)

    def band_light(self, point: Point) -> tuple[dict[str, Values], Scene]:
        """Each component's light in the source's channels, with the disc as it was in each band's epoch."""
        scene = Scene(self._channels, self.z, self._universe_age_yr)
        if self._epochs:
            changes = [point[_epoch_parameter(epoch).name] for epoch in self._epochs]
            scene.disc_log_change = self._changes @ np.concatenate(changes)
        return self.model.light(point, scene), scene

    def predict(self, point: Point, light: Point, scene: Scene) -> Prediction:
        """From a completed point, and what `band_light` gives for it."""
        return self._predicted(point, light, scene, self._by_side(light))

    def log_prior(self, point: Point) -> Floats:
        offsets = [(each, point[name] - each.centre(point, self.z)) for name, each in self.parameters.items()]
        return np.sum([each.log_density(offset) for each, offset in offsets], axis=0)

    def log_likelihood(self, point: Point) -> Floats:
        return self.photometry.log_likelihood(*self.predict(self.completed(point), *self.band_light(point)))

    def for_sampler(self, latents: Values) -> Values:
        """The log of the posterior over a standard normal in the latents; then what must converge."""
        point, log_weight, scene, light, prediction = self.unfold(latents)
        agn_light = self._of_sides(light, slice(self.n_photometric, self.n_photometric + 1))["agn"]
        return np.concatenate(
            [
                log_weight + self.photometry.log_likelihood(*prediction),
                point["log_mass"],
                point["log_mass"] + np.log(scene.specific_sfr * 1e10) / LN_10,
                point["log_l3000"] + np.log(agn_light + 1e-12) / LN_10,
                1 / (1 + exp10(3 * (ACTIVE_LOG_ACCRETION - point["log_accretion"]))),
            ]
        )

    def unfold(self, latents: Values) -> Unfolded:
        first = 2 * self._starts_from_light
        point = from_normals([*self.parameters.values()][first:], latents[first:], self.z)
        light, scene = self.band_light(point)
        sides, log_weight = self._by_side(light), 0.0
        if self._starts_from_light:
            point |= self._scales_from_light(latents, sides, point.get("log_distance", self._log_distance))
        point = self.completed(point)
        if self._starts_from_light:
            scales = [self.parameters[name] for name in ("log_mass", "log_accretion")]
            priors = [
                each.walled_log_density(point[each.name] - each.centre(point, self.z)) for each in scales
            ]
            scaling = latents[:2]
            log_weight = sum(priors) + total(scaling * scaling) / 2
        return Unfolded(point, log_weight, scene, light, self._predicted(point, light, scene, sides))

    def _scales_from_light(
        self, latents: Values, sides: Mapping[str, Prediction], log_distance: Values
    ) -> Point:
        """The first two latents set the total light, and the AGN's contrast with the host in that light.

        The data fix those far better than they fix the mass and L3000, which trade off with age and dust.
        The change of variables has a constant Jacobian.
        """
        weights = np.minimum(self._signal_to_noise.clip(0), 10)[None] ** 2
        host, agn = (np.log(weights / weights.sum() @ sides[side].flux + 1e-15) for side in SIDES)
        contrast = START_CONTRAST[0] + START_CONTRAST[1] * latents[1:2]
        host_light = START_BRIGHTNESS * latents[:1] - np.log(1 + np.exp(contrast))
        to_luminosity = math.log10(self._reference_ujy) - log_dilution(self.z, log_distance)
        return {
            "log_mass": (host_light - host) / LN_10 + to_luminosity,
            "log_l3000": (host_light + contrast - agn) / LN_10 + to_luminosity + LOG_LUMINOSITY_UNIT,
        }

    def _by_side(self, light: Mapping[str, Values]) -> dict[str, Prediction]:
        sides = {}
        for side in SIDES:
            parts = [
                (each, light[each.name][: self.n_photometric])
                for each in self.model.components
                if each.side == side
            ]
            flux = sum(part for _, part in parts)
            error = sum(self._model_errors[each.name] * part for each, part in parts)
            sides[side] = Prediction(self._band_scales * flux, self._band_scales * error)
        return sides

    def _of_sides(self, light: Point, rows: slice) -> dict[str, Values]:
        return {
            side: sum(light[each.name][rows] for each in self.model.components if each.side == side)
            for side in SIDES
        }

    def _predicted(
        self, point: Point, light: Point, scene: Scene, sides: Mapping[str, Prediction]
    ) -> Prediction:
        log_ujy = log_ujy_per_light(point, self.z)
        host, agn = (exp10(log_ujy[side] - math.log10(self._reference_ujy)) for side in SIDES)
        parts = [[host * of_host + agn * of_agn for of_host, of_agn in zip(*sides.values(), strict=True)]]
        channel, band = self.n_photometric + 1, self.n_photometric
        for constraint in self._constraints:
            own = self._of_sides(light, slice(channel, channel := channel + len(constraint.response)))
            unit = self.photometry.unit_ujy[band : (band := band + len(constraint.bands))]
            parts.append([each / unit for each in constraint.predict(point, scene, own)])
        return Prediction(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def _epoch_parameter(epoch: str) -> Parameter:
    meaning = "The disc's change from its mean in one survey's epoch, in standard deviations"
    return Parameter(f"change_{epoch}", meaning, normal(0.0, 1.0), (-9.0, 9.0))


def _interpolated(model_error: ModelError, rest_aa: Floats) -> Floats:
    nodes_aa, shares = np.transpose(model_error)
    return np.interp(np.log(rest_aa), np.log(nodes_aa), shares)
