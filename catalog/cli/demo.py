"""`agndb demo` and `agndb example`."""

from pathlib import Path
from typing import Annotated

import typer

from agndb.cli.app import Workers, app
from agndb.progress import say


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="Where to leave the results.")] = Path("agndb-demo"),
    workers: Workers = None,
) -> None:
    """Download real photometry and spectra, fit them, and write two tables and a report.

    With no network, and no copy of the data in $AGNDB_DATA, it fits simulated data and says so.
    """
    from agndb.demo import run

    print(run(folder, workers=workers, progress=not context.find_root().params["quiet"]))


@app.command()
def example(
    folder: Annotated[Path, typer.Argument(help="Where to write the files.")] = Path("agndb-example"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that you have changed.")
    ] = False,
) -> None:
    """Write the small simulated catalogue and spectra that the tutorials use."""
    from agndb.demo.example import write_example

    write_example(folder, overwrite=overwrite)
    say("These data are simulated. The files that end in _truth.csv say what went into them.")
    print(folder)
