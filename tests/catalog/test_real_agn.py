"""The default model on real sources on which Marshall et al.'s goes wrong."""

import subprocess
import sys

import polars as pl

from support.shared import shared_path


def results(db, name):
    db.ingest_table(shared_path(f"cases/sed/{name}.csv"), name, unit="uJy", dereddened=True)
    db.fit_sed(name)
    rows = db.sql("from sed_results where catalog = ?", [name]).iter_rows(named=True)
    return {row["source_id"]: row for row in rows}


def test_real_agn_of_every_kind(db):
    for row in results(db, "blue_quasars").values():
        assert (row["family"], row["reliable"]) == ("agn_galaxy", True)
        assert row["ebv_p84"] < 0.15
        assert (row["log_mass_p50"] or row["log_mass_limit"]) > 10.3
    nearby = results(db, "nearby")
    assert [name for name, row in nearby.items() if row["family"] == "agn_galaxy"] == ["NGC 1068"]
    assert nearby["NGC 4552"]["log_mass_p84"] - nearby["NGC 4552"]["log_mass_p16"] > 0.5
    assert [name for name, row in results(db, "dwarf_agn").items() if row["family"] == "agn_galaxy"] == [
        "NSA104527_v0"
    ]
    for row in results(db, "z6_quasar").values():
        assert (row["family"], row["log_mass_p50"]) == ("agn_galaxy", None)
    placeholders = results(db, "placeholder_bands")
    assert placeholders["ph3"]["n_bands"] == placeholders["miss3"]["n_bands"] == 5
    assert not placeholders["ph3"]["reliable"]


def test_the_masses_of_real_hosts_under_real_agn(db, tmp_path):
    """A tenth of the sums, so the bounds allow for its small numbers. The whole is a benchmark."""
    arguments = []
    for name in ("deep", "local"):
        sums = pl.read_csv(shared_path(f"oracles/sums_{name}.csv"), infer_schema_length=None)
        sums.head(45).write_csv(file := tmp_path / f"{name}.csv")
        db.ingest_table(file, name, unit="uJy", dereddened=True)
        db.fit_sed(name, workers=1)
        arguments.append(f"{name}={file}")
    command = [sys.executable, shared_path("tools/score_sums.py"), db.path, *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    scores = {line[:28].strip(): float(line[28:36]) for line in lines}
    assert scores["mass wrong"] < 0.1
    assert scores["median miss in mass (dex)"] < 0.14
    assert scores["AGN found"] > 0.8
    assert scores["AGN invented"] < 0.11
