"""The report in a real browser, against what SQL says of the same warehouse."""

import csv
import shlex
from urllib.parse import urlencode

import numpy as np
import pytest
from typer.testing import CliRunner

from agndb.cli import app
from agndb.figures import PLOTS
from agndb.report import gallery
from agndb.report.packing import FLUX_BITS, packed
from agndb.results.spectra.line_fits import read_line_fits
from agndb.warehouse import Warehouse

from support.vetted import CATALOG, HOSTILE, HOSTILE_SPECTRUM, PEAK_FLUX, chromium, fitted_warehouse


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, _empty_warehouse_bytes):
    path = tmp_path_factory.mktemp("vetted") / "agndb.duckdb"
    path.write_bytes(_empty_warehouse_bytes)
    return fitted_warehouse(path)


@pytest.fixture(scope="module")
def site(fitted):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            gallery, "PLOTS", {name: PLOTS[name] for name in ("xray-optical", "angle-distributions")}
        )
        return fitted.report(fitted.path.parent / "report", workers=1).parent


class Reader:
    """One tab, which all the tests share, since loading the libraries takes longer than a test."""

    def __init__(self, browser, site):
        self.page, self.site, self.problems = browser.new_page(offline=True), site, []
        self.page.set_default_timeout(30_000)
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.page.on("requestfailed", self._note_failure)

    def _note_failure(self, request):
        if request.failure != "net::ERR_ABORTED":  # As for a picture that the window's width rules out.
            self.problems.append(request)

    def open(self, name, **entries):
        self.page.goto(f"{(self.site / f'{name}.html').as_uri()}#{urlencode(entries)}")
        if name in ("sources", "spectra"):
            self.settle()

    def settle(self):
        self.page.wait_for_function("document.getElementById('listing')?.dataset.shown === location.hash")

    def after(self, action):
        """Do something that changes the address, and wait for the page to follow."""
        before = self.page.url
        action()
        self.page.wait_for_url(lambda url: url != before)
        self.settle()

    def press(self, key):
        self.after(lambda: self.page.keyboard.press(key))

    def ids(self):
        return self.page.locator("#table tbody a").all_text_contents()

    def selected(self):
        return int(self.page.locator("#count").inner_text().split()[0])

    def text(self, selector):
        return self.page.locator(selector).first.inner_text()

    def traces(self, plot="#object .plot"):
        return {each["name"]: each for each in self.page.locator(plot).first.evaluate("plot => plot.data")}


@pytest.fixture(scope="module")
def _reader(site):
    with chromium() as browser:
        yield Reader(browser, site)


@pytest.fixture
def reader(_reader):
    """The test fails if anything goes wrong in the page, or it asks the network for anything."""
    _reader.problems.clear()
    yield _reader
    assert not _reader.page.evaluate("window.hacked")
    assert not _reader.problems


def count(db, where):
    return db.sql(f"select count(*) from sed_results where {where}").item()


def test_the_first_page_counts_as_sql_does_and_each_count_opens_its_rows(reader, fitted):
    reader.open("index")
    group = reader.page.locator(".group", has_text=CATALOG)
    n_reliable = count(fitted, "reliable and catalog <> 'other'")
    assert f"10 sources: {n_reliable} reliable, and {10 - n_reliable} not" in group.inner_text()
    assert "There is no redshift" in group.inner_text()
    assert "Reliable means" in reader.text("main")
    for count_shown, link in group.locator("a").evaluate_all("links => links.map(a => [a.text, a.href])"):
        reader.page.goto(link)
        reader.settle()
        assert reader.selected() == int(count_shown)


def test_random_filters_select_what_sql_selects(reader, fitted):
    rng = np.random.default_rng(0)
    tests = [
        *("z>1.25", "z <= 1.1", "reliable", "host_constrained", "log_mass_p50 >= 11.1", "dec = -4.5"),
        *(
            "z is null",
            "family is not null",
            "status != 'ok'",
            "catalog = '<b>toy''s</b>'",
            "reliable = false",
        ),
    ]

    def condition(depth):
        if not depth:
            return rng.choice(tests)
        form = rng.choice(["{} and {}", "{} or {}", "not ({} or {})", "not {} AND ({})"])
        return form.format(condition(depth - 1), condition(rng.integers(depth)))

    conditions = tests + [condition(2) for _ in range(60)]
    reader.open("sources")
    found = reader.page.evaluate(
        """async (conditions) => {
            const listing = await Listing.open(byId("listing").dataset);
            await listing.need(listing.columns.map((column) => column.name));
            const rows = Array.from({ length: listing.count }, (_, place) => listing.row(place));
            return conditions.map((text) => rows.filter(new Filter(listing, text).test).length);
        }""",
        conditions,
    )
    counts = ", ".join(f"count(*) filter ({each}) as n{i}" for i, each in enumerate(conditions))
    assert tuple(found) == fitted.sql(f"select {counts} from sed_results").row(0)


