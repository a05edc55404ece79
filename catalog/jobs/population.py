"""`fit population`: hierarchical models from the stored draws."""

import hashlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from threadpoolctl import threadpool_limits

from agndb import sql
from agndb.errors import AgndbError
from agndb.files import explaining_scratch_errors
from agndb.fitting.arrays import Ints
from agndb.fitting.sampling.hierarchy import STORED_DRAWS, Nuisance, Quantity, fit_population
from agndb.fitting.sed.marshall.parameters import PARAMETERS
from agndb.jobs import scaling
from agndb.jobs.interim_priors import NUISANCES, as_fitted
from agndb.jobs.sed.panchromatic_rows import DRAWN
from agndb.progress import progress_bar, say
from agndb.results.sed_models import run_models
from agndb.warehouse import Warehouse, catalogs
from agndb.warehouse.memory import in_little_memory
from agndb.warehouse.runs import finish_run, start_run
from agndb.warehouse.writes import append
from agndb.workers.flow import in_threads
from agndb.workers.pool import Resources

QUANTITIES = tuple(dict.fromkeys((*PARAMETERS, *DRAWN, "log_l_bol", "alpha_ox", "log_l_x", "z")))
_OF_L3000 = {"log_l3000", "log_l_bol"}
MIN_SOURCES = 5
MAX_POPULATIONS = 200
MOST_DRAWS = 4_000_000
"""Of one population. A larger one loses members and never draws: fewer draws of each would bias the fit."""
HYPERPARAMETERS = ("mean", "scatter", "slope")

Group = dict[str, Any]
"""A population, with its key in `population_run_fits`."""
Members = tuple[Sequence[Quantity], Sequence[Nuisance]]


def fit_populations(
    warehouse: Warehouse,
    quantity: str,
    against: str | None,
    catalog: str | None,
    members: str | None,
    *,
    seed: int,
    progress: bool,
) -> pl.DataFrame:
    names = _checked_names(quantity, against)
    with explaining_scratch_errors(), tempfile.TemporaryDirectory() as scratch:

        def read(limited: Warehouse) -> tuple[list[Group], Callable[[Group], Members]]:
            with limited.reading() as connection:
                if quantity in scaling.QUANTITIES:
                    return _of_spectra(connection, names, catalog, members)
                return _of_sed_fits(connection, names, catalog, members, Path(scratch, "draws"))

        fits, samples = _fit_all(*in_little_memory(warehouse, read), seed, progress=progress)

    settings = {"quantity": quantity, "against": against, "catalog": catalog, "members": members}
    with warehouse.writing(create=False) as connection:
        run_id = start_run(connection, "fit population", settings, seed=seed)
        named = [each | {"quantity": quantity, "against": against} for each in fits]
        rows = pl.DataFrame(named, infer_schema_length=None).fill_nan(None)
        append(connection, "population_run_fits", rows.with_columns(run_id=run_id))
        append(connection, "population_run_draws", pl.concat(samples).with_columns(run_id=run_id))
        finish_run(connection, run_id)
        shown = "select * exclude (job_ids, inputs_key) from population_run_fits where run_id = ?"
        return connection.sql(f"{shown} order by catalog, settings_run_id, population", params=[run_id]).pl()


def _fit_all(
    groups: list[Group], members_of: Callable[[Group], Members], seed: int, *, progress: bool
) -> tuple[Sequence[dict[str, Any]], Sequence[pl.DataFrame]]:
    def fit(group: Group) -> tuple[dict[str, Any], pl.DataFrame]:
        summary, drawn = _fit(group["population"], *members_of(group), seed)
        key = {name: pl.lit(group[name]) for name in ("settings_run_id", "population")}
        return group | summary, drawn.with_columns(**key)

    with (
        threadpool_limits(1),
        in_threads(fit, Resources().cores(len(groups))) as fit_all,
        progress_bar("Fitting populations", len(groups), visible=progress) as advance,
    ):
        done = []
        for each in fit_all(groups):
            done.append(each)
            advance(1)
    return [summary for summary, _ in done], [drawn for _, drawn in done]


def _checked_names(quantity: str, against: str | None) -> list[str]:
    names = [quantity] if against is None else [quantity, against]
    for name in names:
        if name not in (known := (*QUANTITIES, *scaling.QUANTITIES)):
            raise AgndbError(f"There is no quantity {name!r}. Choose from {', '.join(known)}.")
    if len({name in scaling.QUANTITIES for name in names}) > 1:
        raise AgndbError(
            f"{', '.join(scaling.QUANTITIES)} come from spectra, and can be related only to each other."
        )
    if quantity == against or ({*names} <= {*_OF_L3000, "alpha_ox"} and against):
        raise AgndbError(
            f"{quantity} and {against} are functions of one parameter. Relate two different ones."
        )
    return names


def _of_spectra(
    connection: Connection, names: list[str], catalog: str | None, members: str | None
) -> tuple[list[Group], Callable[[Group], Members]]:
    if catalog is not None:
        raise AgndbError(
            f"{names[0]} comes from spectra, which have no catalogue. Choose them with --members."
        )
    listed = _read_members(connection, members, "spectrum_id") if members else None
    groups = scaling.read_groups(connection, names, listed)
    hosts = {}
    for group in groups:
        every = group.pop("hosts")
        hosts[group["population"]] = every[_chosen(group, len(every), scaling.DRAWS_EACH)]
    return groups, lambda group: (scaling.gaussian_draws(hosts[group["population"]], names), ())


