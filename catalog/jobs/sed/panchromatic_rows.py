"""Turning fits of the default model into rows of the warehouse."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from agndb.fitting.arrays import percentiles
from agndb.fitting.sed import records
from agndb.fitting.sed.panchromatic.records import PanchromaticFit
from agndb.fitting.sed.records import PERCENTILES, ObservedBand
from agndb.warehouse.results import Rows, table_of

FAMILIES = ("galaxy", "agn_galaxy")
DRAWN = (
    *("log_mass", "log_mass_formed", "log_sfr", "log_l_ir", "log_tau_v"),
    *("rest_nuv_r", "rest_u_v", "rest_v_j", "rest_g_r"),
    *("log_l3000", "log_l_dust", "log_l6um", "ebv", "disc_slope"),
    *("agn_fraction_5100", "agn_fraction_1um", "agn_fraction_ir"),
)
BOUNDED = ("log_mass", "log_sfr", "log_l3000")
WITH_BEST = ("log_mass", "log_tau_v", "log_l3000", "ebv", "log_l_dust")
PARAMETER_DRAWS = 250
"""Enough to draw the model's spectrum or a corner plot."""

Columns = dict[str, Any]


def panchromatic_rows(run_id: int, fits: Mapping[int, PanchromaticFit], n_draws: int) -> Rows:
    """`fits` are by job id."""
    summaries, parts = [], dict[str, list[Columns]]()
    for job_id, fit in fits.items():
        summaries.append(
            {"job_id": job_id, "family": FAMILIES[fit.has_agn], "fitted_in_run_id": run_id} | _summary(fit)
        )
        for table, columns in _details(fit, n_draws).items():
            if count := len(next(iter(columns.values()), ())):
                keys = {
                    "job_id": np.full(count, job_id, np.int32),
                    "family": np.full(count, fit.has_agn, np.int8),
                }
                parts.setdefault(table, []).append(keys | columns)
    names = dict.fromkeys(name for summary in summaries for name in summary)
    rows = {"sed_job_fits": pa.table({name: [each.get(name) for each in summaries] for name in names})}
    rows |= {table: table_of(each, {"family": FAMILIES}) for table, each in parts.items()}
    if parameters := [_parameters(job_id, fit, n_draws) for job_id, fit in fits.items() if fit.draws]:
        rows["sed_job_parameters"] = pa.concat_tables(parameters)
    return rows


def _summary(fit: PanchromaticFit) -> Columns:
    used = [band for band in fit.bands if band.is_used]
    counts = {
        "n_bands": len(used),
        "n_limits": sum(band.usage == "upper_limit" for band in used),
        "n_parameters": 0,
    }
    row = counts | {"status": fit.status, "cpu_seconds": fit.cpu_seconds} | dict(fit.summary)
    if not fit.draws:
        return row
    names, levels = [name for name in (*DRAWN, "z") if name in fit.draws], (*PERCENTILES, 95)
    at_levels = percentiles([fit.draws[name] for name in names], levels)
    for level, values in zip(levels, at_levels.tolist(), strict=True):
        wanted = BOUNDED if level == 95 else names
        row |= {
            f"{name}_p{level}": value for name, value in zip(names, values, strict=True) if name in wanted
        }
    return row | {f"{name}_best": float(fit.draws[name][fit.typical]) for name in WITH_BEST}


def _details(fit: PanchromaticFit, n_draws: int) -> dict[str, Columns]:
    fluxes: Columns = dict(
        zip(("band", *ObservedBand._fields[1:]), zip(*fit.bands, strict=True), strict=False)
    )
    fluxes |= {
        name: np.append(each, [np.nan] * (len(fit.bands) - len(each))) for name, each in fit.fluxes.items()
    }
    # A spectrum's host fraction is no flux, so it keeps only its residual.
    is_fraction = [band.usage == records.HOST_BALANCE for band in fit.bands]
    fluxes |= {
        name: np.where(is_fraction, np.nan, each) for name, each in fluxes.items() if name.endswith("_ujy")
    }
    stored = {**{name: name for name in (*DRAWN, "log_likelihood")}, "z": "fitted_z"}
    draws = {
        column: fit.draws[name][:n_draws].astype(np.float32)
        for name, column in stored.items()
        if name in fit.draws
    }
    draws |= {"draw": np.arange(n_draws, dtype=np.int16)} if draws else {}
    return {"sed_job_fluxes": fluxes, "sed_job_draws": draws, "sed_job_chains": dict(fit.chains)}


def _parameters(job_id: int, fit: PanchromaticFit, n_draws: int) -> pa.Table:
    names = list(fit.parameters)
    values, count = np.array([fit.draws[name] for name in names]), min(n_draws, PARAMETER_DRAWS)
    at_levels = zip(PERCENTILES, percentiles(values, PERCENTILES), strict=True)
    ends = np.arange(len(names) + 1, dtype=np.int32) * count
    return pa.table(
        {
            "job_id": np.full(len(names), job_id, np.int32),
            "parameter": names,
            **{f"p{level}": each for level, each in at_levels},
            "best": values[:, fit.typical],
            "draws": pa.ListArray.from_arrays(ends, values[:, :count].astype(np.float32).ravel()),
        }
    )
