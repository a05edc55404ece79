"""A simulated field the size of Marshall et al.'s, in the archives' own formats, whose truth is known."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from agndb.cli.output import print_frame
from agndb.demo.simulated import formats, surveys
from agndb.demo.simulated.field import Field, simulate_field
from agndb.demo.simulated.spectra import write_spectra
from agndb.fitting.sed.marshall.model import SedModel, locate_templates
from agndb.fitting.spectra.basis import Basis
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import PAPER, locate

if TYPE_CHECKING:
    from agndb import Database


@dataclass(frozen=True)
class Simulation:
    field: Field
    spectra: pl.DataFrame
    """Each spectrum's source, name and true host fraction."""
    spectra_folder: Path
    files: dict[str, Path]
    """For each `agndb ingest` command, its `--file`."""


def write(folder: Path, *, templates: str = PAPER, seed: int = 0, n_background: int = 10_000) -> Simulation:
    rng = np.random.default_rng(seed)
    model = SedModel.load(locate_templates(templates))
    basis = Basis(*yip.read_set(locate(templates, yip.FILES)), n_host=3, n_agn=3)
    field = simulate_field(model, rng, n_background)
    spectra = write_spectra(field, model, basis, folder / "spectra", rng)
    tables = {
        "xmm-servs": ("tablea.dat", formats.write_cds, surveys.xmm_servs(field, spectra, rng)),
        "hsc": ("hsc_pdr2_dud.fits", formats.write_hsc_fits, surveys.hsc(field, rng)),
        "video": ("video_vsa.fits", formats.write_vsa_fits, surveys.video_at_vsa(field, rng)),
        "swire": ("swire.tbl", formats.write_ipac, surveys.swire(field, rng)),
        "servs": ("servs.xml", formats.write_votable, surveys.servs(field, rng)),
        "sdss-quasars": ("dr16q.fits", formats.write_fits, surveys.dr16q(field, spectra)),
    }
    for name, write_table, frame in tables.values():
        write_table(frame, folder / name)
    files = {command: folder / name for command, (name, _, _) in tables.items()}
    return Simulation(field, spectra, folder / "spectra", files)


def run(db: Database, folder: Path, *, templates: str = PAPER) -> Simulation:
    """Write the field into `folder`, ingest it with its spectra, make `sample`, and print the funnel."""
    simulation = write(folder / "simulated", templates=templates)
    for command, file in simulation.files.items():
        getattr(db, f"ingest_{command.replace('-', '_')}")(file)
    db.ingest_spectra(simulation.spectra_folder)
    print_frame(db.sample().funnel.select("step", "remaining", "dropped", "description"))
    return simulation
