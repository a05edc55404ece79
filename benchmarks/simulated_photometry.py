"""What the SED benchmarks share: photometry in the paper's bands, at realistic depths."""

import functools

import numpy as np
import polars as pl

from agndb.fitting.filters import Filter
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.simulate import observe
from agndb.fitting.sed.records import Source
from agndb.ingest.bands import PAPER_BANDS, load_band

SKY_NOISE_UJY = np.array([0.02, 0.03, 0.04, 0.08, 0.15, 0.15, 0.25, 0.35, 0.4, 0.45])
FILTERS = {
    each.name: Filter(each.name, each.wavelength_aa, each.transmission)
    for each in map(load_band, PAPER_BANDS)
}
model = functools.cache(SedModel.load)


def observed(name, truth, z, rng, *, relative_noise: float, variability_mag: float) -> Source:
    noise = {
        "sky_noise_ujy": SKY_NOISE_UJY,
        "relative_noise": relative_noise,
        "variability_mag": variability_mag,
    }
    return observe(model(), str(name), truth, z, list(FILTERS.values()), rng, **noise)


def ingest(db, name: str, sources: list[Source]) -> None:
    rows = [
        {"id": each.source_id, "ra": 0.0, "dec": 0.0, "z": each.z}
        | dict(zip(each.bands, each.flux_ujy, strict=True))
        | {f"{band}_err": error for band, error in zip(each.bands, each.flux_err_ujy, strict=True)}
        for each in sources
    ]
    db.ingest_table(pl.DataFrame(rows), name, unit="uJy", dereddened=True, trust_units=True)
