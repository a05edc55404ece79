"""One search for counterparts, from its candidates to the stored probabilities."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from agndb.jobs.counterparts.magnitudes import store_values, terms_of
from agndb.jobs.counterparts.priors import find_priors
from agndb.jobs.counterparts.settings import CounterpartSettings, SearchPlan, plan_search
from agndb.jobs.match import prepare_for_joins, run_step, zone_count
from agndb.warehouse import Warehouse
from agndb.warehouse.counterparts import remove_counterparts
from agndb.warehouse.runs import finish_run, start_run

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

SECURE_P_ANY = 0.8
_FEW_COUNTERPARTS = 100
_MANY_MISSED = 0.02
_ODD_SCALE = 0.1


@dataclass(frozen=True)
class CounterpartSummary:
    run_id: int
    n_left: int
    n_secure: int
    """Sources with p_any of 0.8 or more."""
    purity: float | None
    """The expected share of those whose best counterpart is right."""
    completeness: float
    """The share of all sources that have a counterpart, as fitted or given."""
    notes: tuple[str, ...]


def find_counterparts(warehouse: Warehouse, settings: CounterpartSettings) -> CounterpartSummary:
    with warehouse.writing(create=False) as connection:
        prepare_for_joins(connection)
        plan = plan_search(connection, settings)
        terms = [terms_of(connection, *each) for each in settings.magnitudes]
        run_id = start_run(connection, "counterparts", asdict(settings))
        earlier = remove_counterparts(connection, settings.left)
        _gather_objects(connection, settings, plan)
        for prior_no, ((catalog, _), each) in enumerate(zip(settings.magnitudes, terms, strict=True), 1):
            store_values(connection, each, settings.rights.index(catalog), prior_no)
        priors = find_priors(connection, settings, plan)
        parameters = asdict(settings) | asdict(priors) | {"run_id": run_id, "secure": SECURE_P_ANY}
        run_step(connection, "counterparts/weigh", parameters)
        connection.execute("reset preserve_insertion_order")
        run_step(connection, "counterparts/store", parameters)
        _store_catalogs(connection, settings, plan, parameters)
        finish_run(connection, run_id)
        n_secure, purity, completeness, n_expected, missed, is_sampled = run_step(
            connection, "counterparts/summary", parameters
        ).fetchall()[0]
    error_scale = math.sqrt(priors.variance_scale)
    notes = {
        f"The counterparts' offsets are {error_scale:.2f} times what the position errors imply, so the "
        "errors are scaled by that. They should be one sigma along each axis.": abs(error_scale - 1)
        > _ODD_SCALE,
        f"These replace the counterparts of {settings.left} in {', '.join(earlier)}.": earlier,
        "The sample still has the earlier counterparts. Run 'agndb sample' again.": is_sampled,
        f"About {missed:.0%} of the counterparts lie beyond the radius. Give a larger one.": missed
        > _MANY_MISSED,
        f"The priors rest on about {n_expected:.0f} counterparts, so the probabilities are rough.": (
            n_expected < _FEW_COUNTERPARTS and (settings.magnitudes or settings.completeness is None)
        ),
        "As in NWAY, --completeness is used as the prior odds, which makes p_any too low. "
        "Leave it out for calibrated probabilities.": settings.completeness,
    }
    due = tuple(note for note, is_due in notes.items() if is_due)
    return CounterpartSummary(run_id, plan.n_left, n_secure, purity, completeness, due)


def _gather_objects(connection: Connection, settings: CounterpartSettings, plan: SearchPlan) -> None:
    """Make the temporary tables `seekers`, `nearby`, `objects` and `surroundings`."""
    errors, radius_arcsec = settings.errors_arcsec, settings.radius_arcsec
    run_step(connection, "counterparts/start", {"left": settings.left, "error": errors.get(settings.left)})
    for catalog_no, right in enumerate(plan.rights):
        outer_arcsec = 0.0 if settings.area_deg2 else right.outer_arcsec
        search_arcsec = max(radius_arcsec, outer_arcsec)
        parameters = {
            "right": right.name,
            "catalog_no": catalog_no,
            "error": errors.get(right.name),
            "radius_arcsec": radius_arcsec,
            "inner_arcsec": plan.inner_arcsec,
            "outer_arcsec": outer_arcsec,
            "ring_arcsec2": plan.ring_arcsec2(right),
            "search_arcsec": search_arcsec,
            "zones_per_quadrant": zone_count(max(2 * search_arcsec, 0.5 / math.sqrt(right.density))),
        }
        run_step(connection, "counterparts/search", parameters)
        run_step(connection, "counterparts/link" if catalog_no else "counterparts/first_objects", parameters)
    run_step(connection, "counterparts/surroundings", asdict(plan) | {"radius_arcsec": radius_arcsec})


def _store_catalogs(
    connection: Connection, settings: CounterpartSettings, plan: SearchPlan, shared: dict[str, Any]
) -> None:
    for catalog_no, right in enumerate(plan.rights):
        parameters = {
            "right": right.name,
            "n_right": right.n_sources,
            "catalog_no": catalog_no,
            "error": settings.errors_arcsec.get(right.name),
        }
        run_step(connection, "counterparts/store_catalog", shared | parameters)
