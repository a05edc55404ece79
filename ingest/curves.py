"""A filter curve's file, in the unit and convention that it states, as a response per photon in Å."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError

Curve = tuple[NDArray[np.float64], NDArray[np.float64]]

_NEGLIGIBLE_RESPONSE = 1e-5  # Of the peak, as in astro-sedpy.
_LYMAN_LIMIT_AA = 912.0
_CENTIMETRE_AA = 1e8
_LIGHT_AA_PER_S = 2.99792458e18
_REMEDY = "A filter curve has two columns: wavelength and response."
_TWO_NUMBERS = re.compile(r"^[ \t]*([-+.\d][-+.\deE]*)[ \t,;]+([-+.\d][-+.\deE]*)", re.MULTILINE)
_ANGSTROMS_PER_UNIT = {
    "angstroms?|å|aa": 1.0,
    "nm|nanomet(?:er|re)s?": 10.0,
    "[uµμ]m|microns?|micromet(?:er|re)s?": 1e4,
    "mm": 1e7,
}
_HERTZ_PER_UNIT = {"hz": 1.0, "ghz": 1e9, "thz": 1e12}
_SVO_ENERGY_COUNTER = re.compile(r'<PARAM(?=[^>]*name="DetectorType")[^>]*value="0"')


def read_curve(path: Path) -> Curve:
    """Text, ECSV, FITS or the SVO's VOTable. Unless the file says otherwise, it is in Å and per photon."""
    from agndb.ingest.tables.table import first_bytes, reading

    with reading(path):
        head = first_bytes(path).decode("utf-8-sig", "replace").lstrip()
    if head.startswith(("SIMPLE  =", "<", "PAR1")):
        remarks = "energy" if _SVO_ENERGY_COUNTER.search(head) else ""
    else:
        remarks = "\n".join(line for line in head.splitlines() if re.search(r"[^\W\d]{2}|[Åå]", line))
    rows = _rows_in_angstroms(path, remarks)
    if _is_per_energy(path, remarks):
        rows[:, 1] *= np.nanmedian(rows[:, 0]) / rows[:, 0]
    return _trimmed(path, rows)


def read_sedpy_curve(path: Path) -> Curve:
    return _trimmed(path, np.array(_TWO_NUMBERS.findall(path.read_text("utf-8", "replace")), float))


def _trimmed(path: Path, rows: NDArray[np.float64]) -> Curve:
    """In order of wavelength, without the curve's empty tails."""
    rows = rows[np.isfinite(rows).all(axis=1) & (rows[:, 1] >= 0)]
    wavelength_aa, first_rows = np.unique(rows[:, 0], return_index=True)
    transmission = rows[first_rows, 1]
    if len(transmission) < 2 or transmission.max() == 0:
        raise AgndbError(f"{path} holds no filter curve. {_REMEDY}")
    significant = np.flatnonzero(transmission > _NEGLIGIBLE_RESPONSE * transmission.max())
    kept = slice(max(significant[0] - 1, 0), significant[-1] + 2)
    if (bluest := wavelength_aa[significant[0]]) < _LYMAN_LIMIT_AA:
        raise AgndbError(
            f"{path} starts at {bluest:g}, which looks like nm or microns. "
            "State the unit on a first line, such as '# wavelength in nm'."
        )
    return wavelength_aa[kept], transmission[kept]


def _rows_in_angstroms(path: Path, remarks: str) -> NDArray[np.float64]:
    """The wavelength's unit is the column's own, or else one that its name or the file's remarks give."""
    import polars as pl

    from agndb.ingest.tables import cells, open_table

    table = open_table(path)
    if len(table.columns) < 2:
        raise AgndbError(f"{path} holds no filter curve. {_REMEDY}")
    axis = next((name for name in table.columns if re.match("(?i)wav|lam|freq", name)), table.columns[0])
    others = [name for name in table.columns if name != axis]
    response = next((name for name in others if re.match("(?i)resp|trans|thro|thru", name)), others[0])
    with cells.naming(str(path)):
        rows = np.column_stack([cells.numbers(each) for each in pl.concat(table.batches([axis, response]))])
    if np.isnan(rows[:, 0]).any():
        raise AgndbError(f"{path} has a row without a wavelength. {_REMEDY}")
    unit = table.units.get(axis)
    if unit is None or re.fullmatch("|".join(_ANGSTROMS_PER_UNIT), unit.lower()):
        rows[:, 0] = _in_angstroms(path, rows[:, 0], unit or f"{axis}\n{remarks}")
        return rows
    from astropy import units

    parsed = units.Unit(unit, parse_strict="silent")
    if not parsed.is_equivalent("Angstrom", units.spectral()):
        raise AgndbError(f"{path} gives {axis!r} in {unit}, which is no wavelength. {_REMEDY}")
    rows[:, 0] = parsed.to("Angstrom", rows[:, 0], units.spectral())
    return rows


def _in_angstroms(path: Path, values: NDArray[np.float64], label: str) -> NDArray[np.float64]:
    lengths, frequencies = _stated(label, _ANGSTROMS_PER_UNIT), _stated(label, _HERTZ_PER_UNIT)
    if len(lengths) > 1:
        lengths = [
            each for each in lengths if _LYMAN_LIMIT_AA < each * np.median(values) < _CENTIMETRE_AA
        ] or lengths
    if len(lengths) + len(frequencies) > 1:
        raise AgndbError(
            f"{path} names more than one unit of wavelength. Leave only that of its first column."
        )
    if frequencies:
        return _LIGHT_AA_PER_S / np.where(values > 0, values * frequencies[0], np.nan)
    return np.where(values > 0, values * (lengths[0] if lengths else 1), np.nan)


def _stated(text: str, scales: dict[str, float]) -> list[float]:
    """A unit after a number, as in `IRAS 12 um`, describes the filter and not the column."""
    text = re.sub(r"(?<![\w.])[\d.]+ ?[^\W\d]+", "", text.lower())
    return [scale for words, scale in scales.items() if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", text)]


def _is_per_energy(path: Path, remarks: str) -> bool:
    """CIGALE's files say `# energy` or `# photon` on a line of its own."""
    words = re.findall(r"(?im)^\W*(energy|photon)\W*$", remarks) or re.findall("(?i)energy|photon", remarks)
    kinds = {word.lower() for word in words}
    if len(kinds) > 1:
        raise AgndbError(
            f"Is the response in {path} per photon or per energy? Add a line '# photon' or '# energy'."
        )
    return kinds == {"energy"}
