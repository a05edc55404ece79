"""`agndb templates`."""

from pathlib import Path
from typing import Annotated

import typer

from agndb.cli.app import app, database, options
from agndb.cli.output import print_frame

templates_app = typer.Typer(help="List, check and build template sets.")
app.add_typer(templates_app, name="templates")

SetFolder = Annotated[Path, typer.Argument(help="The new set. Give it to a fit as --templates.")]
BaseSet = Annotated[
    str,
    typer.Option("--templates", metavar="SET", help="Copy the parts that the folder lacks from this set."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace this part if the folder has it.")]


@templates_app.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_sets(context)


@templates_app.command("list")
def list_sets(context: typer.Context) -> None:
    """Show the parts of 'paper' and 'builtin', and whether they are on this machine."""
    print_frame(database(context).list_templates())


@templates_app.command()
def verify(
    context: typer.Context,
    templates: Annotated[
        str, typer.Argument(metavar="SET", help="'paper', 'builtin' or a folder.")
    ] = "paper",
) -> None:
    """Check a set's files, and load them as a fit would."""
    print_frame(database(context).verify_templates(templates))


@templates_app.command()
def fetch(
    context: typer.Context, folder: Annotated[Path, typer.Argument(help="The folder to fill.")]
) -> None:
    """Put the 'paper' set into a folder, for use as AGNDB_DATA on a machine with no network."""
    print(database(context).fetch_templates(folder))


@templates_app.command()
def build_stars(
    context: typer.Context,
    folder: SetFolder,
    imf: Annotated[
        str | None,
        typer.Option(
            help="The initial mass function: chabrier, kroupa, salpeter or van-dokkum.",
            show_default="chabrier",
        ),
    ] = None,
    log_metallicity: Annotated[
        float | None,
        typer.Option(
            help="Build only this log10(Z/Zsun), which suits only --model marshall.", show_default="several"
        ),
    ] = None,
    dsps: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read this HDF5 grid of DSPS instead. Needs --imf.")
    ] = None,
    templates: BaseSet = "paper",
    overwrite: Overwrite = False,
) -> None:
    """Make a set with a stellar grid from python-fsps, or from a DSPS file."""
    print(database(context).build_stars(**options(context)))


@templates_app.command()
def build_eigenspectra(
    context: typer.Context,
    folder: SetFolder,
    kind: Annotated[str, typer.Argument(help="Train galaxy or quasar eigenspectra.")],
    where: Annotated[
        str,
        typer.Option(
            metavar="SQL", help="A condition on the table 'spectra' that chooses objects of that kind alone."
        ),
    ],
    templates: BaseSet = "paper",
    overwrite: Overwrite = False,
) -> None:
    """Make a set of templates with eigenspectra trained on the spectra that you have ingested."""
    print(database(context).build_eigenspectra(**options(context)))
