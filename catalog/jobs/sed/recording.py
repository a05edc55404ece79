"""Recording, with a run, what the views need to know of its SED model."""

import math

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from agndb.fitting.sed.components.disc import log_continuum_ratio
from agndb.fitting.sed.components.torus import mean_log_ratio
from agndb.fitting.sed.config import Settings
from agndb.fitting.sed.loading import Model
from agndb.fitting.sed.marshall.quasar import hot_dust_luminosity
from agndb.fitting.sed.panchromatic.model import LOG_BOLOMETRIC_CORRECTION, PanchromaticModel

JUN_IM_AA, HOT_DUST_AA = 2.3e4, 3e4


def record_model(connection: Connection, run_id: int, model: Model, settings: Settings) -> None:
    if isinstance(model, PanchromaticModel):
        dust_ratio = mean_log_ratio(JUN_IM_AA, HOT_DUST_AA)
        rows = [
            (run_id, each.name, part, each.unit or None, each.meaning, each.prior_in_words)
            for part, each in model.declared()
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
