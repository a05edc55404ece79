"""Catching a unit or magnitude system that was taken wrongly, by the values and by the colours."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from agndb.ingest.band_columns import is_our_name
from agndb.ingest.band_units import BY_DEFAULT
from agndb.ingest.bands import known_band, published_vega_offset_mag
from agndb.ingest.colours import Colours
from agndb.ingest.photometry import FLUX_ERROR_PER_MAG, BandReader, Reading
from agndb.ingest.questions import Question, few
from agndb.ingest.tables import Table
from agndb.ingest.tables.cells import CellError
from agndb.ingest.units import AB_ZERO_POINT_UJY, BandUnit
from agndb.ingest.values import share

SOURCES_JUDGED = 2000
_USUAL_MAGNITUDES = (5, 35)
_MAX_SHARE_UNUSUAL = 0.1
_MAX_MEDIAN_ERROR_MAG = 1.5
_USUAL_FLUXES_UJY = (1e-4, 1e9)  # AB 33.9 to 1.4.
# Real fluxes spread over decades, and those in so narrow a range would seldom be so precise.
_LIKE_MAGNITUDES = (10, 32)
_LIKE_MAGNITUDES_SIGNAL_TO_NOISE = 40
_FEWEST_TO_JUDGE = 5
_OVERRIDE = "If the unit is right, add --trust-units."
_LEAST_SIGNAL_TO_NOISE = 1  # A cut any higher would hide fluxes taken for magnitudes with large errors.
_MOST_EXTINCTION_MAG = 1  # In the Galactic plane, the correction distorts the colours of foreground stars.
_BROAD_BAND = 0.06
_OFTEN_VEGA_AA = (8500, 3e5)
_ALWAYS_AB = ("wfc3", "jwst", "roman", "euclid", "spherex")
_UNIT_STEP = 1000
_EVIDENCE_FOR_A_FLUX_UNIT = 2
_EVIDENCE_AGAINST_A_SURVEY = 1.5


@dataclass(frozen=True)
class Doubt:
    question: Question
    units: dict[str, BandUnit]
    """The likelier unit of each band in doubt."""


def check_units(readers: Sequence[BandReader], batch: pl.DataFrame) -> None:
    fluxes: dict[str, Reading] = {}
    for reader in readers:
        for measurement in reader.columns.measurements:
            reading = reader.read(batch, measurement)
            if ujy := reader.ujy_per_unit[measurement.column]:
                _check_fluxes(measurement.column, reading.value.abs() * ujy)
                fluxes[measurement.column] = reading
            else:
                _check_magnitudes(
                    measurement.column, reading, abs(_shift_to_other_system(reader) or reader.ab_offset_mag)
                )
    if fluxes:
        is_guessed = all(
            each.columns.convention.is_program and each.unit.is_by_convention for each in readers
        )
        _check_unlike_magnitudes(fluxes, is_guessed=is_guessed)


def colours_of(readers: Sequence[BandReader], rows: Sequence[pl.DataFrame], z: pl.Series) -> Colours:
    """`rows` has each band's rows of `photometry`, for the same sources."""
    flux, error = (np.column_stack([each[name] for each in rows]) for name in ("flux_ujy", "flux_err_ujy"))
    is_judged = (pl.col("status") == "detected") & (
        pl.col("extinction_mag").fill_null(0) < _MOST_EXTINCTION_MAG
    )
    is_detected = np.column_stack([each.select(is_judged).to_series() for each in rows])
    is_broad = np.array([reader.band.relative_width > _BROAD_BAND for reader in readers])
    flux = np.where(is_detected & is_broad & (flux > _LEAST_SIGNAL_TO_NOISE * error), flux, np.nan)
    return Colours(
        AB_ZERO_POINT_UJY - 2.5 * np.log10(flux),
        error / flux / FLUX_ERROR_PER_MAG,
        z.cast(pl.Float64).to_numpy(),
        np.array([reader.band.mean_wavelength_aa / 1e4 for reader in readers]),
        [_survey_of(reader) for reader in readers],
    )


def doubt_about(readers: Sequence[BandReader], colours: Colours, table: Table) -> Doubt | None:
    """What the colours have to say against the units that were only assumed."""
    return (
        _doubt_about_systems(readers, colours, table)
        or _doubt_about_flux_units(readers, colours, table.origin)
        or _doubt_about_any_unit(readers, colours, table.origin)
    )