@pytest.mark.parametrize(
    ("text", "message"),
    [("mass > 3", "Try log_mass"), ("z > high", "z is a number"), ("(z > 1", "not closed"), ("z >", "lacks")],
)
def test_a_filter_that_makes_no_sense_says_why(reader, text, message):
    reader.open("sources", filter=text)
    assert message in reader.text("#filter-problem")
    assert reader.ids() == []


def test_a_sorted_selection_is_stepped_through_and_found_again(reader, fitted):
    reader.open("sources")
    reader.page.get_by_label("Filter").fill("z>1.25")
    reader.press("Enter")
    for _ in range(2):
        reader.after(reader.page.locator("#table th").get_by_text("z", exact=True).click)
    expected = fitted.sql("select source_id from sed_results where z > 1.25 order by z desc")[
        "source_id"
    ].to_list()
    assert reader.ids() == expected
    reader.press("j")
    for key, place in ("ArrowRight", 1), ("j", 2), ("ArrowLeft", 1):
        reader.press(key)
        assert reader.text("#object h1") == expected[place]
    reader.press("Escape")
    reader.page.reload()
    reader.settle()
    assert (reader.ids(), reader.page.get_by_label("Filter").input_value()) == (expected, "z>1.25")
    reader.after(reader.page.go_back)
    assert reader.text("#object h1") == expected[1]


def test_the_second_page_ends_with_the_missing_values_and_its_rows_open(reader):
    reader.open("sources", sort="z")
    assert reader.ids()[:2] == ["s0", "s0"]
    reader.after(reader.page.locator(".dt-paging-button.next").click)
    assert reader.ids()[-1] == "u59"
    reader.after(reader.page.get_by_role("link", name="u59").click)
    assert reader.text("#object h1") == "u59"
    reader.press("Escape")
    assert reader.ids()[-1] == "u59"


def test_the_csv_has_the_selection_exactly_and_no_formula(reader, fitted):
    reader.open("sources", filter="z > 1.15", sort="z", columns="log_mass_p50")
    with reader.page.expect_download() as download:
        reader.page.get_by_role("button", name="Save as CSV").click()
    with download.value.path().open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    expected = fitted.sql("from sed_results where z > 1.15 order by z")
    assert [row["source_id"] for row in rows] == [f"'{HOSTILE}", *expected["source_id"][1:]]
    for name in "z", "log_mass_p16", "log_mass_p50":
        assert [float(row[name]) if row[name] else None for row in rows] == expected[name].to_list()


def test_a_plot_of_two_columns_shows_limits_and_leads_to_its_objects(reader, fitted):
    reader.open("sources", filter="z > 1.15", x="z", y="log_l_x")
    traces = reader.traces("#scatter .plot").values()
    points = sorted(
        each
        for trace in traces
        for each in zip(trace["x"], trace["y"], trace["marker"]["symbol"], strict=True)
    )
    expected = fitted.sql(
        "select z, log_l_x, case when l_x_is_limit then 'triangle-down-open' else 'circle' end "
        "from sed_results join sed_xrays using (catalog, source_id) where z > 1.15 order by z"
    )
    assert points == expected.rows()
    assert {symbol for *_, symbol in points} == {"circle", "triangle-down-open"}
    reader.open("sources", filter="SCRIPT", x="z", y="log_l_x")
    reader.page.locator("#scatter .scatterlayer .point").hover(force=True)
    assert HOSTILE in reader.page.locator(".hovertext").text_content()
    reader.after(lambda: reader.page.locator("#scatter .scatterlayer .point").click(force=True))
    assert reader.text("#object h1") == HOSTILE
    assert CATALOG in reader.text("#object p")


