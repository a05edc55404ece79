"""Simulate the tutorials' catalogue and spectra, and write them to catalog/demo/data.

python tools/make_example.py

The tutorials quote results for these files, so read them again after a change, and run tools/make_figures.py.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from agndb.fitting.cosmology import CM_PER_MPC, SPEED_OF_LIGHT_KM_S
from agndb.fitting.filters import Filter
from agndb.fitting.sed.config import choose_settings
from agndb.fitting.sed.continuum import disc_continuum
from agndb.fitting.sed.panchromatic.fitter import PanchromaticFitter
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.sed.panchromatic.simulate import observe
from agndb.fitting.sed.records import Source
from agndb.fitting.spectra.basis import WINDOW_AA
from agndb.fitting.spectra.quantities.windows import IRON_FILE
from agndb.fitting.spectra.robust.galaxies import model_galaxies
from agndb.ingest.bands import load_band

FOLDER = Path(__file__).parents[1] / "catalog/demo/data"
SETTINGS, _ = choose_settings("panchromatic", None, None, None, {})
FWHM_PER_SIGMA = 2.355

DEPTHS_UJY = {
    **{"galex_nuv": 0.1, "sdss_u": 0.05, "hsc_g": 0.02, "hsc_r": 0.03, "hsc_i": 0.04, "hsc_z": 0.08},
    **{"vista_j": 0.15, "vista_h": 0.2, "vista_ks": 0.3, "irac_1": 0.4, "irac_2": 0.4, "irac_3": 2.0},
    **{"irac_4": 2.0, "mips_24": 15.0, "herschel_spire_250": 1500.0},
}
CALIBRATION_ERROR = 0.02
KINDS = {
    "type1": {"log_accretion": (34.0, 34.9), "ebv": (0.0, 0.1)},
    "type2": {"log_accretion": (34.5, 35.2), "ebv": (3.0, 8.0)},
    "inactive": {"log_accretion": (29.0, 29.0)},
    "reddened": {"log_accretion": (34.3, 35.2), "ebv": (0.2, 0.6)},
    "outshone": {"log_accretion": (36.8, 37.2), "ebv": (0.0, 0.05), "log_mass": (9.6, 10.0)},
}
"""The ranges of the parameters that make each kind of source. The others come from the model's prior."""
MIXTURE = (
    "type1",
    "type2",
    "inactive",
    "outshone",
    "reddened",
    "type1",
    "type1",
    "type2",
    "inactive",
    "type1",
)


def simulate_catalogue(size, rng):
    """The photometry in µJy, and the truth."""
    filters = {
        name: Filter(name, (b := load_band(name)).wavelength_aa, b.transmission) for name in DEPTHS_UJY
    }
    fitter = PanchromaticFitter(PanchromaticModel.load(SETTINGS), filters, SETTINGS)
    depths, rows, truths = np.array(list(DEPTHS_UJY.values())), [], []
    for number in range(size):
        name, kind, z = f"S{number + 1:02d}", MIXTURE[number % len(MIXTURE)], round(rng.uniform(0.3, 1.6), 3)
        fixed = {key: rng.uniform(*ends) for key, ends in ({"log_mass": (10.1, 11.3)} | KINDS[kind]).items()}
        blank = Source(name, z, list(DEPTHS_UJY), 0 * depths, depths, np.zeros(len(depths), bool))
        source, truth = observe(fitter, blank, rng, noise=0, **fixed)
        errors = np.hypot(depths, CALIBRATION_ERROR * source.flux_ujy)
        rows.append({"id": name, "z": z})
        for band, flux, error in zip(DEPTHS_UJY, rng.normal(source.flux_ujy, errors), errors, strict=True):
            rows[-1] |= {band: float(f"{flux:.4g}"), f"{band}_err": float(f"{error:.2g}")}
        known = {key: round(truth[key], 2) for key in ("log_mass", "log_sfr", "log_l3000", "ebv")}
        truths.append({"id": name, "kind": kind, **{f"true_{key}": value for key, value in known.items()}})
    return pl.DataFrame(rows), pl.DataFrame(truths)


class Planted(NamedTuple):
    z: float
    log_l_host: float
    """λL_λ at rest 4185 Å."""
    age_class: int
    gas: str
    log_l5100: float | None = None
    fwhm_km_s: float | None = None


