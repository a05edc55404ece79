"""Building one part of a user's template set."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agndb.errors import AgndbError
from agndb.files import make_folder, whole_file
from agndb.fitting.templates import yip
from agndb.fitting.templates.dsps import read_dsps
from agndb.fitting.templates.panchromatic import LOG_METALLICITIES, Populations
from agndb.fitting.templates.python_fsps import IMF_TYPES, run_fsps
from agndb.fitting.templates.records import write_arrays
from agndb.fitting.templates.sets import PARTS, POPULATIONS, STARS, Part, has_populations, locate
from agndb.fitting.templates.stars import standardised, write_stars
from agndb.jobs.templates.inventory import copy_files
from agndb.results.spectra.priors import HIGH_Z_QUASARS, has_high_z_quasars


@contextmanager
def new_part(folder: Path, part: Part, base_set: str, *, overwrite: bool) -> Iterator[Path]:
    """Yield a path to write the part to. Afterwards, parts that the folder lacks come from `base_set`."""
    lacking = [
        name
        for other in PARTS
        if other != part
        and not any((folder / name).exists() for name in (other.own_file, *other.paper_files))
        for name in other.paper_files
    ]
    if yip.QUASARS in lacking and has_high_z_quasars(base_set):
        lacking.append(HIGH_Z_QUASARS)
    if STARS.paper_files[0] in lacking and has_populations(base_set):
        lacking.append(POPULATIONS)
    base = locate(base_set, lacking)
    make_folder(folder)
    with whole_file(folder / part.own_file, overwrite=overwrite) as partial:
        yield partial
        copy_files(base, folder)


def build_stars(
    folder: Path,
    *,
    imf: str | None,
    log_metallicity: float | None,
    dsps: Path | None,
    base_set: str,
    overwrite: bool,
) -> Path:
    choices = ", ".join(IMF_TYPES)
    if dsps and imf is None:
        raise AgndbError(
            f"A DSPS file does not record its IMF, which sets the mass loss. Give --imf: {choices}."
        )
    if (imf := (imf or "chabrier").lower()) not in IMF_TYPES:
        raise AgndbError(f"There is no IMF {imf!r}. Choose from {choices}.")
    with new_part(folder, STARS, base_set, overwrite=overwrite) as path:
        if dsps:
            grids, source = read_dsps(dsps, imf, log_metallicity), f"DSPS file {dsps.name}"
        else:
            grids, source = run_fsps(imf, log_metallicity)
        grids, origin = [standardised(grid, source) for grid in grids], f"{source}, {imf} IMF"
        solar_or_only = grids[LOG_METALLICITIES.index(0.0) if len(grids) > 1 else 0]
        write_stars(path, solar_or_only, f"{origin}, log Z/Zsun = {log_metallicity or 0:g}")
        if len(grids) > 1:
            with whole_file(folder / POPULATIONS, overwrite=overwrite) as partial:
                write_arrays(partial, vars(Populations.of(grids, LOG_METALLICITIES)), origin)
        elif overwrite:  # The default model must not go on with the stars that these replace.
            (folder / POPULATIONS).unlink(missing_ok=True)
    return folder / STARS.own_file
