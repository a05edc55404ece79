"""The look of the figures, and saving them."""

from contextlib import AbstractContextManager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from agndb.errors import AgndbError
from agndb.files import whole_file

COLUMN_INCHES, PAGE_INCHES = 3.5, 7.1
SUFFIXES = (".png", ".pdf", ".svg")

LABELS = {
    "log_mass": r"log $M_*$ [M$_\odot$]",
    "log_age": "log age [yr]",
    "log_tau": r"log $\tau$ [Gyr]",
    "log_tau_v": r"log $\tau_V$",
    "log_l3000": r"log $L_{3000}$ [erg s$^{-1}$]",
    "ebv": "$E(B-V)$ [mag]",
    "log_l_dust": r"log $L_{3\,\mu\mathrm{m}}$ [erg s$^{-1}$]",
    "log_sfr": r"log SFR [M$_\odot$ yr$^{-1}$]",
    "log_l_ir": r"log $L_\mathrm{IR,host}$ [erg s$^{-1}$]",
    "log_l6um": r"log $L_{6\,\mu\mathrm{m}}$ [erg s$^{-1}$]",
    "log_l_bol": r"log $L_\mathrm{bol}$ [erg s$^{-1}$]",
    "agn_fraction_1um": "AGN's share at 1 µm",
    "emline_type": "emline_type",
    "log_l_x": r"log $L_{2-10\,\mathrm{keV}}$ [erg s$^{-1}$]",
    "alpha_ox": r"$\alpha_\mathrm{ox}$",
    "f_lambda": r"$f_\lambda$ [$10^{-17}$ erg s$^{-1}$ cm$^{-2}$ Å$^{-1}$]",
    "z": "Redshift",
    "abs_i": "$M_i$ (cmodel) [mag]",
    **{
        f"abs_{band}_{part}": f"$M_{{{band},{part[0].upper()}}}$ [mag]"
        for band in "gr"
        for part in ("agn", "host")
    },
    **{
        f"{name}_{part}": rf"$\{name}_{part[0].upper()}$ [deg]"
        for name in ("phi", "theta")
        for part in ("agn", "host")
    },
    "host_colour": "Host's rest-frame $g - r$ [mag]",
    "log_mass_bh": r"log $M_\mathrm{BH}$ [M$_\odot$]",
    "log_mass_host": r"log $M_*$ [M$_\odot$]",
    "log_sigma": r"log $\sigma_*$ [km s$^{-1}$]",
    "host_fraction": "$F_H$",
    "rest_aa": "Rest wavelength [Å]",
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "font.size": 8,
            "axes.titlesize": 9,
            "legend.fontsize": 7,
            "legend.frameon": False,
            "lines.linewidth": 1.0,
            "xtick.direction": "in",
            "ytick.direction": "in",
            "xtick.top": True,
            "ytick.right": True,
            "text.usetex": False,
            "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
        }
    )


def new_figure(width_inches: float = COLUMN_INCHES, height_inches: float = 3.5) -> Figure:
    return Figure(figsize=(width_inches, height_inches), dpi=130, layout="constrained")


def save(figure: Figure, path: Path, *, overwrite: bool, dpi: int = 300) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise AgndbError(f"{path} has no known format. End its name with {', '.join(SUFFIXES)}.")
    with whole_file(path, overwrite=overwrite) as partial, styled():
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=dpi)
