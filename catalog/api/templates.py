"""Template sets: listing, checking and building them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from agndb.api.base import DatabaseBase

if TYPE_CHECKING:
    import polars as pl


class TemplateSets(DatabaseBase):
    def list_templates(self) -> pl.DataFrame:
        """Each part of `paper` and `builtin`, and whether it is on this machine."""
        from agndb.jobs.templates.inventory import list_sets

        return list_sets()

    def verify_templates(self, templates: str | os.PathLike[str] = "paper") -> pl.DataFrame:
        """Check a set's files, and load them as a fit would. Raises `AgndbError` at the first fault."""
        from agndb.jobs.templates.inventory import verify_set

        return verify_set(os.fspath(templates))

    def fetch_templates(self, folder: str | os.PathLike[str]) -> Path:
        """Put the `paper` set into a folder, for use as `AGNDB_DATA` on a machine with no network."""
        from agndb.jobs.templates.inventory import fetch_paper

        return fetch_paper(Path(folder).expanduser().absolute())

    def build_stars(
        self,
        folder: str | os.PathLike[str],
        *,
        imf: str | None = None,
        log_metallicity: float | None = None,
        dsps: str | os.PathLike[str] | None = None,
        templates: str | os.PathLike[str] = "paper",
        overwrite: bool = False,
    ) -> Path:
        """Make `folder` a template set with a stellar grid from python-fsps, and return the grid's file.

        Args:
            folder: Give it as `templates` to a fit.
            imf: "chabrier" (the default), "kroupa", "salpeter" or "van-dokkum".
            log_metallicity: Build only this log10(Z/Z☉), for Marshall et al.'s model. By default the set
                has several metallicities, and serves both models.
            dsps: An HDF5 grid of DSPS to read instead. `imf` must then say which IMF it has.
            templates: The set that supplies the parts which the folder lacks.
            overwrite: Replace the folder's grid if it has one.
        """
        from agndb.jobs.templates.building import build_stars

        return build_stars(
            Path(folder).expanduser(),
            imf=imf,
            log_metallicity=log_metallicity,
            dsps=None if dsps is None else Path(dsps).expanduser(),
            base_set=os.fspath(templates),
            overwrite=overwrite,
        )

    def build_eigenspectra(
        self,
        folder: str | os.PathLike[str],
        kind: str,
        *,
        where: str,
        templates: str | os.PathLike[str] = "paper",
        overwrite: bool = False,
    ) -> Path:
        """Make `folder` a template set with eigenspectra of the warehouse's spectra, and return their file.

        Args:
            folder: Give it as `templates` to a fit.
            kind: "galaxy" or "quasar".
            where: A SQL condition on the table `spectra`, which chooses pure examples of that kind.
            templates: The set that supplies the parts which the folder lacks.
            overwrite: Replace the folder's eigenspectra of that kind if it has them.
        """
        from agndb.jobs.templates.eigenspectra import build_eigenspectra

        return build_eigenspectra(
            self._warehouse,
            Path(folder).expanduser(),
            kind,
            where,
            base_set=os.fspath(templates),
            overwrite=overwrite,
        )
