"""SQL jobs at the HSC archive: submit, wait, download, delete."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from pathlib import Path
from typing import Any

from agndb.errors import AgndbError
from agndb.ingest.archives.download import download_fits, work_folder
from agndb.ingest.archives.hsc_account import Account, sign_in
from agndb.ingest.archives.session import Archive, StatusError, require_every_row
from agndb.ingest.tables import Table, open_table, read_table

FIRST_POLL_SECONDS = 1.0
LONGEST_POLL_SECONDS = 60.0
DEADLINE_SECONDS = 6 * 3600.0
_CLIENT_VERSION = 20190514.1


@contextmanager
def fetch_rows(release: str, columns: str, selection: str, origin: str, *, progress: bool) -> Iterator[Table]:
    """The result of `SELECT columns selection`, whose file lasts until the block has succeeded."""
    archive, account = sign_in(progress=progress)
    jobs = _Jobs(archive, account, release, work_folder(archive.url, columns, selection))
    with archive:
        n_expected = int(read_table(jobs.result("count", f"SELECT count(*) AS n {selection}")).item(0, 0))
        path = jobs.result("rows", f"SELECT {columns} {selection}") if n_expected else None
    try:
        table = open_table(path or jobs.folder / "count.fits")
        require_every_row(origin, sum(batch.height for batch in table.batches(table.columns[:1])), n_expected)
    except AgndbError:
        shutil.rmtree(jobs.folder)
        raise
    yield replace(table, origin=origin)
    shutil.rmtree(jobs.folder)


@dataclass(frozen=True)
class _Jobs:
    archive: Archive
    account: Account
    release: str
    folder: Path

    def result(self, name: str, query: str) -> Path:
        """The job's number is kept, so that a command which was interrupted returns to the same job."""
        path, ticket = self.folder / f"{name}.fits", self.folder / f"{name}.job"
        if path.exists():
            return path
        if not ticket.exists():
            # Another job's rows may be in another order.
            path.with_suffix(".fits.part").unlink(missing_ok=True)
            ticket.write_text(json.dumps(self._submit(query)))
        job_id = json.loads(ticket.read_text())
        try:
            self._wait(job_id)
            self.archive.report(f"downloading the {name} of job {job_id}")
            download_fits(self.archive, path, "POST", self._url("download"), json=self._body(id=job_id))
        except StatusError as error:
            if error.status != HTTPStatus.UNAUTHORIZED:
                ticket.unlink()
            raise
        with suppress(AgndbError, OSError):  # Only a courtesy: the rows are here.
            self._post("delete", id=job_id)
        return path

    def _submit(self, query: str) -> Any:
        job = {
            "sql": query,
            "out_format": "fits",
            "include_metainfo_to_body": False,
            "release_version": self.release,
        }
        return self._answer("submit", "id", catalog_job=job, nomail=True, skip_syntax_check=True)["id"]

    def _wait(self, job_id: Any) -> None:
        deadline, pause = time.monotonic() + DEADLINE_SECONDS, FIRST_POLL_SECONDS
        while (job := self._answer("status", "status", id=job_id))["status"] != "done":
            status = self.archive.quote(str(job["status"]))
            if status in ("error", "canceled", "deleted"):
                cause = self.archive.quote(str(job.get("error") or status))
                raise StatusError(f"HSC's job {job_id} failed: {cause}", status=0)
            if time.monotonic() > deadline:
                raise AgndbError(
                    f"HSC's job {job_id} is still {status}. Run the command again to go on waiting."
                )
            self.archive.report(f"job {job_id} is {status}")
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_POLL_SECONDS)

    def _answer(self, action: str, expected_key: str, **body: Any) -> dict[str, Any]:
        def attempt() -> dict[str, Any]:
            content = self._post(action, **body)
            with suppress(ValueError):
                if isinstance(answer := json.loads(content), dict) and expected_key in answer:
                    return answer
            raise self.archive.unexpected(content, "a job")

        return self.archive.ask(attempt)

    def _post(self, action: str, **body: Any) -> bytes:
        return self.archive.post(self._url(action), json=self._body(**body)).content

    def _url(self, action: str) -> str:
        return f"{self.archive.url}/datasearch/api/catalog_jobs/{action}"

    def _body(self, **body: Any) -> dict[str, Any]:
        credential = {"account_name": self.account.user, "password": self.account.password}
        return {"credential": credential, "clientVersion": _CLIENT_VERSION, **body}
