"""Finding a user's columns by their usual names."""

import re
from collections.abc import Mapping

import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.bands import loose
from agndb.ingest.tables import Table

_BRACKETED_UNIT = re.compile(r"\s*[\[(](.*)[\])]\s*$")

REDSHIFT_NAMES = ("z", "redshift", "zspec", "specz")
EBV_NAMES = ("mwebv",)


def find_columns(table: Table, spellings: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """The table's column for each quantity that it has. Two columns for one quantity are refused."""
    found = {}
    for quantity, names in spellings.items():
        columns = [column for column in table.columns if loose(without_unit(column)) in names]
        if len(columns) > 1:
            raise AgndbError(f"each of {', '.join(columns)} could be the {quantity}. Rename all but one.")
        if columns:
            found[quantity] = columns[0]
    return found


def read_columns(table: Table, columns: Mapping[str, str]) -> dict[str, pl.Series]:
    frame = pl.concat(table.batches(columns.values()))
    return {quantity: frame[column] for quantity, column in columns.items()}


def without_unit(column: str) -> str:
    return _BRACKETED_UNIT.sub("", column)


def bracketed_unit(column: str) -> str | None:
    bracketed = _BRACKETED_UNIT.search(column)
    return bracketed[1] if bracketed else None
