"""A direct view of a FITS file's header-data units, for SDSS's fixed layouts.

General FITS libraries build an object for every card and column, which for these files, with their hundreds
of each, takes twenty times longer than all the rest of ingest.
"""

import functools
import gzip
import math
import mmap
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError

_BLOCK_BYTES = 2880
_CARD_BYTES = 80
_COLUMN_CARD = re.compile(rb"T(TYPE|FORM)(\d+) *= *'([^']*)'")
_SCALING_CARD = re.compile(rb"T(?:SCAL|ZERO)(\d+)")
_QUOTED = re.compile(r"'((?:[^']|'')*)'")
_COLUMN_TYPES = {"L": "S1", "B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}
_OPAQUE_BYTES = {"X": 1 / 8, "C": 8, "M": 16, "P": 8, "Q": 16}
_IMAGE_TYPES = {8: "u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}

Contents = bytes | mmap.mmap


@dataclass(frozen=True)
class Unit:
    header: bytes
    contents: Contents
    data_start: int

    def keyword(self, name: str) -> Any:
        """The card's number, text or truth, or None."""
        start = _find_card(self.header, f"{name:8}=".encode(), 0)
        return None if start < 0 else _value(self.header[start + 9 : start + _CARD_BYTES])

    @functools.cached_property
    def cards(self) -> dict[str, Any]:
        """Every keyword's value, with the comments together as COMMENT."""
        lines = [
            self.header[start : start + _CARD_BYTES] for start in range(0, len(self.header), _CARD_BYTES)
        ]
        pairs = [line.removeprefix(b"HIERARCH").partition(b"=") for line in lines]
        cards = {key.decode("latin-1").strip(): _value(value) for key, equals, value in pairs if equals}
        comments = b"\n".join(line[8:] for line in lines if line.startswith(b"COMMENT"))
        return cards | {"COMMENT": comments.decode("latin-1")}

    @property
    def column_names(self) -> list[str]:
        return [str(self.cards.get(f"TTYPE{number + 1}")) for number in range(self.keyword("TFIELDS") or 0)]

    @functools.cached_property
    def shape(self) -> list[int]:
        return [self.keyword(f"NAXIS{axis}") for axis in range(self.keyword("NAXIS"), 0, -1)]

    @functools.cached_property
    def columns(self) -> dict[str, tuple[int, np.dtype[Any], int]]:
        """Each column's number, type and offset in a row, by its name in upper case."""
        is_table = self.keyword("XTENSION") == "BINTABLE"
        return _column_layout(tuple(_COLUMN_CARD.findall(self.header))) if is_table else {}

    def column(self, name: str) -> NDArray[Any]:
        number, dtype, offset = self.columns[name]
        n_rows, row_bytes = self.shape
        stored = np.ndarray(n_rows, dtype, self.contents, self.data_start + offset, strides=(row_bytes,))
        if str(number).encode() not in self._scaled_columns:
            return stored
        return self._scaled(stored, f"TSCAL{number}", f"TZERO{number}")

    def first(self, name: str) -> Any:
        """The column's value in the first row as a Python number, text or list, or None."""
        if name not in self.columns or self.shape[0] == 0:
            return None
        value = self.column(name)[0].tolist()
        return value.decode("latin-1").strip() if isinstance(value, bytes) else value

    def image(self) -> NDArray[Any]:
        stored = np.ndarray(self.shape, _IMAGE_TYPES[self.keyword("BITPIX")], self.contents, self.data_start)
        return self._scaled(stored, "BSCALE", "BZERO")

    @functools.cached_property
    def _scaled_columns(self) -> set[bytes]:
        """Their numbers. One search of a long header is much faster than two for each column."""
        return set(_SCALING_CARD.findall(self.header))

    def _scaled(self, stored: NDArray[Any], scale_keyword: str, zero_keyword: str) -> NDArray[Any]:
        scale, zero = self.keyword(scale_keyword) or 1, self.keyword(zero_keyword) or 0
        return stored if (scale, zero) == (1, 0) else stored.astype(float) * scale + zero


def read_units(path: Path) -> list[Unit]:
    """Every unit of a file, gzipped or not. A file that is not FITS, or is cut short, is refused."""
    contents = _contents(path)
    if contents[:9] != b"SIMPLE  =":
        raise AgndbError("it is not a FITS file.")
    cut_short = AgndbError("it is cut short. Download it again.")
    units: list[Unit] = []
    start = 0
    while start == 0 or contents[start : start + 8] == b"XTENSION":
        if (end := _find_card(contents, b"END     ", start)) < 0:
            raise cut_short
        unit = Unit(contents[start:end], contents, _whole_blocks(end + _CARD_BYTES))
        shape = unit.shape
        heap_bytes = unit.keyword("PCOUNT") if units else 0
        n_values = (math.prod(shape) if shape else 0) + heap_bytes
        data_end = unit.data_start + abs(n_values * unit.keyword("BITPIX")) // 8
        if data_end > len(contents):
            raise cut_short
        units.append(unit)
        start = _whole_blocks(data_end)
    return units


def _value(field: bytes) -> Any:
    value = field.decode("latin-1").strip()
    if quoted := _QUOTED.match(value):
        return quoted[1].strip()
    value = value.partition("/")[0].strip()
    try:
        return int(value) if value.lstrip("+-").isdigit() else float(value.replace("D", "E"))
    except ValueError:
        return {"T": True, "F": False}.get(value)


def _contents(path: Path) -> Contents:
    with path.open("rb") as file:
        magic = file.read(2)
        if magic == b"\x1f\x8b":
            return gzip.decompress(magic + file.read())
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if magic else b""


def _find_card(contents: Contents, opening: bytes, start: int) -> int:
    found = contents.find(opening, start)
    while found > 0 and found % _CARD_BYTES:
        found = contents.find(opening, found + 1)
    return found


def _whole_blocks(n_bytes: int) -> int:
    return -(-n_bytes // _BLOCK_BYTES) * _BLOCK_BYTES


@functools.lru_cache(maxsize=256)
def _column_layout(
    cards: tuple[tuple[bytes, bytes, bytes], ...],
) -> dict[str, tuple[int, np.dtype[Any], int]]:
    values = {(kind, int(number)): text.decode("latin-1").strip().upper() for kind, number, text in cards}
    layout, offset = {}, 0
    for number in sorted(number for kind, number in values if kind == b"FORM"):
        [(repeat, code)] = re.findall(r"^(\d*)([A-Z])", values[b"FORM", number])
        count = int(repeat or 1)
        if code == "A":
            dtype: np.dtype[Any] = np.dtype(f"S{count}")
        elif code in _OPAQUE_BYTES:
            dtype = np.dtype(f"V{math.ceil(count * _OPAQUE_BYTES[code])}")
        else:
            dtype = np.dtype((_COLUMN_TYPES[code], () if count == 1 else (count,)))
        layout[values.get((b"TYPE", number), "")] = number, dtype, offset
        offset += dtype.itemsize
    return layout
