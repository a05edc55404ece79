"""The Python API. Each command is a method, which imports its libraries only when called."""

import os
from pathlib import Path

from agndb.api.catalogs import Catalogs
from agndb.api.exports import Exports
from agndb.api.figures import Figures
from agndb.api.matching import Matching
from agndb.api.quantities import Quantities
from agndb.api.queries import Queries
from agndb.api.runs import Runs
from agndb.api.sed import Sed
from agndb.api.spectra import Spectra
from agndb.api.surveys import Surveys
from agndb.api.templates import TemplateSets

DEFAULT_FILE = "agndb.duckdb"


class Database(
    Catalogs, Surveys, Matching, Sed, Spectra, Quantities, Exports, Figures, TemplateSets, Runs, Queries
):
    """One warehouse file. It is locked only while a method reads or commits, so there is nothing to close."""


def open(
    path: str | os.PathLike[str] | None = None, *, results: str | int | None = None, progress: bool = True
) -> Database:
    """The warehouse at `path`, by default `$AGNDB_DB` and then `agndb.duckdb`.

    The first ingest creates the file. With `progress`, long jobs report on standard error.
    `results` is the name or run number of a set of results to read in place of the shown one.
    """
    return Database(
        Path(path or os.environ.get("AGNDB_DB") or DEFAULT_FILE), results=results, progress=progress
    )
