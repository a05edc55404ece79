"""The manual: its first examples run, its links lead somewhere, and its generated pages are current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from support.shared import shared_path

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_the_readmes_commands_and_python_run(cli, tmp_path, monkeypatch):
    (tmp_path / "my_sources.csv").write_text(blocks("csv")[0])
    (tmp_path / "my_spectra").mkdir()
    for spectrum in shared_path("data/sdss").rglob("*0750-52235-0499*"):
        shutil.copyfile(spectrum, tmp_path / "my_spectra" / spectrum.name)

    commands = [shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines()]
    results = [cli(*words[1:]) for words in commands if words[:1] == ["agndb"]]
    assert len(results) >= 5
    assert [result.stderr for result in results if result.returncode] == []
    assert "agn_galaxy" in "".join(result.stdout for result in results)

    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks("python")[0], names)
    assert len(names["masses"]) >= 1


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


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in README] == []


@pytest.mark.parametrize("name", ["schema", "commands", "priors"])
def test_a_generated_page_is_current(name):
    made = runpy.run_path(ROOT / "tools" / f"make_{name}.py")["page"]()
    assert made == (ROOT / "docs" / f"{name}.md").read_text("utf-8"), "Run: make docs"
