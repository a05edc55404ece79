"""A warehouse of invented decompositions, for testing the views without any pixels."""

import numpy as np
import polars as pl

from agndb.warehouse import Warehouse, sets
from agndb.warehouse.runs import start_run
from agndb.warehouse.writes import append

from support.invented_fits import COSMOLOGY

ANGLES = ("phi_host", "theta_host", "phi_agn", "theta_agn")
BANDS = pl.DataFrame(
    {
        "band": ["sdss_g", "sdss_r", "sdss_i"],
        "central_aa": [4669.0, 6156.0, 7471.0],
        "extinction_per_ebv": [3.8, 2.6, 1.9],
    }
)
_SPECTRUM = {
    **dict.fromkeys(("survey", "origin", "data_checksum", "z_origin"), "invented"),
    **dict.fromkeys(("n_pixels", "first_pixel_id", "grid_checksum", "grid_id", "first_grid_pixel"), 0),
    "is_early_type_star": False,
    "mw_ebv_origin": "user",
    "flux_calibration": "psf",
    "start_aa": 3800.0,
    "stop_aa": 9200.0,
}


def invent_decompositions(db, count, *, seed=0, templates="one", **fixed):
    """Store `count` spectra, fitted in a new run, and return their values. The angles have many ties."""
    rng = np.random.default_rng(seed)
    z, cmodel, shared = rng.uniform(0.05, 0.7, count), rng.uniform(16, 19, count), rng.normal(size=count)
    total = cmodel - COSMOLOGY.distmod(z).value
    fraction = rng.uniform(0.01, 0.95, count)
    rows = pl.DataFrame(
        {
            "spectrum_id": [f"{seed}-{index}" for index in range(count)],
            "fit_key": 100_000 * seed + np.arange(count),
            "pipeline_class": rng.choice(["QSO", "GALAXY"], count, p=[0.8, 0.2]),
            "status": rng.choice(["ok", "unphysical_host", "unphysical_agn"], count, p=[0.8, 0.1, 0.1]),
            "z": z,
            "mw_ebv": rng.uniform(0, 0.1, count),
            "snr_i": rng.integers(7, 30, count).astype(float),
            "cmodel_mag": cmodel,
            "has_imaging": rng.random(count) < 0.9,
            "morphology": rng.choice(["resolved", "unresolved"], count),
            "host_fraction": fraction,
            **{name: (90 * ("theta" in name) + 3 * rng.normal(shared, 2)).round() for name in ANGLES},
            **{f"fiber_abs_{band}_total": total for band in "gr"},
            **{f"fiber_abs_{band}_agn": total - 2.5 * np.log10(1 - fraction) for band in "gr"},
            "fiber_abs_g_host": total - 2.5 * np.log10(fraction) + rng.normal(0.7, 0.2, count),
            "fiber_abs_r_host": total - 2.5 * np.log10(fraction),
        }
    ).with_columns(pl.lit(value).alias(name) for name, value in fixed.items())
    rows = rows.with_columns(
        pl.when(status="ok").then(pl.col("host_fraction", *ANGLES)),
        pl.when("has_imaging").then(pl.col("cmodel_mag", "morphology")),
        # The spectrum holds all the light, so the aperture corrections vanish.
        **{f"spectro_{band}": pl.col("cmodel_mag") for band in "gri"},
    )
    with Warehouse(db.path).writing() as connection:
        settings = {"methods": {"paper": {"hubble_km_s_mpc": 70, "omega_matter": 0.3}}}
        run_id = start_run(connection, "fit spectra", settings, template_checksums={"yip": templates})
        sets.enter(connection, run_id, "fit spectra", {"paper": templates})
        constants = _SPECTRUM | {"run_id": run_id, "method": "paper", "n_host_modes": 5, "n_agn_modes": 10}
        stored = rows.with_columns(pl.lit(value).alias(name) for name, value in constants.items())
        stored = stored.with_columns(good_ranges_aa=pl.lit([[3800.0, 9200.0]]))
        coefficients = pl.DataFrame({"component": "host", "mode": [1, 2, 3], "coefficient": [2.0, 2.0, 1.0]})
        connection.execute("delete from spectrum_bands")
        for table, frame in {
            "spectrum_bands": BANDS,
            "spectra": stored,
            "spectrum_imaging": stored,
            "imaging_magnitudes": stored.join(BANDS, how="cross"),
            "decomposition_requests": stored,
            "decomposition_fits": stored,
            "fit_coefficients": stored.join(coefficients, how="cross"),
        }.items():
            names = [name for (name, *_) in connection.execute(f"describe {table}").fetchall()]
            append(connection, table, frame.select(name for name in names if name in frame.columns))
    return rows
