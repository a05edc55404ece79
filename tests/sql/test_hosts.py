"""The statistics of Vanden Berk et al. 2006, §4.1–5.3, against numpy, scipy and astropy."""

import duckdb
import numpy as np
import polars as pl
import pytest
from astropy import constants, units
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import agndb
from agndb import sql

from support.invented_decompositions import invent_decompositions
from support.invented_fits import COSMOLOGY

VIEWS = ("host_detection_fractions", "host_colour_magnitude", "angle_distributions", "angle_correlations")
A_HOST = {"pipeline_class": "QSO", "status": "ok", "snr_i": 20.0, "host_fraction": 0.5, "has_imaging": True}


@pytest.fixture(scope="module")
def sky(tmp_path_factory, _empty_warehouse_bytes):
    (path := tmp_path_factory.mktemp("hosts") / "agndb.duckdb").write_bytes(_empty_warehouse_bytes)
    db = agndb.open(path, progress=False)
    return db, invent_decompositions(db, 600)


@pytest.fixture(scope="module")
def macros():
    connection = duckdb.connect()
    for definition in sql.derived():
        if definition.name in ("eddington_abs_r", "correlation_p_value") or "distance_" in definition.name:
            connection.execute(definition.text)
    return lambda call, *arguments: connection.execute(f"select {call}", arguments).fetchone()[0]


def agn_of(rows):
    return rows.filter(pl.col("snr_i") > 10, pipeline_class="QSO")


def hosts_of(rows, above=0.1):
    return agn_of(rows).filter(pl.col("host_fraction") > above)


def headlines(db):
    return db.sql("from vanden_berk_headlines where method = 'paper'").rows_by_key(
        "quantity", named=True, unique=True
    )


@given(st.floats(0.001, 10), st.floats(40, 110), st.floats(0.05, 0.95))
def test_the_distance_modulus_is_astropys(macros, z, hubble, omega_matter):
    other = type(COSMOLOGY)(hubble, omega_matter).distmod(z).value
    assert macros("distance_modulus(?, ?, ?)", z, hubble, omega_matter) == pytest.approx(other, abs=1e-3)
    assert macros("distance_modulus(?)", z) == pytest.approx(COSMOLOGY.distmod(z).value, abs=1e-3)


@given(st.floats(-0.99, 0.99), st.integers(3, 30) | st.integers(3, 500_000))
def test_the_p_value_is_students(macros, r, n):
    expected = 2 * stats.t.sf(abs(r) * np.sqrt((n - 2) / (1 - r**2)), n - 2)
    assert macros("correlation_p_value(?, ?)", r, n) == pytest.approx(expected, rel=1e-4, abs=1e-250)


def test_the_p_value_is_the_papers(macros):
    assert macros("correlation_p_value(-0.019, 2680)") == pytest.approx(0.32, abs=0.01)
    assert macros("correlation_p_value(1, 50)") == 0


@pytest.mark.parametrize("abs_r_host", [-19.0, -21.35, -24.0])
def test_the_eddington_line_follows_from_the_constants(macros, abs_r_host):
    mass_to_light = 4 * (10 ** (-0.4 * (abs_r_host + 21.35))) ** 0.14
    hole = 0.0012 * mass_to_light * 10 ** (-0.4 * (abs_r_host - 4.65)) * constants.M_sun
    limit = 4 * np.pi * constants.G * hole * constants.m_p * constants.c / constants.sigma_T
    flux = limit / 12 / (constants.c / (6156 * units.AA)) / (4 * np.pi * (10 * units.pc) ** 2)
    expected = flux.to(units.Jy).to_value(units.ABmag)
    assert macros("eddington_abs_r(?, 4, 12)", abs_r_host) == pytest.approx(expected, abs=1e-3)


def test_detected_and_resolved_fractions_count_unphysical_fits_as_undetected(sky):
    db, rows = sky
    agn = agn_of(rows)
    z = agn["z"].to_numpy()
    abs_i = (agn["cmodel_mag"] - 1.9 * agn["mw_ebv"]).to_numpy() - COSMOLOGY.distmod(z).value
    centres = np.round((abs_i + 1.25 * np.log10(1 + z)) * 2) / 2
    found = db.sql("from host_detection_fractions where method = 'paper'")
    assert found["n"].sum() == len(agn)
    assert found.filter(pl.col("abs_i_centre").is_null())["n"].item() == np.isnan(abs_i).sum()
    for row in found.drop_nulls("abs_i_centre").to_dicts():
        members = agn.filter(centres == row["abs_i_centre"])
        detected = members["host_fraction"].to_numpy() > 0.1
        resolved = members["morphology"].to_numpy() == "resolved"
        for name, flags in ("detected_fraction", detected), ("resolved_fraction", resolved):
            expected = flags.mean(), flags.std() / np.sqrt(len(flags))
            assert (row[name], row[f"{name}_err"]) == pytest.approx(expected)


def test_the_colour_magnitude_relation_has_medians_and_limits(sky):
    db, rows = sky
    hosts = hosts_of(rows).filter("has_imaging")
    abs_r = hosts["fiber_abs_r_host"].to_numpy()
    colours = hosts["fiber_abs_g_host"].to_numpy() - abs_r
    found = db.sql("from host_colour_magnitude")
    assert found["n"].sum() == len(hosts)
    for row in found.filter(pl.col("n") > 1).to_dicts():
        members = colours[abs(abs_r - row["abs_r_centre"]) < 0.1]
        expected = (*np.quantile(members, [0.1585, 0.5, 0.8415]), members.mean())
        names = "colour_low", "median_colour", "colour_high", "mean_colour"
        assert [row[name] for name in names] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("angle", "planted"), [("phi_host", 45), ("theta_host", 70.53)])
