"""The host's 4000 Å break, in the narrow bands of Balogh et al. 1999."""

import math
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.quantities.rest_frame import (
    NARROW_LINES_AA,
    DecomposedSpectrum,
    place_km_s,
)

BANDS_AA = (3850.0, 3950.0), (4000.0, 4100.0)
MIN_SIGMAS = 3.0
PHYSICAL_RANGE = 0.8, 2.6
"""From the youngest starbursts to old, metal-rich and dusty stars."""
_GAS_KM_S = place_km_s([each for each in NARROW_LINES_AA if 3800 < each < 4150])
_MIN_STELLAR_SHARE = 0.2


@dataclass(frozen=True)
class Break:
    """Columns of `measured_hosts`."""

    dn4000_status: str
    dn4000: float = math.nan
    dn4000_err: float = math.nan


def dn4000(spectrum: DecomposedSpectrum, starlight: Floats, gas_km_s: float, *, has_agn: bool) -> Break:
    """The ratio of mean f_ν in the pixels less the AGN. Its error includes that of the AGN's level.

    Bad pixels, and those within `gas_km_s` of an emission line, are filled in with the starlight's shape.
    """
    bands = []
    for band_aa in BANDS_AA:
        if (status := spectrum.coverage(*band_aa)) not in ("ok", "low_resolution"):
            return Break(status)
        inside = spectrum.between(*band_aa)
        per_hertz, agn = spectrum.rest_aa[inside] ** 2, spectrum.agn[inside] if has_agn else 0.0
        host, stars = (spectrum.flux[inside] - agn) * per_hertz, starlight[inside] * per_hertz
        is_gas = (np.abs(spectrum.place_km_s[inside, None] - _GAS_KM_S) < gas_km_s).any(1)
        is_used = np.isfinite(host) & ~is_gas
        if (n_used := np.count_nonzero(is_used)) <= _MIN_STELLAR_SHARE * len(host):
            return Break("bad_pixels")
        if not (seen := stars[is_used].sum()) > 0:
            return Break("not_detected")
        to_mean = stars.sum() / seen / len(host)
        noise = (spectrum.error[inside] * per_hertz)[is_used]
        bands.append(
            (
                host[is_used].sum() * to_mean,
                math.sqrt(noise @ noise) * to_mean,
                (agn * per_hertz)[is_used].sum() / n_used,
            )
        )
    (blue, blue_err, blue_agn), (red, red_err, red_agn) = bands
    if blue < MIN_SIGMAS * blue_err or red < MIN_SIGMAS * red_err:
        return Break("not_detected")
    agn_share = 1 - spectrum.host_fraction
    level_err = spectrum.host_fraction_err / agn_share if has_agn and agn_share > 0 else 0.0
    relative_error = math.hypot(blue_err / blue, red_err / red, (red_agn / red - blue_agn / blue) * level_err)
    if relative_error > 1 / MIN_SIGMAS:
        return Break("not_detected")
    if not PHYSICAL_RANGE[0] < red / blue < PHYSICAL_RANGE[1]:
        return Break("unphysical")
    return Break("ok", red / blue, red / blue * relative_error)
