"""How often a source has a neighbour by chance, whatever the shape of the catalogues' footprints.

Probes lie on three rings around the sources, out of reach of their true counterparts. The further out a
probe is, the likelier it is to fall in a hole or off the edge, so the trend is followed back to the source.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

PROBES_PER_RING = (8, 16, 16)
_SMALLEST_SHIFT_ARCSEC = 5.0
_SIGMAS = 4
_LARGEST_CORRECTION = 0.2
_LARGEST_CLUMPING = 1.25
_SATURATED = 0.99


@dataclass(frozen=True)
class ProbeCounts:
    n_anchors: int
    """The sources that have probes around them."""
    n_hits: Sequence[int]
    """For each ring, the probes that have a neighbour."""
    n_pairs_within: float
    """Pairs of objects near one probe of the first ring."""
    n_pairs_across: float
    """Pairs of objects near two of a source's probes on that ring."""


def shift_arcsec(radius_arcsec: float) -> float:
    """The radius of the first ring, and the step to the next."""
    return max(_SMALLEST_SHIFT_ARCSEC, 3.0 * radius_arcsec)


def chance_rate(counts: ProbeCounts, radius_arcsec: float, n_left: int, n_with_rivals: int) -> float | str:
    """The rate, or the reason why it cannot be measured."""
    if counts.n_anchors == 0:
        return "no source has a position"
    n_probes = [counts.n_anchors * each for each in PROBES_PER_RING]
    total, rings = sum(n_probes), range(1, len(n_probes) + 1)
    mean_rate = sum(counts.n_hits) / total
    if mean_rate > _SATURATED:
        return mean_rate

    mean_ring = sum(ring * n for ring, n in zip(rings, n_probes, strict=True)) / total
    spread = sum((ring - mean_ring) ** 2 * n for ring, n in zip(rings, n_probes, strict=True))
    slope = sum((ring - mean_ring) * n for ring, n in zip(rings, counts.n_hits, strict=True)) / spread
    chi2 = slope**2 * spread / (mean_rate * (1 - mean_rate)) if mean_rate else 0.0
    # A point in the source's own circle is two thirds of the radius away, on average. Noise is no trend.
    own_ring = 2 * radius_arcsec / 3 / shift_arcsec(radius_arcsec)
    rate = mean_rate + slope * (own_ring - mean_ring) * (1 - 1 / max(chi2, 1))

    if chi2 > _SIGMAS**2 and abs(slope) > _LARGEST_CORRECTION * counts.n_hits[0] / n_probes[0]:
        return (
            "it changes too quickly with the distance from the sources, so either the sky is masked on the "
            "scale of the radius, or true counterparts lie well beyond it"
        )
    if _exceeds(counts.n_pairs_within, _LARGEST_CLUMPING * counts.n_pairs_across / (PROBES_PER_RING[0] - 1)):
        return "the searched catalogue is masked or clumped on the scale of the radius"
    # Whatever its true counterpart, a source with two neighbours has one by chance.
    if _exceeds(n_with_rivals, 2 * n_left * (rate + _SIGMAS / total)):
        return "the searched catalogue is far denser within the radius of the sources than just beyond it"
    return min(max(rate, 0.0), 1.0)


def _exceeds(count: float, expected: float) -> bool:
    return count > expected + _SIGMAS * math.sqrt(expected + 1)
