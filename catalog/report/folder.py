"""Putting a report in place of an earlier one, without touching anything else in the folder."""

import hashlib
import itertools
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agndb.errors import AgndbError
from agndb.progress import say

MANIFEST = ".agndb-report"
"""The checksum and name of each file that a report wrote. No other file is ever deleted."""
_SCRATCH_PREFIX = "unfinished-agndb-report-"

Entry = tuple[str, str]


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files then replace those of the earlier report in `folder`."""
    try:
        if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
            raise AgndbError(f"{folder} holds other files than a report. Give an empty or new folder.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / MANIFEST).touch()
        earlier = {each: _listing(each) for each in folder.glob(f"{_SCRATCH_PREFIX}*")}
        with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=folder) as scratch:
            yield Path(scratch)
            _move_in(Path(scratch), folder)
        for each, listing in earlier.items():
            if _listing(each) == listing:  # Nothing has happened there meanwhile, so its report was killed.
                shutil.rmtree(each, ignore_errors=True)
    except OSError as error:
        raise AgndbError(f"Cannot write the report in {folder}: {error.strerror or error}.") from error


def _listing(scratch: Path) -> set[tuple[Path, int]]:
    with suppress(FileNotFoundError):  # A running report moves its files.
        return {(each, each.lstat().st_mtime_ns) for each in scratch.rglob("*")}
    return set()


def _move_in(scratch: Path, folder: Path) -> None:
    earlier = _read_manifest(folder)
    # The deepest go first, so that no page arrives before its data.
    files = sorted(filter(Path.is_file, scratch.rglob("*")), key=lambda file: -len(file.parts))
    new = [(_checksum(file), file.relative_to(scratch).as_posix()) for file in files]
    # Until the end the manifest lists both reports, so that after a kill the next one can clear up.
    _write_manifest(scratch, folder, [*earlier, *new])
    for _, name in new:
        target = folder / name
        if (target.exists() or target.is_symlink()) and not _is_ours(folder, name, earlier):
            _set_aside(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(scratch / name, target)
    for name in {name for _, name in earlier} - {name for _, name in new}:
        if _is_ours(folder, name, earlier):
            (folder / name).unlink()
            with suppress(OSError):  # A folder goes only once it is empty.
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
    _write_manifest(scratch, folder, new)


def _is_ours(folder: Path, name: str, written: set[Entry]) -> bool:
    """Whether a report wrote the file, and nobody has changed it since."""
    file = folder / name
    is_plain = file.is_file() and not file.is_symlink() and file.resolve().is_relative_to(folder.resolve())
    return is_plain and (_checksum(file), name) in written


def _set_aside(file: Path) -> None:
    names = (file.with_stem(f"{file.stem}.kept-{number}") for number in itertools.count(1))
    kept = next(name for name in names if not (name.exists() or name.is_symlink()))
    file.rename(kept)
    say(f"The report needs the name {file}, so the file that was there is now {kept.name}.")


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read_manifest(folder: Path) -> set[Entry]:
    lines = (folder / MANIFEST).read_text(encoding="utf-8", errors="replace").splitlines()
    return {(checksum, name) for checksum, _, name in (line.partition("  ") for line in lines)}


def _write_manifest(scratch: Path, folder: Path, entries: list[Entry]) -> None:
    (scratch / MANIFEST).write_text("".join(f"{checksum}  {name}\n" for checksum, name in entries), "utf-8")
    (scratch / MANIFEST).replace(folder / MANIFEST)
