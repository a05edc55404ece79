"""Any table and its mapping, as the warehouse's rows. Every survey and format comes through here."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.columns import recognise
from agndb.ingest.extinction import galactic_ebv
from agndb.ingest.mapping import ROW_NUMBER, TableMapping
from agndb.ingest.photometry import band_reader
from agndb.ingest.plausibility import check_units
from agndb.ingest.positions import with_joined_sexagesimal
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
        self.table = with_joined_sexagesimal(table)
        self.mapping = mapping
        self.recognised = recognise(self.table, mapping)
        self.readers = [band_reader(*each, self.table, mapping) for each in self.recognised.bands.items()]
        quantities = self.recognised.quantities
        in_file = {
            quantity: table.units[name] for quantity, name in quantities.items() if name in table.units
        }
        self._units = in_file | dict(mapping.units)
        # Plate, MJD and fibre mean a spectrum only together, so any fewer are kept as they came.
        parts = {quantities.get(part) for part in ("plate", "mjd", "fiber")}
        used = set(self.recognised.columns) - (parts if None in parts else set())
        kept = [name for name in self.table.columns if name not in used]
        # DuckDB's names ignore case, so `imag` and `iMAG` cannot both keep theirs.
        self.extras = dict(zip(kept, unique_names(["source_id", *kept], str.lower)[1:], strict=True))
        """The name in the warehouse of each other column."""
        self.notes = [*table.notes, *([] if survey else self.recognised.notes)]

    def batches(self) -> Iterator[Batch]:
        """Refuses bad values as it meets them, and a repeated id after the last batch."""
        first_row, ids = 1, IdHashes()
        with naming(self.table.origin):
            for batch in self.table.typed_batches(list(self.extras), as_given=self.recognised.columns):
                if not self.mapping.trust_units and first_row == 1:
                    check_units(self.readers, batch)
                normalised = self._normalised(batch, first_row)
                ids.add(normalised.sources["source_id"])
                yield normalised
                first_row += batch.height
        if self.survey and first_row == 1:
            raise AgndbError(f"{self.table.origin} has no source to ingest. Download it again.")
        if (repeat := ids.first_repeat(self._ids())) is not None:
            raise AgndbError(
                f"{self.table.origin} has the id {repeat!r} more than once. Give each source its own, "
                f"or number the rows with --column 'id={ROW_NUMBER}'."
            )

    def _ids(self) -> Iterator[pl.Series]:
        if (column := self.recognised.quantities["id"]) != ROW_NUMBER:
            for batch in self.table.batches([column]):
                yield source_ids(batch[column].drop_nulls(), first_row=1)

    def _normalised(self, batch: pl.DataFrame, first_row: int) -> Batch:
        sources = source_rows(batch, self.recognised.quantities, self._units, self.mapping.nulls, first_row)
        corrects = bool(self.readers) and not self.mapping.dereddened
        sources = _with_ebv(sources, look_up=corrects)
        ids = sources["source_id"]
        ebv = sources["mw_ebv"] if corrects else None
        photometry = [reader.rows(batch, ebv).with_columns(ids) for reader in self.readers]
        extras = (
            batch.select(named(self.extras)).rename(self.extras).insert_column(0, ids)
            if self.extras
            else None
        )
        return Batch(sources, photometry, extras)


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
