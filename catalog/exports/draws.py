"""One source's posterior, as ArviZ and corner take it."""

import json
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats
from agndb.fitting.sed.marshall.parameters import PARAMETERS
from agndb.fitting.sed.records import STORED_DRAWS
from agndb.results.sed import read_fit

SUFFIXES = (".npz", ".json")
_CHAINS = "from sed_job_chains where job_id = ? and family = ? order by walker, step"


def read_draws(
    connection: Connection, source_id: str, catalog: str | None, family: str | None, *, chains: bool
) -> dict[str, Floats]:
    """The draws of each main quantity, of shape (chains, draws)."""
    fit = read_fit(connection, source_id, catalog, family, STORED_DRAWS)
    if not chains:
        return {name: values[None] for name, values in fit.headline_draws.items()}
    steps = connection.sql(_CHAINS, params=[fit.row["job_id"], fit.row["family"]]).pl()
    if steps.is_empty():
        raise AgndbError(f"{source_id} has no chains. Fit it with --engine emcee, or take its draws.")
    names, n_walkers = (
        [name for name in PARAMETERS if not steps[name].null_count()],
        steps["walker"].n_unique(),
    )
    return {name: steps[name].to_numpy().astype(float).reshape(n_walkers, -1) for name in names}


def write_draws(draws: dict[str, Floats], path: Path, suffix: str) -> None:
    if suffix.lower() == ".json":
        posterior = {name: values.tolist() for name, values in draws.items()}
        path.write_text(json.dumps({"posterior": posterior}), encoding="utf-8")
    else:
        with path.open("wb") as file:
            np.savez(file, **draws)  # type: ignore[arg-type]
