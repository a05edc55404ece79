"""The population views against numpy and scipy, on invented fits."""

import functools
from collections import Counter

import numpy as np
import pytest
from astropy import units
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import agndb
from agndb.fitting.sed.marshall import quasar

from support.invented_fits import COSMOLOGY, invent

COMPOSITE = {"agn_galaxy": 2.0, "agn_galaxy_lines": 9.0, "galaxy": 50.0, "agn": 50.0}
HZ_PER_KEV = units.keV.to(units.Hz, equivalencies=units.spectral())


@pytest.fixture(scope="module")
def sky(tmp_path_factory):
    db = agndb.open(tmp_path_factory.mktemp("sky") / "agndb.duckdb", progress=False)
    return db, invent(db, 90)


def by_population(db, view):
    return db.sql(f"from {view}").rows_by_key("population", named=True, unique=True)


def populations(sources):
    used = [each for each in sources if each["reliable"] and each["family"].startswith("agn_galaxy")]
    exact = [each for each in used if not each["xray_soft_is_limit"] and not each["xray_hard_is_limit"]]
    free = [each for each in used if each["family"] == "agn_galaxy_lines"]
    return {
        "all": used,
        "obscured": [each for each in exact if each["hardness_ratio"] > -0.2],
        "unobscured": [each for each in exact if each["hardness_ratio"] <= -0.2],
        "hardness_lower_limit": [each for each in used if each["xray_soft_is_limit"]],
        "hardness_upper_limit": [each for each in used if each["xray_hard_is_limit"]],
        "z_1_to_1.6": [each for each in used if 1 <= each["z"] < 1.6],
        "average_lines": [each for each in used if each["family"] == "agn_galaxy"],
        "strong_lines": [each for each in free if np.median(each["draws"]["emline_type"]) >= 0],
        "weak_lines": [each for each in free if np.median(each["draws"]["emline_type"]) < 0],
    }


def draws_of(sources, name):
    return np.array([each["draws"][name] for each in sources], float)


def appendix_a(draws):
    means, standard_errors = draws.mean(axis=0), stats.sem(draws, axis=0)
    return means.mean(), np.sqrt(means.var(ddof=1) + np.mean(standard_errors**2))


def band_flux(photon_index, low_kev, high_kev):
    return integrate.quad(lambda kev: kev ** (1 - photon_index), low_kev, high_kev)[0]


@functools.cache
def solve_photon_index(ratio):
    return optimize.brentq(lambda index: band_flux(index, 2, 10) / band_flux(index, 0.5, 2) - ratio, -8, 10)


def xrays(source):
    """The photon index, log L(2–10 keV) and log L(2 keV), by quadrature in the observed frame."""
    soft, hard, stretch = source["xray_soft_flux"], source["xray_hard_flux"], 1 + source["z"]
    index = (
        1.5
        if source["xray_soft_is_limit"] or source["xray_hard_is_limit"]
        else solve_photon_index(hard / soft)
    )
    area = 4 * np.pi * COSMOLOGY.luminosity_distance(source["z"]).to_value(units.cm) ** 2
    from_soft, from_hard = soft / band_flux(index, 0.5, 2), hard / band_flux(index, 2, 10)
    per_hz = (
        (from_hard if source["xray_soft_is_limit"] else from_soft) * (2 / stretch) ** (1 - index) / HZ_PER_KEV
    )
    luminosity = area * from_hard * band_flux(index, 2 / stretch, 10 / stretch)
    return index, np.log10(luminosity), np.log10(area * per_hz / stretch)


def correlation_over_draws(first, second):
    coefficients = stats.pearsonr(*np.broadcast_arrays(first, second), axis=0).statistic
    return coefficients.mean(), coefficients.std(ddof=1)


@pytest.mark.parametrize(
    ("view", "name"), [("population_masses", "log_mass"), ("population_luminosities", "log_l3000")]
)
def test_population_means_follow_appendix_a(sky, view, name):
    db, sources = sky
    rows = by_population(db, view)
    for population, members in populations(sources).items():
        row = rows[population]
        assert row["n"] == len(members) > 2
        assert (row[f"mean_{name}"], row[f"mean_{name}_err"]) == pytest.approx(
            appendix_a(draws_of(members, name))
        )


def test_means_take_any_grouping_and_any_expression(sky):
    db, sources = sky
    row = db.sql("""
        with mine as (select catalog, source_id, z > 2 as population, 0 as log_mass from sed_results)
        from population_means(mine, log_l3000 - log_mass) where population
    """).row(0, named=True)
    members = [each for each in populations(sources)["all"] if each["z"] > 2]
    expected = appendix_a(draws_of(members, "log_l3000") - draws_of(members, "log_mass"))
    assert (row["mean"], row["mean_err"]) == pytest.approx(expected)


