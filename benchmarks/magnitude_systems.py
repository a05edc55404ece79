"""How often the colours catch Vega magnitudes among AB ones, and how often they doubt a table that is right.

python benchmarks/magnitude_systems.py WAREHOUSE [CATALOG ...] [--trials 12]

Each trial takes some sources and surveys of a catalogue, writes them as AB magnitudes, and then again
with the near-infrared bands, the mid-infrared ones, or both in Vega.
"""

import argparse
from collections import Counter

import numpy as np
import polars as pl

import agndb
from agndb.ingest.bands import published_vega_offset_mag
from agndb.ingest.catalog import Catalog
from agndb.ingest.mapping import TableMapping
from agndb.ingest.tables import open_table

SIZES = (1, 10, 300)
MAGNITUDES = """
select source_id as id, z, band, 23.9 - 2.5 * log10(flux_ujy) as mag, 1.086 * flux_err_ujy / flux_ujy as err
from photometry join sources using (catalog, source_id)
where catalog = ? and status = 'detected' and flux_ujy > 2 * flux_err_ujy
    and not regexp_matches(band, 'herschel|iras|mips')
order by all
"""


def is_refused(rows: pl.DataFrame, in_vega: list[str]) -> bool:
    offsets = {band: published_vega_offset_mag(band) for band in in_vega}
    rows = rows.with_columns(pl.col("mag") - pl.col("band").replace_strict(offsets, default=0.0))
    wide = rows.pivot("band", index=["id", "z"], values=["mag", "err"])
    wide = wide.rename(lambda name: f"{name[4:]}_err" if name[:4] == "err_" else name.removeprefix("mag_"))
    try:
        list(Catalog(open_table(wide), TableMapping(dereddened=True)).batches())
    except agndb.AgndbError:
        return True
    return False


def trial(rows: pl.DataFrame, n_sources: int, rng: np.random.Generator) -> dict[str, bool]:
    rows = rows.with_columns(survey=pl.col("band").str.extract("^([^_]+)"))
    surveys = [each for each in rows["survey"].unique().sort() if rng.random() < 0.75]
    rows = rows.filter(pl.col("survey").is_in(surveys))
    rows = rows.filter(
        pl.col("id").is_in(rng.permutation(rows["id"].unique().sort().to_list())[:n_sources].tolist())
    )
    bands = rows["band"].unique().sort().to_list()
    if rows["survey"].n_unique() < 2:
        return {}
    infrared = [band for band in bands if published_vega_offset_mag(band) and not band.startswith("uvot")]
    mid = [band for band in infrared if band.startswith(("wise", "irac"))]
    near = [band for band in infrared if band not in mid]
    cases = {"mid-IR Vega": mid, "near-IR Vega": near, "both Vega": mid and near and infrared}
    chosen = {name: each for name, each in cases.items() if each and len(each) < len(bands)}
    return {name: is_refused(rows, each) for name, each in {"all AB": [], **chosen}.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("warehouse")
    parser.add_argument("catalogs", nargs="*")
    parser.add_argument("--trials", type=int, default=12)
    options = parser.parse_args()
    db, rng = agndb.open(options.warehouse), np.random.default_rng(0)
    for name in options.catalogs or db.sql("select catalog from catalogs")["catalog"]:
        rows = db.sql(MAGNITUDES, [name])
        for size in SIZES:
            tried, refused = Counter(), Counter()
            for _ in range(options.trials):
                outcome = trial(rows, size, rng)
                tried.update(outcome.keys())
                refused.update(outcome)
            counts = "  ".join(f"{case} {refused[case]:2d}/{tried[case]:<2d}" for case in sorted(tried))
            print(f"{name:10} {size:4} sources, refused: {counts}", flush=True)


if __name__ == "__main__":
    main()
