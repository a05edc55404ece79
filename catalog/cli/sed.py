"""`agndb fit sed`, `agndb fit population` and `agndb compare-lines`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from agndb.cli.app import Scheduler, SetName, Templates, TimeLimit, Workers, app, database, fit_app
from agndb.cli.output import print_frame


@fit_app.command("sed")
def fit_sed(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The catalogue to fit.")] = "sample",
    source: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Fit only this source. Repeatable.")
    ] = None,
    preset: Annotated[
        Literal["paper", "quasars"] | None,
        typer.Option(help="The paper's model and Eq. 2; or priors for quasars without redshifts."),
    ] = None,
    engine: Annotated[
        Literal["native", "emcee"], typer.Option(help="emcee is the paper's procedure, at minutes a source.")
    ] = "native",
    likelihood: Annotated[
        Literal["flux", "magnitude"] | None, typer.Option(help="What is Gaussian.", show_default="flux")
    ] = None,
    variability: Annotated[
        float | None,
        typer.Option(
            metavar="MAG", help="The disc's scatter between surveys at rest 4000 Å.", show_default="0.13"
        ),
    ] = None,
    joint: Annotated[
        bool, typer.Option("--joint", help="Use the host fractions of decomposed spectra.")
    ] = False,
    free_redshift: Annotated[
        Literal["none", "uncertain", "missing", "all"] | None,
        typer.Option(help="Which redshifts to fit, at seconds a source.", show_default="uncertain"),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="TOML with priors, error floor, cosmology and more.")
    ] = None,
    seed: Annotated[int, typer.Option(help="With a source's id, this fixes its random numbers.")] = 0,
    emcee_steps: Annotated[
        int | None, typer.Option(help="Length of the emcee engine's tempered run.")
    ] = None,
    draws: Annotated[
        int | None, typer.Option(help="Draws to keep of each fit, from 20.", show_default="1000")
    ] = None,
    draws_of: Annotated[
        Literal["all", "preferred"] | None,
        typer.Option(help="The families whose draws are kept.", show_default="all"),
    ] = None,
    set_name: SetName = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    templates: Templates = "paper",
) -> None:
    """Fit AGN and host models to photometry (Marshall et al. 2022). Current results are kept."""
    summary = database(context).fit_sed(
        name,
        sources=source,
        preset=preset,
        engine=engine,
        likelihood=likelihood,
        variability=variability,
        joint=joint,
        free_redshift=free_redshift,
        config=config,
        seed=seed,
        emcee_steps=emcee_steps,
        templates=templates,
        draws=draws,
        draws_of=draws_of,
        name=set_name,
        workers=workers,
        scheduler=scheduler,
        time_limit=time_limit,
    )
    print_frame(summary)


@fit_app.command("population")
def fit_population(
    context: typer.Context,
    quantity: Annotated[
        str, typer.Argument(help="A parameter, or log_l_bol, alpha_ox, log_l_x or z.")
    ] = "log_mass",
    against: Annotated[str | None, typer.Option(help="Another of them, for a linear relation.")] = None,
    catalog: Annotated[str | None, typer.Option(help="The catalogue.", show_default="each")] = None,
    members: Annotated[
        str | None,
        typer.Option(metavar="QUERY", help="A relation or query with catalog, source_id and population."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the random numbers.")] = 0,
) -> None:
    """Infer a population's mean, intrinsic scatter and slope from its sources' posterior draws."""
    fits = database(context).fit_population(
        quantity, against=against, catalog=catalog, members=members, seed=seed
    )
    shown = ["mean", "scatter", *["slope"] * bool(against)]
    percentiles = [f"{name}_p{level}" for name in shown for level in (16, 50, 84)]
    summary = fits.select(
        "catalog", "population", "status", "n", *percentiles, "pivot_value" if against else "simple_mean"
    )
    print_frame(summary.with_columns(summary[name].round(3) for name in summary.columns[4:]))


@app.command()
def compare_lines(context: typer.Context) -> None:
    """Measure line strengths in the spectra of fitted sources, beside what their photometry predicts."""
    print_frame(database(context).compare_lines())
