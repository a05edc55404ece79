"""Ingesting catalogues."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agndb.api.base import DatabaseBase

if TYPE_CHECKING:
    from agndb.jobs.ingest import IngestSummary

FilePath = str | os.PathLike[str]


class Catalogs(DatabaseBase):
    def ingest_table(
        self,
        table: Any,
        name: str,
        *,
        dereddened: bool | None = None,
        mapping: FilePath | Mapping[str, Any] | None = None,
        unit: str | None = None,
        band_units: Mapping[str, str] | None = None,
        zero_point: float | None = None,
        filters: Mapping[str, FilePath] | None = None,
        columns: Mapping[str, str] | None = None,
        ignore: Sequence[str] = (),
        limit_sigma: float | None = None,
        trust_units: bool = False,
    ) -> IngestSummary:
        """Store a file, or a Polars, astropy or pandas table, in place of any catalogue of that name.

        A plain table has `id`, `ra`, `dec`, `z`, and `BAND` and `BAND_err` in AB magnitudes. The columns of
        the large surveys, CIGALE and EAZY are known too. For any other, `mapping` is a TOML file or its
        contents as a dict; the other arguments add to it or override it. Where a guess would be needed, the
        table is refused, and a mapping with the guesses is written beside the warehouse.

        dereddened: the photometry is already corrected for Galactic extinction. By default only CIGALE's is.
        unit: that of every band that the file or its survey gives none, such as "uJy" or "Vega".
        band_units: the unit of single bands or surveys, such as {"wise": "Vega"}.
        zero_point: in place of `unit`, the AB magnitude of a flux of 1.
        filters: for a band, a known filter's name or a file with its curve.
        columns: for a quantity such as "z", its column.
        ignore: columns that are no bands, though they have errors.
        limit_sigma: at how many sigma the upper limits stand.
        trust_units: accept values that are implausible in their unit.
        """
        from agndb.ingest.catalog import Catalog
        from agndb.ingest.mapping import load_mapping, mapping_of, one_unit
        from agndb.ingest.questions import OpenQuestionsError
        from agndb.ingest.tables import open_table
        from agndb.jobs.ingest import store_catalog

        stated = (
            load_mapping(Path(mapping))
            if isinstance(mapping, str | os.PathLike)
            else mapping_of(mapping or {}, Path())
        )
        stated = replace(
            stated,
            dereddened=stated.dereddened if dereddened is None else dereddened,
            unit=one_unit(unit, zero_point) or stated.unit,
            band_units=band_units or {},
            filters={band: str(curve) for band, curve in (filters or {}).items()},
            columns={**stated.columns, **(columns or {})},
            ignore=[*stated.ignore, *([ignore] if isinstance(ignore, str) else ignore)],
            limit_sigma=stated.limit_sigma if limit_sigma is None else limit_sigma,
            trust_units=trust_units or stated.trust_units,
        )
        try:
            catalog = Catalog(open_table(table), stated)
            return store_catalog(self._warehouse, name, catalog, progress=self._progress)
        except OpenQuestionsError as questions:
            raise questions.with_draft_saved(self._warehouse.path.parent, name) from None
