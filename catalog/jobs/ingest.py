"""Storing a catalogue in one transaction, and counting what it held."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from agndb.downloads import sha256_of
from agndb.errors import AgndbError
from agndb.ingest.catalog import Batch, Catalog
from agndb.ingest.photometry import STATUSES, BandReader
from agndb.ingest.questions import few
from agndb.progress import say
from agndb.warehouse import Warehouse, catalogs, extras
from agndb.warehouse.runs import finish_run, start_run

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

_REPORT_EVERY_SOURCES = 5_000_000


@dataclass(frozen=True)
class IngestSummary:
    catalog: str
    n_sources: int
    n_with_position: int
    n_with_redshift: int
    bands: pl.DataFrame = field(repr=False)
    """A row for each band, with the number of sources of each status."""
    notes: tuple[str, ...]
    """What was assumed, left out or made stale."""
    readings: pl.DataFrame = field(repr=False)
    """A row for each band, with the columns, filter and unit that were taken, and why."""


def store_catalog(
    warehouse: Warehouse,
    name: str,
    catalog: Catalog,
    *,
    settings: Mapping[str, Any] | None = None,
    more_rows: Mapping[str, pl.DataFrame] | None = None,
    progress: bool,
) -> IngestSummary:
    """`settings` are recorded with the run, and `more_rows` go into the tables that their keys name."""
    catalogs.check_name(name)
    survey = catalog.survey
    file = Path(catalog.table.origin)
    origin, sha256 = (
        (str(file.absolute()), sha256_of(file)) if file.is_file() else (catalog.table.origin, None)
    )
    mapping = asdict(catalog.mapping) | {
        "columns": catalog.recognised.quantities,
        "bands": {band: asdict(columns) for band, columns in catalog.recognised.bands.items()},
    }
    with warehouse.writing() as connection:
        catalogs.prepare_for_bulk(connection)
        command = f"ingest {survey.name if survey else 'table'}"
        n_before = catalogs.sizes(connection).get(name)
        own_columns = {} if n_before is None else extras.set_aside(connection, name)
        catalog.reserve_names(own_columns)
        mapping["other_columns"] = list(catalog.extras.values())
        run_id = start_run(
            connection, command, {"name": name, "origin": origin, **mapping, **(settings or {})}
        )
        stale = catalogs.remove(connection, name)
        counts = _write_rows(connection, name, catalog, progress=progress)
        if n_before and not counts["sources"]:
            raise AgndbError(
                f"{catalog.table.origin} has no rows, so it does not replace the {n_before:,} sources "
                f"of {name}. To delete a catalogue, use 'agndb remove'."
            )
        stale += extras.put_back(connection, name, own_columns)
        for table, rows in {"bands": _curves(catalog), **(more_rows or {})}.items():
            catalogs.insert(connection, table, name, rows)
        row = {
            "run_id": run_id,
            "origin": origin,
            "origin_sha256": sha256,
            "survey": survey and survey.name,
            "n_published": survey and survey.n_published,
            "n_sources": counts["sources"],
        }
        catalogs.insert(connection, "catalogs", name, pl.DataFrame([row]))
        finish_run(connection, run_id)
    return _summary(name, catalog, counts, stale)


def _write_rows(connection: Connection, name: str, catalog: Catalog, *, progress: bool) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    for index, batch in enumerate(catalog.batches()):
        catalogs.insert(connection, "sources", name, batch.sources)
        if batch.photometry:
            catalogs.insert(connection, "photometry", name, pl.concat(batch.photometry))
        if batch.extras is not None:
            extras.insert(connection, name, batch.extras, None if index else _extra_comments(catalog))
        before = counts["sources"]
        _count(counts, batch)
        if progress and counts["sources"] // _REPORT_EVERY_SOURCES > before // _REPORT_EVERY_SOURCES:
            say(f"Ingesting {name}: {counts['sources']:,} sources so far")
    return counts


def _count(counts: Counter[Any], batch: Batch) -> None:
    counts["sources"] += batch.sources.height
    counts.update(
        {name: batch.sources[name].count() for name in ("ra", "z") if name in batch.sources.columns}
    )
    for index, rows in enumerate(batch.photometry):
        counts.update({(index, status): count for status, count in rows["status"].value_counts().rows()})


def _curves(catalog: Catalog) -> pl.DataFrame:
    curve = pl.List(pl.Float64)
    bands = [reader.band for reader in catalog.readers]
    rows = [
        (each.name, each.origin, each.wavelength_aa.tolist(), each.transmission.tolist()) for each in bands
    ]
    schema = {"band": pl.String(), "origin": pl.String(), "wavelength_aa": curve, "transmission": curve}
    return pl.DataFrame(rows, schema, orient="row")


def _extra_comments(catalog: Catalog) -> dict[str, str]:
    units = catalog.table.units
    return {
        stored: name + (f" [{units[name]}]" if name in units else "")
        for name, stored in catalog.extras.items()
    }


def _readings(catalog: Catalog) -> pl.DataFrame:
    def row(reader: BandReader) -> tuple[str | float, ...]:
        measurements, taken = reader.columns.measurements, reader.unit
        unit = taken.unit.name + " (asinh)" * bool(taken.softening)
        return (
            reader.band.name,
            ", ".join(each.column for each in measurements),
            ", ".join(each.error or "none" for each in measurements),
            Path(reader.band.origin).name,
            float(f"{reader.band.mean_wavelength_aa / 1e4:.3g}"),
            f"{unit} {reader.ab_offset_mag:+.3f}" if reader.ab_offset_mag else unit,
            taken.reason,
        )

    texts = dict.fromkeys(("band", "column", "error", "filter", "wavelength_um", "unit", "why"), pl.String())
    return pl.DataFrame(map(row, catalog.readers), {**texts, "wavelength_um": pl.Float64()}, orient="row")


def _notes_on_conventions(catalog: Catalog) -> list[str]:
    """One for each thing that a survey's or program's convention did to the values."""
    bands_by_note: dict[str, list[str]] = {}
    for reader in catalog.readers:
        convention, notes = reader.columns.convention, []
        if level := convention.bare_limit_sigma:
            notes.append(f"As in {convention.name}, a value without an error is a {level}-sigma limit")
        if convention.negative_error_is_limit:
            notes.append(f"As in {convention.name}, a negative error marks an upper limit")
        if convention.dereddened and catalog.mapping.dereddened is None:
            notes.append(f"Taken as dereddened, as in {convention.name}; --not-dereddened overrides that")
        if reader.columns.measurements[0].flag:
            notes.append("Flagged values count as not observed")
        for note in notes:
            bands_by_note.setdefault(note, []).append(reader.band.name)
    return [
        f"{note}." if len(bands) == len(catalog.readers) else f"{note}: {few(bands)}."
        for note, bands in bands_by_note.items()
    ]


def _summary(name: str, catalog: Catalog, counts: Counter[Any], stale: list[str]) -> IngestSummary:
    rows = [
        (reader.band.name, *(counts[index, status] for status in STATUSES))
        for index, reader in enumerate(catalog.readers)
    ]
    bands = pl.DataFrame(rows, {"band": pl.String, **dict.fromkeys(STATUSES, pl.Int64)}, orient="row")
    notes = [*catalog.notes, *_notes_on_conventions(catalog)]
    notes += [f"Left out {count:,} {kind}." for kind, count in catalog.table.left_out.items() if count]
    if catalog.survey and counts["sources"] < (n_published := catalog.survey.n_published or 0):
        notes.append(f"This is only a part of the catalogue: {n_published:,} sources were published.")
    if n_unplaced := counts["sources"] - counts["ra"]:
        is_corrected = any(reader.extinction_per_ebv is not None for reader in catalog.readers)
        is_uncorrected = is_corrected and not {"mw_ebv", "sfd_ebv"} & set(catalog.recognised.quantities)
        uncorrected = ", and is not corrected for Galactic extinction" * is_uncorrected
        notes.append(
            f"A position is missing in {n_unplaced:,} of the rows. "
            f"Such a source cannot be matched to other catalogues{uncorrected}."
        )
    if n_bare := bands["no_error"].sum():
        notes.append(f"{n_bare:,} values have no positive error (no_error), and will not be fitted.")
    if catalog.extras:
        notes.append(f"Other columns ({len(catalog.extras)}) are in the table extra_{name}.")
    sizes = counts["sources"], counts["ra"], counts["z"]
    return IngestSummary(name, *sizes, bands, (*notes, *stale), _readings(catalog))
