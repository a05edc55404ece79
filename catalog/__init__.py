"""Separate active galactic nuclei from their host galaxies, for a whole survey, in one DuckDB file."""

from agndb.api import Database, open
from agndb.errors import AgndbError
from agndb.notebook import fit_source

__all__ = ["AgndbError", "Database", "fit_source", "open"]
