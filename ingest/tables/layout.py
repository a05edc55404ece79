"""Finding the separator, the header and the first row in the opening lines of a text table."""

import csv
import functools
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from agndb.ingest.tables.cells import NULL_WORDS

SPACES = " "
SPACED_CELL = r'"[^"]*"\S*|\S+'
DECIMAL_COMMA = r"^\s*([-+−<>]?\d*),(\d+(?:[eE][-+]?\d+)?)\s*$"

_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # The rarer inside a cell, the earlier.
_LINES_EXAMINED = 200
_MOST_TITLES = 30
_NUMBER = re.compile(r"[-+−<>]?[.,]?\d[\d.,: hmsd°'\"]*([eED][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_KNOWN_UNIT = (
    r"deg(rees?)?|rad(ians?)?|arc(sec|min)|mas|[km]?pc|km/s|(ab|vega)? ?mag|mag ?\((ab|vega)\)|ab|vega"
    r"|([munµμ]|micro|milli|nano)?jy|n(ano)?m(ag)?g(y|ies)|angstroms?|aa|å|nm|[uµμ]m|microns?"
    r"|(.* )?(erg|m?w)[ /.].*|[hd]:m:s"
)
_UNIT_CELL = re.compile(rf"(?i)[\[(]?({_KNOWN_UNIT})[\])]?|\[.*\]|-+")
_PROSE_CELL = re.compile(r"(\w+ ?)?=.*|.*:|of|by|with|from|the")
_NAME_AND_UNIT = re.compile(rf"(?i)(.+?)\s*[\[(]({_KNOWN_UNIT})[\])]")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    """Empty where the file has no name for a column."""
    units: list[str]
    first_row: int
    """The index of the line at which the rows begin."""
    is_blank: list[bool]
    """Whether each column is empty in the lines examined."""
    has_decimal_commas: bool
    is_even: bool = True
    """Whether every row examined has a cell for each column."""
    has_quotes: bool = True
    """False where a quotation mark is a character like any other, such as a ditto mark."""
    n_titles: int = 0
    """The lines above the header that are no comments."""


@dataclass(frozen=True)
class _Line:
    index: int
    cells: list[str]
    is_comment: bool

    @functools.cached_property
    def n_numbers(self) -> int:
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in self.cells)

    @property
    def n_words(self) -> int:
        return sum(cell.lower() not in NULL_WORDS for cell in self.cells) - self.n_numbers

    @property
    def is_remark(self) -> bool:
        """Such as `# z = 0.3` or `# NGC 5548`, which may by chance have a word for each column."""
        return self.is_comment and (
            self.n_numbers >= self.n_words or any(map(_PROSE_CELL.fullmatch, self.cells))
        )

    @property
    def is_units_or_rule(self) -> bool:
        filled = [cell for cell in self.cells if cell]
        units = [cell for cell in filled if _UNIT_CELL.fullmatch(cell)]
        # A name followed by dashes is a source without values.
        return 2 * len(units) > len(filled) and (units == filled or any(cell.strip("-") for cell in units))


def find_layout(lines: list[str]) -> Layout:
    """Of the separators that give even rows, the first under which the rows also fit a header."""
    layouts: list[Layout] = []
    text = "".join(lines)
    for separator in _SEPARATORS:
        if separator in text or separator == SPACES:
            layouts += filter(None, [_layout_for(lines, separator)])
        if layouts and any(layouts[-1].names) and layouts[-1].is_even:
            break
    one_column = Layout(",", lines[:1], [""], 1, [False], has_decimal_commas=False)
    return max(layouts, key=lambda layout: (any(layout.names), layout.is_even), default=one_column)


