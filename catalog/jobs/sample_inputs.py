"""Deciding which catalogues and bands make the sample."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agndb.errors import AgndbError, nearest_names
from agndb.jobs.match import check_radius
from agndb.warehouse import catalogs

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

PARENT_SURVEYS = ("xmm-servs", "xmm-servs-b")
PHOTOMETRY_SURVEYS = ("hsc", "video", "swire", "servs")


@dataclass(frozen=True)
class SampleSettings:
    """None stands for the default, which depends on what the warehouse holds."""

    parent: str | None
    photometry: Sequence[str] | None
    redshifts: Sequence[str] | None
    neighbours: str | None
    quasars: str | None
    bands: Sequence[str] | None
    min_z: float
    blend_radius_arcsec: float
    min_bands: int | None
    match_radius_arcsec: float
    z_tolerance: float
    require_quasar: bool
    use_counterparts: bool
    min_p_any: float | None
    min_p_i: float | None

    def __post_init__(self) -> None:
        check_radius(self.match_radius_arcsec, "The match radius")
        if self.blend_radius_arcsec != 0:
            check_radius(self.blend_radius_arcsec, "The blend radius")
        for name in ("min_z", "z_tolerance", "min_bands"):
            if (value := getattr(self, name)) is not None and not 0 <= value < math.inf:
                raise AgndbError(f"{name} must be 0 or more, not {value}.")
        for name in ("min_p_any", "min_p_i"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise AgndbError(f"{name} is a probability, from 0 to 1, not {value}.")


@dataclass(frozen=True)
class SampleInputs:
    parent: str
    photometry: list[str]
    redshifts: list[str]
    neighbours: str | None
    quasars: str | None
    counterparts: list[str]
    """The catalogues in which `agndb counterparts` has identified the parent's sources."""
    bands: dict[str, str]
    """For each band, the catalogue whose filter curve it takes."""

    @property
    def rows(self) -> list[tuple[str, int, str]]:
        """Those of the table `sample_inputs`."""
        singles = {"parent": self.parent, "neighbours": self.neighbours, "quasars": self.quasars}
        roles = {role: [name] for role, name in singles.items() if name}
        roles |= {
            "photometry": self.photometry,
            "redshifts": self.redshifts,
            "counterparts": self.counterparts,
        }
        return [(role, place, name) for role, names in roles.items() for place, name in enumerate(names, 1)]


def choose_inputs(connection: Connection, settings: SampleSettings) -> SampleInputs:
    named = [settings.parent, settings.neighbours, settings.quasars]
    named += [*(settings.photometry or ()), *(settings.redshifts or ())]
    if catalogs.SAMPLE in named:
        raise AgndbError("The sample cannot be made from itself. Name its parent catalogue.")
    catalogs.require(connection, *(name for name in named if name is not None))
    survey_of = dict(
        connection.execute(
            "select catalog, survey from catalogs where catalog != ? order by run_id desc", [catalogs.SAMPLE]
        ).fetchall()
    )

    def of_surveys(*surveys: str) -> list[str]:
        return [name for survey in surveys for name in survey_of if survey_of[name] == survey]

    searches = dict(
        connection.execute(
            "select left_catalog, list(right_catalog order by priority) from counterpart_catalogs "
            "where left_catalog != ? group by all",
            [catalogs.SAMPLE],
        ).fetchall()
    )
    parent = (
        settings.parent
        or _first(of_surveys(*PARENT_SURVEYS))
        or (next(iter(searches)) if len(searches) == 1 else _only_own_table(survey_of))
    )
    searched = searches.get(parent, []) if settings.use_counterparts else []
    if catalogs.SAMPLE in searched:
        raise AgndbError(f"The counterparts of {parent} are in the sample itself. Give --no-counterparts.")
    if not searched and (settings.min_p_any, settings.min_p_i) != (None, None):
        raise AgndbError(
            f"--min-p-any and --min-p-i need the counterparts of {parent}. Run 'agndb counterparts' first, "
            "and leave out --no-counterparts."
        )
    is_xmm_servs = survey_of[parent] in PARENT_SURVEYS
    if (photometry := settings.photometry) is None:
        # Chen's magnitudes are older than the surveys' own; a user's are presumably the wanted ones.
        photometry = [*([] if is_xmm_servs else [parent]), *searched, *of_surveys(*PHOTOMETRY_SURVEYS)]
    photometry = list(dict.fromkeys([*photometry, parent]))
    quasars = settings.quasars or _first(of_surveys("sdss-quasars"))
    lists = _with_redshifts(connection, searched) if settings.redshifts is None else settings.redshifts
    redshifts = list(dict.fromkeys([*lists, *([quasars] if quasars else [])]))
    if parent not in (settings.redshifts or ()):
        redshifts = list(dict.fromkeys([parent, *redshifts]))
    neighbours = (settings.neighbours or _first(of_surveys("hsc"))) if settings.blend_radius_arcsec else None
    bands = _bands(connection, photometry, settings.bands, papers_only=is_xmm_servs)
    return SampleInputs(parent, photometry, redshifts, neighbours, quasars, searched, bands)


def _with_redshifts(connection: Connection, names: list[str]) -> list[str]:
    query = "select 1 from sources where catalog = ? and z > 0 limit 1"
    return [name for name in names if connection.execute(query, [name]).fetchall()]


def _first(names: list[str]) -> str | None:
    return names[0] if names else None


def _only_own_table(survey_of: dict[str, str | None]) -> str:
    own = [name for name, survey in survey_of.items() if survey is None]
    if len(own) != 1:
        choices = f", one of {', '.join(survey_of)}" if survey_of else ""
        raise AgndbError(
            f"There is no clear parent catalogue. Run 'agndb ingest xmm-servs', or give --parent{choices}."
        )
    return own[0]


def _bands(
    connection: Connection, photometry: list[str], wanted: Sequence[str] | None, *, papers_only: bool
) -> dict[str, str]:
    from agndb.ingest.bands import PAPER_BANDS, known_band

    holders: dict[str, dict[int, str]] = {}
    for catalog, band, curve in connection.execute(
        "select catalog, band, hash(wavelength_aa, transmission) from bands "
        "where list_contains($names, catalog) order by list_position($names, catalog), rowid",
        {"names": photometry},
    ).fetchall():
        holders.setdefault(band, {}).setdefault(curve, catalog)
    if wanted is None:
        wanted = [band for band in PAPER_BANDS if band in holders] if papers_only else list(holders)
    chosen = {}
    for name in wanted:
        band = name if name in holders else known_band(name)
        if band not in holders:
            raise AgndbError(
                f"None of {', '.join(photometry)} has the band {name!r}. "
                f"The nearest are {nearest_names(name, holders) or 'none'}."
            )
        chosen[band], *others = holders[band].values()
        if others:
            raise AgndbError(
                f"{chosen[band]} and {others[0]} both have a band {band}, but with different filter curves. "
                "Ingest one of them with another name for it."
            )
    return chosen