def test_family_counts_and_close_calls(sky):
    db, sources = sky
    rows = db.sql("from family_counts").rows_by_key("family", named=True, unique=True)
    assert {family: row["n_fitted"] for family, row in rows.items()} == Counter(s["family"] for s in sources)
    for family, row in rows.items():
        members = [each for each in sources if each["family"] == family]
        reliable = [each for each in members if each["reliable"]]
        aics = np.array([list(each["aic"].values()) for each in members])
        assert row["n_reliable"] == len(reliable)
        assert row["percent_of_fitted"] == pytest.approx(100 * len(members) / len(sources))
        assert row["n_close_calls"] == (np.diff(np.sort(aics))[:, 0] < 1).sum()
        assert row["n_agn_close_calls"] == (np.abs(aics[:, 2] - aics[:, :2].min(axis=1)) < 1).sum()
        assert row["mean_z"] == pytest.approx(np.mean([each["z"] for each in reliable]))
        assert row["mean_extendedness"] == pytest.approx(
            np.mean([s["extendedness"] for s in reliable]), abs=1e-5
        )


def test_xray_quantities_match_quadrature(sky):
    db, sources = sky
    rows = db.sql("from sed_xrays").rows_by_key("source_id", named=True, unique=True)
    for source in sources:
        row = rows[source["source_id"]]
        assert (row["photon_index"], row["log_l_x"], row["log_l_2kev"]) == pytest.approx(
            xrays(source), abs=1e-6
        )


@given(st.floats(-4, 4))
def test_the_photon_index_is_found_for_any_flux_ratio(sky, log_ratio):
    index = sky[0].sql("select photon_index_of(1e-14, ?)", [10 ** (log_ratio - 14)]).item()
    assert index == pytest.approx(solve_photon_index(10**log_ratio), abs=1e-6)


@pytest.mark.parametrize(
    ("hardness", "hard_flux", "limits", "obscuration", "rule"),
    [
        (-0.2, 9e-14, (False, False), "unobscured", "hardness_ratio"),
        (None, 6e-14, (False, False), "obscured", "photon_index"),
        (None, 5e-14, (None, None), "unobscured", "photon_index"),
        (None, 0.0, (False, False), None, None),
        (0.5, 5e-14, (True, True), None, None),
    ],
)
def test_the_rule_for_obscuration_is_recorded(
    db, empty_warehouse, hardness, hard_flux, limits, obscuration, rule
):
    # A photon index of 1 gives a flux ratio of 8 / 1.5.
    fluxes = {"xray_soft_flux": 1e-14, "xray_hard_flux": hard_flux, "hardness_ratio": hardness}
    invent(db, 1, **fluxes, xray_soft_is_limit=limits[0], xray_hard_is_limit=limits[1])
    assert db.sql("select obscuration, obscuration_rule from sed_xrays").row(0) == (obscuration, rule)


def test_the_conversions_are_those_of_the_templates(sky):
    at_aa = np.array([2500.0, 5100.0, 23000.0])
    ratios = sky[0].sql("select log_ratio_2500, log_ratio_5100, log_dust_ratio from sed_run_models").row(0)
    l_nu = np.append(quasar.disc_continuum(at_aa[:2]), quasar.hot_dust_luminosity(at_aa[2:]))
    np.testing.assert_allclose(ratios, np.log10(l_nu * 2.99792458e18 / at_aa), atol=1e-6)


def test_offsets_from_the_published_relations(sky):
    db, sources = sky
    marconi, jun_im = by_population(db, "xray_optical_relation"), by_population(db, "hot_dust_relation")
    for population in ("all", "obscured"):
        members = populations(sources)[population]
        log_l3000, log_l_dust = (
            np.median(draws_of(members, name), axis=1) for name in ("log_l3000", "log_l_dust")
        )
        detected = np.array([not each["xray_hard_is_limit"] for each in members])
        residuals = (np.array([xrays(each)[1] for each in members]) - 0.69 * log_l3000 - 13.3)[detected]
        row = marconi[population]
        assert (row["n"], row["n_limits"]) == (detected.sum(), (~detected).sum())
        assert (row["offset_dex"], row["scatter_dex"]) == pytest.approx(
            (np.median(residuals), residuals.std(ddof=1)), abs=1e-5
        )

        row = jun_im[population]
        for column, log_ratio in (("printed_offset_dex", -0.592), ("offset_dex", -0.262)):
            residuals = 1.014 * (log_l3000 + log_ratio) - 0.655 + 0.058 - log_l_dust
            assert row[column] == pytest.approx(np.median(residuals), abs=1e-3)
        assert row["scatter_dex"] == pytest.approx(np.ptp(np.percentile(residuals, [16, 84])) / 2, abs=1e-4)
        narrow = np.ptp(np.percentile(draws_of(members, "log_l_dust"), [16, 84], axis=1), axis=0) < 1
        assert row["detected_offset_dex"] == pytest.approx(np.median(residuals[narrow]), abs=1e-3)


