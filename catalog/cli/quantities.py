"""`agndb measure`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from agndb.cli.app import Scheduler, SetName, TimeLimit, Workers, app, database, options
from agndb.cli.output import print_frame


@app.command()
def measure(
    context: typer.Context,
    method: Annotated[
        Literal["robust", "paper", "all"],
        typer.Option(help="Start from the results of this method of 'agndb fit spectra'."),
    ] = "all",
    spectra: Annotated[
        list[str] | None,
        typer.Option("--spectrum", metavar="ID", help="Measure only this spectrum. Repeatable."),
    ] = None,
    lines: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also fit the emission lines in this TOML file, or change how the usual ones are fitted.",
        ),
    ] = None,
    name: SetName = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
) -> None:
    """After 'fit spectra', classify the spectra and measure their lines, black holes and hosts."""
    print_frame(database(context).measure(**options(context)))
