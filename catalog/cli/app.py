"""The command groups, and the options that come before a command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import agndb
from agndb.errors import AgndbError

_STEPS = {
    "Try it": "example demo",
    "Prepare the data": "ingest match counterparts sample",
    "Fit": "fit measure",
    "See the results": "status report plot sql tables export export-draws",
    "Check against the papers": "compare-lines experiments",
    "Look after the warehouse": "runs results templates remove repair",
}


class _InOrderOfUse(TyperGroup):
    """The help lists the commands under the steps of the work."""

    def list_commands(self, _context: Any) -> list[str]:
        step_of = {name: step for step, names in _STEPS.items() for name in names.split()}
        for name, command in self.commands.items():
            command.rich_help_panel = step_of[name]  # type: ignore[attr-defined]
        return list(step_of)


app = typer.Typer(cls=_InOrderOfUse, no_args_is_help=True, pretty_exceptions_enable=False)
ingest_app = typer.Typer(no_args_is_help=True, help="Bring catalogues and spectra into the warehouse.")
fit_app = typer.Typer(
    no_args_is_help=True, help="Separate AGN from their hosts, in photometry or in spectra."
)
app.add_typer(ingest_app, name="ingest")
app.add_typer(fit_app, name="fit")

Workers = Annotated[
    int | None, typer.Option(min=1, help="Use this many processes.", show_default="every core")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on a Dask cluster, at this address.")
]
TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Give up on an object after this long.", show_default="300"),
]
SetName = Annotated[
    str | None,
    typer.Option("--name", help="Keep the results under this name, and go on showing the present ones."),
]
Templates = Annotated[
    str,
    typer.Option(
        metavar="SET", help="The templates: 'paper' (downloaded once), 'builtin', or a folder of your own."
    ),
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
            metavar="SET", help="Read an earlier or named set of results. 'agndb results' lists them."
        ),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Separate active galactic nuclei from their host galaxies, for a whole survey, in one DuckDB file.

    The usual order is 'ingest', 'fit', 'report' and 'export'. Add --help to any command to see its options.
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