def test_correlations_and_their_scatter_over_draws(sky):
    db, sources = sky
    members = populations(sources)["all"]
    detected = [each for each in members if not each["xray_hard_is_limit"]]
    query = "select luminosity, correlation, correlation_err from mass_luminosity_correlations"
    rows = db.sql(f"{query} where population = 'all'").rows_by_key("luminosity", unique=True)
    for name in ("log_l3000", "log_l_dust"):
        assert rows[name] == pytest.approx(
            correlation_over_draws(draws_of(members, "log_mass"), draws_of(members, name))
        )
    log_l_x = [[xrays(each)[1]] for each in detected]
    assert rows["log_l_x"] == pytest.approx(
        correlation_over_draws(draws_of(detected, "log_mass"), log_l_x), abs=1e-6
    )


def test_alpha_ox_and_its_correlation_with_line_type(sky):
    db, sources = sky
    free = [each for each in populations(sources)["all"] if each["family"] == "agn_galaxy_lines"]
    log_l2500 = draws_of(free, "log_l3000") + np.log10(quasar.disc_continuum(np.array(2500.0)))
    slopes = 0.384 * ([[xrays(each)[2]] for each in free] - log_l2500)
    row = by_population(db, "alpha_ox_correlations")["all"]
    expected = correlation_over_draws(slopes, draws_of(free, "emline_type"))
    assert (row["correlation"], row["correlation_err"]) == pytest.approx(expected, abs=1e-5)
    query = "select alpha_ox_p16, alpha_ox_p50, alpha_ox_p84 from population_sources where source_id = ?"
    assert db.sql(query, [free[0]["source_id"]]).row(0) == pytest.approx(
        np.percentile(slopes[0], [16, 50, 84]), abs=1e-5
    )


def test_the_reddening_distribution_is_a_histogram_of_the_draws(sky):
    db, sources = sky
    rows = db.sql("from ebv_distributions where population = 'obscured' order by ebv")
    values = draws_of(populations(sources)["obscured"], "ebv")
    counts, edges = np.histogram(values, np.arange(-5.01, 5, 0.02))
    np.testing.assert_allclose(rows["ebv"], (edges[:-1] + 0.01)[counts > 0], atol=1e-9)
    np.testing.assert_allclose(rows["share"], counts[counts > 0] / values.size, atol=1.5 / values.size)
    assert rows["n"][0] == len(values)


def test_the_comparison_has_every_number_or_says_what_is_absent(sky):
    db, sources = sky
    rows = db.sql("from paper_comparison where paper like 'Marshall%'").rows_by_key(
        "quantity", named=True, unique=True
    )
    assert [name for name, row in rows.items() if row["missing"]] == [
        "Free lines that agree with the spectrum [%]"
    ]
    groups = populations(sources)
    free, classed = groups["strong_lines"] + groups["weak_lines"], groups["obscured"] + groups["unobscured"]
    expected = {
        "Sources fitted": (len(sources), len(sources)),
        "Reliable composite fits": (len(groups["all"]), sum(each["reliable"] for each in sources)),
        "Composites that are obscured [%]": (100 * len(groups["obscured"]) / len(classed), len(classed)),
        "Mean z: free lines": (np.mean([each["z"] for each in free]), len(free)),
        "Mean photon index": (np.mean([xrays(each)[0] for each in classed]), len(classed)),
        "Mean log mass: obscured": (draws_of(groups["obscured"], "log_mass").mean(), len(groups["obscured"])),
    }
    for quantity, value_and_n in expected.items():
        assert (rows[quantity]["value"], rows[quantity]["n"]) == pytest.approx(value_and_n)


def test_an_empty_warehouse_lists_the_papers_numbers_with_what_they_need(db, empty_warehouse):
    rows = db.sql("from paper_comparison")
    assert rows["missing"].str.starts_with("needs ").all(ignore_nulls=False)
    assert rows["value"].is_null().all()
    assert len(rows) >= len(db.sql("from marshall_published"))


@pytest.mark.parametrize("count", [1, 2])
def test_a_tiny_population_has_null_and_never_nan(db, empty_warehouse, count):
    invent(db, count, chi2=COMPOSITE)
    assert (by_population(db, "population_masses")["all"]["mean_log_mass_err"] is None) == (count == 1)
    assert db.sql("from mass_luminosity_correlations")["correlation"].is_null().all()
    assert np.isfinite(db.sql("select value, value_err from paper_comparison").fill_null(0).to_numpy()).all()


def test_catalogues_and_settings_are_never_pooled(db, empty_warehouse):
    invent(db, 3, chi2=COMPOSITE)
    invent(db, 5, chi2=COMPOSITE, catalog="other", run_id=2)
    db.sql("insert into sed_run_models select * replace (3 as run_id) from sed_run_models where run_id = 2")
    db.sql("update sed_jobs set settings_run_id = 3 where catalog = 'other' and source_id = 's0'")
    rows = db.sql("select catalog, settings_run_id, n from population_masses where population = 'all'").rows()
    assert rows == [("other", 2, 4), ("other", 3, 1), ("toy", 1, 3)]
