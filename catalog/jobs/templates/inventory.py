"""Which template sets are on this machine, whether one is sound, and a copy of `paper` to carry away."""

import shutil
from pathlib import Path

import polars as pl

from agndb.downloads import local_copy, sha256_of
from agndb.errors import AgndbError
from agndb.files import make_folder, whole_file
from agndb.fitting.templates import sets, yip
from agndb.fitting.templates.panchromatic import PanchromaticTemplates, locate_panchromatic
from agndb.fitting.templates.records import read_origin
from agndb.fitting.templates.sets import BUILTIN, PAPER, PARTS, TemplateFiles, locate

_PAPER_ORIGINS = {
    sets.STARS: "FSPS 2.2, Padova and BaSeL, with nebular emission",
    sets.QUASAR: "Temple, Hewett & Banerji 2021",
    sets.GALAXY_MODES: "Yip et al. 2004a",
    sets.QUASAR_MODES: "Yip et al. 2004b, CZBIN1",
}
_COLUMNS = ["template_set", "part", "status", "origin"]
_CHECKSUMS = "checksums.txt"


def list_sets() -> pl.DataFrame:
    """Nothing is downloaded."""
    rows = [(PAPER, part.name, _paper_status(part), _PAPER_ORIGINS[part]) for part in PARTS]
    rows += [
        (BUILTIN, part.name, "ready", _origin(part, locate(BUILTIN, part.paper_files))) for part in PARTS
    ]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def verify_set(template_set: str) -> pl.DataFrame:
    """Check the checksums that are known, and load every part as a fit would."""
    from agndb.fitting.sed.marshall.model import SedModel
    from agndb.jobs.spectra.methods import load_methods

    templates = locate(template_set, [name for part in PARTS for name in part.paper_files])
    if template_set == BUILTIN:
        for line in (sets.folder_of(BUILTIN) / _CHECKSUMS).read_text(encoding="utf-8").splitlines():
            checksum, name = line.split()
            if sha256_of(path := sets.folder_of(BUILTIN) / name) != checksum:
                raise AgndbError(f"{path} has been altered. Install agndb again.")
    SedModel.load(templates)
    if sets.has_populations(template_set):
        PanchromaticTemplates.load(locate_panchromatic(template_set))
    load_methods(locate(template_set, yip.FILES))
    rows = [(templates.set_name, part.name, "ok", _origin(part, templates)) for part in PARTS]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def fetch_paper(folder: Path) -> Path:
    templates = locate(PAPER, sets.paper_files())
    copy_files(templates, folder / "templates")
    return folder


def copy_files(templates: TemplateFiles, folder: Path) -> None:
    for name, source in templates.paths.items():
        make_folder((folder / name).parent)
        with whole_file(folder / name, overwrite=True) as partial:
            shutil.copyfile(source, partial)


def _paper_status(part: sets.Part) -> str:
    try:
        copies = [local_copy(sets.paper_files()[name]) for name in part.paper_files]
    except AgndbError:
        return "altered"
    return "ready" if all(copies) else "not_downloaded"


def _origin(part: sets.Part, templates: TemplateFiles) -> str:
    if path := templates.paths.get(part.own_file):
        return read_origin(path)
    is_unchanged = all(
        templates.checksums[name] == sets.paper_files()[name].sha256 for name in part.paper_files
    )
    return _PAPER_ORIGINS[part] if is_unchanged else "the user's files, in the paper set's formats"
