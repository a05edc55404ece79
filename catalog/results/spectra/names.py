"""Checking the names of spectra that the user gives."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError


def require_spectra(connection: Connection, spectrum_ids: Sequence[str] | None) -> None:
    """Refuse a warehouse without spectra, or without one of those named."""
    if not connection.execute("select 1 from spectra limit 1").fetchall():
        raise AgndbError("The warehouse holds no spectra. Run 'agndb ingest spectra' first.")
    if not spectrum_ids:
        return
    unknown = "select unnest(?::varchar[]) except select spectrum_id from spectra limit 1"
    for (name,) in connection.execute(unknown, [spectrum_ids]).fetchall():
        nearest = "select spectrum_id from spectra order by levenshtein(spectrum_id, ?), spectrum_id limit 3"
        names = ", ".join(each for (each,) in connection.execute(nearest, [name]).fetchall())
        raise AgndbError(f"There is no spectrum {name!r}. The nearest names are {names}.")


def is_every_spectrum(connection: Connection, spectrum_ids: Sequence[str] | None) -> bool:
    """Of names that `require_spectra` has passed."""
    [(count,)] = connection.execute("select count(*) from spectra").fetchall()
    return spectrum_ids is None or len(set(spectrum_ids)) == count
