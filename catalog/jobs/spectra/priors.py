"""`fit priors`: training the robust method on the spectra in a warehouse."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection as Connection
from threadpoolctl import threadpool_limits

from agndb import sql
from agndb.errors import AgndbError
from agndb.files import whole_file
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.spectra.batch import SpectrumBatch, joined
from agndb.fitting.spectra.robust.training import MIN_LOG_LUMINOSITY, log_luminosity, train_priors
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import locate
from agndb.results.spectra.pixels import read_batches
from agndb.results.spectra.priors import read_basis
from agndb.warehouse import Warehouse

MIN_TRAINING_OBJECTS = 10
MAX_TRAINING_OBJECTS = 1000


def fit_priors(warehouse: Warehouse, output: Path, template_set: str, *, overwrite: bool) -> dict[str, int]:
    """Train on the warehouse's galaxies and luminous quasars, write the priors, and count those objects."""
    with whole_file(output, overwrite=overwrite) as partial, threadpool_limits(1):
        basis = read_basis(locate(template_set, yip.FILES))
        with warehouse.reading() as connection:
            samples = training_samples(connection)
        counts = {name: len(names) for name, (names, _) in samples.items()}
        priors = train_priors(basis, samples["galaxies"][1], samples["quasars"][1])
        partial.write_text(
            priors.to_json(eigenspectra_checksums=basis.checksums, trained_on=counts), encoding="utf-8"
        )
    return counts


def training_samples(connection: Connection) -> dict[str, tuple[Sequence[str], SpectrumBatch]]:
    """The names and pixels of the `galaxies` and `quasars`: one spectrum an object."""
    samples: dict[str, tuple[Sequence[str], SpectrumBatch]] = {}
    # Both are listed first, because reading pixels leaves the connection little memory.
    listed = {
        name: connection.sql(
            sql.step("spectra/training"), params={"pipeline_class": kind, "most": MAX_TRAINING_OBJECTS}
        ).pl()
        for name, kind in (("galaxies", "GALAXY"), ("quasars", "QSO"))
    }
    for name, spectra in listed.items():
        _require_enough(name, spectra.height)
        with closing(read_batches(connection, spectra)) as batches:
            batch = joined([each for _, each in batches])
        rows = np.arange(spectra.height)
        if name == "quasars":
            rows = np.flatnonzero(log_luminosity(batch, Cosmology()) > MIN_LOG_LUMINOSITY)
            _require_enough(name, len(rows))
        samples[name] = spectra["spectrum_id"].gather(rows).to_list(), batch.subset(rows)
    return samples


def _require_enough(name: str, count: int) -> None:
    if count < MIN_TRAINING_OBJECTS:
        raise AgndbError(
            f"Training needs {MIN_TRAINING_OBJECTS} {name}, and the warehouse has {count} suitable ones. "
            "Ingest more survey spectra with S/N > 7, "
            f"both of galaxies and of quasars brighter than 10^{MIN_LOG_LUMINOSITY} erg/s."
        )
