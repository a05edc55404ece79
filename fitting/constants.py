"""Constants."""

import math

LN_10 = math.log(10)
AA_PER_UM = 1e4
SPEED_OF_LIGHT_AA_S = 2.99792458e18
PLANCK_ERG_S = 6.62607015e-27
PLANCK_C_OVER_BOLTZMANN_AA_K = 1.438776877e8
LYMAN_LIMIT_AA = 912.0
UJY_PER_CGS = 1e29
"""Microjanskys in 1 erg/s/cm²/Hz."""