def test_a_box_on_the_plot_narrows_the_filter_and_a_column_can_be_added(reader, fitted):
    reader.open("sources", filter="z > 1.15 or z < 0", x="z", y="ra")
    reader.page.locator("[data-title='Box Select']").dispatch_event("click")
    reader.page.locator("#scatter .plot").scroll_into_view_if_needed()
    frame = reader.page.locator("#scatter .nsewdrag").bounding_box()
    reader.page.mouse.move(frame["x"] + 0.5 * frame["width"], frame["y"] + frame["height"] - 20)
    reader.page.mouse.down()
    reader.page.mouse.move(frame["x"] + frame["width"] - 2, frame["y"] + 2, steps=3)
    reader.after(reader.page.mouse.up)
    assert reader.ids() == ["bare", "negative", "s8", "s10", "bare"]
    assert reader.selected() == count(fitted, reader.page.get_by_label("Filter").input_value())
    reader.page.get_by_text("Choose columns").click()
    reader.after(reader.page.locator("#chooser input[value=dec]").click)
    assert reader.page.locator("#table tbody td").last.inner_text() == "−4.50000"


def test_a_bad_fit_names_the_band_that_misses(reader):
    reader.open("sources", id="outlier")
    assert "Not reliable" in reader.text(".verdict")
    assert len(reader.text(".verdict li").split()) > 5
    assert "vista_h" in reader.page.locator("#object .annotation").all_text_contents()
    assert "1.6" in reader.page.locator(".missed", has_text="vista_h").inner_text()
    reader.open("sources", filter="worst_band = vista_h and worst_residual < -3")
    assert reader.ids() == ["outlier"]


@pytest.mark.parametrize(("catalog", "namesake"), [(CATALOG, "other"), ("other", CATALOG)])
def test_the_drawn_model_passes_through_a_good_fits_photometry(reader, catalog, namesake):
    reader.open("sources", id="s0", catalog=catalog)
    model, observed = (reader.traces()[name] for name in ("Whole model", "Observed"))
    assert len(observed["x"]) == 10
    assert np.median(np.interp(observed["x"], model["x"], model["y"]) / observed["y"]) == pytest.approx(
        1, abs=0.1
    )
    assert f"Also in {namesake}" in reader.text("#object p")


def test_limits_are_shown_as_limits(reader, fitted):
    reader.open("sources", id="bare", catalog="other")
    limit = fitted.sql(
        "select log_mass_limit from sed_results where source_id = 'bare' and catalog = 'other'"
    ).item()
    assert (
        f"< {limit:.2f}"
        in reader.page.locator(".quantities tr", has_text="95% upper limit on").first.inner_text()
    )
    reader.open("sources", id="bare", catalog=CATALOG)
    mass = reader.page.locator(".quantities tr", has_text="log_mass").first.locator(".n").inner_text()
    draws = fitted.sql(
        "select log_mass from sed_samples "
        "where source_id = 'bare' and family = 'agn_galaxy' and catalog <> 'other'"
    )
    assert mass.split()[0] == "<"
    assert float(mass.split()[1]) == pytest.approx(np.percentile(draws, 95), abs=0.05)
    reader.open("sources", id="limited")
    assert len(reader.traces()["Upper limit"]["x"]) == 1
    assert "<" in reader.page.locator(".bands tr", has_text="irac_2").inner_text()
    assert "<" in reader.page.locator(".quantities tr", has_text="log_l_x").first.inner_text()


def test_a_failed_fit_shows_its_photometry_and_why(reader):
    reader.open("sources", id="no_z")
    assert "There is no redshift" in reader.text(".verdict")
    assert {name: len(trace["x"]) for name, trace in reader.traces().items()} == {"Observed": 10}
    reader.open("sources", id="absent")
    assert "has no absent" in reader.text("#object")


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_a_spectrum_shows_its_components_mass_and_strongest_line(reader, fitted, method):
    reader.open("spectra", id="quasar", method=method)
    stored, traces = fitted.components("quasar", method=method), reader.traces()
    assert traces["Spectrum"]["x"] == pytest.approx(stored["rest_aa"].to_numpy(), rel=5e-6)
    for label, name in ("Spectrum", "flux"), ("Host galaxy", "host"), ("AGN", "agn"):
        assert traces[label]["y"] == pytest.approx(stored[name].to_numpy(), rel=1e-3, nan_ok=True)
    assert (
        reader.page.locator("#object .plot").first.evaluate("plot => plot.layout.yaxis.range[1]") > PEAK_FLUX
    )
    mass = fitted.sql(
        "select log_mass_bh from spectrum_quantities where spectrum_id = 'quasar' and method = ?", [method]
    )
    shown = reader.page.locator(".quantities tr", has_text="log_mass_bh").first.locator(".n").inner_text()
    assert float(shown.split()[0]) == pytest.approx(mass.item(), abs=0.01)


