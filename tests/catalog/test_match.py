"""The grid match against brute force."""

import duckdb
import numpy as np
import polars as pl
import pytest
from astropy import units
from astropy.coordinates import SkyCoord, angular_separation
from hypothesis import given, settings
from hypothesis import strategies as st

from agndb import AgndbError, sql
from agndb.jobs import match as match_job

pytestmark = pytest.mark.usefixtures("empty_warehouse")

AWKWARD_PLACES = [
    (0, 0),
    (359.99999, 30),
    (0, -60),
    (10, 90),
    (200, -90),
    (77, 89.9997),
    (180, 45),
    (35, -4.5),
]


def scattered(rng, place, reach_arcsec, size):
    offsets = rng.uniform(0, 360, size) * units.deg, reach_arcsec * np.sqrt(rng.random(size)) * units.arcsec
    points = SkyCoord(*place, unit="deg").directional_offset_by(*offsets)
    return pl.DataFrame({"id": np.arange(size), "ra": points.ra.deg, "dec": points.dec.deg})


def separations_arcsec(left, right):
    a, b = (np.radians(each.select("ra", "dec").to_numpy().T) for each in (left, right))
    return 3600 * np.degrees(angular_separation(*a[:, :, None], *b[:, None, :]))


@pytest.fixture(scope="module")
def grid_pairs():
    connection = duckdb.connect()
    for definition in sql.derived():
        if definition.name.startswith("sky_"):
            connection.execute(definition.text)

    def pairs(left, right, radius_arcsec, n_zones):
        connection.register("centres", left.rename({"id": "source_id"}))
        connection.register("points", right.rename({"id": "source_id"}))
        query = "select centre_id, source_id from sky_pairs('centres', 'points', ?, ?) order by all"
        return connection.execute(query, [radius_arcsec, n_zones]).fetchall()

    return pairs


@settings(max_examples=120)
@given(
    place=st.sampled_from(AWKWARD_PLACES) | st.tuples(st.floats(0, 360), st.floats(-90, 90)),
    radius_arcsec=st.sampled_from([0.01, 0.5, 2.0, 60.0, 3600.0]),
    cell_per_radius=st.sampled_from([0.3, 1, 2, 50]),
    seed=st.integers(0, 2**32),
)
def test_pairs_are_those_of_brute_force_anywhere(grid_pairs, place, radius_arcsec, cell_per_radius, seed):
    rng = np.random.default_rng(seed)
    left, right = (scattered(rng, place, 3 * radius_arcsec, size) for size in (40, 60))
    expected = np.argwhere(separations_arcsec(left, right) <= radius_arcsec)
    n_zones = match_job.zone_count(cell_per_radius * radius_arcsec)
    assert grid_pairs(left, right, radius_arcsec, n_zones) == list(map(tuple, expected))


@pytest.mark.parametrize("n_zones", [1, 2, 180, 360, 361, 720])
def test_points_exactly_on_cell_edges_and_poles(grid_pairs, n_zones):
    ra, dec = np.meshgrid([0, 0.5, 1, 90, 180, 359.5], [-90, -89.5, -1, -0.5, 0, 0.5, 89, 89.5, 90])
    lattice = pl.DataFrame({"id": np.arange(ra.size), "ra": ra.ravel(), "dec": dec.ravel()})
    expected = np.argwhere(separations_arcsec(lattice, lattice) <= 1801)
    assert grid_pairs(lattice, lattice, 1801.0, n_zones) == list(map(tuple, expected))


@pytest.mark.parametrize("sizes", [(150, 400), (400, 150)])
def test_matches_hold_the_nearest_and_count_its_rivals(db, sizes):
    rng = np.random.default_rng(1)
    left, right = (scattered(rng, (0, 60), 40, size) for size in sizes)
    db.ingest_table(left, "a")
    db.ingest_table(right, "b")
    summary = db.match("a", "b", 2)
    separations = separations_arcsec(left, right)
    n_near = (separations <= 2).sum(axis=1)
    found = db.sql("select left_id::int, right_id::int, separation_arcsec, n_rivals from matches order by 1")
    np.testing.assert_array_equal(found[:, 0], np.flatnonzero(n_near))
    np.testing.assert_array_equal(found[:, 1], separations.argmin(axis=1)[n_near > 0])
    np.testing.assert_allclose(found[:, 2], separations.min(axis=1)[n_near > 0], atol=1e-8)
    np.testing.assert_array_equal(found[:, 3], n_near[n_near > 0] - 1)
    assert (summary.n_matched, summary.n_with_rivals, summary.n_pairs) == (
        sum(n_near > 0),
        sum(n_near > 1),
        sum(n_near),
    )


