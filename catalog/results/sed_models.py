"""The model that made a stored SED fit, rebuilt from its run's record, so that its spectra can be drawn."""

import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from agndb.fitting.arrays import Floats
from agndb.fitting.sed.config import MARSHALL, recorded_settings
from agndb.fitting.sed.loading import load_again
from agndb.fitting.sed.marshall import curves
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.parameters import PARAMETERS, family_named, with_fixed
from agndb.fitting.sed.panchromatic import spectra
from agndb.fitting.sed.panchromatic.model import with_all_scales
from agndb.fitting.templates.t21 import QuasarTemplate


@dataclass(frozen=True, eq=False)
class RunModel(ABC):
    """The templates are read when first needed."""

    settings: Any
    template_set: str
    checksums: dict[str, str]

    @functools.cached_property
    def model(self) -> Any:
        return load_again(self.settings, self.template_set, self.checksums)

    @property
    @abstractmethod
    def quasar(self) -> QuasarTemplate: ...

    @abstractmethod
    def drawing_grid_aa(self, bluest_aa: float, reddest_aa: float) -> Floats:
        """Rest wavelengths at which to draw a source whose bands span these."""

    @abstractmethod
    def spectra_ujy(
        self, points: Mapping[str, Floats], fit: Mapping[str, Any], z: float, rest_aa: Floats
    ) -> dict[str, Floats]:
        """Each component's spectrum, of shape (points, wavelengths). `fit` is a row of `sed_fits`."""


class MarshallRunModel(RunModel):
    @property
    def quasar(self) -> QuasarTemplate:
        return self.model.quasar

    def drawing_grid_aa(self, bluest_aa: float, reddest_aa: float) -> Floats:
        return curves.DRAWING_GRID_AA

    def spectra_ujy(
        self, points: Mapping[str, Floats], fit: Mapping[str, Any], z: float, rest_aa: Floats
    ) -> dict[str, Floats]:
        absent = np.full(len(next(iter(points.values()))), np.nan)
        vectors = np.column_stack([points.get(name, absent) for name in PARAMETERS])
        gridded = (
            self._for_drawing if rest_aa is curves.DRAWING_GRID_AA else curves.on_grid(self.model, rest_aa)
        )
        parts = curves.spectra_ujy(gridded, with_fixed(vectors, family_named(fit["family"])), z)
        return dict(zip(("stars", "disc", "hot_dust"), np.moveaxis(parts, 1, 0), strict=True))

    @functools.cached_property
    def _for_drawing(self) -> SedModel:
        return curves.on_grid(self.model, curves.DRAWING_GRID_AA)


class PanchromaticRunModel(RunModel):
    @property
    def quasar(self) -> QuasarTemplate:
        return self.model.templates.quasar

    def drawing_grid_aa(self, bluest_aa: float, reddest_aa: float) -> Floats:
        grid_aa = spectra.DRAWING_GRID_AA
        return grid_aa[(grid_aa > min(bluest_aa / 1.6, 1000)) & (grid_aa < max(1.6 * reddest_aa, 3e5))]

    def spectra_ujy(
        self, points: Mapping[str, Floats], fit: Mapping[str, Any], z: float, rest_aa: Floats
    ) -> dict[str, Floats]:
        cosmology = self.settings.cosmology
        distance_mpc = fit["distance_mpc"] if fit["z_p50"] is None else cosmology.luminosity_distance_mpc(z)
        point = {"log_distance": np.log10(distance_mpc)} | {name: each[None] for name, each in points.items()}
        for name in self.model.parameters.keys() - point.keys():  # Those that are newer than the fit.
            point[name] = self.model.parameters[name].percentile(50)
        parts = spectra.spectra_ujy(self.model, with_all_scales(point), z, cosmology, rest_aa)
        return {name: part.T for name, part in parts.items()}


def run_models(connection: Connection) -> dict[int, RunModel]:
    runs = connection.execute(
        "select run_id, model, settings::varchar, template_set, template_checksums::varchar "
        "from runs join sed_run_models using (run_id)"
    )
    return {
        run_id: (MarshallRunModel if model == MARSHALL else PanchromaticRunModel)(
            recorded_settings(model, json.loads(settings)), template_set, json.loads(checksums)
        )
        for run_id, model, settings, template_set, checksums in runs.fetchall()
    }