def test_the_continuum_can_fill_the_frame(reader):
    reader.open("spectra", id="quasar")
    reader.after(reader.page.get_by_role("link", name="Enlarge the continuum").click)
    low, high = reader.page.locator("#object .plot").first.evaluate("plot => plot.layout.yaxis.range")
    assert -5 < low < 0 < 30 < high < PEAK_FLUX / 3


def test_a_spectrums_line_fits_are_the_stored_ones_at_their_wavelengths(reader, fitted):
    with Warehouse(fitted.path).reading() as connection:
        windows = read_line_fits(connection, ["quasar"])["quasar", "robust"]
    reader.open("spectra", id="quasar")
    assert len(windows) == reader.page.locator("#object .plot").count() - 1 >= 2
    for number, window in enumerate(windows, 1):
        traces = reader.traces(f"#object .plot >> nth={number}")
        assert traces["Fit"]["x"] == pytest.approx(window.rest_aa, rel=5e-6)
        assert traces["Fit"]["y"] == pytest.approx(window.model, rel=1e-3)
        residuals = (window.flux - window.model) / window.error
        assert traces["Residual"]["y"] == pytest.approx(residuals, rel=0.02, abs=0.5, nan_ok=True)


def test_every_spectrum_has_a_view_even_if_it_was_not_decomposed(reader):
    reader.open("spectra", id="far")
    assert "too high" in reader.text(".verdict")
    assert "Host galaxy" not in reader.traces()
    assert len(reader.traces()["Spectrum"]["y"]) == 3850
    reader.open("spectra", id=HOSTILE_SPECTRUM)
    assert reader.text("#object h1") == HOSTILE_SPECTRUM


def test_curves_of_any_size_and_sign_survive_packing(reader):
    rng = np.random.default_rng(0)
    values = rng.normal(size=500) * 10.0 ** rng.uniform(-30, 30, 500)
    values[::7], values[::11] = np.nan, 0
    reader.open("spectra", id="far")
    found = reader.page.evaluate("curve => unpack(curve)", packed(values))
    assert found == pytest.approx(values, rel=2.0 ** -(FLUX_BITS + 1), abs=0, nan_ok=True)


def test_a_figures_command_draws_that_figure_and_its_symbols_are_defined(reader, fitted, monkeypatch):
    reader.open("populations")
    assert "L₃₀₀₀ is λL_λ" in reader.text("figcaption")
    commands = reader.page.locator("figcaption code").all_text_contents()
    # The other catalogue's fits used its X-rays, so it has no relation between them and the disc.
    assert [shlex.split(each)[-1] for each in commands] == [CATALOG, "robust", "paper"]
    monkeypatch.chdir(fitted.path.parent)
    assert CliRunner().invoke(app, [*shlex.split(commands[-1])[1:], "-o", "drawn.svg"]).exit_code == 0
    assert "Method: paper" in fitted.path.with_name("drawn.svg").read_text("utf-8")
    reader.open("papers")
    assert "by the method of Vanden Berk" in reader.text("main")


@pytest.mark.parametrize("width", [390, 1024])
def test_no_page_is_wider_than_the_window_and_figures_stay_legible(reader, width):
    reader.page.set_viewport_size({"width": width, "height": 800})
    views = [("sources", {"x": "z", "y": "ra"}), ("sources", {"id": HOSTILE}), ("spectra", {"id": "quasar"})]
    for name, entries in [*views, *((name, {}) for name in ("index", "papers", "runs", "populations"))]:
        reader.open(name, **entries)
        assert reader.page.evaluate("document.documentElement.scrollWidth") <= width, name
    scales = reader.page.locator("img").evaluate_all(
        "images => images.map(each => each.width / each.naturalWidth)"
    )
    assert min(scales) * 8 / 72 * gallery.SCREEN_DPI > 9.5  # Pixels, for the figures' 8-point labels.
