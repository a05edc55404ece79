"""Dividing the non-linear parameters' prior into cells, finely wherever the posterior could be large.

A cell is a galaxy box times a disc box. Any fit within it must still remove the residual of the fit
at its centre, and the boxes' corners show how far the model can move that way. This estimates the
least χ² in the cell, and so the most posterior mass that it could hold. Cells are split until none
could hide much: a narrow mode is found from the cell around it, not by landing in it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agndb.fitting.arrays import Floats
from agndb.fitting.compiled import inner, kernel
from agndb.fitting.sed.marshall.branches import Solution
from agndb.fitting.sed.marshall.likelihood import Posterior, write_slopes
from agndb.fitting.sed.marshall.native import amplitudes
from agndb.fitting.sed.marshall.native.amplitudes import Workspace
from agndb.fitting.sed.marshall.native.shape_tree import (
    ShapeTree,
    draw_within,
    move_to_centre,
    n_corners,
    split,
)
from agndb.fitting.sed.marshall.parameters import DISC, DUST, GALAXY, N_PARAMETERS

# These set only the speed: the weights correct for any misjudgement.
WIDEST_RADIUS = 0.3  # In a wider box the centre and corners say too little about the rest.
AMPLITUDE_SIGMAS = 2.0
TYPICAL_GAIN = 0.3  # Of the most that a cell can gain, which is at one corner.
HOPEFUL_SHARE = 0.3  # Of the proposals, which follow the most that cells could hold.
ROUND_RANGE = 10.0  # A round splits the cells within this factor of the worst.
BULGE_ALLOWANCE = 0.5  # Of a box's bulge: what its corners may fail to show.
SPREAD_WEIGHT = 0.2  # Against gain, in choosing which of a cell's two boxes to split.
SPREAD_UNEVENNESS, SLOPE_UNEVENNESS = 0.1, 0.3  # How much the posterior varies within a cell.
WIDENING = 0.1  # Times the spread squared: how much more room the amplitudes may have elsewhere in a cell.
RESCORING_CHI2, RESCORING_LOG_PEAK = 0.2, 0.4  # All cells are scored again when `Best` gains this much.

CELL = np.dtype(
    [
        ("galaxy_box", np.int64),
        ("disc_box", np.int64),
        ("chi", float),  # √χ² at the centre.
        ("gain", float),  # The most by which it could fall within the cell.
        ("spread", float),  # The most by which the model moves in any direction, in sigmas.
        ("room", float),  # The volume open to the amplitudes at the centre.
        ("volume", float),  # That times the cell's share of the prior.
        ("splits_galaxy", np.bool_),
        ("mass", float),  # Posterior mass if the centre is typical, relative to the least χ².
        ("hidden", float),  # By how much that could be wrong.
    ],
    align=True,
)
Cells = NDArray[np.void]


class Best(NamedTuple):
    """Among the cells' centres."""

    chi: float
    log_peak: float
    """Of the likelihood times the room, which is largest where a component can vanish."""


class Partition(NamedTuple):
    galaxy: ShapeTree
    disc: ShapeTree
    cells: Cells
    probability: Floats
    """Of proposing from each cell."""
    log_volume: float
    """A rough logarithm of the likelihood's integral over the prior and the log amplitudes."""


def partition(
    posterior: Posterior, work: Workspace, capacity: int, finest_share: float, caution: float
) -> Partition:
    """Split until no cell could hide `finest_share` of the posterior. `caution` multiplies every gain."""
    galaxy, disc = (ShapeTree.planted(posterior, component, capacity) for component in (GALAXY, DISC))
    cells = np.empty(capacity, CELL)
    count, best = _refine(posterior, galaxy, disc, cells, work, finest_share, caution)
    cells = cells[:count]
    centres, typical, hopeful = _masses(cells, best)
    probability = (1 - HOPEFUL_SHARE) * typical / typical.sum() + HOPEFUL_SHARE * hopeful / hopeful.sum()
    return Partition(galaxy, disc, cells, probability, math.log(centres.sum()) - best.chi**2 / 2)


