"""A spectrum's luminosities are those of the cosmology that its decomposition was given."""

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

from agndb import AgndbError

from support.warehouses import unpack

LUMINOSITIES = """
    select decompositions.z, -0.4 * fiber_abs_g_total, log_l_total
    from decompositions join agn_continua using (spectrum_id, method)
    where method = 'paper' and log_l_total + fiber_abs_g_total is not null order by spectrum_id, rest_aa
"""


def test_every_luminosity_follows_the_cosmology(db):
    unpack(1, db.path)
    found = []
    for cosmology in None, (55, 0.5):
        db.fit_spectra("paper", templates="builtin", cosmology=cosmology)
        db.measure()
        found.append(db.sql(LUMINOSITIES).to_numpy())
    usual, other = found
    z = usual[:, :1]
    change_dex = 0.4 * (FlatLambdaCDM(55, 0.5).distmod(z) - FlatLambdaCDM(70, 0.3).distmod(z)).value
    assert len(z)
    np.testing.assert_allclose((other - usual)[:, 1:], change_dex.repeat(2, axis=1), atol=2e-3)

    db.sql("update spectra set z = z + 0.001")
    advice = db.status()["next_command"].drop_nulls()
    assert any("--method paper --templates builtin --cosmology 55.0 0.5" in each for each in advice)


@pytest.mark.parametrize("cosmology", [(0.7, 0.3), (70, 30), (float("nan"), 0.3)])
def test_a_cosmology_in_other_units_is_refused(db, cosmology):
    with pytest.raises(AgndbError, match="must be"):
        db.fit_spectra(cosmology=cosmology)
