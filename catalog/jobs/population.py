"""`fit population`: hierarchical models from the stored draws."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import duckdb
import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from threadpoolctl import threadpool_limits

from agndb import sql
from agndb.errors import AgndbError
from agndb.fitting.sampling.hierarchy import STORED_DRAWS, Nuisance, Quantity, fit_population
from agndb.fitting.sed.marshall.parameters import PARAMETERS
from agndb.jobs import scaling
from agndb.jobs.interim_priors import NUISANCES, as_fitted
from agndb.jobs.sed.panchromatic_rows import DRAWN
from agndb.progress import progress_bar
from agndb.results.sed_models import run_models
from agndb.warehouse import Warehouse
from agndb.warehouse.runs import finish_run, start_run
from agndb.warehouse.writes import append
from agndb.workers.flow import in_threads
from agndb.workers.pool import Resources

QUANTITIES = tuple(dict.fromkeys((*PARAMETERS, *DRAWN, "log_l_bol", "alpha_ox", "log_l_x", "z")))
_OF_L3000 = {"log_l3000", "log_l_bol"}
MIN_SOURCES = 5
MAX_POPULATIONS = 200
DRAWS_IN_ALL, LEAST_DRAWS_EACH = 4_000_000, 100
HYPERPARAMETERS = ("mean", "scatter", "slope")
MOST_GAUSSIAN_DRAWS = 400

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
    with warehouse.reading() as connection:
        read = _of_spectra if quantity in scaling.QUANTITIES else _of_sed_fits
        groups, members_of = read(connection, names, catalog, members)
    if len(groups) > MAX_POPULATIONS:
        raise AgndbError(f"The members make {len(groups):,} populations; the limit is {MAX_POPULATIONS}.")

    def fit(group: Group) -> tuple[dict[str, Any], pl.DataFrame]:
        summary, drawn = _fit(group["population"], *members_of(group), seed)
        key = {name: pl.lit(group[name]) for name in ("settings_run_id", "population")}
        return group | summary | {"quantity": quantity, "against": against}, drawn.with_columns(**key)

    with (
        threadpool_limits(1),
        in_threads(fit, Resources().cores(len(groups))) as fit_all,
        progress_bar("Fitting populations", len(groups), visible=progress) as advance,
    ):
        done = []
        for each in fit_all(groups):
            done.append(each)
            advance(1)
    fits, samples = zip(*done, strict=True)

    settings = {"quantity": quantity, "against": against, "catalog": catalog, "members": members}
    with warehouse.writing(create=False) as connection:
        run_id = start_run(connection, "fit population", settings, seed=seed)
        rows = pl.DataFrame(fits, infer_schema_length=None).fill_nan(None)
        append(connection, "population_run_fits", rows.with_columns(run_id=run_id))
        append(connection, "population_run_draws", pl.concat(samples).with_columns(run_id=run_id))
        finish_run(connection, run_id)
        return connection.sql("from population_fits where run_id = ?", params=[run_id]).pl()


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
    groups = scaling.read_groups(connection, names, members)
    hosts = {group["population"]: group.pop("hosts") for group in groups}
    count = np.clip(DRAWS_IN_ALL // sum(map(len, hosts.values())), LEAST_DRAWS_EACH, MOST_GAUSSIAN_DRAWS)
    return groups, lambda group: (scaling.gaussian_draws(hosts[group["population"]], names, count), ())


def _of_sed_fits(
    connection: Connection, names: list[str], catalog: str | None, members: str | None
) -> tuple[list[Group], Callable[[Group], Members]]:
    (groups, draws), models = _read(connection, names, catalog, members), run_models(connection)

    def members_of(group: Group) -> Members:
        own, count = draws.filter(pl.col("job_id").is_in(group["job_ids"])), len(group["job_ids"])
        columns = {each.name: each.to_numpy().reshape(count, -1).astype(float) for each in own}
        return as_fitted(models[group["settings_run_id"]], names, columns)

    return groups.to_dicts(), members_of


def _read(
    connection: Connection, names: list[str], catalog: str | None, members: str | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each population with its jobs, and the draws of them all."""
    [(n_reliable, lacking)] = connection.execute(sql.step("population/count"), [catalog]).fetchall()
    if lacking is not None:
        raise AgndbError(
            f"{lacking} was fitted with --draws-of preferred, and a hierarchical model needs every source's "
            "agn_galaxy_lines draws. Fit it again without that option; --draws 100 also saves space."
        )
    count = max(DRAWS_IN_ALL // max(n_reliable, 1), LEAST_DRAWS_EACH)
    draws = connection.sql(
        f"select job_id, {', '.join({*names, *NUISANCES, 'z', 'log_l3000'})} from composite_draws "
        "where catalog = coalesce(?, catalog) "
        f"and draw < ? and {' and '.join(f'{name} is not null' for name in names)} order by job_id, draw",
        params=[catalog, count],
    ).pl()
    try:
        query = members if members is None or len(members.split()) > 1 else f"from {members}"
        listed = connection.sql(query or sql.step("population/default_members"))
        listed = listed.select(
            "catalog::varchar as catalog, source_id::varchar as source_id, population::varchar as population"
        )
        connection.register("members", listed.pl())
    except (duckdb.Error, AttributeError) as error:
        raise AgndbError(
            f"The members must be a relation or query with catalog, source_id and population. {error}"
        ) from error
    connection.register("usable", draws.select("job_id").unique())
    groups = connection.sql(sql.step("population/groups")).pl()
    if groups.is_empty():
        raise AgndbError(
            f"No member has a reliable SED fit with {' and '.join(names)}. "
            "Each model has its own quantities, and a fit that used X-rays has no log_l_x or alpha_ox."
        )
    return groups, draws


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
