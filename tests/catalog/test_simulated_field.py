"""From files in the archives' formats to fits, on a field the size of the paper's whose truth is known."""

import numpy as np
import polars as pl
import pytest

import agndb
from agndb.demo import simulated
from agndb.demo.simulated import formats, surveys
from agndb.ingest.bands import PAPER_BANDS

from support.sed import MARSHALL


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("field")
    db = agndb.open(folder / "agndb.duckdb", progress=False)
    return db, simulated.run(db, folder, templates="builtin")


def pulls(db, field, bands):
    """Measured minus true magnitude, in errors, for the sample."""
    truth = field.objects.head(field.sources.height).select(*bands, source_id=field.sources["id"])
    ours = db.sql(
        "select source_id, band, 23.9 - 2.5 * log10(flux_ujy) as mag, "
        "1.0857 * flux_err_ujy / flux_ujy as error from photometry where catalog = 'sample'"
    ).join(truth.unpivot(index="source_id", variable_name="band"), on=["source_id", "band"])
    return ours.select("band", pull=(pl.col("mag") - pl.col("value")) / pl.col("error"))


def assert_standard_normal(rows, n_bands):
    by_band = rows.group_by("band").agg(pl.len(), mean=pl.mean("pull"), std=pl.std("pull"))
    assert by_band["len"].to_list() == [711] * n_bands
    np.testing.assert_allclose(by_band["mean"], 0, atol=4 / np.sqrt(711))
    np.testing.assert_allclose(by_band["std"], 1, atol=4 / np.sqrt(2 * 711))


def test_the_funnel_and_every_sources_fate_are_as_planted(world):
    db, simulation = world
    assert db.sql("from sample_funnel")["remaining"].to_list() == [5242, 4858, 1314, 774, 731, 711, 711]
    fates = db.sql("select source_id, coalesce(failed_cuts[1], 'kept'), z from sample_candidates order by 1")
    assert fates.rows() == simulation.field.sources.select("id", "fate", "z").rows()


def test_redshifts_and_spectra_from_the_quasar_catalogue(world):
    db, simulation = world
    counts = db.sql(
        "select count_if(z_catalog = 'dr16q')::int, count_if(z_conflict)::int from sample_candidates"
    )
    assert counts.row(0) == (surveys.N_ONLY_IN_DR16Q, surveys.N_CONFLICTS)
    joined = db.sql(
        "select source_id, spectrum_id from sources join spectra using (plate, mjd, fiber) "
        "where catalog = 'sample' order by spectrum_id"
    )
    assert joined.rows() == simulation.spectra.select("id", "spectrum_id").tail(40).rows()


def test_the_photometry_is_the_truth_within_its_errors_and_comes_from_the_surveys(world):
    db, simulation = world
    assert_standard_normal(pulls(db, simulation.field, PAPER_BANDS), n_bands=10)
    origins = dict(
        db.sql("select origin_catalog, count(*) from photometry where catalog = 'sample' group by 1").rows()
    )
    numbers = simulation.field.sources.with_row_index(offset=1).filter(fate="kept")["index"]
    n_missed = (numbers % 10 == 0).sum()
    assert origins == {"hsc": 5 * 711, "video": 3 * 711, "swire": 2 * (711 - n_missed), "servs": 2 * n_missed}


def video_at_eso(field):
    """AB magnitudes, in apertures that lose more light towards the east."""
    columns = {}
    for band in ("J", "H", "KS"):
        seen = pl.col(f"vista_{band.lower()}_seen")
        columns |= {
            f"{band}_MAG_APER_3": seen + 0.16 + 0.02 * (pl.col("ra") - 34),
            f"{band}_MAGERR_APER_3": pl.col(f"vista_{band.lower()}_err"),
            f"{band}_MAG_AUTO": seen - 0.3 * ~pl.col("is_star"),
        }
    star_class = 0.03 + 0.95 * pl.col("is_star")
    return field.objects.select(
        VIDEOID=pl.int_range(pl.len()), RA2000="ra", DEC2000="dec", KS_CLASS_STAR=star_class, **columns
    )


def test_the_commands_give_the_same_sample_with_video_from_eso(world, db, cli, tmp_path):
    source, simulation = world
    db.path.write_bytes(source.path.read_bytes())
    formats.write_fits(video_at_eso(simulation.field).fill_null(99), tmp_path / "eso.fits")
    assert cli("ingest", "video", "--file", "eso.fits").returncode == 0
    assert "bands              711" in cli("sample", "--min-z", 0.7, "--blend-radius", 2).stdout
    assert_standard_normal(pulls(db, simulation.field, PAPER_BANDS[5:8]), n_bands=3)


def test_the_spectra_give_back_their_host_fractions(world):
    db, simulation = world
    db.fit_spectra("paper", templates="builtin")
    found = simulation.spectra.head(100).join(
        db.sql("from decompositions where method = 'paper'"), on="spectrum_id"
    )
    errors = (found["host_fraction_right"] - found["host_fraction"]) / found["host_fraction_err"]
    assert errors.count() == 100
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.4)


def test_fit_sed_takes_the_sample_and_finds_the_planted_masses(world):
    db, simulation = world
    truth = simulation.field.sources.filter(fate="kept").head(40)
    db.fit_sed(sources=truth["id"].to_list(), workers=1, **MARSHALL)
    found = truth.join(
        db.sql("from sed_fits where family = 'agn_galaxy'"), left_on="id", right_on="source_id"
    )
    assert found["catalog"].to_list() == ["sample"] * 40
    for name in ("log_mass", "log_l3000"):
        # 68% of 40, less three standard deviations.
        assert found[name].is_between(found[f"{name}_p16"], found[f"{name}_p84"]).sum() >= 19
        assert (found[f"{name}_p50"] - found[name]).abs().median() < 0.2
