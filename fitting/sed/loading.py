"""Loading the SED model that some settings ask for, and loading it again for a stored fit."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agndb.downloads import sha256_of
from agndb.errors import AgndbError
from agndb.fitting.sed.config import Settings
from agndb.fitting.sed.marshall.model import SedModel, locate_templates
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.sed.priors import flat
from agndb.fitting.templates.panchromatic import locate_panchromatic
from agndb.fitting.templates.sets import BUILTIN, PAPER, TemplateFiles, locate_again

Model = SedModel | PanchromaticModel
_NO_BURIED_STARS = flat(-8.0, -7.9)
"""The default model's first version had no buried star formation."""


@dataclass(frozen=True, eq=False)
class LoadedModel:
    model: Model
    template_set: str
    checksums: dict[str, str]
    """Of every file that the model was made from."""


def load_model(settings: Settings, template_set: str | None = None) -> LoadedModel:
    if isinstance(settings, MarshallSettings):
        files = locate_templates(template_set or PAPER)
    else:
        files = locate_panchromatic(template_set or BUILTIN)
    model = _model(settings, files)
    tables = {name: sha256_of(path) for name, path in _tables(settings).items()}
    return LoadedModel(model, files.set_name, files.checksums | tables)


def load_again(settings: Settings, template_set: str, checksums: Mapping[str, str]) -> Model:
    """The model of a stored fit, provided that its files are as they were."""
    of_set = dict(checksums)
    for name, path in _tables(settings).items():
        if not path.is_file() or sha256_of(path) != of_set.pop(name):
            raise AgndbError(f"{path} has changed or gone since the fit. Put it back, or fit again.")
    model = _model(settings, locate_again(template_set, of_set, "fit sed"))
    if isinstance(model, PanchromaticModel) and settings.method_version == 1:
        parameters = {
            name: each.with_prior(_NO_BURIED_STARS) if name == "log_buried_sfr" else each
            for name, each in model.parameters.items()
        }
        return dataclasses.replace(model, parameters=parameters)
    return model


def _tables(settings: Settings) -> dict[str, Path]:
    """The files of the user's own components, by the names that their checksums have."""
    return {f"component {each.name}": Path(each.file) for each in settings.components}


def _model(settings: Settings, files: TemplateFiles) -> Model:
    if isinstance(settings, MarshallSettings):
        model = SedModel.load(files, doubled_nebular_lines=settings.doubled_nebular_lines)
        return dataclasses.replace(model, cosmology=settings.cosmology)
    return PanchromaticModel.load(settings, files)
