"""The modes to which the robust fits of agndb 0.1.0 refer, so that their components can be rebuilt."""

import numpy as np

from agndb.fitting.spectra.robust import modes
from agndb.fitting.spectra.robust.modes import N_HOST_MODES, OPTICAL_START_AA, ModeSet, Regime, RobustBasis
from agndb.fitting.templates.yip import Eigenspectra

_N_HOST_POLYNOMIALS = 3


def components(basis: RobustBasis, regime: Regime, ultraviolet: Eigenspectra) -> tuple[ModeSet, ModeSet]:
    """`ultraviolet` is from that version's file of priors. It continues each galaxy mode to the blue."""
    _, agn = basis.components(regime)
    rest_aa, is_optical = agn.rest_aa, agn.rest_aa >= OPTICAL_START_AA
    host = np.where(is_optical, 0, ultraviolet.at(rest_aa, len(ultraviolet.modes)))
    host[:N_HOST_MODES, is_optical] = basis.galaxies.at(rest_aa[is_optical], N_HOST_MODES)
    is_line = modes.is_near(rest_aa, modes.STRONG_LINES_AA, modes.STRONG_HALF_WIDTH_KM_S)
    slope = np.gradient(modes.smoothed(host[0]))
    kinematics = np.array([slope, np.gradient(slope)]) * (is_optical & ~is_line)
    factors = modes.polynomials(rest_aa, _N_HOST_POLYNOMIALS) * host[0]
    return (
        ModeSet(rest_aa, np.vstack([host, kinematics, factors]), N_HOST_MODES).orthogonal(),
        ModeSet(rest_aa, agn.modes[: -modes.N_POWER_LAW_MODES], agn.n_eigenspectra),
    )
