"""Downloads that continue where they stopped."""

import hashlib
from http import HTTPStatus
from pathlib import Path
from typing import Any

from agndb.downloads import cache_folder
from agndb.errors import AgndbError
from agndb.files import make_folder
from agndb.ingest.archives.session import Archive, BadReplyError, StatusError

_CHUNK_BYTES = 1 << 15
_FITS_BLOCK_BYTES = 2880


def work_folder(*request: str) -> Path:
    """Where the finished parts of this request wait for the others."""
    folder = cache_folder() / "archives" / hashlib.sha256("\n".join(request).encode()).hexdigest()[:24]
    make_folder(folder)
    return folder


def download_fits(archive: Archive, path: Path, method: str, url: str, **options: Any) -> None:
    """`path` appears only once it is whole. Until then its bytes are in a `.part` file beside it."""
    part = path.with_name(f"{path.name}.part")

    def attempt() -> None:
        _continue(archive, part, method, url, options)
        with part.open("rb") as file:
            head = file.read(_CHUNK_BYTES)
        if not head.startswith(b"SIMPLE  ="):
            part.unlink()
            raise archive.unexpected(head, "a FITS file")
        if part.stat().st_size % _FITS_BLOCK_BYTES:
            raise BadReplyError("the file was cut short")

    try:
        if not path.exists():
            archive.ask(attempt)
            part.replace(path)
    except OSError as error:
        raise AgndbError(f"Cannot write {part}: {error.strerror}.") from error


def _continue(archive: Archive, part: Path, method: str, url: str, options: dict[str, Any]) -> None:
    start = part.stat().st_size if part.exists() else 0
    # Offsets count the file's own bytes, so the transfer must not be compressed.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        response = archive.request(method, url, headers=headers, stream=True, **options)
    except StatusError as error:
        if error.status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise
        part.unlink(missing_ok=True)
        raise BadReplyError("it could not continue the download") from None
    with response, part.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
        file.writelines(response.iter_content(_CHUNK_BYTES))
