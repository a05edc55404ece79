"""One Bagpipes fit, with a model comparable to agndb's default, for `sed_speed.py`.

It has a continuity history in seven bins, free metallicity and attenuation slope, dust emission, and an AGN.
That AGN is a broken power law with Hα and Hβ and no torus, so it has 17 parameters to our 30 or more.
Run it in an empty folder: bagpipes_fit.py WAREHOUSE SOURCE_ID MOST_CPU_SECONDS.
The last line is the CPU seconds; a fit that reaches the limit is stopped there.
"""

import os
import signal
import sys
import time

import bagpipes
import numpy as np

import agndb

ERROR_FLOOR = 0.05


def main(path: str, source_id: str, most_cpu_seconds: str) -> None:
    rows = agndb.open(path).sql(
        "select band, wavelength_aa, transmission, flux_ujy, flux_err_ujy, z from photometry "
        "join bands using (catalog, band) join sources using (catalog, source_id) "
        "where source_id = ? and flux_err_ujy > 0",
        [source_id],
    )
    for band, wavelength_aa, transmission, *_ in rows.rows():
        np.savetxt(band, np.column_stack([wavelength_aa, transmission]))
    flux_ujy = rows["flux_ujy"].to_numpy()
    photometry = np.column_stack([flux_ujy, np.maximum(rows["flux_err_ujy"], ERROR_FLOOR * flux_ujy)])
    z = rows["z"][0]
    edges_myr = [
        0,
        10,
        *np.geomspace(100, 950 * np.interp(z, bagpipes.utils.z_array, bagpipes.utils.age_at_z), 6),
    ]
    history = {
        "massformed": (6.0, 13.0),
        "metallicity": (0.1, 2.5),
        "metallicity_prior": "log_10",
        "bin_edges": edges_myr,
    }
    for step in range(1, len(edges_myr) - 1):
        history |= {f"dsfr{step}": (-10.0, 10.0), f"dsfr{step}_prior": "student_t"}
    model = {
        "redshift": z,
        "continuity": history,
        "nebular": {"logU": -2.5},
        "dust": {
            **{"type": "Salim", "Av": (0.0, 4.0), "delta": (-0.6, 0.2), "B": 1.0, "eta": 2.0},
            **{"qpah": (0.5, 4.5), "umin": (0.4, 25.0), "gamma": (1e-3, 0.5), "gamma_prior": "log_10"},
        },
        "agn": {
            **{"alphalam": (-2.5, 0.5), "betalam": (-2.5, 1.5), "sigma": 2000.0},
            **{
                "f5100A": (1e-22, 1e-12),
                "f5100A_prior": "log_10",
                "hanorm": (1e-20, 1e-10),
                "hanorm_prior": "log_10",
            },
        },
    }

    def finish(*_: object) -> None:
        print(f"\n{time.process_time() - started}", flush=True)
        os._exit(0)

    started = time.process_time()
    signal.signal(signal.SIGPROF, finish)
    signal.setitimer(signal.ITIMER_PROF, float(most_cpu_seconds) + 1)
    galaxy = bagpipes.galaxy(
        source_id, lambda _: photometry, spectrum_exists=False, filt_list=list(rows["band"])
    )
    bagpipes.fit(galaxy, model).fit(sampler="nautilus")
    finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
