"""Sets of results: which one a run adds to, their names, and which of them the views show.

A set is all that one command made of one catalogue or method, its subject, with the same settings. A label
stands for some sets: it is their name, the number of one of their runs, or 'shown'.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from agndb import sql
from agndb.errors import AgndbError
from agndb.warehouse.access import Warehouse

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

SHOWN = "shown"
_NAME = re.compile(r"[^\W\d][\w.+-]{0,59}")


@dataclasses.dataclass(frozen=True)
class WarehouseView(Warehouse):
    """A warehouse whose views read the sets with these labels in place of the shown ones."""

    labels: tuple[str, ...] = ()

    def including(self, run_id: int) -> WarehouseView:
        return dataclasses.replace(self, labels=(*self.labels, str(run_id)))

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with super().reading() as connection:
            look_at(connection, self.labels)
            yield connection

    @contextmanager
    def writing(self, *, create: bool = True) -> Iterator[Connection]:
        with super().writing(create=create) as connection:
            look_at(connection, self.labels)
            yield connection


@dataclasses.dataclass(frozen=True)
class ResultSet:
    """A row of `stored_sets`."""

    command: str
    subject: str
    settings_run_id: int
    name: str | None
    is_shown: bool

    @property
    def title(self) -> str:
        titles = {"fit sed": "SED fits of {}", "fit spectra": "{} decompositions"}
        return titles.get(self.command, "measurements of the {} decompositions").format(self.subject)


def look_at(connection: Connection, labels: Sequence[str]) -> None:
    """Have this connection's views read the sets with these labels. The last of each command counts."""
    if labels:
        for label in ",".join(labels).split(","):
            called(connection, label.strip())
        connection.execute("set variable results = ?", [",".join(labels)])


def called(connection: Connection, label: str | int) -> list[ResultSet]:
    """The sets that a label stands for. Only 'shown' may stand for none."""
    rows = connection.execute(
        "select command, subject, settings_run_id, name, is_shown from stored_sets "
        "semi join (from set_labels where label = ?) using (subject, settings_run_id) order by all",
        [str(label)],
    ).fetchall()
    if not rows and label != SHOWN:
        raise AgndbError(
            f"There is no set of results {str(label)[:60]!r}. "
            "Give a name or a run's number from the list that 'agndb results' prints."
        )
    return [ResultSet(*row) for row in rows]


def enter(connection: Connection, run_id: int, command: str, settings_hashes: Mapping[str, str]) -> None:
    """Add a run to the set of each of its subjects. A subject that had nothing to show now shows that set."""
    for subject, settings_hash in settings_hashes.items():
        key = {"run_id": run_id, "command": command, "subject": subject, "settings_hash": settings_hash}
        connection.execute(sql.step("runs/join_set"), key)
    connection.execute(
        "insert into stored_sets select command, subject, settings_run_id, null, false from set_runs "
        "anti join stored_sets using (subject, settings_run_id) where run_id = ?",
        [run_id],
    )
    for each in called(connection, run_id):
        if not each.is_shown and not _shows_anything(connection, each):
            show(connection, each)


def show(connection: Connection, chosen: ResultSet) -> int | None:
    """Returns the number of the set that was shown before."""
    rivals = [chosen.command, chosen.subject]
    [(before,)] = connection.execute(
        "select max(settings_run_id) from stored_sets where command = ? and subject = ? and is_shown", rivals
    ).fetchall()
    connection.execute(
        "update stored_sets set is_shown = (settings_run_id = ?) where command = ? and subject = ?",
        [chosen.settings_run_id, *rivals],
    )
    return before


def rename(connection: Connection, chosen: ResultSet, name: str | None) -> None:
    if name is not None and (not _NAME.fullmatch(name) or name == SHOWN):
        raise AgndbError(
            f"{name[:60]!r} cannot name a set of results. Begin with a letter, use up to 60 letters, "
            f"digits and the signs _ . + -, and avoid the word {SHOWN}."
        )
    if connection.execute(
        "from stored_sets where command = ? and subject = ? and name = ? and settings_run_id != ?",
        [chosen.command, chosen.subject, name, chosen.settings_run_id],
    ).fetchall():
        raise AgndbError(
            f"The name {name} belongs to {chosen.title} with other settings. "
            f"Give another name, or free this one with 'agndb results unname {name}'."
        )
    connection.execute(
        "update stored_sets set name = ? where subject = ? and settings_run_id = ?",
        [name, chosen.subject, chosen.settings_run_id],
    )


def _shows_anything(connection: Connection, rival: ResultSet) -> bool:
    return bool(
        connection.execute(
            "from result_sets where command = ? and subject = ? and is_shown and n_results > 0",
            [rival.command, rival.subject],
        ).fetchall()
    )
