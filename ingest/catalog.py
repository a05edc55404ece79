"""Any table and its mapping, as the warehouse's rows. Every survey and format comes through here."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.band_units import take_units
from agndb.ingest.columns import recognise
from agndb.ingest.conventions import with_arrays_split
from agndb.ingest.extinction import galactic_ebv
from agndb.ingest.mapping import ROW_NUMBER, UNANSWERED, TableMapping
from agndb.ingest.photometry import band_reader
from agndb.ingest.plausibility import SOURCES_JUDGED, Doubt, check_units, colours_of, doubt_about
from agndb.ingest.positions import with_joined_sexagesimal
from agndb.ingest.questions import OpenQuestionsError, Question, draft_mapping
from agndb.ingest.repeats import IdHashes
from agndb.ingest.sources import source_ids, source_rows
from agndb.ingest.tables import Table
from agndb.ingest.tables.cells import named, naming
from agndb.ingest.tables.table import unique_names


@dataclass(frozen=True)
class Batch:
    """Some sources, without the catalogue's name. Ids that are integers in the file still are."""

    sources: pl.DataFrame
    photometry: list[pl.DataFrame]
    """A frame for each band."""
    extras: pl.DataFrame | None


@dataclass(frozen=True)
class Survey:
    name: str
    """As in its command, such as `xmm-servs`."""
    n_published: int | None = None
    """The number of sources in the whole catalogue, where that is known."""


