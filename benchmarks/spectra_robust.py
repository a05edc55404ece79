"""The robust decomposition's accuracy, reach in redshift and speed, on the real spectra in $AGNDB_DATA/sdss.

    python benchmarks/spectra_robust.py [accuracy] [redshift] [real] [speed]

No sum is fitted with priors that were trained on its quasar or its galaxy.
"""

import argparse
import functools
import itertools
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from spectra import FORGET_FITS, command, copy_spectra, cost_of, read_with_astropy, report, time_plain_fit
from threadpoolctl import threadpool_limits

import agndb
from agndb.fitting.spectra import measures
from agndb.fitting.spectra.basis import Basis
from agndb.fitting.spectra.least_squares import solve
from agndb.fitting.spectra.robust.model import Mixture
from agndb.fitting.spectra.robust.modes import HIGH_Z, LOW_Z, Regime
from agndb.fitting.spectra.robust.priors import RobustPriors
from agndb.fitting.spectra.robust.training import train_priors
from agndb.fitting.templates import fsps, yip
from agndb.fitting.templates.sets import locate
from agndb.fitting.templates.stars import read_stars
from agndb.jobs.spectra.priors import training_samples
from agndb.results.spectra.priors import read_basis
from agndb.warehouse import Warehouse

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.spectrum_sums import NoisySpectrum, as_batch, noisy_sum, rest_spectrum

FOLDER = Path(os.environ["AGNDB_DATA"], "sdss")
N_FOLDS = 4
SDSS_RED_END_AA = 9200
RESERVED_MULTIPLE = {"quasars": 4, "galaxies": 3}
"""Objects whose `object_id` is a multiple of this had no part in choosing the method's settings."""
FIRST_SET = pl.col("object_id").is_not_null()
"""Those in sdss, on which agndb 0.1.0 was scored. The priors are trained on sdss-more too."""
MODEL_AA = np.arange(1900.0, 6000.0, 1.0)
Choice = Callable[[str, pl.DataFrame], np.ndarray]
Pairs = list[tuple[NoisySpectrum, NoisySpectrum]]


class Objects:
    """The training galaxies and quasars, and fits to the sums of some with priors from the others."""

    def __init__(self, db: agndb.Database, templates: str) -> None:
        with Warehouse(db.path).reading() as connection:
            samples = training_samples(connection)
        listed = db.sql("select spectrum_id, z, snr_i, plate, mjd, fiber from spectra").join(
            pl.read_csv(FOLDER / "index.csv"), ["plate", "mjd", "fiber"], how="left"
        )
        self.batches = {kind: batch for kind, (_, batch) in samples.items()}
        self.listed = {
            kind: pl.DataFrame({"spectrum_id": names}).join(listed, "spectrum_id", maintain_order="left")
            for kind, (names, _) in samples.items()
        }
        assert all(rows["object_id"].drop_nulls().is_unique().all() for rows in self.listed.values())
        self.basis = read_basis(locate(templates, yip.FILES))
        self.stars = read_stars(locate(templates, fsps.FILES).paths)

    def trained(self, is_held: Choice, is_tested: pl.Expr) -> tuple[RobustPriors, Pairs]:
        held = {kind: is_held(kind, rows) for kind, rows in self.listed.items()}
        others = [self.batches[kind].subset(np.flatnonzero(~held[kind])) for kind in ("galaxies", "quasars")]
        priors = train_priors(self.basis, *others)
        tested = [
            [
                rest_spectrum(self.batches[kind], row)
                for row in np.flatnonzero(
                    held[kind]
                    & self.listed[kind]
                    .select((pl.col("snr_i") > 10) & (pl.col("z") < 0.752) & is_tested)
                    .to_series()
                    .to_numpy()
                )
            ]
            for kind in ("quasars", "galaxies")
        ]
        return priors, list(itertools.product(*tested))

    def held_out(
        self, is_held: Choice, regime: Regime, is_tested: pl.Expr = FIRST_SET
    ) -> tuple[Mixture, Pairs]:
        priors, pairs = self.trained(is_held, is_tested)
        return Mixture(regime, *self.basis.components(regime), *priors.of(regime)), pairs

    def reserved(self, regime: Regime) -> tuple[Mixture, Pairs]:
        return self.held_out(
            lambda kind, rows: (rows["object_id"] % RESERVED_MULTIPLE[kind] == 0).fill_null(False).to_numpy(),
            regime,
        )

    def folds(self, regime: Regime, is_tested: pl.Expr = FIRST_SET) -> Iterator[tuple[Mixture, Pairs]]:
        for fold in range(N_FOLDS):
            yield self.held_out(
                lambda _, rows, fold=fold: np.arange(len(rows)) % N_FOLDS == fold, regime, is_tested
            )


