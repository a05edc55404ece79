"""A new report replaces the earlier one, and nothing else."""

import shutil

import pytest

from agndb import AgndbError
from agndb.figures import PLOTS
from agndb.report import gallery
from agndb.report.folder import MANIFEST, replacing

from support.spectra import mixture, write_spec


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def report(folder, files):
    with replacing(folder) as site:
        put(site, files)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_the_users_files_outlive_a_new_report(db, empty_warehouse, tmp_path):
    site = db.report(tmp_path / "site").parent
    mine = {
        f"{part}/1.html": "mine" for part in ("figures", "sources", "spectra", "assets", "data/a", "notes")
    }
    put(site, mine)
    db.report(site)
    assert {name: (site / name).read_text() for name in mine} == mine


def test_only_unchanged_files_of_the_earlier_report_are_deleted(tmp_path, capsys):
    report(tmp_path, dict.fromkeys(["index.html", "a/b/gone", "a/edited", "both", "edited.png"], "old"))
    put(tmp_path, dict.fromkeys(["a/edited", "edited.png", "edited.kept-1.png", "taken"], "mine"))
    report(tmp_path, dict.fromkeys(["index.html", "both", "edited.png", "taken"], "new"))
    assert contents(tmp_path) == {
        **dict.fromkeys(["index.html", "both", "edited.png", "taken"], "new"),
        **dict.fromkeys(["a/edited", "edited.kept-1.png", "edited.kept-2.png", "taken.kept-1"], "mine"),
    }
    assert not (tmp_path / "a/b").exists()
    assert "now edited.kept-2.png" in capsys.readouterr().err


def test_a_copy_behind_a_link_is_not_deleted(tmp_path):
    report(site := tmp_path / "site", {"figures/old.png": "old"})
    (site / "figures").rename(tmp_path / "paper")
    (site / "figures").symlink_to(tmp_path / "paper")
    report(site, {"index.html": "new"})
    assert contents(tmp_path / "paper") == {"old.png": "old"}


def test_a_folder_of_other_files_is_refused(tmp_path):
    put(tmp_path, {"index.html": "mine"})
    with pytest.raises(AgndbError, match="other files"):
        report(tmp_path, {"index.html": "new"})
    assert [file.name for file in tmp_path.iterdir()] == ["index.html"]


def test_the_next_report_clears_up_after_one_that_stopped_halfway(tmp_path, monkeypatch):
    def move_only_data(source, target):
        if target.name == "index.html":
            raise OSError("No space left on device")
        source.rename(target)

    report(tmp_path, {"index.html": "first", "data/1": "first"})
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", move_only_data)
        with pytest.raises(AgndbError, match="No space"):
            report(tmp_path, {"index.html": "second", "data/2": "second"})
    assert contents(tmp_path) == {"index.html": "first", "data/1": "first", "data/2": "second"}
    report(tmp_path, {"index.html": "third", "data/3": "third"})
    assert contents(tmp_path) == {"index.html": "third", "data/3": "third"}


def test_the_next_report_removes_what_a_killed_one_left_but_not_a_running_ones_files(tmp_path):
    report(tmp_path, {"index.html": "first"})
    put(tmp_path, {"unfinished-agndb-report-x/data/1": "killed", "unfinished-notes/1": "mine"})
    with replacing(tmp_path) as running:
        with replacing(tmp_path):
            put(running, {"index.html": "second"})
        assert contents(running) == {"index.html": "second"}
    assert contents(tmp_path) == {"index.html": "second", "unfinished-notes/1": "mine"}


def test_a_figure_whose_templates_have_changed_does_not_stop_the_report(
    db, empty_warehouse, tmp_path, monkeypatch
):
    db.ingest_spectra(write_spec(tmp_path, mixture(0.4).flux(0.2), ivar=4), mw_ebv=0)
    db.fit_spectra("paper", templates="builtin")
    db.sql("update runs set template_checksums = '{}'")
    monkeypatch.setattr(gallery, "PLOTS", {"spectrum-examples": PLOTS["spectrum-examples"]})
    page = db.report(tmp_path / "site").with_name("populations.html")
    assert "have changed since the fit" in page.read_text("utf-8")
