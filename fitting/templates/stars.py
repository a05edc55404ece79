"""Stellar grids of any origin, brought to the ages and resolution that the SED tables are made for."""

from pathlib import Path

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats, interpolation_weights
from agndb.fitting.constants import LYMAN_LIMIT_AA
from agndb.fitting.templates.fsps import StellarGrid, read_stellar_grid
from agndb.fitting.templates.records import read_record, write_arrays
from agndb.fitting.templates.sets import STARS

LOG_AGES = np.linspace(5.5, 10.15, 94)
NEEDED_LOG_AGES = (6.0, 10.1)
NEEDED_AA = (LYMAN_LIMIT_AA, 5e4)  # A band centred on 3 µm has a red wing.
KEPT_AA = (800.0, 3e5)
PIXELS_PER_E_FOLDING = {1e4: 330, 5e4: 200, KEPT_AA[1]: 40}
"""The finest sampling kept, up to each wavelength in Å."""
FAINTEST_SHARE = 1e-12  # Of a population's peak. The tables hold logarithms, so no flux may be zero.


def read_stars(paths: dict[str, Path], *, doubled_nebular_lines: bool = False) -> StellarGrid:
    if path := paths.get(STARS.own_file):
        return standardised(read_record(path, StellarGrid), str(path))
    return read_stellar_grid(paths, doubled_nebular_lines=doubled_nebular_lines)


def write_stars(path: Path, grid: StellarGrid, origin: str) -> None:
    write_arrays(path, vars(grid), origin)


def standardised(grid: StellarGrid, name: str) -> StellarGrid:
    """Ages interpolated linearly in their logarithm, and close pixels merged with their flux conserved."""
    if fault := _fault(grid):
        raise AgndbError(f"The stellar grid of {name} cannot be used: {fault}.")
    age_weights = interpolation_weights(LOG_AGES, grid.log_age)
    wavelength_aa, luminosity = _thinned(grid.wavelength_aa, age_weights @ grid.luminosity)
    luminosity = np.maximum(luminosity, FAINTEST_SHARE * luminosity.max(axis=1, keepdims=True))
    return StellarGrid(wavelength_aa, LOG_AGES, luminosity, age_weights @ grid.surviving_mass)


def _fault(grid: StellarGrid) -> str | None:
    shape = (grid.log_age.size, grid.wavelength_aa.size)
    if grid.luminosity.shape != shape or grid.surviving_mass.shape != shape[:1]:
        return "it needs a spectrum and a surviving mass for each age"
    for axis, (low, high), what in (
        (grid.log_age, NEEDED_LOG_AGES, "log10 of its ages in years"),
        (grid.wavelength_aa, NEEDED_AA, "its wavelengths in Angstrom"),
    ):
        if not ((np.diff(axis) > 0).all() and axis[0] <= low + 1e-3 and axis[-1] >= high - 1e-3):
            return f"{what} must increase and span {low:g} to {high:g}, not {axis[0]:g} to {axis[-1]:g}"
    if not (np.isfinite(grid.luminosity).all() and (grid.luminosity.max(axis=1) > 0).all()):
        return "every spectrum must be finite and hold some light"
    if not ((grid.surviving_mass > 0) & (grid.surviving_mass < 2)).all():
        return "its masses must be per solar mass formed"
    return None


def _thinned(wavelength_aa: Floats, luminosity: Floats) -> tuple[Floats, Floats]:
    """Keep a pixel in each bin, and share the flux of the others between their two kept neighbours."""
    first = max(int(np.searchsorted(wavelength_aa, KEPT_AA[0], "right")) - 1, 0)
    span = slice(first, int(np.searchsorted(wavelength_aa, KEPT_AA[1], "right")))
    wavelength_aa, luminosity = wavelength_aa[span], luminosity[:, span]
    log_aa, log_edges = np.log(wavelength_aa), np.log([KEPT_AA[0], *PIXELS_PER_E_FOLDING])
    bins_at_edges = np.cumsum([0, *(np.diff(log_edges) * list(PIXELS_PER_E_FOLDING.values()))])
    _, kept = np.unique(np.floor(np.interp(log_aa, log_edges, bins_at_edges, left=-1)), return_index=True)

    position = np.interp(log_aa, log_aa[kept], np.arange(len(kept)))
    widths, above_share = np.gradient(log_aa), position % 1

    def gathered(values: Floats) -> Floats:
        sums = np.add.reduceat(values * (1 - above_share), kept, axis=-1)
        sums[..., 1:] += np.add.reduceat(values * above_share, kept, axis=-1)[..., :-1]
        return sums

    return wavelength_aa[kept], gathered(luminosity * widths) / gathered(widths)