def _of_sed_fits(
    connection: Connection, names: list[str], catalog: str | None, members: str | None, spool: Path
) -> tuple[list[Group], Callable[[Group], Members]]:
    groups, models = _read_groups(connection, names, catalog, members), run_models(connection)
    for group in groups:
        every = group["job_ids"]
        group["job_ids"] = np.take(every, _chosen(group, len(every), group.pop("n_draws"))).tolist()
    # The draws wait on disk, so that only those of the populations being fitted are in memory.
    connection.register("chosen", pl.DataFrame({"job_id": [n for each in groups for n in each["job_ids"]]}))
    wanted = ", ".join({*names, *NUISANCES, "z", "log_l3000"})
    connection.execute(
        f"copy (select job_id, draw, {wanted} from composite_draws semi join chosen using (job_id)) "
        "to ? (format parquet, preserve_order false)",
        [str(spool)],
    )

    def members_of(group: Group) -> Members:
        draws, count = pl.scan_parquet(spool, glob=False), len(group["job_ids"])
        own = draws.filter(pl.col("job_id").is_in(group["job_ids"])).sort("job_id", "draw").collect()
        columns = {
            each.name: each.to_numpy().reshape(count, -1).astype(float) for each in own.drop("job_id", "draw")
        }
        return as_fitted(models[group["settings_run_id"]], names, columns)

    return groups, members_of


def _read_members(connection: Connection, members: str, *keys: str) -> pl.DataFrame:
    """`members` is a query, or the name of a table or view."""
    columns = ", ".join(f"{name}::varchar as {name}" for name in (*keys, "population"))
    try:
        listed = connection.sql(members if len(members.split()) > 1 else f"from {members}")
        rows = listed.select(columns).pl().drop_nulls().unique()
    except (duckdb.Error, AttributeError) as error:  # A statement without rows gives None.
        raise AgndbError(
            f"--members must be a table or query with {', '.join(keys)} and population. {error}"
        ) from error
    if (count := rows["population"].n_unique()) > MAX_POPULATIONS:
        raise AgndbError(f"--members gives {count:,} populations; the limit is {MAX_POPULATIONS}.")
    return rows


def _chosen(group: Group, n_members: int, draws_each: int) -> Ints:
    """The places of the members that are used."""
    if n_members <= (most := MOST_DRAWS // draws_each):
        return np.arange(n_members)
    say(f"{group['population']!r} has {n_members:,} members. A random {most:,} of them are fitted.")
    return np.sort(np.random.default_rng(0).choice(n_members, most, replace=False))


def _read_groups(
    connection: Connection, names: list[str], catalog: str | None, members: str | None
) -> list[Group]:
    """Each population, with its jobs."""
    if catalog is not None:
        catalogs.require(connection, catalog)
    if lacking := connection.execute(sql.step("population/lacking_draws"), [catalog]).fetchone():
        raise AgndbError(
            f"{lacking[0]} was fitted with --draws-of preferred, and a hierarchical model needs every "
            "source's agn_galaxy_lines draws. Fit it again without that option."
        )
    query = members or sql.step("population/default_members")
    connection.register("members", _read_members(connection, query, "catalog", "source_id"))
    step = sql.step("population/groups").format(quantities=" + ".join(names))
    groups = connection.sql(step, params={"catalog": catalog}).pl()
    if groups.is_empty():
        raise AgndbError(
            f"No member has a reliable SED fit with {' and '.join(names)}. "
            "Each model has its own quantities, and a fit that used X-rays has no log_l_x or alpha_ox."
        )
    return groups.to_dicts()


def _fit(
    population: str, quantities: Sequence[Quantity], nuisances: Sequence[Nuisance], seed: int
) -> tuple[dict[str, Any], pl.DataFrame]:
    y, *x = quantities
    summary: dict[str, Any] = {"n": len(y.draws), "simple_mean": y.draws.mean(), "status": "too_few_sources"}
    drawn = np.empty((0, len(HYPERPARAMETERS)))
    if len(y.draws) >= MIN_SOURCES:
        entropy = hashlib.sha256(f"{seed}/{population}".encode()).digest()
        fit = fit_population(
            y, x[0] if x else None, np.random.default_rng(int.from_bytes(entropy)), nuisances
        )
        drawn = fit.draws
        summary |= {
            "status": "ok" if fit.effective_size >= STORED_DRAWS else "not_converged",
            "pivot_value": fit.pivot,
            "ess": fit.effective_size,
            "n_poorly_sampled": fit.n_poorly_sampled,
        }
        for level in (16, 50, 84):
            summary |= zip(
                (f"{name}_p{level}" for name in HYPERPARAMETERS),
                np.percentile(drawn, level, axis=0).tolist(),
                strict=True,
            )
    return summary, pl.DataFrame(
        drawn, schema=list(HYPERPARAMETERS), orient="row", nan_to_null=True
    ).with_row_index("draw")
