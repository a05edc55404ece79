"""Spectra with known contents, files that hold them, and the paper's fit written the slow, obvious way."""

import functools
from dataclasses import dataclass

import numpy as np
from astropy import units
from astropy.io import fits
from astropy.table import Table
from dust_extinction.parameter_averages import F99

from agndb.fitting.templates.sets import folder_of

from support.shared import shared_path

LOGLAM = 3.58 + 1e-4 * np.arange(3850)
WAVELENGTH_AA = 10**LOGLAM
HOST = np.array([1, -0.15, 0.05, 0.02, -0.01])
AGN = np.array([1, 0.08, -0.04, 0.02, -0.02, 0.02, 0.01, -0.01, 0.005, 0.01])
PAPER_FITS = "(from decompositions where method = 'paper')"
FATAL_BITS = sum(1 << bit for bit in (18, 22, 24, 25, 26, 27, 28))


@functools.cache
def eigenspectra(kind, templates):
    if templates == "paper":
        name = {"host": "gal_eigenspec_Yip2004", "agn": "qso_eigenspec_Yip2004_CZBIN1"}[kind]
        path = shared_path(f"data/templates/yip/{name}.fits")
    else:
        path = folder_of(templates) / f"{'galaxy' if kind == 'host' else 'quasar'}_eigenspectra.fits"
    row = fits.getdata(path, 1)[0]
    return np.array(row["WAVE"], float), np.array(row["PCA"], float).reshape(-1, len(row["WAVE"]))


def modes(kind, count, rest_aa, templates="builtin"):
    wavelength_aa, values = eigenspectra(kind, templates)
    return np.array([np.interp(rest_aa, wavelength_aa, mode) for mode in values[:count]])


def window_flux(kind, coefficients, templates="builtin"):
    rest_aa = np.linspace(4160, 4210, 50_001)
    return np.trapezoid(coefficients @ modes(kind, len(coefficients), rest_aa, templates), rest_aa) / 50


def angles_deg(coefficients):
    a = coefficients / np.linalg.norm(coefficients)
    return np.degrees(np.arctan(a[1] / a[0])), np.degrees(np.arccos(a[2]))


def transmission(wavelength_aa, ebv):
    return F99(Rv=3.1).extinguish(wavelength_aa * units.Angstrom, Ebv=ebv)


@dataclass(frozen=True)
class Parts:
    host: np.ndarray
    agn: np.ndarray
    chi2: float = 0.0
    templates: str = "builtin"

    @property
    def host_fraction(self):
        host, agn = (
            window_flux("host", self.host, self.templates),
            window_flux("agn", self.agn, self.templates),
        )
        return host / (host + agn)

    @property
    def angles(self):
        names = "phi_host", "theta_host", "phi_agn", "theta_agn"
        return dict(zip(names, angles_deg(self.host) + angles_deg(self.agn), strict=True))

    def component(self, kind, rest_aa):
        coefficients = getattr(self, kind)
        return coefficients @ modes(kind, len(coefficients), rest_aa, self.templates)

    def flux(self, z, wavelength_aa=WAVELENGTH_AA):
        return sum(self.component(kind, wavelength_aa / (1 + z)) for kind in ("host", "agn"))


def mixture(host_fraction, host=HOST, agn=AGN):
    """Parts of the builtin modes, whose sum is 20 in the host fraction's window."""
    return Parts(
        20 * host_fraction * host / window_flux("host", host),
        20 * (1 - host_fraction) * agn / window_flux("agn", agn),
    )


def twin_fit(wavelength_aa, flux, ivar, z, ebv):
    rest_aa = wavelength_aa / (1 + z)
    used = (ivar > 0) & (rest_aa >= 3500) & (rest_aa <= 7000)
    dimming = transmission(wavelength_aa[used], ebv)
    flux, weights = flux[used] / dimming, np.sqrt(ivar[used].astype(float)) * dimming
    for n_host in 5, 10:
        design = np.vstack(
            [modes("host", n_host, rest_aa[used], "paper"), modes("agn", 10, rest_aa[used], "paper")]
        )
        solution, [chi2], *_ = np.linalg.lstsq((design * weights).T, flux * weights)
        if angles_deg(solution[:n_host])[0] >= -40:
            break
    return Parts(solution[:n_host], solution[n_host:], chi2, "paper")


def read_with_astropy(path):
    """Wavelength, flux and inverse variance of an SDSS file, the last zero where it is flagged."""
    with fits.open(path) as file:
        if path.name.startswith("spSpec"):
            flux, _, error, mask = file[0].data[:4].astype(float)
            loglam = file[0].header["COEFF0"] + file[0].header["COEFF1"] * np.arange(len(flux))
            ivar = np.divide(1, error**2, out=np.zeros_like(error), where=error > 0)
        else:
            loglam, flux, ivar, mask = (
                file[1].data[name].astype(float) for name in ("loglam", "flux", "ivar", "and_mask")
            )
    return 10 ** loglam.round(4), flux, np.where(mask.astype(np.int64) & FATAL_BITS, 0, ivar)


def spec_file(flux, *, ivar=1.0, and_mask=0, fiber=1, z=0.2, **target):
    """The units of a spec file. `target` adds to the columns of its third, or replaces them."""
    pixels = {"flux": flux, "loglam": LOGLAM, "ivar": ivar}
    coadd = Table(
        {name: np.broadcast_to(values, len(LOGLAM)).astype("f4") for name, values in pixels.items()}
    )
    coadd["and_mask"] = np.broadcast_to(and_mask, len(LOGLAM)).astype("i4")
    described = {
        "PLATE": 1234,
        "MJD": 55555,
        "FIBERID": fiber,
        "Z": z,
        "CLASS": "QSO",
        "PLUG_RA": 150.0,
        "PLUG_DEC": 2.0,
    }
    specobj = Table({name: [value] for name, value in (described | target).items()})
    return fits.HDUList(
        [fits.PrimaryHDU(), fits.BinTableHDU(coadd, name="COADD"), fits.BinTableHDU(specobj, name="SPECOBJ")]
    )


def write_spec(folder, flux, *, fiber=1, **options):
    path = folder / f"spec-1234-55555-{fiber:04}.fits"
    spec_file(flux, fiber=fiber, **options).writeto(path, overwrite=True)
    return path


def name_of(fiber):
    return f"1234-55555-{fiber:04}"


def rows_by_name(db, relation):
    return {row["spectrum_id"]: row for row in db.sql(f"from {relation}").to_dicts()}
