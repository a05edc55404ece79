import numpy as np
import pytest

from agndb.errors import AgndbError
from agndb.fitting.spectra.quantities.line_list import read_line_list

from support.quantities import REST_AA, Quasar, gaussian, lines_of, observed

NEON = """
[windows.neon]
range_aa = [3380, 3480]
[lines.nev]
wavelength_aa = 3426.85
"""


def test_added_lines_are_measured_in_new_and_in_built_in_windows():
    flux = Quasar().flux(REST_AA) + 20 * gaussian(REST_AA, 3426.85, 150) + 12 * gaussian(REST_AA, 6680.0, 150)
    lines = lines_of(
        observed(flux, 50), NEON + "[lines.hei]\nwavelength_aa = 6680.0\n[lines.heii]\nis_reported = true"
    )
    assert lines["nev"].flux == pytest.approx(20, rel=0.02)
    assert lines["hei"].flux == pytest.approx(12, rel=0.2)
    assert lines["heii"].status == "not_detected"


@pytest.mark.parametrize(
    "masks", ["observed_masks_aa = [[4340, 4440]]", "[windows.mgii]\nmasks_aa = [[2893, 2960]]"]
)
def test_masked_pixels_have_no_effect(masks):
    flux = Quasar().flux(REST_AA)
    spoilt = flux + 3 * (np.abs(REST_AA - 2925) < 30)
    clean, masked, unmasked = (
        lines_of(observed(each, 30, z=0.5), text)["mgii"].flux
        for each, text in [(flux, masks), (spoilt, masks), (spoilt, "")]
    )
    assert masked == pytest.approx(clean, rel=0.002)
    assert unmasked != pytest.approx(clean, rel=0.01)


def test_limits_on_the_narrow_width_hold():
    text = NEON.replace("[lines", "narrow_fwhm_km_s = [100, 300]\nwing_fwhm_km_s = [100, 300]\n[lines")
    flux = Quasar().flux(REST_AA) + 20 * gaussian(REST_AA, 3426.85, 160)
    assert lines_of(observed(flux, 10), text)["nev"].observed_fwhm_km_s == pytest.approx(300, rel=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[lines", "not valid TOML"),
        ("[line.a]", "The keys are"),
        ("lines = 3", "needs a heading"),
        ("[lines.a]", "needs wavelength_aa"),
        ("[lines.a]\nwavelength = 5000", "nearest keys are .*wavelength_aa"),
        ("[lines.a]\nwavelength_aa = nan", "positive number"),
        ("[lines.a]\nwavelength_aa = 12821", r"in no window.*\[12436, 13206\]"),
        ("[lines.'a b']\nwavelength_aa = 5000", "only letters"),
        ("[lines.oiii]\nfwhm_km_s = [100, 500]", "narrow_fwhm_km_s"),
        ("[lines.hbeta]\nfwhm_km_s = [5000, 100]", "two rising"),
        ("[lines.heii]\nn_gaussians = 2", "one Gaussian only"),
        ("[lines.heii]\nprofile_of = 'halpha'", "broad line in its window"),
        ("[windows.a]\nrange_aa = [8000, 9000]", "from 1 to 40 lines"),
        ("[windows.oii]\ncontinuum_aa = 5100", "outside its range"),
    ],
)
def test_a_faulty_list_is_refused_with_the_cause(text, message):
    with pytest.raises(AgndbError, match=message):
        read_line_list(text)
