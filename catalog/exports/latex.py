"""A journal's table in LaTeX. It needs no package, and is read with `\\input`."""

import itertools
import re
import unicodedata
from pathlib import Path

import polars as pl

from agndb.exports.described import LOGARITHM, DescribedTable
from agndb.exports.measurements import CellColumns, Printer, grouped
from agndb.exports.text import CONTROLS, changed, write_rows

MISSING = r"\ldots"
_ESCAPES = {
    **dict.fromkeys(CONTROLS, " "),
    **{each: f"\\{each}" for each in "&%$#_{}"},
    **{each: f"{{{each}}}" for each in "[*`"},  # These would join the line break or the mark before them.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "--": "-{}-{}",
}
_SIGNS = {
    **{"−": "$-$", "☉": r"$_\odot$", "⊙": r"$_\odot$", "≥": r"$\geq$", "≤": r"$\leq$", "≈": r"$\approx$"},
    **{"′": "$'$", "″": "$''$", "–": "--", "—": "---", "’": "'", "“": "``", "”": "''"},
}
_SPECIAL = re.compile("|".join(map(re.escape, _ESCAPES)) + r"|[^ -~¡-ÿ]|[µÐÞðþ«»]")
_CAPITALS_IN_TEX = ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega")
_UNIT_SPELLINGS = {
    r"\b1e([-+]?\d+)": r"$10^{\1}$",
    r"(?<=[A-Za-z])(-?\d)\b": r"$^{\1}$",
    r"\bsolMass\b": r"$M_\\odot$",
    r"\bsolLum\b": r"$L_\\odot$",
    r"\bAngstrom\b": r"\\AA{}",
    r"\bu(?=Jy|m\b)": r"$\\mu$",
}
_SYMBOLS = {
    "source_id": "Source",
    "spectrum_id": "Spectrum",
    "ra": "R.A.",
    "dec": "Decl.",
    "z": "$z$",
    "chi2": r"$\chi^2$",
    "chi2_reduced": r"$\chi^2_\nu$",
    "ebv": "$E(B-V)$",
    "agn_probability": r"$P_\mathrm{AGN}$",
    "agn_fraction_ir": r"$f_\mathrm{AGN,IR}$",
    "host_fraction": r"$F_\mathrm{H}$",
    "log_mass": r"$\log M_\star$",
    "log_mass_host": r"$\log M_\star$",
    "log_mass_bh": r"$\log M_\mathrm{BH}$",
    "log_sfr": r"$\log \mathrm{SFR}$",
    "log_l": r"$\log L$",
    "log_l_bol": r"$\log L_\mathrm{bol}$",
    "log_l_ir": r"$\log L_\mathrm{IR}$",
    "log_l6um": r"$\log L_{6\,\mu\mathrm{m}}$",
    "log_l1350": r"$\log L_{1350}$",
    "log_l3000": r"$\log L_{3000}$",
    "log_l5100": r"$\log L_{5100}$",
    "log_eddington_ratio": r"$\log \lambda_\mathrm{Edd}$",
    "fwhm_km_s": "FWHM",
    "fwhm_halpha_km_s": r"FWHM(H$\alpha$)",
    "fwhm_hbeta_km_s": r"FWHM(H$\beta$)",
    "fwhm_mgii_km_s": r"FWHM(Mg\,\textsc{ii})",
    "fwhm_civ_km_s": r"FWHM(C\,\textsc{iv})",
    "equivalent_width_aa": "EW",
    "sigma_km_s": r"$\sigma_\star$",
    "dn4000": r"$D_\mathrm{n}4000$",
    "flags": "Flags",
}


def write_latex(table: DescribedTable, path: Path) -> None:
    frames = table.frames()
    empty = next(frames)
    sample = next(frames, empty)
    measurements = grouped(table.columns, empty.schema)
    kinds = [empty.schema[each.main.name] for each in measurements]
    printers = {
        each: Printer(each, sample)
        for each, kind in zip(measurements, kinds, strict=True)
        if kind.is_float() or each != CellColumns(each.name, each.value)
    }
    opening = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_escaped(table.description or table.name)}}}",
        r"\renewcommand{\arraystretch}{1.25}",
        rf"\begin{{tabular}}{{{''.join('r' if kind.is_numeric() else 'l' for kind in kinds)}}}",
        r"\hline",
        " & ".join(map(_heading, measurements)) + r" \\",
        r"\hline",
    ]
    notes = [*filter(None, map(_note, measurements))]
    if any(each.p16 for each in measurements):
        notes.append("Unequal errors reach from the median to the 16th and 84th percentiles.")
    closing = [
        r"\hline",
        r"\end{tabular}",
        r"\par\smallskip\raggedright\footnotesize",
        *notes,
        r"\end{table*}",
    ]
    with path.open("wb") as file:
        file.writelines(f"{line}\n".encode() for line in opening)
        for frame in itertools.chain([sample], frames):
            cells = [
                printers[each].cells(frame) if each in printers else _words(frame[each.main.name])
                for each in measurements
            ]
            write_rows(file, pl.DataFrame(cells), "", " & ", r" \\", MISSING)
        file.writelines(f"{line}\n".encode() for line in closing)


def _words(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Boolean:
        return values.replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
    if values.dtype.is_numeric():
        text = values.cast(pl.String)
        return text.str.replace("-", "$-$", literal=True) if (values < 0).any() else text
    is_special = values.str.contains(r"[^A-Za-z0-9 .,:+-]|--").any()
    return changed(values, _escaped) if is_special else values


def _label(measurement: CellColumns) -> str:
    return _SYMBOLS.get(measurement.name.removesuffix("_p50")) or _escaped(measurement.name)


def _heading(measurement: CellColumns) -> str:
    if not (unit := measurement.main.unit):
        return _label(measurement)
    if logarithm := LOGARITHM.fullmatch(unit):
        unit = logarithm[1] if measurement.name.startswith("log") else f"log {logarithm[1]}"
    unit = _escaped(unit)
    for spelling, tex in _UNIT_SPELLINGS.items():
        unit = re.sub(spelling, tex, unit)
    return f"{_label(measurement)} [{unit}]"


def _note(measurement: CellColumns) -> str | None:
    value, limit = measurement.value, measurement.limit
    sentences = [_escaped(value.description.removesuffix(": median"))] if value else []
    if measurement.err:
        sentences.append("Errors are one sigma" if "sigma" in measurement.err.description else "")
    if limit and limit.description:
        sentences.append("$<$ marks: " * bool(value) + _escaped(limit.description))
    text = " ".join(f"{each.rstrip('.')}." for each in sentences if each)
    return rf"\textit{{{_label(measurement)}}}: {text}" if text else None


def _escaped(text: str) -> str:
    """pdfLaTeX knows the letters of Western Europe, and stops at most other characters."""
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0]) or _sign(found[0]), text)


def _sign(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    plain = unicodedata.normalize("NFKC", character)[0]
    name = unicodedata.name(plain, "").replace("LAMDA", "LAMBDA").split()
    if name[:3] == ["GREEK", "SMALL", "LETTER"] and len(name) == 4 and name[3] != "OMICRON":
        return rf"$\{name[3].lower()}$"
    if name[:3] == ["GREEK", "CAPITAL", "LETTER"] and name[3].title() in _CAPITALS_IN_TEX:
        return rf"$\{name[3].title()}$"
    return rf"\textless{{}}U+{ord(character):04X}\textgreater{{}}"
