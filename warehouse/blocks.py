"""The blocks of a DuckDB file and their checksums. Only `repair` uses this, on its own copy of the file."""

from pathlib import Path

import numpy as np

HEADER_BYTES, BLOCK_BYTES = 3 * 4096, 256 * 1024
_CHECKSUM_BYTES, _CHECKSUM_START, _CHECKSUM_FACTOR = 8, 5381, 0xBF58476D1CE4E5B9
_BLOCK_SIZE_OFFSETS = 4096 + 40, 2 * 4096 + 40  # DuckDB keeps two headers, and writes them in turn.


def has_our_layout(path: Path) -> bool:
    """Whether it is a DuckDB file, with blocks of the size that agndb has always used."""
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
    sizes = {int.from_bytes(header[start : start + 8], "little") for start in _BLOCK_SIZE_OFFSETS}
    return header[8:12] == b"DUCK" and BLOCK_BYTES in sizes


def count(path: Path) -> int:
    return (path.stat().st_size - HEADER_BYTES) // BLOCK_BYTES


def failing(path: Path) -> set[int]:
    """The blocks whose contents do not match their checksums, whether they are in use or not."""
    with path.open("rb") as file:
        file.seek(HEADER_BYTES)
        blocks = (file.read(BLOCK_BYTES) for _ in range(count(path)))
        return {index for index, block in enumerate(blocks) if not block.startswith(_checksum(block))}


def accept(path: Path, index: int) -> None:
    """Give a block the checksum of what it holds now, so that DuckDB reads it."""
    with path.open("r+b") as file:
        file.seek(start := HEADER_BYTES + index * BLOCK_BYTES)
        checksum = _checksum(file.read(BLOCK_BYTES))
        file.seek(start)
        file.write(checksum)


def _checksum(block: bytes) -> bytes:
    words = np.frombuffer(block, "<u8", offset=_CHECKSUM_BYTES) * np.uint64(_CHECKSUM_FACTOR)
    return (_CHECKSUM_START ^ int(np.bitwise_xor.reduce(words))).to_bytes(_CHECKSUM_BYTES, "little")
