"""The priors of a search: those that were given, and those learned from its candidates."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from agndb.errors import AgndbError
from agndb.jobs.counterparts.settings import CounterpartSettings, SearchPlan
from agndb.jobs.match import run_step

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

    from agndb.fitting.counterparts import FeatureWeights, Floats

SOURCES_PER_CLASS = 3000
_EMPTY_RING_OBJECTS = 0.5


@dataclass(frozen=True)
class SearchPriors:
    """As the steps `weigh` and `store` take them."""

    classes: list[int]
    completeness: list[float]
    odds: list[float]
    densities: list[float]
    scales: list[list[float]]
    """By pattern and class: the weight, over the density and the field's mean weight."""
    patterns: list[int] = field(default_factory=list)
    """Any other pattern takes the place after these."""
    edges: list[list[float]] = field(default_factory=list)
    weights: list[list[list[float]]] = field(default_factory=list)
    """By magnitude, pattern and bin. The first bin is for a missing value."""
    allows_for_missed: bool = False
    variance_scale: float = 1.0


def find_priors(connection: Connection, settings: CounterpartSettings, plan: SearchPlan) -> SearchPriors:
    """Also fills the table `counterpart_priors`."""
    [(objects_per_candidate,)] = connection.execute(
        "select coalesce(sum(existence) / sum(existence * len(members)), 1) from objects"
    ).fetchall()
    density = None
    if settings.area_deg2:
        n_candidates = sum(each.n_sources for each in plan.rights)
        density = objects_per_candidate * n_candidates / (settings.area_deg2 * 3600**2)
    if density and (given := settings.completeness) and len(plan.rights) == 1 and not settings.magnitudes:
        return SearchPriors([0], [given], [given], [density], [[1 / density]])
    priors = _learned(connection, settings, plan, density, objects_per_candidate)
    if settings.completeness is None:
        return priors
    # NWAY takes its completeness for the prior odds, and the same number must give the same answer here.
    same = [settings.completeness] * len(priors.classes)
    return replace(priors, completeness=same, odds=same, allows_for_missed=False)


def _learned(
    connection: Connection,
    settings: CounterpartSettings,
    plan: SearchPlan,
    density: float | None,
    objects_per_candidate: float,
) -> SearchPriors:
    import numpy as np

    from agndb.fitting.counterparts import MAX_CHI2, Feature, Neighbourhoods, bin_edges, learn_priors

    def arrays(query: str) -> dict[str, Any]:
        return dict(connection.sql(query).fetchnumpy())

    outer_arcsec = min(each.outer_arcsec for each in plan.rights)
    run_step(
        connection,
        "counterparts/training",
        {"per_class": SOURCES_PER_CLASS, "outer_arcsec": outer_arcsec, "max_chi2": MAX_CHI2},
    )
    sources = arrays("select class, ring_density, edge_chi2 from trainers order by place")
    objects = arrays("select * exclude (members) from trained_objects order by object_no")
    classes, source_class = np.unique(sources["class"], return_inverse=True)
    lowest_density = _EMPTY_RING_OBJECTS / max(map(plan.ring_arcsec2, plan.rights))
    near = Neighbourhoods(
        source_class,
        np.maximum(objects_per_candidate * sources["ring_density"], density or lowest_density),
        sources["edge_chi2"],
        objects["place"],
        objects["existence"],
        objects["summed"],
        objects["chi2"],
        objects["separation"] <= plan.inner_arcsec,
        math.pi * plan.inner_arcsec**2,
    )

    # What a class or a magnitude says depends on which catalogues list the object: its pattern.
    patterns, pattern = np.unique(objects["pattern"], return_inverse=True)
    by_pattern = Feature(pattern, len(patterns))
    features = [by_pattern, by_pattern.crossed(Feature(source_class[near.source], len(classes)))]
    bounds = []
    for prior_no, (catalog, magnitude) in enumerate(settings.magnitudes, 1):
        found = run_step(connection, "counterparts/training_values", {"prior_no": prior_no})
        values = np.asarray(found.fetchnumpy()["value"])
        if not np.isfinite(values).any():
            raise AgndbError(
                f"No candidate in {catalog} has a number for {magnitude!r}, so it gives no prior."
            )
        edges = bin_edges(near, values)
        bins = np.where(np.isnan(values), 0, 1 + np.searchsorted(edges, values, side="right"))
        is_member = objects["pattern"] >> settings.rights.index(catalog) & 1
        by_bin = Feature(np.where(is_member, bins, len(edges) + 2), len(edges) + 2)
        features += [by_bin, by_pattern.crossed(by_bin)]
        bounds.append(np.r_[np.nanmin(values), edges, np.nanmax(values)])

    fit = learn_priors(
        near, features, fits_density=density is None, fits_errors=settings.completeness is None
    )
    (of_pattern, *of_bins), (of_class, *crossed) = fit.features[::2], fit.features[1::2]
    for names, edges, learned in zip(settings.magnitudes, bounds, of_bins, strict=True):
        _store_prior(connection, (settings.left, *names), edges, learned)
    scales = of_class.weights.reshape(len(patterns), len(classes)) * of_pattern.weights[:, None]
    return SearchPriors(
        classes=classes.tolist(),
        completeness=(fit.completeness * (1 - fit.masked)).tolist(),
        odds=(fit.completeness / (1 - fit.completeness)).tolist(),
        densities=fit.density.tolist(),
        patterns=patterns.tolist(),
        scales=(np.vstack([scales, np.ones(len(classes))]) / (fit.density * fit.mean_weight)).tolist(),
        edges=[each[1:-1].tolist() for each in bounds],
        weights=[
            (
                np.vstack([both.weights.reshape(len(patterns), -1), np.ones_like(own.weights)]) * own.weights
            ).tolist()
            for own, both in zip(of_bins, crossed, strict=True)
        ],
        allows_for_missed=True,
        variance_scale=fit.variance_scale,
    )


def _store_prior(
    connection: Connection, names: tuple[str, ...], edges: Floats, learned: FeatureWeights
) -> None:
    shares = [(each / max(each.sum(), 1e-300)).tolist() for each in (learned.n_counterparts, learned.n_field)]
    connection.execute(
        "insert into counterpart_priors select ?, ?, ?, unnest(?), unnest(?), unnest(?), unnest(?)",
        [*names, [None, *edges[:-1].tolist()], [None, *edges[1:].tolist()], *shares],
    )
