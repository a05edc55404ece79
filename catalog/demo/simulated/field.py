"""The truth of a simulated field: X-ray sources with a planted fate, and the objects around them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from agndb.fitting.arrays import Floats
from agndb.fitting.filters import Filter
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.parameters import PARAMETERS
from agndb.ingest.bands import PAPER_BANDS, load_band
from agndb.ingest.extinction import band_extinction_per_ebv, galactic_ebv
from agndb.ingest.units import AB_ZERO_POINT_UJY

FATES = {"counterpart": 384, "redshift": 3544, "min_z": 540, "blend": 43, "bands": 20, "kept": 711}
"""How many sources each cut is to drop. The totals are those of Marshall et al. 2022."""

_RA_DEG, _DEC_DEG = (34.2, 37.1), (-5.7, -3.9)
_CLEAR_ARCSEC = 4.0  # Around an X-ray source there is nothing that was not planted.
PARAMETER_RANGES = {
    **{"log_mass": (10.3, 11.5), "log_age": (8.7, 9.25), "log_tau": (-0.7, 0.5), "log_tau_v": (-1.0, 0.0)},
    **{"log_l3000": (44.3, 45.9), "ebv": (0.0, 0.25), "log_l_dust": (44.0, 45.3), "emline_type": (0.0, 0.0)},
}


@dataclass(frozen=True)
class Field:
    sources: pl.DataFrame
    """The X-ray sources: `id`, `ra`, `dec`, `z`, `fate`, `missing_band`, and where z > 0.7 the parameters."""
    objects: pl.DataFrame
    """All that imaging sees, the counterparts first: `ra`, `dec`, `is_star`, `mw_ebv`, and for each band
    its true AB magnitude, the `_seen` one (through the Galaxy's dust, with noise) and its `_err`."""


def simulate_field(model: SedModel, rng: np.random.Generator, n_background: int) -> Field:
    filters = [
        Filter(band.name, band.wavelength_aa, band.transmission) for band in map(load_band, PAPER_BANDS)
    ]
    sources = _sources(rng)
    positions = sources.select("ra", "dec").to_numpy()
    positions = np.vstack([positions, _companions(sources, rng), _background(positions, n_background, rng)])
    n_objects = len(positions)
    magnitudes = rng.uniform(18, 24, (n_objects, 1)) - rng.uniform(0, 0.2, (n_objects, 1)) * np.arange(
        len(filters)
    )
    for row, z, *truth in (
        sources.with_row_index().drop_nulls("log_mass").select("index", "z", *PARAMETERS).rows()
    ):
        magnitudes[row] = AB_ZERO_POINT_UJY - 2.5 * np.log10(
            model.band_fluxes_ujy(truth, z, filters).sum(axis=0)
        )

    ebv, _ = galactic_ebv(*positions.T)
    errors = np.hypot(0.02, 0.1 * 10 ** (0.4 * (magnitudes - 25.5))).clip(max=0.2)
    extinction = np.outer(ebv, [band_extinction_per_ebv(f.wavelength_aa, f.transmission) for f in filters])
    seen = rng.normal(magnitudes + extinction, errors)
    for row, band in (
        sources.with_row_index().drop_nulls("missing_band").select("index", "missing_band").rows()
    ):
        seen[row, PAPER_BANDS.index(band)] = errors[row, PAPER_BANDS.index(band)] = np.nan
    columns = {
        "ra": positions[:, 0],
        "dec": positions[:, 1],
        "is_star": (np.arange(n_objects) >= sources.height) & (rng.random(n_objects) < 0.3),
        "mw_ebv": ebv,
    }
    for suffix, values in {"": magnitudes, "_seen": seen, "_err": errors}.items():
        columns |= {band + suffix: each for band, each in zip(PAPER_BANDS, values.T, strict=True)}
    return Field(sources, pl.DataFrame(columns, nan_to_null=True))


def _sources(rng: np.random.Generator) -> pl.DataFrame:
    fates = rng.permutation(np.repeat(list(FATES), list(FATES.values())))
    size, side = len(fates), 100
    # One to a cell of a grid, so that no two are neighbours.
    across, up = np.divmod(np.sort(rng.choice(side**2, size, replace=False)), side) + rng.uniform(
        0.2, 0.8, (2, size)
    )
    z = np.where(fates == "min_z", rng.uniform(0.1, 0.6, size), rng.triangular(0.71, 1.2, 3.0, size)).round(4)
    has_model = np.isin(fates, ["blend", "bands", "kept"])
    return pl.DataFrame(
        {
            "id": [f"XMM{number:05d}" for number in range(size)],
            "ra": np.interp(across, (0, side), _RA_DEG).round(6),
            "dec": np.interp(up, (0, side), _DEC_DEG).round(6),
            "z": np.where(fates == "redshift", np.nan, z),
            "fate": fates,
            **{
                name: np.where(has_model, rng.uniform(*ends, size), np.nan)
                for name, ends in PARAMETER_RANGES.items()
            },
            "missing_band": [str(rng.choice(PAPER_BANDS)) if fate == "bands" else None for fate in fates],
        },
        nan_to_null=True,
    )


def _companions(sources: pl.DataFrame, rng: np.random.Generator) -> Floats:
    """One inside 2″ of each blend, and one just outside for as many sources that are to be kept."""
    groups = []
    for fate, separations_arcsec in {"blend": (0.8, 1.9), "kept": (2.1, 2.6)}.items():
        ra, dec = sources.filter(fate=fate).head(FATES["blend"]).select("ra", "dec").to_numpy().T
        reach, angle = rng.uniform(*separations_arcsec, len(ra)) / 3600, rng.uniform(0, 2 * np.pi, len(ra))
        groups.append(
            np.column_stack(
                [ra + reach * np.sin(angle) / np.cos(np.radians(dec)), dec + reach * np.cos(angle)]
            )
        )
    return np.vstack(groups)


def _background(sources: Floats, size: int, rng: np.random.Generator) -> Floats:
    positions = np.column_stack([rng.uniform(*_RA_DEG, size), rng.uniform(*_DEC_DEG, size)])
    distances_deg, _ = KDTree(sources).query(positions)
    return positions[distances_deg > _CLEAR_ARCSEC / 3600]
