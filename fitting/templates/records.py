"""agndb's own template files: a FITS table of one row, with an array in each column."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import fitsio
import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats

Record = TypeVar("Record", bound=Any)


def write_arrays(path: Path, arrays: Mapping[str, Floats], origin: str) -> None:
    """Spectra are kept in single precision. `origin` says how they were made."""
    row = np.zeros(1, [(name, "f8" if each.ndim == 1 else "f4", each.shape) for name, each in arrays.items()])
    for name, each in arrays.items():
        row[name] = each
    with fitsio.FITS("mem://", "rw") as file:  # Given the path, fitsio would replace the file, not fill it.
        file.write(row, header={"ORIGIN": origin.encode("ascii", "replace").decode()})
        path.write_bytes(file.read_raw())


def read_record(path: Path, kind: type[Record]) -> Record:
    """A dataclass of arrays, each from the column of its name. The first holds the wavelengths."""
    names = [field.name for field in fields(kind)]
    try:
        row = fitsio.read(str(path), ext=1, lower=True)[0]
        arrays = [np.array(row[name], float, ndmin=1) for name in names]
    except (OSError, IndexError, TypeError, ValueError) as error:
        raise AgndbError(f"{path} is not a FITS table of one row with columns {', '.join(names)}.") from error
    if not (all(np.isfinite(each).all() for each in arrays) and (np.diff(arrays[0]) > 0).all()):
        raise AgndbError(f"The values in {path} must be finite, and its wavelengths must increase.")
    return kind(*arrays)


def read_origin(path: Path) -> str:
    return str(fitsio.read_header(str(path), ext=1).get("ORIGIN", ""))
