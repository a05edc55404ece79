"""The command groups, and the options that come before a command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import agndb
from agndb.errors import AgndbError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
ingest_app = typer.Typer(no_args_is_help=True, help="Bring catalogues and spectra into the warehouse.")
fit_app = typer.Typer(no_args_is_help=True, help="Separate AGN from their hosts.")
app.add_typer(ingest_app, name="ingest")
app.add_typer(fit_app, name="fit")

Workers = Annotated[
    int | None, typer.Option(min=1, help="Use this many processes.", show_default="every core")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask scheduler's workers.")
]
TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Give up on an object after this long.", show_default="300"),
]
SetName = Annotated[
    str | None,
    typer.Option("--name", help="Keep the results under this name, apart from those that the views show."),
]
Templates = Annotated[
    str, typer.Option(metavar="SET", help="Use the templates 'paper', 'builtin' or those in a folder.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"agndb {version('agndb')}")
        raise typer.Exit


@app.callback()
def _open_database(
    context: typer.Context,
    db: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The warehouse: the DuckDB file that holds all data and results.",
            show_default="$AGNDB_DB, then agndb.duckdb",
        ),
    ] = None,
    results: Annotated[
        str | None,
        typer.Option(
            metavar="SET", help="Read the set of results with this name or run number, not the shown one."
        ),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Separate active galactic nuclei from their host galaxies, for a whole survey, in one DuckDB file.

    The usual order is 'ingest', 'fit', 'report' and 'export'. 'agndb example' writes data to try them on.
    """
    context.obj = agndb.open(db, results=results, progress=not quiet)


def database(context: typer.Context) -> agndb.Database:
    """The warehouse that `--db` chose."""
    return context.obj


def options(context: typer.Context) -> dict[str, Any]:
    """The command's arguments, for a method of `Database` that has the same names."""
    return {name: None if value in ((), []) else value for name, value in context.params.items()}


def assignments(given: list[str] | None, option: str, form: str) -> list[tuple[str, str]]:
    """The two sides of each use of an option, whose `form` is such as BAND=CURVE."""
    parts = [each.partition("=") for each in given or ()]
    for name, equals, _ in parts:
        if not equals:
            raise AgndbError(f"Give {option} as {form}, not {name!r}.")
    return [(name.strip(), value.strip()) for name, _, value in parts]
