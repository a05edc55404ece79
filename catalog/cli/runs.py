"""`agndb runs`, `agndb results` and `agndb remove`."""

from typing import Annotated

import typer

from agndb.cli.app import app, database
from agndb.cli.output import print_frame
from agndb.errors import AgndbError
from agndb.progress import say

runs_app = typer.Typer(help="List the commands that were run, compare two fits, or delete old results.")
app.add_typer(runs_app, name="runs")
results_app = typer.Typer(help="Name the results of different settings, and choose which ones to show.")
app.add_typer(results_app, name="results")

Label = Annotated[
    str, typer.Argument(metavar="SET", help="The set's name, or the number of one of its runs.")
]
Only = Annotated[str | None, typer.Option(help="Apply this to just one catalogue or method of the set.")]


@runs_app.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_runs(context)


@runs_app.command("list")
def list_runs(context: typer.Context) -> None:
    """List the runs, with how many of their results are shown."""
    print_frame(database(context).runs())


@runs_app.command()
def compare(
    context: typer.Context,
    first: Annotated[str, typer.Argument(help="A run's number, the name of a set of results, or 'shown'.")],
    second: Annotated[
        str,
        typer.Argument(help="The run or set to compare it with. Differences are this one minus the first."),
    ],
) -> None:
    """Show how two fits differ in their settings and results."""
    settings, results = database(context).compare_runs(first, second)
    print_frame(settings)
    print()
    print_frame(results)


@runs_app.command()
def prune(
    context: typer.Context,
    runs: Annotated[list[int] | None, typer.Argument(help="The runs' numbers.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Prune every finished run of this release.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be deleted.")] = False,
) -> None:
    """Delete these runs' results, except those that are shown or named."""
    if bool(runs) == every:
        raise AgndbError("Give either the runs' numbers or --all. 'agndb runs' lists them.")
    outcome = database(context).prune_runs(runs or "all", dry_run=dry_run)
    print_frame(outcome)
    if outcome.is_empty():
        say(
            "There is nothing to delete. Results that are shown or named always stay."
            + " To prune an unfinished run, or one of another release, give its number." * every
        )
    elif dry_run:
        say("Nothing was deleted.")


@results_app.callback(invoke_without_command=True)
def _list_sets_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_sets(context)


@results_app.command("list")
def list_sets(context: typer.Context) -> None:
    """List the sets of results. A set has one command's results for one choice of settings."""
    print_frame(database(context).result_sets())


@results_app.command()
def show(context: typer.Context, results: Label, only: Only = None) -> None:
    """Have the views, figures and exports show this set. The one shown until now is kept."""
    database(context).show_results(results, only=only)
    list_sets(context)


@results_app.command("name")
def give_name(
    context: typer.Context,
    results: Label,
    name: Annotated[str, typer.Argument(help="The new name.")],
    only: Only = None,
) -> None:
    """Name a set of results. Pruning never deletes a named set."""
    database(context).name_results(results, name, only=only)
    list_sets(context)


@results_app.command()
def unname(context: typer.Context, results: Label, only: Only = None) -> None:
    """Take a set's name away, so that pruning may delete it unless it is shown."""
    database(context).name_results(results, None, only=only)
    list_sets(context)


@app.command()
def remove(
    context: typer.Context,
    catalog: Annotated[str, typer.Argument(help="The catalogue's name.")],
    force: Annotated[bool, typer.Option("--force", help="Also delete what depends on it.")] = False,
) -> None:
    """Delete a catalogue. If fits, matches or the sample depend on it, list them and stop."""
    dependents = database(context).remove(catalog, force=force)
    if len(dependents):
        print_frame(dependents)
    say(f"Removed {catalog}.")
