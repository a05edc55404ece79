"""Reading SED fits back, each with the model that made it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.errors import AgndbError, nearest_names
from agndb.fitting.arrays import Floats
from agndb.fitting.sed.config import MARSHALL
from agndb.fitting.sed.marshall.parameters import PARAMETERS, family_named
from agndb.results.sed_models import RunModel, run_models

CURVE_DRAWS = 100
_KEYS = "job_id", "family"


@dataclass(frozen=True, eq=False)
class SedCurves:
    observed_aa: Floats
    components_ujy: dict[str, Floats]
    """Those of the best fit, by name."""
    interval_ujy: Floats
    """The 16th and 84th percentiles of their sum, of shape (2, wavelengths)."""


@dataclass(frozen=True, eq=False)
class StoredFit:
    row: dict[str, Any]
    """Its row of `sed_fits`, and `z`."""
    draws: dict[str, Floats]
    """Of each free parameter but the redshift. The default model keeps at most 250."""
    best: dict[str, float]
    quantities: dict[str, Floats]
    """The columns of `sed_samples` that the fit has."""
    bands: list[dict[str, Any]]
    """Its rows of `sed_fluxes`, from blue to red."""
    model: RunModel

    @property
    def headline_draws(self) -> dict[str, Floats]:
        """Marshall et al.'s free parameters, or the default model's physical quantities."""
        if self.row["model"] == MARSHALL:
            return self.draws
        return {name: each for name, each in self.quantities.items() if name != "log_likelihood"}

    def spectra_ujy(self, rest_aa: Floats) -> dict[str, Floats]:
        """Each component of the best fit and then of some draws, at the best fit's redshift."""
        points = {name: np.append(self.best[name], each[:CURVE_DRAWS]) for name, each in self.draws.items()}
        return self.model.spectra_ujy(points, self.row, self.row["z_best"], rest_aa)

    def curves(self) -> SedCurves:
        one_plus_z = 1 + self.row["z_best"]
        bands_aa = [band["wavelength_aa"] for band in self.bands if not band["band"].startswith("xray_")]
        rest_aa = self.model.drawing_grid_aa(min(bands_aa) / one_plus_z, max(bands_aa) / one_plus_z)
        parts = self.spectra_ujy(rest_aa)
        totals = np.sum(list(parts.values()), axis=0)[1:]
        if "fitted_z" in self.quantities:
            totals = self._at_own_redshifts(rest_aa, rest_aa * one_plus_z)
        interval = np.sort(totals, axis=0)[[round(share * (len(totals) - 1)) for share in (0.16, 0.84)]]
        return SedCurves(rest_aa * one_plus_z, {name: part[0] for name, part in parts.items()}, interval)

    def _at_own_redshifts(self, rest_aa: Floats, observed_aa: Floats) -> Floats:
        totals = []
        for index, z in enumerate(self.quantities["fitted_z"][: CURVE_DRAWS // 4]):
            point = {name: each[[index]] for name, each in self.draws.items()}
            parts = self.model.spectra_ujy(point, self.row, z, rest_aa)
            totals.append(np.interp(observed_aa, rest_aa * (1 + z), np.sum(list(parts.values()), axis=0)[0]))
        return np.array(totals)


def read_fits(
    connection: Connection, rows: pl.DataFrame, models: dict[int, RunModel], n_draws: int
) -> list[StoredFit]:
    """The fits of some rows of `sed_results`. Each must have draws."""
    if rows.is_empty():
        return []
    jobs = {"first_job": rows["job_id"].min(), "last_job": rows["job_id"].max()}
    connection.register("wanted_fits", rows.select(_KEYS))
    draws_of, fluxes_of, parameters_of = (
        connection.sql(sql.step(f"sed/stored_{name}"), params=jobs | more)
        .pl()
        .partition_by(_KEYS, as_dict=True)
        for name, more in (("draws", {"count": n_draws}), ("fluxes", {}), ("parameters", {}))
    )
    connection.unregister("wanted_fits")
    fits = []
    for row in rows.iter_rows(named=True):
        if (key := (row["job_id"], row["family"])) not in draws_of:
            raise AgndbError(
                f"{row['source_id']} has no {key[1]} draws: it was fitted with --draws-of preferred."
            )
        columns = draws_of[key].drop(*_KEYS, "draw")
        quantities = {each.name: each.to_numpy().astype(float) for each in columns if not each.null_count()}
        if row["model"] == MARSHALL:
            draws = {name: quantities[name] for name in PARAMETERS if name in quantities}
            best = {name: row[f"{name}_best"] for name in draws}
        else:
            listed = parameters_of[key]
            draws = dict(
                zip(listed["parameter"], np.array(listed["draws"].to_list())[:, :n_draws], strict=True)
            )
            best = dict(zip(listed["parameter"], listed["best"], strict=True))
        fits.append(
            StoredFit(row, draws, best, quantities, fluxes_of[key].to_dicts(), models[row["settings_run_id"]])
        )
    return fits


def read_fit(
    connection: Connection, source_id: str, catalog: str | None, family: str | None, n_draws: int
) -> StoredFit:
    """One source's current fit; by default, that of its preferred family."""
    result = _result_of(connection, source_id, catalog)
    if result["family"] is None:
        remedy = " Run 'agndb fit sed'." if result["status"] in ("stale", "not_fitted") else ""
        raise AgndbError(f"{source_id} has no fit, because its status is {result['status']}.{remedy}")
    if result["model"] != MARSHALL and family not in (None, result["family"]):
        raise AgndbError(
            f"{source_id} has one fit, of the family {result['family']}. Only --model marshall fits four."
        )
    rows = connection.sql(
        "select *, coalesce(z_p50, z_best) as z from sed_run_fits "
        "where run_id = ? and job_id = ? and family = ?",
        params=[
            result["run_id"],
            result["job_id"],
            family_named(family or result["family"]).name,
        ],
    ).pl()
    if rows["chi2"].item() is None:
        raise AgndbError(f"{source_id} has no {family} fit, because its status is {rows['status'].item()}.")
    return read_fits(connection, rows, run_models(connection), n_draws)[0]


def _result_of(connection: Connection, source_id: str, catalog: str | None) -> dict[str, Any]:
    results = connection.sql(
        "from sed_results where source_id = $id and catalog = coalesce($catalog, catalog) order by catalog",
        params={"id": source_id, "catalog": catalog},
    ).pl()
    if results.height > 1:
        raise AgndbError(f"{source_id} is in {' and '.join(results['catalog'])}. Give --catalog.")
    if results.is_empty():
        known = connection.sql("select distinct source_id from sed_jobs limit 20000").pl()["source_id"]
        remedy = (
            f"The nearest ids are {nearest_names(source_id, known)}."
            if len(known)
            else "Run 'agndb fit sed'."
        )
        raise AgndbError(f"{catalog or 'The warehouse'} has no fit of a source {source_id!r}. {remedy}")
    return results.row(0, named=True)
