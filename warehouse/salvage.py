"""Copying all that is sound in a damaged DuckDB file to a new one.

DuckDB keeps rows in data blocks, and its index of them in metadata blocks. A damaged data block is read only
on request. A damaged metadata block has to be, since nothing can be found without it. A kill can leave one: a
checkpoint adds to the free parts of these blocks in place, and Linux may stop it between two pages. The parts
in use are then unchanged, but the checksum cannot show that.
"""

import itertools
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from agndb.warehouse import blocks, schema
from agndb.warehouse.catalogs import quoted
from agndb.warehouse.comments import literal
from agndb.warehouse.memory import limit_memory

_TABLES = """
    select schema_name, table_name, list(column_name order by column_index) filter (not is_generated)
    from duckdb_columns() semi join duckdb_tables() using (database_name, table_oid)
    where database_name = 'damaged' group by schema_name, table_name, table_oid order by table_oid
"""
# A column that is the same in all of a group's rows is stored only as its least and greatest value.
_SEGMENTS = """
    select
        row_group_id,
        column_name,
        (column_path = '[0, 0]')::int * count,
        list_append(additional_block_ids, block_id),
        compression = 'Constant' and not has_updates and stats.min::varchar != stats.max::varchar
    from pragma_storage_info({}) order by row_group_id
"""


@dataclass(frozen=True)
class Damage:
    table: str
    n_rows: int
    columns: list[str]
    remains: str | None
    """The new table that has the rows' other columns; None if the rows were copied as they are."""


@dataclass
class Salvage:
    n_blocks: int
    n_tables: int = 0
    n_accepted_blocks: int = 0
    dropped_log: bool = False
    damages: list[Damage] = field(default_factory=list)


def salvage(copy: Path, new: Path, *, keep_doubtful: bool) -> Salvage:
    """`copy` is changed. Raises DuckDB's error if the file's list of tables cannot be read."""
    found, damaged = Salvage(blocks.count(copy)), blocks.failing(copy)
    try:
        metadata = _metadata_blocks(copy, damaged)
    except duckdb.Error:
        if not (log := Path(f"{copy}.wal")).exists():
            raise
        log.unlink()
        metadata, found.dropped_log = _metadata_blocks(copy, damaged), True
    for index in damaged if keep_doubtful else damaged & metadata:
        blocks.accept(copy, index)
    found.n_accepted_blocks = len(damaged & metadata)

    with schema.connect(new) as connection:
        limit_memory(connection)
        connection.execute(f"attach {literal(copy)} as damaged (read_only)")
        connection.execute(f"copy from database damaged to {new.stem} (schema)")
        for schema_name, name, columns in connection.execute(_TABLES).fetchall():
            table = f"{quoted(schema_name)}.{quoted(name)}"
            groups = _row_groups(connection, table, damaged, found.n_blocks)
            if damage := _copy_rows(connection, table, name, columns, groups, keep_doubtful):
                found.damages.append(damage)
            found.n_tables += 1
    return found


def _metadata_blocks(copy: Path, damaged: set[int]) -> set[int]:
    """To list them the file must open, so each damaged block that stands in the way is accepted."""
    untried = set(damaged)
    while True:
        try:
            with schema.connect(copy, read_only=True) as connection:
                listed = connection.execute("select block_id from pragma_metadata_info()").fetchall()
                return {index for (index,) in listed}
        except duckdb.Error as error:
            place = re.search(r"in block at location (\d+)", str(error))
            index = (int(place[1]) - blocks.HEADER_BYTES) // blocks.BLOCK_BYTES if place else -1
            if index not in untried:
                raise
            untried.remove(index)
            blocks.accept(copy, index)


def _row_groups(
    connection: Connection, table: str, damaged: set[int], n_blocks: int
) -> list[tuple[int, frozenset[str]]]:
    """The number of row ids in each of the table's groups of rows, and the group's damaged columns."""
    sizes: dict[int, int] = defaultdict(int)
    spoilt: dict[int, set[str]] = defaultdict(set)
    segments = connection.execute(_SEGMENTS.format(literal(f"damaged.{table}"))).fetchall()
    for group, column, size, indices, contradicts_itself in segments:
        sizes[group] += size
        if contradicts_itself or any(index in damaged or (index or 0) >= n_blocks for index in indices):
            spoilt[group].add(column)
    return [(size, frozenset(spoilt[group])) for group, size in sizes.items()]


def _copy_rows(
    connection: Connection,
    table: str,
    name: str,
    columns: list[str],
    groups: list[tuple[int, frozenset[str]]],
    keep_doubtful: bool,
) -> Damage | None:
    """By default a group with a damaged column goes to a table of its own, where that column is NULL."""
    lost = [column for column in columns if any(column in spoilt for _, spoilt in groups)]
    remains = quoted(_unused_name(connection, f"damaged_{name}")) if lost and not keep_doubtful else None
    if remains:
        connection.execute(f"create table {remains} as from {table} limit 0")
    start, counts = 0, Counter[bool]()
    for spoilt, alike in itertools.groupby(groups, key=lambda group: group[1]):
        stop, left_out = start + sum(size for size, _ in alike), spoilt if remains else frozenset()
        values = ", ".join("null" if column in left_out else quoted(column) for column in columns)
        [(count,)] = connection.execute(
            f"insert into {remains if left_out else table} ({', '.join(map(quoted, columns))}) "
            f"select {values} from damaged.{table}"
            + (f" where rowid >= {start} and rowid < {stop}" if lost else "")
        ).fetchall()
        start = stop
        counts[bool(spoilt)] += count
    if connection.execute(f"select count(*) from damaged.{table}").fetchall() != [(counts.total(),)]:
        raise duckdb.IOException(f"The index of {table} does not agree with its rows.")
    return Damage(name, counts[True], lost, remains) if lost else None


def _unused_name(connection: Connection, name: str) -> str:
    while connection.execute("from duckdb_columns() where table_name ilike ? limit 1", [name]).fetchall():
        name += "_"
    return name