def score(
    label: str,
    cases: list[tuple[Mixture, Pairs]],
    snr: float = 15,
    z: float = 0.3,
    repeats: int = 3,
    red_end_aa: float = np.inf,
    paper: Basis | None = None,
) -> None:
    random, rows = np.random.default_rng(7), []
    for mixture, pairs in cases:
        truth = random.uniform(0.1, 0.9, repeats * len(pairs))
        batch = as_batch(
            [noisy_sum(*pair, each, snr, random) for pair, each in zip(pairs * repeats, truth, strict=True)],
            z,
        )
        batch.ivar[batch.grid_aa > red_end_aa] = 0
        if paper:
            fraction, error = measures.host_fraction(solve(batch, paper), paper)
        else:
            found = mixture.fit(batch)
            fraction, error = found.fraction, found.fraction_err
        rows.append([fraction - truth, error])
    miss, error = np.hstack(rows)
    print(
        f"{label:44} {len(miss):4} sums: median |miss| {np.median(np.abs(miss)):.4f}, "
        f"bias {np.median(miss):+.3f}, "
        f"quoted error {np.median(error):.3f}, covered {np.mean(np.abs(miss) < error):.0%}",
        flush=True,
    )


def altered(
    cases: list[tuple[Mixture, Pairs]], alter: Callable[[NoisySpectrum, NoisySpectrum], tuple]
) -> list:
    return [(mixture, [alter(*pair) for pair in pairs]) for mixture, pairs in cases]


def dimmed(spectrum: NoisySpectrum, factor: np.ndarray) -> NoisySpectrum:
    return NoisySpectrum(spectrum.rest_aa, spectrum.flux * factor, spectrum.variance * factor**2)


def accuracy(objects: Objects) -> None:
    def reddened(quasar: NoisySpectrum, galaxy: NoisySpectrum) -> tuple:
        return dimmed(quasar, 10 ** (-0.4 * 0.5 * (quasar.rest_aa / 5500) ** -1.2)), galaxy

    def miscalibrated(*pair: NoisySpectrum) -> tuple:
        return tuple(dimmed(each, 1 + 0.05 * np.sin(each.rest_aa * 2 * np.pi / 2000)) for each in pair)

    folds, paper = list(objects.folds(LOW_Z)), Basis(objects.basis.galaxies, objects.basis.quasars, 5, 10)
    score("Reserved objects", [objects.reserved(LOW_Z)], repeats=10)
    score("All objects, cross-validated", folds)
    score("  with those of sdss-more", list(objects.folds(LOW_Z, pl.lit(True))))
    score("  by the paper's first pass", folds, paper=paper)
    score("  with no added noise", folds, snr=np.inf, repeats=1)
    score("  at S/N 5", folds, snr=5)
    score("  the quasar reddened by A_V = 0.5", altered(folds, reddened))
    score("  with a ripple of 5% in the calibration", altered(folds, miscalibrated))


def model_galaxies(stars: fsps.StellarGrid, count: int) -> np.ndarray:
    """f_λ on `MODEL_AA`, of declining star formation that began 2-10 Gyr ago, with some dust."""
    random = np.random.default_rng(1)
    age_yr, tau_yr = random.uniform(2e9, 1e10, (count, 1)), 10 ** random.uniform(8.5, 10, (count, 1))
    middles_yr = 10 ** ((stars.log_age[1:] + stars.log_age[:-1]) / 2)
    edges_yr = np.minimum(np.concatenate([[0], middles_yr, [np.inf]]), age_yr)
    masses = np.diff(np.exp((edges_yr - age_yr) / tau_yr), axis=1)
    single = np.array([np.interp(MODEL_AA, stars.wavelength_aa, each) for each in stars.luminosity])
    return masses @ single / MODEL_AA**2 * np.exp(-random.uniform(0, 1, (count, 1)) * 5500 / MODEL_AA)


