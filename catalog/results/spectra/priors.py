"""Finding the eigenspectra and priors of a template set, for the robust method."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.spectra.robust.galaxies import MODELS_FILE
from agndb.fitting.spectra.robust.modes import RobustBasis
from agndb.fitting.spectra.robust.priors import RobustPriors
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import PAPER, TemplateFiles, folder_of, locate

OWN_FILE = "robust_priors.json"
HIGH_Z_QUASARS = "yip/qso_eigenspec_Yip2004_CZBIN2.fits"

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
