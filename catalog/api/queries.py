"""Running the user's SQL, listing what there is to query, and repairing the file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agndb.api.base import DatabaseBase
from agndb.errors import AgndbError
from agndb.warehouse.interrupts import interruptible

if TYPE_CHECKING:
    import duckdb
    import polars as pl

    from agndb.warehouse.repair import RepairReport

Parameters = Sequence[Any] | Mapping[str, Any] | None


class Queries(DatabaseBase):
    def sql(self, query: str, parameters: Parameters = None) -> pl.DataFrame:
        """Run SQL, with `?` or `$name` standing for `parameters`, and return the last statement's rows."""
        import polars as pl

        with self.relation(query, parameters) as rows:
            return pl.DataFrame() if rows is None else rows.pl()

    @contextmanager
    def relation(self, query: str, parameters: Parameters = None) -> Iterator[duckdb.DuckDBPyRelation | None]:
        """Like `sql`, as a DuckDB relation to stream from; None for a statement without rows.

        The file is held until the block ends. Statements that write are one transaction.
        """
        import duckdb

        try:
            kinds = {statement.type.name for statement in duckdb.extract_statements(query)}
            if not kinds:
                raise AgndbError('The query is empty. Try: agndb sql "from sources limit 5"')
            only_reads = kinds <= {"SELECT", "EXPLAIN", "SET"}
            access = self._warehouse.reading() if only_reads else self._warehouse.writing(create=False)
            with access as connection, interruptible(connection):
                if re.fullmatch(r"\s*show\s+tables[\s;]*", query, re.IGNORECASE):
                    connection.execute("reset search_path")  # Or it would list `internal` too.
                yield connection.sql(query, params=parameters)
        except duckdb.Error as error:
            raise AgndbError(str(error)) from error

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
