"""Errors in the host fraction on sums of a real quasar and a real galaxy, by template set and method.

The builtin quasar modes and their priors are trained afresh without the third of the quasars being tested.

python benchmarks/builtin_quasar_modes.py WAREHOUSE
"""

import sys
from pathlib import Path

import numpy as np
from templates import TRAINING

from agndb.fitting.arrays import Floats
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.spectra.basis import FIT_RANGE_AA
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.paper import N_AGN_MODES, PaperMethod
from agndb.fitting.spectra.results import Method
from agndb.fitting.spectra.robust.method import RobustMethod
from agndb.fitting.spectra.robust.modes import RobustBasis
from agndb.fitting.spectra.robust.training import train_priors
from agndb.fitting.templates import pca, yip
from agndb.fitting.templates.sets import locate
from agndb.jobs.spectra.methods import load_methods, sed_model
from agndb.jobs.spectra.priors import training_samples
from agndb.jobs.spectra.reading import sdss_filters
from agndb.jobs.templates.eigenspectra import read_training_set
from agndb.warehouse import Warehouse

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.spectrum_sums import as_batch, noisy_sum, rest_spectrum

FOLDS, SUMS_PER_QUASAR, SNR, Z = 3, 8, 15, 0.3


def sums(
    quasars: SpectrumBatch, galaxies: SpectrumBatch, rng: np.random.Generator
) -> tuple[SpectrumBatch, Floats]:
    rows = np.arange(len(quasars.z)).repeat(SUMS_PER_QUASAR)
    hosts, shares = rng.integers(len(galaxies.z), size=len(rows)), rng.uniform(0.1, 0.9, len(rows))
    spectra = [
        noisy_sum(rest_spectrum(quasars, row), rest_spectrum(galaxies, host), share, SNR, rng)
        for row, host, share in zip(rows, hosts, shares, strict=True)
    ]
    return as_batch(spectra, Z), shares


def errors_of(method: Method, batch: SpectrumBatch, truth: Floats) -> Floats:
    found = np.full(len(truth), np.nan)
    for fits in method.decompose(batch):
        found[fits.rows] = fits.quantities["host_fraction"]
    return found - truth


def main(warehouse: Warehouse) -> None:
    def spectra(names: list[str]) -> tuple[Floats, Floats]:
        with warehouse.reading() as connection:
            return read_training_set(connection, f"spectrum_id in {names}")

    with warehouse.reading() as connection:
        (_, galaxy_batch), (quasar_names, quasar_batch) = training_samples(connection).values()
    nearby = sorted(name for name, z in zip(quasar_names, quasar_batch.z, strict=True) if z < 0.75)
    galaxies, _ = yip.read_set(locate("builtin", yip.FILES))
    rng = np.random.default_rng(0)
    common = {name: sdss_filters()[name] for name in "gr"}, Cosmology()
    methods = {("paper", name): each for name, each in load_methods(locate("paper", yip.FILES)).items()}
    errors: dict[tuple[str, str], list[float]] = {}
    for tested in (nearby[fold::FOLDS] for fold in range(FOLDS)):
        quasars, _ = pca.train(*spectra(sorted(set(TRAINING) - set(tested))), N_AGN_MODES, FIT_RANGE_AA)
        basis, others = (
            RobustBasis(galaxies, quasars, quasars),
            np.flatnonzero(~np.isin(quasar_names, tested)),
        )
        priors = train_priors(basis, galaxy_batch, quasar_batch.subset(others))
        methods["builtin", "robust"] = RobustMethod(basis, priors, sed_model("builtin"), *common)
        methods["builtin", "paper"] = PaperMethod(galaxies, quasars, *common)
        planted = sums(quasar_batch.subset(np.flatnonzero(np.isin(quasar_names, tested))), galaxy_batch, rng)
        for key, method in methods.items():
            errors.setdefault(key, []).extend(errors_of(method, *planted))
    for (template_set, name), each in errors.items():
        print(
            f"Set {template_set}, method {name}: {np.isfinite(each).sum()} of {len(each)} measured; "
            f"median error {np.nanmedian(np.abs(each)):.3f}, bias {np.nanmedian(each):+.3f}"
        )


if __name__ == "__main__":
    main(Warehouse(Path(sys.argv[1])))
