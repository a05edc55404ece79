"""What SDSS imaging says of spectroscopic targets, and the stars that tie each plate to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from agndb.errors import AgndbError
from agndb.ingest.archives import skyserver
from agndb.ingest.archives.session import Archive
from agndb.ingest.extinction import galactic_ebv
from agndb.ingest.spectra.sdss import sfd_ebv
from agndb.ingest.surveys.layout import optional, required
from agndb.ingest.surveys.sdss_spectra import SPECTRUM_ID
from agndb.ingest.tables import Table, cells
from agndb.ingest.units import NANOMAGGY_MAG
from agndb.ingest.values import measured

PLATES_PER_QUERY = 10
_BANDS = "gri"
_MAGNITUDES = {
    "psf_mag": "psfMag",
    "psf_mag_err": "psfMagErr",
    "cmodel_mag": "cModelMag",
    "cmodel_mag_err": "cModelMagErr",
}
_KEY = ("plate", "mjd", "fiberID")
_PHOTO_COLUMNS = ("type", "ra", "dec", "extinction_g", "extinction_r")
_MAGNITUDE_COLUMNS = tuple(f"{kind}_{band}" for kind in _MAGNITUDES.values() for band in _BANDS)
_STAR_COLUMNS = ("class", "subClass", "snMedian", *(f"spectroFlux_{band}" for band in _BANDS))
_TEXT_COLUMNS = ("class", "subClass")
_MORPHOLOGIES = {3.0: "resolved", 6.0: "unresolved"}
_VARIABLE_FROM_MAG = 0.3  # Five times the scatter that Vanden Berk et al. 2006 quote for stars.


@dataclass(frozen=True)
class ImagingRows:
    """Rows for the tables of these names."""

    spectrum_imaging: pl.DataFrame
    imaging_magnitudes: pl.DataFrame
    plate_stars: pl.DataFrame


def fetch(archive: Archive, plates: Sequence[int]) -> Table:
    """Whole plates, for a list of fibres could outgrow the longest address that the server takes."""
    columns = [f"s.{name}" for name in (*_KEY, *_STAR_COLUMNS)]
    columns += [f"p.{name}" for name in (*_PHOTO_COLUMNS, *_MAGNITUDE_COLUMNS)]
    selection = "FROM SpecObjAll s LEFT JOIN PhotoObjAll p ON p.objID=s.bestObjID"
    return skyserver.query(archive, columns, f"{selection} WHERE s.plate IN ({','.join(map(str, plates))})")


def imaging(table: Table, spectrum_ids: Sequence[str] | None = None) -> ImagingRows:
    """For the named spectra, or all. The columns have SkyServer's names; those about stars may be absent."""
    with cells.naming(table.origin):
        rows = _typed_rows(table)
    targets = rows if spectrum_ids is None else rows.filter(pl.col("spectrum_id").is_in(spectrum_ids))
    extinctions = targets.select("extinction_g", "extinction_r").rows()
    survey_ebv = pl.Series([sfd_ebv(g, r) if g and r else None for g, r in extinctions], dtype=pl.Float64)
    ebv, origin = galactic_ebv(targets["ra"], targets["dec"], survey_sfd_ebv=survey_ebv)
    described = targets.select(
        "spectrum_id",
        morphology=pl.col("type").replace_strict(_MORPHOLOGIES, default=None, return_dtype=pl.String),
        mw_ebv=pl.Series(ebv, nan_to_null=True),
        mw_ebv_origin=pl.Series(origin, dtype=pl.String),
    )
    magnitudes = pl.concat(
        targets.select(
            "spectrum_id",
            band=pl.lit(f"sdss_{band}"),
            **{name: _positive(f"{kind}_{band}") for name, kind in _MAGNITUDES.items()},
        )
        for band in _BANDS
    )
    return ImagingRows(
        described, magnitudes.filter(pl.coalesce("psf_mag", "cmodel_mag").is_not_null()), _stars(rows)
    )


def _typed_rows(table: Table) -> pl.DataFrame:
    needed = (*_KEY, *(f"cModelMag_{band}" for band in _BANDS))
    names = (*_KEY, *_STAR_COLUMNS, *_PHOTO_COLUMNS, *_MAGNITUDE_COLUMNS)
    columns = optional(table, {name: [name] for name in names}) | required(table, {n: [n] for n in needed})
    given = pl.concat(table.batches(columns.values()))
    absent = pl.repeat(None, given.height, dtype=pl.String, eager=True)
    rows = pl.DataFrame(
        {
            name: (cells.text if name in _TEXT_COLUMNS else measured)(
                given[columns[name]] if name in columns else absent
            )
            for name in names
        }
    )
    if any(rows[name].has_nulls() for name in _KEY):
        raise AgndbError(f"{table.origin} has a row without its plate, MJD or fibre.")
    rows = rows.cast(dict.fromkeys(_KEY, pl.Int32)).rename({"fiberID": "fiber"})
    return rows.with_columns(spectrum_id=SPECTRUM_ID).unique("spectrum_id", keep="first", maintain_order=True)


def _stars(rows: pl.DataFrame) -> pl.DataFrame:
    """Unresolved stars of type F or earlier. One that disagrees with its plate's others has varied."""
    is_early = (pl.col("class") == "STAR") & pl.col("subClass").str.contains("^[OBAF]")
    stars = rows.filter(is_early, pl.col("type") == 6)
    by_band = pl.concat(
        stars.select(
            "plate",
            "mjd",
            "fiber",
            band=pl.lit(f"sdss_{band}"),
            cmodel_mag=_positive(f"cModelMag_{band}"),
            spectro_mag=NANOMAGGY_MAG - 2.5 * _positive(f"spectroFlux_{band}").log10(),
            snr="snMedian",
        )
        for band in _BANDS
    ).drop_nulls()
    offset = pl.col("cmodel_mag") - pl.col("spectro_mag")
    by_band = by_band.with_columns(excess=(offset - offset.median().over("plate", "mjd", "band")).abs())
    return by_band.filter(pl.col("excess").max().over("plate", "mjd", "fiber") < _VARIABLE_FROM_MAG).drop(
        "excess"
    )


def _positive(column: str) -> pl.Expr:
    return pl.when(pl.col(column) > 0).then(column)
