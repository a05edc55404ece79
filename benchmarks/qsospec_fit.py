"""qsospec's fit of the SDSS files named. `quantities.py` and `quantities_accuracy.py` run it.

    python qsospec_fit.py mgii,hbeta_oiii,halpha_nii_sii FILE...

It fits the continuum, Fe II and the given line complexes, without a host. For each file it prints a line
of JSON with its CPU seconds and its measurements.
"""

import json
import sys
import time

import qsospec
from astropy.io import fits


def fit(path, complexes):
    pixels, z = fits.getdata(path, 1), float(fits.getdata(path, 2)["Z"][0])
    good = pixels[pixels["ivar"] > 0]
    rest_aa, flux, ivar = 10 ** good["loglam"].astype(float) / (1 + z), good["flux"], good["ivar"]
    spectrum = qsospec.Spectrum.from_arrays(
        rest_aa, flux.astype(float), ivar=ivar.astype(float), z=z, wave_frame="rest", flux_unit="relative"
    )
    started = time.process_time()
    found = qsospec.fit_global_lines(spectrum, complexes=complexes)
    row = {"path": path, "cpu_s": time.process_time() - started}
    for each in found.line_complexes.values():
        row |= {name: float(value) for name, value in each.metrics.items() if each.success}
    return row


if __name__ == "__main__":
    complexes, paths = sys.argv[1].split(","), sys.argv[2:]
    fit(paths[0], complexes)  # Loads its templates.
    for path in paths:
        print(json.dumps(fit(path, complexes)), flush=True)
