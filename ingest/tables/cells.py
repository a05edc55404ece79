"""From cells as people and archives write them to numbers and flags."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import polars as pl
from numpy.typing import NDArray

from agndb.errors import AgndbError

NULL_WORDS = (
    "",
    "-",
    "--",
    "---",
    "...",
    "—",
    "–",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "\\n",
    "masked",
)
_TRUE_WORDS = ("1", "1.0", "t", "true", "y", "yes")
_FALSE_WORDS = ("0", "0.0", "f", "false", "n", "no")
_LEADING_ZERO = r"^[-+]?0\d"
_TOO_LONG_FOR_A_FLOAT = r"^[-+]?\d{16,}$"
_NARROWEST_FIRST: tuple[pl.DataType, ...] = (pl.Int64(), pl.Float64(), pl.String())
_TEXT = _NARROWEST_FIRST.index(pl.String())


class CellError(AgndbError):
    """A refusal of one column's values. Whoever knows the file adds its name."""


@contextmanager
def naming(origin: str) -> Iterator[None]:
    """Put the file's name before a refusal of its cells."""
    try:
        yield
    except CellError as error:
        raise AgndbError(f"{origin}: {error}") from error


def named(names: Iterable[str]) -> list[pl.Expr]:
    """Columns by name, even those called `*` or `^a$`, which Polars would take for patterns."""
    return [pl.col(f"^{re.escape(name)}$" if name == "*" or name[:1] == "^" else name) for name in names]


def text(column: pl.Series) -> pl.Series:
    """Text without its padding, and null where it only says that there is no value."""
    stripped = column.cast(pl.String).str.strip_chars()
    return stripped.set(stripped.str.to_lowercase().is_in(NULL_WORDS).fill_null(False), None)


def numbers(column: pl.Series) -> pl.Series:
    """Finite numbers or nulls. Text that is neither a number nor a word for none is refused."""
    if column.dtype.is_nested():
        raise CellError(f"column {column.name!r} holds arrays, where one number a row is needed.")
    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
    values = column.cast(pl.Float64, strict=False)
    if column.dtype == pl.String and values.null_count() > column.null_count():
        cleaned = text(column)
        values = _floats(cleaned)
        refuse_any(column, values.is_null() & cleaned.is_not_null(), "is not a number")
    is_finite = values.is_finite()
    return values if is_finite.all() else values.set(~is_finite.fill_null(True), None)


def flags(column: pl.Series, also_true: Iterable[str] = ()) -> pl.Series:
    if column.dtype == pl.Boolean:
        return column
    words = text(column).str.to_lowercase()
    is_true = words.is_in([*_TRUE_WORDS, *also_true])
    refuse_any(column, ~is_true & ~words.is_in(_FALSE_WORDS), "is neither true (1) nor false (0)")
    return is_true


def is_flagged(column: pl.Series, pattern: str | None = None) -> pl.Series:
    """Whether each flag matches the pattern; without one, whether it is other than 0, false or empty."""
    if pattern:
        return column.cast(pl.String).str.contains(pattern).fill_null(False)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return (column.cast(pl.Float64).fill_nan(0) != 0).fill_null(False)
    return ~text(column).str.contains(r"(?i)^(0+(\.0*)?|f|false|n|no|ok|good)$").fill_null(True)


def refuse_any(column: pl.Series, is_bad: pl.Series, complaint: str) -> None:
    if is_bad.any():
        raise CellError(f"{column.filter(is_bad)[0]!r} in column {column.name!r} {complaint}.")


def infer_types(batches: Iterable[pl.DataFrame]) -> dict[str, pl.DataType]:
    """For each column of text, the narrowest type that holds every cell without changing an id."""
    widths: dict[str, int] = {}
    for batch in batches:
        names = [
            name for name, dtype in batch.schema.items() if dtype == pl.String and widths.get(name) != _TEXT
        ]
        for name, width in zip(names, _widths([batch[name] for name in names]), strict=True):
            widths[name] = max(width, widths.get(name, 0))
    return {name: _NARROWEST_FIRST[width] for name, width in widths.items()}


def cast_text(batch: pl.DataFrame, types: Mapping[str, pl.DataType]) -> pl.DataFrame:
    return batch.with_columns(
        _cast(batch[name], dtype) for name, dtype in types.items() if dtype != pl.String
    )


def _cast(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    values = column.cast(dtype, strict=False)
    if values.null_count() == column.null_count():
        return values
    return _floats(text(column)) if dtype == pl.Float64 else text(column).cast(dtype)


def _widths(columns: list[pl.Series]) -> list[int]:
    """Indices into `_NARROWEST_FIRST`. The columns are judged as one, which keeps a wide table quick."""
    if not columns:
        return []
    values = pl.concat(columns, rechunk=True)
    floats = values.cast(pl.Float64, strict=False)
    if floats.null_count() > values.null_count() or floats.is_nan().any():
        values = text(values)
        floats = _floats(values)

    def anywhere(is_true: pl.Series) -> NDArray[np.bool_]:
        return np.asarray(
            is_true.fill_null(False).to_numpy().reshape(len(columns), len(columns[0])).any(axis=1)
        )

    is_float = anywhere(values.cast(pl.Int64, strict=False).is_null() & values.is_not_null())
    is_text = anywhere(values.str.contains(_LEADING_ZERO) | floats.is_null() & values.is_not_null())
    is_text |= is_float & anywhere(values.str.contains(_TOO_LONG_FOR_A_FLOAT))
    return [int(each) for each in np.where(is_text, _TEXT, is_float)]


def _floats(cleaned: pl.Series) -> pl.Series:
    """Also reads the typographic minus sign, and Fortran's 1.0D-5."""
    return cleaned.str.replace_many(["−", "D+", "D-"], ["-", "e+", "e-"]).cast(pl.Float64, strict=False)
