"""The figures and the draws, from one small warehouse fitted with Marshall et al.'s model."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

import agndb
from agndb import AgndbError
from agndb.figures import PLOTS
from agndb.fitting.sed.marshall.curves import DRAWING_GRID_AA, on_grid, spectra_ujy

from support.invented_fits import invent
from support.sed import MARSHALL, QUASAR_IN_OLD_HOST, filters, ingest, model, planted_table, write_spectrum

HOSTILE = "<script>window.hacked=1</script>$\\x'\"/../<img src=x onerror=window.hacked=1>"
CATALOG = "<b>toy's</b>"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    db, table = agndb.open(folder / "agndb.duckdb", progress=False), planted_table(30)
    table[1, "id"], table[2, "z"], table[3, "hsc_g"] = HOSTILE, None, -0.01
    ingest(db, table.with_columns(xray_soft_flux=1e-14, xray_hard_flux=pl.col("z") * 2e-14), CATALOG)
    db.fit_sed(CATALOG, **MARSHALL)
    write_spectrum(folder / "mine.csv", QUASAR_IN_OLD_HOST, 1.0)
    db.ingest_spectra(folder / "mine.csv", z=1.0, ra=35.0, dec=-4.5)
    return db


def test_the_drawn_spectrum_has_the_exact_models_band_fluxes():
    drawn = spectra_ujy(on_grid(model(), DRAWING_GRID_AA), QUASAR_IN_OLD_HOST, 3.0).sum(axis=0)
    through = [
        np.interp(each.quadrature[0], 4 * DRAWING_GRID_AA, drawn) @ each.quadrature[1] for each in filters()
    ]
    assert through == pytest.approx(
        model().band_fluxes_ujy(QUASAR_IN_OLD_HOST, 3.0, filters()).sum(axis=0), rel=0.005
    )


def test_the_sed_figure_shows_the_stored_residuals(fitted):
    residuals = fitted.plot("sed", "s0", family="galaxy").axes[1].lines[0].get_ydata()
    assert residuals @ residuals == pytest.approx(
        fitted.sql("select chi2 from sed_fits where source_id = 's0' and family = 'galaxy'").item()
    )


@pytest.mark.parametrize(
    ("name", "source", "suffix", "signature"),
    [
        ("sed", HOSTILE, ".pdf", b"%PDF"),
        ("sed", "s3", ".png", b"\x89PNG"),
        ("corner", HOSTILE, ".pdf", b"%PDF"),
        ("sed-spectrum", "s0", ".PNG", b"\x89PNG"),
        ("line-templates", None, ".pdf", b"%PDF"),
    ],
)
def test_a_figure_is_saved_and_not_overwritten_unasked(fitted, tmp_path, name, source, suffix, signature):
    path = tmp_path / f"figure{suffix}"
    fitted.plot(name, source, path=path)
    assert path.read_bytes().startswith(signature)
    with pytest.raises(AgndbError, match="--overwrite"):
        fitted.plot("line-templates", path=path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("count", [1, 60])
def test_every_population_figure_is_drawn_from_few_sources_or_many(db, empty_warehouse, count):
    chi2 = {"agn_galaxy": 9.0, "agn_galaxy_lines": 1.0, "galaxy": 50.0, "agn": 50.0}
    invent(db, count, seed=1, **({"chi2": chi2} if count == 1 else {}))
    for name in (
        name for name, plot in PLOTS.items() if plot.subject == "catalog" and name != "population-fits"
    ):
        assert all(axes.has_data() for axes in db.plot(name).axes)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("seds", "s0"), {}, "nearest are sed"),
        (("sed",), {}, "needs the id of a source"),
        (("hot-dust", "s0"), {}, "takes no id"),
        (("sed", "s99"), {}, "no fit of a source 's99'"),
        (("sed", "s2"), {}, "no_redshift"),
        (("sed", "s0"), {"family": "star"}, "no family 'star'"),
        (("sed", "s0"), {"path": "figure.bmp"}, ".png"),
        (("sed-spectrum", "s4"), {}, "No spectrum"),
        (("hot-dust",), {"catalog": "other"}, "other has no reliable fits"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(fitted, arguments, options, message):
    with pytest.raises(AgndbError, match=message):
        fitted.plot(*arguments, **options)


def test_draws_come_as_arviz_and_corner_take_them(fitted, tmp_path):
    stored = fitted.sql("from sed_samples where source_id = 's0' and family = 'galaxy' order by draw")
    for name in ("a.npz", "a.json"):
        draws = fitted.draws("s0", family="galaxy", path=tmp_path / name)
    assert list(draws) == ["log_mass", "log_age", "log_tau", "log_tau_v"]
    for found in np.load(tmp_path / "a.npz"), json.loads((tmp_path / "a.json").read_text())["posterior"]:
        assert all(np.array_equal(found[name], [stored[name]]) for name in draws)
    with pytest.raises(AgndbError, match="--overwrite"):
        fitted.draws("s0", path=tmp_path / "a.npz")
    with pytest.raises(AgndbError, match="--engine emcee"):
        fitted.draws("s0", chains=True)


def test_chains_have_a_row_for_each_walker(fitted, db):
    shutil.copyfile(fitted.path, db.path)
    db.sql(
        "insert into sed_job_chains by name select job_id, family, walker, step, 10 * walker + step as ebv "
        "from sed_fits, range(2) as w (walker), range(3) as s (step) order by step desc"
    )
    assert db.draws("s0", family="agn", chains=True)["ebv"].tolist() == [[0, 1, 2], [10, 11, 12]]
