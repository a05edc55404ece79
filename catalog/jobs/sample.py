"""Selecting the sample: the steps are SQL, and the result is the catalogue `sample`."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from agndb.errors import AgndbError
from agndb.jobs.match import prepare_for_joins, run_step, survey_density, zone_count
from agndb.jobs.sample_inputs import SampleInputs, SampleSettings, choose_inputs
from agndb.warehouse import Warehouse, catalogs
from agndb.warehouse.catalogs import SAMPLE
from agndb.warehouse.runs import finish_run, start_run

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyConnection as Connection

PAPERS_BAND_COUNT = 10
MIN_P_ANY, MIN_P_I = 0.8, 0.5
_STEPS = (
    "parents",
    "links",
    "merge_redshifts",
    "assemble_photometry",
    "judge",
    "store_sources",
    "store_photometry",
)

Cut = tuple[str, bool, str]


@dataclass(frozen=True)
class SampleSummary:
    n_sources: int
    funnel: pl.DataFrame = field(repr=False)
    """The view `sample_funnel`."""
    notes: tuple[str, ...]


def select_sample(warehouse: Warehouse, settings: SampleSettings) -> SampleSummary:
    with warehouse.writing(create=False) as connection:
        inputs = choose_inputs(connection, settings)
        if inputs.counterparts:
            settings = replace(
                settings,
                min_p_any=MIN_P_ANY if settings.min_p_any is None else settings.min_p_any,
                min_p_i=MIN_P_I if settings.min_p_i is None else settings.min_p_i,
            )
        min_bands = (
            min(PAPERS_BAND_COUNT, len(inputs.bands)) if settings.min_bands is None else settings.min_bands
        )
        cuts = _cuts(connection, inputs, settings, min_bands)
        chosen = asdict(settings) | asdict(inputs) | {"bands": list(inputs.bands), "min_bands": min_bands}
        run_id = start_run(connection, "sample", chosen)
        stale = catalogs.remove(connection, SAMPLE)
        connection.executemany("insert into sample_inputs values (?, ?, ?)", inputs.rows)
        connection.executemany(
            "insert into sample_cuts values (?, ?, ?, ?)", [(i, *c) for i, c in enumerate(cuts)]
        )
        radius_arcsec = max(settings.match_radius_arcsec, settings.blend_radius_arcsec)
        identified = {inputs.parent, *inputs.counterparts}
        searched = {name for role, _, name in inputs.rows if role == "neighbours" or name not in identified}
        prepare_for_joins(connection)
        for name in searched:
            survey_density(connection, inputs.parent, name, radius_arcsec)
        _run_steps(
            connection,
            chosen
            | {
                "applied": [step for step, applied, _ in cuts if applied],
                "searched": sorted(searched),
                "radius_arcsec": float(radius_arcsec),
                "zones_per_quadrant": zone_count(4 * radius_arcsec),
            },
        )
        n_sources = _register(connection, inputs, run_id)
        finish_run(connection, run_id)
        funnel = connection.sql("from sample_funnel").pl()
        return SampleSummary(n_sources, funnel, (*_notes(connection, inputs), *stale))


def _cuts(
    connection: Connection, inputs: SampleInputs, settings: SampleSettings, min_bands: int
) -> list[Cut]:
    [(n_judged,)] = connection.execute(
        "select count(reliable_counterpart) from sources where catalog = ?", [inputs.parent]
    ).fetchall()
    [(n_sources, n_published)] = connection.execute(
        "select n_sources, coalesce(n_published, 0) from catalogs where catalog = ?", [inputs.parent]
    ).fetchall()
    if min_bands > len(inputs.bands):
        raise AgndbError(
            f"--min-bands is {min_bands}, but the catalogues have only {len(inputs.bands)} bands."
        )
    if settings.require_quasar and not inputs.quasars:
        raise AgndbError("There is no quasar catalogue. Run 'agndb ingest sdss-quasars', or give --quasars.")

    def cut(step: str, requirement: str, obstacle: str | None = None) -> Cut:
        return step, obstacle is None, f"not applied: {obstacle}" if obstacle else requirement

    no_blend = "no HSC catalogue is ingested" if settings.blend_radius_arcsec else "the radius is 0"
    no_quasar = (
        f"{inputs.quasars} is matched, but not required" if inputs.quasars else "DR16Q is not ingested"
    )
    counterpart = cut(
        "counterpart", "a reliable counterpart", None if n_judged else f"{inputs.parent} has no such flag"
    )
    if inputs.counterparts:
        counterpart = cut(
            "counterpart",
            f"one in {', '.join(inputs.counterparts)} with p_any >= {settings.min_p_any:g} "
            f"and p_i >= {settings.min_p_i:g}",
        )
    return [
        cut(
            "parent",
            f"in {inputs.parent}" + f", a part of the {n_published:,} published" * (n_sources < n_published),
        ),
        counterpart,
        cut("redshift", f"a redshift in {', '.join(inputs.redshifts)}"),
        cut("min_z", f"z > {settings.min_z:g}"),
        cut(
            "blend",
            f"no neighbour in {inputs.neighbours} within {settings.blend_radius_arcsec:g} arcsec",
            None if inputs.neighbours else no_blend,
        ),
        cut(
            "bands",
            f"at least {min_bands} of {len(inputs.bands)} bands",
            None if inputs.bands else "no photometry",
        ),
        cut("quasar", f"in {inputs.quasars}", None if settings.require_quasar else no_quasar),
    ]


def _run_steps(connection: Connection, parameters: dict[str, Any]) -> None:
    for name in _STEPS:
        if name == "judge":
            connection.execute("reset preserve_insertion_order")  # From here on, the rows are for people too.
        run_step(connection, f"sample/{name}", parameters)


def _register(connection: Connection, inputs: SampleInputs, run_id: int) -> int:
    """Give the sample its rows in `bands` and `catalogs`, and return its size."""
    for band, catalog in inputs.bands.items():
        connection.execute(
            "insert into bands select * replace (? as catalog) from bands where catalog = ? and band = ?",
            [SAMPLE, catalog, band],
        )
    [(n_sources,)] = connection.execute(
        "insert into catalogs (catalog, run_id, origin, n_sources) "
        "select $name, $run_id, $origin, count(*) from sources where catalog = $name returning n_sources",
        {"name": SAMPLE, "run_id": run_id, "origin": f"selected from {inputs.parent}"},
    ).fetchall()
    return n_sources


def _notes(connection: Connection, inputs: SampleInputs) -> list[str]:
    [(n_conflicts, n_unseen, n_quasars)] = connection.execute(
        "select count(*) filter (z_conflict), count(*) filter (own_id is null), count(quasar_id) "
        "from sample_candidates where len(failed_cuts) = 0"
    ).fetchall()
    origins = connection.execute(
        "select origin_catalog, count(*) from photometry where catalog = ? and origin_catalog is not null "
        "group by origin_catalog order by list_position(?, origin_catalog)",
        [SAMPLE, inputs.photometry],
    ).fetchall()
    unused = connection.execute(
        "select catalog from catalogs where survey is null and catalog != ? "
        "and catalog not in (select catalog from sample_inputs) order by run_id",
        [SAMPLE],
    ).fetchall()
    by_origin = ", ".join(f"{count:,} values from {name}" for name, count in origins)
    unused_names = ", ".join(name for (name,) in unused)
    notes = {
        f"Photometry, by priority: {by_origin}.": origins,
        f"{n_quasars:,} of the sample are in {inputs.quasars}.": inputs.quasars,
        f"{n_conflicts:,} of the sample have conflicting redshifts: see sample_redshifts.": n_conflicts,
        f"{n_unseen:,} of the sample are not in {inputs.neighbours}, so the blend cut may not cover them.": (
            inputs.neighbours and n_unseen
        ),
        f"Not used: {unused_names}. To use one, give it with --photometry or --redshifts.": unused,
    }
    return [note for note, is_due in notes.items() if is_due]
