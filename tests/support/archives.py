"""One loopback server that plays every archive. It really runs the queries, in DuckDB."""

import base64
import io
import json
import re
import tarfile
import tempfile
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from xml.sax.saxutils import escape

import duckdb
import numpy as np
import polars as pl
from astropy.io import fits

from agndb.demo.simulated.formats import write_hsc_fits

USER, PASSWORD = "observer7", 's3cret "pass" <&>'
PREFIXES = {"VIZIER": "", "IRSA": "/TAP", "ESO": "/tap_cat", "HSC": "", "SKYSERVER": "", "SAS": "/sas"}
ERROR_PAGE = b"<html><head><title>Maintenance</title></head><body>Back soon, sorry</body></html>"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    breaks_after: int | None = None
    """The connection drops after this many bytes, though the header promised all."""
    delay_seconds: float = 0


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    time: float

    @property
    def parameters(self):
        return {
            key: value for key, (value,) in parse_qs(urlsplit(self.path).query or self.body.decode()).items()
        }


def votable(rows, *, overflow=False):
    kinds = {pl.String: 'char" arraysize="*', pl.Float64: "double"}
    fields = "".join(
        f'<FIELD name="{name}" datatype="{kinds.get(kind, "long")}"/>' for name, kind in rows.schema.items()
    )
    cells = (
        "".join(f"<TD>{'' if each is None else escape(str(each))}</TD>" for each in row)
        for row in rows.rows()
    )
    data = "".join(f"<TR>{row}</TR>" for row in cells)
    return (
        '<?xml version="1.0"?><VOTABLE version="1.3"><RESOURCE type="results">'
        '<INFO name="QUERY_STATUS" value="OK"/>'
        f"<TABLE>{fields}<DATA><TABLEDATA>{data}</TABLEDATA></DATA></TABLE>"
        + '<INFO name="QUERY_STATUS" value="OVERFLOW"/>' * overflow
        + "</RESOURCE></VOTABLE>"
    ).encode()


