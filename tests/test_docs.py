"""The manual: its first examples run, its links lead somewhere, and its generated pages are current."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import agndb
from agndb.figures import PLOTS

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Type a page's agndb commands into a shell, and then run its Python. Returns the warehouse."""

    def run(page):
        script = "".join(block for block in blocks(page, "sh") if block.startswith("agndb"))
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        result = subprocess.run(
            ["sh", "-ec", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        monkeypatch.chdir(tmp_path / "agndb-example")
        for block in blocks(page, "python"):
            exec(block, {})
        return agndb.open()

    return run


def test_the_readmes_commands_and_python_run(follow):
    assert follow("README.md").sql("from sed_results where reliable").height > 15


def test_the_tutorial_gives_what_it_says(follow):
    rows = (
        follow("docs/tutorial.md").sql("from sed_results").rows_by_key("source_id", named=True, unique=True)
    )
    assert rows["S13"]["agn_probability"] < 0.5
    assert "hidden_disc" in rows["S12"]["flags"]
    assert rows["S04"]["log_mass_p50"] is None
    assert re.search(r"S04 & 0.385 & \$<", Path("hosts.tex").read_text("utf-8"))
    assert all(Path(name).stat().st_size for name in ("hosts.mrt", "masses.pdf", "corner.pdf"))
    limits = agndb.open().plot("mass-luminosity").axes[0].lines[-1]
    assert rows["S04"]["log_mass_limit"] in limits.get_ydata()


def test_the_tutorial_on_spectra_gives_what_it_says(follow):
    measured = follow("docs/tutorial-spectra.md").sql(
        "select spectrum_id, spectral_class from spectrum_quantities where method = 'robust'"
    )
    [printed] = blocks("docs/tutorial-spectra.md", "text")
    assert dict(measured.rows()) == dict(line.split()[:2] for line in printed.splitlines()[2:])
    assert Path("black_holes.tex").read_text("utf-8").count(r"\pm") == 6 * 3


def test_example_keeps_a_file_that_the_user_has_changed(cli, tmp_path):
    cli("example", ".")
    (tmp_path / "photometry.csv").write_text("mine")
    assert "--overwrite" in cli("example", ".").stderr
    assert (tmp_path / "photometry.csv").read_text() == "mine"


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            headings = (
                re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                if anchor and target.exists()
                else []
            )
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_page_of_figures_shows_each_one():
    page = (ROOT / "docs/figures.md").read_text("utf-8")
    assert [name for name in PLOTS if f"(images/{name}.png)" not in page] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in README] == []


@pytest.mark.parametrize("name", ["schema", "commands", "priors"])
def test_a_generated_page_is_current(name):
    made = runpy.run_path(ROOT / "tools" / f"make_{name}.py")["page"]()
    assert made == (ROOT / "docs" / f"{name}.md").read_text("utf-8"), "Run: make docs"
