"""What the workers of `measure` do, and their rows."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pyarrow as pa

from agndb.fitting.spectra.quantities.line_list import LineList
from agndb.fitting.spectra.quantities.measure import RECIPE, Measurer, SpectrumMeasurements
from agndb.fitting.spectra.quantities.rest_frame import DecomposedSpectrum
from agndb.jobs.spectra.fit_work import announcing_compilation_of_solver
from agndb.warehouse.results import Rows
from agndb.workers.work import Work

Task = list[tuple[int, DecomposedSpectrum]]
"""Spectra, each with its key."""


class MeasurementWork(Work[Task, Rows]):
    def __init__(self, run_id: int, recipe: str, line_list: LineList) -> None:
        self._run = {"run_id": run_id, "recipe": recipe, "version": RECIPE}
        self._measurer = Measurer(line_list)

    def prepared(self, *, announce: bool) -> AbstractContextManager[None]:
        return announcing_compilation_of_solver(announce)

    def run(self, task: Task) -> Rows:
        return self._rows([(key, self._measurer.measure(spectrum)) for key, spectrum in task])

    def split(self, task: Task) -> list[Task]:
        return [[each] for each in task]

    def abandon(self, task: Task, status: str) -> Rows:
        return self._rows([(key, self._measurer.unmeasured(status)) for key, _ in task])

    def _rows(self, results: list[tuple[int, SpectrumMeasurements]]) -> Rows:
        tables: dict[str, list[tuple[int, Mapping[str, Any]]]] = {
            "measured_hosts": [(key, self._host_row(each)) for key, each in results],
            "measured_lines": [(key, vars(line)) for key, each in results for line in each.lines],
            "measured_continua": [(key, vars(point)) for key, each in results for point in each.continua],
            "measured_windows": [(key, vars(window)) for key, each in results for window in each.windows],
        }
        return {name: _table(keyed) for name, keyed in tables.items() if keyed}

    def _host_row(self, found: SpectrumMeasurements) -> dict[str, Any]:
        starlight = found.starlight.packed() if found.starlight else np.empty(0)
        return (
            self._run
            | vars(found.dn4000)
            | vars(found.stars)
            | {"is_type_1": found.is_type_1, "better_z": found.better_z, "starlight": starlight}
        )


def _table(keyed: list[tuple[int, Mapping[str, Any]]]) -> pa.Table:
    """NaN becomes NULL."""
    keys, rows = zip(*keyed, strict=True)
    values = zip(*(row.values() for row in rows), strict=True)
    columns = {name: pa.array(each, from_pandas=True) for name, each in zip(rows[0], values, strict=True)}
    return pa.table({"measure_key": pa.array(keys, pa.uint64()), **columns})
