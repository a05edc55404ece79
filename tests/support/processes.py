"""Commands that run while a test interferes with them."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from polars.testing import assert_frame_equal

BIN = Path(sys.executable).parent
SED_RESULTS = (
    "select columns(lambda name: name !~ 'cpu_seconds|job_id|.*run_id') from sed_fits order by all",
    "from sed_samples order by source_id, family, draw",
    "from sed_fluxes order by source_id, family, band",
)
SPECTRUM_RESULTS = (
    "select * exclude (run_id) from decompositions order by spectrum_id, method",
    "select columns(lambda name: name != 'run_id') from eigencoefficients order by all",
    "select * exclude (run_id) from spectrum_quantities order by spectrum_id, method",
)


@contextmanager
def running(db, *arguments, faults=None, **options):
    environment = {
        "PYTHONPATH": str(Path(__file__).with_name("sabotage")),
        "SABOTAGE": json.dumps(faults or {"in": "sed" if "sed" in arguments else None}),
    }
    with subprocess.Popen(
        [BIN / "agndb", "--db", db.path, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env=os.environ | environment,
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ended(process):
    """Its exit status and messages. Workers share the pipe, so this also waits for them to go."""
    messages = process.communicate(timeout=240)[1]
    assert "Traceback" not in messages
    return process.returncode, messages


def run(db, *arguments, **options):
    with running(db, *arguments, **options) as process:
        return ended(process)


def wait_for(condition, process):
    deadline = time.monotonic() + 240
    while not condition():
        assert process.poll() is None, process.stderr and process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def n_fitted(db):
    return db.sql("select count(distinct job_id) from sed_job_fits").item()


def assert_same(db, other, queries=SED_RESULTS):
    for query in queries:
        assert_frame_equal(db.sql(query), other.sql(query), check_exact=True)
