"""Finding a template set's files."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from agndb.downloads import PinnedFile, UnavailableError, fetch, sha256_of
from agndb.errors import AgndbError

PAPER, BUILTIN = "paper", "builtin"


@dataclass(frozen=True)
class Part:
    """One of the four things in a set: a file of agndb's own format, or else the `paper` set's files."""

    name: str
    own_file: str
    paper_files: tuple[str, ...]


STARS = Part(
    "stars",
    "stars.fits",
    ("fsps/SSP.out.spec", "fsps/ipagb.spec_solar", "fsps/ZAU_ND_pdva.lines", "fsps/ZAU_NX_bpss.cont"),
)
QUASAR = Part("quasar", "quasar.fits", ("t21/qsosed_emlines_20210625.dat", "t21/pl_ext_comp_03.sph"))
GALAXY_MODES = Part("galaxy eigenspectra", "galaxy_eigenspectra.fits", ("yip/gal_eigenspec_Yip2004.fits",))
QUASAR_MODES = Part(
    "quasar eigenspectra", "quasar_eigenspectra.fits", ("yip/qso_eigenspec_Yip2004_CZBIN1.fits",)
)
PARTS = (STARS, QUASAR, GALAXY_MODES, QUASAR_MODES)
POPULATIONS = "populations.fits"
"""Stars of several metallicities. Only a set that has this file can serve the default SED model."""
_OWN_FILE_FOR = {name: part.own_file for part in PARTS for name in part.paper_files}


@dataclass(frozen=True)
class TemplateFiles:
    """Some of a set's files, and their checksums, by names such as `t21/pl_ext_comp_03.sph`."""

    set_name: str
    paths: dict[str, Path] = field(hash=False)
    checksums: dict[str, str] = field(hash=False)


def paper_files() -> dict[str, PinnedFile]:
    pins = tomllib.loads(files(__package__).joinpath("paper.toml").read_text(encoding="utf-8"))
    return {name: PinnedFile(f"templates/{name}", **pin) for name, pin in pins.items()}


def locate(template_set: str, names: Iterable[str]) -> TemplateFiles:
    """A set's files for the parts that `names` belong to. A folder may hold each part in either form."""
    if template_set == PAPER:
        return _locate_paper(names)
    folder = folder_of(template_set)
    found = [own if (own := _OWN_FILE_FOR.get(name)) and (folder / own).is_file() else name for name in names]
    paths = {name: folder / name for name in found}
    if missing := [name for name, path in paths.items() if not path.is_file()]:
        own_files = sorted({_OWN_FILE_FOR.get(name, name) for name in missing})
        raise AgndbError(
            f"The template folder {folder} lacks {', '.join(own_files)} (or {', '.join(missing)})."
        )
    set_name = BUILTIN if template_set == BUILTIN else str(folder)
    return TemplateFiles(set_name, paths, {name: sha256_of(path) for name, path in paths.items()})


def folder_of(template_set: str) -> Path:
    if template_set == BUILTIN:
        return Path(__file__).parent / "data"
    if not (folder := Path(template_set).expanduser().absolute()).is_dir():
        raise AgndbError(
            f"There is no template set {template_set!r}. Give {PAPER!r}, {BUILTIN!r} or a folder."
        )
    return folder


def _locate_paper(names: Iterable[str]) -> TemplateFiles:
    pins = {name: paper_files()[name] for name in names}
    try:
        paths = {name: fetch(pin) for name, pin in pins.items()}
    except UnavailableError as error:
        raise UnavailableError(f"{error} Or give --templates builtin, which needs no download.") from error
    return TemplateFiles(PAPER, paths, {name: pin.sha256 for name, pin in pins.items()})


def locate_again(template_set: str, checksums: Mapping[str, str], command: str) -> TemplateFiles:
    """The files that a run of `command` recorded, provided that they are as they were."""
    templates = locate(template_set, checksums)
    if templates.checksums != checksums:
        raise AgndbError(
            f"The templates in {template_set} have changed since the fit. Run 'agndb {command}'."
        )
    return templates


def has_populations(template_set: str) -> bool:
    return template_set != PAPER and (folder_of(template_set) / POPULATIONS).is_file()
