"""A quadratic in the three amplitudes that stands in for the deviance. For steady fluxes it is exact."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agndb.fitting.arrays import Floats
from agndb.fitting.compiled import inner
from agndb.fitting.sed.marshall.likelihood import (
    MAGNITUDE,
    Posterior,
    disc_sigma,
    epoch_sums,
    gaussian_stand_in,
    model_flux,
)
from agndb.fitting.sed.marshall.parameters import DISC, DUST, GALAXY
from agndb.fitting.vector3 import Symmetric, Vector, add, add_outer, dot, residual, scale

ZERO = (0.0, 0.0, 0.0)
_RIDGE = 1e-11  # Keeps the equations solvable for shapes that are alike.


class NormalEquations(NamedTuple):
    """χ²(a) = constant − 2 projection · a + a · gram a. Unless it is exact, only its differences count."""

    gram: Symmetric
    projection: Vector
    constant: float


EPOCH = np.dtype([("with_shapes", float, 3), ("with_data", float), ("with_itself", float)])
"""Weighted sums over an epoch's bands of the disc's sigma, for unit amplitude, times each of these."""
Epochs = NDArray[np.void]


@inner
def value_at(equations: NormalEquations, amplitudes: Vector) -> float:
    slope = residual(equations.gram, amplitudes, equations.projection)
    return equations.constant - dot(amplitudes, add(equations.projection, slope))


@inner
def steady_equations(
    posterior: Posterior, shapes: Floats, near: Vector, is_near: bool, epochs: Epochs
) -> tuple[NormalEquations, int]:
    """What `varying_equations` starts from, about `near` or else the data. Fills and counts `epochs`."""
    data, n_epochs = posterior.data, 0
    gram, projection, constant = Symmetric(0.0, 0.0, 0.0, 0.0, 0.0, 0.0), ZERO, 0.0
    with_shapes, with_data, with_itself = ZERO, 0.0, 0.0
    next_epoch, pull, stiffness = 0, 0.0, 1.0
    for band in range(len(data.flux)):
        model = model_flux(shapes, near, band) if is_near else data.flux[band]
        flux, weight = gaussian_stand_in(data, band, model)
        shape = shapes[GALAXY, band], shapes[DISC, band], shapes[DUST, band]
        if is_near and data.is_variable and data.term[band] == MAGNITUDE:
            # The disc changes a magnitude by its share of the flux, which more light of any kind dilutes.
            # That is left out for a brightening, where it can flatten the equations and mislead the steps.
            while next_epoch <= band:
                next_epoch, pull, stiffness = epoch_sums(data, shapes, near, next_epoch)
            change = min(disc_sigma(data, shapes, near, band) * pull / stiffness, 0.0)
            flux, shape = flux - change, scale(1 - change / model, shape)
        gram, projection = add_outer(gram, weight, shape), add(projection, scale(weight * flux, shape))
        constant += weight * flux**2
        if not data.is_variable:
            continue
        sigma = data.variability[band] * shapes[DISC, band]
        with_shapes = add(with_shapes, scale(weight * sigma, shape))
        with_data, with_itself = with_data + weight * sigma * flux, with_itself + weight * sigma**2
        if data.ends_epoch[band]:
            sums = epochs[n_epochs]
            sums["with_data"], sums["with_itself"] = with_data, with_itself
            sums["with_shapes"][GALAXY], sums["with_shapes"][DISC], sums["with_shapes"][DUST] = with_shapes
            n_epochs += 1
            with_shapes, with_data, with_itself = ZERO, 0.0, 0.0

    ridged = Symmetric(
        _ridged(gram.a00, posterior, GALAXY),
        _ridged(gram.a11, posterior, DISC),
        _ridged(gram.a22, posterior, DUST),
        gram.a01,
        gram.a02,
        gram.a12,
    )
    return NormalEquations(ridged, projection, constant), n_epochs


@inner
def varying_equations(
    steady: NormalEquations, epochs: Epochs, n_epochs: int, near: Vector, is_near: bool
) -> NormalEquations:
    """About the amplitudes `near`; or, unless `is_near`, only with the disc as bright as there."""
    equations = steady
    for epoch in range(n_epochs):
        equations = _let_disc_vary(equations, epochs[epoch], near, is_near)
    return equations


@inner
def _let_disc_vary(equations: NormalEquations, sums: np.void, near: Vector, is_near: bool) -> NormalEquations:
    """Integrate out one epoch's change of the disc, which is its amplitude times a number of sigmas."""
    disc, with_shapes = near[DISC], sums["with_shapes"]
    stiffness = 1 + disc**2 * sums["with_itself"]
    shapes = scale(1 / stiffness, (with_shapes[GALAXY], with_shapes[DISC], with_shapes[DUST]))
    data, itself = sums["with_data"] / stiffness, sums["with_itself"] / stiffness
    gram = add_outer(equations.gram, -(disc**2) * stiffness, shapes)
    projection = add(equations.projection, scale(-(disc**2) * sums["with_data"], shapes))

    # That product is linearised about the likeliest number of sigmas. The last `itself` is the penalty's.
    sigmas = disc * (data - dot(shapes, near)) if is_near else 0.0
    gram = Symmetric(
        gram.a00,
        gram.a11 + sigmas * (2 * shapes[DISC] + sigmas * itself) + itself,
        gram.a22,
        gram.a01 + sigmas * shapes[GALAXY],
        gram.a02,
        gram.a12 + sigmas * shapes[DUST],
    )
    projection = add(projection, scale(sigmas * disc, shapes))
    projection = add(projection, (0.0, sigmas * (data + sigmas * disc * itself), 0.0))
    return NormalEquations(gram, projection, equations.constant - disc**2 * data * sums["with_data"])


@inner
def disc_alone(posterior: Posterior, shapes: Floats) -> Vector:
    """The amplitudes at which the disc would give all the light that it could."""
    data, projection, gram = posterior.data, 0.0, 0.0
    for band in range(len(data.flux)):
        weighted = shapes[DISC, band] * data.inverse_sigma[band] ** 2
        projection, gram = projection + weighted * data.flux[band], gram + weighted * shapes[DISC, band]
    return 0.0, min(max(projection / gram, 0.0), posterior.ceiling[DISC]), 0.0


@inner
def _ridged(diagonal: float, posterior: Posterior, component: int) -> float:
    return diagonal + _RIDGE * (diagonal + 1 / max(posterior.ceiling[component], 1.0) ** 2)
