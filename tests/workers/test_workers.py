"""Real worker processes that die, hang and refuse."""

import importlib
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from agndb import AgndbError
from agndb.workers import ctrl_c, pool
from agndb.workers.flow import commit_in_batches, map_bounded
from agndb.workers.pool import Resources, working

from support.toy_work import Squares


def results_of(tasks, work=None, time_limit=None):
    with working(work or Squares(), Resources(2, None, time_limit), useful_processes=2) as mapper:
        pairs = [pair for output in mapper(tasks) for pair in output.items()]
    assert len(pairs) == len(dict(pairs))
    return dict(pairs)


@pytest.mark.parametrize(
    ("poison", "status"),
    [("segfault", "worker_crashed"), ("a bug", "worker_crashed"), ("freeze", "timed_out")],
)
def test_only_the_object_that_costs_a_worker_is_lost(poison, status):
    found = results_of([[1, 2], [3, poison, 4], [5]], time_limit=1.5 if poison == "freeze" else None)
    assert found == {1: 1, 2: 4, 3: 9, 4: 16, 5: 25, poison: status}


def test_a_death_by_chance_loses_nothing(tmp_path):
    assert results_of([["unlucky"], [2]], Squares(tmp_path)) == {"unlucky": 0, 2: 4}


@pytest.mark.parametrize(
    ("tasks", "work", "message"),
    [
        ([[1], ["refuse"]], Squares(), "Refused"),
        ([[1]], Squares(starts=False), "die as they start"),
        ([["segfault"]] * 1000, Squares(), "One worker after another"),
    ],
)
def test_a_fault_that_is_not_one_objects_stops_the_work(tasks, work, message):
    with pytest.raises(AgndbError, match=message):
        results_of(tasks, work)


@pytest.mark.parametrize(
    "options",
    [
        {"workers": 0},
        {"time_limit_seconds": 0},
        {"time_limit_seconds": float("nan")},
        {"workers": 2, "scheduler": "x"},
    ],
)
def test_senseless_resources_are_refused(options):
    with pytest.raises(AgndbError):
        Resources(**options)


def test_work_in_flight_is_bounded():
    taken = []
    tasks = (taken.append(number) or number for number in range(100))
    with ThreadPoolExecutor(2) as threads:
        leads = [len(taken) - done for done, _ in enumerate(map_bounded(threads, abs, tasks, lambda: 5))]
    assert (len(leads), max(leads)) == (100, 5)


def test_an_interruption_commits_what_has_finished():
    def results():
        yield from (1, 2)
        raise KeyboardInterrupt

    committed = []
    with pytest.raises(KeyboardInterrupt):
        commit_in_batches(results(), committed.extend)
    assert committed == [1, 2]


def test_ctrl_c_waits_for_a_commit():
    def commit(batch):
        signal.raise_signal(signal.SIGINT)
        committed.extend(batch)

    committed = []
    with pytest.raises(KeyboardInterrupt):
        commit_in_batches([1, 2], commit)
    assert committed == [1, 2]


@pytest.mark.parametrize(("quota", "expected"), [("250000 100000", 3), ("max 100000", 8), (None, 8)])
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, quota, expected):
    monkeypatch.setattr(pool.os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(pool, "CPU_QUOTA_FILE", tmp_path / "cpu.max")
    if quota:
        pool.CPU_QUOTA_FILE.write_text(f"{quota}\n")
    assert (Resources().cores(), Resources().cores(useful=2)) == (expected, 2)


def test_ctrl_c_waits_for_an_import(tmp_path, monkeypatch):
    (tmp_path / "pressed.py").write_text(
        "import signal\nsignal.raise_signal(signal.SIGINT)\nis_whole = True\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(KeyboardInterrupt), ctrl_c.heeding():  # noqa: PT012
        importlib.import_module("pressed")
        for _ in range(6000):
            time.sleep(0.01)
    assert sys.modules.pop("pressed").is_whole


def test_a_ctrl_c_that_a_library_swallows_still_stops_the_job():
    with pytest.raises(KeyboardInterrupt), ctrl_c.heeding(), suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
