"""Rows on their way to a file, with what the warehouse's comments say of them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import polars as pl
import pyarrow as pa

LOGARITHM = re.compile(r"(?:dex|log10)\((.+)\)")
"""The unit of a logarithm, with that of its argument."""
_UNIT = re.compile(r"\s*\[([^\]]+)\]$")


@dataclass(frozen=True)
class Column:
    name: str
    description: str
    unit: str | None

    @classmethod
    def from_comment(cls, name: str, comment: str) -> Self:
        unit = _UNIT.search(comment)
        return cls(name, _UNIT.sub("", comment), unit[1] if unit else None)


@dataclass(frozen=True, eq=False)
class DescribedTable:
    name: str
    description: str
    columns: list[Column]
    batches: pa.RecordBatchReader
    """The rows, which can be read once."""
    formats: Mapping[str, str] = field(default_factory=dict)
    """Fortran formats, such as F7.3, for the columns that have a prescribed one."""
    notes: Mapping[tuple[str, ...], str] = field(default_factory=dict)
    """Remarks, each on some of the columns."""

    def frames(self) -> Iterator[pl.DataFrame]:
        """The rows in batches. The first is empty, so that even a table without rows has its types."""
        yield pl.DataFrame(self.batches.schema.empty_table())
        yield from map(pl.DataFrame, self.batches)
