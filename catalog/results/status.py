"""`status`: what the warehouse holds, and what to run next."""

import shlex

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.fitting.templates.sets import PAPER
from agndb.results.arguments import arguments_of_runs, can_repeat_sed

_CURRENT = """
    select command, subject, max(run_id), any_value(name) filter (not is_shown)
    from current_runs
    inner join stored_sets using (command, subject, settings_run_id)
    group by command, subject
"""


def read_status(connection: Connection) -> pl.DataFrame:
    rows, adviser = connection.sql(sql.step("status")).pl(), _Adviser(connection)
    commands = [
        shlex.join(["agndb", *words]) if command and (words := adviser.words(command, subject)) else None
        for command, subject in rows.select("command", "name").rows()
    ]
    return rows.drop("command").with_columns(next_command=pl.Series(commands, dtype=pl.String))


class _Adviser:
    """It advises the settings of the set in view. Any others would start a new set, and replace this one."""

    def __init__(self, connection: Connection) -> None:
        current, arguments = connection.execute(_CURRENT).fetchall(), arguments_of_runs(connection)
        [(self._labels,)] = connection.execute("select getvariable('results')::varchar").fetchall()
        self._names = {(command, subject): name for command, subject, _, name in current}
        self._arguments = {(command, subject): arguments[run_id] for command, subject, run_id, _ in current}
        self._unrepeatable = {
            subject
            for command, subject, run_id, _ in current
            if command == "fit sed" and not can_repeat_sed(connection, run_id)
        }
        # They are what follows --method and its value.
        self._spectra_options = {row[1]: arguments[row[2]][2:] for row in current if row[0] == "fit spectra"}

    def words(self, command: str, subject: str) -> list[str]:
        """There are none if no command would give the same settings."""
        name = self._names.get((command, subject))
        words = [*command.split(), *(["--name", name] if name else [])]
        if command == "fit sed":
            first = [*["--"] * subject.startswith("-"), subject]
            return (
                []
                if subject in self._unrepeatable
                else words + self._arguments.get((command, subject), first)
            )
        if command == "fit spectra":
            known = list(self._spectra_options.values())
            options = self._spectra_options.get(subject) or next(iter(known), [])
            words += ["--method", subject] * any(each != options for each in known)
            return words + (options[2:] if options[:2] == ["--templates", PAPER] else options)
        chosen = ["--results", self._labels] * bool(self._labels)
        return chosen + command.split() + self._arguments.get((command, subject), [])
