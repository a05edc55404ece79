"""On PYTHONPATH, this makes a command and its workers commit often, and fail on the objects in $SABOTAGE."""

import json
import os
import signal
import time

from agndb.warehouse import access, outbox
from agndb.workers import flow

FAULTS = json.loads(os.environ.get("SABOTAGE", "{}"))
flow.COMMIT_INTERVAL_SECONDS, outbox.PATIENCE_SECONDS = 0.1, 0.1
access.SILENT_SECONDS = 0.2


def sabotage(owner, name, objects_of):
    original = getattr(owner, name)

    def run(self, given):
        for fault in (FAULTS.get(str(each)) for each in objects_of(given)):
            if fault == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(1000 if fault == "hang" else 0.04)  # A fast machine must leave time to interfere.
        return original(self, given)

    setattr(owner, name, run)


if FAULTS.get("in") == "sed":
    from agndb.jobs.sed.work import SedWork

    sabotage(SedWork, "run", lambda task: [row["source_id"] for row in task])
if FAULTS.get("in") == "spectra":
    from agndb.jobs.spectra.fit_work import DecompositionWork

    sabotage(DecompositionWork, "run", lambda task: task.batch.z.round(3))
if FAULTS.get("in") == "measure":
    from agndb.jobs.quantities.work import MeasurementWork

    sabotage(MeasurementWork, "run", lambda task: [round(spectrum.z, 3) for _, spectrum in task])
