"""Both SED models and both methods for spectra, from public files to the report.

If the files cannot be had, a simulated field stands in for them.
"""

from pathlib import Path

import agndb
from agndb.cli.output import print_frame
from agndb.demo import spectra, xmm_servs
from agndb.downloads import UnavailableError, fetch
from agndb.files import make_folder
from agndb.fitting.templates.sets import BUILTIN, PAPER, paper_files

# Names of their own, so that a demo cannot touch the user's warehouse, nor mix simulations with real data.
WAREHOUSE, SIMULATED_WAREHOUSE = "demo.duckdb", "simulated.duckdb"
N_SIMULATED_FITS = 40
SIMULATION_NOTICE = (
    "SIMULATED DATA: the real inputs are not on this machine and cannot be downloaded, so this demo uses "
    f"a simulated field and the builtin templates, and fits the first {N_SIMULATED_FITS} sources. "
    "For real data, run it with a working network, or set AGNDB_DATA."
)


def run(folder: Path, *, workers: int | None = None, progress: bool = True) -> Path:
    """Returns the report's first page. Running it again fits only what is missing."""
    make_folder(folder)
    is_real = _has_real_inputs()
    db = agndb.open(folder / (WAREHOUSE if is_real else SIMULATED_WAREHOUSE), progress=progress)
    if is_real:
        templates, notice, sources = PAPER, "", None
        print("Selecting the XMM-SERVS sample", flush=True)
        xmm_servs.run(db, folder)
    else:
        templates, notice = BUILTIN, SIMULATION_NOTICE
        print(notice, "\nSelecting the simulated sample", sep="\n", flush=True)
        from agndb.demo import simulated

        field = simulated.run(db, folder, templates=templates).field
        sources = field.sources.filter(fate="kept")["id"].head(N_SIMULATED_FITS).to_list()

    print("\nFitting its SEDs with the default model", flush=True)
    print_frame(db.fit_sed("sample", sources=sources, workers=workers))
    print("\nFitting them with the model of Marshall et al. 2022", flush=True)
    print_frame(
        db.fit_sed(
            "sample", model="marshall", name="marshall", sources=sources, templates=templates, workers=workers
        )
    )
    db.export("sed_results", folder / "sed_results.mrt", overwrite=True)
    print("\nDecomposing SDSS spectra (Vanden Berk et al. 2006)", flush=True)
    if is_real:
        spectra.ingest(db)
    spectra.decompose(db, folder, templates)

    shown_path = folder / db.path.name
    print(f'\nQuery it all with: agndb --db {shown_path} sql "from sed_results"\nThe report:', flush=True)
    return db.report(folder / "report", workers=workers, notice=notice)


def _has_real_inputs() -> bool:
    if not spectra.are_within_reach():
        return False
    try:
        for file in (*paper_files().values(), *xmm_servs.FILES):
            fetch(file)
    except UnavailableError:
        return False
    return True
