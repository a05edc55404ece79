"""Text with separators: commas, semicolons, tabs, bars or spaces."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.csv

from agndb.errors import AgndbError
from agndb.ingest.tables import cells
from agndb.ingest.tables.layout import DECIMAL_COMMA, SPACED_CELL, SPACES, Layout, find_layout
from agndb.ingest.tables.table import HEAD_BYTES, Table, open_stream, unique_names

_BLOCK_BYTES = 8 << 20
_ABSENT_SEPARATOR = "\x1f"
_COMMENT = r"^\s*#"
_TOTAL = (
    r"^\s*(?i:(grand |sub-? ?)?totals?|sum|count|mean|average|avg|median|st(d|d? ?dev)|m(in|ax)(imum)?):?"
)
_COMMENTS, _TOTALS = "lines among the rows that begin with #", "rows of totals, such as Total or Mean"


def open_delimited(path: Path, head: bytes) -> Table:
    """`head` is the start of the file. The cells stay text, for an id may look like a number."""
    raw_lines = head.splitlines(keepends=True)
    if len(head) == HEAD_BYTES and not (raw_lines := raw_lines[:-1]):
        raise AgndbError(f"{path} is not a table: its first line is longer than {HEAD_BYTES:,} bytes.")
    layout = find_layout(re.split("\r\n?|\n", b"".join(raw_lines).decode("utf-8-sig"))[: len(raw_lines)])
    offset = sum(map(len, raw_lines[: layout.first_row]))
    names = unique_names(layout.names)

    left_out: Counter[str] = Counter()

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        passed = Counter({"lines above the header": layout.n_titles})
        yield from _blocks(path, offset, layout, names, columns, passed)
        left_out.clear()
        left_out.update(passed)

    kept = [
        name
        for name, given, blank in zip(names, layout.names, layout.is_blank, strict=True)
        if given or not blank
    ]
    units = {name: unit for name, unit in zip(names, layout.units, strict=True) if unit}
    repeated = [name for name, count in Counter(layout.names).items() if name and count > 1]
    notes = [f"The column {name} is repeated. The second is now {name}_2." for name in repeated]
    remarks = head[:offset].decode()
    return Table(str(path), kept, read, units, is_text=True, notes=notes, remarks=remarks, left_out=left_out)


def _blocks(
    path: Path, offset: int, layout: Layout, names: list[str], columns: Sequence[str], passed: Counter[str]
) -> Iterator[pl.DataFrame]:
    """`passed` counts the lines that are neither blank nor rows."""
    blocks: Iterator[pl.DataFrame]
    if layout.separator == SPACES:
        lines = _parse(path, offset, ["line"], ["line"], _ABSENT_SEPARATOR, passed, has_quotes=False)
        blocks = (_split_at_spaces(path, block["line"], names, passed) for block in lines)
    else:
        wanted = list(dict.fromkeys([names[0], *columns, names[-1]]))
        blocks = _parse(path, offset, names, wanted, layout.separator, passed, has_quotes=layout.has_quotes)
    for block in blocks:
        if (swallowed := block[names[-1]].tail(1)).str.contains(r"[\r\n]$").any():
            raise AgndbError(f"{path} has a quote that is never closed, before {swallowed[0][:40]!r}.")
        rows = _only_rows(block, passed).select(cells.named(columns))
        yield rows.select(pl.all().str.replace(DECIMAL_COMMA, "$1.$2")) if layout.has_decimal_commas else rows


def _parse(
    path: Path,
    offset: int,
    names: list[str],
    wanted: list[str],
    separator: str,
    passed: Counter[str],
    *,
    has_quotes: bool,
) -> Iterator[pl.DataFrame]:
    """Arrow's parser, because it notices a row that is short of cells; Polars' would pad it."""
    uneven: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f" \t`{separator}"):
            return "skip"
        if "\n" not in row.text and (kind := _kind_of_remark(row.text.partition(separator)[0])):
            passed[kind] += 1
            return "skip"
        uneven.append(row)
        return "error"

    text_schema = dict.fromkeys(wanted, pa.string())
    is_empty = True
    with open_stream(path) as stream:
        stream.read(offset)
        try:
            for batch in pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=separator,
                    quote_char=has_quotes and '"',
                    newlines_in_values=True,
                    invalid_row_handler=judge,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=text_schema,
                    include_columns=wanted,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            ):
                is_empty = False
                if has_quotes:
                    _refuse_swallowed_rows(path, batch, separator, len(names))
                yield pl.DataFrame(batch)
        except pa.ArrowInvalid as error:
            if uneven:
                raise _uneven(path, uneven[0].text, uneven[0].actual_columns, len(names)) from error
            if "UTF8" in str(error):
                raise UnicodeError(str(error)) from error
            if "Empty CSV" not in str(error):
                raise
    if is_empty:
        yield pl.DataFrame(schema=dict.fromkeys(wanted, pl.String))


def _refuse_swallowed_rows(path: Path, batch: pa.RecordBatch, separator: str, n_columns: int) -> None:
    """A cell may hold a line break, but with a whole row's separators it lies between stray quotes."""
    for column in batch.columns:
        if (characters := column.buffers()[2]) and any(
            map(characters.to_pybytes().__contains__, (b"\n", b"\r"))
        ):
            text = pl.Series(column)
            is_rows = text.str.contains(r"[\r\n]") & (
                text.str.count_matches(separator, literal=True) >= n_columns - 1
            )
            if is_rows.any():
                raise AgndbError(
                    f"{path} has a quote that is never closed on its line, and would swallow the row "
                    f"{text.filter(is_rows)[0].strip()[:60]!r}. Remove the quote."
                )


def _split_at_spaces(path: Path, lines: pl.Series, names: list[str], passed: Counter[str]) -> pl.DataFrame:
    is_comment, is_total = lines.str.contains(_COMMENT), lines.str.contains(rf"{_TOTAL}\s+[-+.\d]")
    passed.update({_COMMENTS: int(is_comment.sum()), _TOTALS: int(is_total.sum())})
    lines = lines.filter(lines.str.contains(r"\S") & ~is_comment & ~is_total)
    rows = lines.str.extract_all(SPACED_CELL)
    if (is_uneven := rows.list.len() != len(names)).any():
        raise _uneven(path, lines.filter(is_uneven)[0], len(rows.filter(is_uneven)[0]), len(names))
    return pl.DataFrame({name: rows.list.get(index).str.strip_chars('"') for index, name in enumerate(names)})


def _kind_of_remark(first_cell: str) -> str | None:
    if re.match(_COMMENT, first_cell):
        return _COMMENTS
    return _TOTALS if re.fullmatch(_TOTAL + r"\s*", first_cell) else None


def _only_rows(block: pl.DataFrame, passed: Counter[str]) -> pl.DataFrame:
    """Without blank lines, comments, and a spreadsheet's totals."""
    first = block.to_series(0)
    if not first.str.contains(rf"{_COMMENT}|^\s*$|{_TOTAL}\s*$").fill_null(True).any():
        return block
    is_comment, is_total = (
        first.str.contains(each).fill_null(False) for each in (_COMMENT, rf"{_TOTAL}\s*$")
    )
    passed.update({_COMMENTS: int(is_comment.sum()), _TOTALS: int(is_total.sum())})
    return block.filter(
        ~is_comment & ~is_total & pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False))
    )


def _uneven(path: Path, line: str, n_cells: int, n_columns: int) -> AgndbError:
    return AgndbError(
        f"{path} has {n_columns} columns, but the row {line[:60]!r} has {n_cells}. "
        "Is the file cut short, or does a cell need quotes?"
    )
