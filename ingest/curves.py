"""A filter curve's file, in the unit and convention that it states, as a response per photon in Å."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError

Curve = tuple[NDArray[np.float64], NDArray[np.float64]]

_NEGLIGIBLE_RESPONSE = 1e-5  # Of the peak, as in astro-sedpy.
_LYMAN_LIMIT_AA = 912.0
_LIGHT_AA_PER_S = 2.99792458e18
_REMEDY = "A filter curve has two columns: wavelength and response."
_TWO_NUMBERS = re.compile(
    r'^[ \t"]*([-+.\d][-+.\deE]*)[ \t,;|"]+([-+.\d][-+.\deE]*)(?![^\s,;|"])', re.MULTILINE
)
_DECIMAL_COMMA = re.compile(r"(?m)^[ \t]*[\d,]+[ \t;]+\d+,\d|^[ \t]*\d+,\d+[ \t;]+\d")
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
    from agndb.ingest.tables.table import first_bytes, open_stream, reading

    with reading(path):
        head = first_bytes(path).decode("utf-8-sig", "replace").lstrip()
        if head.startswith(("SIMPLE  =", "<", "# %ECSV", "PAR1")):
            rows, wavelength_label = _table_rows(path)
            remarks = "energy" if _SVO_ENERGY_COUNTER.search(head) else ""
            remarks = remarks or "\n".join(re.findall(r"(?m)^#.*", head) if head[0] == "#" else [])
        else:
            with open_stream(path) as stream:
                text = stream.read().decode("utf-8-sig").replace("\r", "\n")
            rows, remarks = _text_rows(path, text)
            wavelength_label = remarks
    rows[:, 0] = _in_angstroms(path, rows[:, 0], wavelength_label)
    if _is_per_energy(path, remarks):
        rows[:, 1] *= np.nanmedian(rows[:, 0]) / rows[:, 0]
    return trimmed(path, rows)


def read_sedpy_curve(path: Path) -> Curve:
    return trimmed(path, np.array(_TWO_NUMBERS.findall(path.read_text("utf-8", "replace")), float))


def trimmed(path: Path, rows: NDArray[np.float64]) -> Curve:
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


def _text_rows(path: Path, text: str) -> tuple[NDArray[np.float64], str]:
    """The lines that begin with two numbers, and all the others."""
    if _DECIMAL_COMMA.search(text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    lines = [(line, _TWO_NUMBERS.match(line.replace("−", "-"))) for line in text.splitlines() if line.strip()]
    indices = [index for index, (_, numbers) in enumerate(lines) if numbers]
    if not indices:
        raise AgndbError(f"{path} holds no filter curve. {_REMEDY}")
    for line, numbers in lines[indices[0] : indices[-1]]:
        if not numbers and re.match(r"[^#]*\d", line):
            raise AgndbError(f"{path} has the line {line[:60]!r} among its numbers. {_REMEDY}")
    rows = np.array([numbers.groups() for _, numbers in lines if numbers], float)
    return rows, "\n".join(line for line, numbers in lines if not numbers)


def _table_rows(path: Path) -> tuple[NDArray[np.float64], str]:
    """The columns of wavelength and response, and the former's unit or else its name."""
    import polars as pl

    from agndb.ingest.tables import cells, open_table

    table = open_table(path)
    if len(table.columns) < 2:
        raise AgndbError(f"{path} holds no filter curve. {_REMEDY}")
    axis = next((name for name in table.columns if re.match("(?i)wav|lam|freq", name)), table.columns[0])
    others = [name for name in table.columns if name != axis]
    response = next((name for name in others if re.match("(?i)resp|trans|thro|thru", name)), others[0])
    frame = pl.concat(table.batches([axis, response]))
    with cells.naming(str(path)):
        rows = np.column_stack([cells.numbers(column).to_numpy() for column in frame])
    if (unit := table.units.get(axis)) is None:
        return rows, axis
    from astropy import units

    parsed = units.Unit(unit, parse_strict="silent")
    if parsed.is_equivalent("Angstrom", units.spectral()):
        rows[:, 0] = parsed.to("Angstrom", rows[:, 0], units.spectral())
        return rows, ""
    if not _stated(unit, _ANGSTROMS_PER_UNIT):
        raise AgndbError(f"{path} gives {axis!r} in {unit}, which is no wavelength. {_REMEDY}")
    return rows, unit


def _in_angstroms(path: Path, values: NDArray[np.float64], label: str) -> NDArray[np.float64]:
    lengths, frequencies = _stated(label, _ANGSTROMS_PER_UNIT), _stated(label, _HERTZ_PER_UNIT)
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