def _doubt_about_systems(readers: Sequence[BandReader], colours: Colours, table: Table) -> Doubt | None:
    shifts = np.array([_shift_to_other_system(reader) for reader in readers])
    chosen, evidence = _best_shifted(readers, colours, [shifts])
    is_against_a_survey = all(
        each.unit.is_by_convention for each, shift in zip(readers, chosen, strict=True) if shift
    )
    if evidence > (_EVIDENCE_AGAINST_A_SURVEY if is_against_a_survey else 1):
        reason = "The table's colours say that"
    else:
        # A name such as W1 or J_2mass is as often Vega as AB, so here the colours must speak for AB.
        # So must they if the file speaks of Vega, and no band is taken so.
        speaks_of_vega = re.search(r"(?i)\bvega", table.remarks) and not any(
            each.ab_offset_mag > 0.1 for each in readers
        )
        shifts *= [
            each.unit.reason == BY_DEFAULT and bool(speaks_of_vega or _is_nicknamed(each)) for each in readers
        ]
        chosen, evidence = _best_shifted(readers, colours, [shifts])
        if not shifts.any() or evidence < -1:
            return None
        chosen = chosen if evidence > 0 else shifts
        reason = (
            f"{'The file speaks of Vega, and its' if speaks_of_vega else 'The'} colours cannot tell. Perhaps"
        )
    units = {
        reader.band.name: BandUnit(reader.unit.unit.ujy, "Vega" if shift > 0 else "AB")
        for reader, shift in zip(readers, chosen, strict=True)
        if shift
    }
    return _doubt(readers, units, table.origin, reason)


def _doubt_about_flux_units(readers: Sequence[BandReader], colours: Colours, origin: str) -> Doubt | None:
    step_mag = 2.5 * np.log10(_UNIT_STEP)
    shifts = np.array([step_mag * bool(each.unit.is_assumed and each.unit.unit.ujy) for each in readers])
    chosen, evidence = _best_shifted(readers, colours, [shifts, -shifts], by_band=False)
    if evidence <= _EVIDENCE_FOR_A_FLUX_UNIT:
        return None
    units = {
        reader.band.name: BandUnit((reader.unit.unit.ujy or 1) * 10 ** (-0.4 * shift))
        for reader, shift in zip(readers, chosen, strict=True)
        if shift
    }
    return _doubt(readers, units, origin, "The table's colours jump a thousandfold between surveys. Perhaps")


def _doubt_about_any_unit(readers: Sequence[BandReader], colours: Colours, origin: str) -> Doubt | None:
    if not any(reader.unit.is_assumed for reader in readers) or not (found := colours.bluer_than_stars()):
        return None
    blue, red = readers[found[0]], readers[found[1]]
    if not blue.unit.is_assumed and not red.unit.is_assumed:
        return None
    taken = " and ".join(dict.fromkeys(each.unit.unit.name for each in (blue, red)))
    are_magnitudes = blue.unit.reason == red.unit.reason == BY_DEFAULT
    remedy = "If these are fluxes, give --unit, such as --unit uJy." if are_magnitudes else "Check --unit."
    text = (
        f"{origin}: taken as {taken}, {blue.band.name} - {red.band.name} is {found[2]:.1f} mag, "
        f"far bluer than any star. {remedy} {_OVERRIDE}"
    )
    in_doubt = [each for each in readers if each.unit.reason == BY_DEFAULT] if are_magnitudes else [blue, red]
    units = {each.band.name: BandUnit(1.0) for each in in_doubt if are_magnitudes}
    return Doubt(Question(text, [each.columns.measurements[0].column for each in in_doubt]), units)


def _best_shifted(
    readers: Sequence[BandReader], colours: Colours, options: Sequence[np.ndarray], *, by_band: bool = True
) -> tuple[np.ndarray, float]:
    """The best of shifting whole surveys, or single bands, by one of the options; and its evidence."""
    surveys = np.array([_survey_of(reader) for reader in readers])
    masks = [surveys == survey for survey in dict.fromkeys(surveys)]
    if by_band:
        # W3 and W4 are often AllWISE's where W1 and W2 are a newer catalogue's.
        is_long = np.array([reader.band.name in ("wise_w3", "wise_w4") for reader in readers])
        masks += [is_long, (surveys == "wise") & ~is_long]
    every = (tuple(option * mask) for mask in masks for option in options)
    candidates = [np.array(each) for each in dict.fromkeys(every) if any(each)]
    if not candidates or (len(set(surveys)) == 1 and not by_band):
        return np.zeros(len(readers)), 0.0
    chosen, evidence = colours.best_shifts(candidates)
    return sum((candidates[index] for index in chosen), np.zeros(len(readers))), evidence