def test_inactive_galaxies_have_their_own_histogram_even_without_an_agn(sky, angle, planted):
    db, rows = sky
    inactive = rows.filter(
        pl.col("snr_i") > 10, pl.col("status") != "unphysical_host", pipeline_class="GALAXY"
    )
    assert inactive[angle].has_nulls()
    for population, members in ("hosts", hosts_of(rows)), ("inactive", inactive):
        counts, edges = np.histogram(members[angle].fill_null(planted), np.arange(-90, 181, 2))
        found = db.sql("from angle_distributions").filter(population=population, angle=angle)
        assert found["bin_centre"].to_list() == (edges[:-1] + 1)[counts > 0].tolist()
        assert found["share"].to_numpy() == pytest.approx(counts[counts > 0] / len(members))


def test_the_correlations_are_scipys_with_ties(sky):
    db, rows = sky
    hosts, found = hosts_of(rows, 0.3), db.sql("from angle_correlations")
    assert hosts["phi_host"].n_unique() < len(hosts) / 4
    assert len(found) == 6
    for row in found.to_dicts():
        expected = stats.spearmanr(hosts[row["first_angle"]], hosts[row["second_angle"]])
        assert (row["n"], row["correlation"]) == pytest.approx((len(hosts), expected.statistic))
        assert row["p_value"] == pytest.approx(expected.pvalue, rel=1e-4, abs=0)


def test_every_headline_number_is_measured(sky):
    db, rows = sky
    agn, hosts, bright = agn_of(rows), hosts_of(rows), hosts_of(rows, 0.3)
    resolved, unresolved = (agn.filter(morphology=name) for name in ("resolved", "unresolved"))
    expected = {
        "AGN spectra fitted": (rows["pipeline_class"] == "QSO").sum(),
        "AGN with S/N > 10": len(agn),
        "Detected hosts": len(hosts),
        "Host detected [%]": 100 * len(hosts) / len(agn),
        "Resolved [%]": 100 * len(resolved) / agn["has_imaging"].sum(),
        "Host detected: resolved [%]": 100 * len(hosts_of(resolved)) / len(resolved),
        "Host detected: unresolved [%]": 100 * len(hosts_of(unresolved)) / len(unresolved),
        "Median z of detected hosts": hosts["z"].median(),
        "Median absolute g of hosts": hosts.filter("has_imaging")["fiber_abs_g_host"].median(),
        "Median absolute r of hosts": hosts.filter("has_imaging")["fiber_abs_r_host"].median(),
        "Peak of theta_host: hosts [deg]": (hosts["theta_host"] // 2 * 2 + 1).mode().max(),
        "Hosts with F_H > 0.3": len(bright),
        "Spearman correlation of theta_host with phi_agn": stats.spearmanr(
            bright["theta_host"], bright["phi_agn"]
        ).statistic,
    }
    found = headlines(db)
    assert not any(row["missing"] for row in found.values())
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert db.sql("select count(value) from paper_comparison where method = 'paper'").item() == len(found)


def test_an_empty_warehouse_has_no_rows_and_says_what_is_needed(db, empty_warehouse):
    assert all(db.sql(f"from {view}").is_empty() for view in VIEWS)
    rows = db.sql("from vanden_berk_headlines")
    assert len(rows) == 17
    assert rows["missing"].str.starts_with("needs ").all(ignore_nulls=False)


@pytest.mark.parametrize(("count", "fixed"), [(1, {}), (2, {}), (5, {"phi_host": 3.0, "theta_host": 90.0})])
def test_a_tiny_or_constant_population_has_nulls_and_no_nans(db, empty_warehouse, count, fixed):
    invent_decompositions(db, count, **A_HOST, **fixed)
    for view in (*VIEWS, "vanden_berk_headlines"):
        rows = db.sql(f"from {view}")
        assert len(rows)
        assert np.isfinite(rows.select(pl.selectors.float()).fill_null(0).to_numpy()).all()
    pairs = db.sql("from angle_correlations where first_angle like '%host'")
    assert pairs.select("correlation", "p_value").null_count().row(0) == (5, 5)
    assert headlines(db)["Peak of theta_host: inactive [deg]"]["missing"].endswith("inactive galaxies")


def test_runs_are_pooled_only_if_their_templates_and_settings_agree(db, empty_warehouse):
    for seed, (count, templates) in enumerate([(3, "one"), (4, "other"), (5, "one"), (6, "one")]):
        invent_decompositions(db, count, seed=seed, templates=templates, **A_HOST)
    for view, copies in zip(VIEWS, (1, 1, 2, 6), strict=True):
        column = "n_in_bin" if view == "angle_distributions" else "n"
        counts = db.sql(f"select settings_run_id, sum({column}) / {copies} from {view} group by all")
        assert dict(counts.rows()) == {1: 14}


def test_a_galaxy_in_the_papers_list_counts_as_an_agn(db, empty_warehouse):
    invent_decompositions(db, 1, **A_HOST | {"pipeline_class": "GALAXY", "spectrum_id": "0001-50000-0002"})
    assert db.sql("select population from galaxy_angles").item() == "inactive"
    db.sql(
        "insert into vanden_berk_agn (catalog, source_id) values ('list', 'a');"
        "insert into sources (catalog, source_id, ra, dec, plate, mjd, fiber) "
        "values ('list', 'a', 0, 0, 1, 50000, 2)"
    )
    assert db.sql("select population from galaxy_angles").item() == "hosts"
