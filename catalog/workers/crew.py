"""Worker processes that are replaced when they die, and the search for the object that killed them."""

import pickle
import threading
from typing import Generic

from agndb.errors import AgndbError
from agndb.workers.process import WorkerLostError, WorkerProcess
from agndb.workers.work import TIMED_OUT, Output, Task, Work

TRIES_ALONE = 2
TRIES_TO_START = 3
START_SECONDS = 1800.0
MOST_ABANDONED_IN_A_ROW = 10


class Crew(Generic[Task, Output]):
    """Each thread that calls `run` borrows a process, which is started if none is free."""

    def __init__(self, work: Work[Task, Output], time_limit_seconds: float | None, *, announce: bool) -> None:
        self._work, self._announce = work, announce
        self._seconds = time_limit_seconds or work.time_limit_seconds
        self._lock = threading.Lock()
        self._all: set[WorkerProcess] = set()
        self._free: list[WorkerProcess] = []
        self._is_dismissed = False
        self._abandoned_in_a_row = 0

    def run(self, task: Task) -> list[Output]:
        """If a task costs a worker, its objects are tried one by one, so that only the culprit is lost."""
        for _ in range(TRIES_ALONE):
            try:
                return [self._try(task)]
            except WorkerLostError as loss:
                status = loss.status
            if len(parts := self._work.split(task)) > 1:
                return [output for part in parts for output in self.run(part)]
        self._abandoned_in_a_row += 1
        if self._abandoned_in_a_row >= MOST_ABANDONED_IN_A_ROW:
            raise AgndbError(
                f"One object after another takes over {self._seconds:g} s. Give a longer --time-limit."
                if status == TIMED_OUT
                else "One worker after another dies. Memory may be short, so run fewer on a machine."
            )
        return [self._work.abandon(task, status)]

    def close(self) -> None:
        with self._lock:
            self._is_dismissed = True
        for process in self._all:
            process.end()

    def _try(self, task: Task) -> Output:
        process = self._borrow()
        output = process.ask(pickle.dumps(task, pickle.HIGHEST_PROTOCOL), self._seconds)
        with self._lock:
            self._free.append(process)
        if isinstance(output, AgndbError):
            raise output
        self._abandoned_in_a_row = 0
        return output

    def _borrow(self) -> WorkerProcess:
        for _ in range(TRIES_TO_START):
            with self._lock:
                if self._is_dismissed:
                    raise AgndbError("The workers have been dismissed.")
                while self._free:
                    if (process := self._free.pop()).is_alive:
                        return process
                    process.end()
                process, announce, self._announce = WorkerProcess(), self._announce, False
                self._all = {each for each in self._all if each.is_alive} | {process}
            try:
                process.ask(pickle.dumps((self._work, announce), pickle.HIGHEST_PROTOCOL), START_SECONDS)
            except WorkerLostError:
                continue
            return process
        raise AgndbError("Workers die as they start. Memory may be short, so run fewer on a machine.")
