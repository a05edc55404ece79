"""XMM-SERVS (Chen et al. 2018): the main table and Table B, under CDS's labels or the authors' names."""

from dataclasses import replace

import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.catalog import Catalog, Survey
from agndb.ingest.columns import find_column, require_column
from agndb.ingest.mapping import BandMapping
from agndb.ingest.surveys.layout import measurements, optional, required, survey_catalog
from agndb.ingest.tables import Table
from agndb.ingest.values import measured

N_PUBLISHED = 5242
MAIN_TABLE, TABLE_B = Survey("xmm-servs", N_PUBLISHED), Survey("xmm-servs-b", N_PUBLISHED)

_REQUIRED = {"id": ["XID"], "ra": ["RA1deg", "OIR_RA"], "dec": ["DE1deg", "OIR_DEC"], "z": ["z1sp", "ZSPEC"]}
_OPTIONAL = {
    "reliable_counterpart": ["LRRel", "LR_RELIABLE"],
    "hardness_ratio": ["HR"],
    "xray_ra": ["RAdeg", "RAJ2000", "RA"],
    "xray_dec": ["DEdeg", "DEJ2000", "DEC"],
    "xray_soft_flux": ["SFlux", "SB_FLUX"],
    "xray_soft_flux_err": ["e_SFlux", "SB_FLUXERR"],
    "xray_hard_flux": ["HFlux", "HB_FLUX"],
    "xray_hard_flux_err": ["e_HFlux", "HB_FLUXERR"],
    "xray_luminosity": ["LX"],
}
_EXTRAS = (
    *("FFlux", "e_FFlux", "e_HR", "E_HR", "Sblend", "r_z1sp", "z1Oflag", "z1ph", "Class1", "FB_FLUX"),
    *("FB_FLUXERR", "HR_LERR", "HR_UERR", "SERVS_BLENDING", "ZSOURCE", "ZOFLAG", "ZPHOT", "CLASS"),
)
_POSITION_PRIORITY = ("HSC", "VIDEO", "SERVS")  # The sharpest image first.


def fetch(*, table_b: bool, progress: bool) -> Table:
    from agndb.ingest.archives import vizier

    table_id = f"J/MNRAS/478/2132/table{'b' if table_b else 'a'}"
    return vizier.fetch_table(table_id, N_PUBLISHED, progress=progress)


def catalog(table: Table, min_p_any: float | None = None) -> Catalog:
    """Either table, told by its columns. In Table B, a counterpart is reliable from `min_p_any`."""
    if find_column(table.columns, "P_ANY"):
        return _table_b(table, min_p_any)
    if min_p_any is not None:
        raise AgndbError(f"--min-p-any is for Table B, and {table.origin} has no column P_ANY.")
    return _main_table(table)


def _main_table(table: Table) -> Catalog:
    columns = required(table, _REQUIRED) | optional(table, _OPTIONAL)
    # Every source has a flux in both bands. Where it was not detected, that is a limit, and has no error.
    errors = {
        f"xray_{band}_is_limit": columns[f"xray_{band}_flux_err"]
        for band in ("soft", "hard")
        if f"xray_{band}_flux_err" in columns
    }
    table = table.deriving(
        list(errors.values()),
        list(errors),
        lambda batch: batch.with_columns(
            **{flag: measured(batch[e]).is_null() for flag, e in errors.items()}
        ),
    )
    return survey_catalog(
        MAIN_TABLE, table, columns | {flag: flag for flag in errors}, _bands(table, table_b=False), _EXTRAS
    )


def _table_b(table: Table, min_p_any: float | None) -> Catalog:
    if min_p_any is not None and not 0 <= min_p_any <= 1:
        raise AgndbError(f"--min-p-any is a probability, from 0 to 1, not {min_p_any}.")
    rank, p_any = require_column(table, "MATCH_FLAG", "MatchFlg", "Flag"), require_column(table, "P_ANY")
    positions = {
        "ra": [require_column(table, f"{name}_RA", f"RA{name[0]}deg") for name in _POSITION_PRIORITY],
        "dec": [require_column(table, f"{name}_DEC", f"DE{name[0]}deg") for name in _POSITION_PRIORITY],
    }

    def best_counterparts(batch: pl.DataFrame) -> pl.DataFrame:
        return batch.with_columns(
            **{
                axis: pl.coalesce(measured(batch[name]) for name in names)
                for axis, names in positions.items()
            },
            reliable_counterpart=measured(batch[p_any]) >= (min_p_any or 0),
        ).filter(measured(batch[rank]) == 1)

    derived = [*positions, *(["reliable_counterpart"] if min_p_any is not None else [])]
    best = table.deriving([rank, p_any, *positions["ra"], *positions["dec"]], derived, best_counterparts)
    columns = {"id": require_column(table, "XID")} | {name: name for name in derived}
    return survey_catalog(
        TABLE_B, replace(best, notes=()), columns, _bands(table, table_b=True), (p_any, "P_I")
    )


def _bands(table: Table, *, table_b: bool) -> dict[str, BandMapping]:
    """All are AB. CFHT's are left out: they were taken years before HSC's, which cover the same range."""

    def cds(*labels: str) -> list[tuple[str, str]]:
        return [(label, f"e_{label}") for label in labels]

    pairs = {
        f"hsc_{band}": [*cds(f"{band}mag1H", f"{band}magH"), (f"HSC_{band}MAG", f"HSC_{band}MAGERR")]
        for band in "grizy"
    }
    for band in ("Z", "Y", "J", "H", "Ks"):
        authors = (f"VIDEO_{band}MAG", f"VIDEO_{band}MAGERR")
        # Only Table B has VIDEO's under plain labels: the main table's plain zmag is from SDSS.
        pairs[f"vista_{band.lower()}"] = [*cds(f"{band}mag1", *[f"{band}mag"] * table_b), authors]
    for channel, microns in enumerate(("3.6", "4.5", "5.8", "8.0"), 1):
        pairs[f"irac_{channel}"] = [
            pair
            for survey in ("SWIRE", "SERVS")
            for pair in (
                *cds(f"[{microns}]{survey[:2]}1", f"[{microns}]{survey[:2]}"),
                (f"{survey}_MAG{channel}", f"{survey}_MAG{channel}_ERR"),
            )
        ]
    return {band: BandMapping(measurements(table, *each), unit="AB") for band, each in pairs.items()}
