"""Galactic extinction, for spectra and photometry alike: E(B−V) at a position, and the curve."""

import functools
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agndb.errors import AgndbError
from agndb.ingest.spectra.fits_units import read_units

Floats = NDArray[np.float64]

R_V = 3.1
SFD_RECALIBRATION = 0.86  # Schlafly & Finkbeiner 2011

_COARSE_MAP = Path(__file__).parent / "data" / "dust_ebv_SFD_healpix_lowres.fits"
_ICRS_TO_GALACTIC = np.array(
    [
        [-0.0548755604, -0.8734370902, -0.4838350155],
        [+0.4941094279, -0.4448296300, +0.7469822445],
        [-0.8676661490, -0.1980763734, +0.4559837762],
    ]
)

# Fitzpatrick 1999: the anchors of the optical and infrared spline, and A(λ)/E(B−V) at each for R_V = 3.1.
_ANCHORS_AA = np.array([np.inf, 26500, 12200, 6000, 5470, 4670, 4110])
_ANCHOR_VALUES = np.array([0, 0.265, 0.829, 2.68764, 3.05496, 3.80596, 4.3147487])
_ULTRAVIOLET_ANCHORS_AA = np.array([2700.0, 2600.0])
_LYMAN_LIMIT_AA = 912.0


def galactic_ebv(
    ra_deg: ArrayLike,
    dec_deg: ArrayLike,
    *,
    user_ebv: ArrayLike | None = None,
    survey_sfd_ebv: ArrayLike | None = None,
) -> tuple[Floats, NDArray[np.str_]]:
    """E(B−V) at each ICRS position, and where it came from. NaN means absent, in and out.

    The origin is the first of these that has a value: `user`, taken as given; then 0.86 times Schlegel et
    al. 1998 from `sfd_full` (the map of dustmaps), `survey` or `sfd_coarse`; otherwise `unknown`.
    """
    given = (np.nan if values is None else values for values in (ra_deg, dec_deg, user_ebv, survey_sfd_ebv))
    ra, dec, user, survey = np.broadcast_arrays(*(np.atleast_1d(np.asarray(each, float)) for each in given))
    ebv = np.full(ra.shape, np.nan)
    origin = np.full(ra.shape, "unknown", dtype="U10")
    on_sky = np.isfinite(ra) & (np.abs(dec) <= 90)
    sources = (
        ("user", np.isfinite(user), lambda rows: user[rows]),
        ("sfd_full", on_sky, lambda rows: SFD_RECALIBRATION * _full_map_ebv(ra[rows], dec[rows])),
        ("survey", np.isfinite(survey) & (survey >= 0), lambda rows: SFD_RECALIBRATION * survey[rows]),
        ("sfd_coarse", on_sky, lambda rows: SFD_RECALIBRATION * _coarse_map_ebv(ra[rows], dec[rows])),
    )
    for label, available, look_up in sources:
        if (rows := available & np.isnan(ebv)).any():
            ebv[rows] = look_up(rows)
            origin[rows & np.isfinite(ebv)] = label
    return ebv, origin


def extinction_mag(wavelength_aa: ArrayLike, ebv: ArrayLike) -> Floats:
    """A(λ) of Fitzpatrick 1999 for R_V = 3.1. It is held constant below 912 Å, and tends to 0 with 1/λ."""
    inverse_um = 1e4 / np.maximum(np.asarray(wavelength_aa, float), _LYMAN_LIMIT_AA)
    ultraviolet_knots = 1e4 / _ULTRAVIOLET_ANCHORS_AA
    knots = np.concatenate([1e4 / _ANCHORS_AA, ultraviolet_knots])
    values = np.concatenate([_ANCHOR_VALUES, _ultraviolet_curve(ultraviolet_knots)])
    optical = _natural_spline(knots, values, inverse_um)
    curve = np.where(inverse_um < ultraviolet_knots[0], optical, _ultraviolet_curve(inverse_um))
    return curve * np.asarray(ebv, float)


def band_extinction_per_ebv(wavelength_aa: ArrayLike, transmission: ArrayLike) -> float:
    """A/E(B−V) through a photon-counting filter, for a source flat in f_ν behind little dust."""
    curve_aa = np.asarray(wavelength_aa, float)
    grid_aa = np.geomspace(curve_aa[0], curve_aa[-1], 2000)
    weights = np.interp(grid_aa, curve_aa, np.asarray(transmission, float))
    return float(np.average(extinction_mag(grid_aa, 1.0), weights=weights))


