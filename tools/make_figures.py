"""Draw the manual's pictures into docs/images.

python tools/make_figures.py [NAME ...]

Most show simulations. Those in OF_THE_DEMO show real data, and need agndb-demo/ from 'agndb demo'.
"""

import functools
import io
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from PIL import Image

import agndb
from agndb.demo import simulated
from agndb.demo.example import write_example
from agndb.demo.simulated.field import PARAMETER_RANGES
from agndb.figures import PLOTS
from agndb.figures.style import styled

IMAGES = Path(__file__).parents[1] / "docs/images"
DPI, N_COLOURS = 120, 64
N_SOURCES = 150
OF_THE_DEMO = (
    *("hot-dust", "distributions", "mass-luminosity", "population-fits"),
    *("bpt", "mbh-mstar", "mbh-sigma", "host-angles"),
)
OF_THE_EXAMPLE = {
    "sed": ("sed", "S15"),
    "sed-limit": ("sed", "S04"),
    "corner": ("corner", "S12"),
    "spectrum": ("spectrum", "seyfert1_a"),
    "line-fits": ("line-fits", "seyfert1_a"),
    "spectrum-examples": ("spectrum-examples",),
    "tutorial-masses": ("mass-luminosity",),
    "tutorial-black-holes": ("mbh-mstar",),
}
"""By the file's name, the figure and its object."""
BRIGHTEST_HOST = """
    select arg_max(source_id, log_mass_p50 - log_l3000_p50) from sed_results
    semi join sed_spectra using (job_id) where log_l3000_p16 > 44 and z < 1.3
"""


@functools.cache
def demo():
    db = agndb.open("agndb-demo/demo.duckdb")
    db.fit_population("log_mass", against="log_l3000")
    return db


@functools.cache
def example(folder):
    write_example(folder)
    db = agndb.open(folder / "example.duckdb")
    db.ingest_table(folder / "photometry.csv", "example", unit="uJy", dereddened=True)
    db.fit_sed("example")
    db.ingest_spectra(folder / "spectra", flux_unit="1e-17 erg/s/cm2/AA", resolution=2000, mw_ebv=0)
    db.fit_spectra("robust", templates="builtin")
    db.measure()
    return db


@functools.cache
def field(folder):
    """The offline demo's field, with lines of every type and SDSS imaging."""
    db = agndb.open(folder / "field.duckdb")
    with mock.patch.dict(PARAMETER_RANGES, emline_type=(-2.0, 3.0)):
        simulation = simulated.run(db, folder, templates="builtin")
    sources = simulation.field.sources.filter(fate="kept")["id"].head(N_SOURCES)
    db.fit_sed(model="marshall", templates="builtin", sources=sources)
    db.fit_spectra("robust", templates="builtin")
    imaging(db, simulation.spectra).write_csv(folder / "imaging.csv")
    db.ingest_sdss_imaging(folder / "imaging.csv")
    db.run_experiments(realisations=200, templates="builtin")
    return db


@functools.cache
def crowded_field(folder):
    """Of 5,000 X-ray sources, 80% have a counterpart, which is brighter than most of its neighbours."""
    db, random = agndb.open(folder / "crowded.duckdb"), np.random.default_rng(0)
    positions = random.uniform(0, 1, (200_000, 2))
    magnitudes = np.append(random.normal(22.5, 1.5, 4000), 26 - random.exponential(1.3, 196_000))
    seen = np.vstack([random.normal(positions[:4000], 1.5 / 3600), random.uniform(0, 1, (1000, 2))])
    for name, places, more in ("xray", seen, {}), ("optical", positions, {"i_mag": magnitudes}):
        columns = {"id": np.arange(len(places)), "ra": 30 + places[:, 0], "dec": places[:, 1]}
        db.ingest_table(pl.DataFrame(columns | more), name)
    errors_arcsec = {"xray": 1.5, "optical": 0.1}
    db.counterparts("xray", "optical", 8.0, errors_arcsec=errors_arcsec, magnitudes={"optical": "i_mag"})
    return db


def imaging(db, truths):
    """The image has the spectrum's light, and as much again of the host's from outside the fibre."""
    rows = db.sql("from spectra").join(truths.select("spectrum_id", "host_fraction"), "spectrum_id")
    excess = 2.5 * np.log10(1 + pl.col("host_fraction"))
    return rows.select(
        *("plate", "mjd", "ra", "dec"),
        fiberID="fiber",
        type=pl.when(excess > 0.3).then(3).otherwise(6),
        **{f"cModelMag_{band}": pl.col(f"spectro_{band}") - excess for band in "gri"},
    )


def draw(name, folder):
    if name in OF_THE_DEMO:
        return demo().plot(name)
    if name in OF_THE_EXAMPLE:
        return example(folder).plot(*OF_THE_EXAMPLE[name])
    db = crowded_field(folder) if PLOTS[name].subject == "counterparts" else field(folder)
    return db.plot(name, db.sql(BRIGHTEST_HOST).item() if name == "sed-spectrum" else None)


def save(figure, path):
    with styled():
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=DPI)
    Image.open(buffer).convert("RGB").quantize(N_COLOURS, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main(*names):
    with tempfile.TemporaryDirectory() as folder:
        for name in names or {*PLOTS, *OF_THE_EXAMPLE} - {"priors"}:  # make_priors.py draws that.
            save(draw(name, Path(folder)), IMAGES / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
