"""Writing relations, queries and draws to files."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from agndb.api.base import DatabaseBase
from agndb.warehouse.memory import in_little_memory

if TYPE_CHECKING:
    from agndb.fitting.arrays import Floats


class Exports(DatabaseBase):
    def export(
        self,
        relation: str,
        path: str | os.PathLike[str],
        *,
        caption: str | None = None,
        overwrite: bool = False,
    ) -> int:
        """Write rows to a file, with their units and descriptions, and return how many there were.

        Args:
            relation: The name of a table or view, or a query.
            path: Its suffix names the format: .csv, .ecsv, .fits, .vot, .parquet, .tex, or .mrt for the
                journals' machine-readable table.
            caption: The table's caption, or its description in the formats that have no caption.
            overwrite: Replace that file if it exists.
        """
        from agndb.exports.files import export_rows

        file = Path(path).expanduser()
        return in_little_memory(
            self._warehouse,
            lambda each: export_rows(each, relation, file, caption=caption, overwrite=overwrite),
        )

    def draws(
        self,
        source_id: object,
        *,
        catalog: str | None = None,
        family: str | None = None,
        chains: bool = False,
        path: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
    ) -> dict[str, Floats]:
        """A source's posterior for ArviZ: each free parameter's draws, of shape (chains, draws).

        Args:
            source_id: The source's id.
            catalog: Needed only where several have the id.
            family: By default, the preferred one.
            chains: The emcee engine's walkers, in place of the one chain of equally weighted draws.
            path: A .npz or .json file to save them to.
            overwrite: Replace that file if it exists.
        """
        from agndb.exports.draws import SUFFIXES, read_draws, write_draws
        from agndb.exports.files import exported_file

        with self._warehouse.reading() as connection:
            draws = read_draws(connection, str(source_id), catalog, family, chains=chains)
        if path is not None:
            with exported_file(
                self._warehouse, Path(path).expanduser(), SUFFIXES, overwrite=overwrite
            ) as file:
                write_draws(draws, file, Path(path).suffix)
        return draws
