"""`ingest spectra`: read files on every core, and commit their spectra as they come."""

import dataclasses
import os
from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.errors import AgndbError
from agndb.ingest.spectra.files import find_files
from agndb.ingest.spectra.options import ReadOptions
from agndb.ingest.spectra.overrides import read_overrides
from agndb.jobs.spectra import storing
from agndb.jobs.spectra.reading import EarlierIngest, Measured, ReadFile, ReadingWork, read_objects
from agndb.progress import Advance, progress_bar
from agndb.warehouse import Warehouse
from agndb.warehouse.runs import finishing, start_run
from agndb.workers.flow import commit_in_batches
from agndb.workers.pool import Resources, processes_worth, working

_BYTES_PER_TASK = 16 << 20
_BYTES_PER_WORKER = 400 << 20  # Starting a worker takes about as long as reading this much.
_TEXT_AND_GZIP_COST = 10  # A byte of these takes as long as so many of FITS.
_PATHS_RECORDED = 20
_NOTES = {
    "no_redshift": "No redshift for {}. Give --z, or a table with --redshifts.",
    "no_position": "No position for {}, so Galactic extinction stays in. Give --ra and --dec.",
    "not_calibrated": "No flux unit for {}, or only counts, so results will not be reliable. If the flux is "
    "calibrated, give --flux-unit with its unit, or with 'relative' if only its shape is right.",
    "no_flux_scale": "The flux scale is relative for {}, so there will be no luminosities.",
    "estimated_errors": "No errors for {}, so they were estimated from the scatter of the flux.",
    "no_resolution": "No resolution for {}, so line widths will include the instrument's. Give --resolution.",
    "coarse_map": "Galactic E(B-V) is from the coarse map for {}. For a finer one, fetch dustmaps' SFD map.",
}
_KEPT_OPTIONS = "Kept the options that you gave earlier for {}. To forget them, give --replace."


@dataclass(frozen=True)
class SpectraSummary:
    n_new: int
    n_replaced: int
    n_unchanged: int
    n_overridden: int
    """Rows of the table of redshifts that name a spectrum in the warehouse."""
    skipped: dict[Path, str]
    """The cause for each file that could not be ingested."""
    notes: tuple[str, ...]
    n_updated: int = 0
    """Spectra whose pixels are the same, but whose redshift, E(B−V) or resolution is not."""

    def __str__(self) -> str:
        counts = {
            "replaced": self.n_replaced,
            "updated": self.n_updated,
            "unchanged": self.n_unchanged,
            "given your values": self.n_overridden,
            "files skipped": len(self.skipped),
        }
        return ", ".join(
            [f"Spectra: {self.n_new:,} new", *(f"{n:,} {what}" for what, n in counts.items() if n)]
        )


def ingest_spectra(
    warehouse: Warehouse,
    inputs: Any,
    options: ReadOptions,
    *,
    redshifts: Any,
    replace: bool,
    workers: int | None,
    progress: bool,
) -> SpectraSummary:
    resources = Resources(workers)
    overrides = None if redshifts is None else read_overrides(redshifts)
    paths, objects = _sorted_inputs(inputs)
    files = find_files(paths) if paths or not (objects or overrides is not None) else {}
    is_file = isinstance(redshifts, str | os.PathLike)
    if is_file:  # It may lie among the spectra.
        files.pop(Path(os.path.abspath(Path(redshifts).expanduser())), None)  # noqa: PTH100
    if len(files) + len(objects) == 1 and all(files.values()):
        options = options.for_one_file()
    settings = dataclasses.asdict(options) | {
        "paths": [str(path) for path in paths[:_PATHS_RECORDED]],
        "n_files": len(files),
        "redshifts": redshifts if is_file or redshifts is None else "a data frame",
    }
    work = ReadingWork(options, {} if replace or not files else _earlier_ingests(warehouse))
    ingest = _Ingest(warehouse, files, settings, replace=replace)
    with ingest.ending:
        with (
            progress_bar("Reading spectra", len(files), visible=progress and bool(files)) as advance,
            closing(_read(list(files), work, resources, advance)) as read,
        ):
            commit_in_batches(read, ingest.commit)
        if objects:
            commit_in_batches(read_objects(objects, options), ingest.commit)
        if (files or objects) and not ingest.counts:
            causes = [f"{path}: {cause}" for path, cause in (ingest.skipped or ingest.passed_over).items()]
            raise AgndbError("\n".join(["No spectrum was ingested.", *causes]))
        return ingest.finish(options, overrides)


def _sorted_inputs(inputs: Any) -> tuple[list[str | os.PathLike[str]], dict[str, Any]]:
    """The paths, and specutils' spectra by name."""
    is_one = isinstance(inputs, str | os.PathLike) or hasattr(inputs, "spectral_axis")
    items = [inputs] if is_one else list(inputs.values() if isinstance(inputs, Mapping) else inputs)
    paths = [each for each in items if isinstance(each, str | os.PathLike)]
    spectra = [each for each in items if hasattr(each, "spectral_axis")]
    if len(spectra) + (0 if isinstance(inputs, Mapping) else len(paths)) < len(items):
        raise AgndbError("Give paths, specutils Spectrum objects, or a dictionary of those objects by name.")
    names = list(inputs) if isinstance(inputs, Mapping) else [each.meta.get("name") for each in spectra]
    if None in names or len(set(map(str, names))) < len(names):
        raise AgndbError("Each Spectrum needs a name of its own. Give them as {name: spectrum}.")
    return paths, dict(zip(map(str, names), spectra, strict=True))


def _earlier_ingests(warehouse: Warehouse) -> dict[str, list[EarlierIngest]]:
    if not warehouse.path.exists():
        return {}
    with warehouse.reading() as connection:
        return storing.earlier_ingests(connection)


