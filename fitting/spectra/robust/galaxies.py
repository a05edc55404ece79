"""Thousands of model galaxies, from starbursts to old ellipticals, as a few modes and classes."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agndb.fitting.arrays import Floats

MODELS_FILE = Path(__file__).parent / "data" / "model_galaxies.npz"


@dataclass(frozen=True, eq=False)
class ModelGalaxies:
    rest_aa: Floats
    modes: Floats
    """f_λ: the mean galaxy, which is 1 in the host fraction's window, and the principal components."""
    weights: Floats
    """Of the classes, from the youngest to the oldest, and then those at low resolution."""
    means: Floats
    """Of the modes' coefficients, with shape (classes, modes)."""
    covariances: Floats


@functools.cache
def model_galaxies() -> ModelGalaxies:
    with np.load(MODELS_FILE) as arrays:
        return ModelGalaxies(**{name: values.astype(float) for name, values in arrays.items()})
