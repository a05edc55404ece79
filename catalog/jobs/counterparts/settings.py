"""What a search for counterparts is asked to do, and how it goes about it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agndb import sql
from agndb.errors import AgndbError
from agndb.jobs.match import check_radius, survey_density
from agndb.warehouse import catalogs

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

MAX_CATALOGS = 32
MAX_CANDIDATES = 100_000_000
MAX_CANDIDATES_PER_SOURCE = 10_000
MAX_COMBINATIONS = 2_000_000_000
SKY_DEG2 = 41_253
ERROR_RANGE_ARCSEC = 1e-6, 3600.0
_RING_OBJECTS = 30
_INNER_SIGMAS = 4


@dataclass(frozen=True)
class CounterpartSettings:
    left: str
    rights: Sequence[str]
    radius_arcsec: float
    errors_arcsec: Mapping[str, float]
    area_deg2: float | None
    completeness: float | None
    magnitudes: Sequence[tuple[str, str]]
    """Each is a catalogue and a column, a band, or a colour of two."""

    def __post_init__(self) -> None:
        check_radius(self.radius_arcsec, "The radius")
        names = [self.left, *self.rights]
        if not 0 < len(self.rights) <= MAX_CATALOGS:
            raise AgndbError(f"Name from 1 to {MAX_CATALOGS} catalogues to search for counterparts.")
        if len(set(names)) < len(names):
            raise AgndbError("Name each catalogue once. To match one with itself, use 'agndb match'.")
        for name, error in self.errors_arcsec.items():
            if name not in names:
                raise AgndbError(f"--error names {name!r}, which is none of {', '.join(names)}.")
            if not ERROR_RANGE_ARCSEC[0] <= error <= ERROR_RANGE_ARCSEC[1]:
                raise AgndbError(
                    f"The position error of {name} must be from {ERROR_RANGE_ARCSEC[0]:g} to "
                    f"{ERROR_RANGE_ARCSEC[1]:g} arcsec, not {error:g}."
                )
        for name, _ in self.magnitudes:
            if name not in self.rights:
                raise AgndbError(f"--magnitude names {name!r}. It needs one of {', '.join(self.rights)}.")
        if self.area_deg2 is not None and not 0 < self.area_deg2 <= SKY_DEG2:
            raise AgndbError(
                f"The area must be above 0 and at most {SKY_DEG2:,} deg², not {self.area_deg2:g}."
            )
        if self.completeness is not None and not 0 < self.completeness <= 1:
            raise AgndbError(f"The completeness must be above 0 and at most 1, not {self.completeness:g}.")


@dataclass(frozen=True)
class SearchedCatalog:
    name: str
    n_sources: int
    density: float
    """Roughly, per arcsec², around the left sources."""
    outer_arcsec: float
    """The outer edge of the ring in which its density is measured."""


@dataclass(frozen=True)
class SearchPlan:
    n_left: int
    rights: list[SearchedCatalog]
    inner_arcsec: float
    """The counterpart's usual reach, and the inner edge of the rings."""
    right_variance: float
    """That of the most precise catalogue, in arcsec²."""

    def ring_arcsec2(self, right: SearchedCatalog) -> float:
        return math.pi * (right.outer_arcsec**2 - self.inner_arcsec**2)


def plan_search(connection: Connection, settings: CounterpartSettings) -> SearchPlan:
    """Refuses catalogues without positions or errors, and a radius that takes in too much."""
    catalogs.require(connection, settings.left, *settings.rights)
    n_left, left_error = _size_and_error(connection, settings, settings.left)
    sizes, errors = zip(
        *(_size_and_error(connection, settings, name) for name in settings.rights), strict=True
    )
    inner_arcsec = min(settings.radius_arcsec, _INNER_SIGMAS * math.hypot(left_error, max(errors)))
    rights = []
    for name, size in zip(settings.rights, sizes, strict=True):
        _, density = survey_density(connection, settings.left, name, settings.radius_arcsec)
        outer_arcsec = math.sqrt(inner_arcsec**2 + _RING_OBJECTS / (math.pi * density))
        rights.append(SearchedCatalog(name, size, density, outer_arcsec))
    _check_size(settings, n_left, [each.density * math.pi * settings.radius_arcsec**2 for each in rights])
    return SearchPlan(n_left, rights, inner_arcsec, min(errors) ** 2)


def _size_and_error(connection: Connection, settings: CounterpartSettings, name: str) -> tuple[int, float]:
    [(n_sources, n_unusable, mean_error)] = connection.execute(
        sql.step("counterparts/errors"), {"catalog": name}
    ).fetchall()
    if n_sources == 0:
        raise AgndbError(
            f"{name} is empty, or none of its sources has a position, so nothing can be matched."
        )
    if n_unusable and name not in settings.errors_arcsec:
        which = "The sources" if n_unusable == n_sources else f"{n_unusable:,} of the {n_sources:,} sources"
        raise AgndbError(
            f"{which} of {name} have a missing or zero position error. Give one error for them all with "
            f"--error {name}=ARCSEC, or ingest the table with --column pos_err=COLUMN and no gaps in it."
        )
    return n_sources, settings.errors_arcsec.get(name, mean_error)


def _check_size(settings: CounterpartSettings, n_left: int, per_source: list[float]) -> None:
    n_compared = sum(count * sum(per_source[:place]) for place, count in enumerate(per_source))
    for count, limit, what in [
        (sum(per_source), MAX_CANDIDATES_PER_SOURCE, "candidates for each source"),
        (n_left * sum(per_source), MAX_CANDIDATES, "candidates"),
        (n_left * n_compared, MAX_COMBINATIONS, "combinations of candidates"),
    ]:
        if count > limit:
            raise AgndbError(
                f"A radius of {settings.radius_arcsec:g} arcsec would give too many {what}: about "
                f"{count:.1e}, where the limit is {limit:.0e}. Give a smaller radius; five times the "
                "position error is enough."
            )
