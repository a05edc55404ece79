"""The simulated field as each survey would list it: its column names, units, apertures and duplicates."""

import numpy as np
import polars as pl

from agndb.demo.simulated import spectra
from agndb.demo.simulated.field import Field
from agndb.ingest.extinction import SFD_RECALIBRATION
from agndb.ingest.units import AB_ZERO_POINT_UJY

N_ONLY_IN_DR16Q, N_CONFLICTS = 25, 5
"""Of the sample's sources with spectra: how many lack a redshift in the X-ray table, or differ from it."""
_ASTROMETRIC_ERROR_DEG = 0.015 / 3600
_VEGA_OFFSETS_MAG = {"j": 0.916, "h": 1.366, "ks": 1.827}
_APERTURE_LOSS_MAG = 0.08 + 0.01 * (pl.col("ra") - 34)  # The seeing changes across the field.


def xmm_servs(field: Field, spectrum_truths: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """With CDS's labels. Its own magnitudes are 0.3 off, like old photometry of a variable source."""
    rows = field.sources.hstack(field.objects.head(field.sources.height).select("^.*_(seen|err)$"))
    only_in_dr16q = spectrum_truths["id"].tail(N_ONLY_IN_DR16Q).implode()
    soft = pl.Series(10 ** rng.uniform(-14.8, -13.5, rows.height))
    hardness = pl.Series(rng.uniform(-0.7, 0.4, rows.height))
    hard = 5 * soft * (1 + hardness) / (1 - hardness)
    labels = {f"hsc_{band}": f"{band}mag1H" for band in "grizy"}
    labels |= {
        "vista_j": "Jmag1",
        "vista_h": "Hmag1",
        "vista_ks": "Ksmag1",
        "irac_1": "[3.6]SE1",
        "irac_2": "[4.5]SE1",
    }
    return rows.select(
        XID="id",
        RAdeg=pl.col("ra") + rng.normal(0, 1.5 / 3600, rows.height),
        DEdeg=pl.col("dec") + rng.normal(0, 1.5 / 3600, rows.height),
        SFlux=soft,
        e_SFlux=pl.when(soft > 2e-15).then(soft / 8),
        HFlux=hard,
        e_HFlux=pl.when(hard > 6e-15).then(hard / 5),
        HR=hardness,
        LX=hard * 5e57 * pl.col("z") ** 2.3,  # Roughly 4π times the luminosity distance squared.
        LRRel=(pl.col("fate") != "counterpart").cast(pl.Int16),
        RA1deg="ra",
        DE1deg="dec",
        z1sp=pl.when(~pl.col("id").is_in(only_in_dr16q)).then("z"),
        **{label: pl.col(f"{band}_seen") + 0.3 for band, label in labels.items()},
        **{f"e_{label}": f"{band}_err" for band, label in labels.items()},
    )


def hsc(field: Field, rng: np.random.Generator) -> pl.DataFrame:
    """PDR2. Some objects come again from an overlapping patch, and are not primary there."""
    rows = _observed(field, rng).with_columns(isprimary=True)
    rows = pl.concat([rows, rows.gather_every(7).with_columns(isprimary=False)])
    columns: dict[str, pl.Expr] = {}
    for band in "grizy":
        seen = pl.col(f"hsc_{band}_seen")
        columns |= {
            f"{band}_apertureflux_30_mag": seen + _APERTURE_LOSS_MAG,
            f"{band}_apertureflux_30_magsigma": pl.col(f"hsc_{band}_err"),
            f"{band}_cmodel_mag": seen,
            f"{band}_psfflux_mag": seen + 0.3 * ~pl.col("is_star"),
        }
    a_g = 3.240 * pl.col("mw_ebv") / SFD_RECALIBRATION
    return rows.select(
        "ra", "dec", "isprimary", object_id=_numbers(37_485_000_000_000_001), a_g=a_g, **columns
    )


def video_at_vsa(field: Field, rng: np.random.Generator) -> pl.DataFrame:
    """Radians and Vega magnitudes. On a seam, a source has a second and worse copy in another frame set."""
    rows = _observed(field, rng).with_columns(
        FRAMESETID=1, PRIORSEC=(pl.int_range(pl.len()) % 9 == 0).cast(pl.Int64)
    )
    copies = rows.filter(PRIORSEC=1).with_columns(pl.col("^.*_seen$") + 1, FRAMESETID=2)
    return pl.concat([copies, rows]).select(
        "FRAMESETID",
        "PRIORSEC",
        SOURCEID=_numbers(472_446_000_000),
        RA=pl.col("ra").radians(),
        DEC=pl.col("dec").radians(),
        **{
            f"{b.upper()}APERMAG3": pl.col(f"vista_{b}_seen") - offset
            for b, offset in _VEGA_OFFSETS_MAG.items()
        },
        **{f"{b.upper()}APERMAG3ERR": f"vista_{b}_err" for b in _VEGA_OFFSETS_MAG},
    )


def swire(field: Field, rng: np.random.Generator) -> pl.DataFrame:
    """It misses every tenth object, which SERVS then supplies."""
    rows = _spitzer(field, rng, "flux_ap2_{}", "uncf_ap2_{}", ("36", "45")).filter(pl.col("cntr") % 10 != 0)
    others = (f"{kind}_ap2_{band}" for band in (58, 80, 24) for kind in ("flux", "uncf"))
    return rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in others)


def servs(field: Field, rng: np.random.Generator) -> pl.DataFrame:
    return _spitzer(field, rng, "flux_aper_2_{}", "fluxerr_aper_2_{}", ("1", "2"))


def dr16q(field: Field, spectrum_truths: pl.DataFrame) -> pl.DataFrame:
    rows = spectrum_truths.join(field.sources, on="id", maintain_order="left")
    is_conflict = (pl.col("fiber") - spectra.N_NEARBY).is_between(1, N_CONFLICTS)
    return rows.select(
        SDSS_NAME=pl.format("SIM{}", "fiber"),
        RA="ra",
        DEC="dec",
        Z=pl.col("z") + 0.3 * is_conflict,
        PLATE=spectra.PLATE,
        MJD=spectra.MJD,
        FIBERID="fiber",
    )


def _spitzer(
    field: Field, rng: np.random.Generator, flux: str, error: str, labels: tuple[str, str]
) -> pl.DataFrame:
    columns: dict[str, pl.Expr] = {}
    for channel, label in enumerate(labels, 1):
        ujy = 10 ** (0.4 * (AB_ZERO_POINT_UJY - pl.col(f"irac_{channel}_seen")))
        columns |= {
            flux.format(label): ujy,
            error.format(label): ujy * pl.col(f"irac_{channel}_err") / 1.0857,
        }
    return _observed(field, rng).select("ra", "dec", cntr=_numbers(1), **columns)


def _observed(field: Field, rng: np.random.Generator) -> pl.DataFrame:
    errors = rng.normal(0, _ASTROMETRIC_ERROR_DEG, (2, field.objects.height))
    return field.objects.with_columns(pl.col("ra") + errors[0], pl.col("dec") + errors[1])


def _numbers(first: int) -> pl.Expr:
    return pl.int_range(first, first + pl.len().cast(pl.Int64))
