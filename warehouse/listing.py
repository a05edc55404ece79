"""What a warehouse holds, by topic, from its own comments."""

import fnmatch
import re
from dataclasses import dataclass
from typing import NamedTuple

from agndb import sql
from agndb.errors import AgndbError, nearest_names
from agndb.warehouse import schema
from agndb.warehouse.access import Warehouse

FIRST, OTHER, OWN, INTERNAL = "Start here", "Other", "Your own", "Internal"
_RELATIONS = """
    with relations as (
        select database_name, schema_name, view_name as table_name, comment from duckdb_views()
        union all select database_name, schema_name, table_name, comment from duckdb_tables()
    )
    select
        schema_name, table_name, coalesce(relations.comment, ''),
        list((column_name, lower(data_type), coalesce(c.comment, '')) order by column_index)
    from relations join duckdb_columns() as c using (database_name, schema_name, table_name)
    where database_name = current_database() and not c.internal
    group by all order by all
"""


class ColumnEntry(NamedTuple):
    column: str
    type: str
    meaning: str
    """With the unit in brackets."""


@dataclass(frozen=True)
class RelationEntry:
    topic: str
    name: str
    """With its schema, unless that is `main`."""
    description: str
    columns: list[ColumnEntry]

    @property
    def is_internal(self) -> bool:
        return self.topic == INTERNAL

    @property
    def summary(self) -> str:
        """The description's first sentence."""
        return re.split(r"(?<!\bal)(?<!\bFig)(?<!\bFigs)(?<!\bEq)\.(?: |$)", self.description)[0]


def relations(warehouse: Warehouse) -> list[RelationEntry]:
    """In the order of `sql/relations.toml`. Without a file, those that a new warehouse would have."""
    if warehouse.path.exists():
        with warehouse.reading() as connection:
            rows = connection.execute(_RELATIONS).fetchall()
    else:
        with schema.connect(":memory:") as connection:
            schema.upgrade(connection)
            rows = connection.execute(_RELATIONS).fetchall()
    folders = {name: table.folder for name, table in sql.tables().items()}
    folders |= {each.name: each.folder for each in sql.derived()}
    entries = [
        RelationEntry(
            _topic(schema_name, name, folders.get(name)),
            name if schema_name == "main" else f"{schema_name}.{name}",
            description,
            [ColumnEntry(*column) for column in columns],
        )
        for schema_name, name, description, columns in rows
    ]
    topics, first = [FIRST, *sql.layout()["topics"], OTHER, OWN, INTERNAL], sql.layout()["first"]
    return sorted(
        entries, key=lambda each: (topics.index(each.topic), each.topic == FIRST and first.index(each.name))
    )


def named(entries: list[RelationEntry], name: str) -> RelationEntry:
    """The name may be in any case, and need not say `internal`."""
    known = {each.name.lower(): each for each in entries}
    if found := known.get(name.lower().removeprefix("main.")) or known.get(f"internal.{name.lower()}"):
        return found
    raise AgndbError(
        f"There is no table or view {name[:60]!r}. The nearest are {nearest_names(name[:60], known)}."
    )


def _topic(schema_name: str, name: str, folder: str | None) -> str:
    if schema_name != "main":
        return INTERNAL if schema_name == "internal" else OWN
    if name in sql.layout()["first"]:
        return FIRST
    for key in (name, f"{folder}/"):
        for topic, patterns in sql.layout()["topics"].items():
            if any(fnmatch.fnmatchcase(key, pattern) for pattern in patterns):
                return topic
    return OWN if folder is None else OTHER
