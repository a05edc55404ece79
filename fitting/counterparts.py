"""Learning the priors of a search for counterparts, by expectation-maximisation.

A source has a counterpart with the probability `completeness`, and unrelated objects lie around it with a
uniform `density`, unless it lies in a hole of the catalogues, as the share `masked` do. All three depend on
the class of its surroundings. A counterpart is drawn from the class's field in proportion to a product of
weights, one for each feature, such as the bin of a magnitude. The weights are fitted together, so two
magnitudes that say the same thing are not counted twice.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MAX_BINS = 20
_SOURCES_PER_BIN = 40
_MAX_ROUNDS = 300
_TOLERANCE = 1e-4
MAX_CHI2 = 40.0  # An object further out is no counterpart.
_VARIANCE_SCALES = 0.1, 4.0
# How many sources or objects each prior is worth. They matter only where the data are few.
_CLASS_PRIOR = 5.0
_POOLED_PRIOR = 2.0
_MASK_PRIOR = 1.0
_SCALE_PRIOR = 30.0
_WEIGHT_PRIOR = 1.0
_CROSSED_PRIOR = 3.0
_FIXED = 1e9


@dataclass(frozen=True)
class Neighbourhoods:
    """Sources, and the objects around them. Lengths are in arcsec."""

    source_class: Integers
    """For each source, from 0 up, with none left out."""
    ring_density: Floats
    """For each source: objects per arcsec² in a ring around it, the first guess of the density."""
    edge_chi2: Floats
    """For each source: the chi2 of an object at the search radius."""
    source: Integers
    """For each object, as are the rest: the index of its source."""
    existence: Floats
    variance: Floats
    """Of its offset from the source along each axis, by the stated errors."""
    chi2: Floats
    is_inner: NDArray[np.bool_]
    """Whether it lies in the circle of `inner_area`, where the density is measured."""
    inner_area: float

    def evidence(self, which: Integers | slice, variance_scale: float) -> Floats:
        """For some objects, the Gaussian density of the offset per arcsec², times the existence."""
        gaussian = np.exp(-self.chi2[which] / (2 * variance_scale)) / (2 * np.pi * variance_scale)
        return gaussian * self.existence[which] / self.variance[which]


@dataclass(frozen=True)
class Feature:
    bins: Integers
    """For each object. One to which the feature does not apply has `n_bins`, and a weight of 1."""
    n_bins: int
    prior: float = _WEIGHT_PRIOR

    def crossed(self, other: Feature) -> Feature:
        """A weight for each pair of bins, for what the two features do not say separately."""
        n_bins = self.n_bins * other.n_bins
        bins = np.where(other.bins < other.n_bins, self.bins * other.n_bins + other.bins, n_bins)
        return Feature(bins, n_bins, _CROSSED_PRIOR if self.n_bins > 1 else _FIXED)


@dataclass(frozen=True)
class FeatureWeights:
    weights: Floats
    n_counterparts: Floats
    n_field: Floats


@dataclass(frozen=True)
class CounterpartPriors:
    completeness: Floats
    """For each class, as are the next three. It is that of the sources outside the holes."""
    masked: Floats
    density: Floats
    mean_weight: Floats
    features: list[FeatureWeights]
    variance_scale: float
    """The factor on the stated variances that fits the counterparts' offsets."""


def bin_edges(near: Neighbourhoods, values: Floats) -> Floats:
    """The inner edges of bins that each hold as many of the likely counterparts."""
    odds = near.evidence(slice(None), 1.0)
    total = _sums(near.source, odds, len(near.source_class)) + near.ring_density
    order = np.argsort(values)[: np.isfinite(values).sum()]
    shares = np.cumsum((odds / total[near.source])[order])
    n_bins = int(np.clip(shares[-1] / _SOURCES_PER_BIN, 3, MAX_BINS))
    edges = values[order][np.searchsorted(shares, shares[-1] * np.arange(1, n_bins) / n_bins)]
    return np.array(sorted(set(edges[edges > values[order[0]]])))


