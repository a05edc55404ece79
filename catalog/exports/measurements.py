"""Columns as a journal prints them: each value with its errors or its limit, rounded to suit."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from agndb.exports.described import LOGARITHM, Column

_ROLE = re.compile(r"_(p16|p50|p84|err|is_limit|limit)(?=_|$)")
_FIXED_RANGE = (1e-3, 1e6)
_MOST_DECIMALS = 15
_DECIMALS_BY_NAME = {
    r"(^|_)(ra|dec)(_deg)?$": 5,
    r"(^|_)z(_refined|_best|_p\d+)?$|redshift": 4,
    r"probability|fraction|^p_(any|i)$": 3,
}


@dataclass(frozen=True)
class CellColumns:
    """The columns that share one cell. Any of them may be absent, but not both `value` and `limit`."""

    name: str
    value: Column | None = None
    err: Column | None = None
    p16: Column | None = None
    p84: Column | None = None
    limit: Column | None = None
    is_limit: Column | None = None

    @property
    def main(self) -> Column:
        return next(filter(None, (self.value, self.limit)))


def grouped(columns: list[Column], schema: pl.Schema) -> list[CellColumns]:
    """Columns go together by name: `fwhm_err_km_s` is the error of `fwhm_km_s`."""
    parts: dict[str, dict[str, Column]] = {}
    for column in columns:
        role = _ROLE.search(column.name.lower())
        kind = schema[column.name]
        if kind == pl.Boolean if role and role[1] == "is_limit" else kind.is_numeric():
            name = _ROLE.sub("", column.name.lower(), count=1)
            parts.setdefault(name, {})[role[1] if role else "value"] = column
    for name, found in parts.items():
        flagged = next((parts[each] for each in (f"{name}_flux", f"log_{name}") if each in parts), None)
        if "is_limit" in found and flagged is not None:
            flagged["is_limit"] = found.pop("is_limit")
    measurement_of: dict[str, CellColumns] = {}
    for name, found in parts.items():
        if "p50" in found:
            found["value"] = found.pop("p50")
        if {"value", "p16", "p84"} <= found.keys():
            found.pop("err", None)
        else:
            found = {role: each for role, each in found.items() if role not in ("p16", "p84")}
        if "value" not in found:
            found = {role: each for role, each in found.items() if role == "limit"}
        measurement = CellColumns(name, **found)
        if len(found) > 1 or "limit" in found:
            measurement_of |= {column.name: measurement for column in found.values()}
    alone = {column.name: CellColumns(column.name, column) for column in columns}
    return list(dict.fromkeys((alone | measurement_of).values()))


class Printer:
    """Prints a numeric measurement's cells in LaTeX. Where there is no error, `sample` sets the decimals."""

    def __init__(self, measurement: CellColumns, sample: pl.DataFrame) -> None:
        self._measurement = measurement
        values = pl.concat(
            _finite(sample[each.name]) for each in (measurement.value, measurement.limit) if each
        )
        self._decimals, self._is_absolute = _usual_decimals(measurement.main, values.drop_nulls())

    def cells(self, rows: pl.DataFrame) -> pl.Series:
        """Null where there is neither a value nor a limit."""
        of = self._measurement
        value, err, p16, p84, limit = (
            _finite(rows[each.name]) if each else None
            for each in (of.value, of.err, of.p16, of.p84, of.limit)
        )
        options: list[pl.Series | pl.Expr] = []
        if value is not None:
            if of.is_limit:
                options.append(pl.when(rows[of.is_limit.name]).then(self._as_limits(value)))
            if p16 is not None and p84 is not None:
                options.append(_with_errors(value, value - p16, p84 - value))
            if err is not None:
                options.append(_with_errors(value, err, None))
            options.append(self._rounded(value))
        if limit is not None:
            options.append(self._as_limits(limit))
        return pl.select(pl.coalesce(options).alias(of.main.name)).to_series()

    def _as_limits(self, values: pl.Series) -> pl.Series:
        return "$<" + self._rounded(values).str.strip_chars("$") + "$"

    def _rounded(self, values: pl.Series) -> pl.Series:
        size = values.abs()
        is_fixed = size < _FIXED_RANGE[1]
        if not self._is_absolute:  # Small values must keep two figures.
            is_fixed &= (size >= 10.0 ** (1 - self._decimals)) | (size == 0)
        text = _fixed(values, self._decimals)
        if len(others := (~is_fixed).arg_true()):
            text = text.scatter(others, _to_three_figures(values[others]))
        elif not (values < 0).any():
            return text
        is_math = text.str.contains_any(["-", "^"])
        return pl.select(pl.when(is_math).then("$" + text + "$").otherwise(text)).to_series()


