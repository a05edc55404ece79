"""The robust method's priors, which belong to one set of eigenspectra, and their file."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.robust.modes import Regime

_DIGITS = 6


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """A mixture of Gaussians on a component's coefficients, per unit flux in the host fraction's window."""

    weights: Floats
    """Of the classes."""
    means: Floats
    """Shape (classes, modes)."""
    directions: Floats
    """Shape (directions, modes): the ways in which a spectrum may differ from its class's mean."""
    factors: Floats
    """Shape (classes, directions, directions): the Cholesky factors of the covariances along those."""

    @property
    def mean(self) -> Floats:
        return self.weights @ self.means


@dataclass(frozen=True, eq=False)
class RobustPriors:
    shapes: dict[str, dict[str, ShapePrior]]
    """By regime, and then `host` or `agn`."""

    def of(self, regime: Regime) -> tuple[ShapePrior, ShapePrior]:
        return self.shapes[regime.name]["host"], self.shapes[regime.name]["agn"]

    @property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for parts in self.shapes.values():
            for each in parts.values():
                digest.update(b"".join(values.tobytes() for values in vars(each).values()))
        return digest.hexdigest()[:16]

    def to_json(self, **provenance: Any) -> str:
        rounded = np.vectorize(lambda value: float(f"{value:.{_DIGITS}g}"))
        shapes = {
            regime: {
                part: {name: rounded(values).tolist() for name, values in vars(each).items()}
                for part, each in parts.items()
            }
            for regime, parts in self.shapes.items()
        }
        fields = provenance | {"shapes": shapes}
        lines = (f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def from_shapes(cls, shapes: dict[str, Any]) -> "RobustPriors":
        """From the field `shapes` of the text of `to_json`."""
        return cls(
            {
                regime: {
                    part: ShapePrior(**{name: np.array(values, float) for name, values in each.items()})
                    for part, each in parts.items()
                }
                for regime, parts in shapes.items()
            }
        )
