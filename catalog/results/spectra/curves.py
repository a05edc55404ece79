"""The host and the AGN of stored decompositions, rebuilt from their coefficients."""

import functools
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.basis import FIT_RANGE_AA
from agndb.fitting.spectra.robust import version_1
from agndb.fitting.spectra.robust.modes import REGIMES, ModeSet, Regime, regime_index
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import locate
from agndb.results.spectra.priors import find_version_1_ultraviolet, read_basis

Fit = dict[str, Any]
"""A row of `decompositions`. Rebuilding it takes `fit_key`, `run_id`, `method` and `z`."""

_RUNS = """
    select run_id, template_set, template_checksums, settings -> '/methods/robust' from runs
    where run_id in (select unnest(?::integer[]))
"""
_COEFFICIENTS = """
    select fit_key, starts_with(component, 'host') as is_host, coefficient from fit_coefficients
    where fit_key in (select unnest(?::ubigint[])) order by fit_key, is_host desc, component, mode
"""


class Curves(NamedTuple):
    """Dereddened f_λ, which is NaN beyond the modes' ends."""

    host: Floats
    agn: Floats
    fitted_aa: tuple[float, float]
    """The rest wavelengths that the method fits."""


class _ModeSource(NamedTuple):
    template_set: str
    checksums: tuple[str, ...]
    robust_version: int | None
    """None for the paper's method."""


class StoredModel(NamedTuple):
    """One fit. It is small enough to send to a worker, which reads the modes once."""

    source: _ModeSource
    z: float
    host: Floats
    agn: Floats

    def curves(self, rest_aa: Floats) -> Curves:
        if self.source.robust_version is None:
            host, agn = (
                np.interp(rest_aa, each.wavelength_aa, amounts @ each.modes[: len(amounts)], np.nan, np.nan)
                for each, amounts in zip(_eigenspectra(self.source), (self.host, self.agn), strict=True)
            )
            return Curves(host, agn, FIT_RANGE_AA)
        components = _components(self.source, REGIMES[regime_index(np.array([self.z]))[0]])
        grid_aa = components[0].rest_aa
        host, agn = (
            np.interp(rest_aa, grid_aa, each.flux(amounts), np.nan, np.nan)
            for each, amounts in zip(components, (self.host, self.agn), strict=True)
        )
        return Curves(host, agn, (grid_aa[0], grid_aa[-1]))


def read_models(connection: Connection, fits: Iterable[Fit]) -> dict[int, StoredModel]:
    """By `fit_key`, for those of the fits that have coefficients."""
    by_key = {fit["fit_key"]: fit for fit in fits if fit["fit_key"] is not None}
    keys, is_host, values = connection.execute(_COEFFICIENTS, [list(by_key)]).fetchnumpy().values()
    run_ids = list({fit["run_id"] for fit in by_key.values()})
    runs = {run_id: rest for run_id, *rest in connection.execute(_RUNS, [run_ids]).fetchall()}
    source_of = functools.cache(lambda run_id, method: _checked_source(method, *runs[run_id]))
    models = {}
    for key, first, count in zip(*np.unique(keys, return_index=True, return_counts=True), strict=True):
        fit, middle = by_key[int(key)], first + np.count_nonzero(is_host[first : first + count])
        host, agn = values[first:middle], values[middle : first + count]
        models[int(key)] = StoredModel(source_of(fit["run_id"], fit["method"]), fit["z"], host, agn)
    return models


def _checked_source(method: str, template_set: str, checksums: str, robust_settings: str) -> _ModeSource:
    templates = locate(template_set, yip.FILES)
    source = _ModeSource(template_set, tuple(templates.checksums.values()), None)
    is_unchanged = templates.checksums == json.loads(checksums)
    if is_unchanged and method == "robust":
        settings, current = json.loads(robust_settings), read_basis(templates).checksums
        source = _ModeSource(template_set, current, settings["version"])
        is_unchanged = tuple(settings.get("eigenspectra", current)) == current
    if not is_unchanged:
        raise AgndbError(
            f"The templates in {template_set} have changed since the fit. Run 'agndb fit spectra'."
        )
    return source


@functools.lru_cache(4)
def _eigenspectra(source: _ModeSource) -> tuple[yip.Eigenspectra, yip.Eigenspectra]:
    return yip.read_set(locate(source.template_set, yip.FILES))


@functools.lru_cache(4)
def _components(source: _ModeSource, regime: Regime) -> tuple[ModeSet, ModeSet]:
    basis = read_basis(locate(source.template_set, yip.FILES))
    if source.robust_version == 1:
        return version_1.components(basis, regime, find_version_1_ultraviolet(source.template_set, basis))
    return basis.components(regime)
