"""`agndb plot`, `agndb report` and `agndb status`."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from agndb.api.figures import DEFAULT_REPORT
from agndb.cli.app import app, database
from agndb.cli.output import print_frame
from agndb.errors import AgndbError
from agndb.figures import PLOTS
from agndb.progress import say

_LONGEST_STEM_BYTES = 150
_LISTING = "\n\n".join(
    f"{name}{' ID' * (plot.subject in ('source', 'spectrum'))}: {plot.caption}"
    for name, plot in PLOTS.items()
)


@app.command(epilog=_LISTING, no_args_is_help=True)
def plot(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="One of the figures listed below.")],
    object_id: Annotated[
        str | None, typer.Argument(metavar="ID", help="The id of the source or spectrum.")
    ] = None,
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .png, .pdf or .svg file. Repeatable.",
            show_default="NAME-ID.png",
        ),
    ] = None,
    catalog: Annotated[str | None, typer.Option(help="The catalogue, if you have fitted several.")] = None,
    family: Annotated[
        str | None,
        typer.Option(
            help="For --model marshall, which of its four families of models to draw.",
            show_default="the preferred one",
        ),
    ] = None,
    method: Annotated[
        Literal["robust", "paper"] | None,
        typer.Option(
            help="For spectra, which method's results to draw.", show_default="robust, if it was run"
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=NUMBER", help="Give a constant that a figure below asks for."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Draw a figure for a paper."""
    from agndb.figures.style import save

    parameters = dict(map(_parameter, settings or ()))
    figure = database(context).plot(
        name, object_id, catalog=catalog, family=family, method=method, parameters=parameters
    )
    stem = re.sub(r"[^\w.+-]", "_", f"{name}-{object_id}" if object_id else name)
    if len(stem.encode()) > _LONGEST_STEM_BYTES:  # The digest keeps apart ids that begin alike.
        digest = hashlib.sha256(str(object_id).encode()).hexdigest()[:8]
        stem = f"{stem.encode()[:_LONGEST_STEM_BYTES].decode(errors='ignore')}-{digest}"
    for path in output or [Path(f"{stem}.png")]:
        save(figure, path, overwrite=overwrite)
        print(path)


def _parameter(setting: str) -> tuple[str, float]:
    name, _, value = setting.partition("=")
    try:
        return name, float(value)
    except ValueError:
        raise AgndbError(f"Give --set as NAME=NUMBER, not {setting!r}.") from None


@app.command()
def report(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Argument(help="Where to write it. An earlier report is replaced, and your own files are kept."),
    ] = Path(DEFAULT_REPORT),
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, help="Use at most this many processes. Each takes about 0.5 GB.", show_default="2"
        ),
    ] = None,
) -> None:
    """Write web pages in which to look through every fit. They need no server or network."""
    print(database(context).report(folder, workers=workers))


@app.command()
def status(context: typer.Context) -> None:
    """Count what is ingested, fitted, failed or out of date, and say what to run next."""
    rows = database(context).status()
    print_frame(rows.drop("next_command"))
    commands = rows["next_command"].drop_nulls().unique(maintain_order=True).to_list()
    say("\nNext:\n  " + "\n  ".join(commands or ["agndb report" if len(rows) else "agndb ingest --help"]))
