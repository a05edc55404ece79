"""The model that made a stored SED fit, rebuilt from its run's record, so that its spectra can be drawn."""

import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from agndb.downloads import sha256_of
from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.config import MARSHALL, recorded_settings
from agndb.fitting.sed.marshall import curves
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.parameters import PARAMETERS, family_named, with_fixed
from agndb.fitting.sed.panchromatic import spectra
from agndb.fitting.sed.panchromatic.model import PanchromaticModel, with_all_scales
from agndb.fitting.templates.panchromatic import PanchromaticTemplates
from agndb.fitting.templates.sets import TemplateFiles, locate_again
from agndb.fitting.templates.t21 import QuasarTemplate


@dataclass(frozen=True, eq=False)
class RunModel(ABC):
    """The templates are read when first needed."""

    settings: dict[str, Any]
    template_set: str
    checksums: dict[str, str]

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

    def _files(self) -> TemplateFiles:
        of_set = {name: each for name, each in self.checksums.items() if not name.startswith("component ")}
        return locate_again(self.template_set, of_set, "fit sed")


class MarshallRunModel(RunModel):
    @functools.cached_property
    def exact(self) -> SedModel:
        model = SedModel.load(self._files(), doubled_nebular_lines=self.settings["doubled_nebular_lines"])
        return SedModel(model.stars, model.quasar, Cosmology(**self.settings["cosmology"]))

    @property
    def quasar(self) -> QuasarTemplate:
        return self.exact.quasar

    def drawing_grid_aa(self, bluest_aa: float, reddest_aa: float) -> Floats:
        return curves.DRAWING_GRID_AA

    def spectra_ujy(
        self, points: Mapping[str, Floats], fit: Mapping[str, Any], z: float, rest_aa: Floats
    ) -> dict[str, Floats]:
        absent = np.full(len(next(iter(points.values()))), np.nan)
        vectors = np.column_stack([points.get(name, absent) for name in PARAMETERS])
        gridded = (
            self._for_drawing if rest_aa is curves.DRAWING_GRID_AA else curves.on_grid(self.exact, rest_aa)
        )
        parts = curves.spectra_ujy(gridded, with_fixed(vectors, family_named(fit["family"])), z)
        return dict(zip(("stars", "disc", "hot_dust"), np.moveaxis(parts, 1, 0), strict=True))

    @functools.cached_property
    def _for_drawing(self) -> SedModel:
        return curves.on_grid(self.exact, curves.DRAWING_GRID_AA)


class PanchromaticRunModel(RunModel):
    @functools.cached_property
    def model(self) -> PanchromaticModel:
        settings = recorded_settings(self.settings)
        for each in settings.components:
            if (
                not Path(each.file).is_file()
                or sha256_of(Path(each.file)) != self.checksums[f"component {each.name}"]
            ):
                raise AgndbError(f"{each.file} has changed or gone since the fit. Put it back, or fit again.")
        return PanchromaticModel.of(PanchromaticTemplates.load(self._files()), settings)

    @property
    def quasar(self) -> QuasarTemplate:
        return self.model.templates.quasar

    def drawing_grid_aa(self, bluest_aa: float, reddest_aa: float) -> Floats:
        grid_aa = spectra.DRAWING_GRID_AA
        return grid_aa[(grid_aa > min(bluest_aa / 1.6, 1000)) & (grid_aa < max(1.6 * reddest_aa, 3e5))]

    def spectra_ujy(
        self, points: Mapping[str, Floats], fit: Mapping[str, Any], z: float, rest_aa: Floats
    ) -> dict[str, Floats]:
        cosmology = Cosmology(**self.settings["cosmology"])
        distance_mpc = fit["distance_mpc"] if fit["z_p50"] is None else cosmology.luminosity_distance_mpc(z)
        point = {"log_distance": np.log10(distance_mpc)} | {name: each[None] for name, each in points.items()}
        parts = spectra.spectra_ujy(self.model, with_all_scales(point), z, cosmology, rest_aa)
        return {name: part.T for name, part in parts.items()}


def run_models(connection: Connection) -> dict[int, RunModel]:
    runs = connection.execute(
        "select run_id, model, settings::varchar, template_set, template_checksums::varchar "
        "from runs join sed_run_models using (run_id)"
    )
    return {
        run_id: (MarshallRunModel if model == MARSHALL else PanchromaticRunModel)(
            json.loads(settings), template_set, json.loads(checksums)
        )
        for run_id, model, settings, template_set, checksums in runs.fetchall()
    }
