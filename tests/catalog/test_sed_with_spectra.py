"""SED fits that meet a spectrum, or lack a redshift, from files to views."""

import numpy as np
import polars as pl
import pytest

from agndb import AgndbError
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.panchromatic.simulate import observe
from agndb.fitting.sed.panchromatic.spectra import spectra_ujy

from support.panchromatic import KINDS, blank, fitter, ingest, planted, table_of
from support.sed import MARSHALL, write_noisy_spectrum

pytestmark = pytest.mark.usefixtures("empty_warehouse")

Z = 0.6
OBSERVED_AA = np.geomspace(3700, 10_000, 4000)
AT_QUASAR = {"z": Z, "ra": 35.0, "dec": -4.5, "mw_ebv": 0.0}


def true_light_ujy():
    point = {name: np.full((1, 1), value) for name, value in planted("quasar")[1].items()}
    parts = spectra_ujy(fitter().posterior(blank(Z)).model, point, Z, Cosmology(), OBSERVED_AA / (1 + Z))
    return {name: part[:, 0] for name, part in parts.items()}


def ingest_spectrum(db, flux_ujy):
    write_noisy_spectrum(path := db.path.with_name("mine.csv"), OBSERVED_AA, flux_ujy)
    db.ingest_spectra(path, **AT_QUASAR)


def test_a_spectrum_agrees_with_the_lines_that_its_photometry_predicts_and_is_drawn_over_them(db):
    ingest(db, ["quasar", "passive"])
    db.fit_sed("toy")
    light = true_light_ujy()
    ingest_spectrum(db, sum(light.values()) / 2)
    db.compare_lines()
    rows = db.sql("from line_comparisons").rows_by_key("line", named=True, unique=True)
    assert {line for line, row in rows.items() if row["status"] == "ok"} == {"MgII", "Hbeta"}
    assert (rows["MgII"]["source_id"], rows["MgII"]["agrees"]) == ("quasar", True)
    assert rows["MgII"]["i_band_scale"] == pytest.approx(2, rel=0.15)

    spectrum, *parts, total = db.plot("sed-spectrum", "quasar").axes[0].lines
    assert [each.get_label() for each in parts] == ["Stars and gas", "Disc and lines"]
    drawn = np.interp(spectrum.get_xdata(), *total.get_data())
    assert np.nanmedian(np.abs(spectrum.get_ydata() / drawn - 1)) < 0.1

    extra_line = 1 + 3 * np.exp(-0.5 * ((OBSERVED_AA / (1 + Z) - 2800) / 20) ** 2)
    ingest_spectrum(db, extra_line * sum(light.values()))
    db.compare_lines()
    assert not db.sql("select agrees from line_comparisons where line = 'MgII'").item()


@pytest.mark.parametrize(
    ("options", "command"),
    [({}, "agndb fit sed toy --joint"), (MARSHALL, "agndb fit sed toy --model marshall --joint")],
    ids=["panchromatic", "marshall"],
)
def test_a_joint_fit_follows_its_spectrum(db, options, command):
    ingest(db, ["quasar", "type2"])
    ingest_spectrum(db, sum(true_light_ujy().values()))
    with pytest.raises(AgndbError, match="fit spectra"):
        db.fit_sed("toy", joint=True, **options)

    db.fit_spectra(templates="builtin")
    db.fit_sed("toy", joint=True, **options)
    joined = db.sql("select distinct source_id from sed_fluxes where usage = 'host_balance'")
    assert joined.rows() == [("quasar",)]
    if not options:  # Only the model that made the source must give back its mass.
        mass = db.sql("select log_mass_p50 from sed_results where source_id = 'quasar'").item()
        assert mass == pytest.approx(KINDS["quasar"]["log_mass"], abs=0.3)
    assert db.plot("sed", "quasar").axes[0].has_data()

    db.ingest_spectra(redshifts=db.sql("select spectrum_id, 0.3 as mw_ebv from spectra"))
    db.fit_spectra(templates="builtin")
    assert db.sql("select status from sed_results order by source_id")["status"].to_list() == ["stale", "ok"]
    assert db.status()["next_command"].str.starts_with(command).any()
    db.fit_sed("toy", joint=True, **options)
    assert db.sql("select count(*) from sed_jobs").item() == 3


def test_the_preset_for_quasars_finds_missing_redshifts_and_keeps_known_ones(db, cli):
    redshifts, rng = [1.0, 1.3, 2.4], np.random.default_rng(0)
    quasar = KINDS["quasar"] | {"log_accretion": 35.2}
    sources = [observe(fitter(), blank(z, f"q{z}"), rng, 0.5, **quasar)[0] for z in redshifts]
    table = table_of(sources).with_columns(z=pl.Series([1.0, None, None]))
    db.ingest_table(table, "toy", unit="uJy", dereddened=True)
    assert cli("fit", "sed", "toy", "--preset", "quasars").returncode == 0

    known, *found = db.sql("from sed_results order by source_id").to_dicts()
    assert (known["model"], known["z"], known["z_p50"]) == ("panchromatic", 1.0, None)
    for row, z in zip(found, redshifts[1:], strict=True):
        assert (row["catalog_z"], row["z"]) == (None, row["z_p50"])
        assert row["z"] == pytest.approx(z, abs=row["z_p84"] - row["z_p16"])
        assert row["z_p84"] - row["z_p16"] < 0.25 * (1 + z)
        assert row["distance_mpc"] == pytest.approx(Cosmology().luminosity_distance_mpc(row["z"]), rel=0.02)
    assert db.plot("sed", "q2.4").axes[0].has_data()
