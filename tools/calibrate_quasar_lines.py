"""Set the equivalent widths in quasar_lines.csv, so that the list gives the `paper` quasar's colours.

python tools/calibrate_quasar_lines.py
"""

import numpy as np
import polars as pl
from rebuild_builtin import LINE_LIST, LINE_SETS, line_shapes
from scipy.optimize import lsq_linear

from agndb.fitting.sed.marshall.model import SedModel

BAND_SIGMA = 0.008  # In ln λ: the two are compared through Gaussian bands this wide.


def main() -> None:
    lines = pl.read_csv(LINE_LIST)
    quasar = SedModel.load().quasar
    log_aa = np.log(quasar.wavelength_aa)
    centres = np.arange(np.log(912), np.log(3e4), BAND_SIGMA)
    bands = np.exp(-0.5 * ((log_aa - centres[:, None]) / BAND_SIGMA) ** 2) * np.gradient(log_aa)
    bands /= bands.sum(axis=1, keepdims=True)
    design = bands @ line_shapes(lines, quasar.wavelength_aa).T
    lowest = np.where(lines["line"] == "continuum", -np.inf, 0)
    for column, name in LINE_SETS.items():
        widths_aa = lsq_linear(design, bands @ getattr(quasar, name), (lowest, np.inf), "bvls").x
        lines = lines.with_columns(pl.Series(column, widths_aa.round(1)))
    lines.write_csv(LINE_LIST)


if __name__ == "__main__":
    main()
