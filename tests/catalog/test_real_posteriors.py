"""Real XMM-SERVS sources against posteriors that were computed independently, by brute force."""

import polars as pl

from support.shared import shared_path

PERCENTILES = [f"{name}_p{level}" for name in ("log_mass", "log_l3000", "ebv") for level in (16, 50, 84)]


def test_posteriors_agree_with_brute_force(db):
    reference = pl.read_csv(shared_path("oracles/sed_posteriors.csv"))
    db.ingest_table(shared_path("oracles/xmm_servs_photometry.csv"), "servs", dereddened=True)
    db.fit_sed(
        "servs", model="marshall", sources=reference["source_id"].unique(), preset="paper", likelihood="flux"
    )

    both = db.sql("from sed_fits").join(reference, on=["source_id", "family"], suffix="_reference")
    agrees = pl.all_horizontal(
        *(pl.col(name).is_between(f"{name}_min", f"{name}_max") for name in PERCENTILES),
        pl.col("chi2") <= 1.05 * pl.col("chi2_min") + 0.5,
        pl.col("status") == "ok",
    )
    assert both.height == reference.height
    assert both.select(agrees.mean()).item() >= 0.95
