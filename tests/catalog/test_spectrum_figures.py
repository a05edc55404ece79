"""The figures of Vanden Berk et al. 2006."""

import numpy as np
import pytest

import agndb
from agndb import AgndbError
from agndb.figures import PLOTS, NothingToPlot

from support.invented_decompositions import invent_decompositions
from support.spectra import WAVELENGTH_AA, mixture, name_of, write_spec

HOSTILE = "<b>$\\x&'"
POPULATION = [
    name
    for name, plot in PLOTS.items()
    if plot.subject == "spectra" and not name.startswith(("spectrum", "mbh", "bpt"))
]
SIMULATIONS = [name for name, plot in PLOTS.items() if plot.subject == "experiments"]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, _empty_warehouse_bytes):
    folder = tmp_path_factory.mktemp("spectra")
    (folder / "agndb.duckdb").write_bytes(_empty_warehouse_bytes)
    db, gap = agndb.open(folder / "agndb.duckdb", progress=False), abs(WAVELENGTH_AA - 6500) < 100
    for fiber, (fraction, z) in enumerate([(0.4, 0.2), (-0.2, 0.2), (0.4, 0.9)], start=1):
        flux = mixture(fraction).flux(0.2)
        db.ingest_spectra(write_spec(folder, flux, fiber=fiber, z=z, ivar=np.where(gap, 0, 4)), mw_ebv=0)
    table = np.column_stack([WAVELENGTH_AA, mixture(0.6).flux(0.2), np.ones_like(WAVELENGTH_AA)])
    np.savetxt(folder / f"{HOSTILE}.txt", table)
    db.ingest_spectra(folder / f"{HOSTILE}.txt", z=0.2, flux_unit="1e-17 erg/(s cm2 Angstrom)")
    db.fit_spectra("paper", templates="builtin")
    db.run_experiments(realisations=10, templates="builtin")
    return db


def line_of(axes, label):
    return next(line for line in axes.lines if line.get_label().startswith(label)).get_xydata().T


def test_the_spectrum_figure_shows_the_planted_components(fitted):
    axes = fitted.plot("spectrum", name_of(1)).axes[0]
    assert "paper: host fraction 0.40" in axes.figure.get_suptitle()
    for label, kind in ("Host", "host"), ("AGN", "agn"):
        rest_aa, flux = line_of(axes, label)
        assert np.nanmedian(abs(flux / mixture(0.4).component(kind, rest_aa) - 1)) < 0.01
    rest_aa, flux = line_of(axes, "Spectrum")
    assert np.isnan(flux[abs(1.2 * rest_aa - 6500) < 90]).all()
    assert "unphysical_host" in fitted.plot("spectrum", name_of(2)).get_suptitle()


@pytest.mark.parametrize(("fiber", "z"), [(1, 0.2), (3, 0.9)])
def test_the_spectrum_figure_shows_every_pixel_whether_fitted_or_not(fitted, fiber, z):
    main, *others = fitted.plot("spectrum", name_of(fiber)).axes
    assert main.get_xlim() == pytest.approx(WAVELENGTH_AA[[0, -1]] / (1 + z))
    assert max(axes.get_ylim()[1] for axes in (main, *others)) > mixture(0.4).flux(0.2).max()
    assert main.lines[0].get_xdata() == pytest.approx(WAVELENGTH_AA / (1 + z))


def test_a_very_long_id_gets_a_short_file_name(db, empty_warehouse, cli, tmp_path):
    db.ingest_spectra(write_spec(tmp_path, 20.0))
    db.sql("update spectra set spectrum_id = repeat('é', 300)")
    assert (tmp_path / cli("plot", "spectrum", "é" * 300).stdout.strip()).is_file()
    with pytest.raises(AgndbError, match="Cannot write"):
        db.plot("spectrum", "é" * 300, path=tmp_path / f"{'é' * 300}.png")


def test_a_spectrum_beyond_the_methods_redshifts_is_no_undetected_host(fitted):
    assert "redshift_too_high" in fitted.sql("from decompositions").filter(spectrum_id=name_of(3))["status"]
    assert set(fitted.sql("from host_detections")["spectrum_id"]) == {name_of(1), name_of(2), HOSTILE}


def test_names_are_drawn_as_text(fitted, tmp_path):
    fitted.plot("spectrum", HOSTILE, path=tmp_path / "one.pdf")
    assert len(fitted.plot("spectrum-examples", path=tmp_path / "all.pdf").axes) == 2


@pytest.mark.parametrize("count", [1, 4000])
def test_every_population_figure_is_drawn_from_few_spectra_or_many(db, empty_warehouse, count):
    host = {"pipeline_class": "QSO", "status": "ok", "snr_i": 20.0, "host_fraction": 0.5, "has_imaging": True}
    invent_decompositions(db, count, **(host if count == 1 else {}))
    for name in POPULATION:
        assert all(axes.has_data() for axes in db.plot(name).axes)


def test_the_optional_lines_follow_the_users_constants(db, empty_warehouse):
    invent_decompositions(db, 30)
    assert not any("Edd" in line.get_label() for line in db.plot("host-agn").axes[1].lines)
    axes = db.plot("host-agn", parameters={"mass_to_light": 4, "bolometric_correction": 12}).axes[1]
    agn, host = line_of(axes, "0.01 ")
    assert agn[0] == pytest.approx(5 + db.sql("select eddington_abs_r(?, 4, 12)", [host[0]]).item())
    axes = db.plot("colour-magnitude", parameters={"colour_at_m_star": 0.7, "colour_slope": -0.1}).axes[0]
    abs_r, colour = line_of(axes, "Early")
    assert colour == pytest.approx(0.7 - 0.1 * (abs_r + 21.35))


def test_the_simulation_figures_show_the_trials(fitted):
    figures = {name: fitted.plot(name) for name in SIMULATIONS}
    assert all(figure.axes[0].has_data() for figure in figures.values())
    expected = fitted.sql("select coverage, phi_host_rms from experiment_coverage order by coverage")
    assert figures["sim-coverage"].axes[0].lines[0].get_xydata() == pytest.approx(expected.to_numpy())
    trials = fitted.sql("from experiment_trials").filter(experiment="snr", snr=10, true_host_fraction=0.1)
    ellipse = figures["sim-confidence"].axes[0].patches[0]
    on_circle = ellipse.get_patch_transform().inverted().transform(trials.select("phi_host", "theta_host"))
    assert (np.hypot(*on_circle.T) < 1).mean() == 0.9


def test_an_empty_warehouse_says_what_to_run(db, empty_warehouse):
    for name in (*POPULATION, *SIMULATIONS):
        with pytest.raises(NothingToPlot, match="Run 'agndb"):
            db.plot(name)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("spectrum", "1234"), {}, "nearest names"),
        (("spectrum", name_of(1)), {"method": "best"}, "no method 'best'"),
        (("bpt",), {"method": "best"}, "no method 'best'"),
        (("host-angles",), {"method": "robust"}, "by the robust method"),
        (("host-agn",), {}, "needs cmodel magnitudes"),
        (("host-agn",), {"parameters": {"mass_to_light": 4}}, "and bolometric_correction"),
        (("host-agn",), {"parameters": {"mass_to_light": 0, "bolometric_correction": 9}}, "cannot be 0"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(fitted, arguments, options, message):
    with pytest.raises(AgndbError, match=message):
        fitted.plot(*arguments, **options)
