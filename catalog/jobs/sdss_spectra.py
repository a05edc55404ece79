"""`ingest sdss-spectra`: which spectra are wanted and missing, and downloading them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agndb.errors import AgndbError
from agndb.files import make_folder
from agndb.ingest.archives.session import Archive
from agndb.ingest.surveys import sdss_spectra
from agndb.progress import progress_bar
from agndb.warehouse import Warehouse, catalogs
from agndb.workers.flow import map_bounded

CONNECTIONS = 4
MAX_SPECTRA = 100_000
_FAILURES_TO_GIVE_UP = 4


def missing_spectra(warehouse: Warehouse, names: Sequence[str]) -> tuple[list[str], int]:
    """The named spectra and those of the named catalogues that are not ingested, and how many are."""
    ids = {name: sdss_spectra.spectrum_id_of(name) for name in names}
    wanted = {each for each in ids.values() if each}
    lists = [name for name in ids if not ids[name]]
    present: set[str] = set()
    if lists or warehouse.path.exists():
        with warehouse.reading() as connection:
            catalogs.require(connection, *lists)
            listed = connection.execute(
                "select sdss_spectrum_id(plate, mjd, fiber) as id from sources "
                "where list_contains(?::varchar[], catalog) and id is not null",
                [lists],
            )
            wanted |= {each for (each,) in listed.fetchall()}
            present = {each for (each,) in connection.execute("select spectrum_id from spectra").fetchall()}
    if not wanted:
        raise AgndbError(
            "There is no spectrum to fetch. Give PLATE-MJD-FIBER, or a catalogue with those three."
        )
    if len(missing := sorted(wanted - present)) > MAX_SPECTRA:
        raise AgndbError(
            f"That is {len(missing):,} spectra; the limit is {MAX_SPECTRA:,}. SDSS offers bulk copies."
        )
    return missing, len(wanted) - len(missing)


def download_spectra(
    spectrum_ids: Sequence[str], folder: Path, *, progress: bool
) -> tuple[list[Path], dict[Path, str]]:
    """The files, and why each of the others could not be had."""
    archive = Archive("SAS", progress=progress)
    make_folder(folder)

    def download(spectrum_id: str) -> tuple[str, Path | AgndbError | None]:
        try:
            return spectrum_id, sdss_spectra.download(archive, spectrum_id, folder)
        except AgndbError as error:
            return spectrum_id, error

    paths, causes, n_failures_in_a_row = [], {}, 0
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        with archive, progress_bar("Downloading spectra", len(spectrum_ids), visible=progress) as advance:
            for spectrum_id, result in map_bounded(pool, download, spectrum_ids, lambda: 4 * CONNECTIONS):
                n_failures_in_a_row = n_failures_in_a_row + 1 if isinstance(result, AgndbError) else 0
                if isinstance(result, AgndbError) and n_failures_in_a_row == _FAILURES_TO_GIVE_UP:
                    raise result
                if isinstance(result, Path):
                    paths.append(result)
                else:
                    causes[Path(spectrum_id)] = str(result or "SDSS DR17 has no such spectrum.")
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return sorted(paths), causes
