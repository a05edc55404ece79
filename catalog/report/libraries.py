"""The report's scripts and styles: its own, and the libraries that Python packages carry."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from agndb.errors import AgndbError
from agndb.report.packing import write_script


def copy_assets(folder: Path) -> None:
    folder.mkdir()
    tables = _package("itables") / "html"
    plots = _package("plotly") / "package_data" / "plotly.min.js"
    for file in *Path(__file__).with_name("assets").iterdir(), plots, tables / "dt_bundle.css":
        shutil.copyfile(file, folder / file.name)
    # DataTables comes as a module, which a page on disk can import only from a string.
    write_script(folder / "dt_bundle.js", (tables / "dt_bundle.js").read_text(encoding="utf-8"))


def _package(name: str) -> Path:
    """Its folder, without the cost of importing it."""
    if (spec := find_spec(name)) is None or spec.origin is None:
        raise AgndbError(f"The report needs {name}. Run 'pip install {name}'.")
    return Path(spec.origin).parent
