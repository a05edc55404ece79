"""Running the user's SQL, listing what there is to query, and repairing the file."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from agndb.api.base import DatabaseBase
from agndb.errors import AgndbError
from agndb.warehouse.interrupts import interruptible
from agndb.warehouse.memory import in_little_memory

if TYPE_CHECKING:
    import duckdb
    import polars as pl

    from agndb.warehouse import Warehouse
    from agndb.warehouse.repair import RepairReport

    Rows = duckdb.DuckDBPyRelation | None

Parameters = Sequence[Any] | Mapping[str, Any] | None
Result = TypeVar("Result")


class Queries(DatabaseBase):
    def sql(self, query: str, parameters: Parameters = None) -> pl.DataFrame:
        """Run SQL, with `?` or `$name` standing for `parameters`, and return the last statement's rows."""
        import polars as pl

        return self.read(query, lambda rows: pl.DataFrame() if rows is None else rows.pl(), parameters)

    def read(self, query: str, reader: Callable[[Rows], Result], parameters: Parameters = None) -> Result:
        """Return what `reader` makes of the query's DuckDB relation, which it can stream in little memory.

        If the query needs more, `reader` is called again from the start, under a higher limit.
        """

        def attempt(warehouse: Warehouse) -> Result:
            with _rows_of(warehouse, query, parameters) as rows:
                return reader(rows)

        return in_little_memory(self._warehouse, attempt) if _only_reads(query) else attempt(self._warehouse)

    def relation(self, query: str, parameters: Parameters = None) -> AbstractContextManager[Rows]:
        """Like `sql`, as a DuckDB relation to stream from; None for a statement without rows.

        The file is held until the block ends. Statements that write are one transaction.
        """
        return _rows_of(self._warehouse, query, parameters)

    def tables(self, name: str | None = None, *, internal: bool = False) -> pl.DataFrame:
        """The tables and views by topic, with the first to know at the top; or the columns of one of them.

        Args:
            name: A table or view, whose columns are then listed with their types and meanings.
            internal: Also list the storage and plumbing in the schema `internal`.
        """
        import polars as pl

        from agndb.warehouse import listing

        relations = listing.relations(self._warehouse)
        if name is not None:
            columns = listing.named(relations, name).columns
            return pl.DataFrame(columns, dict.fromkeys(listing.ColumnEntry._fields, pl.String), orient="row")
        rows = [
            (each.topic, each.name, each.description)
            for each in relations
            if internal or not each.is_internal
        ]
        return pl.DataFrame(rows, ["topic", "name", "description"], orient="row")

    def repair(self, output: str | os.PathLike[str], *, keep_doubtful: bool = False) -> RepairReport:
        """Save all that is sound in a damaged warehouse to a new file. The old file is only read.

        Returns what was checked, what was changed, and what cannot be vouched for.

        Args:
            output: The new file, which must not exist.
            keep_doubtful: Copy damaged values as they are, instead of leaving their rows out.
        """
        from agndb.warehouse.repair import repair

        return repair(self.path, Path(output).expanduser(), keep_doubtful=keep_doubtful)


def _only_reads(query: str) -> bool:
    import duckdb

    try:
        kinds = {statement.type.name for statement in duckdb.extract_statements(query)}
    except duckdb.Error as error:
        raise AgndbError(str(error)) from error
    if not kinds:
        raise AgndbError('The query is empty. Try: agndb sql "from sources limit 5"')
    if "TRANSACTION" in kinds:
        raise AgndbError(
            "A query's statements are one transaction already. Leave out begin, commit and rollback."
        )
    return kinds <= {"SELECT", "EXPLAIN", "SET"}


@contextmanager
def _rows_of(warehouse: Warehouse, query: str, parameters: Parameters) -> Iterator[Rows]:
    import duckdb

    access = warehouse.reading() if _only_reads(query) else warehouse.writing(create=False)
    try:
        with access as connection, interruptible(connection):
            if re.fullmatch(r"\s*show\s+tables[\s;]*", query, re.IGNORECASE):
                connection.execute("reset search_path")  # Or it would list `internal` too.
            yield connection.sql(query, params=parameters)
    except duckdb.Error as error:
        raise AgndbError(str(error)) from error
