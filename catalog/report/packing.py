"""Data for the browser, which `assets/data.js` unpacks. A page on disk may load scripts, but not fetch."""

import base64
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import ArrayLike

FLUX_BITS = 9
"""Of the mantissa: a drawn flux is within 0.1% of the true one."""
WAVELENGTH_BITS = 17
"""A drawn wavelength is within 1.2 km/s of the true one."""
_FLOAT32_BITS = 23

Packed = dict[str, Any]


def write_script(path: Path, data: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"receive({json.dumps(data, separators=(',', ':'), allow_nan=False)});\n", "ascii")


def packed(values: ArrayLike, bits: int = FLUX_BITS) -> Packed:
    """A curve in about a byte a point: the steps between its rounded floats, deflated plane by plane."""
    dropped = _FLOAT32_BITS - bits
    words = np.asarray(values, np.float32).view(np.uint32)
    steps = (words + np.uint32(1 << (dropped - 1))) >> np.uint32(dropped)
    steps[1:] -= steps[:-1]
    # Small steps of either sign become small numbers, so that the upper planes are nearly all zeros.
    signed = steps.view(np.int32)
    planes = ((signed << 1) ^ (signed >> 31)).astype("<i4").view(np.uint8).reshape(-1, 4).T
    deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
    deflated = deflater.compress(planes.tobytes()) + deflater.flush()
    return {"dropped": dropped, "deflated": base64.b64encode(deflated).decode()}


def for_json(rows: pl.DataFrame) -> pl.DataFrame:
    """The same values in types that JavaScript holds exactly."""
    is_wide = cs.by_dtype(pl.UInt64, pl.Int128) | cs.temporal() | cs.enum() | cs.categorical()
    rows = rows.with_columns(
        is_wide.cast(pl.String),
        # By way of text, a single-precision 0.1 stays 0.1.
        (cs.by_dtype(pl.Float32) | cs.decimal()).cast(pl.String).cast(pl.Float64),
    )
    return rows.with_columns(pl.when(cs.float().is_finite()).then(cs.float()))
