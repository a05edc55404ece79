"""`agndb ingest` for each of the papers' catalogues."""

from pathlib import Path
from typing import Annotated

import typer

from agndb.cli.app import database, ingest_app, options
from agndb.cli.catalogs import print_summary
from agndb.progress import say

File = Annotated[
    Path | None, typer.Option("--file", metavar="FILE", help="Read this file, and do not ask the archive.")
]
Name = Annotated[str, typer.Option("--name", metavar="NAME", help="The catalogue to create or replace.")]
Region = Annotated[
    tuple[float, float, float, float] | None,
    typer.Option(
        metavar="RA RA DEC DEC", help="The box to ask for, in degrees.", show_default="the field of XMM-SERVS"
    ),
]
Rerun = Annotated[str, typer.Option(help="The release and layer, such as pdr3_dud_rev or pdr3_wide.")]


@ingest_app.command()
def xmm_servs(
    context: typer.Context,
    file: File = None,
    name: Annotated[
        str | None,
        typer.Option(
            help="The name to give the catalogue.", show_default="xmm_servs, or xmm_servs_b for Table B"
        ),
    ] = None,
    table_b: Annotated[
        bool,
        typer.Option("--table-b", help="Download their Table B, which lists every candidate counterpart."),
    ] = False,
    min_p_any: Annotated[
        float | None,
        typer.Option(help="In Table B, accept a counterpart whose probability is at least this."),
    ] = None,
) -> None:
    """The X-ray sources of XMM-SERVS (Chen et al. 2018), from VizieR."""
    print_summary(database(context).ingest_xmm_servs(**options(context)))


@ingest_app.command()
def hsc(
    context: typer.Context,
    file: File = None,
    name: Name = "hsc",
    rerun: Rerun = "pdr2_dud",
    region: Region = None,
) -> None:
    """Subaru HSC's grizy photometry, from its archive.

    It reads your account from $HSC_SSP_CAS_USERNAME and $HSC_SSP_CAS_PASSWORD, or else asks for it.
    """
    print_summary(database(context).ingest_hsc(**options(context)))


@ingest_app.command()
def video(
    context: typer.Context,
    file: File = None,
    name: Name = "video",
    region: Region = None,
    system: Annotated[
        str | None,
        typer.Option(metavar="AB|Vega", help="The file's magnitude system.", show_default="ESO AB, VSA Vega"),
    ] = None,
) -> None:
    """VISTA VIDEO's ZYJHKs photometry, from ESO, or from a file of the VISTA Science Archive (VSA)."""
    print_summary(database(context).ingest_video(**options(context)))


@ingest_app.command()
def swire(context: typer.Context, file: File = None, name: Name = "swire", region: Region = None) -> None:
    """SWIRE's Spitzer photometry of XMM-LSS, from IRSA."""
    print_summary(database(context).ingest_swire(**options(context)))


@ingest_app.command()
def servs(context: typer.Context, file: File = None, name: Name = "servs", region: Region = None) -> None:
    """SERVS's deeper 3.6 and 4.5 micron photometry of XMM-LSS, from IRSA."""
    print_summary(database(context).ingest_servs(**options(context)))


@ingest_app.command()
def sdss_quasars(context: typer.Context, file: File = None, name: Name = "dr16q") -> None:
    """The SDSS quasar catalogue DR16Q, from VizieR."""
    print_summary(database(context).ingest_sdss_quasars(**options(context)))


@ingest_app.command()
def sdss_agn(context: typer.Context, file: File = None, name: Name = "sdss_agn") -> None:
    """The 11,647 AGN of Vanden Berk et al. 2006 with the paper's results, from VizieR."""
    print_summary(database(context).ingest_sdss_agn(**options(context)))


@ingest_app.command()
def sdss_spectra(
    context: typer.Context,
    names: Annotated[
        list[str], typer.Argument(metavar="NAME", help="PLATE-MJD-FIBER, or a catalogue such as sdss_agn.")
    ],
    folder: Annotated[
        Path | None, typer.Option(help="Where to keep the files.", show_default="the cache")
    ] = None,
) -> None:
    """Download SDSS spectra by plate, MJD and fibre, and ingest them."""
    summary = database(context).ingest_sdss_spectra(names, folder=folder)
    print(summary, flush=True)
    if summary.n_new:
        say("'agndb ingest sdss-imaging' adds the photometry that aperture corrections need.")
    raise typer.Exit(1 if summary.skipped else 0)


@ingest_app.command()
def sdss_imaging(context: typer.Context, file: File = None) -> None:
    """SDSS's photometry of the ingested spectra's objects, to correct for light outside the fibre."""
    print(database(context).ingest_sdss_imaging(file))


@ingest_app.command()
def hsc_cutouts(
    context: typer.Context,
    catalog: Annotated[str, typer.Argument(help="The catalogue whose sources are pictured.")] = "sample",
    rerun: Rerun = "pdr2_dud",
    size: Annotated[float, typer.Option(metavar="ARCSEC", help="The width of an image.")] = 10.0,
) -> None:
    """HSC's g, r and i images of each source, for the figures. Needs the same account as 'ingest hsc'."""
    print(database(context).ingest_hsc_cutouts(catalog, rerun=rerun, size_arcsec=size))
