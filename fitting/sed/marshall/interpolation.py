"""Band fluxes at any point in parameter space, from a source's tables.

A *shape* is a component's flux in each band per unit amplitude.
"""

import math

import numpy as np

from agndb.fitting.arrays import Floats, Floats32
from agndb.fitting.compiled import inner, kernel
from agndb.fitting.constants import LN_10
from agndb.fitting.sed.marshall.galaxy import YEARS_PER_GYR
from agndb.fitting.sed.marshall.parameters import (
    AMPLITUDES,
    DISC,
    DUST,
    EBV,
    EMLINE_TYPE,
    GALAXY,
    LOG_AGE,
    LOG_L3000,
    LOG_MASS,
    LOG_TAU,
    LOG_TAU_V,
)
from agndb.fitting.sed.marshall.tables import (
    E_FOLDING_STEP,
    FINE_TAU_V_NODES_PER_STEP,
    LAST_EVEN_E_FOLDING,
    LATE_NODES,
    Axis,
    DiscTable,
    FluxTables,
    GalaxyTable,
)


@inner
def exp10(exponent: float) -> float:
    return math.exp(LN_10 * exponent)


@inner
def _split(position: float, size: int) -> tuple[int, float]:
    """The node below a fractional index, and how far the index is towards the next."""
    below = min(max(int(position), 0), size - 2)
    return below, position - below


@inner
def _locate(axis: Axis, value: float) -> tuple[int, float]:
    return _split((value - axis.start) / axis.step, axis.size)


@inner
def _e_folding_position(e_foldings: float) -> float:
    if e_foldings <= LAST_EVEN_E_FOLDING:
        return e_foldings / E_FOLDING_STEP
    return LAST_EVEN_E_FOLDING / E_FOLDING_STEP + LATE_NODES * (1 - LAST_EVEN_E_FOLDING / e_foldings)


@inner
def _linear(table: Floats32, i: int, j: int, dj: float, band: int) -> float:
    return (1 - dj) * table[i, j, band] + dj * table[i, j + 1, band]


@inner
def _bilinear(table: Floats32, i: int, di: float, j: int, dj: float, band: int) -> float:
    return (1 - di) * _linear(table, i, j, dj, band) + di * _linear(table, i + 1, j, dj, band)


@inner
def _oldest_stars(node_yr: float, next_yr: float, age_yr: float, tau_yr: float) -> tuple[float, float]:
    """The shares of the mass formed that the stars older than a node give to that node and the next."""
    span = max((age_yr - node_yr) / tau_yr, 1e-12)
    formed = -math.expm1(-span)
    mean_yr = node_yr + tau_yr * (span / formed - 1)
    variance = tau_yr**2 * (1 - (1 - formed) * (span / formed) ** 2)
    mean_log = math.log(mean_yr / node_yr) - variance / (2 * mean_yr**2)
    towards_next = mean_log / math.log(next_yr / node_yr)
    share = formed / -math.expm1(-age_yr / tau_yr)
    return share * (1 - towards_next), share * towards_next


@inner
def galaxy_shape(table: GalaxyTable, point: Floats, out: Floats) -> float:
    """Write the fluxes per surviving solar mass, and return the fraction of the mass that survives.

    Age is not interpolated: ultraviolet light changes too abruptly for that. The galaxy is the
    tabulated one of the grid age below, plus the stars that are older, which lie between two single
    populations.
    """
    age_yr, tau_yr = exp10(point[LOG_AGE]), exp10(point[LOG_TAU]) * YEARS_PER_GYR
    node = min(max(int(np.searchsorted(table.age_yr, age_yr)) - 1, 0), len(table.age_yr) - 2)
    at_node, at_next = _oldest_stars(table.age_yr[node], table.age_yr[node + 1], age_yr, tau_yr)
    younger = 1 - at_node - at_next

    rows = table.first_row[node + 1] - table.first_row[node]
    row, d_row = _split(_e_folding_position(table.age_yr[node] / tau_yr), rows)
    row += table.first_row[node]
    dust, d_dust = _locate(table.tau_v, exp10(point[LOG_TAU_V]))
    fine, d_fine = _split((dust + d_dust) * FINE_TAU_V_NODES_PER_STEP, table.single.shape[1])

    surviving = younger * ((1 - d_row) * table.composite_mass[row] + d_row * table.composite_mass[row + 1])
    surviving += at_node * table.single_mass[node] + at_next * table.single_mass[node + 1]
    for band in range(len(out)):
        flux = younger * math.exp(_bilinear(table.log_composite, row, d_row, dust, d_dust, band))
        flux += at_node * _linear(table.single, node, fine, d_fine, band)
        flux += at_next * _linear(table.single, node + 1, fine, d_fine, band)
        out[band] = flux / surviving
    return surviving


@inner
def disc_shape(table: DiscTable, point: Floats, out: Floats) -> None:
    ebv, d_ebv = _locate(table.ebv, point[EBV])
    lines, d_lines = _locate(table.emline_type, point[EMLINE_TYPE])
    for band in range(len(out)):
        out[band] = table.factor[band] * math.exp(_bilinear(table.log_flux, ebv, d_ebv, lines, d_lines, band))


@inner
def write_shapes(tables: FluxTables, point: Floats, has_host: bool, has_agn: bool, shapes: Floats) -> float:
    """Fill the wanted rows of the (3, bands) shapes, and return the fraction of the mass that survives."""
    if has_agn:
        disc_shape(tables.disc, point, shapes[DISC])
        for band in range(len(tables.dust)):
            shapes[DUST, band] = tables.dust[band]
    return galaxy_shape(tables.galaxy, point, shapes[GALAXY]) if has_host else 1.0


@kernel
def component_fluxes(tables: FluxTables, points: Floats) -> tuple[Floats, Floats]:
    """For (n, 8) points, the components' fluxes, of shape (n, 3, bands), and the surviving mass fractions."""
    fluxes = np.zeros((len(points), len(AMPLITUDES), len(tables.dust)))
    surviving = np.empty(len(points))
    for index in range(len(points)):
        point, out = points[index], fluxes[index]
        surviving[index] = write_shapes(
            tables, point, point[LOG_MASS] > -np.inf, point[LOG_L3000] > -np.inf, out
        )
        for component, parameter in enumerate(AMPLITUDES):
            amplitude = exp10(point[parameter])
            for band in range(len(tables.dust)):
                out[component, band] *= amplitude
    return fluxes, surviving
