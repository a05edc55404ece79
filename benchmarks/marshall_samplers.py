"""Could the general sampler replace the one written for Marshall et al.'s model?

    python benchmarks/marshall_samplers.py PHOTOMETRY.csv POSTERIORS.csv

Both sample the two composite families with `--preset paper --likelihood flux`. POSTERIORS gives each
percentile's allowed range. The general sampler is not charged for its tables, nor for the other two families.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtr
from sed_inputs import filters_and_source

import agndb
from agndb.fitting.constants import LN_10
from agndb.fitting.sampling import smc
from agndb.fitting.sampling.interpolation import JoinedLine, multilinear
from agndb.fitting.sampling.tracing import record
from agndb.fitting.sed.components.base import exp10, total
from agndb.fitting.sed.loading import load_model
from agndb.fitting.sed.marshall import parameters as p
from agndb.fitting.sed.marshall.fitter import SedFitter
from agndb.fitting.sed.marshall.interpolation import component_fluxes
from agndb.fitting.sed.marshall.likelihood import Posterior
from agndb.fitting.sed.marshall.native import engine
from agndb.fitting.sed.marshall.observations import LinearObservations
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.marshall.tables import TableBuilder
from agndb.fitting.sed.panchromatic.fitter import EFFECTIVE_DRAWS

SETTINGS = MarshallSettings.from_options("paper", likelihood="flux")
WATCHED = {"log_mass": p.LOG_MASS, "log_l3000": p.LOG_L3000, "ebv": p.EBV}
GALAXY_NODES, DISC_NODES = {p.LOG_AGE: 170, p.LOG_TAU: 26, p.LOG_TAU_V: 60}, {p.EBV: 89, p.EMLINE_TYPE: 21}
START_BRIGHTNESS, START_CONTRAST, WALL_DEX = 0.4, 6.0, 0.03
SHARE_BELOW = JoinedLine((-6, 6), ndtr(np.linspace(-6, 6, 481).clip(-5.9, 5.9)))


def log_shapes(posterior: Posterior, nodes: dict[int, int], component: int) -> np.ndarray:
    """ln of a component's flux per unit amplitude, of shape (bands, *nodes)."""
    axes = np.meshgrid(*(np.linspace(*posterior.bounds[:, i], n) for i, n in nodes.items()), indexing="ij")
    points = np.tile(posterior.bounds[0], (axes[0].size, 1))
    points[:, list(nodes)], points[:, p.AMPLITUDES] = np.reshape(axes, (len(nodes), -1)).T, 0
    return np.log(component_fluxes(posterior.tables, points)[0][:, component].T.reshape(-1, *nodes.values()))


def for_sampler(posterior: Posterior, family: p.Family):
    """As in the default model, two latents set the total light and the disc's contrast with the host."""
    (low, high), flux, sigma = posterior.bounds, posterior.data.flux[:, None], posterior.data.sigma[:, None]
    assert posterior.data.is_gaussian
    grids = GALAXY_NODES, {i: n for i, n in DISC_NODES.items() if i in family.free}
    tables = [log_shapes(posterior, grid, component) for component, grid in enumerate(grids)]
    centres = [np.mean(table - np.log(flux).reshape(-1, *[1] * (table.ndim - 1))) for table in tables]
    flat = [i for i in family.free if i not in (p.LOG_MASS, p.LOG_L3000)]

    def wall(index: int, value):
        nodes = np.linspace(low[index] - 0.5, high[index] + 0.5, 600)
        beyond = nodes - nodes.clip(low[index], high[index])
        return JoinedLine(nodes[[0, -1]], -0.5 * (beyond / WALL_DEX) ** 2)(value)

    def outputs(latents):
        shares = {index: SHARE_BELOW(latents[row : row + 1]) for row, index in enumerate(flat, 2)}
        point = {index: low[index] + (high - low)[index] * share for index, share in shares.items()}
        contrast = START_CONTRAST * latents[1:2]
        host_light = START_BRIGHTNESS * latents[:1] - np.log(1 + np.exp(contrast))
        model = exp10(point[p.LOG_L_DUST] - 45) * (1e45 * posterior.tables.dust[:, None] / flux)
        log_weight = total(latents[:2] * latents[:2]) / 2
        lights = host_light, host_light + contrast
        for index, grid, table, centre, light in zip(
            p.AMPLITUDES, grids, tables, centres, lights, strict=False
        ):
            at = [shares[i] * (n - 1) for i, n in grid.items()]
            shape = np.exp(multilinear(table, at) - (centre + np.log(flux)))
            scale = light - np.log(total(shape) / len(flux))
            model, point[index] = model + shape * np.exp(scale), (scale - centre) / LN_10
            log_weight = log_weight + wall(index, point[index])
        residuals = (model - 1) * (flux / sigma)
        return np.concatenate(
            [log_weight - total(residuals * residuals) / 2, *map(point.get, WATCHED.values())]
        )

    return outputs


def agrees(values: np.ndarray, weights: np.ndarray, reference: dict) -> bool:
    found = np.percentile(values, (16, 50, 84), axis=1, weights=weights, method="inverted_cdf").T
    return all(
        reference[f"{name}_p{level}_min"] <= value <= reference[f"{name}_p{level}_max"]
        for name, row in zip(WATCHED, found, strict=True)
        for level, value in zip((16, 50, 84), row, strict=True)
    )


def timed(function, *arguments):
    started = time.thread_time()
    return function(*arguments), time.thread_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photometry")
    parser.add_argument("posteriors")
    options, rng, model = parser.parse_args(), np.random.default_rng(0), load_model(SETTINGS).model
    reference, builder, rows = pl.read_csv(options.posteriors), TableBuilder(model, SETTINGS.priors), []
    SedFitter(model, {}, SETTINGS).warm_up()
    smc.rough_log_evidence(record(lambda u: -u * u, 1), rng)
    with tempfile.TemporaryDirectory() as folder:
        db = agndb.open(Path(folder, "w.duckdb"), progress=False)
        db.ingest_table(options.photometry, "real", dereddened=True)
        for row in reference.iter_rows(named=True):
            filters, source = filters_and_source(db, "real", row["source_id"])
            seen, family = (
                LinearObservations.of(source, source.z, filters, SETTINGS),
                p.family_named(row["family"]),
            )
            bounds = family.bounds(SETTINGS.priors, float(model.cosmology.age_yr(source.z)))
            posterior = Posterior.of(
                builder.for_source(source.z, seen.filters), seen.measurements(source.z), bounds
            )
            tape = record(for_sampler(posterior, family), len(family.free))
            general, general_seconds = timed(smc.sample, tape, EFFECTIVE_DRAWS, rng)
            own, own_seconds = timed(engine.sample, posterior, family.monitored, rng)
            rows.append(
                {
                    "general_agrees": agrees(general.outputs[1:], general.weights, row),
                    "own_agrees": agrees(own.points[:, list(WATCHED.values())].T, own.weights, row),
                    "general_seconds": general_seconds,
                    "own_seconds": own_seconds,
                    "whole_fit_seconds": timed(SedFitter(model, filters, SETTINGS).fit, source)[1],
                }
            )
    means = pl.DataFrame(rows).mean().row(0, named=True)
    print(f"Means over {len(rows)} posteriors:", *(f"{name} {value:.3f}" for name, value in means.items()))
    extra = 2 * (means["general_seconds"] - means["own_seconds"]) / means["whole_fit_seconds"]
    print(f"With the general sampler, a whole fit would take at least {1 + extra:.1f} times as long.")


if __name__ == "__main__":
    main()
