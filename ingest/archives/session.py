"""What every archive needs: its address, time-outs, pacing, retries, and refusals that say what happened."""

from __future__ import annotations

import html
import ipaddress
import os
import re
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests

from agndb.downloads import is_offline
from agndb.errors import AgndbError
from agndb.progress import say

Result = TypeVar("Result")

ADDRESSES = {
    "VizieR": "https://vizier.cds.unistra.fr",
    "IRSA": "https://irsa.ipac.caltech.edu/TAP",
    "ESO": "https://archive.eso.org/tap_cat",
    "HSC": "https://hsc-release.mtk.nao.ac.jp",
    "SkyServer": "https://skyserver.sdss.org",
    "SAS": "https://data.sdss.org/sas",
}
CONNECT_TIMEOUT_SECONDS = 30.0
SILENCE_TIMEOUT_SECONDS = 660.0  # SkyServer gives a query ten minutes.
RETRY_WAITS_SECONDS = (1.0, 2.0, 4.0, 8.0)
LONGEST_WAIT_SECONDS = 300.0
_BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
_QUOTED_CHARACTERS = 300


class BadReplyError(AgndbError):
    """A reply that may well be right at the next attempt."""

    def __init__(self, message: str, retry_after_seconds: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class StatusError(AgndbError):
    """The archive understood the request, and declined it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Archive(requests.Session):
    """The session through which pyvo and our own clients reach one archive."""

    def __init__(self, name: str, *, progress: bool, seconds_between_requests: float = 0.0) -> None:
        super().__init__()
        self.name = name
        self.url = (os.environ.get(f"AGNDB_{name.upper()}_URL") or ADDRESSES[name]).rstrip("/")
        self.progress = progress
        self.secrets: Sequence[str] = ()
        """Text that must not reach a message, even if the archive repeats it."""
        self.trust_env = not is_loopback(self.url)  # A proxy could not reach this machine's own server.
        self._seconds_between_requests = seconds_between_requests
        self._next_request_time = 0.0
        self._require_network(self.url)

    def ask(self, attempt: Callable[[], Result]) -> Result:
        """Call `attempt`, which requests and checks one reply, until it succeeds or the retries run out."""
        waits = list(RETRY_WAITS_SECONDS)
        while True:
            asked_wait = 0.0
            try:
                return attempt()
            except BadReplyError as error:
                cause, asked_wait = str(error), error.retry_after_seconds
            except requests.Timeout:
                cause = "it did not answer in time"
            except requests.RequestException as error:
                cause = f"the connection failed ({type(error).__name__})"
            if not waits or asked_wait > LONGEST_WAIT_SECONDS:
                raise AgndbError(
                    f"No usable reply from {self.name} at {self.url}: {cause.rstrip('.')}. "
                    "Run the command again later; it keeps what it has downloaded."
                )
            wait = max(waits.pop(0), asked_wait)
            self.report(f"{cause.rstrip('.')}. Trying again in {wait:g} s.")
            time.sleep(wait)

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        self._require_network(request.url or "")  # Again, for a redirection may lead anywhere.
        time.sleep(max(0.0, self._next_request_time - time.monotonic()))
        self._next_request_time = time.monotonic() + self._seconds_between_requests
        options["timeout"] = CONNECT_TIMEOUT_SECONDS, SILENCE_TIMEOUT_SECONDS
        response = super().send(request, **options)
        if response.ok:
            return response
        answer = f"HTTP {response.status_code} {self.quote(response.text)}".strip()
        if response.status_code in _BUSY_STATUSES:
            seconds = response.headers.get("Retry-After", "")
            raise BadReplyError(f"it answered {answer}", float(seconds) if seconds.isdecimal() else 0.0)
        remedy = " Check your user name and password." * (response.status_code == HTTPStatus.UNAUTHORIZED)
        raise StatusError(
            f"{self.name} declined the request: {answer.rstrip('.')}.{remedy}", response.status_code
        )

    def quote(self, reply: str) -> str:
        """The start of a page's or message's words, fit for a terminal."""
        for secret in self.secrets:
            reply = html.unescape(reply.replace(secret, "***")).replace(secret, "***")
        words = re.sub(r"(?is)<(script|style).*?</\1>|<[^<>]*>|[\x00-\x1f\x7f-\x9f]", " ", reply[:20_000])
        return " ".join(words.split())[:_QUOTED_CHARACTERS]

    def unexpected(self, content: bytes, expected: str) -> BadReplyError:
        words = self.quote(content.decode(errors="replace"))
        return BadReplyError(
            f"it sent {f'a page that says {words!r}' if words else 'nothing'}, not {expected}"
        )

    def report(self, message: str) -> None:
        if self.progress:
            say(f"{self.name}: {message}")

    def _require_network(self, url: str) -> None:
        if is_offline() and not is_loopback(url):
            raise AgndbError(
                f"AGNDB_OFFLINE forbids asking {self.name}. Unset it, or ingest a file that you have."
            )


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_every_row(origin: str, n_rows: int, n_expected: int) -> None:
    if n_expected == 0:
        raise AgndbError(f"{origin} has no rows there, so nothing was stored. Check --region.")
    if n_rows != n_expected:
        raise AgndbError(
            f"{origin} gave {n_rows:,} rows of {n_expected:,}, so nothing was stored. "
            "Try again, or download the table and give it with --file."
        )
