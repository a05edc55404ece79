"""The robust method's eigenspectra and priors: finding those of a template set, and training new ones."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection
from threadpoolctl import threadpool_limits

from agndb import sql
from agndb.errors import AgndbError
from agndb.files import whole_file
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.spectra.batch import SpectrumBatch, joined
from agndb.fitting.spectra.robust.galaxies import MODELS_FILE
from agndb.fitting.spectra.robust.modes import RobustBasis
from agndb.fitting.spectra.robust.priors import RobustPriors
from agndb.fitting.spectra.robust.training import MIN_LOG_LUMINOSITY, log_luminosity, train_priors
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import PAPER, TemplateFiles, folder_of, locate
from agndb.jobs.spectra.pixels import read_batches
from agndb.warehouse import Warehouse

OWN_FILE = "robust_priors.json"
HIGH_Z_QUASARS = "yip/qso_eigenspec_Yip2004_CZBIN2.fits"
MIN_TRAINING_OBJECTS = 10
MAX_TRAINING_OBJECTS = 1000

Parsed = TypeVar("Parsed")


class NoPriorsError(AgndbError):
    """Nobody has trained priors on these eigenspectra."""


def has_high_z_quasars(template_set: str) -> bool:
    return template_set == PAPER or (folder_of(template_set) / HIGH_Z_QUASARS).is_file()


def read_basis(templates: TemplateFiles) -> RobustBasis:
    """A set without quasar modes for high redshifts uses its others there."""
    galaxies, quasars = yip.read_set(templates)
    checksums, distant = list(templates.checksums.values()), quasars
    if has_high_z_quasars(templates.set_name):
        extra = locate(templates.set_name, [HIGH_Z_QUASARS])
        checksums += extra.checksums.values()
        distant = yip.read_eigenspectra(extra.paths[HIGH_Z_QUASARS])
    return RobustBasis(galaxies, quasars, distant, tuple(checksums))


def find_priors(template_set: str, basis: RobustBasis) -> RobustPriors:
    """Those in the set's folder, or else those that come with agndb, if trained on these very files."""
    if priors := _find(template_set, basis, "shapes", RobustPriors.from_shapes):
        return priors
    raise NoPriorsError(
        f"The robust method has no priors of this version for the eigenspectra of {template_set}. "
        f"Run 'agndb fit priors --templates FOLDER -o FOLDER/{OWN_FILE} --overwrite'."
    )


def find_version_1_ultraviolet(template_set: str, basis: RobustBasis) -> yip.Eigenspectra:
    def parse(field: dict[str, Any]) -> yip.Eigenspectra:
        return yip.Eigenspectra(**{name: np.array(values, float) for name, values in field.items()})

    if ultraviolet := _find(template_set, basis, "ultraviolet", parse):
        return ultraviolet
    raise AgndbError(f"The priors in {template_set} have changed since the fit. Run 'agndb fit spectra'.")


def _find(template_set: str, basis: RobustBasis, field: str, parse: Callable[[Any], Parsed]) -> Parsed | None:
    bundled = sorted(MODELS_FILE.parent.glob("*.json"))
    own = [Path(template_set, OWN_FILE)] if Path(template_set).is_absolute() else []
    for path in filter(Path.is_file, [*own, *bundled]):
        try:
            fields = json.loads(path.read_text(encoding="utf-8"))
            if tuple(fields["eigenspectra_checksums"]) == basis.checksums and field in fields:
                return parse(fields[field])
        except (OSError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise AgndbError(f"{path} is not a file that 'agndb fit priors' wrote.") from error
    return None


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
    for name, pipeline_class in ("galaxies", "GALAXY"), ("quasars", "QSO"):
        chosen = {"pipeline_class": pipeline_class, "most": MAX_TRAINING_OBJECTS}
        spectra = connection.sql(sql.step("spectra/training"), params=chosen).pl()
        _require_enough(name, spectra.height)
        with closing(read_batches(connection, spectra)) as batches:
            batch = joined([each for _, each in batches])
        if name == "quasars":
            rows = np.flatnonzero(log_luminosity(batch, Cosmology()) > MIN_LOG_LUMINOSITY)
            _require_enough(name, len(rows))
            spectra, batch = spectra[pl.Series(rows)], batch.subset(rows)
        samples[name] = spectra["spectrum_id"].to_list(), batch
    return samples


def _require_enough(name: str, count: int) -> None:
    if count < MIN_TRAINING_OBJECTS:
        raise AgndbError(
            f"Training needs {MIN_TRAINING_OBJECTS} {name}, and the warehouse has {count} that suit. Ingest "
            f"survey spectra with S/N > 7: of galaxies, and of quasars above 10^{MIN_LOG_LUMINOSITY} erg/s."
        )