def with_ultraviolet(galaxy: NoisySpectrum, models: np.ndarray) -> NoisySpectrum:
    """Blueward of its pixels, the stellar model that is nearest in the optical."""
    is_good = np.isfinite(galaxy.variance)
    start_aa = max(galaxy.rest_aa[is_good][0], 3500)
    is_seen, is_kept = start_aa <= MODEL_AA, galaxy.rest_aa >= start_aa
    flux = np.interp(MODEL_AA[is_seen], galaxy.rest_aa[is_good], galaxy.flux[is_good])
    scales = np.median(flux / models[:, is_seen], axis=1, keepdims=True)
    best = np.abs(flux - scales * models[:, is_seen]).sum(axis=1).argmin()
    blue = MODEL_AA[~is_seen], scales[best] * models[best, ~is_seen], np.zeros((~is_seen).sum())
    return NoisySpectrum(
        *(np.append(first, second[is_kept]) for first, second in zip(blue, galaxy, strict=True))
    )


def redshift(objects: Objects) -> None:
    models, extended = model_galaxies(objects.stars, 100), {}

    def extend(quasar: NoisySpectrum, galaxy: NoisySpectrum) -> tuple:
        if id(galaxy) not in extended:
            extended[id(galaxy)] = with_ultraviolet(galaxy, models)
        return quasar, extended[id(galaxy)]

    plain = list(objects.folds(HIGH_Z))  # Kept, so that no id is used again.
    folds = altered(plain, extend)
    for z, snr in itertools.product((0.8, 1.0, 1.18, 1.3, 1.45, 1.7), (15, 5, 2)):
        score(f"z = {z}, S/N {snr}", folds, snr, z, repeats=1, red_end_aa=SDSS_RED_END_AA)


def real(db: agndb.Database, templates: str) -> None:
    db.fit_spectra(templates=templates)
    fits = db.sql("from decompositions").join(
        pl.read_csv(FOLDER / "index.csv").drop("z", "ra", "dec"), ["plate", "mjd", "fiber"]
    )
    is_bright = pl.col("snr_i") > 10
    for (method,), rows in fits.group_by("method", maintain_order=True):
        print(method)
        for label, kind, low, high in (
            ("AGN", "QSO", 0, 0.752),
            ("AGN", "QSO", 0.752, 1.6),
            ("Galaxies", "GALAXY", 0, 1),
        ):
            chosen = rows.filter(is_bright, pl.col("class") == kind, pl.col("z").is_between(low, high))
            counts = dict(chosen["status"].value_counts().rows())
            print(f"  {label} at z {low}-{high}: {counts}; median F_H {chosen['host_fraction'].median()}")
        measured = rows.filter(is_bright, pl.col("status") == "ok", pl.col("class") == "QSO")
        pairs = measured.join(measured, "object_id").filter(
            pl.col("spectrum_id") < pl.col("spectrum_id_right")
        )
        changes = pairs.group_by("object_id").agg(
            (pl.col(name) - pl.col(f"{name}_right")).abs().median()
            for name in ("host_fraction", "fiber_abs_g_host", "fiber_abs_g_agn")
        )
        print(
            f"  Median change between repeats, over {len(changes)} AGN:",
            changes.drop("object_id").median().to_dicts(),
        )
        print(
            "  Of the AGN with most:",
            *measured.filter(pl.len().over("object_id") > 4)
            .select("host_fraction", "fiber_abs_g_host")
            .rows(),
        )


def speed(folder: Path, count: int = 1000) -> None:
    originals = sorted(FOLDER.glob("agn/*.fits"))
    copy_spectra(originals, folder / "copies", count)
    db = agndb.open(folder / "copies.duckdb", progress=False)
    db.ingest_spectra(folder / "copies", workers=1)
    plain = time_plain_fit(read_with_astropy(originals))
    report("np.interp + lstsq loop", plain)
    for method in "robust", "paper":
        fit = functools.partial(db.fit_spectra, method, workers=1)
        report(
            f"fit_spectra, {method}, {count:,} spectra",
            cost_of(fit, count, lambda: db.sql(FORGET_FITS)),
            plain,
        )
    db.sql(FORGET_FITS)
    command(db, "fit", "spectra", "--method", "robust")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["accuracy", "redshift", "real", "speed"])
    parser.add_argument("--templates", default="paper")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        database = agndb.open(Path(scratch, "real.duckdb"), progress=False)
        for each in FOLDER, FOLDER.with_name("sdss-more"):
            database.ingest_spectra(each, workers=1)
        with threadpool_limits(1):
            for part in accuracy, redshift:
                if part.__name__ in options.parts:
                    part(Objects(database, options.templates))
        if "real" in options.parts:
            real(database, options.templates)
        if "speed" in options.parts:
            speed(Path(scratch))
