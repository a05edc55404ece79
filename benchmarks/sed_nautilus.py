"""The default model's posteriors against those of an outside sampler, nautilus, on the same likelihood.

    pip install nautilus-sampler
    python benchmarks/sed_nautilus.py WAREHOUSE RESULTS.jsonl [--sources 60] [--longer 5]

The warehouse must hold default fits. Sources are taken in turn from its catalogues, and a quarter are those
whose probability of an AGN is nearest a half, which have several modes. nautilus gets agndb's own variables,
rotated so that the data constrain only a few. It takes a minute a source; RESULTS lets a stopped run go on.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import nautilus
import numpy as np
from nautilus.bounds import Ellipsoid
from nautilus.neural import train_network
from scipy.special import ndtri
from sed_inputs import fitter_and_source
from sklearn.exceptions import ConvergenceWarning

import agndb
from agndb.fitting.sampling import smc
from agndb.fitting.sampling.particles import Particles, evaluate
from agndb.fitting.sampling.tracing import record
from agndb.fitting.sampling.weights import resample
from agndb.fitting.sed.panchromatic.model import ACTIVE_LOG_ACCRETION
from agndb.fitting.sed.panchromatic.quantities import quantities

NAMES = ("log_mass", "log_sfr", "log_l6um")
POINTS, DEX, PROBABILITY = 7, 0.03, 0.07
LIVE_POINTS = 1000
SCALE_WIDTHS = (12.0, 9.0)
CHOSEN = """
    with ranked as (
        select
            catalog, source_id,
            row_number() over (partition by catalog order by hash(source_id)) as in_catalog,
            row_number() over (order by 'several_modes' not in flags, abs(agn_probability - 0.5)) as in_doubt
        from sed_results where agn_probability is not null
    ),
    doubtful as (select catalog, source_id, 4 * in_doubt as place from ranked where in_doubt <= $n // 4),
    others as (
        select catalog, source_id, 4 / 3 * row_number() over (order by in_catalog, catalog) as place
        from ranked where in_doubt > $n // 4
    )
    select catalog, source_id from (from doubtful union all from others) order by place, source_id limit $n
"""


def enclosing_ellipsoid(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nearly the smallest. nautilus's own search takes most of its time in thirty dimensions.

    Its bounds decide only how efficient it is, and not what it converges to.
    """
    lifted, weights = np.c_[points, np.ones(len(points))], np.full(len(points), 1 / len(points))
    for _ in range(8):
        weights *= (
            np.sum(lifted @ np.linalg.inv(lifted.T * weights @ lifted) * lifted, axis=1) / lifted.shape[1]
        )
    offsets = points - weights @ points / weights.sum()
    spread = offsets.T * weights @ offsets
    spread *= np.sum(offsets @ np.linalg.inv(spread) * offsets, axis=1).max()
    return points[0] - offsets[0], np.linalg.inv(spread), spread


def transform(ellipsoid: Ellipsoid, points: np.ndarray, inverse: bool = False) -> np.ndarray:
    """The same as nautilus's own, by faster products."""
    return points @ ellipsoid.B.T + ellipsoid.c if inverse else (points - ellipsoid.c) @ ellipsoid.B_inv.T


def train_briefly(points: np.ndarray, scores: np.ndarray, options: dict, seed: int) -> object:
    """The networks too only shape the bounds. Trained to the end, they would take hours."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return train_network(points, scores, options | {"max_iter": 5 + 600_000 // len(points)}, seed)


def reference(db: agndb.Database, catalog: str, source_id: str, effort: int) -> dict[str, object]:
    fitter, source = fitter_and_source(db, catalog, source_id)
    posterior, started = fitter.posterior(source), time.process_time()
    n_latents, z = len(posterior.parameters), posterior.z
    tape = record(posterior.for_sampler, n_latents)
    # A rotation leaves a standard normal as it was, so it cannot bias the result.
    gradients = (
        Particles(tape, smc.sample(tape, 0, np.random.default_rng(0)).points).gradients[2:].astype(float)
    )
    rotation = np.linalg.eigh(gradients @ gradients.T)[1]

    def latents_of(cube: np.ndarray) -> np.ndarray:
        """The two that set the brightness and the AGN's contrast get flat priors."""
        return np.c_[(cube[:, :2] - 0.5) * SCALE_WIDTHS, ndtri(cube[:, 2:].clip(1e-9, 1 - 1e-9)) @ rotation.T]

    def log_weight(latents: np.ndarray) -> np.ndarray:
        return np.nan_to_num(evaluate(tape, latents.T)[0] - np.sum(latents[:, :2] ** 2, axis=1) / 2, nan=-1e9)

    sampler = nautilus.Sampler(
        latents_of,
        log_weight,
        n_dim=n_latents,
        n_live=LIVE_POINTS,
        n_networks=1,
        n_batch=1024,
        n_update=2 * LIVE_POINTS,
        enlarge_per_dim=1.01,
        n_points_min=LIVE_POINTS,  # Splitting a bound is slow, and gains little here.
        neural_network_kwargs={"hidden_layer_sizes": (32, 16), "batch_size": 500, "learning_rate_init": 0.02},
        vectorized=True,
        seed=0,
    )
    # Points that shaped the bounds would bias the weights of the modes.
    sampler.run(
        n_eff=1000 * effort,
        n_shell=1000 * effort**2,
        f_live=0.3,
        n_like_max=2e6 * effort,
        discard_exploration=True,
    )
    latents, log_weights, _ = sampler.posterior()
    kept = latents[resample(np.exp(log_weights), 5000, np.random.default_rng(0))]
    point = posterior.unfold(kept.T).point
    values = quantities(posterior.model, point, z, posterior.cosmology)
    return {
        "catalog": catalog,
        "source_id": source_id,
        "effort": effort,
        "ess": sampler.n_eff,
        "cpu_seconds": time.process_time() - started,
        "agn_probability": float(np.mean(point["log_accretion"] > ACTIVE_LOG_ACCRETION)),
        **{name: np.percentile(values[name], range(101)).tolist() for name in NAMES},
    }


def disagreements(ours: dict[str, float], theirs: dict) -> list[str]:
    found = [
        f"{name}_p{level} {ours[f'{name}_p{level}']:.2f} for {theirs[name][level]:.2f}"
        for name in NAMES
        for level in (16, 50, 84)
        if not theirs[name][level - POINTS] - DEX
        <= ours[f"{name}_p{level}"]
        <= theirs[name][level + POINTS] + DEX
    ]
    probabilities = ours["agn_probability"], theirs["agn_probability"]
    return found + ["agn_probability {:.2f} for {:.2f}".format(*probabilities)] * bool(
        np.ptp(probabilities) > PROBABILITY
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("warehouse")
    parser.add_argument("results", type=Path)
    parser.add_argument("--sources", type=int, default=60)
    parser.add_argument(
        "--longer", type=int, default=5, help="Repeat a disagreeing run so many times longer."
    )
    parser.add_argument("--part", type=int, nargs=2, default=(0, 1), help="Do every Nth source: FIRST N.")
    options = parser.parse_args()
    nautilus.bounds.basic.minimum_volume_enclosing_ellipsoid = enclosing_ellipsoid
    nautilus.neural.train_network, Ellipsoid.transform = train_briefly, transform
    db = agndb.open(options.warehouse)
    options.results.touch()

    def faults_at(key: tuple[str, str], effort: int) -> list[str]:
        rows = map(json.loads, options.results.read_text().splitlines())
        done = {(row["catalog"], row["source_id"], row["effort"]): row for row in rows}
        if not (theirs := done.get((*key, effort))):
            theirs = reference(db, *key, effort)
            with options.results.open("a") as file:
                print(json.dumps(theirs), file=file)
        ours = db.sql("from sed_fits where catalog = ? and source_id = ?", key).row(0, named=True)
        if faults := disagreements(ours, theirs):
            print(*key, f"(nautilus's ESS {theirs['ess']:.0f}):", "; ".join(faults), flush=True)
        return faults

    keys = db.sql(CHOSEN, {"n": options.sources}).rows()[options.part[0] :: options.part[1]]
    differing = [key for key in keys if faults_at(key, 1)]
    print(f"{len(keys) - len(differing)} of {len(keys)} sources agree.", flush=True)
    # A short run seldom meets the posterior's tails, which lie in its thinly sampled outer shells.
    differing = [key for key in differing if faults_at(key, options.longer)]
    print(f"With longer runs of the others, {len(keys) - len(differing)} agree.")


if __name__ == "__main__":
    main()
