"""A table whose rows are read a batch at a time, so that its size does not matter."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.parsers.expat import ExpatError

import polars as pl
import pyarrow as pa

from agndb.errors import AgndbError
from agndb.ingest.tables import cells

MAX_ROWS = 1_000_000_000
MAX_COLUMNS = 10_000
HEAD_BYTES = 1 << 20
_BATCH_CELLS = 64 * 122_880  # For a narrow table, a whole number of DuckDB's row groups.

Reader = Callable[[Sequence[str]], Iterable[pl.DataFrame]]


@dataclass(frozen=True)
class Table:
    origin: str
    """The file or archive, for messages."""
    columns: Sequence[str]
    read: Reader
    """Gives the named columns in one or more batches, as often as it is called."""
    units: Mapping[str, str] = field(default_factory=dict)
    is_text: bool = False
    """Whether the cells are as typed, without types of their own."""
    notes: Sequence[str] = ()
    descriptions: Mapping[str, str] = field(default_factory=dict)
    remarks: str = ""
    """What the file says of the whole table, in comments or keywords."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows of each kind the latest reading passed over."""

    def __post_init__(self) -> None:
        if len(self.columns) > MAX_COLUMNS:
            raise AgndbError(
                f"{self.origin} has {len(self.columns):,} columns; the limit is {MAX_COLUMNS:,}."
            )

    def batches(self, columns: Iterable[str]) -> Iterator[pl.DataFrame]:
        n_rows = 0
        with reading(self.origin):
            for batch in self.read(list(dict.fromkeys(columns))):
                n_rows += batch.height
                require_few_enough_rows(self.origin, n_rows)
                yield batch

    def typed_batches(self, columns: Sequence[str], as_given: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """Batches of `as_given` and `columns`, the latter in the narrowest types that fit their text."""
        columns = [name for name in columns if name not in as_given]
        types = cells.infer_types(self.batches(columns)) if self.is_text and columns else {}
        for batch in self.batches([*as_given, *columns]):
            yield cells.cast_text(batch, types)

    def deriving(
        self, inputs: Sequence[str], outputs: Sequence[str], derive: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> Table:
        """This table with more columns, or fewer rows: `derive` is given each batch, `inputs` included."""

        def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
            for batch in self.batches([*inputs, *(name for name in columns if name not in outputs)]):
                yield derive(batch).select(columns)

        return replace(self, columns=list(dict.fromkeys([*self.columns, *outputs])), read=read)

    def noting(self, *notes: str) -> Table:
        return replace(self, notes=[*self.notes, *notes])

    def masked_by(self, suffix: str) -> Table:
        """This table with a value missing wherever the column of its name and `suffix` is true."""
        by_lower_case = {name.lower(): name for name in self.columns}
        masks = {name: mask for name in self.columns if (mask := by_lower_case.get(name.lower() + suffix))}
        if not masks:
            return self

        def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
            masked = [name for name in columns if name in masks]
            for batch in self.batches([*columns, *(masks[name] for name in masked)]):
                yield batch.with_columns(
                    pl.when(~cells.flags(batch[masks[name]]).fill_null(False)).then(pl.col(name))
                    for name in masked
                ).select(columns)

        return replace(self, columns=[name for name in self.columns if name not in masks.values()], read=read)


def table_of_frame(frame: pl.DataFrame, origin: str, units: Mapping[str, str] | None = None) -> Table:
    def read(columns: Sequence[str]) -> Iterable[pl.DataFrame]:
        chosen = frame.select(cells.named(columns))
        return chosen.iter_slices(rows_per_batch(columns)) if chosen.height else [chosen]

    return Table(origin, frame.columns, read, units or {})


def rows_per_batch(columns: Sequence[str]) -> int:
    return _BATCH_CELLS // max(len(columns), 8)


def require_few_enough_rows(origin: object, n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise AgndbError(f"{origin} has more than the limit of {MAX_ROWS:,} rows. Split it by sky area.")


def unique_names(names: Iterable[str], fold: Callable[[str], str] = str) -> list[str]:
    """The names, with `_2`, `_3`, ... after any that `fold` makes equal to an earlier one."""
    names = [name.strip() or f"column_{index}" for index, name in enumerate(names)]
    reserved = set(map(fold, names))
    taken: dict[str, str] = {}
    counts: dict[str, int] = {}
    for name in names:
        candidate, count = name, counts.get(fold(name), 1)
        while fold(candidate) in taken or (candidate != name and fold(candidate) in reserved):
            count += 1
            candidate = f"{name}_{count}"
        taken[fold(candidate)], counts[fold(name)] = candidate, count
    return list(taken.values())


def open_stream(path: Path) -> pa.NativeFile:
    """The file's bytes, decompressed if its suffix says so."""
    compression = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(path.suffix.lower())
    return pa.input_stream(path, compression=compression)


def first_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise AgndbError(
            f"{path} is a folder, not a table." if path.is_dir() else f"There is no file {path}."
        )
    with open_stream(path) as stream:
        return stream.read(HEAD_BYTES)


@contextmanager
def reading(origin: object) -> Iterator[None]:
    """Turn a library's complaint about a file into a refusal that names the file."""
    try:
        yield
    except UnicodeError as error:
        raise AgndbError(f"{origin} is not UTF-8 text ({error}). Save it as UTF-8.") from error
    except (OSError, ValueError, EOFError, ExpatError, zlib.error, pl.exceptions.PolarsError) as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise AgndbError(f"Cannot read {origin}, which may be cut short or damaged: {cause}") from error
