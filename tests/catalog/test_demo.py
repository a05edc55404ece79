"""The demo, as a user runs it, and the cookbook on the warehouse that it leaves."""

import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from astropy.table import Table

COOKBOOK = Path(__file__).parents[2] / "docs" / "cookbook.md"
RECIPES = dict(
    re.findall(r"^## (.+?)\n\n```sql\n(.+?)```", COOKBOOK.read_text("utf-8"), re.MULTILINE | re.DOTALL)
)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """On real data where they are at hand, and otherwise on the simulated field."""
    folder = tmp_path_factory.mktemp("demo")
    command = [Path(sys.executable).with_name("agndb"), "demo", folder]
    return folder, subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_demo_ends_with_the_reports_path_and_leaves_both_tables(demo):
    folder, output = demo
    index = Path(output.splitlines()[-1])
    assert index == folder / "report" / "index.html"
    assert "Marshall et al. 2022" in index.read_text("utf-8")
    assert len(Table.read(folder / "table2.mrt", format="ascii.mrt")) >= 100
    assert len(Table.read(folder / "sed_results.mrt", format="ascii.mrt")) >= 250


def test_the_cookbook_has_ten_recipes():
    assert len(RECIPES) >= 10


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_gives_rows_in_plain_duckdb(demo, title):
    [path] = demo[0].glob("*.duckdb")
    with duckdb.connect(path, read_only=True) as connection:
        assert connection.execute(RECIPES[title]).fetchall()
