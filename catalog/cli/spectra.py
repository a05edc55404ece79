"""`agndb ingest spectra`, `agndb fit spectra`, `agndb fit priors` and `agndb experiments`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from agndb.cli.app import (
    Scheduler,
    SetName,
    Templates,
    TimeLimit,
    Workers,
    app,
    assignments,
    database,
    fit_app,
    ingest_app,
    options,
)
from agndb.cli.output import print_frame
from agndb.errors import AgndbError
from agndb.progress import say


@ingest_app.command("spectra")
def ingest_spectra(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files, or folders to search.")
    ] = None,
    redshifts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A table that gives spectra their z or mw_ebv. "
            "It names them by spectrum_id, by targetid, or by plate, mjd and fiber.",
        ),
    ] = None,
    z: Annotated[
        float | None, typer.Option("--z", "--redshift", help="The redshift, for files that state none.")
    ] = None,
    ra: Annotated[
        float | None, typer.Option(metavar="DEG", help="The right ascension, if a file lacks it.")
    ] = None,
    dec: Annotated[
        float | None, typer.Option(metavar="DEG", help="The declination, if a file lacks it.")
    ] = None,
    mw_ebv: Annotated[
        float | None, typer.Option(metavar="MAG", help="The Galactic E(B-V) of every spectrum.")
    ] = None,
    dereddened: Annotated[
        bool,
        typer.Option("--dereddened", help="Every spectrum is already corrected for Galactic extinction."),
    ] = False,
    wavelength_unit: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT", help="The unit of wavelength, such as nm or um.", show_default="Angstrom"
        ),
    ] = None,
    flux_unit: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT",
            help="The unit of flux, such as '1e-17 erg/s/cm2/AA' or uJy. "
            "Give 'relative' if only the shape is calibrated.",
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="The column that holds the wavelength, flux, error, variance, ivar, mask or good pixels, "
            "by name or by number from 1, as in flux=FLAM. Repeatable.",
        ),
    ] = None,
    air: Annotated[
        bool | None, typer.Option("--air/--vacuum", help="Whether the wavelengths are in air or in vacuum.")
    ] = None,
    rest_frame: Annotated[
        bool | None,
        typer.Option("--rest-frame/--observed-frame", help="Whether the wavelengths were divided by 1 + z."),
    ] = None,
    resolution: Annotated[
        float | None, typer.Option(metavar="R", help="The resolving power: wavelength over FWHM.")
    ] = None,
    resolution_fwhm_aa: Annotated[
        float | None,
        typer.Option(
            "--resolution-fwhm", metavar="ANGSTROM", help="The instrument's FWHM, in place of --resolution."
        ),
    ] = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace",
            help="Forget the options given earlier for these files, and replace any stored spectra "
            "that have the same names.",
        ),
    ] = False,
    workers: Workers = None,
) -> None:
    """Ingest spectra from surveys, pipelines, FITS images or tables.

    Options such as --z fill in what a file does not say. They overrule a file only if you ingest it alone.
    """
    columns = dict(assignments(column, "--column", "ROLE=NAME"))
    if dereddened and mw_ebv:
        raise AgndbError("Give either --dereddened or --mw-ebv.")
    given = options(context)
    given.update(paths=paths or (), mw_ebv=0.0 if dereddened else mw_ebv, columns=columns)
    del given["column"], given["dereddened"]
    summary = database(context).ingest_spectra(**given)
    print(summary, flush=True)
    for note in summary.notes:
        say(note)
    if summary.skipped:
        raise typer.Exit(1)


@fit_app.command("spectra")
def fit_spectra(
    context: typer.Context,
    method: Annotated[
        Literal["robust", "paper", "all"],
        typer.Option(help="Use the robust method, that of Vanden Berk et al. 2006, or both."),
    ] = "all",
    spectra: Annotated[
        list[str] | None, typer.Option("--spectrum", metavar="ID", help="Fit only this spectrum. Repeatable.")
    ] = None,
    cosmology: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="H0 OM0",
            help="The Hubble constant and matter density of a flat universe, for luminosities.",
            show_default="70 0.3",
        ),
    ] = None,
    name: SetName = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    templates: Templates = "paper",
) -> None:
    """Split each spectrum into an AGN and its host. Results that are still current are kept."""
    print_frame(database(context).fit_spectra(**options(context)))


@fit_app.command("priors")
def fit_priors(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The JSON file to write.")],
    templates: Templates = "paper",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Train the robust method on ingested galaxies and quasars. Only eigenspectra of your own need this."""
    counts = database(context).fit_priors(output, templates=templates, overwrite=overwrite)
    print(f"Priors from {counts['galaxies']} galaxies and {counts['quasars']} quasars are in {output}")


@app.command()
def experiments(
    context: typer.Context,
    realisations: Annotated[int, typer.Option(help="Simulate this many noisy spectra for each case.")] = 1000,
    seed: Annotated[int, typer.Option(help="Seed the random numbers.")] = 0,
    workers: Workers = None,
    templates: Templates = "paper",
) -> None:
    """Repeat the simulations with which Vanden Berk et al. 2006 tested their method.

    The results are in the views whose names begin with experiment_.
    """
    print_frame(database(context).run_experiments(**options(context)))
