"""Rows on standard output, as a table for people or as CSV or JSON for programs."""

from __future__ import annotations

import csv
import json
import math
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from agndb.spreadsheets import spreadsheet_safe

if TYPE_CHECKING:
    import polars as pl

Row = Sequence[Any]

_GAP = "  "
_LEAST_TEXT_WIDTH = 24
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def terminal_width() -> int | None:
    """None if the output goes to a program or a file, which gets each row on one line."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def print_frame(frame: pl.DataFrame) -> None:
    print_table(frame.columns, frame.rows(), terminal_width())


def print_table(columns: Sequence[str], rows: Iterable[Row], width: int | None = None) -> None:
    """Aligned columns, never cut short; numbers to the right, with seven significant digits.

    A table wider than `width` is turned on its side if it then fits, and is otherwise printed in parts,
    each of which repeats the columns that tell the rows apart.
    """
    rows = list(rows)
    cells = [_aligned(name, [row[index] for row in rows]) for index, name in enumerate(columns)]
    if width is None or _width(cells) <= width:
        _print_columns(cells)
        return
    lines = [[name.strip(), *(value.strip() for value in values)] for name, _, *values in cells]
    if len(rows) <= 1:
        print_wrapped([[*line, ""][:2] for line in lines], width)
    elif _width(turned := [_padded(each) for each in zip(*lines, strict=True)]) <= width:
        _print_columns(turned)
    else:
        for number, part in enumerate(_parts(cells, width)):
            print(end="\n" * bool(number))
            _print_columns(part)


def print_wrapped(rows: Sequence[Sequence[str]], width: int | None) -> None:
    """Aligned columns of text, of which the last is wrapped to the width."""
    *heads, texts = ([printable(cell) for cell in column] for column in zip(*rows, strict=True))
    for *cells, text in zip(*map(_padded, heads), texts, strict=True):
        lead = _GAP.join([*cells, ""])
        room = sys.maxsize if width is None else max(width - len(lead), _LEAST_TEXT_WIDTH)
        print((lead + f"\n{' ' * len(lead)}".join(textwrap.wrap(text, room))).rstrip())


def print_csv(columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(spreadsheet_safe, columns))
    writer.writerows(map(spreadsheet_safe, row) for row in rows)


def print_json(columns: Sequence[str], rows: Iterable[Row]) -> None:
    """An array with one object a row. JSON has no NaN or infinity, so they become null."""
    separator = "["
    for row in rows:
        record = json.dumps(_jsonable(dict(zip(columns, row, strict=True))), default=str)
        print(separator, record, sep="\n", end="")
        separator = ","
    print("[]" if separator == "[" else "\n]")


def _aligned(name: str, values: Sequence[Any]) -> list[str]:
    """A column's lines: its name, a rule, and its values."""
    cells = [_cell(value) for value in (name, *values)]
    size, align = max(map(len, cells)), str.rjust if any(map(_is_number, values)) else str.ljust
    return [align(cells[0], size), "-" * size, *(align(cell, size) for cell in cells[1:])]


def _padded(cells: Sequence[str]) -> list[str]:
    size = max(map(len, cells))
    return [cell.ljust(size) for cell in cells]


def _width(columns: Sequence[list[str]]) -> int:
    return len(_GAP.join(column[0] for column in columns))


def _print_columns(columns: Sequence[list[str]]) -> None:
    for line in zip(*columns, strict=True):
        print(_GAP.join(line).rstrip())


def _parts(columns: list[list[str]], width: int) -> Iterator[list[list[str]]]:
    """Each begins with the first columns that tell the rows apart, or else with row numbers."""
    n_rows = len(columns[0]) - 2
    keys, others = [_aligned("row", range(1, n_rows + 1))], columns
    for count in range(1, len(columns)):
        if _width(columns[:count]) > width // 2:
            break
        if len(set(zip(*(column[2:] for column in columns[:count]), strict=True))) == n_rows:
            keys, others = columns[:count], columns[count:]
            break
    part: list[list[str]] = []
    for column in others:
        if part and _width([*keys, *part, column]) > width:
            yield keys + part
            part = []
        part.append(column)
    yield keys + part


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _cell(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.7g}"
    return printable(str(value))


def _jsonable(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value
