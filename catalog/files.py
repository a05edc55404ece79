"""Writing a whole file or none of it, and other dealings with the file system."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from agndb.errors import AgndbError

_OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def whole_file(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` only if the block succeeds.

    Where it can, the file has no name until then, so that even a kill leaves nothing behind. The path says
    nothing of the format, and may be an empty file already, which the block must fill and not replace.
    """
    if os.path.exists(path) and not overwrite:  # noqa: PTH110  Path.exists fails on a name that is too long.
        raise AgndbError(f"{path} exists. Give --overwrite to replace it.")
    partial = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with ExitStack() as ending:
            ending.callback(partial.unlink, missing_ok=True)
            if (descriptor := _open_nameless(path.parent)) is not None:
                ending.callback(os.close, descriptor)
                yield _OPEN_FILES / str(descriptor)
                ending.callback(os.close, open_files := os.open(_OPEN_FILES, os.O_RDONLY))
                os.link(str(descriptor), partial, src_dir_fd=open_files)
            else:
                yield partial
            partial.replace(path)
    except OSError as error:
        raise AgndbError(f"Cannot write {path}: {error.strerror or error}.") from error


def _open_nameless(folder: Path) -> int | None:
    """Linux has such files, on most local file systems."""
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


@contextmanager
def opened_fits(path: Path, *, writing: bool = False) -> Iterator[Any]:
    """A `fitsio.FITS`, even for a name such as `a[1].fits`, which fitsio would take for an instruction."""
    import fitsio

    with path.open("r+b" if writing else "rb") as file:
        name = str(path.absolute())
        name = f"/dev/fd/{file.fileno()}" if re.search(r"[\[($]|\+\d+$", name) else name
        with fitsio.FITS(name, "rw" if writing else "r", case_sensitive=True) as units:
            yield units


@contextmanager
def explaining_scratch_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AgndbError(
            f"Cannot write a temporary file: {error.strerror or error}. Make room, or set TMPDIR."
        ) from error


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AgndbError(f"Cannot make the folder {folder}: {error.strerror}.") from error
