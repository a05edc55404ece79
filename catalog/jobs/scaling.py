"""The populations of `fit population` whose quantities come from spectra: black holes and their hosts."""

from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from scipy.special import ndtri

from agndb.errors import AgndbError
from agndb.fitting.sampling.hierarchy import Quantity

QUANTITIES = ("log_mass_bh", "log_mass_host", "log_sigma")
DRAWS_EACH = 400
_INPUTS = "select catalog, settings_run_id, inputs_key from population_inputs where catalog = '(spectra)'"


def read_groups(
    connection: Connection, names: list[str], members: pl.DataFrame | None
) -> list[dict[str, Any]]:
    """Each population's key in `population_run_fits`, and its rows of `black_hole_hosts` as `hosts`."""
    columns = ", ".join(f"{name}, {name}_err" for name in names)
    hosts = connection.sql(
        f"select spectrum_id, host_mass_aperture, {columns} from black_hole_hosts "
        f"where method = 'robust' and isfinite({columns.replace(',', ' +')}) order by spectrum_id"
    ).pl()
    if members is not None:
        hosts = hosts.join(members, "spectrum_id", maintain_order="left")
    elif "log_mass_host" in names:  # The mass in a fibre and that of a whole galaxy are different quantities.
        hosts = hosts.with_columns(population="host_mass_aperture")
    else:
        hosts = hosts.with_columns(population=pl.lit("all"))
    if hosts.is_empty():
        raise AgndbError(
            f"No {'AGN' if members is None else 'member'} in black_hole_hosts has {' and '.join(names)}. "
            "They come from 'agndb fit spectra' and then 'agndb measure'."
        )
    [key] = connection.sql(_INPUTS).pl().to_dicts()
    return [
        key | {"population": name, "job_ids": [], "hosts": rows}
        for (name,), rows in sorted(hosts.partition_by("population", as_dict=True).items())
    ]


def gaussian_draws(hosts: pl.DataFrame, names: list[str]) -> list[Quantity]:
    """Each quantity's error as a Gaussian's quantiles, in random order."""
    steps = np.tile(ndtri((np.arange(DRAWS_EACH) + 0.5) / DRAWS_EACH), (len(hosts), 1))
    rng = np.random.default_rng(0)
    return [
        Quantity(
            hosts[name].to_numpy()[:, None]
            + hosts[f"{name}_err"].to_numpy()[:, None] * rng.permuted(steps, axis=1)
        )
        for name in names
    ]
