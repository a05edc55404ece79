"""`agndb status` leads a user from one step to the next."""

import shlex

from support.sed import ingest, planted_table


def next_commands(db):
    return db.status()["next_command"].drop_nulls().to_list()


def test_following_its_advice_finishes_the_work_with_the_same_settings(db, cli):
    table = planted_table(3)
    table[2, "z"] = None
    ingest(db, table, "my field")
    assert next_commands(db) == ["agndb fit sed 'my field'"]

    db.fit_sed("my field", likelihood="magnitude", seed=4)
    table[0, "hsc_g"] = 3.0
    ingest(db, table, "my field")
    assert set(db.status().filter(stage="SED fit").select("state", "n").rows()) == {
        ("ok", 1),
        ("stale", 1),
        ("no_redshift", 1),
    }
    [command] = next_commands(db)
    assert command in cli("status").stderr

    assert "1 sources of my field done" in cli(*shlex.split(command)[1:]).stderr
    assert next_commands(db) == []
    assert "agndb report" in cli("status").stderr


def test_an_empty_warehouse_is_told_to_ingest(empty_warehouse, cli):
    assert "agndb ingest" in cli("status").stderr
