"""One band's columns, in any unit, as fluxes in µJy with a status."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.band_units import TakenUnit, error_power, error_ujy
from agndb.ingest.bands import Band, ab_minus_vega_mag, load_band
from agndb.ingest.columns import is_corrected
from agndb.ingest.conventions import NORTHERN_DEC_DEG
from agndb.ingest.extinction import band_extinction_per_ebv
from agndb.ingest.mapping import BandMapping, Measurement, TableMapping
from agndb.ingest.tables import Table, cells
from agndb.ingest.units import AB_ZERO_POINT_UJY
from agndb.ingest.values import is_about, measured, without

STATUSES = ("detected", "upper_limit", "no_error", "not_observed")
FLUX_ERROR_PER_MAG = 0.4 * math.log(10)
_MAGNITUDE_SENTINELS = (0, -1, -9, -9.9, -9.99, -9.999)
_NO_MAGNITUDE_FROM = 90  # 99, 99.99, 999 and so on.
_POSSIBLE_MAGNITUDES = (-2, 50)
_NO_MAGNITUDE_ERROR_FROM = 9.98  # 9.99, 9.999 and 99; as a measurement, such an error would say nothing.
_NO_FLUX_ERROR_FROM = 9e9  # 9.9e9 and 9.9e99 stand beside a flux of 0 where a band has no data.
_MAGGY_UJY = 10 ** (0.4 * AB_ZERO_POINT_UJY)


@dataclass(frozen=True)
class Reading:
    """One measurement's cells, in its own unit, null where they stand for nothing."""

    value: pl.Series
    error: pl.Series
    is_limit: pl.Series


@dataclass(frozen=True)
class BandReader:
    band: Band
    columns: BandMapping
    ujy_per_unit: dict[str, float | None]
    """For each column of values or errors; None for magnitudes."""
    unit: TakenUnit
    ab_offset_mag: float
    extinction_per_ebv: float | None
    """None for a band that is already dereddened."""
    nulls: Sequence[float]
    limit_sigma: float | None

    def read(self, batch: pl.DataFrame, measurement: Measurement) -> Reading:
        is_magnitude = self.ujy_per_unit[measurement.column] is None
        # A limit on the flux is written <0.5, and on the magnitude >25.
        column, sign = batch[measurement.column], ">" if is_magnitude else "<"
        is_limit = pl.repeat(False, batch.height, eager=True)
        if column.dtype == pl.String and column.str.contains(sign, literal=True).any():
            is_limit = column.str.contains(rf"^\s*{sign}").fill_null(False)
            column = column.str.replace(rf"^\s*{sign}", "")
        if measurement.limit:
            is_limit |= cells.flags(batch[measurement.limit], also_true=[sign]).fill_null(False)
        value = measured(column, self.nulls)
        error = (
            measured(batch[measurement.error], self.nulls) if measurement.error else value.clear(len(value))
        )
        convention = self.columns.convention
        if convention.missing_below is not None:
            value = without(value, (value < convention.missing_below) | (error < convention.missing_below))
        if not is_magnitude and (error < 0).any():
            value = without(value, (error < 0) & (value == error))  # Such as -100 and -100.
        if convention.negative_error_is_limit and not is_magnitude:
            is_limit |= (error < 0).fill_null(False)
            error = error.abs()
        error = without(error, error <= 0)
        if (power := error_power(measurement.error)) != 1:
            error = error**power
        if measurement.flag:
            value = without(value, cells.is_flagged(batch[measurement.flag], convention.bad_flag_pattern))
        if is_magnitude:
            is_code = (value.abs() >= _NO_MAGNITUDE_FROM) & ~_is_like_a_flux(value, error)
            value = measured(without(value, is_code), _MAGNITUDE_SENTINELS)
            error = without(error, error >= _NO_MAGNITUDE_ERROR_FROM)
        else:
            # 0 and 99 are fluxes like any other, as long as they have an error of their own.
            is_bare = error.is_null() | (is_about(value, 99) & is_about(error, 99))
            is_code = is_bare & ((value == 0) | (is_about(value, 99) & ~is_limit))
            value = without(
                value, is_code | (error >= _NO_FLUX_ERROR_FROM).fill_null(False) & (error >= value)
            )
        if convention.bare_limit_sigma:
            is_limit |= error.is_null()
        return Reading(value, error, is_limit)

    def rows(self, batch: pl.DataFrame, sources: pl.DataFrame) -> pl.DataFrame:
        """The band's rows of `photometry`, one for each of the batch and of its rows of `sources`."""
        fluxes, *alternatives = (
            self._fluxes(batch, measurement) for measurement in self.columns.measurements
        )
        for other in alternatives:
            is_better = fluxes["flux"].is_null() | (
                fluxes["error"].is_null() & other["error"].is_not_null() & other["flux"].is_not_null()
            )
            fluxes = pl.DataFrame(other[name].zip_with(is_better, fluxes[name]) for name in fluxes.columns)
        if (is_northern := self.columns.convention.is_northern) is not None:
            is_elsewhere = (sources["dec"] > NORTHERN_DEC_DEG).fill_null(False) != is_northern
            fluxes = fluxes.with_columns(without(fluxes["flux"], is_elsewhere))
        flux, error = pl.col("flux"), pl.col("error")
        status = (
            pl.when(flux.is_null()).then(_status("not_observed"))
            .when(error.is_null()).then(_status("no_error"))
            .when("is_limit").then(_status("upper_limit"))
            .otherwise(_status("detected"))
        )  # fmt: skip
        extinction = pl.lit(
            0.0 if self.extinction_per_ebv is None else sources["mw_ebv"] * self.extinction_per_ebv
        )
        gain = 10 ** (0.4 * extinction.fill_null(0))

        def shape(column: str | None) -> pl.Expr:
            values = pl.lit(measured(batch[column]) if column else None, dtype=pl.Float64)
            return pl.when(values.is_between(0, _POSSIBLE_MAGNITUDES[1], closed="none")).then(
                values - extinction.fill_null(0)
            )

        return fluxes.select(
            status=status,
            flux_ujy=flux * gain,
            flux_err_ujy=pl.when(flux.is_not_null()).then(error * gain),
            extinction_mag=extinction.cast(pl.Float32),
            psf_mag=shape(self.columns.psf_mag).cast(pl.Float32),
            cmodel_mag=shape(self.columns.cmodel_mag).cast(pl.Float32),
        )

    def _fluxes(self, batch: pl.DataFrame, measurement: Measurement) -> pl.DataFrame:
        reading = self.read(batch, measurement)
        scale = 10 ** (-0.4 * self.ab_offset_mag)
        if ujy := self.ujy_per_unit[measurement.column]:
            flux = reading.value * (ujy * scale)
            steepness = flux.abs()
        else:
            magnitude = without(reading.value, ~reading.value.is_between(*_POSSIBLE_MAGNITUDES))
            flux = steepness = 10 ** (-0.4 * (magnitude + self.ab_offset_mag - AB_ZERO_POINT_UJY))
            if self.unit.softening:
                # An asinh magnitude's flux is f - b^2 / f, where f is an ordinary magnitude's.
                bend = (self.unit.softening * _MAGGY_UJY * scale) ** 2 / flux
                flux, steepness = flux - bend, flux + bend
        error_ujy = self.ujy_per_unit.get(measurement.error or "")
        error = (
            reading.error * (error_ujy * scale)
            if error_ujy
            else reading.error * FLUX_ERROR_PER_MAG * steepness
        )
        is_limit = reading.is_limit & flux.is_not_null()
        if is_limit.any():
            error = self._limit_errors(batch, measurement, flux, error, is_limit).zip_with(is_limit, error)
        return pl.DataFrame({"flux": flux, "error": error, "is_limit": is_limit})

    def _limit_errors(
        self,
        batch: pl.DataFrame,
        measurement: Measurement,
        flux: pl.Series,
        error: pl.Series,
        is_limit: pl.Series,
    ) -> pl.Series:
        """One sigma: the limit over its sigma level where that is stated, and else the error beside it."""
        stated = measurement.limit_sigma
        level = measured(batch[stated]) if isinstance(stated, str) else flux.clear(len(flux))
        level = without(level, level <= 0)
        if default := (None if isinstance(stated, str) else stated) or self.limit_sigma:
            level = level.fill_null(default)
        if bare_level := self.columns.convention.bare_limit_sigma:
            level = level.set(error.is_null(), bare_level)
        sigma = (flux / level).fill_null(error)
        if self.columns.convention.negative_error_is_limit:
            sigma = error.fill_null(sigma)
        column = batch[measurement.column]
        cells.refuse_any(
            column, is_limit & sigma.is_null(), "is an upper limit of unknown sigma level. Give --limit-sigma"
        )
        cells.refuse_any(column, is_limit & (sigma <= 0), "is an upper limit that is not positive")
        return sigma


