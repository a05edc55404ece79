"""A warehouse of each released format opens whole. `tools/make_warehouse_fixture.py` makes them."""

import duckdb
import numpy as np
import pytest

import agndb
from agndb import sql
from agndb.results.sed import read_fit
from agndb.warehouse import Warehouse

from support.warehouses import FORMATS, contents, unpack

COLUMNS = """
    select table_name, column_name, data_type, is_nullable from duckdb_columns()
    semi join duckdb_tables() using (table_oid) where table_name not like 'extra%' order by all
"""


@pytest.fixture(params=FORMATS)
def released(request, db):
    unpack(request.param, db.path)
    return request.param


def test_a_released_format_never_changes(db, released):
    with duckdb.connect() as fresh, duckdb.connect(db.path, read_only=True) as stored:
        for migration in sql.migrations()[:released]:
            for definition in migration:
                fresh.execute(definition.text)
        assert fresh.sql(COLUMNS).fetchall() == stored.sql(COLUMNS).fetchall()


@pytest.mark.parametrize(
    "later", [[], ["alter table sed_job_draws add column later double; -- From a later format"]]
)
def test_every_row_survives_and_results_stay_current(db, released, later, monkeypatch):
    before = contents(db.path)
    del before["warehouse_format"]
    migrations = [*sql.migrations(), *([sql.Definition("sed_job_draws", text, False)] for text in later)]
    monkeypatch.setattr(sql, "migrations", lambda: migrations)
    monkeypatch.setattr(sql, "format_version", lambda: len(migrations))

    assert db.sql("select version from warehouse_format").item() == len(migrations)
    after = contents(db.path)
    for name, rows in before.items():
        assert len(rows), name
        assert after[name].select(rows.columns).equals(rows), name
    with Warehouse(db.path).reading() as connection:
        for view in (each.name for each in sql.derived() if each.is_view and not later):
            assert connection.sql(f"from {view}").pl().columns
    assert db.sql("select status, count(*) from sed_results group by all").rows() == [("ok", 6)]
    assert db.sql("select count(*) from sed_samples").item() == 6 * 4 * 20
    assert db.sql("select count(*) from population_fits").item() > 0
    assert db.sql("select count(*) from decompositions where status in ('stale', 'not_fitted')").item() == 0
    assert set(db.sql("from spectrum_quantities")["status"]) == {"ok"}


def test_a_fit_of_the_default_models_first_version_is_drawn_through_its_stored_fluxes(db):
    unpack(2, db.path)
    first = agndb.open(db.path, results="panchromatic")
    assert "log_buried_sfr" not in first.sql("from sed_parameters")["parameter"]
    with first._warehouse.reading() as connection:
        fit = read_fit(connection, first.sql("from sed_results")["source_id"][0], None, None, 20)
    [band] = [each for each in fit.bands if each["band"] == "irac_2"]
    drawn = fit.spectra_ujy(np.array([band["wavelength_aa"] / (1 + fit.row["z"])]))
    assert drawn["host_dust"][0, 0] == pytest.approx(band["host_dust_ujy"], rel=0.2)
    assert drawn["stars"][0, 0] == pytest.approx(band["galaxy_ujy"], rel=0.1)
    assert first.plot("priors").axes