@kernel
def cell_centres(posterior: Posterior, parts: Partition) -> Floats:
    """Points of shape (cells, 8), with the amplitudes at their floors."""
    points = np.empty((len(parts.cells), N_PARAMETERS))
    for index in range(len(points)):
        for parameter in range(N_PARAMETERS):
            points[index, parameter] = posterior.bounds[0, parameter]
        move_to_centre(parts.galaxy, parts.cells[index]["galaxy_box"], points[index])
        move_to_centre(parts.disc, parts.cells[index]["disc_box"], points[index])
    return points


@inner
def draw_in_cell(parts: Partition, index: int, point: Floats, rng: np.random.Generator) -> float:
    """Draw the non-linear parameters uniformly from a cell, and return the cell's share of the prior."""
    galaxy_box, disc_box = parts.cells[index]["galaxy_box"], parts.cells[index]["disc_box"]
    draw_within(parts.galaxy, galaxy_box, point, rng)
    draw_within(parts.disc, disc_box, point, rng)
    return parts.galaxy.boxes[galaxy_box]["prior"] * parts.disc.boxes[disc_box]["prior"]


@kernel
def _refine(
    posterior: Posterior,
    galaxy: ShapeTree,
    disc: ShapeTree,
    cells: Cells,
    work: Workspace,
    finest_share: float,
    caution: float,
) -> tuple[int, Best]:
    cells[0]["galaxy_box"] = cells[0]["disc_box"] = 0
    _evaluate(posterior, galaxy, disc, cells[0], work, caution)
    scored_against = Best(np.inf, -np.inf)
    count, best = 1, _better(scored_against, cells[0])
    while count < len(cells):
        if (
            best.chi**2 < scored_against.chi**2 - RESCORING_CHI2
            or best.log_peak > scored_against.log_peak + RESCORING_LOG_PEAK
        ):
            scored_against = best
            for index in range(count):
                _score(cells[index], scored_against)
        total = worst = 0.0
        for index in range(count):
            total, worst = total + cells[index]["mass"], max(worst, cells[index]["hidden"])
        if not worst > finest_share * total:
            break
        for index in range(count):
            if cells[index]["hidden"] >= max(finest_share * total, worst / ROUND_RANGE) and count < len(
                cells
            ):
                _halve(posterior, galaxy, disc, cells[index], cells[count])
                for half in (index, count):
                    _evaluate(posterior, galaxy, disc, cells[half], work, caution)
                    _score(cells[half], scored_against)
                    best = _better(best, cells[half])
                count += 1
    return count, best


@inner
def _better(best: Best, cell: np.void) -> Best:
    return Best(min(best.chi, cell["chi"]), max(best.log_peak, math.log(cell["room"]) - cell["chi"] ** 2 / 2))


@inner
def _halve(posterior: Posterior, galaxy: ShapeTree, disc: ShapeTree, cell: np.void, spare: np.void) -> None:
    """Make `cell` and `spare` the two halves of `cell`."""
    spare["galaxy_box"], spare["disc_box"] = cell["galaxy_box"], cell["disc_box"]
    if cell["splits_galaxy"]:
        cell["galaxy_box"] = _first_half(posterior, galaxy, cell["galaxy_box"])
        spare["galaxy_box"] = cell["galaxy_box"] + 1
    else:
        cell["disc_box"] = _first_half(posterior, disc, cell["disc_box"])
        spare["disc_box"] = cell["disc_box"] + 1


@inner
def _first_half(posterior: Posterior, tree: ShapeTree, index: int) -> int:
    if tree.boxes[index]["first_half"] == 0:
        split(posterior, tree, index)
    return tree.boxes[index]["first_half"]