# The curve is written out, and tested against dust-extinction, because importing that takes longer than
# decomposing a thousand spectra, and because it refuses wavelengths beyond 3.3 µm.
def _ultraviolet_curve(inverse_um: Floats) -> Floats:
    """A(λ)/E(B−V) in the form of Fitzpatrick & Massa 1990: a line, the 2175 Å bump and the far-UV rise."""
    slope = -0.824 + 4.717 / R_V
    intercept = 2.030 - 3.007 * slope
    bump = inverse_um**2 / ((inverse_um**2 - 4.596**2) ** 2 + (0.99 * inverse_um) ** 2)
    excess = np.maximum(inverse_um - 5.9, 0)
    rise = 0.5392 * excess**2 + 0.05644 * excess**2 * excess
    return R_V + intercept + slope * inverse_um + 3.23 * bump + 0.41 * rise


def _natural_spline(knots: Floats, values: Floats, x: Floats) -> Floats:
    """The natural cubic spline: a line plus a sum of |x − knot|³ whose weights leave it straight outside."""
    line = np.vander(knots, 2)
    system = np.block([[np.abs(knots[:, None] - knots) ** 3, line], [line.T, np.zeros((2, 2))]])
    *weights, slope, intercept = np.linalg.solve(system, np.append(values, [0, 0]))
    distances = (np.abs(x - knot) for knot in knots)
    cubes = (weight * each * each * each for weight, each in zip(weights, distances, strict=True))
    return sum(cubes, slope * x + intercept)


def _full_map_ebv(ra_deg: Floats, dec_deg: Floats) -> Floats:
    if (query := _full_map()) is None:
        return np.full(ra_deg.shape, np.nan)
    from astropy.coordinates import SkyCoord

    return np.asarray(query(SkyCoord(ra_deg, dec_deg, unit="deg")), float)


@functools.cache
def _full_map() -> Any:
    """The query of dustmaps, or None unless it is installed and has fetched the SFD map."""
    if find_spec("dustmaps") is None:
        return None
    from dustmaps.std_paths import data_dir

    folder = Path(data_dir(), "sfd")
    if not any(folder.glob("SFD_dust_4096_?gp.fits")):
        return None
    from dustmaps.sfd import SFDQuery

    try:
        return SFDQuery()
    except (OSError, TypeError, ValueError) as error:
        raise AgndbError(
            f"Cannot read the SFD map in {folder}: {error}. Run dustmaps.sfd.fetch()."
        ) from error


def _coarse_map_ebv(ra_deg: Floats, dec_deg: Floats) -> Floats:
    """Interpolate along the two nearest rings of the HEALPix map, and then between them."""
    ra, dec = np.radians(ra_deg), np.radians(dec_deg)
    x, y, z = _ICRS_TO_GALACTIC @ [np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]
    turns = np.arctan2(y, x) / (2 * np.pi)
    values, colatitudes, counts, offsets = _coarse_map()
    starts = np.cumsum(counts) - counts

    def along(ring: NDArray[np.intp]) -> Floats:
        left, fraction = np.divmod(turns * counts[ring] - offsets[ring], 1)
        west, east = (values[starts[ring] + (left.astype(int) + step) % counts[ring]] for step in (0, 1))
        return west + fraction * (east - west)

    position = np.interp(np.arccos(np.clip(z, -1, 1)), colatitudes, np.arange(len(counts)))
    north = np.minimum(position.astype(np.intp), len(counts) - 2)
    return (north + 1 - position) * along(north) + (position - north) * along(north + 1)


@functools.cache
def _coarse_map() -> tuple[Floats, Floats, NDArray[np.intp], Floats]:
    """The map in ring order, and each ring's colatitude, pixel count and offset (Górski et al. 2005)."""
    values = read_units(_COARSE_MAP)[1].column("I").astype(float)
    nside = round((len(values) / 12) ** 0.5)
    ring = np.arange(1, 4 * nside)
    from_pole = np.minimum(ring, 4 * nside - ring)
    is_polar = from_pole < nside
    height = np.where(is_polar, 1 - from_pole**2 / (3 * nside**2), (2 * nside - from_pole) * 2 / (3 * nside))
    offsets = np.where(is_polar | ((ring - nside) % 2 == 0), 0.5, 0.0)
    return values, np.arccos(np.sign(2 * nside - ring) * height), 4 * np.minimum(from_pole, nside), offsets
