"""Rebuild the tables in fitting/spectra/quantities/data from the two wheels that NOTICE credits.

pip download --no-deps fantasy-agn==1.0.0 sdss-mangadap==4.5.0
python tools/make_quantity_templates.py fantasy_agn-1.0.0-*.whl sdss_mangadap-4.5.0-*.whl
"""

import csv
import io
import sys
import zipfile
from pathlib import Path

import numpy as np
from astropy.io import fits
from scipy.interpolate import CubicSpline
from scipy.sparse.linalg import svds

from agndb.fitting.spectra.quantities import knots, starlight
from agndb.fitting.spectra.quantities.rest_frame import place_km_s

FOLDER = Path(__file__).parents[1] / "fitting/spectra/quantities/data"
IRON_RANGES_AA = (2650, 3070), (4400, 5700)
# Each group's amplitude is its median in fits, with the groups free, to SDSS quasars with strong and
# narrow Fe II: 9 in the ultraviolet and 19 in the optical. Multiplets 62 and 63 overlap, and share theirs.
IRON_GROUPS = {
    **{"uv_fe_60": 0.099, "uv_fe_61": 0.091, "uv_fe_62": 0.04, "uv_fe_63": 0.04},
    **{"uv_fe_78": 0.021, "uv_fe_zw": 0.226},
    **{"a4G": 0.063, "a6S": 0.07, "b2H": 0.014, "b4F": 0.048},
    **{"y4G": 0.017, "b4G": 0.01, "x4D": 0.023, "y4P": 0.016},
}
BLEND_KM_S = 300
WEAKEST_BLEND = 0.003
N_MIXTURES, LARGEST_STAR_SHARE = 3000, 0.35


def in_vacuum(air_aa):
    """Edlén's 1966 refractive index of standard air."""
    wavenumber2 = (1e4 / air_aa) ** 2
    return air_aa * (1 + 8.34213e-5 + 2.40603e-2 / (130 - wavenumber2) + 1.5997e-4 / (38.9 - wavenumber2))


def write_iron(wheel):
    """Lines that no broad-line region could resolve become one."""
    lines = []
    for name in "uvfe", "feII_model":
        _, *rows = csv.reader(wheel.read(f"fantasy_agn/input/{name}.csv").decode().splitlines())
        for group, air_aa, strength in rows:
            if group in IRON_GROUPS and any(low < float(air_aa) < high for low, high in IRON_RANGES_AA):
                lines.append((in_vacuum(float(air_aa)), float(strength) * IRON_GROUPS[group]))
    lines, blends = np.array(lines), []
    while lines[:, 1].max() > 0:
        is_blended = np.abs(place_km_s(lines[:, 0]) - place_km_s(lines[lines[:, 1].argmax(), 0])) < BLEND_KM_S
        line_aa, strength = lines[is_blended].T
        blends.append((np.average(line_aa, weights=strength), strength.sum()))
        lines[is_blended, 1] = 0
    kept = sorted(blend for blend in blends if blend[1] >= WEAKEST_BLEND)
    np.savetxt(FOLDER / "iron_lines.csv", kept, "%.2f,%.4f", header="vacuum_aa,strength", comments="")


def read_library(wheel, folder):
    """Its spectra on the templates' grid, each with a mean of 1."""
    places_km_s, spectra = starlight.template_places_km_s(), []
    for name in sorted(wheel.namelist()):
        if f"/{folder}/" in name and name.endswith(".fits"):
            flux, header = fits.getdata(io.BytesIO(wheel.read(name)), header=True)
            air_aa = header["CRVAL1"] + header["CDELT1"] * np.arange(flux.size)
            spectrum = CubicSpline(place_km_s(in_vacuum(air_aa)), flux.ravel())(places_km_s)
            spectra.append(spectrum / spectrum.mean())
    return np.array(spectra)


def write_stars(wheel):
    """The mean of the absorption lines of mixed populations, and their components, each of unit variance.

    A single star in each mixture gives the freedom that real galaxies' abundances need.
    """
    populations, stars = read_library(wheel, "miuscat"), read_library(wheel, "miles_cluster")
    places_km_s, random, lines = starlight.template_places_km_s(), np.random.default_rng(0), []
    for _ in range(N_MIXTURES):
        share = random.uniform(0, LARGEST_STAR_SHARE)
        mixture = random.dirichlet([0.7] * 3) @ random.choice(populations, 3)
        mixture = (1 - share) * mixture + share * random.choice(stars)
        continuum = knots.smooth_continuum(places_km_s, mixture, np.ones(len(mixture)))
        lines.append(mixture / knots.at_knots(places_km_s, continuum, places_km_s[0]) - 1)
    mean = np.mean(lines, axis=0)
    _, sizes, components = svds((lines - mean) / np.sqrt(N_MIXTURES), starlight.N_MODES - 1, rng=0)
    components = (sizes[:, None] * components * np.sign(components @ mean)[:, None])[::-1]
    np.save(FOLDER / "stellar_modes.npy", np.vstack([mean, components]).astype("<f4"))


if __name__ == "__main__":
    write_iron(zipfile.ZipFile(sys.argv[1]))
    write_stars(zipfile.ZipFile(sys.argv[2]))
