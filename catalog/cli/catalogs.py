"""`agndb ingest table`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agndb.cli.app import assignments, database, ingest_app
from agndb.cli.output import print_frame
from agndb.errors import AgndbError
from agndb.progress import say

if TYPE_CHECKING:
    from agndb.jobs.ingest import IngestSummary


@ingest_app.command()
def table(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(help="CSV or other text, ECSV, FITS, VOTable, Parquet, IPAC or CDS.")
    ],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The catalogue to create or replace.")],
    dereddened: Annotated[
        bool | None,
        typer.Option(
            "--dereddened/--not-dereddened",
            help="Whether the photometry is already corrected for Galactic extinction.",
            show_default="only a CIGALE input is",
        ),
    ] = None,
    mapping: Annotated[
        Path | None,
        typer.Option(
            "--map", metavar="FILE.toml", help="Read the columns' meanings and units from this TOML file."
        ),
    ] = None,
    units: Annotated[
        list[str] | None,
        typer.Option(
            "--unit",
            metavar="[BAND=]UNIT",
            help="AB, Vega, Jy, mJy, uJy, nJy or nanomaggies: for all bands, or for one band or survey, "
            "as in wise=Vega.",
            show_default="the file's, the survey's, or AB",
        ),
    ] = None,
    zero_point: Annotated[
        float | None, typer.Option(help="The AB magnitude of a flux of 1, such as 25 for 3D-HST.")
    ] = None,
    filters: Annotated[
        list[str] | None,
        typer.Option(
            "--filter", metavar="BAND=CURVE", help="Give a band a known filter, or a file with its curve."
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column", metavar="QUANTITY=COLUMN", help="Say which column holds a quantity, as in z=zbest."
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Do not use this column. It is still stored."),
    ] = None,
    limit_sigma: Annotated[
        float | None, typer.Option(help="The upper limits are at this many sigma.")
    ] = None,
    trust_units: Annotated[
        bool, typer.Option("--trust-units", help="Accept values that are implausible in their unit.")
    ] = False,
) -> None:
    """Ingest your own catalogue, a survey's table, or the input of CIGALE or EAZY."""
    for_all = {unit for unit in units or () if "=" not in unit}
    if len(for_all) > 1:
        raise AgndbError("Only one --unit can be for all bands. Give the others as BAND=UNIT.")
    summary = database(context).ingest_table(
        file,
        name,
        dereddened=dereddened,
        mapping=mapping,
        unit=next(iter(for_all), None),
        band_units=dict(assignments([unit for unit in units or () if "=" in unit], "--unit", "BAND=UNIT")),
        zero_point=zero_point,
        filters=dict(assignments(filters, "--filter", "BAND=CURVE")),
        columns=dict(assignments(columns, "--column", "QUANTITY=COLUMN")),
        ignore=ignore or (),
        limit_sigma=limit_sigma,
        trust_units=trust_units,
    )
    print_summary(summary, with_readings=True)


def print_summary(summary: IngestSummary, *, with_readings: bool = False) -> None:
    print(
        f"{summary.catalog}: {summary.n_sources:,} sources, {summary.n_with_position:,} with a position, "
        f"{summary.n_with_redshift:,} with a redshift",
        flush=True,
    )
    if summary.bands.height:
        print_frame(summary.bands)
    if summary.bands.height and with_readings:
        print()
        print_frame(summary.readings)
    for note in summary.notes:
        say(note)
