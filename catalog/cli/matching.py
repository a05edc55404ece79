"""`agndb match`, `agndb counterparts` and `agndb sample`."""

from typing import Annotated

import typer

from agndb.cli.app import app, assignments, database, options
from agndb.cli.output import print_frame
from agndb.errors import AgndbError
from agndb.progress import say


def _catalog(help_text: str, default: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="NAME", help=help_text, show_default=default, rich_help_panel="Catalogues")


@app.command()
def match(
    context: typer.Context,
    left: Annotated[str, typer.Argument(help="The catalogue whose sources are looked up.")],
    right: Annotated[str, typer.Argument(help="The catalogue that is searched.")],
    radius: Annotated[float, typer.Option(metavar="ARCSEC", help="The largest separation.")],
) -> None:
    """Match two catalogues by position.

    The table 'neighbours' gets every pair within the radius, and 'matches' has each source's nearest.
    """
    found = database(context).match(left, right, radius)
    print(
        f"{found.n_matched:,} of {found.n_left:,} positions in {left} match {right} within {radius:g} arcsec"
    )
    print(f"{found.n_with_rivals:,} have a rival; {found.n_pairs:,} pairs in all")
    if found.chance_rate is None:
        print(f"The rate of chance matches is unknown: {found.chance_rate_note}")
    else:
        print(
            f"{found.chance_rate:.2%} would match by chance, judging by {found.n_shifted:,} shifted positions"
        )


@app.command()
def counterparts(
    context: typer.Context,
    left: Annotated[str, typer.Argument(help="The catalogue whose sources need counterparts.")],
    right: Annotated[list[str], typer.Argument(help="The catalogues to search.")],
    radius: Annotated[
        float,
        typer.Option(metavar="ARCSEC", help="How far to look. Five times the position error is enough."),
    ],
    error: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CATALOG=ARCSEC",
            help="Use this position error (one sigma along each axis) for a whole catalogue. Repeatable.",
            show_default="each source's pos_err",
        ),
    ] = None,
    area: Annotated[
        float | None,
        typer.Option(
            metavar="DEG2",
            help="Take the searched catalogues to be spread evenly over this area.",
            show_default="measure the density around each source",
        ),
    ] = None,
    completeness: Annotated[
        float | None,
        typer.Option(
            metavar="C",
            help="Fix the prior completeness, to reproduce the results of the NWAY package.",
            show_default="fit it",
        ),
    ] = None,
    magnitude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CATALOG=COLUMN",
            help="Also judge candidates by this column, band or colour, such as hsc_g-hsc_r. Repeatable.",
        ),
    ] = None,
) -> None:
    """Find each source's likeliest counterpart in other catalogues, with its probability.

    The result is the table 'counterparts'.
    """
    magnitudes: dict[str, list[str]] = {}
    for name, column in assignments(magnitude, "--magnitude", "CATALOG=COLUMN"):
        magnitudes.setdefault(name, []).append(column)
    try:
        errors = {name: float(text) for name, text in assignments(error, "--error", "CATALOG=ARCSEC")}
    except ValueError:
        raise AgndbError(f"Give --error as CATALOG=ARCSEC, with a number, as in {right[0]}=0.1.") from None
    found = database(context).counterparts(
        left,
        right,
        radius,
        errors_arcsec=errors,
        area_deg2=area,
        completeness=completeness,
        magnitudes=magnitudes,
    )
    print(f"{found.n_secure:,} of {found.n_left:,} positions in {left} have a counterpart with p_any >= 0.8")
    if found.purity is not None:
        print(f"The best candidate should be the right one for {found.purity:.1%} of those")
    if completeness is None:
        print(f"The fitted completeness is {found.completeness:.1%}")
    for note in found.notes:
        say(note)


@app.command()
def sample(
    context: typer.Context,
    min_z: Annotated[float, typer.Option(help="Keep only sources above this redshift.")] = 0.7,
    blend_radius_arcsec: Annotated[
        float,
        typer.Option(
            "--blend-radius",
            metavar="ARCSEC",
            help="Drop a source that has a neighbour within this distance. 0 turns the cut off.",
        ),
    ] = 2.0,
    min_bands: Annotated[
        int | None,
        typer.Option(
            help="Drop a source with fewer usable bands than this.", show_default="10, or all if fewer"
        ),
    ] = None,
    match_radius_arcsec: Annotated[
        float,
        typer.Option(
            "--match-radius", metavar="ARCSEC", help="How far the same object may lie in another catalogue."
        ),
    ] = 1.0,
    z_tolerance: Annotated[
        float, typer.Option(help="Flag two redshifts that differ by more than this times 1 + z.")
    ] = 0.01,
    require_quasar: Annotated[
        bool, typer.Option("--require-quasar", help="Keep only sources in the quasar catalogue.")
    ] = False,
    use_counterparts: Annotated[
        bool,
        typer.Option(
            "--counterparts/--no-counterparts",
            help="Use what 'agndb counterparts' found for the parent, if any.",
        ),
    ] = True,
    min_p_any: Annotated[
        float | None,
        typer.Option(
            help="Drop a source whose probability of having a counterpart is below this.", show_default="0.8"
        ),
    ] = None,
    min_p_i: Annotated[
        float | None,
        typer.Option(
            help="Drop a source if the probability that its best candidate is the right one is below this.",
            show_default="0.5",
        ),
    ] = None,
    bands: Annotated[
        list[str] | None,
        typer.Option(
            "--band",
            metavar="NAME",
            help="Keep this band. Repeatable.",
            show_default="the paper's ten, or all",
        ),
    ] = None,
    parent: Annotated[
        str | None,
        _catalog("The catalogue to select from.", "XMM-SERVS, the one with counterparts, or your only table"),
    ] = None,
    photometry: Annotated[
        list[str] | None,
        _catalog(
            "Take photometry from this catalogue. Repeat it, the best first.",
            "the counterparts, HSC, VIDEO, SWIRE, SERVS",
        ),
    ] = None,
    redshifts: Annotated[
        list[str] | None,
        _catalog(
            "Take redshifts from this catalogue. Repeat it, the best first.",
            "the parent, the counterparts, DR16Q",
        ),
    ] = None,
    neighbours: Annotated[
        str | None, _catalog("Look for blended neighbours in this catalogue.", "HSC")
    ] = None,
    quasars: Annotated[str | None, _catalog("The list of quasars with SDSS spectra.", "DR16Q")] = None,
) -> None:
    """Combine catalogues, and select the sources to fit with the cuts of Marshall et al. 2022.

    The result is the catalogue 'sample'. The table 'sample_drops' says why a source was left out.
    """
    summary = database(context).sample(**options(context))
    print_frame(summary.funnel.select("step", "remaining", "dropped", "description"))
    for note in summary.notes:
        say(note)