def _is_like_a_flux(value: pl.Series, error: pl.Series) -> pl.Series:
    """Bright fluxes must not pass for missing magnitudes, whose codes are near 99, 999 and so on."""
    digits = value.log10()
    return ((digits > 2) & ((digits - digits.round()).abs() > 0.04) & (error < value / 2)).fill_null(False)


def _status(name: str) -> pl.Expr:
    """As a code, which is cheaper than text to choose, count and hand to DuckDB."""
    return pl.lit(name, dtype=pl.Enum(STATUSES))


def band_reader(
    name: str, columns: BandMapping, units: Mapping[str, TakenUnit], table: Table, mapping: TableMapping
) -> BandReader:
    """`units` has the unit of each column of values."""
    band = load_band(name, columns.filter)
    taken = [units[each.column] for each in columns.measurements]
    ujy_per_unit = {}
    for each, unit in zip(columns.measurements, taken, strict=True):
        ujy_per_unit[each.column] = unit.unit.ujy
        if each.error:
            ujy_per_unit[each.error] = error_ujy(each, unit, table)
    if len({each.unit.system == "Vega" for each in taken}) > 1:
        raise AgndbError(f"The columns of {name} in {table.origin} mix AB and Vega magnitudes.")
    if (offset := columns.ab_offset) is None:
        offset = ab_minus_vega_mag(band) if taken[0].unit.system == "Vega" else taken[0].ab_offset_mag
    elif any(ujy_per_unit.values()):
        raise AgndbError(f"The mapping gives {name} an ab_offset, but its values are fluxes.")
    extinction = band_extinction_per_ebv(band.wavelength_aa, band.transmission)
    return BandReader(
        band,
        columns,
        ujy_per_unit,
        taken[0],
        offset,
        extinction if is_corrected(columns, mapping) else None,
        mapping.nulls,
        mapping.limit_sigma,
    )
