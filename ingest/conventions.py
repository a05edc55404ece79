"""Recognising the columns of well-known surveys and programs, from data/conventions.toml."""

import functools
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import polars as pl

from agndb.ingest.band_columns import eazy_errors, most_like
from agndb.ingest.bands import DATA, loose
from agndb.ingest.mapping import BandMapping, Convention, Measurement
from agndb.ingest.tables import Table

NORTHERN_DEC_DEG = 32.375  # Where the Legacy Surveys change telescopes.
_PREFIXED = re.compile(r"(?i)(allwise|unwise|wise|2mass|tmass|galex|sdss|ps1|ukidss|hsc|ls)[\W_](.{3,})")


@dataclass(frozen=True)
class Program:
    """A fitting program whose input a table is."""

    convention: Convention = field(default_factory=Convention)
    columns: Mapping[str, str] = field(default_factory=dict)
    not_bands: str = "(?!)"
    """A pattern for the columns that the program fits, but that are not photometry."""


def survey_bands(table: Table) -> list[tuple[str, BandMapping]]:
    """Every band of every layout that the table has, the preferred first. A band may come more than once."""
    spelled = _spellings(table)
    return [
        each
        for survey in _knowledge()["survey"]
        if any(loose(name) in spelled for name in survey.get("requires", [])) or "requires" not in survey
        for layout in survey["layouts"]
        for each in _bands_in_layout(survey, layout, spelled)
    ]


def program_of(table: Table, *, has_positions: bool) -> Program:
    columns = set(table.columns)
    lower_case = {name.lower() for name in columns}
    for program in _knowledge()["program"]:
        signs = [
            program.get("sign", ""),
            *([] if has_positions else [program.get("sign_without_positions", "(?!)")]),
        ]
        is_signed = (
            eazy_errors(table.columns)
            if "sign" not in program
            else any(map(re.compile("|".join(signs)).fullmatch, table.columns))
        )
        if {name.lower() for name in program["needs"]} <= lower_case and is_signed:
            quantities = {key: name for key, name in program.get("columns", {}).items() if name in columns}
            convention = replace(_convention(program), is_program=True)
            return Program(convention, quantities, program.get("not_bands", Program.not_bands))
    return Program()


def with_arrays_split(table: Table) -> Table:
    """SDSS's and unWISE's FITS files hold all of a source's bands in one column. Each gets its own."""
    spelled = _spellings(table)
    parts: dict[str, tuple[str, int, int]] = {}
    for survey in _knowledge()["survey"]:
        for layout in survey["layouts"] if "arrays" in survey else ():
            wholes = [spelled.get(loose(name.removesuffix("_{}")), [""])[0] for name in layout[:2]]
            labels = survey["arrays"]
            for whole in filter(None, wholes if all(wholes) else []):
                parts |= {f"{whole}_{label}": (whole, at, len(labels)) for at, label in enumerate(labels)}
    if not parts or table.is_text:
        return table
    schema = next(table.batches(whole for whole, _, _ in parts.values())).schema
    parts = {
        name: (whole, at, length)
        for name, (whole, at, length) in parts.items()
        if loose(name) not in spelled
        and getattr(schema[whole], "shape", (length,) * schema[whole].is_nested()) == (length,)
    }

    def split(batch: pl.DataFrame) -> pl.DataFrame:
        return batch.with_columns(
            batch[whole].cast(pl.List(pl.Float64)).list.get(at, null_on_oob=True).alias(name)
            for name, (whole, at, _) in parts.items()
        )

    units = {name: table.units[whole] for name, (whole, _, _) in parts.items() if whole in table.units}
    table = table.deriving([whole for whole, _, _ in parts.values()], list(parts), split)
    return replace(table, units={**table.units, **units})


def _bands_in_layout(
    survey: Mapping[str, Any], layout: list[str], spelled: Mapping[str, list[str]]
) -> Iterator[tuple[str, BandMapping]]:
    def column(pattern: str, label: str) -> str | None:
        name = pattern.format(label)
        return most_like(name, spelled[loose(name)]) if loose(name) in spelled else None

    if "needs_band" in survey and not column(layout[0], survey["needs_band"]):
        return
    artifacts = survey.get("artifacts", {"columns": []})
    artifact_column = next(filter(None, (column(name, "") for name in artifacts["columns"])), None)
    for index, (label, band) in enumerate(survey["bands"].items()):
        value, error = column(layout[0], label), column(layout[1], label)
        if not value or not error:
            continue
        flag = column(survey["flag"], label) if "flag" in survey else artifact_column
        measurements = [Measurement(value, error, flag=flag)]
        convention = replace(
            _convention(survey, label),
            unit=layout[2] if len(layout) > 2 else survey["unit"],
            bad_flag_pattern=artifact_column and f"^.{{{index}}}[{artifacts['letters']}]",
        )
        northern = survey.get("northern_bands", {}).get(label)
        for name, is_northern in [(band, False), (northern, True)] if northern else [(band, None)]:
            sided = replace(convention, is_northern=is_northern)
            yield name, BandMapping(measurements, convention=sided, is_recognised=True)


def _convention(entry: Mapping[str, Any], label: str = "") -> Convention:
    """A key may give one value for all bands, or one for each label."""
    given = {each.name: entry[each.name] for each in fields(Convention) if each.name in entry}
    values = {key: value.get(label) if isinstance(value, dict) else value for key, value in given.items()}
    return Convention(**{key: value for key, value in values.items() if value is not None})


def _spellings(table: Table) -> dict[str, list[str]]:
    """Columns by their loose names, also without a survey's name that a cross-match put before them."""
    spelled: dict[str, list[str]] = {}
    for column in table.columns:
        spelled.setdefault(loose(column), []).append(column)
    for found in map(_PREFIXED.fullmatch, table.columns):
        if found and _is_own_name(found[2]):
            spelled.setdefault(loose(found[2]), []).append(found[0])
    return spelled


def _is_own_name(name: str) -> bool:
    """`wise_w1_mag` is a plain table's name, but `wise_w1mpro` is the survey's."""
    return not re.fullmatch(r"(e|err)?(flux|mag)?(\w|\w\d|ks|[fn]uv)(flux|mag)?(err|ivar)?", loose(name))


@functools.cache
def _knowledge() -> dict[str, list[dict[str, Any]]]:
    knowledge = tomllib.loads((DATA / "conventions.toml").read_text("utf-8"))
    named = {survey["name"]: survey for survey in knowledge["survey"] if "name" in survey}
    knowledge["survey"] = [named.get(survey.get("like"), {}) | survey for survey in knowledge["survey"]]
    return knowledge
