"""`fit population`, on invented fits."""

import numpy as np
import pytest

from agndb import AgndbError
from agndb.jobs import population

from support.invented_fits import invent

FREE_LINES = {"agn_galaxy": 9.0, "agn_galaxy_lines": 1.0, "galaxy": 50.0, "agn": 50.0}


@pytest.fixture
def sources(db, empty_warehouse):
    return invent(db, 40, chi2=FREE_LINES)


def test_models_are_stored_drawn_and_go_stale(db, sources, cli):
    assert "scatter_p50" in cli("fit", "population").stdout
    row = db.sql("from population_fits where population = 'all'").row(0, named=True)
    masses = np.array([each["draws"]["log_mass"] for each in sources])
    assert (row["status"], row["n"], row["simple_mean"]) == ("ok", 40, pytest.approx(masses.mean()))
    assert row["mean_p16"] - 0.1 < masses.mean() < row["mean_p84"] + 0.1
    drawn = db.sql("select count(*), median(scatter) from population_samples where population = 'all'").row(0)
    assert drawn == pytest.approx((1000, row["scatter_p50"]))

    mine = "select catalog, source_id, if(source_id < 's12', 'few', 'it''s') as population from sources"
    fits = db.fit_population("log_mass", against="log_l_x", members=mine).rows_by_key(
        "population", named=True, unique=True
    )
    assert (fits["few"]["status"], fits["few"]["slope_p50"]) == ("too_few_sources", None)
    assert fits["it's"]["slope_p16"] < fits["it's"]["slope_p84"]
    assert len(db.plot("population-fits").axes) == len(db.sql("from population_fits where mean_p50 > 0"))

    db.sql("update sources set z = 1 where source_id = 's0'")
    assert db.sql("from population_fits").is_empty()


def test_a_population_past_the_limit_loses_members_and_never_draws(db, sources, monkeypatch, capfd):
    monkeypatch.setattr(population, "MOST_DRAWS", 25 * len(sources[0]["draws"]["log_mass"]))
    mine = "select *, unnest(['all', if(source_id < 's16', 'few', null)]) as population from sources"
    everyone, few = db.fit_population(members=mine).to_dicts()
    assert (everyone["n"], few["n"]) == (25, 8)
    assert "'all' has 40 members. A random 25" in capfd.readouterr().err
    [job_ids] = db.sql("select job_ids from population_run_fits where population = 'all'")["job_ids"]
    assert everyone["simple_mean"] == pytest.approx(
        np.mean([sources[each]["draws"]["log_mass"] for each in job_ids])
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantity": "mass; drop table runs"}, "Choose from log_mass"),
        ({"quantity": "alpha_ox", "against": "log_l3000"}, "one parameter"),
        ({"members": "sources"}, "catalog, source_id and population"),
        ({"catalog": "other"}, "no catalogue 'other'"),
        ({"quantity": "log_sfr"}, "No member"),
    ],
)
def test_a_bad_request_is_refused(db, sources, options, message):
    with pytest.raises(AgndbError, match=message):
        db.fit_population(**options)
