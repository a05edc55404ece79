"""`agndb fit sed`, `agndb fit population` and `agndb compare-lines`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from agndb.cli.app import Scheduler, SetName, TimeLimit, Workers, app, database, fit_app, options
from agndb.cli.output import print_frame


@fit_app.command("sed")
def fit_sed(
    context: typer.Context,
    catalog: Annotated[str, typer.Argument(metavar="NAME", help="The catalogue to fit.")] = "sample",
    sources: Annotated[
        list[str] | None,
        typer.Option("--source", metavar="ID", help="Fit only this source. Repeat it for more."),
    ] = None,
    model: Annotated[
        Literal["panchromatic", "marshall"] | None,
        typer.Option(
            help="'panchromatic' suits any AGN, and 'marshall' is the model of Marshall et al. 2022.",
            show_default="panchromatic",
        ),
    ] = None,
    preset: Annotated[
        Literal["paper", "quasars"] | None,
        typer.Option(
            help="'paper' follows Marshall et al. 2022 exactly. "
            "'quasars' has priors for quasars of unknown redshift."
        ),
    ] = None,
    engine: Annotated[
        Literal["native", "emcee"],
        typer.Option(help="Choose the sampler. emcee takes minutes for each source, and serves as a check."),
    ] = "native",
    likelihood: Annotated[
        Literal["flux", "magnitude"] | None,
        typer.Option(help="Compare the model with the data in flux or in magnitude.", show_default="flux"),
    ] = None,
    variability: Annotated[
        float | None,
        typer.Option(
            metavar="MAG",
            help="Allow the AGN's brightness at rest 4000 Å to vary by this much between surveys.",
            show_default="0.13",
        ),
    ] = None,
    joint: Annotated[
        bool,
        typer.Option(
            "--joint", help="Also fit the host's share of the light that 'agndb fit spectra' found."
        ),
    ] = False,
    xrays: Annotated[bool, typer.Option("--xrays", help="Also fit each source's X-ray fluxes.")] = False,
    free_redshift: Annotated[
        Literal["none", "uncertain", "missing", "all"] | None,
        typer.Option(
            help="Fit the redshifts that have an error ('uncertain'), the 'missing' ones too, or 'all'. "
            "That takes a few seconds for each source.",
            show_default="uncertain",
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Read priors, components and other settings from this TOML file."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Seed the random numbers.")] = 0,
    emcee_steps: Annotated[
        int | None, typer.Option(help="With --engine emcee, take this many steps.")
    ] = None,
    draws: Annotated[
        int | None,
        typer.Option(help="Keep this many draws of each fit, from 20 to 1,000.", show_default="1000"),
    ] = None,
    draws_of: Annotated[
        Literal["all", "preferred"] | None,
        typer.Option(
            help="For --model marshall, keep the draws of all four families, or of the preferred one.",
            show_default="all",
        ),
    ] = None,
    name: SetName = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    templates: Annotated[
        str | None,
        typer.Option(
            metavar="SET",
            help="Use the templates 'builtin', 'paper' or those in a folder.",
            show_default="the model's own",
        ),
    ] = None,
) -> None:
    """Fit an AGN and its host to each source's photometry. Results that are still current are kept."""
    print_frame(database(context).fit_sed(**options(context)))


@fit_app.command("population")
def fit_population(
    context: typer.Context,
    quantity: Annotated[
        str,
        typer.Argument(
            help="A quantity of the SED fits, such as log_mass, log_sfr, log_l_bol, alpha_ox, log_l_x or z. "
            "From spectra: log_mass_bh, log_mass_host or log_sigma."
        ),
    ] = "log_mass",
    against: Annotated[
        str | None, typer.Option(help="Fit a straight line against this second quantity.")
    ] = None,
    catalog: Annotated[str | None, typer.Option(help="The catalogue.", show_default="each")] = None,
    members: Annotated[
        str | None,
        typer.Option(
            metavar="QUERY",
            help="Fit groups of your own, from a table or query with the columns catalog, source_id and "
            "population. For spectra, the columns are spectrum_id and population.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seed the random numbers.")] = 0,
) -> None:
    """Find a quantity's mean and intrinsic scatter among the fitted sources, allowing for their errors."""
    fits = database(context).fit_population(**options(context))
    shown = ["mean", "scatter", *["slope"] * bool(against)]
    percentiles = [f"{name}_p{level}" for name in shown for level in (16, 50, 84)]
    summary = fits.select(
        "catalog", "population", "status", "n", *percentiles, "pivot_value" if against else "simple_mean"
    )
    print_frame(summary.with_columns(summary[name].round(3) for name in summary.columns[4:]))


@app.command()
def compare_lines(context: typer.Context) -> None:
    """Compare the emission lines in sources' spectra with those that their SED fits predict."""
    print_frame(database(context).compare_lines())
