import numpy as np
import pytest
from sedpy.observate import Filter, list_available_filters

from agndb import AgndbError
from agndb.ingest.bands import (
    PAPER_BANDS,
    ab_minus_vega_mag,
    known_band,
    load_band,
    published_vega_offset_mag,
)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("HSC-g", "hsc_g"),
        (" HSC_G ", "hsc_g"),
        ("vista_vircam_Ks", "vista_ks"),
        ("IRAC1", "irac_1"),
        ("sdss_r0", "sdss_r"),
        ("WISE 3", "wise_w3"),
        ("g", None),
    ],
)
def test_loose_spellings(spelling, name):
    assert known_band(spelling) == name


@pytest.mark.parametrize("name", PAPER_BANDS)
def test_the_papers_curves_and_unpublished_vega_offsets_are_sedpys(name):
    band = load_band(name)
    theirs = Filter(band.origin)
    assert band.name == name
    np.testing.assert_array_equal(band.wavelength_aa, theirs.wavelength)
    np.testing.assert_array_equal(band.transmission, theirs.transmission)
    expected = published_vega_offset_mag(name) or -theirs.ab_to_vega
    assert ab_minus_vega_mag(band) == pytest.approx(expected, abs=1e-4)


def test_every_sedpy_filter_loads_under_its_own_name():
    names = list_available_filters()
    assert [load_band(name).origin for name in names] == names


def test_an_unknown_band_is_refused_with_the_nearest_names():
    with pytest.raises(AgndbError, match=r"'vsta_j' is no known band.*vista_j"):
        load_band("vsta_j")


def test_own_curve_is_sorted_and_trimmed(tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("wavelength,response\n5200,0\n5100,0.5\n5000,1\n4900,1e-9\n4000,0\n6000,0\n")
    band = load_band("mine", file)
    assert (band.name, band.origin) == ("mine", str(file))
    assert band.wavelength_aa.tolist() == [4900, 5000, 5100, 5200]


def test_a_curve_in_nanometres_is_refused(tmp_path):
    (tmp_path / "nm.dat").write_text("490 0\n500 1\n510 0\n")
    with pytest.raises(AgndbError, match="looks like nm"):
        load_band("mine", tmp_path / "nm.dat")


@pytest.mark.parametrize(
    ("name", "offset"), [("wise_w1", 2.699), ("wise_w4", 6.620), ("vista_ks", 1.827), ("ukirt_wfcam_k", 1.9)]
)
def test_a_published_vega_offset_follows_the_filter(name, offset):
    assert ab_minus_vega_mag(load_band(name)) == ab_minus_vega_mag(load_band("mine", name)) == offset


def test_published_vega_offsets_are_near_those_computed_from_the_curves():
    for name in filter(
        published_vega_offset_mag, [*list_available_filters(), "ukirt_wfcam_z", "ukirt_wfcam_y"]
    ):
        band = load_band(name)
        if band.mean_wavelength_aa < 3e5:
            computed = -Filter(name, data=(band.wavelength_aa, band.transmission)).ab_to_vega
            assert ab_minus_vega_mag(band) == pytest.approx(computed, abs=0.04), name


@pytest.mark.parametrize(("microns", "correction"), [(12, 1.10), (25, 1.10), (60, 1.05), (100, 1.01)])
def test_iras_curves_give_the_published_colour_corrections_of_a_flat_spectrum(microns, correction):
    band = load_band(f"iras_{microns}")
    x = np.log(band.wavelength_aa)
    mean_aa = np.trapezoid(band.transmission * band.wavelength_aa, x) / np.trapezoid(band.transmission, x)
    assert 1e4 * microns / mean_aa == pytest.approx(correction, abs=0.01)


@pytest.mark.parametrize(
    ("name", "microns"),
    [
        ("akari_s9w", 8.6),
        ("AKARI.FIS.N160", 160),
        ("scuba2_850", 850),
        ("ALMA_343GHz", 874),
        ("Euclid_NISP_H", 1.77),
    ],
)
def test_the_added_filters_lie_where_they_should(name, microns):
    assert load_band(name).mean_wavelength_aa == pytest.approx(1e4 * microns, rel=0.02)


@pytest.mark.parametrize(
    "text",
    [
        "# wavelength [nm]\n1000 0\n1200 1\n2400 1\n2500 0\n",
        "lambda_um;T\n1,0;0\n1,2;1\n2,4;1\n2,5;0\n",
        "# J 1.2 um\n# energy\n10000 0\n12000 1\n24000 2\n25000 0\n",
        "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: w, unit: nm, datatype: float64}\n"
        "# - {name: response, datatype: float64}\nw response\n1000 0\n1200 1\n2400 1\n2500 0\n",
        '<VOTABLE><RESOURCE><TABLE><PARAM name="DetectorType" value="0" datatype="char" arraysize="*"/>'
        '<FIELD name="Wavelength" unit="AA" datatype="float"/><FIELD name="Transmission" datatype="float"/>'
        "<DATA><TABLEDATA><TR><TD>10000</TD><TD>0</TD></TR><TR><TD>12000</TD><TD>1</TD></TR>"
        "<TR><TD>24000</TD><TD>2</TD></TR><TR><TD>25000</TD><TD>0</TD></TR></TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>",
    ],
)
def test_a_curves_stated_unit_and_convention_are_applied(tmp_path, text):
    (tmp_path / "curve").write_text(text)
    band = load_band("mine", tmp_path / "curve")
    assert band.wavelength_aa == pytest.approx([10000, 12000, 24000, 25000])
    assert band.transmission / band.transmission.max() == pytest.approx([0, 1, 1, 0])


def test_a_curve_far_from_its_bands_wavelength_is_refused(tmp_path):
    (tmp_path / "ks.dat").write_text("1900 0\n2150 1\n2400 0\n")
    with pytest.raises(AgndbError, match="wavelength in nm"):
        load_band("vista_ks", tmp_path / "ks.dat")