SPECTRA = {
    "seyfert1_a": Planted(0.112, 43.55, 2, "seyfert", 43.45, 3800),
    "seyfert1_b": Planted(0.085, 43.3, 3, "seyfert", 42.9, 4800),
    "seyfert1_c": Planted(0.21, 43.85, 2, "seyfert", 43.9, 3000),
    "seyfert1_d": Planted(0.064, 42.95, 1, "seyfert", 42.8, 1900),
    "quasar_a": Planted(0.305, 44.3, 3, "seyfert", 44.5, 5200),
    "quasar_b": Planted(0.55, 43.9, 2, "seyfert", 45.4, 4200),
    "seyfert2": Planted(0.095, 43.5, 2, "seyfert"),
    "starburst": Planted(0.072, 43.2, 0, "young_stars"),
    "passive": Planted(0.124, 43.9, 3, "none"),
}
OBSERVED_AA, RESOLUTION, SIGNAL_TO_NOISE = 10 ** np.arange(3.59, 3.955, 1.25e-4), 2000, 25
NARROW_AA = (3727.1, 3729.9, 4862.7, 4960.3, 5008.2, 6302.0, 6549.9, 6564.6, 6585.3, 6718.3, 6732.7)
GAS = {
    "seyfert": (1.1, 1.3, 1, 3.0, 9.0, 0.35, 1.1, 3.4, 3.3, 0.9, 0.8),
    "young_stars": (1.0, 1.3, 1, 0.2, 0.6, 0.1, 0.4, 3.6, 1.2, 0.6, 0.45),
    "none": (0,) * len(NARROW_AA),
}
"""Those lines over narrow Hβ."""
BROAD = {2799.9: 1.3, 4102.9: 0.15, 4341.7: 0.35, 4862.7: 1.0, 6564.6: 3.2}
BALMER_CONTINUUM = 0.15


def starlight(age_class):
    """The likeliest model galaxy of a class that has no [O III] and no [N II], and so no gas."""
    models = model_galaxies()
    mean, covariance = models.means[age_class], models.covariances[age_class]
    centres = models.rest_aa.searchsorted([5008.2, 6585.3])
    heights = (models.modes[:, centres] - models.modes[:, centres + 20]).T
    gain = covariance @ heights.T @ np.linalg.inv(heights @ covariance @ heights.T)
    return (mean - gain @ heights @ mean) @ models.modes


def simulate_spectrum(planted, rng):
    """Rows of wavelength, f_λ in 1e-17 erg/s/cm²/Å and its error; and the true host fraction."""
    models, z = model_galaxies(), planted.z
    rest_aa = models.rest_aa
    area_cm2 = 4 * np.pi * (float(SETTINGS.cosmology.luminosity_distance_mpc(z)) * CM_PER_MPC) ** 2
    to_flux = 1e17 / area_cm2 / (1 + z)

    def lines(centres_aa, areas, sigma_km_s):
        widths_aa = np.array([*centres_aa]) * sigma_km_s / SPEED_OF_LIGHT_KM_S
        profiles = np.exp(-0.5 * ((rest_aa[:, None] - [*centres_aa]) / widths_aa) ** 2)
        return profiles @ ([*areas] / widths_aa) / np.sqrt(2 * np.pi)

    level = 10**planted.log_l_host / np.mean(WINDOW_AA) * to_flux
    host, agn = level * starlight(planted.age_class), np.zeros(len(rest_aa))
    narrow_hbeta = 4 * level
    if planted.log_l5100:
        at_5100, sigma_km_s = 10**planted.log_l5100 / 5100 * to_flux, planted.fwhm_km_s / FWHM_PER_SIGMA
        iron_aa, iron = np.loadtxt(IRON_FILE, delimiter=",", skiprows=1).T
        broad = sum(lines(BROAD, BROAD.values(), part * sigma_km_s) for part in (0.85, 1.8)) / 2
        disc = disc_continuum(rest_aa) / rest_aa**2
        disc *= 1 + BALMER_CONTINUUM / (1 + np.exp((rest_aa - 3750) / 90))
        agn = at_5100 * (
            disc / np.interp(5100, rest_aa, disc) + 85 * broad + 35 * lines(iron_aa, iron, sigma_km_s)
        )
        narrow_hbeta = 3.5 * at_5100
    gas = narrow_hbeta * lines(NARROW_AA, GAS[planted.gas], 170 if planted.gas == "seyfert" else 95)

    flux = np.interp(OBSERVED_AA / (1 + z), rest_aa, host + agn + gas)
    errors = np.sqrt(np.median(flux) * (flux + np.median(flux)) / 2) / SIGNAL_TO_NOISE
    rows = np.column_stack([OBSERVED_AA, rng.normal(flux, errors), errors])
    in_window = slice(*rest_aa.searchsorted(WINDOW_AA))
    return rows, host[in_window].sum() / (host + agn)[in_window].sum()


def main():
    rng = np.random.default_rng(1)
    FOLDER.mkdir(exist_ok=True)
    catalogue, truth = simulate_catalogue(20, rng)
    catalogue.write_csv(FOLDER / "photometry.csv")
    truth.write_csv(FOLDER / "photometry_truth.csv")
    truths = []
    for name, planted in SPECTRA.items():
        rows, host_fraction = simulate_spectrum(planted, rng)
        header = f"# Simulated by agndb.\n# z = {planted.z}\nwavelength,flux,error"
        np.savetxt(FOLDER / f"spectrum_{name}.csv", rows, "%.2f", ",", header=header, comments="")
        truths.append((name, round(host_fraction, 3), planted.log_l5100))
    columns = ["spectrum_id", "true_host_fraction", "true_log_l5100"]
    pl.DataFrame(truths, columns, orient="row").write_csv(FOLDER / "spectra_truth.csv")


if __name__ == "__main__":
    main()
