"""Making text safe for a format."""

import re
from collections.abc import Callable
from typing import BinaryIO

import polars as pl

CONTROLS = {chr(code): f"\\x{code:02x}" for code in range(32)}
"""Visible stand-ins for the control characters."""


def escaped_to_ascii(text: str) -> str:
    return re.sub("[^ -~]", lambda found: found[0].encode("unicode_escape").decode(), text)


def changed(values: pl.Series, change: Callable[[str], str]) -> pl.Series:
    """`change` is called once for each distinct text."""
    changes = {old: new for old in values.unique().drop_nulls() if (new := change(old)) != old}
    return values.replace(changes) if changes else values


def write_rows(
    file: BinaryIO, cells: pl.DataFrame, opening: str, between: str, closing: str, null: str = ""
) -> None:
    """A line for each row."""
    joined = pl.concat_str(pl.all().cast(pl.String).fill_null(null), separator=between)
    lines = cells.select(pl.concat_str(pl.lit(opening), joined, pl.lit(closing)))
    lines.write_csv(file, include_header=False, quote_style="never")
