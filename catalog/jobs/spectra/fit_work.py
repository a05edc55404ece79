"""What the workers of `fit spectra` do, and their rows of `decomposition_fits` and `fit_coefficients`."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agndb.fitting.arrays import Bools
from agndb.fitting.compiled import announcing_compilation
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.results import COEFFICIENT_GROUPS, STATUSES, Decompositions, Method
from agndb.progress import say
from agndb.warehouse.results import Rows, table_of
from agndb.workers.work import Work

Columns = dict[str, NDArray[Any]]


class KeyedSpectra(NamedTuple):
    keys: NDArray[np.uint64]
    is_calibrated: Bools
    batch: SpectrumBatch


def announcing_compilation_of_solver(announce: bool) -> AbstractContextManager[None]:
    message = "Compiling a solver. This takes some seconds, and later runs will not need to."
    return announcing_compilation(lambda: say(message) if announce else None)


class DecompositionWork(Work[KeyedSpectra, Rows]):
    def __init__(self, run_id: int, method: Method) -> None:
        self._run_id, self._method = run_id, method

    def prepared(self, *, announce: bool) -> AbstractContextManager[None]:
        return announcing_compilation_of_solver(announce)

    def run(self, task: KeyedSpectra) -> Rows:
        results = self._method.decompose(task.batch)
        return {
            "decomposition_fits": table_of(
                [self._fits(task, each) for each in results], {"status": STATUSES}
            ),
            "fit_coefficients": table_of(
                [_coefficients(task.keys[each.rows], each) for each in results],
                {"component": COEFFICIENT_GROUPS},
            ),
        }

    def split(self, task: KeyedSpectra) -> list[KeyedSpectra]:
        return [
            KeyedSpectra(task.keys[[row]], task.is_calibrated[[row]], task.batch.alone(row))
            for row in range(len(task.keys))
        ]

    def abandon(self, task: KeyedSpectra, status: str) -> Rows:
        zeros = dict.fromkeys(("status", "n_pixels", "n_host_modes", "n_agn_modes"), np.zeros(1, int))
        row = {"fit_key": task.keys, "run_id": np.array([self._run_id]), **zeros}
        return {"decomposition_fits": table_of([row], {"status": [status]})}

    def _fits(self, task: KeyedSpectra, results: Decompositions) -> Columns:
        count, is_calibrated = len(results.rows), task.is_calibrated[results.rows]
        return {
            "fit_key": task.keys[results.rows],
            "run_id": np.full(count, self._run_id),
            "status": results.status,
            "n_pixels": results.fits.n_pixels,
            "n_host_modes": np.full(count, results.group_sizes["host"]),
            "n_agn_modes": np.full(count, results.group_sizes["agn"]),
            "chi2": results.fits.chi2,
            **results.quantities,
            **{name: np.where(is_calibrated, values, np.nan) for name, values in results.magnitudes.items()},
        }


def _coefficients(keys: NDArray[np.uint64], results: Decompositions) -> Columns:
    sizes, fits = results.group_sizes, results.fits
    is_solved = np.isfinite(fits.chi2)
    components = np.repeat([COEFFICIENT_GROUPS.index(group) for group in sizes], list(sizes.values()))
    modes = np.concatenate([np.arange(size) for size in sizes.values()], dtype=np.int32) + 1
    return {
        "fit_key": keys[is_solved].repeat(len(modes)),
        "component": np.tile(components, is_solved.sum()),
        "mode": np.tile(modes, is_solved.sum()),
        "coefficient": fits.coefficients[is_solved].ravel(),
        "coefficient_err": fits.errors[is_solved].ravel(),
    }
