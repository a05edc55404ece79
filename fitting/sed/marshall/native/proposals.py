"""Drawing weighted points from a partition."""

import math

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.compiled import kernel
from agndb.fitting.sed.marshall.likelihood import Posterior, deviance, write_present_shapes
from agndb.fitting.sed.marshall.native import amplitudes
from agndb.fitting.sed.marshall.native.amplitudes import Workspace
from agndb.fitting.sed.marshall.native.cells import Partition, draw_in_cell
from agndb.fitting.sed.marshall.parameters import AMPLITUDES, N_PARAMETERS

LEAST_KEPT_WEIGHT = 0.5


@kernel
def propose(
    posterior: Posterior, parts: Partition, count: int, work: Workspace, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Make `count` proposals, and return the points, χ² and weights of those that have any weight."""
    points, chi2, weights = np.empty((count, N_PARAMETERS)), np.empty(count), np.empty(count)
    kept, due = 0, rng.random()
    for index in range(len(parts.cells)):
        # Systematic sampling: each cell gets its expected number of proposals, to within one.
        due += count * parts.probability[index]
        while due >= 1 and kept < count:
            due -= 1
            point = points[kept]
            for parameter in range(N_PARAMETERS):
                point[parameter] = posterior.bounds[0, parameter]
            prior_over_proposal = draw_in_cell(parts, index, point, rng) / parts.probability[index]

            write_present_shapes(posterior, point, work.shapes)
            solution, volume = amplitudes.prepare(posterior, work)
            # Russian roulette: most poor points end here, and the survivors carry their weight.
            expected = prior_over_proposal * volume * math.exp(-0.5 * solution.chi2 - parts.log_volume)
            survival = min(expected / LEAST_KEPT_WEIGHT, 1.0)
            if not rng.random() < survival:
                continue
            drawn = amplitudes.draw(posterior, solution, volume, work, rng)
            inside = True
            for component in range(len(drawn)):
                inside &= posterior.floor[component] <= drawn[component] <= posterior.ceiling[component]
            if not inside:
                continue
            chi2[kept] = deviance(posterior.data, work.shapes, drawn)
            proposal = survival * amplitudes.density(posterior, solution, volume, work, drawn)
            weights[kept] = prior_over_proposal * math.exp(-0.5 * chi2[kept] - parts.log_volume) / proposal
            for component, parameter in enumerate(AMPLITUDES):
                point[parameter] = math.log10(drawn[component])
            kept += 1
    return points[:kept], chi2[:kept], weights[:kept]
