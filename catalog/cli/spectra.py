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
    database,
    fit_app,
    ingest_app,
)
from agndb.cli.output import print_frame
from agndb.errors import AgndbError
from agndb.progress import say


@ingest_app.command("spectra")
def ingest_spectra(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="Files, or folders to search.")
    ] = None,
    redshifts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A table of z or mw_ebv by spectrum_id, plate, mjd and fiber, or targetid."
        ),
    ] = None,
    z: Annotated[
        float | None, typer.Option("--z", "--redshift", help="The redshift of every spectrum.")
    ] = None,
    ra: Annotated[float | None, typer.Option(metavar="DEG", help="Their right ascension.")] = None,
    dec: Annotated[float | None, typer.Option(metavar="DEG", help="Their declination.")] = None,
    mw_ebv: Annotated[float | None, typer.Option(metavar="MAG", help="Their Galactic E(B-V).")] = None,
    dereddened: Annotated[
        bool, typer.Option("--dereddened", help="They are already corrected for Galactic extinction.")
    ] = False,
    wavelength_unit: Annotated[
        str | None,
        typer.Option(metavar="UNIT", help="For plain tables.", show_default="the file's, or Angstrom"),
    ] = None,
    flux_unit: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT", help="For plain tables: '1e-17 erg/s/cm2/AA', uJy, ...", show_default="the file's"
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let a plain table replace another file's spectrum of its name.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Ingest SDSS spec and spSpec files, DESI coadds, or tables of wavelength, flux and error."""
    if dereddened and mw_ebv:
        raise AgndbError("Give either --dereddened or --mw-ebv.")
    summary = database(context).ingest_spectra(
        paths or (),
        redshifts=redshifts,
        z=z,
        ra=ra,
        dec=dec,
        mw_ebv=0.0 if dereddened else mw_ebv,
        wavelength_unit=wavelength_unit,
        flux_unit=flux_unit,
        replace=replace,
        workers=workers,
    )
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
        typer.Option(help="robust is Bayesian; paper is that of Vanden Berk et al. 2006."),
    ] = "all",
    spectrum: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Fit only this spectrum. Repeatable.")
    ] = None,
    set_name: SetName = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    templates: Templates = "paper",
) -> None:
    """Decompose spectra into AGN and host with eigenspectra. Current results are kept."""
    print_frame(
        database(context).fit_spectra(
            method,
            spectra=spectrum,
            templates=templates,
            name=set_name,
            workers=workers,
            scheduler=scheduler,
            time_limit=time_limit,
        )
    )


@fit_app.command("priors")
def fit_priors(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The JSON file to write.")],
    templates: Templates = "paper",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Train the robust method's priors for a set of eigenspectra, on ingested galaxies and quasars."""
    counts = database(context).fit_priors(output, templates=templates, overwrite=overwrite)
    print(f"Priors from {counts['galaxies']} galaxies and {counts['quasars']} quasars are in {output}")


@app.command()
def experiments(
    context: typer.Context,
    realisations: Annotated[int, typer.Option(help="Noisy spectra for each case.")] = 1000,
    seed: Annotated[int, typer.Option(help="Fixes the noise.")] = 0,
    workers: Workers = None,
    templates: Templates = "paper",
) -> None:
    """Repeat the simulations of Vanden Berk et al. 2006. The results are in the experiment_* views."""
    db = database(context)
    print_frame(
        db.run_experiments(realisations=realisations, seed=seed, templates=templates, workers=workers)
    )
