"""One query at a TAP service, as an asynchronous job: ESO ends a synchronous query after 60 s."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import TYPE_CHECKING, TypeVar

import requests
import urllib3

from agndb.errors import AgndbError
from agndb.ingest.archives.session import Archive, BadReplyError, StatusError

if TYPE_CHECKING:
    from pyvo.dal import AsyncTAPJob

Result = TypeVar("Result")

FIRST_POLL_SECONDS = 0.5
LONGEST_POLL_SECONDS = 30.0
DEADLINE_SECONDS = 6 * 3600.0
EXECUTION_SECONDS = 3600
_ACTIVE_PHASES = ("PENDING", "QUEUED", "EXECUTING", "SUSPENDED", "UNKNOWN")
_NOT_A_JOB = "it sent a page that does not describe the job"
_NO_JOBS_HERE = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)


def run_query(archive: Archive, query: str, max_rows: int, read: Callable[[bytes], Result]) -> Result:
    """What `read` makes of the reply. A request that fails is repeated, without running the query again."""
    from pyvo.dal import DALServiceError, TAPService

    service = TAPService(archive.url, session=archive)
    try:
        job = _ask(archive, lambda: service.submit_job(query, maxrec=max_rows))
    except StatusError as error:
        if error.status not in _NO_JOBS_HERE:
            raise
        return archive.ask(lambda: read(service.create_query(query, maxrec=max_rows).submit().content))
    try:
        result_url = _completed(archive, job)
        return archive.ask(lambda: read(archive.get(result_url).content))
    finally:
        with suppress(AgndbError, DALServiceError):  # Only a courtesy: the archive removes old jobs itself.
            job.delete()


def _completed(archive: Archive, job: AsyncTAPJob) -> str:
    """Run the job to its end, and return the address of its result."""
    from pyvo.dal import DALQueryError

    def start() -> None:
        if _phase(job) == "PENDING":
            with suppress(StatusError):  # An archive may insist on its own limit.
                if 0 < job.execution_duration.sec < EXECUTION_SECONDS:
                    job.execution_duration = EXECUTION_SECONDS
            job.run()

    _ask(archive, start)
    deadline, pause = time.monotonic() + DEADLINE_SECONDS, FIRST_POLL_SECONDS
    while (phase := _ask(archive, lambda: _phase(job))) in _ACTIVE_PHASES:
        if time.monotonic() > deadline:
            raise AgndbError(
                f"{archive.name} has not run the query in {DEADLINE_SECONDS / 3600:g} hours. "
                "Run the command again later; it keeps what it has downloaded."
            )
        time.sleep(pause)
        pause = min(1.5 * pause, LONGEST_POLL_SECONDS)
    if phase == "ABORTED":
        raise AgndbError(f"{archive.name} stopped the query, which may be too long. Give a smaller --region.")
    try:
        job.raise_if_error()
    except DALQueryError as error:
        raise AgndbError(f"{archive.name} reports an error: {archive.quote(str(error))}") from error
    if phase != "COMPLETED" or not job.result_uri:
        raise AgndbError(f"{archive.name}'s job ended as {phase}, with no result. Try again later.")
    return str(job.result_uri)


def _phase(job: AsyncTAPJob) -> str:
    if (phase := job.phase) is None:  # pyvo reads an error page as a job with nothing in it.
        raise BadReplyError(_NOT_A_JOB)
    return str(phase)


def _ask(archive: Archive, request: Callable[[], Result]) -> Result:
    """Retry a request about a job, like any other, whatever pyvo calls its failure."""
    from pyvo.dal import DALServiceError

    def attempt() -> Result:
        try:
            return request()
        except DALServiceError as error:
            raise error.cause or error from None
        except urllib3.exceptions.HTTPError as error:
            raise requests.ConnectionError from error
        except (ValueError, AttributeError) as error:
            raise BadReplyError(_NOT_A_JOB) from error

    return archive.ask(attempt)
