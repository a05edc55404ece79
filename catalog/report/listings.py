"""A table of objects in the browser's hands: a script for each column, and one for every few objects.

A list loads only the columns that it shows, filters or sorts by, and an object only its own script.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from agndb.report.columns import CommentedRows, describe
from agndb.report.packing import for_json, write_script
from agndb.report.wording import meanings

ROWS_PER_SCRIPT = 48
ROWS_PER_TASK = 10 * ROWS_PER_SCRIPT
_PLACE = "place_in_listing"

Drawing = dict[str, Any]
Drawer = Callable[[pl.DataFrame], Iterable[Drawing]]
"""Gives, for each of some rows, what its plots need. It runs in a worker."""


@dataclass(frozen=True, eq=False)
class Listing:
    name: str
    """Of its page, such as "sources"."""
    table: CommentedRows
    """In the order in which their drawings are quickest to read."""
    id_column: str
    group_column: str
    """It and the id name one row. The first page counts each group apart."""
    shown: list[str]
    """The columns that the list starts with, of those that exist."""
    headline: list[str]
    """The quantities that come first in an object's view."""
    plotted: tuple[str, str]
    drawer: Drawer
    flags: Mapping[str, str]
    """The meaning of each."""
    harmless_flags: Sequence[str] = ()
    """Those that leave a result reliable."""
    related: Mapping[str, CommentedRows] = field(default_factory=dict)
    """By name, tables with some rows for each object."""

    @property
    def keys(self) -> list[str]:
        return [self.id_column, self.group_column]

    @property
    def groups(self) -> list[str]:
        """The paper's method comes after ours."""
        return sorted(self.table.rows[self.group_column].unique(), key=lambda name: (name == "paper", name))


def write_columns(listing: Listing, folder: Path) -> None:
    rows = for_json(listing.table.rows)
    for number, column in enumerate(rows):
        write_script(folder / listing.name / f"column-{number}.js", column.to_list())
    filled = [column.name for column in rows if column.null_count() < len(rows)]
    about = {
        "count": len(rows),
        "rowsPerScript": ROWS_PER_SCRIPT,
        "id": listing.id_column,
        "group": listing.group_column,
        "groups": listing.groups,
        "columns": describe(rows, listing.table.comments),
        "shown": [name for name in listing.shown if name in filled],
        "headline": [name for name in listing.headline if name in rows.columns],
        "plotted": listing.plotted,
        "related": {
            name: describe(for_json(each.rows.drop(listing.keys)), each.comments)
            for name, each in listing.related.items()
        },
        "harmlessFlags": listing.harmless_flags,
        "meanings": {**meanings(), **listing.flags},
    }
    write_script(folder / listing.name / "about.js", about)


def object_tasks(listing: Listing, folder: Path) -> Iterator[Callable[[], None]]:
    places = listing.table.rows.select(listing.keys).with_row_index(_PLACE)
    related = {
        name: each.rows.join(places, listing.keys, maintain_order="left").drop(listing.keys)
        for name, each in listing.related.items()
    }
    for first in range(0, len(places), ROWS_PER_TASK):
        is_wanted = pl.col(_PLACE).is_between(first, first + ROWS_PER_TASK, closed="left")
        rows = listing.table.rows.slice(first, ROWS_PER_TASK)
        some = {name: each.filter(is_wanted) for name, each in related.items()}
        yield partial(_write_objects, listing.drawer, first, rows, some, folder / listing.name)


def _write_objects(
    drawer: Drawer, first: int, rows: pl.DataFrame, related: dict[str, pl.DataFrame], folder: Path
) -> None:
    by_place = {
        name: for_json(each).with_columns(cs.float().round_sig_figs(6)).rows_by_key(_PLACE)
        for name, each in related.items()
    }
    objects = [
        {"row": row, "related": {name: each.get(place, []) for name, each in by_place.items()}, **drawing}
        for place, (row, drawing) in enumerate(zip(for_json(rows).rows(), drawer(rows), strict=True), first)
    ]
    for start in range(0, len(objects), ROWS_PER_SCRIPT):
        number = (first + start) // ROWS_PER_SCRIPT
        write_script(folder / f"objects-{number}.js", objects[start : start + ROWS_PER_SCRIPT])
