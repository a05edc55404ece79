"""A stored spectrum as specutils holds one."""

from typing import Any

from agndb.ingest.spectra.scales import STORED_FLUX_UNIT
from agndb.warehouse import Warehouse

_CARDS = """
    select
        ra as "RA", dec as "DEC", z as "REDSHIFT", z_warning as "ZWARNING", mw_ebv as "MW_EBV",
        pipeline_class as "CLASS", true as "VACUUM", flux_calibration, is_flux_calibrated,
        299792.458 / 2.35482 / instrument_sigma_km_s as "SPEC_RES"
    from spectrum_inputs where spectrum_id = ?
"""


def as_specutils(warehouse: Warehouse, spectrum_id: str, pixels: Any) -> Any:
    """`pixels` has the spectrum's rows of `spectrum_pixels`."""
    import specutils
    from astropy import nddata, units

    with warehouse.reading() as connection:
        [cards] = connection.sql(_CARDS, params=[spectrum_id]).pl().to_dicts()
    is_absolute, is_calibrated = cards.pop("flux_calibration") != "relative", cards.pop("is_flux_calibrated")
    cards["FLUXCAL"] = "ABSOLUTE" if is_absolute else "RELATIVE" if is_calibrated else "UNCALIBRATED"
    unit = units.Unit(STORED_FLUX_UNIT if is_absolute else "")
    wavelength_aa, flux, ivar = (column.to_numpy().astype(float) for column in pixels)
    return specutils.Spectrum(
        flux=flux * unit,
        spectral_axis=wavelength_aa * units.Angstrom,
        uncertainty=nddata.InverseVariance(ivar),
        mask=ivar == 0,
        redshift=cards["REDSHIFT"],
        meta={"name": spectrum_id, "header": {key: each for key, each in cards.items() if each is not None}},
    )
