"""`agndb sql`, `tables` and `repair`."""

import itertools
import shutil
import sys
import tempfile
import textwrap
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agndb.cli.app import app, database
from agndb.cli.output import print_csv, print_json, print_table, print_wrapped, printable, terminal_width
from agndb.files import explaining_scratch_errors
from agndb.progress import say

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

MAX_TABLE_ROWS = 1000
BYTES_IN_MEMORY = 1 << 24


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


@app.command()
def sql(
    context: typer.Context,
    query: Annotated[
        str, typer.Argument(help="A query in DuckDB's SQL. 'agndb tables' lists what there is.")
    ],
    output_format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Print an aligned table, CSV or JSON.")
    ] = Format.TABLE,
) -> None:
    """Run a query in SQL, and print its result."""
    width = terminal_width()
    # A file takes the rows, so that neither does memory grow nor a slow pager hold up a running fit.
    with tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY, "w+", encoding="utf-8", newline="") as text:

        def write(relation: "DuckDBPyRelation | None") -> bool:
            """Returns whether rows were left out."""
            with explaining_scratch_errors(), redirect_stdout(text):
                text.seek(0)
                text.truncate()  # What an attempt that ran out of memory wrote.
                return relation is not None and _print_rows(relation, output_format, width)

        is_cut_short = database(context).read(query, write)
        text.seek(0)
        shutil.copyfileobj(text, sys.stdout)
    if is_cut_short:
        say(f"These are the first {MAX_TABLE_ROWS} rows. --format csv prints them all.")


def _print_rows(relation: "DuckDBPyRelation", output_format: Format, width: int | None) -> bool:
    if output_format is Format.JSON and len(set(relation.columns)) < len(relation.columns):
        relation = relation.select("*")  # This numbers the repeated names, of which JSON would keep only one.
    if output_format is not Format.TABLE:
        (print_csv if output_format is Format.CSV else print_json)(relation.columns, relation.iter_rows())
        return False
    first = relation.limit(MAX_TABLE_ROWS + 1).fetchall()
    print_table(relation.columns, first[:MAX_TABLE_ROWS], width)
    return len(first) > MAX_TABLE_ROWS


@app.command()
def tables(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="Describe the columns of this table or view.")] = None,
    internal: Annotated[
        bool, typer.Option("--internal", help="Also list the tables that agndb keeps for its own use.")
    ] = False,
) -> None:
    """List the tables and views by topic, or describe one of them."""
    from agndb.warehouse import Warehouse, listing

    relations = listing.relations(Warehouse(database(context).path, announces_waits=True))
    width = terminal_width()
    if name is not None:
        relation = listing.named(relations, name)
        print(
            textwrap.fill(printable(f"{relation.name}: {relation.description}"), width or sys.maxsize),
            end="\n\n",
        )
        print_wrapped([listing.ColumnEntry._fields, *relation.columns], width)
        return
    listed = [each for each in relations if internal or not each.is_internal]
    longest = max(len(each.name) for each in listed)
    for topic, members in itertools.groupby(listed, key=lambda each: each.topic):
        print(topic)
        print_wrapped([(f"  {each.name:{longest}}", each.summary) for each in members], width)
        print()
    print("'agndb tables NAME' describes the columns of one of them.")


@app.command()
def repair(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="NEW_FILE", help="The new warehouse.")],
    keep_doubtful: Annotated[
        bool,
        typer.Option(
            "--keep-doubtful", help="Copy damaged values as they are, instead of leaving their rows out."
        ),
    ] = False,
) -> None:
    """Save all that is sound in a damaged warehouse to a new file. The old file is only read."""
    print(database(context).repair(output, keep_doubtful=keep_doubtful))