def _layout_for(texts: list[str], separator: str) -> Layout | None:
    has_quotes = not _has_ditto_marks(texts, separator)
    lines = _split(texts, separator, has_quotes=has_quotes)
    uncommented = [line for line in lines if not line.is_comment] or lines[-1:]
    widths = Counter(len(line.cells) for line in reversed(uncommented) if len(line.cells) > 1)
    if not any(len(line.cells) > 1 for line in uncommented[-2:]):
        return None
    # A tie goes to the wider: a row cut short is then reported, not taken for the norm.
    width = max(widths, key=lambda each: (widths[each], each))
    rows = _rows([line for line in uncommented if len(line.cells) == width])
    above = [line for line in lines if not rows or line.index < rows[0].index]
    is_blank = [not any(row.cells[column] for row in rows) for column in range(width)]
    # Separators at the ends of the rows need no names above them.
    n_filled = max((column + 1 for column in range(width) if not is_blank[column]), default=width)
    header = _header(above, width, n_filled, has_numbers=bool(rows))
    names = units = [""] * width
    first_row = rows[0].index if rows else len(texts)
    if header:
        pairs = [_name_and_unit(cell) for cell in (header.cells + names)[:width]]
        names, units = ([pair[part] for pair in pairs] for part in (0, 1))
        first_row = header.index + 1
        for line in (line for line in above if line.index > header.index):
            if not line.is_units_or_rule or line.n_numbers:
                break
            stated = [cell.strip("[]-") for cell in line.cells] + [""] * width
            units = [unit or below for unit, below in zip(units, stated, strict=False)]
            first_row = line.index + 1
    elif any(line.n_numbers == len(line.cells) and not line.is_comment for line in above):
        first_row = uncommented[0].index  # Uneven rows of numbers, which are no title.
    body = [line for line in uncommented if line.index >= first_row]
    n_titles = sum(
        not line.is_comment and line.index < (header.index if header else first_row) for line in lines
    )
    # The wrong separator gives rows of many lengths, where a damaged file has only a few odd ones.
    is_even = 4 * sum(len(line.cells) != width for line in body) <= len(body) + 4 and n_titles < _MOST_TITLES
    return Layout(
        separator, names, units, first_row, is_blank, _has_decimal_commas(rows), is_even, has_quotes, n_titles
    )


def _has_ditto_marks(texts: list[str], separator: str) -> bool:
    """Whether some cell is a lone quotation mark, and no cell is properly quoted."""
    quoted = [cell.strip() for text in texts if '"' in text for cell in text.split(separator) if '"' in cell]
    return '"' in quoted and not any(len(cell) > 1 and cell.startswith('"') for cell in quoted)


def _split(texts: list[str], separator: str, *, has_quotes: bool) -> list[_Line]:
    lines: list[_Line] = []
    n_uncommented = 0
    for index, text in enumerate(texts):
        is_comment = text.lstrip().startswith("#")
        body = text.lstrip("# ") if is_comment else text
        if separator == SPACES:
            cells = [cell.strip('"') for cell in re.findall(SPACED_CELL, body)]
        else:
            is_plain = not has_quotes or '"' not in body or len(body) > csv.field_size_limit()
            cells = body.split(separator) if is_plain else next(csv.reader([body], delimiter=separator), [])
            cells = [cell.strip().strip('"') for cell in cells]
        if any(cells):
            lines.append(_Line(index, cells, is_comment))
            n_uncommented += not is_comment
        if n_uncommented == _LINES_EXAMINED:
            break
    return lines


def _rows(lines: list[_Line]) -> list[_Line]:
    """The lines from the first that has about as many numbers as the later ones."""
    counts = [line.n_numbers for line in lines]
    if not any(counts):
        return []
    usual = np.median([count for count in counts if count])
    return lines[next(index for index, count in enumerate(counts) if count > usual / 2) :]


def _header(above: list[_Line], width: int, n_filled: int, *, has_numbers: bool) -> _Line | None:
    """The line with the most names, and not a comment if possible.

    Of equals it is the nearest to the numbers, or the first in a table that has none.
    """
    fitting = [
        line
        for line in above
        if len(line.cells) >= n_filled and not any(line.cells[width:]) and 2 * line.n_words >= n_filled
        if not line.is_remark
    ]
    named = [line for line in fitting if not line.is_units_or_rule] or fitting[:1]
    order = 1 if has_numbers else -1
    return max(named, key=lambda line: (not line.is_comment, line.n_words, order * line.index), default=None)


def _name_and_unit(cell: str) -> tuple[str, str]:
    found = _NAME_AND_UNIT.fullmatch(cell)
    return (found[1], found[2]) if found else (cell, "")


def _has_decimal_commas(rows: list[_Line]) -> bool:
    """True only if some cell cannot be thousands, and no number has a decimal point."""
    cells = [cell for row in rows for cell in row.cells]
    return any(
        "," in cell and re.match(DECIMAL_COMMA, cell) and not _THOUSANDS.fullmatch(cell) for cell in cells
    ) and not any(re.fullmatch(r"[-+−]?\d*\.\d+", cell) for cell in cells)