def _finite(values: pl.Series) -> pl.Series:
    values = values.cast(pl.Float64)
    is_finite = values.is_finite()
    return values if is_finite.all() else values.set(~is_finite.fill_null(True), None)


def _usual_decimals(column: Column, values: pl.Series) -> tuple[int, bool]:
    """The decimals, and whether they hold however small a value is."""
    sizes = values.abs().filter(values != 0).to_numpy()
    if not len(sizes):
        return 0, True
    # Numbers that are round already, as after round() in a query, stay as they are.
    for decimals in range(7):
        is_round = np.isclose(sizes, sizes.round(decimals), rtol=1e-14, atol=0).all()
        is_single = (
            sizes.max() < 10.0 ** (5 - decimals) and (sizes == sizes.round(decimals).astype("f4")).all()
        )
        if is_round or is_single:
            return decimals, True
    for pattern, decimals in _DECIMALS_BY_NAME.items():
        if re.search(pattern, column.name.lower()):
            return decimals, True
    unit = column.unit or ""
    if unit in ("dex", "mag") or LOGARITHM.fullmatch(unit) or column.name.lower().startswith("log"):
        return 2, True
    return int(np.clip(2 - np.floor(np.log10(np.median(sizes))), 0, 4)), False


def _with_errors(value: pl.Series, below: pl.Series, above: pl.Series | None) -> pl.Series:
    """The smaller error keeps two figures if it starts with 1 or 2, and else one. Null without an error."""
    errors = pl.DataFrame({"below": below, "above": below if above is None else above})
    larger, smaller = errors.max_horizontal(), errors.min_horizontal()
    is_known = (below + errors["above"]).is_not_null() & (larger > 0) & (smaller >= 0)
    power = _power_of_ten(pl.DataFrame({"value": value.abs(), "error": larger}).max_horizontal())
    scale = (10.0**power).zip_with(is_known, pl.Series([None], dtype=pl.Float64))
    # At a prior's edge one error may be all but zero, and would ask for needless digits.
    ruling = smaller.clip(lower_bound=larger / 5) / scale
    decimals = (-(ruling / 2.95).log10().floor()).clip(-5, _MOST_DECIMALS - 6).cast(pl.Int8)
    text = _fixed(value / scale, decimals)
    if above is None:
        text += r" \pm " + _fixed(below / scale, decimals)
        text = pl.select(pl.when(power != 0).then("(" + text + ")").otherwise(text)).to_series()
    else:
        text += "^{+" + _fixed(above / scale, decimals) + "}_{-" + _fixed(below / scale, decimals) + "}"
    return "$" + text + _times_ten_to(power) + "$"


def _to_three_figures(values: pl.Series) -> pl.Series:
    values = values.round_sig_figs(3)
    power = _power_of_ten(values.abs())
    mantissas = values / 10.0**power
    return _fixed(mantissas, (2 - mantissas.abs().log10().floor()).cast(pl.Int8)) + _times_ten_to(power)


def _power_of_ten(sizes: pl.Series) -> pl.Series:
    """Zero for the sizes that need none."""
    needs_one = ~sizes.is_between(*_FIXED_RANGE, closed="left") & (sizes > 0)
    return pl.select(pl.when(needs_one).then((sizes.log10() + 1e-12).floor()).otherwise(0.0)).to_series()


def _times_ten_to(power: pl.Series) -> pl.Series:
    text = r" \times 10^{" + power.cast(pl.Int32).cast(pl.String) + "}"
    return pl.select(pl.when(power != 0).then(text).otherwise(pl.lit(""))).to_series()


def _fixed(values: pl.Series, decimals: int | pl.Series) -> pl.Series:
    """With trailing zeros. Fewer decimals than none round to tens, hundreds and so on."""
    if isinstance(decimals, int):
        rounded = values if decimals >= 0 else (values * 10.0**decimals).round() * 10**-decimals
        return rounded.cast(pl.Decimal(18, max(decimals, 0)), strict=False).cast(pl.String)
    text = pl.Series([None], dtype=pl.String).new_from_index(0, len(values))
    for count in decimals.drop_nulls().unique():
        rows = (decimals == count).arg_true()
        text = text.scatter(rows, _fixed(values[rows], count))
    return text
