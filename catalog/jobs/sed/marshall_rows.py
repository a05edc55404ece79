"""Turning fits of Marshall et al.'s four families into rows of the warehouse."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from agndb import sql
from agndb.fitting.sed.marshall.parameters import COMPONENTS, FAMILIES, PARAMETERS, only_free
from agndb.fitting.sed.marshall.records import DRAWN, SUMMARISED, Estimates, FamilyFit, SourceFit
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.records import PERCENTILES, ObservedBand
from agndb.warehouse.results import Rows, table_of

Columns = dict[str, Any]

_SUMMARY_COLUMNS = [f"{name}_p{level}" for name in SUMMARISED for level in PERCENTILES]
_SUMMARY_COLUMNS += [f"{name}_best" for name in PARAMETERS]
_SCALARS = (
    "z_best",
    "distance_mpc",
    "chi2",
    "variability_penalty",
    "log_evidence",
    "log_evidence_err",
    "lightest_host_probability",
)
_SUMMARY_COLUMNS += [*_SCALARS, "ess"]
_FLUX_COLUMNS = [f"{name}_ujy" for name in (*COMPONENTS, "disc_change")]
_FAMILY_NAMES = [family.name for family in FAMILIES]

Keyed = tuple[int, SourceFit, FamilyFit]


def marshall_rows(run_id: int, fits: Mapping[int, SourceFit], settings: MarshallSettings) -> Rows:
    """`fits` are by job id."""
    keyed = [(job_id, whole, fit) for job_id, whole in fits.items() for fit in whole.families]
    rows = _tables([(each, "sed_job_fits", _summary(run_id, *each[1:])) for each in keyed])
    wanted = _preferred(rows["sed_job_fits"]) if settings.draws_of == "preferred" else None
    blocks = []
    for each in keyed:
        job_id, whole, fit = each
        if whole.bands:
            blocks.append((each, "sed_job_fluxes", _fluxes(whole, fit.estimates)))
        if wanted is None or (job_id, fit.family.name) in wanted:
            blocks += [(each, *block) for block in _draws(fit, settings.stored_draws)]
    return rows | _tables(blocks)


def _summary(run_id: int, whole: SourceFit, fit: FamilyFit) -> Columns:
    used, values = [band for band in whole.bands if band.is_used], np.full(len(_SUMMARY_COLUMNS), np.nan)
    if estimates := fit.estimates:
        scalars = [*(getattr(estimates, name) for name in _SCALARS), estimates.effective_size]
        values = np.concatenate([estimates.percentiles.ravel(), estimates.best, scalars])
    counts = {
        "status": fit.status,
        "fitted_in_run_id": run_id,
        "n_bands": len(used),
        "n_limits": sum(band.usage == "upper_limit" for band in used),
        "n_parameters": len(fit.family.free) + whole.has_free_redshift,
        "cpu_seconds": fit.cpu_seconds,
    }
    return {name: [value] for name, value in counts.items()} | _named(_SUMMARY_COLUMNS, values[None])


def _fluxes(whole: SourceFit, estimates: Estimates | None) -> Columns:
    model_ujy = np.full((len(whole.bands), len(_FLUX_COLUMNS)), np.nan)
    if estimates:
        model_ujy[: estimates.best_fluxes_ujy.shape[1]] = estimates.best_fluxes_ujy.T
    observed = dict(zip(("band", *ObservedBand._fields[1:]), zip(*whole.bands, strict=True), strict=True))
    return observed | _named(_FLUX_COLUMNS, model_ujy)


def _draws(fit: FamilyFit, count: int) -> Iterator[tuple[str, Columns]]:
    if not fit.estimates:
        return
    draws = fit.estimates.draws[:count]
    yield "sed_job_draws", {"draw": np.arange(len(draws), dtype=np.int16)} | _named(DRAWN, draws)
    if chains := fit.estimates.chains:
        step, walker = np.indices(chains.log_likelihood.shape).reshape(2, -1)
        points = only_free(chains.points, fit.family).reshape(-1, len(PARAMETERS))
        position = {
            "walker": walker,
            "step": step * chains.thinning,
            "log_likelihood": chains.log_likelihood.ravel(),
        }
        yield "sed_job_chains", position | _named(PARAMETERS, points)


def _preferred(fits: pa.Table) -> set[tuple[int, str]]:
    """By the macros that `sed_results` uses. A worker asks, so that unwanted draws never travel."""
    import duckdb

    with duckdb.connect(config={"threads": 1}) as connection:
        for name in ("akaike", "family_rank"):
            connection.execute(sql.macro(name))
        connection.register("fits", fits)
        return set(connection.execute(sql.step("sed/preferred")).fetchall())


def _named(names: Sequence[str], matrix: np.ndarray) -> Columns:
    return dict(zip(names, matrix.T, strict=True))


def _tables(blocks: list[tuple[Keyed, str, Columns]]) -> Rows:
    parts: dict[str, list[Columns]] = {}
    for (job_id, _, fit), table, columns in blocks:
        count = len(next(iter(columns.values())))
        keys = {
            "job_id": np.full(count, job_id, np.int32),
            "family": np.full(count, FAMILIES.index(fit.family), np.int8),
        }
        parts.setdefault(table, []).append(keys | columns)
    return {table: table_of(each, {"family": _FAMILY_NAMES}) for table, each in parts.items()}