def learn_priors(
    near: Neighbourhoods, features: Sequence[Feature], *, fits_density: bool, fits_errors: bool
) -> CounterpartPriors:
    n_sources = np.bincount(near.source_class)
    n_classes, object_class = len(n_sources), near.source_class[near.source]
    ring_density = _sums(near.source_class, near.ring_density) / n_sources
    n_inner = _sums(object_class, near.existence * near.is_inner, n_classes)
    kinds = _Kinds(object_class, features, near.existence, n_classes)

    possible = np.flatnonzero(near.chi2 < MAX_CHI2)
    source, of_class, kind = (each[possible] for each in (near.source, object_class, kinds.of_object))
    existence, is_inner, chi2 = near.existence[possible], near.is_inner[possible], near.chi2[possible]
    is_bare = _sums(near.source, near.is_inner, len(near.source_class)) == 0

    completeness, masked = np.full(n_classes, 0.5), np.full(n_classes, 0.05 * fits_density)
    density, mean_weight, scale = ring_density, np.ones(n_classes), 1.0
    p_any = np.zeros(len(near.source_class))
    for _ in range(_MAX_ROUNDS):
        prior_odds = completeness / (1 - completeness)
        odds = near.evidence(possible, scale) * kinds.weight[kind]
        odds *= (prior_odds / (density * mean_weight))[of_class]
        found = _sums(source, odds, len(p_any))
        missed = prior_odds[near.source_class] * np.exp(-near.edge_chi2 / (2 * scale))
        bare_by_chance = (
            (1 - masked) * (1 - completeness) * np.exp(-np.minimum(density * near.inner_area, 100))
        )
        in_hole = is_bare * (masked / bare_by_chance)[near.source_class]
        total = 1 + found + missed + in_hole
        p_object, p_before, p_any = odds / total[source], p_any, (found + missed) / total

        n_clear = _sums(near.source_class, 1 - in_hole / total)
        masked = np.maximum(n_sources - n_clear, 0) / (n_sources + _MASK_PRIOR)
        pooled = (p_any.sum() + _POOLED_PRIOR / 2) / (n_clear.sum() + _POOLED_PRIOR)
        completeness = (_sums(near.source_class, p_any) + _CLASS_PRIOR * pooled) / (n_clear + _CLASS_PRIOR)
        if fits_density:
            n_field = np.maximum(n_inner - _sums(of_class, p_object * is_inner, n_classes), 0)
            density = ring_density * _shrunk_ratios(n_field, n_clear * near.inner_area * ring_density)
        if fits_errors:
            summed_chi2 = (p_object * chi2).sum() + (missed / total * (near.edge_chi2 + 2 * scale)).sum()
            scale = float(
                np.clip((summed_chi2 / 2 + _SCALE_PRIOR) / (p_any.sum() + _SCALE_PRIOR), *_VARIANCE_SCALES)
            )
        mean_weight = kinds.update(kind, p_object, existence)
        if np.abs(p_any - p_before).max() < _TOLERANCE:
            break
    return CounterpartPriors(completeness, masked, density, mean_weight, kinds.results(), scale)


def _sums(groups: Integers, values: ArrayLike, n_groups: int = 0) -> Floats:
    return np.asarray(np.bincount(groups, np.asarray(values), n_groups), dtype=float)


def _shrunk_ratios(counted: Floats, expected: Floats) -> Floats:
    """Each class's ratio, drawn towards that of all classes, which is drawn towards 1."""
    pooled = (counted.sum() + _POOLED_PRIOR) / (expected.sum() + _POOLED_PRIOR)
    return (counted + _CLASS_PRIOR) / (expected + _CLASS_PRIOR / pooled)


class _Kinds:
    """The objects, grouped by their class and all their bins, and the weight of each group."""

    def __init__(
        self, object_class: Integers, features: Sequence[Feature], existence: Floats, n_classes: int
    ) -> None:
        kind = object_class
        for feature in features:
            _, kind = np.unique(kind * (feature.n_bins + 1) + feature.bins, return_inverse=True)
        _, example, self.of_object = np.unique(kind, return_index=True, return_inverse=True)
        self.weight = np.ones(len(example))
        self._class, self._n_classes = object_class[example], n_classes
        self._bins = [feature.bins[example] for feature in features]
        self._weights = [np.ones(feature.n_bins + 1) for feature in features]
        self._priors = [feature.prior for feature in features]
        self._n_objects = _sums(self.of_object, existence, len(example))
        self._n_counterparts, self._n_field = np.zeros(len(example)), self._n_objects

    def update(self, kind: Integers, p_object: Floats, existence: Floats) -> Floats:
        """One round of iterative proportional fitting. Returns each class's mean weight in the field."""
        self._n_counterparts = n_counterparts = _sums(kind, p_object, len(self.weight))
        self._n_field = self._n_objects - _sums(kind, p_object * existence, len(self.weight))
        per_class = self._by_class(n_counterparts)
        # A class with next to no field of its own takes its counterparts for one, and so learns nothing.
        n_objects = np.maximum(self._by_class(self._n_objects), 1e-300)
        field = self._n_field + _WEIGHT_PRIOR * self._n_objects / n_objects[self._class]
        field /= self._by_class(field)[self._class]
        for bins, weights, prior in zip(self._bins, self._weights, self._priors, strict=True):
            drawn = field * self.weight
            expected = drawn * per_class[self._class] / self._by_class(drawn)[self._class]
            counted, foreseen = (_sums(bins, each, len(weights)) for each in (n_counterparts, expected))
            change = (counted + prior) / (foreseen + prior * weights)
            change[-1] = 1
            weights *= change
            self.weight *= change[bins]
        mean_weight = self._by_class(field * self.weight)
        return np.where(mean_weight > 0, mean_weight, 1)

    def results(self) -> list[FeatureWeights]:
        return [
            FeatureWeights(
                weights[:-1],
                *(_sums(bins, each, len(weights))[:-1] for each in (self._n_counterparts, self._n_field)),
            )
            for bins, weights in zip(self._bins, self._weights, strict=True)
        ]

    def _by_class(self, values: Floats) -> Floats:
        return _sums(self._class, values, self._n_classes)
