"""Cross-matching two catalogues. The matching itself is the SQL macro `sky_pairs`."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

from agndb import sql
from agndb.errors import AgndbError
from agndb.jobs.chance_rate import PROBES_PER_RING, ProbeCounts, chance_rate, shift_arcsec
from agndb.warehouse import Warehouse, catalogs
from agndb.warehouse.runs import finish_run, start_run

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

MAX_RADIUS_ARCSEC = 3600.0
MAX_PAIRS = 2_000_000_000
_QUADRANT_ARCSEC = 90 * 3600
_SMALLEST_CELL_ARCSEC = 1.0
_DENSITY_CELL_ARCSEC = 120.0
_CELL_AREA = 1.3  # Times the square of its height, on average.
# In large cells a circle is listed once; in small ones, few points are tested in vain.
_CELL_PER_SPACING = 0.5
_PROBES = 10_000
_DENSITY_SAMPLE = 300_000
_FEWEST_ANCHORS, _MOST_ANCHORS, _MOST_PROBE_PAIRS = 20, 2500, 300_000


@dataclass(frozen=True)
class MatchSummary:
    """A row of `cross_matches`."""

    left_catalog: str
    right_catalog: str
    run_id: int
    radius_arcsec: float
    n_left: int
    n_matched: int
    n_with_rivals: int
    n_pairs: int
    n_shifted: int
    chance_rate: float | None
    chance_rate_note: str | None


def cross_match(warehouse: Warehouse, left: str, right: str, radius_arcsec: float) -> MatchSummary:
    check_radius(radius_arcsec, "The radius")
    settings = {"left": left, "right": right, "radius_arcsec": float(radius_arcsec)}
    with warehouse.writing(create=False) as connection:
        catalogs.require(connection, left, right)
        prepare_for_joins(connection)
        sizes = catalogs.sizes(connection)
        n_left, per_arcsec2 = survey_density(connection, left, right, radius_arcsec)
        run_id = start_run(connection, "match", settings)
        for table in ("neighbours", "cross_matches"):
            connection.execute(
                f"delete from {table} where left_catalog = ? and right_catalog = ?", [left, right]
            )
        per_source = per_arcsec2 * math.pi * radius_arcsec**2 * sum(PROBES_PER_RING)
        n_anchors = max(_FEWEST_ANCHORS, min(_MOST_ANCHORS, int(_MOST_PROBE_PAIRS / per_source)))
        plan = {
            "left_is_smaller": sizes[left] <= sizes[right],
            "left_stride": n_left // n_anchors + 1,
            "zones_per_quadrant": zone_count(
                max(2 * radius_arcsec, _CELL_PER_SPACING / math.sqrt(per_arcsec2))
            ),
            "shift_arcsec": shift_arcsec(radius_arcsec),
            "probes_per_ring": list(PROBES_PER_RING),
        }
        [(n_matched, n_with_rivals, n_pairs, *probed)] = run_step(
            connection, "match/pairs", settings | plan
        ).fetchall()
        counts = ProbeCounts(*probed)
        rate = chance_rate(counts, radius_arcsec, n_left, n_with_rivals)
        summary = MatchSummary(
            *(left, right, run_id, float(radius_arcsec), n_left, n_matched, n_with_rivals, n_pairs),
            n_shifted=counts.n_anchors * sum(PROBES_PER_RING),
            chance_rate=None if isinstance(rate, str) else rate,
            chance_rate_note=rate if isinstance(rate, str) else None,
        )
        row = astuple(summary)
        connection.execute(f"insert into cross_matches values ({', '.join('?' * len(row))})", row)
        finish_run(connection, run_id)
    return summary


def survey_density(connection: Connection, left: str, right: str, radius_arcsec: float) -> tuple[int, float]:
    """The left sources with a position, and the right ones per arcsec² near them. Refuses too many pairs."""
    sizes, cell_arcsec = catalogs.sizes(connection), max(_DENSITY_CELL_ARCSEC, radius_arcsec)
    [(n_left, per_cell)] = connection.execute(
        sql.step("match/density").format(percent=100 * _DENSITY_SAMPLE / max(sizes[right], _DENSITY_SAMPLE)),
        {
            "left": left,
            "right": right,
            "zones_per_quadrant": zone_count(cell_arcsec),
            "left_stride": sizes[left] // _PROBES + 1,
        },
    ).fetchall()
    per_arcsec2 = max(per_cell, 1) / (_CELL_AREA * cell_arcsec**2)
    if (n_pairs := n_left * per_arcsec2 * math.pi * radius_arcsec**2) > MAX_PAIRS:
        raise AgndbError(
            f"Within {radius_arcsec:g} arcsec, {left} and {right} have about {n_pairs:.0e} pairs, and the "
            f"limit is {MAX_PAIRS:.0e}. Give a smaller radius."
        )
    return n_left, per_arcsec2


def run_step(connection: Connection, name: str, parameters: Mapping[str, Any]) -> Connection:
    """Run a step's statements, each with the parameters that it names."""
    for statement in sql.step(name).rstrip().removesuffix(";").split(";\n\n"):
        connection.execute(statement, {key: parameters[key] for key in re.findall(r"\$(\w+)", statement)})
    return connection


def prepare_for_joins(connection: Connection) -> None:
    catalogs.prepare_for_bulk(connection)
    # DuckDB cannot tell one catalogue's size from another's, so our SQL puts the smaller side on the right.
    connection.execute(
        "set disabled_optimizers = 'join_order,build_side_probe_side,compressed_materialization'"
    )
    connection.execute("set preserve_insertion_order = false")


def zone_count(cell_arcsec: float) -> int:
    """The zones from the equator to a pole."""
    return math.ceil(_QUADRANT_ARCSEC / max(cell_arcsec, _SMALLEST_CELL_ARCSEC))


def check_radius(radius_arcsec: float, what: str) -> None:
    if not 0 < radius_arcsec <= MAX_RADIUS_ARCSEC:
        raise AgndbError(
            f"{what} must be above 0 and at most {MAX_RADIUS_ARCSEC:g} arcsec, not {radius_arcsec}."
        )