@inner
def _evaluate(
    posterior: Posterior, galaxy: ShapeTree, disc: ShapeTree, cell: np.void, work: Workspace, caution: float
) -> None:
    data, galaxy_box, disc_box = (
        posterior.data,
        galaxy.boxes[cell["galaxy_box"]],
        disc.boxes[cell["disc_box"]],
    )
    galaxy_row, disc_row = galaxy_box["centre"], disc_box["centre"]
    for band in range(len(data.flux)):
        work.shapes[GALAXY, band] = (
            galaxy.colours[galaxy_row, band] * galaxy.norms[galaxy_row] * data.sigma[band]
        )
        work.shapes[DISC, band] = disc.colours[disc_row, band] * disc.norms[disc_row] * data.sigma[band]
        work.shapes[DUST, band] = posterior.tables.dust[band]
    solution, volume = amplitudes.prepare(posterior, work)
    cell["chi"] = chi = math.sqrt(max(solution.chi2, 1e-6))
    cell["room"], cell["volume"] = volume, galaxy_box["prior"] * disc_box["prior"] * volume

    write_slopes(data, work.shapes, solution.amplitudes, work.downhill)
    for band in range(len(data.flux)):
        per_sigma = data.sigma[band] * (1 / chi)
        work.downhill[GALAXY, band] *= per_sigma
        work.downhill[DISC, band] *= per_sigma
    galaxy_gain, galaxy_spread = _leeway(posterior, solution, galaxy, galaxy_box, work.downhill[GALAXY])
    disc_gain, disc_spread = _leeway(posterior, solution, disc, disc_box, work.downhill[DISC])
    cell["gain"], cell["spread"] = caution * (galaxy_gain + disc_gain), galaxy_spread + disc_spread
    cell["splits_galaxy"] = galaxy_gain - disc_gain >= SPREAD_WEIGHT * (disc_spread - galaxy_spread)


@inner
def _leeway(
    posterior: Posterior, solution: Solution, tree: ShapeTree, box: np.void, downhill: Floats
) -> tuple[float, float]:
    """How many sigmas one component can move the model within its box: downhill in χ, and at all."""
    component, norm = tree.component, tree.norms[box["centre"]]
    floor, ceiling = posterior.floor[component], posterior.ceiling[component]
    if ceiling == 0:
        return 0.0, 0.0
    # Lights are amplitudes in units of the sigmas: |flux / sigma|.
    light, most_light = (
        solution.amplitudes[component] * norm,
        math.sqrt(solution.equations.constant) + AMPLITUDE_SIGMAS,
    )
    if box["radius"] < WIDEST_RADIUS:
        most_light = min(
            most_light, light + AMPLITUDE_SIGMAS * norm * math.sqrt(solution.variances[component])
        )
    at_centre = light * _along(tree, box["centre"], downhill)
    gain = reached = 0.0
    for corner in range(n_corners(tree)):
        row = box["corners"][corner]
        least, most = floor * tree.norms[row], ceiling * tree.norms[row]
        most = min(max(most_light, least), most)
        slope = _along(tree, row, downhill)
        gain, reached = max(gain, max(most * slope, least * slope) - at_centre), max(reached, most)
    unseen = box["radius"] if box["radius"] >= WIDEST_RADIUS else BULGE_ALLOWANCE * box["bulge"]
    return gain + reached * unseen, min(reached, light + 1) * box["radius"]


@inner
def _along(tree: ShapeTree, row: int, direction: Floats) -> float:
    total = 0.0
    for band in range(len(direction)):
        total += tree.colours[row, band] * direction[band]
    return total


@inner
def _mass(cell: np.void, least_chi: float, gain_fraction: float) -> float:
    """The cell's posterior mass if all of it made this fraction of its gain, up to the best fit."""
    chi = max(cell["chi"] - gain_fraction * cell["gain"], least_chi)
    return cell["volume"] * math.exp(-0.5 * (chi**2 - least_chi**2))


@inner
def _hopeful_mass(cell: np.void, best: Best) -> float:
    """A wide cell's centre may need a component that the rest can do without, and so have less room."""
    up_to_peak = math.exp(best.log_peak + best.chi**2 / 2) / cell["room"]
    return _mass(cell, best.chi, 1.0) * max(min(up_to_peak, 1 + WIDENING * cell["spread"] ** 2), 1.0)


@inner
def _score(cell: np.void, best: Best) -> None:
    unevenness = SPREAD_UNEVENNESS * cell["spread"] ** 2 + SLOPE_UNEVENNESS * cell["chi"] * cell["gain"]
    cell["mass"] = _mass(cell, best.chi, 0.0)
    cell["hidden"] = _hopeful_mass(cell, best) - cell["mass"] * max(1 - unevenness, 0.0)


@kernel
def _masses(cells: Cells, best: Best) -> Floats:
    """Three rows: if each cell is like its centre, if it gains as is typical, and at most."""
    masses = np.empty((3, len(cells)))
    for index in range(len(cells)):
        masses[0, index] = _mass(cells[index], best.chi, 0.0)
        masses[1, index] = _mass(cells[index], best.chi, TYPICAL_GAIN)
        masses[2, index] = _hopeful_mass(cells[index], best)
    return masses
