"""Draw the manual's pictures into docs/images.

agndb demo && python tools/make_figures.py agndb-demo/demo.duckdb [NAME ...]

The figures of whole samples show the demo's real data. The others show simulations.
"""

import functools
import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

import agndb
from agndb.demo.example import write_example
from agndb.figures.style import styled

IMAGES = Path(__file__).parents[1] / "docs/images"
DPI, N_COLOURS = 120, 64
OF_THE_EXAMPLE = {
    "sed": "S15",
    "corner": "S12",
    "spectrum": "seyfert1_a",
    "line-fits": "seyfert1_a",
    "sim-confidence": None,
}
OF_THE_DEMO = (
    *("hot-dust", "distributions", "mass-luminosity", "bpt", "mbh-mstar", "mbh-sigma"),
    "host-angles",
)


@functools.cache
def example(folder):
    write_example(folder)
    db = agndb.open(folder / "example.duckdb")
    db.ingest_table(folder / "photometry.csv", "example", unit="uJy", dereddened=True)
    db.fit_sed("example")
    db.ingest_spectra(folder / "spectra", flux_unit="1e-17 erg/s/cm2/AA", resolution=2000, mw_ebv=0)
    db.fit_spectra("robust", templates="builtin")
    db.measure()
    db.run_experiments(realisations=200, templates="builtin")
    return db


def pictures(demo, folder):
    """For each file's name, what draws it."""

    def of(source, name, object_id=None):
        return lambda: source().plot(name, object_id)

    def with_population_fit():
        demo.fit_population("log_mass", against="log_l3000")
        return demo

    tutorial = functools.partial(example, folder)
    return {
        **{name: of(tutorial, name, object_id) for name, object_id in OF_THE_EXAMPLE.items()},
        "sed-limit": of(tutorial, "sed", "S04"),
        "tutorial-masses": of(tutorial, "mass-luminosity"),
        "tutorial-black-holes": of(tutorial, "mbh-mstar"),
        **{name: of(lambda: demo, name) for name in OF_THE_DEMO},
        "population-fits": of(with_population_fit, "population-fits"),
    }


def save(figure, path):
    with styled():
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=DPI)
    Image.open(buffer).convert("RGB").quantize(N_COLOURS, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main(demo_path, *names):
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, draw in pictures(agndb.open(demo_path), Path(folder)).items():
            if name in names or not names:
                save(draw(), IMAGES / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
