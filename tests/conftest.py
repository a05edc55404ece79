import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import agndb
from agndb.warehouse import Warehouse

from support.shared import SHARED, shared_path

os.environ["AGNDB_OFFLINE"] = "1"
os.environ["AGNDB_DATA"] = str(SHARED / "data")
os.environ.pop("AGNDB_DB", None)
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs start with it ignored.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def paper_templates():
    """The folder of the `paper` template set. Skips the test without it."""
    return shared_path("data/templates")


@pytest.fixture
def db(tmp_path):
    """A warehouse that does not exist yet. The `cli` fixture works on the same one."""
    return agndb.open(tmp_path / "agndb.duckdb", progress=False)


@pytest.fixture(scope="session")
def _empty_warehouse_bytes(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "agndb.duckdb"
    with Warehouse(path).writing():
        pass
    return path.read_bytes()


@pytest.fixture
def empty_warehouse(db, _empty_warehouse_bytes):
    """Give `db` its tables by copying them, which is many times faster than creating them."""
    db.path.write_bytes(_empty_warehouse_bytes)


@pytest.fixture
def cli(tmp_path):
    """Run the installed command in the test's folder."""

    def run(*arguments):
        command = [Path(sys.executable).with_name("agndb"), *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run
