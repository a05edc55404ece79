"""A field with holes and a varying depth, in which each X-ray source's true counterpart is known."""

import numpy as np
import polars as pl
from scipy.spatial import KDTree

ERRORS_ARCSEC = {"optical": 0.1, "infrared": 0.4, "ultraviolet": 0.7}
_FAINTEST_MAG, _COUNT_SLOPE = 25.5, 0.33


def planted_sky(seed, n_xrays, *, per_deg2=120_000, xrays_per_deg2=20_000, xrays_avoid_holes=False):
    """The X-ray list and three catalogues, across RA 0. An object has the same id wherever it is listed.

    The optical depth varies by 2 mag from tile to tile, and holes take a quarter of its area. The infrared
    catalogue lacks a third of the field. Hosts are brighter than the field, and redder. A tenth of the X-ray
    sources are spurious.
    """
    rng = np.random.default_rng(seed)
    side = 3600 * np.sqrt(n_xrays / xrays_per_deg2)
    n_all = n_xrays + int(per_deg2 * (side / 3600) ** 2)
    places, is_host = rng.uniform(0, side, (n_all, 2)), np.arange(n_all) < n_xrays
    field_mag = _FAINTEST_MAG + np.log10(rng.random(n_all)) / _COUNT_SLOPE
    mag = np.where(is_host, rng.normal(22, 1.4, n_all), field_mag)
    is_real = ~is_host | (rng.random(n_all) > 0.1)
    holes = KDTree(rng.uniform(0, side, (int(0.29 * side**2 / (np.pi * 40**2)), 2)))
    is_clear = holes.query(places)[0] > 40
    depth = rng.uniform(23.5, 25.5, (5, 5))[tuple((5 * places / side).astype(int).T)]

    def listed(is_seen, error_arcsec, **columns):
        x, y = (places + rng.normal(size=(n_all, 2)) * np.reshape(error_arcsec, (-1, 1)) - side / 2).T / 3600
        table = {"id": np.arange(n_all), "ra": x % 360, "dec": y, "pos_err": error_arcsec, **columns}
        return pl.DataFrame(table).filter(is_seen)

    infrared = mag - 1 - 0.7 * is_host + rng.normal(0, 0.6, n_all)
    ultraviolet = mag + 1 - 0.5 * is_host + rng.normal(0, 0.8, n_all)
    seen = {
        "optical": (is_clear & (mag < depth), mag),
        "infrared": ((infrared < 23) & (places[:, 0] < 2 * side / 3), infrared),
        "ultraviolet": (ultraviolet < 24, ultraviolet),
    }
    sky = {
        name: listed(is_real & kept, ERRORS_ARCSEC[name], brightness=m) for name, (kept, m) in seen.items()
    }
    return sky | {
        "xray": listed(is_host & (is_clear | (not xrays_avoid_holes)), rng.uniform(0.7, 2.5, n_all))
    }


def calibration(db):
    """For each tenth of p_any × p_i: the candidates, their mean probability, and the share that are true."""
    return db.sql(
        "select least(floor(10 * p_any * p_i), 9) as tenth, count(*) as n, avg(p_any * p_i) as claimed, "
        "avg((left_id = right_id)::int) as found from counterparts group by all order by tenth"
    )
