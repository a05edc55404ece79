"""A warehouse of invented SED fits, for testing the views without running a sampler."""

import dataclasses
import json

import numpy as np
import polars as pl
from astropy.cosmology import FlatLambdaCDM

from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.jobs.sed.recording import record_model
from agndb.warehouse import Warehouse, sets
from agndb.warehouse.writes import append

N_PARAMETERS = {"agn_galaxy": 7, "agn_galaxy_lines": 8, "galaxy": 4, "agn": 4}
CENTRES = {
    "log_age": 8.0,
    "log_mass": 10.8,
    "log_l3000": 45.0,
    "ebv": 0.1,
    "log_l_dust": 44.8,
    "emline_type": 0.3,
}
COSMOLOGY = FlatLambdaCDM(70, 0.3)


def invent(db, count, *, seed=0, catalog="toy", run_id=1, **fixed):
    """Store `count` sources with fits. Returns a dict for each, with its preferred family's draws."""
    rng = np.random.default_rng(seed)
    sources = [_source(rng, f"s{index}", fixed) for index in range(count)]
    with Warehouse(db.path).writing() as connection:
        [(first_job,)] = connection.execute("select count(*) from sed_jobs").fetchall()
        columns = [name for (name, *_) in connection.execute("describe sources").fetchall()]
        rows = [{name: source.get(name) for name in columns} | {"catalog": catalog} for source in sources]
        append(connection, "sources", pl.DataFrame(rows, infer_schema_length=None))
        fits, draws, jobs, photometry = [], [], [], []
        for job_id, source in enumerate(sources, first_job):
            key = {"catalog": catalog, "source_id": source["source_id"]}
            jobs.append(key | {"job_id": job_id})
            magnitudes = {"psf_mag": 22.0, "cmodel_mag": 22.0 + source["extendedness"]}
            photometry.append(key | magnitudes | {"band": "hsc_g", "status": "not_observed"})
            fits += [_fit(source, family) | {"job_id": job_id} for family in N_PARAMETERS]
            draws.append(
                pl.DataFrame(source["draws"], nan_to_null=True)
                .with_row_index("draw")
                .with_columns(job_id=job_id, family=pl.lit(source["family"]))
            )
        append(connection, "photometry", pl.DataFrame(photometry))
        append(connection, "sed_job_fits", pl.DataFrame(fits, infer_schema_length=None).fill_nan(None))
        append(connection, "sed_job_draws", pl.concat(draws))
        settings = json.dumps(dataclasses.asdict(MarshallSettings()))
        connection.execute(
            "insert into runs (run_id, command, status, settings, template_checksums, agndb_version, "
            "started_at) values (?, 'invent', 'finished', ?, '{}', '', now())",
            [run_id, settings],
        )
        connection.execute(
            "insert into catalogs (catalog, run_id, origin) values (?, ?, '')", [catalog, run_id]
        )
        connection.register("jobs", pl.DataFrame(jobs))
        connection.execute(
            "insert into sed_jobs select job_id, catalog, source_id, data_hash, null, '', ?, null "
            "from jobs join sed_inputs using (catalog, source_id)",
            [run_id],
        )
        connection.execute("insert into sed_requests select ?, job_id from jobs", [run_id])
        record_model(connection, run_id, None, MarshallSettings())
        sets.enter(connection, run_id, "fit sed", {catalog: ""})
    return sources


def _source(rng, source_id, fixed):
    soft, limit = 10 ** rng.normal(-14.5, 0.4), rng.choice(["", "soft", "hard"], p=(0.7, 0.15, 0.15))
    source = {
        "source_id": source_id,
        "z": rng.uniform(0.7, 3),
        "hardness_ratio": rng.uniform(-0.8, 0.3),
        "xray_soft_flux": soft,
        "xray_hard_flux": soft * 10 ** rng.normal(0.3, 0.3),
        "xray_soft_is_limit": bool(limit == "soft"),
        "xray_hard_is_limit": bool(limit == "hard"),
        "extendedness": rng.normal(-0.2, 0.1),
        "chi2": dict(zip(N_PARAMETERS, rng.uniform((2, 0, 6, 9), (11, 10, 40, 80)), strict=True)),
    } | fixed
    aic = {family: chi2 + 2 * N_PARAMETERS[family] for family, chi2 in source["chi2"].items()}
    family, shared = min(aic, key=aic.get), rng.normal(0, 0.3)
    draws = {
        name: rng.normal(centre + shared + rng.normal(0, 0.3), rng.uniform(0.02, 0.7), 1000).astype(
            np.float32
        )
        for name, centre in CENTRES.items()
    }
    draws["log_age"] = draws["log_age"].clip(5.6, 9.2)
    if family != "agn_galaxy_lines":
        draws["emline_type"][:] = np.nan
    reliable = source["chi2"][family] / (10 - N_PARAMETERS[family]) < 3
    return source | {"aic": aic, "family": family, "reliable": reliable, "draws": draws}


def _fit(source, family):
    percentiles = {
        f"{name}_p{level}": float(np.percentile(values, level))
        for name, values in source["draws"].items()
        for level in (16, 50, 84)
    }
    counts = {"fitted_in_run_id": 1, "n_bands": 10, "n_limits": 0, "n_parameters": N_PARAMETERS[family]}
    distance = {
        "distance_mpc": COSMOLOGY.luminosity_distance(source["z"]).value,
        "cpu_seconds": 0.0,
        "variability_penalty": 0.0,
    }
    return (
        {"family": family, "status": "ok", "chi2": source["chi2"][family]} | counts | distance | percentiles
    )
