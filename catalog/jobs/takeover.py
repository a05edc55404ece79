"""After a run: showing its results if they may replace the shown ones, or else saying where they are."""

import os
import shlex
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from agndb.progress import say
from agndb.warehouse import sets
from agndb.warehouse.sets import ResultSet, WarehouseView

_VIEW_AND_FIGURE = {
    "fit sed": ("sed_results", "sed"),
    "fit spectra": ("decompositions", "spectrum"),
    "measure": ("spectrum_quantities", "line-fits"),
}


def take_over(
    warehouse: WarehouseView, run_id: int, *, is_whole: bool, name: str | None, progress: bool
) -> None:
    """Other settings replace the shown ones only after an unnamed run has finished every object."""
    own = warehouse.including(run_id)
    with own.reading() as connection:
        apart = [each for each in sets.called(connection, run_id) if not each.is_shown]
    if not apart:
        return
    if name is not None:
        reason = f"they are named {name}"
    elif not is_whole:
        reason = "they are a trial, on some objects and with other settings"
    elif warehouse.labels:
        reason = "they were made from results that are not shown"
    else:
        with own.writing(create=False) as connection:
            unfinished = {each: _count_unfinished(connection, each) for each in apart}
            replaced = {each: sets.show(connection, each) for each in apart if not unfinished[each]}
        for each, before in replaced.items() if progress else ():
            undo = f" The earlier ones are kept, and 'agndb results show {before}' shows them again."
            say(f"The views now show these {each.title}.{undo if before else ''}")
        apart = [each for each in apart if unfinished[each]]
        reason = f"{sum(unfinished.values()):,} objects have no result yet. The same command tries them again"
    if apart and (progress or name is None):
        say(_directions(warehouse, apart, name or str(run_id), reason))


def explain_interruption(run_id: int, *, is_apart: bool) -> None:
    say(
        "Stopped. What was finished is kept, and the same command does the rest."
        + f" The views still show the earlier results; --results {run_id} reads the new ones." * is_apart
    )


def _count_unfinished(connection: Connection, chosen: ResultSet) -> int:
    [(count,)] = connection.execute(
        "select coalesce(sum(n), 0) from result_states where command = ? and subject = ? and is_unfinished",
        [chosen.command, chosen.subject],
    ).fetchall()
    return count


def _directions(warehouse: WarehouseView, apart: list[ResultSet], label: str, reason: str) -> str:
    view, figure = _VIEW_AND_FIGURE[apart[0].command]
    labels, program = ",".join([*warehouse.labels, label]), _program(warehouse.path)
    reading = f"{program} --results {shlex.quote(labels)}"
    commands = {
        "Query": f'{reading} sql "from {view} where run_id is not null"',
        "Plot": f"{reading} plot {figure} ID",
        "Export": f"{reading} export {view} -o results-{label}.fits",
        "Compare": f"{program} runs compare shown {label}",
        "Show": f"{program} results show {label}",
    }
    if apart[0].command == "measure":
        del commands["Compare"]
    return "\n".join(
        [
            f"These {' and '.join(each.title for each in apart)} are kept apart, because {reason}.",
            "The views still show the earlier ones. To use the new ones:",
            *(f"  {verb + ':':9}{command}" for verb, command in commands.items()),
            f"  In Python, agndb.open({str(warehouse.path)!r}, results={labels!r}) reads them.",
        ]
    )


def _program(path: Path) -> str:
    """With --db, unless the commands find this warehouse without it."""
    usual = Path(os.environ.get("AGNDB_DB") or "agndb.duckdb").expanduser().absolute()
    return "agndb" if path == usual else shlex.join(["agndb", "--db", str(path)])
