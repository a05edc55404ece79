"""What the first page says of each catalogue and method. Every count links to the rows behind it."""

from dataclasses import dataclass
from urllib.parse import urlencode

import polars as pl

from agndb.report.listings import Listing
from agndb.report.wording import meanings

_CLASSES = {"sources": "family", "spectra": "spectral_class"}
_FINDINGS = {
    "sources": {
        "reliable and host_constrained": "The host's mass is measured",
        "reliable and not host_constrained": "The host's mass has at most an upper limit",
    },
    "spectra": {
        "reliable and status = 'ok'": "The host fraction is measured",
        "reliable and status = 'upper_limit'": "The host fraction has only an upper limit",
        "reliable and log_mass_bh is not null": "The black hole's mass is measured",
        "reliable and log_mass_host is not null": "The host's stellar mass is measured",
    },
}
"""Filters, which mean the same in SQL and in the browser."""
_GOOD_STATUSES = "ok", "upper_limit"


@dataclass(frozen=True)
class Tally:
    count: int
    link: str
    words: str = ""
    name: str = ""


@dataclass(frozen=True)
class GroupSummary:
    name: str
    everything: Tally
    reliable: Tally
    unreliable: Tally
    found: list[Tally]
    failures: list[Tally]
    """By status."""
    doubts: list[Tally]
    """By flag. An object may have several."""
    caveats: list[Tally]
    """By the flags that leave a result reliable."""
    models: list[str]


def summaries(listing: Listing) -> list[GroupSummary]:
    groups = listing.table.rows.partition_by(listing.group_column, as_dict=True)
    return [_summary(listing, name, groups[name,]) for name in listing.groups]


def _summary(listing: Listing, name: str, rows: pl.DataFrame) -> GroupSummary:
    words = {**meanings(), **listing.flags}
    in_group = f"{listing.group_column} = {_quoted(name)}"

    def link(*conditions: str) -> str:
        return f"{listing.name}.html#{urlencode({'filter': ' and '.join([in_group, *conditions])})}"

    def where(condition: str, words: str = "") -> Tally:
        return Tally(rows.filter(pl.sql_expr(condition)).height, link(condition), words)

    def by_value(column: str, *conditions: str) -> list[Tally]:
        if column not in rows.columns:
            return []
        values = rows.filter(True, *map(pl.sql_expr, conditions))[column]
        values = values.explode() if values.dtype == pl.List else values
        counts = values.drop_nulls().value_counts().sort("count", column, descending=[True, False])
        return [
            Tally(count, link(*conditions, f"{column} = {_quoted(value)}"), words.get(value, ""), value)
            for value, count in counts.rows()
        ]

    failures = [each for each in by_value("status") if each.name not in _GOOD_STATUSES]
    told_otherwise = {*listing.harmless_flags, *(each.name for each in failures)}
    findings = (where(*each) for each in _FINDINGS[listing.name].items())
    return GroupSummary(
        name,
        everything=Tally(len(rows), link()),
        reliable=where("reliable"),
        unreliable=where("not reliable"),
        found=by_value(_CLASSES[listing.name], "reliable") + [each for each in findings if each.count],
        failures=failures,
        doubts=[each for each in by_value("flags") if each.name not in told_otherwise],
        caveats=[each for each in by_value("flags", "reliable") if each.name in listing.harmless_flags],
        models=[each.name for each in by_value("model")],
    )


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