class Archives:
    def __init__(self):
        self.database = duckdb.connect()
        self.database.execute(
            "create macro boxSearch(c, west, east, south, north) as "
            "c[1] between west and east and c[2] between south and north"
        )
        self.vizier_tables, self.files, self.jobs, self.requests = {}, {}, {}, []
        self.row_limit = 10**9
        self.marks_overflow = True
        self.honours_ranges = True
        self.has_tap_jobs = True
        self._faults = []
        archives = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = archives._answer(
                    Request(self.command, self.path, dict(self.headers), body, time.monotonic())
                )
                time.sleep(reply.delay_seconds)
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body[: reply.breaks_after])

            do_POST = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add_table(self, name, rows):
        self.database.register("rows", rows)
        self.database.execute(f"create or replace table {name} as from rows")

    def fail(self, text, fault, *, times=1, after=0):
        """Answer requests that hold `text` with `fault`: a reply, or a function that spoils the right one."""
        self._faults.append([text, fault, [False] * after + [True] * times])

    def recover(self):
        self._faults.clear()

    def asked(self, text):
        return [each for each in self.requests if text in each.path or text.encode() in each.body]

    def _answer(self, request):
        self.requests.append(request)
        for text, fault, schedule in self._faults:
            if (text in request.path or text.encode() in request.body) and schedule and schedule.pop(0):
                return fault(self._right_answer(request)) if callable(fault) else fault
        return self._right_answer(request)

    def _right_answer(self, request):
        path = urlsplit(request.path).path
        if path == "/viz-bin/votable":
            return self._vizier(request)
        if path in ("/TAP/sync", "/tap_cat/sync"):
            return self._tap(request.parameters)
        if self.has_tap_jobs and (job := re.fullmatch(r"/(?:TAP|tap_cat)/async/?(\d*)/?(.*)", path)):
            return self._tap_job(*job.groups(), request)
        if path == "/dr17/en/tools/search/x_results.aspx":
            rows = self._run(request.parameters["cmd"]).head(self.row_limit)
            return Reply(b"#Table1\n" + rows.write_csv(null_value="null").encode())
        if path.startswith("/datasearch/api/catalog_jobs/"):
            return self._hsc_job(path.rpartition("/")[2], json.loads(request.body), request)
        if path == "/das_cutout/pdr2/cgi-bin/cutout":
            return self._cutouts(request)
        return self._file(self.files[path], request) if path in self.files else Reply(b"Not Found", 404)

    def _run(self, query):
        return self.database.cursor().sql(re.sub(r"SELECT TOP (\d+) (.*)", r"SELECT \2 LIMIT \1", query)).pl()

    def _table(self, rows, limit):
        return Reply(votable(rows.head(limit), overflow=self.marks_overflow and rows.height > limit))

    def _vizier(self, request):
        options = dict(line.partition("=")[::2] for line in request.body.decode().splitlines())
        rows = self.vizier_tables[options["-source"]]
        if "-out.all" not in options:
            rows = rows.select(name for name in options["-out"].split(",") if name in rows.columns)
        return self._table(rows, self.row_limit if options.get("-out.max") == "unlimited" else 50)

    def _tap(self, parameters):
        assert (parameters["REQUEST"], parameters["LANG"]) == ("doQuery", "ADQL")
        try:
            return self._table(self._run(parameters["QUERY"]), min(self.row_limit, int(parameters["MAXREC"])))
        except duckdb.Error as error:
            info = f'<INFO name="QUERY_STATUS" value="ERROR">{escape(str(error))}</INFO>'
            return Reply(f"<VOTABLE><RESOURCE>{info}</RESOURCE></VOTABLE>".encode())

    def _tap_job(self, job_id, action, request):
        """Like ESO's, a job is stopped unless it asks for more than the default minute."""
        if not job_id:
            job_id = str(len(self.requests))
            self.jobs[job_id] = {
                "phases": ["PENDING"],
                "seconds": 60,
                "result": self._tap(request.parameters),
            }
            return Reply(status=303, headers={"Location": f"{request.path}/{job_id}"})
        job = self.jobs.pop(job_id) if request.method == "DELETE" else self.jobs[job_id]
        error = re.search(r'value="ERROR">(.*)</INFO>', job["result"].body.decode(), re.DOTALL)
        if action == "results/result":
            return job["result"]
        if action == "executionduration":
            job["seconds"] = int(request.parameters["EXECUTIONDURATION"])
        if action == "phase":
            end = "ERROR" if error else "COMPLETED" if job["seconds"] > 60 else "ABORTED"
            job["phases"] = ["QUEUED", "EXECUTING", end]
        if action:
            return Reply(status=303, headers={"Location": request.path.rpartition("/")[0]})
        phase = job["phases"].pop(0) if len(job["phases"]) > 1 else job["phases"][0]
        result = f'<uws:result id="result" xlink:href="{self.url}{request.path}/results/result"/>'
        summary = (
            f"<uws:errorSummary><uws:message>{error[1]}</uws:message></uws:errorSummary>" if error else ""
        )
        return Reply(
            '<?xml version="1.0"?><uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0" '
            f'xmlns:xlink="http://www.w3.org/1999/xlink"><uws:jobId>{job_id}</uws:jobId>'
            f"<uws:phase>{phase}</uws:phase><uws:executionDuration>{job['seconds']}</uws:executionDuration>"
            f"<uws:results>{result * (phase == 'COMPLETED')}</uws:results>{summary}</uws:job>".encode()
        )

    def _file(self, content, request):
        if not (self.honours_ranges and "Range" in request.headers):
            return Reply(content)
        start = int(re.fullmatch(r"bytes=(\d+)-", request.headers["Range"])[1])
        return Reply(content[start:], 206) if start < len(content) else Reply(status=416)

    def _hsc_job(self, action, body, request):
        if body["credential"] != {"account_name": USER, "password": PASSWORD}:
            return Reply(b"invalid id or password", 401)
        if action == "submit":
            job = body["catalog_job"]
            assert job["out_format"] == "fits"
            assert f"{job['release_version']}_" in job["sql"]
            with tempfile.TemporaryDirectory() as folder:
                write_hsc_fits(self._run(job["sql"]).head(self.row_limit), Path(folder, "job.fits"))
                job_id = len(self.requests)
                self.jobs[job_id] = (["waiting", "running"], Path(folder, "job.fits").read_bytes())
            return Reply(json.dumps({"id": job_id}).encode())
        if body["id"] not in self.jobs:
            return Reply(b"no such job", 406)
        statuses, content = self.jobs.pop(body["id"]) if action == "delete" else self.jobs[body["id"]]
        if action == "download":
            return self._file(content, request)
        return Reply(json.dumps({"status": statuses.pop(0) if statuses else "done"}).encode())

    def _cutouts(self, request):
        """Only the south is covered. Each pixel holds the right ascension, plus 100 for r and 200 for i."""
        if base64.b64decode(request.headers["Authorization"].split()[1]).decode() != f"{USER}:{PASSWORD}":
            return Reply(status=401)
        header, *lines = re.search(r"(?s)#\? .*\n(?=\r\n--)", request.body.decode())[0].splitlines()
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w") as tar:
            for number, line in enumerate(lines, 2):
                row = dict(zip(header.split()[1:], line.replace("deg", "").split(), strict=True))
                if float(row["dec"]) < 0:
                    side = round(2 * float(row["sw"]) * 3600 / 0.168)
                    pixels = np.full(
                        (side, side), float(row["ra"]) + 100 * "GRI".index(row["filter"][-1]), "f4"
                    )
                    image = io.BytesIO()
                    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(pixels)]).writeto(image)
                    member = tarfile.TarInfo(
                        f"arch-1/{number}-cutout-{row['filter']}-8523-{row['rerun']}.fits"
                    )
                    member.size = len(image.getvalue())
                    tar.addfile(member, io.BytesIO(image.getvalue()))
        return Reply(content.getvalue())
