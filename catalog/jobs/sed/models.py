"""Loading the SED model that some settings ask for, and recording it with a run."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from agndb.downloads import sha256_of
from agndb.fitting.sed.components.disc import log_continuum_ratio
from agndb.fitting.sed.components.torus import mean_log_ratio
from agndb.fitting.sed.config import Settings
from agndb.fitting.sed.marshall.model import SedModel, locate_templates
from agndb.fitting.sed.marshall.quasar import hot_dust_luminosity
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.panchromatic.model import LOG_BOLOMETRIC_CORRECTION, PanchromaticModel
from agndb.fitting.templates.panchromatic import PanchromaticTemplates, locate_panchromatic
from agndb.fitting.templates.sets import BUILTIN, PAPER

JUN_IM_AA, HOT_DUST_AA = 2.3e4, 3e4


@dataclass(frozen=True, eq=False)
class LoadedModel:
    model: SedModel | PanchromaticModel
    template_set: str
    checksums: dict[str, str]
    """Of every file that the model was made from."""

    @classmethod
    def of(cls, settings: Settings, template_set: str | None) -> "LoadedModel":
        if isinstance(settings, MarshallSettings):
            files = locate_templates(template_set or PAPER)
            marshall = SedModel.load(files, doubled_nebular_lines=settings.doubled_nebular_lines)
            return cls(
                SedModel(marshall.stars, marshall.quasar, settings.cosmology), files.set_name, files.checksums
            )
        files = locate_panchromatic(template_set or BUILTIN)
        model = PanchromaticModel.of(PanchromaticTemplates.load(files), settings)
        tables = {f"component {each.name}": sha256_of(Path(each.file)) for each in settings.components}
        return cls(model, files.set_name, files.checksums | tables)

    def record(self, connection: Connection, run_id: int, settings: Settings) -> None:
        """What the views need to know of it."""
        if isinstance(self.model, PanchromaticModel):
            dust_ratio = mean_log_ratio(JUN_IM_AA, HOT_DUST_AA)
            rows = [
                (run_id, each.name, part, each.unit or None, each.meaning, each.prior_in_words)
                for part, each in self.model.declared()
            ]
            connection.execute(
                f"insert into sed_run_parameters select {', '.join(['unnest(?)'] * len(rows[0]))}",
                [list(column) for column in zip(*rows, strict=True)],
            )
        else:
            near, far = hot_dust_luminosity(np.array([JUN_IM_AA, HOT_DUST_AA]))
            dust_ratio = math.log10(near / far * HOT_DUST_AA / JUN_IM_AA)
        disc_ratios = [log_continuum_ratio(rest_aa, 0.0) for rest_aa in (2500.0, 5100.0)]
        connection.execute(
            "insert into sed_run_models values (?, ?, ?, ?, ?, ?, ?)",
            [run_id, settings.model, settings.xrays, LOG_BOLOMETRIC_CORRECTION, *disc_ratios, dust_ratio],
        )
