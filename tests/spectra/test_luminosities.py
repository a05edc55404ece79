"""The aperture corrections of §4.2, on planted stars and magnitudes."""

import numpy as np
import pytest

from support.spectra import mixture, name_of, rows_by_name, write_spec

pytestmark = pytest.mark.usefixtures("empty_warehouse")

Z = 0.2
BANDS = ("sdss_g", "sdss_r", "sdss_i")
SOFTENING = np.array([0.9e-10, 1.2e-10, 1.8e-10])


def asinh_mag(ab_mag):
    return -2.5 / np.log(10) * (np.arcsinh(10 ** (-0.4 * ab_mag) / (2 * SOFTENING)) + np.log(SOFTENING))


@pytest.fixture
def planted(db, tmp_path):
    db.ingest_spectra(write_spec(tmp_path, mixture(0.4).flux(Z), z=Z), mw_ebv=0)
    db.fit_spectra("paper", templates="builtin")
    return db


def add_image(db, total_offsets):
    spectro = np.array(db.sql("select spectro_g, spectro_r, spectro_i from spectra where fiber = 1").row(0))
    db.sql(
        "insert into imaging_magnitudes (spectrum_id, origin, band, cmodel_mag) "
        "select ?, 'archive', unnest(?), unnest(?)",
        [name_of(1), BANDS, asinh_mag(spectro + total_offsets).tolist()],
    )


def add_star(db, fiber, offsets, snr):
    db.sql(
        "insert into plate_stars select 1234, 55555, ?, unnest(?), 1, unnest(?), 17, ?",
        [fiber, BANDS, asinh_mag(17 + np.array(offsets)).tolist(), snr],
    )


def luminosities(db):
    return rows_by_name(db, "decompositions join component_luminosities using (spectrum_id, method)")[
        name_of(1)
    ]


@pytest.mark.parametrize("z", [0.2, 0.45, 0.7])
def test_stars_and_imaging_give_equation_13(db, tmp_path, z):
    db.ingest_spectra(write_spec(tmp_path, mixture(0.4).flux(z), z=z), mw_ebv=0)
    db.fit_spectra("paper", templates="builtin")
    stars, total_offsets = np.array([[-0.1, -0.05, 0.02], [-0.2, -0.1, -0.08]]), [-0.5, -0.7, -0.8]
    add_star(db, 2, stars[0], snr=10)
    add_star(db, 3, stars[1], snr=20)
    add_image(db, total_offsets)
    row = luminosities(db)
    centres_aa = db.sql("select central_aa from spectrum_bands order by 1").to_series().to_numpy()
    assert centres_aa == pytest.approx([4686, 6166, 7480], abs=30)
    for band, at_aa in zip("gr", centres_aa[:2] * (1 + z), strict=True):
        agn_offset = np.interp(at_aa, centres_aa, np.average(stars, axis=0, weights=[100, 400]))
        agn = row[f"fiber_abs_{band}_agn"] + agn_offset
        total = row[f"fiber_abs_{band}_total"] + np.interp(at_aa, centres_aa, total_offsets)
        host = -2.5 * np.log10(10 ** (-0.4 * total) - 10 ** (-0.4 * agn))  # Eq. 8: the image less the AGN.
        assert [row[f"abs_{band}_{part}"] for part in ("agn", "host", "total")] == pytest.approx(
            [agn, host, total], abs=1e-5
        )
    assert (row["n_stars"], row["luminosity_status"]) == (2, "ok")


def test_without_stars_or_imaging(planted):
    row = luminosities(planted)
    assert (row["delta_g_agn"], row["abs_g_host"], row["luminosity_status"]) == (0, None, "no_imaging")
    planted.sql("update spectra set flux_calibration = 'fiber'")
    assert luminosities(planted)["delta_r_agn"] == pytest.approx(-0.35)


def test_an_agn_brighter_than_its_image_leaves_no_host(planted):
    add_image(planted, [2, 2, 2])
    row = luminosities(planted)
    assert (row["abs_r_host"], row["luminosity_status"]) == (None, "agn_brighter_than_image")


def test_an_ingested_early_type_star_calibrates_its_plate(planted, tmp_path):
    for fiber, subclass in (2, "F5"), (3, "M2"):
        star = write_spec(
            tmp_path,
            50.0,
            fiber=fiber,
            z=0.0,
            CLASS="STAR",
            SUBCLASS=subclass,
            CMODELMAG=np.full(5, 15.0 + fiber),
        )
        planted.ingest_spectra(star)
    offsets = planted.sql("select n_stars, offset_mag from plate_offsets where band = 'sdss_r'").row(0)
    spectro_r = planted.sql("select spectro_r from spectra where fiber = 2").item()
    assert offsets == pytest.approx((1, 17 - spectro_r), abs=1e-4)
