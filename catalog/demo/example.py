"""The tutorials' simulated catalogue and spectra, which tools/make_example.py writes."""

from pathlib import Path

from agndb.files import make_folder, whole_file

_DATA = Path(__file__).parent / "data"
_SPECTRUM_PREFIX = "spectrum_"


def write_example(folder: Path, *, overwrite: bool = False) -> None:
    make_folder(folder / "spectra")
    for file in sorted(_DATA.glob("*.csv")):
        path = folder / file.name.replace(_SPECTRUM_PREFIX, "spectra/")
        if not (path.is_file() and path.read_bytes() == file.read_bytes()):
            with whole_file(path, overwrite=overwrite) as partial:
                partial.write_bytes(file.read_bytes())
