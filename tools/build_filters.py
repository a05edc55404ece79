"""Derive the filter curves that astro-sedpy lacks, and write ingest/data/filters.npz.

python tools/build_filters.py FOLDER

FOLDER has lightningpy's AKARI, ALMA, SCUBA-2 and WFCAM curves, and IRAS's tabulated responses. Euclid's come
from speclite, which must be installed. NOTICE has the credits.
"""

import sys
from importlib.resources import files
from pathlib import Path

import numpy as np

from agndb.ingest.curves import read_curve

OUTPUT = Path(__file__).parents[1] / "ingest" / "data" / "filters.npz"
N_POINTS = 160
NEGLIGIBLE_SHARE = 2e-4


def sources(folder: Path) -> dict[str, tuple[Path, bool]]:
    """Each band's file, and whether its response is per energy though the file does not say so."""
    irc = ("N2", "N3", "N4", "S7", "S9W", "S11", "L15", "L18W", "L24")
    per_energy = {
        **{f"akari_{band}": f"IRC_{band}" for band in irc},
        **{f"akari_{band}": f"FIS_{band}" for band in ("N60", "WIDE-S", "WIDE-L", "N160")},
        **{f"scuba2_{microns}": f"SCUBA2_{microns}" for microns in (450, 850)},
        **{f"alma_band{number}": f"ALMA_band{number}" for number in range(3, 11)},
    }
    speclite = Path(str(files("speclite"))) / "data" / "filters"
    others = {
        **{f"ukirt_wfcam_{band}": folder / f"WFCAM_{band}.txt" for band in ("Z", "Y", "H2", "BrGamma")},
        **{f"iras_{microns}": folder / f"IRAS{n}.dat" for n, microns in enumerate((12, 25, 60, 100), 1)},
        **{f"euclid_{band}": speclite / f"Euclid-{band}.ecsv" for band in ("VIS", "Y", "J", "H")},
    }
    return {name: (folder / f"{stem}.txt", True) for name, stem in per_energy.items()} | {
        name: (path, False) for name, path in others.items()
    }


def resampled(wavelength_aa: np.ndarray, response: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean response in even steps of log wavelength, without the far wings, with a peak of one."""
    fine = np.geomspace(wavelength_aa[0], wavelength_aa[-1], 100_000)
    total = np.cumsum(np.interp(fine, wavelength_aa, response))
    low, high = fine[np.searchsorted(total / total[-1], [NEGLIGIBLE_SHARE, 1 - NEGLIGIBLE_SHARE])]
    edges = np.geomspace(low, high, N_POINTS + 1)
    means = np.diff(np.interp(edges, fine, total))
    centres = np.sqrt(edges[1:] * edges[:-1])
    return np.concatenate([[low], centres, [high]]), np.pad(means / means.max(), 1).round(4)


def main() -> None:
    curves = {}
    for name, (path, is_per_energy) in sources(Path(sys.argv[1])).items():
        wavelength_aa, response = read_curve(path)
        per_photon = response / wavelength_aa if is_per_energy else response
        curves[name.lower().replace("-", "_")] = resampled(wavelength_aa, per_photon)
    np.savez_compressed(OUTPUT, names=list(curves), curves=np.array(list(curves.values()), np.float32))


if __name__ == "__main__":
    main()