def _read(
    files: list[Path], work: ReadingWork, resources: Resources, advance: Advance
) -> Generator[ReadFile, None, None]:
    """The files in order, so that which of two with one name is kept does not depend on the workers."""
    tasks: list[list[Path]] = []
    total_bytes = task_bytes = 0
    for file in files:
        if not tasks or task_bytes > _BYTES_PER_TASK:
            tasks.append([])
            task_bytes = 0
        tasks[-1].append(file)
        n_bytes = file.stat().st_size if file.exists() else 0
        n_bytes *= 1 if file.suffix.lower().startswith(".fit") else _TEXT_AND_GZIP_COST
        task_bytes, total_bytes = task_bytes + n_bytes, total_bytes + n_bytes
    early: dict[Path, ReadFile] = {}
    turn, useful = 0, processes_worth(total_bytes, _BYTES_PER_WORKER)
    with working(work, resources, useful_processes=useful) as read:
        for results in read(tasks):
            advance(len(results))
            early |= {each.path: each for each in results}
            while turn < len(files) and files[turn] in early:
                yield early.pop(files[turn])
                turn += 1


class _Ingest:
    """One run's commits. The run starts with the first spectrum, so that bad input creates no warehouse."""

    def __init__(
        self, warehouse: Warehouse, files: dict[Path, bool], settings: dict[str, Any], *, replace: bool
    ) -> None:
        self._warehouse, self._is_named, self._settings, self._replace = warehouse, files, settings, replace
        self._run_id: int | None = None
        self._seen: dict[str, tuple[str, str]] = {}
        self._is_watched = False
        self.ending = ExitStack()
        self.counts: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()
        self.skipped: dict[Path, str] = {}
        self.passed_over: dict[Path, str] = {}

    def commit(self, files: list[ReadFile]) -> None:
        for file in files:
            if file.refusal:
                is_fault = not file.holds_other_data or self._is_named[file.path]
                (self.skipped if is_fault else self.passed_over)[file.path] = file.refusal
            for each in file.spectra:
                self._notes.update(each.spectrum.notes | ({_KEPT_OPTIONS} if file.keeps_options else set()))
        if not (spectra := [each for file in files for each in file.spectra]):
            return
        with self._warehouse.writing() as connection:
            stored = storing.stored_versions(connection, [each.row["spectrum_id"] for each in spectra])
            if admitted := [each for each in spectra if self._admit(each, stored)]:
                self.counts += storing.store_spectra(connection, self._start(connection), admitted, stored)
        self._watch_run()

    def finish(self, options: ReadOptions, overrides: pl.DataFrame | None) -> SpectraSummary:
        notes = [f"Passed over {path}, which is no spectrum: {why}" for path, why in self.passed_over.items()]
        n_overridden = 0
        with self._warehouse.writing(create=False) as connection:
            run = {"run_id": self._start(connection)}
            gives = {"gives_z": "z" in options.insisted, "gives_ebv": options.mw_ebv is not None}
            if any(gives.values()):
                connection.execute(sql.step("spectra/supersede_overrides"), run | gives)
            if overrides is not None:
                connection.register("given", overrides)
                [(n_overridden,)] = connection.execute(sql.step("spectra/override"), run).fetchall()
                if n_overridden < overrides.height:
                    notes.append(
                        f"{overrides.height - n_overridden:,} rows of the redshift table name no spectrum."
                    )
            [counts] = connection.sql(sql.step("spectra/ingest_notes"), params=run).pl().to_dicts()
        self._watch_run()
        if overrides is not None and not n_overridden:
            raise AgndbError(
                f"No row of the redshift table names a spectrum; its first is {overrides['name'][0]!r}. "
                "Every spectrum keeps its redshift. Their names are in the table spectra."
            )
        counted = [*sorted(self._notes.items()), *((_NOTES[name], n) for name, n in counts.items() if n)]
        notes += [note.format(f"{n:,} spectr{'um' if n == 1 else 'a'}") for note, n in counted]
        new, replaced, unchanged = (self.counts[name] for name in ("new", "replaced", "unchanged"))
        return SpectraSummary(
            new, replaced, unchanged, n_overridden, self.skipped, tuple(notes), self.counts["updated"]
        )

    def _start(self, connection: Connection) -> int:
        if self._run_id is None:
            self._run_id = start_run(connection, "ingest spectra", self._settings)
            storing.store_bands(connection)
        return self._run_id

    def _watch_run(self) -> None:
        """Once the run is committed, have its end recorded."""
        if self._run_id is not None and not self._is_watched:
            self._is_watched = True
            self.ending.enter_context(finishing(self._warehouse, self._run_id))

    def _admit(self, measured: Measured, stored: dict[str, dict[str, Any]]) -> bool:
        """Whether to store a spectrum. One that would displace another of the same name is skipped."""
        name, origin, checksum = (measured.row[key] for key in ("spectrum_id", "origin", "data_checksum"))
        if name in self._seen:
            rival, rivals_checksum = self._seen[name]
            if rivals_checksum != checksum:
                self.skipped[Path(origin)] = f"it is named {name}, like {rival}, but holds other data."
            return False
        # A survey's name stands for one observation; a file's name may be anyone's.
        old, target_id = stored.get(name), measured.row["target_id"]
        is_surveys_name = measured.row["plate"] or (target_id and target_id in name)
        is_other = old and old["origin"] != origin and old["data_checksum"] != checksum
        if old and is_other and not (is_surveys_name or self._replace):
            self.skipped[Path(origin)] = (
                f"the name {name} is taken by {old['origin']}. Rename it, or give --replace."
            )
            return False
        self._seen[name] = origin, checksum
        return True
