"""Settings files and uncertain redshifts under Marshall et al.'s model, from table to views."""

import json

import polars as pl
import pytest

from agndb import AgndbError

from support.sed import MARSHALL, ingest, planted_table

pytestmark = pytest.mark.usefixtures("empty_warehouse")


def test_a_settings_file_is_used_and_recorded_and_a_change_fits_again(db, cli, tmp_path):
    ingest(db, planted_table(1))
    db.fit_sed("toy", **MARSHALL)
    default_mpc = db.sql("select distance_mpc from sed_results").item()
    (tmp_path / "fit.toml").write_text("error_floor = 0.2\n[cosmology]\nH0 = 50\n[priors]\nebv = [0, 0.1]")
    assert (
        cli(
            "fit", "sed", "toy", "--model", "marshall", "--templates", "builtin", "--config", "fit.toml"
        ).returncode
        == 0
    )

    assert db.sql("select min(ebv) >= 0 and max(ebv) <= 0.1001 from sed_samples").item()
    assert db.sql("select min(sigma_ujy / flux_ujy) from sed_fluxes").item() == pytest.approx(0.2)
    assert db.sql("select distance_mpc from sed_results").item() == pytest.approx(default_mpc * 70 / 50)
    recorded = json.loads(db.sql("select settings from runs order by run_id desc limit 1").item())
    assert (recorded["cosmology"]["hubble_km_s_mpc"], recorded["priors"]["ebv"]) == (50, [0, 0.1])


def test_an_epoch_with_an_unknown_band_is_refused(db):
    ingest(db, planted_table(1))
    with pytest.raises(AgndbError, match=r"'hsc_u'.*hsc_g"):
        db.fit_sed("toy", **MARSHALL, config={"epochs": [["hsc_u"]]})


def test_a_redshift_with_an_error_is_fitted_and_drawn(db, tmp_path):
    ingest(db, planted_table(2).with_columns(z=pl.Series([1.03, 1.01]), z_err=pl.Series([0.03, 1e-4])))
    db.fit_sed("toy", **MARSHALL)
    free, fixed = db.sql("from sed_results order by source_id").to_dicts()
    assert (free["catalog_z"], free["z"]) == (1.03, free["z_p50"])
    assert free["z_p16"] < free["z_p50"] < free["z_p84"] < free["z_p16"] + 0.08
    assert (fixed["z"], fixed["z_p50"]) == (1.01, None)
    counts = db.sql("select n_parameters from sed_fits where family = 'agn_galaxy' order by source_id")
    assert counts.rows() == [(8,), (7,)]
    assert db.sql("select count(fitted_z) from sed_samples").item() == 4000
    assert db.plot("sed", "s0").axes[0].has_data()

    db.fit_sed("toy", preset="paper", templates="builtin")
    assert db.sql("select count(z_p50) from sed_fits").item() == 0
