"""`agndb export` and `agndb export-draws`."""

from pathlib import Path
from typing import Annotated

import typer

from agndb.cli.app import app, database
from agndb.progress import say

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
_ROWS_PER_PAGE = 40
_FORMATS = (
    "Ends in .csv, .ecsv, .fits, .vot, .parquet, .tex, or .mrt for the journals' machine-readable table."
)


@app.command()
def export(
    context: typer.Context,
    relation: Annotated[str, typer.Argument(help="A table or view, such as sed_results; or a query.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_FORMATS)],
    caption: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The table's caption or description, as plain text.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a table, view or query to a file, with its units and descriptions."""
    n_rows = database(context).export(relation, output, caption=caption, overwrite=overwrite)
    say(f"Wrote {n_rows:,} row{'s' * (n_rows != 1)} to {output}.")
    if output.suffix.lower() == ".tex" and n_rows > _ROWS_PER_PAGE:
        say(f"A page holds about {_ROWS_PER_PAGE} rows. Print a few, and send the journal all as .mrt.")


@app.command()
def export_draws(
    context: typer.Context,
    source_id: Annotated[str, typer.Argument(metavar="ID", help="The source's id.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Ends in .npz or .json.")],
    catalog: Annotated[
        str | None, typer.Option(help="The source's catalogue, if several have its id.")
    ] = None,
    family: Annotated[
        str | None,
        typer.Option(
            help="For --model marshall, which of its four families of models to write.",
            show_default="the preferred one",
        ),
    ] = None,
    chains: Annotated[
        bool, typer.Option("--chains", help="Write the chains of a fit made with --engine emcee.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write one source's posterior draws to a file, for packages such as ArviZ and corner."""
    draws = database(context).draws(
        source_id, catalog=catalog, family=family, chains=chains, path=output, overwrite=overwrite
    )
    say(f"Wrote the draws of {', '.join(draws)} to {output}.")
