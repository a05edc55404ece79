"""Write `docs/schema.md` from a new warehouse's own comments. `make docs` runs this."""

import itertools
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from agndb.warehouse import Warehouse, listing

INTRODUCTION = """# Tables and views

`make docs` writes this page from the warehouse's own comments. `agndb tables NAME` prints all the columns of
one table or view, with their types. Here a column is explained only where it first appears, with its unit in
brackets. `x_p{16,50,84}` stands for three columns: the median of x, and its 16th and 84th percentiles.
"""
INTERNAL = """\
The schema `internal` holds storage and plumbing, which may change in any release. It has the results of
earlier runs too, so query the views above instead. `agndb tables --internal` describes each of these:
"""
_PERCENTILE = re.compile(r"(.*)_p(?:16|50|84)((?:_[a-z]+)?)")


def page() -> str:
    with tempfile.TemporaryDirectory() as folder:
        relations = listing.relations(Warehouse(Path(folder, "none.duckdb")))
    lines, explained = [INTRODUCTION], {}
    for topic, members in itertools.groupby(relations, key=lambda each: each.topic):
        lines.append(f"## {topic}\n")
        if topic == listing.INTERNAL:
            lines.append(INTERNAL + _names(each.name.removeprefix("internal.") for each in members) + ".\n")
        else:
            for relation in members:
                lines += _section(relation, explained)
    return "\n".join(lines)


def _section(relation: listing.RelationEntry, explained: dict[tuple[str, str], str]) -> Iterator[str]:
    yield f"### `{relation.name}`\n\n{relation.description}\n"
    columns = list(_with_percentiles_joined(relation.columns))
    own = [column for column in columns if column not in explained]
    by_place: dict[str, list[str]] = {}
    for column in columns:
        if column in explained:
            by_place.setdefault(explained[column], []).append(column[0])
    if by_place:
        parts = (f"As in [`{place}`](#{place}): {_names(names)}." for place, names in by_place.items())
        yield " ".join(parts) + "\n"
    if own:
        yield "".join(f"- `{name}`: {meaning}\n" for name, meaning in own)
    explained |= dict.fromkeys(own, relation.name)


def _with_percentiles_joined(columns: list[listing.ColumnEntry]) -> Iterator[tuple[str, str]]:
    """The three percentiles of a quantity share a line, with the median's description."""
    names = {each.column for each in columns}
    for name, _, meaning in columns:
        found = _PERCENTILE.fullmatch(name)
        if not found or not all(f"{found[1]}_p{level}{found[2]}" in names for level in (16, 50, 84)):
            yield name, meaning
        elif "_p50" in name:
            yield f"{found[1]}_p{{16,50,84}}{found[2]}", meaning


def _names(names: Iterator[str] | list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/schema.md").write_text(page(), encoding="utf-8")