class Catalog:
    """Building one refuses whatever can be told from the names of the columns."""

    def __init__(self, table: Table, mapping: TableMapping, survey: Survey | None = None) -> None:
        self.survey = survey
        self.table = with_joined_sexagesimal(table if survey else with_arrays_split(table))
        self.mapping = mapping
        self.recognised = recognise(self.table, mapping, by_convention=survey is None)
        bands = self.recognised.bands
        self._band_units, about_units = take_units(bands, self.table, mapping)
        self.readers = [
            band_reader(name, band, self._band_units, self.table, mapping)
            for name, band in bands.items()
            if band.filter != UNANSWERED
        ]
        quantities = self.recognised.quantities
        in_file = {
            quantity: table.units[name] for quantity, name in quantities.items() if name in table.units
        }
        self._units = in_file | dict(mapping.units)
        # Plate, MJD and fibre mean a spectrum only together, so any fewer are kept as they came.
        parts = {quantities.get(part) for part in ("plate", "mjd", "fiber")}
        used = set(self.recognised.columns) - (parts if None in parts else set())
        used.discard(quantities.get("sfd_ebv", "") if survey is None else "")  # It is stored recalibrated.
        self.extras = {name: name for name in self.table.columns if name not in used}
        """The name in the warehouse of each other column."""
        self.reserve_names([])
        self.notes = [*table.notes, *([] if survey else self.recognised.notes)]
        self._inputs = list(dict.fromkeys([*self.recognised.columns, *self.recognised.flags]))
        self._is_judged = bool(self.readers) and not mapping.trust_units
        if questions := [*self.recognised.questions, *about_units]:
            raise self._with_every_question(questions, can_judge=not about_units)

    def reserve_names(self, names: Iterable[str]) -> None:
        """Keep the other columns from these names. DuckDB's ignore case, so `imag` and `iMAG` clash too."""
        reserved = ["source_id", *names]
        unique = unique_names([*reserved, *self.extras], str.lower)[len(reserved) :]
        self.extras = dict(zip(self.extras, unique, strict=True))

    def batches(self) -> Iterator[Batch]:
        """Refuses bad values as it meets them, and a repeated id after the last batch."""
        first_row, ids = 1, IdHashes()
        judged: list[pl.DataFrame] = []
        with naming(self.table.origin):
            as_given = [name for name in self._inputs if name not in self.extras]
            for batch in self.table.typed_batches(list(self.extras), as_given):
                if self._is_judged:
                    # Ever fewer of each batch, so that the sample stays small however long the table is.
                    most = SOURCES_JUDGED // (len(judged) + 1) + 20
                    judged.append(_thinned(batch.select(named(self._inputs)), most))
                    if first_row == 1:
                        self._refuse_implausible(judged[0])
                normalised = self._normalised(batch, first_row)
                ids.add(normalised.sources["source_id"])
                yield normalised
                first_row += batch.height
            if len(judged) > 1:
                self._refuse_implausible(pl.concat(judged))
        if self.survey and first_row == 1:
            raise AgndbError(f"{self.table.origin} has no source to ingest. Download it again.")
        if about_ids := self._about_ids(ids):
            raise self._open([about_ids], None)

    def _about_ids(self, hashes: IdHashes) -> Question | None:
        if (repeat := hashes.first_repeat(self._ids())) is None:
            return None
        text = (
            f"{self.table.origin} has the id {repeat!r} more than once. Give each source its own, "
            f"or number the rows with --column 'id={ROW_NUMBER}'."
        )
        return Question(text, quantities={"id": ROW_NUMBER})

    def _ids(self) -> Iterator[pl.Series]:
        if (column := self.recognised.quantities["id"]) != ROW_NUMBER:
            for batch in self.table.batches([column]):
                yield source_ids(batch[column].drop_nulls(), first_row=1)

    def _refuse_implausible(self, rows: pl.DataFrame) -> None:
        if doubt := self._doubt(rows):
            raise self._open([], doubt)

    def _doubt(self, rows: pl.DataFrame) -> Doubt | None:
        check_units(self.readers, rows)
        if not any(reader.unit.is_assumed for reader in self.readers):
            return None
        sources = self._sources(rows, {**self.recognised.quantities, "id": ROW_NUMBER}, 1)
        photometry = [reader.rows(rows, sources) for reader in self.readers]
        z = sources.get_column("z", default=pl.repeat(None, rows.height, eager=True))
        return doubt_about(self.readers, colours_of(self.readers, photometry, z), self.table)

    def _with_every_question(self, questions: list[Question], *, can_judge: bool) -> OpenQuestionsError:
        """So that the user is asked everything at once. A guess that leads to a refusal is only a guess."""
        with suppress(AgndbError):
            hashes = IdHashes()
            for ids in self._ids():
                hashes.add(ids)
            questions += filter(None, [self._about_ids(hashes)])
        if can_judge and self._is_judged:
            with suppress(AgndbError):
                first = next(self.table.batches(self._inputs))
                return self._open(questions, self._doubt(_thinned(first, SOURCES_JUDGED)))
        return self._open(questions, None, are_units_judged=False)

    def _open(
        self, questions: Sequence[Question], doubt: Doubt | None, *, are_units_judged: bool = True
    ) -> OpenQuestionsError:
        """The draft leaves out an assumed unit that the colours have not judged, so that they will."""
        questions = [*questions, *([doubt.question] if doubt else [])]
        units = {
            name: self._band_units[band.measurements[0].column]
            for name, band in self.recognised.bands.items()
        }
        are_all_open = bool(units) and all(each.is_open for each in units.values())
        bands = {}
        for name, band in self.recognised.bands.items():
            unit: str | None = (doubt.units if doubt else {}).get(name, units[name].unit).name
            if units[name].is_assumed and not are_units_judged:
                unit = UNANSWERED if units[name].is_open and not are_all_open else None
            bands[name] = replace(band, unit=unit)
        mapping = replace(self.mapping, unit=UNANSWERED) if are_all_open else self.mapping
        return OpenQuestionsError(
            questions, draft_mapping(questions, mapping, self.recognised.quantities, bands)
        )

    def _sources(self, batch: pl.DataFrame, quantities: dict[str, str], first_row: int) -> pl.DataFrame:
        sources = source_rows(batch, quantities, self._units, self.mapping.nulls, first_row)
        return _with_ebv(
            sources, look_up=any(reader.extinction_per_ebv is not None for reader in self.readers)
        )

    def _normalised(self, batch: pl.DataFrame, first_row: int) -> Batch:
        sources = self._sources(batch, self.recognised.quantities, first_row)
        ids = sources["source_id"]
        names = pl.Enum([reader.band.name for reader in self.readers])
        photometry = [
            reader.rows(batch, sources).with_columns(ids, band=pl.lit(reader.band.name, dtype=names))
            for reader in self.readers
        ]
        extras = (
            batch.select(named(self.extras)).rename(self.extras).insert_column(0, ids)
            if self.extras
            else None
        )
        return Batch(sources, photometry, extras)


def _thinned(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    return rows.gather_every(rows.height // most + 1)


def _with_ebv(sources: pl.DataFrame, *, look_up: bool) -> pl.DataFrame:
    given = {name: sources[name].to_numpy() for name in ("mw_ebv", "sfd_ebv") if name in sources.columns}
    if not look_up and not given:
        return sources
    nowhere = np.full(sources.height, np.nan)
    ra, dec = (sources[name].to_numpy() if look_up and name in sources else nowhere for name in ("ra", "dec"))
    ebv, origin = galactic_ebv(ra, dec, user_ebv=given.get("mw_ebv"), survey_sfd_ebv=given.get("sfd_ebv"))
    return sources.drop("sfd_ebv", strict=False).with_columns(
        mw_ebv=pl.Series(ebv, nan_to_null=True), mw_ebv_origin=pl.Series(origin, dtype=pl.String)
    )
