"""A first pass over the rows, for the formats whose header depends on all of them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa

from agndb.exports.described import DescribedTable

NULL_INTEGER = -(2**63)


@dataclass(frozen=True, eq=False)
class Spool:
    schema: dict[str, pl.DataType]
    """Integers are Int64; or text, if any in their column is too large."""
    n_rows: int
    n_bytes: dict[str, int]
    """The most in any value of a column of text."""
    with_nulls: set[str]
    frames: Iterator[pl.DataFrame]


def is_whole(values: pl.Series) -> bool:
    return values.dtype.is_integer() or values.dtype.is_decimal()


def fits_int64(values: pl.Series) -> bool:
    return values.cast(pl.Int64, strict=False).null_count() == values.null_count()


@contextmanager
def spooled(table: DescribedTable, output: Path) -> Iterator[Spool]:
    """The rows wait in a nameless file beside the output, so the query runs once and memory stays flat."""
    empty = pl.DataFrame(table.batches.schema.empty_table())
    schema = {values.name: pl.Int64() if is_whole(values) else values.dtype for values in empty}
    n_rows, n_bytes, with_nulls = 0, dict.fromkeys(schema, 1), set()
    with tempfile.TemporaryFile(dir=output.resolve().parent) as file:
        with pa.ipc.new_stream(file, table.batches.schema) as writer:
            for batch in table.batches:
                writer.write_batch(batch)
                n_rows += len(batch)
                for values in pl.DataFrame(batch):
                    if values.has_nulls():
                        with_nulls.add(values.name)
                    if is_whole(values) and (not fits_int64(values) or values.min() == NULL_INTEGER):
                        schema[values.name] = pl.String()
                    if is_whole(values) or values.dtype == pl.String:
                        n_bytes[values.name] = max(n_bytes[values.name], _longest(values))
        file.seek(0)
        frames = (pl.DataFrame(batch).cast(pl.Schema(schema)) for batch in pa.ipc.open_stream(file))
        yield Spool(schema, n_rows, n_bytes, with_nulls, frames)


def _longest(values: pl.Series) -> int:
    if is_whole(values):
        return max(len(str(values.min())), len(str(values.max())))
    return int(values.str.len_bytes().max() or 0)  # type: ignore[arg-type]
