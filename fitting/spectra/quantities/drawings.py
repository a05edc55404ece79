"""A window's model in a form that is stored, and the curves that figures draw from it."""

from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S
from agndb.fitting.spectra.quantities.gaussians import LEVEL, PEAK_PER_AREA, SLOPE
from agndb.fitting.spectra.quantities.lines import WindowFit
from agndb.fitting.spectra.quantities.profiles import AREA, CENTRE, SIGMA
from agndb.fitting.spectra.quantities.rest_frame import is_within, joined_ends, place_km_s
from agndb.fitting.spectra.quantities.starlight import Starlight
from agndb.fitting.spectra.quantities.window_pixels import BIN_KM_S
from agndb.fitting.spectra.quantities.windows import BROAD, IRON, NARROW, OTHER_BROAD

PART_LABELS = {IRON: "Fe II", OTHER_BROAD: "Other broad lines", NARROW: "Narrow lines", BROAD: "Broad line"}


@dataclass(frozen=True, eq=False)
class WindowModel:
    """A row of `measured_windows`."""

    name: str
    title: str
    start_aa: float
    stop_aa: float
    centre_aa: float
    is_host_subtracted: bool
    level: float
    slope: float
    gaussians: Floats
    ignored_aa: Floats


@dataclass(frozen=True, eq=False)
class WindowCurves:
    """A window's pixels and model, in 1e-17 erg/s/cm²/Å. Bad pixels are NaN."""

    name: str
    title: str
    rest_aa: Floats
    flux: Floats
    """Less the starlight, if that was subtracted."""
    error: Floats
    """NaN also where the fit left a pixel out."""
    is_host_subtracted: bool
    continuum: Floats
    parts: dict[str, Floats]
    """By label, without the continuum."""

    @property
    def model(self) -> Floats:
        return self.continuum + sum(self.parts.values())


def window_model(fit: WindowFit) -> WindowModel:
    best, unit, window = fit.best, fit.given.flux_unit, fit.best.window
    parts, ignored_aa = best.parts, np.array(window.listed.masks_aa, float).ravel()
    columns = (
        window.part,
        window.gaussians.centre_km_s + parts[:, CENTRE],
        parts[:, SIGMA],
        unit * parts[:, AREA],
    )
    if len(clipped_km_s := best.pixels.velocity_km_s[best.pixels.weight == 0]):
        edges_km_s = np.add.outer(clipped_km_s, (-BIN_KM_S / 2, BIN_KM_S / 2))
        clipped_aa = window.centre_aa * np.exp(edges_km_s / SPEED_OF_LIGHT_KM_S)
        ignored_aa = np.append(ignored_aa, clipped_aa)
    return WindowModel(
        *(window.listed.name, window.title, *window.listed.range_aa, window.centre_aa),
        *(fit.given.is_host_subtracted, unit * best.values[LEVEL], best.values[SLOPE]),
        np.array(columns).T[parts[:, AREA] > 0].ravel(),
        joined_ends(ignored_aa.reshape(-1, 2)),
    )


def spectrum_curves(
    models: list[WindowModel], rest_aa: Floats, flux: Floats, error: Floats, starlight: Starlight | None
) -> list[WindowCurves]:
    stars = starlight.at(place_km_s(rest_aa)) if starlight else np.zeros(len(flux))
    return [_window_curves(model, rest_aa, flux, error, stars) for model in models]


def _window_curves(
    model: WindowModel, rest_aa: Floats, flux: Floats, error: Floats, starlight: Floats
) -> WindowCurves:
    inside = slice(*rest_aa.searchsorted((model.start_aa, model.stop_aa)))
    rest_aa, flux = rest_aa[inside], flux[inside] - (starlight[inside] if model.is_host_subtracted else 0)
    error = np.where(is_within(rest_aa, np.asarray(model.ignored_aa)), np.nan, error[inside])
    part, centre_km_s, sigma_km_s, area = np.reshape(model.gaussians, (-1, 4)).T.astype(np.float32)
    velocity_km_s = (place_km_s(rest_aa) - place_km_s(model.centre_aa)).astype(np.float32)
    shapes = np.exp(-0.5 * np.minimum(((velocity_km_s[:, None] - centre_km_s) / sigma_km_s) ** 2, 100))
    peaks = PEAK_PER_AREA * area / sigma_km_s
    parts = {label: shapes @ (peaks * (part == code)) for code, label in PART_LABELS.items() if code in part}
    continuum = model.level * (rest_aa / model.centre_aa) ** model.slope
    return WindowCurves(
        model.name, model.title, rest_aa, flux, error, model.is_host_subtracted, continuum, parts
    )
