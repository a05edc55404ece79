"""What the figure of an SED shows."""

from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Bools, Floats
from agndb.fitting.constants import AA_PER_UM
from agndb.fitting.sed.records import BAD_VALUE, HOST_BALANCE, NO_INFORMATION
from agndb.results.sed import StoredFit

UNDRAWN = (BAD_VALUE, HOST_BALANCE, NO_INFORMATION)


@dataclass(frozen=True, eq=False)
class SedView:
    """Wavelengths are observed, in µm, and fluxes are in µJy."""

    wavelength_range: tuple[float, float]
    flux_range: tuple[float, float]
    curve_um: Floats
    components: dict[str, Floats]
    interval: Floats
    band_um: Floats
    flux: Floats
    """Of each band. For one that is drawn as a limit, the limit."""
    sigma: Floats
    model: Floats
    residual: Floats
    """In sigmas; NaN for an upper limit, or a band that was left out."""
    is_limit: Bools
    """An upper limit; or a flux under one sigma, which a logarithmic axis shows as a two-sigma limit."""
    is_left_out: Bools


def sed_view(fit: StoredFit) -> SedView:
    bands = [
        band for band in fit.bands if band["usage"] not in UNDRAWN and not band["band"].startswith("xray_")
    ]
    band_aa, flux, sigma, model, residual = (
        np.array([band[name] for band in bands], float)
        for name in ("wavelength_aa", "flux_ujy", "sigma_ujy", "model_ujy", "residual")
    )
    is_limit = np.array([band["usage"] == "upper_limit" for band in bands])
    residual[is_limit] = np.nan
    is_faint = flux < np.where(is_limit, 1e-3, 1) * sigma
    flux = np.where(is_faint, np.maximum(flux, 0) + 2 * sigma, flux)

    is_used = np.isfinite(model)
    bluest_aa, reddest_aa = 0.75 * band_aa.min(), 1.3 * band_aa.max()
    curves = fit.curves()
    seen = (curves.observed_aa > 0.98 * bluest_aa) & (curves.observed_aa < 1.02 * reddest_aa)
    return SedView(
        wavelength_range=(bluest_aa / AA_PER_UM, reddest_aa / AA_PER_UM),
        flux_range=(flux.min() / 12, 3 * flux.max()),
        curve_um=curves.observed_aa[seen] / AA_PER_UM,
        components={name: part[seen] for name, part in curves.components_ujy.items()},
        interval=curves.interval_ujy[:, seen],
        band_um=band_aa / AA_PER_UM,
        flux=flux,
        sigma=sigma,
        model=model,
        residual=residual,
        is_limit=is_limit | is_faint,
        is_left_out=~is_used,
    )