def _shift_to_other_system(reader: BandReader) -> float:
    """What turns the band's magnitudes from AB to Vega or back; 0 where that is not in doubt."""
    taken, band = reader.unit, reader.band
    if not taken.is_assumed or reader.columns.ab_offset is not None:
        return 0.0
    if taken.unit.system == "Vega":
        return -reader.ab_offset_mag
    if taken.unit.ujy or not _OFTEN_VEGA_AA[0] < band.mean_wavelength_aa < _OFTEN_VEGA_AA[1]:
        return 0.0
    published = published_vega_offset_mag(band.origin) or published_vega_offset_mag(band.name)
    # Of the other near-infrared filters, Hubble's, Webb's, Roman's and Euclid's are hardly ever in Vega.
    is_always_ab = band.origin.startswith(_ALWAYS_AB) or band.mean_wavelength_aa < 1.1e4
    return published or (0.0 if is_always_ab else _rough_vega_offset_mag(band.mean_wavelength_aa))


def _rough_vega_offset_mag(wavelength_aa: float) -> float:
    return float(
        np.interp(np.log10(wavelength_aa), np.log10([1.03e4, 1.25e4, 2.15e4, 2.3e5]), [0.6, 0.92, 1.83, 6.7])
    )


def _is_nicknamed(reader: BandReader) -> bool:
    return reader.columns.is_recognised and not is_our_name(reader.columns.measurements[0].column)


def _survey_of(reader: BandReader) -> str:
    return (known_band(reader.band.origin) or reader.band.name).partition("_")[0]


def _doubt(readers: Sequence[BandReader], units: dict[str, BandUnit], origin: str, reason: str) -> Doubt:
    in_doubt = [reader for reader in readers if reader.band.name in units]
    by_unit: dict[str, list[str]] = {}
    for name, unit in units.items():
        by_unit.setdefault(unit.name, []).append(name)
    claims = " and ".join(
        f"{few(names)} {'are' if len(names) > 1 else 'is'} in {unit}" for unit, names in by_unit.items()
    )
    taken = " or ".join(dict.fromkeys(reader.unit.unit.name for reader in in_doubt))
    settled = {reader.band.name.partition("_")[0] for reader in readers if reader.band.name not in units}
    keys = {name: name if (survey := name.partition("_")[0]) in settled else survey for name in units}
    options = " ".join(
        dict.fromkeys("--unit " + shlex.quote(f"{keys[name]}={unit.name}") for name, unit in units.items())
    )
    text = (
        f"{origin}: {reason[0].lower()}{reason[1:]} {claims}, not {taken}. If so, say {options}. "
        f"If not, say {taken} in the same way."
    )
    return Doubt(Question(text, [reader.columns.measurements[0].column for reader in in_doubt]), units)


def _check_magnitudes(column: str, reading: Reading, vega_offset_mag: float) -> None:
    is_unusual = ~reading.value.is_between(_USUAL_MAGNITUDES[0] - vega_offset_mag, _USUAL_MAGNITUDES[1])
    error = _median(reading.error.filter(reading.value.is_not_null()))
    if share(is_unusual) > _MAX_SHARE_UNUSUAL:
        evidence = f"values such as {reading.value.filter(is_unusual)[0]:g}"
    elif error is not None and error > _MAX_MEDIAN_ERROR_MAG:
        evidence = f"errors of about {error:g}"
    else:
        return
    raise CellError(
        f"column {column!r} is taken as magnitudes, but has {evidence}. For fluxes give --unit, such as "
        f"--unit uJy; for a code that means none, give nulls with --map. {_OVERRIDE}"
    )


def _check_fluxes(column: str, size_ujy: pl.Series) -> None:
    typical = _median(size_ujy.filter(size_ujy > 0))
    if typical is not None and not _USUAL_FLUXES_UJY[0] <= typical <= _USUAL_FLUXES_UJY[1]:
        raise CellError(
            f"column {column!r} would have fluxes of about {typical:.2g} uJy. Check --unit. {_OVERRIDE}"
        )


def _check_unlike_magnitudes(fluxes: dict[str, Reading], *, is_guessed: bool) -> None:
    """`is_guessed`: only the columns' names say that they are fluxes, so less evidence will do."""
    values = pl.concat([reading.value for reading in fluxes.values()])
    signal_to_noise = _median(values / pl.concat([reading.error for reading in fluxes.values()]))
    is_precise = signal_to_noise is None or signal_to_noise > _LIKE_MAGNITUDES_SIGNAL_TO_NOISE
    if share(values.is_between(*_LIKE_MAGNITUDES)) > 0.95 and (
        is_guessed or (is_precise and values.count() >= _FEWEST_TO_JUDGE)
    ):
        raise CellError(
            f"column {next(iter(fluxes))!r} is taken as fluxes, but its values, about {_median(values):.3g}, "
            f"look like magnitudes. Give --unit AB or --unit Vega. {_OVERRIDE}"
        )


def _median(values: pl.Series) -> float | None:
    median = values.median()
    return median if isinstance(median, float) else None