def test_the_chance_rate_is_poissons_even_when_every_source_has_a_counterpart(db):
    rng = np.random.default_rng(2)
    right = scattered(rng, (35, -4), 1500, 60_000)
    db.ingest_table(
        right.filter((pl.col("dec") + 4).abs() < 0.2, (pl.col("ra") - 35).abs() < 0.2)[:4000], "a"
    )
    db.ingest_table(right, "b")
    summary = db.match("a", "b", 2)
    assert summary.n_matched == 4000
    assert summary.chance_rate == pytest.approx(1 - np.exp(-60_000 * (2 / 1500) ** 2), abs=0.01)


def masked_square(rng, size, is_clear):
    """Random places in 1,500 arcsec across RA 0, where `is_clear(x, y)`."""
    x, y = rng.uniform(0, 1500, (2, size))
    return pl.DataFrame({"id": np.arange(size), "ra": (x - 750) / 3600 % 360, "dec": y / 3600}).filter(
        is_clear(x, y)
    )


FOOTPRINTS = {
    "holes": lambda x, y: np.hypot(x % 100 - 50, y % 100 - 50) > 35,
    "strips": lambda _x, y: y % 120 < 60,
    "one narrow strip": lambda x, _y: x < 80,
    "slits": lambda _x, y: y % 12 < 5,
    "specks": lambda x, y: (x % 9 < 4) & (y % 9 < 4),
}


@pytest.mark.parametrize("is_shared", [True, False])
@pytest.mark.parametrize("footprint", FOOTPRINTS)
def test_the_chance_rate_is_right_in_a_masked_sky_or_says_why_not(db, footprint, is_shared):
    rng, is_clear = np.random.default_rng(5), FOOTPRINTS[footprint]
    db.ingest_table(
        masked_square(rng, 600_000, is_clear if is_shared else lambda x, _y: x >= 0)[:30_000], "a"
    )
    db.ingest_table(masked_square(rng, 50_000, is_clear), "b")
    summary = db.match("a", "b", 2)
    assert db.sql("select chance_rate, chance_rate_note from cross_matches").rows() == [
        (summary.chance_rate, summary.chance_rate_note)
    ]
    if footprint in ("slits", "specks"):
        assert summary.chance_rate is None
        assert "masked" in summary.chance_rate_note
    else:  # The catalogues are unrelated, so every match is one by chance.
        assert summary.chance_rate == pytest.approx(summary.n_matched / summary.n_left, abs=0.015)


def test_cut_outs_around_the_sources_have_no_chance_rate(db):
    rng = np.random.default_rng(6)
    db.ingest_table(masked_square(rng, 400_000, lambda x, y: np.hypot(x % 100 - 50, y % 100 - 50) < 1), "a")
    db.ingest_table(masked_square(rng, 200_000, lambda x, y: np.hypot(x % 100 - 50, y % 100 - 50) < 3), "b")
    assert "far denser within the radius" in db.match("a", "b", 3).chance_rate_note


def test_a_source_is_not_its_own_neighbour_but_its_twin_is(db):
    db.ingest_table(pl.DataFrame({"id": ["a", "b", "c", "d"], "ra": [1.0, 1.0, 2.0, None], "dec": 0.0}), "t")
    assert db.match("t", "t", 1).n_left == 3
    assert db.sql("select left_id, right_id from matches order by 1").rows() == [("a", "b"), ("b", "a")]


def test_an_empty_catalogue_matches_nothing(db):
    full = scattered(np.random.default_rng(3), (1, 1), 5, 10)
    db.ingest_table(full, "full")
    db.ingest_table(full.clear(), "empty")
    assert db.match("full", "empty", 1).n_matched == 0
    assert db.match("empty", "full", 1).chance_rate is None


def test_a_match_is_replaced_by_the_next_and_removed_with_its_catalogue(db, cli):
    table = pl.DataFrame({"id": ["a", "b"], "ra": [1.0, 1.001], "dec": 0.0})
    db.ingest_table(table, "left")
    db.ingest_table(table, "right")
    assert db.match("left", "right", 5).n_pairs == 4
    assert cli("match", "left", "right", "--radius", 1).stdout.startswith(
        "2 of 2 positions in left match right"
    )
    assert db.sql("from neighbours").height == 2
    assert "The match of left to right is out of date" in db.ingest_table(table, "right").notes[0]
    assert db.sql("from matches").is_empty()


def test_impossible_requests_are_refused(db, monkeypatch):
    db.ingest_table(scattered(np.random.default_rng(4), (1, 1), 60, 1000), "field")
    for radius in (0, -1, 3601, float("nan")):
        with pytest.raises(AgndbError, match="The radius must be above 0"):
            db.match("field", "field", radius)
    with pytest.raises(AgndbError, match=r"no catalogue 'feild'\. The nearest are field"):
        db.match("field", "feild", 1)
    monkeypatch.setattr(match_job, "MAX_PAIRS", 10_000)
    with pytest.raises(AgndbError, match="Give a smaller radius"):
        db.match("field", "field", 60)
