"""One known spectrum, written as each telescope's pipeline would, must come back the same."""

import numpy as np
import pytest
import specutils
from astropy import nddata, units
from astropy.io import fits
from astropy.table import Table

from agndb import AgndbError
from agndb.ingest.spectra.files import read_spectra
from agndb.ingest.spectra.options import ReadOptions

from support.shared import shared_path
from support.spectra import spec_file

CGS = "erg / (s cm2 Angstrom)"
N_PIXELS = 1200
AXIS_AA = 5000 + 1.5 * np.arange(N_PIXELS)
BAD = slice(300, 320)
IS_BAD = np.isin(np.arange(N_PIXELS), np.arange(N_PIXELS)[BAD])


def truth(vacuum_aa):
    """In 1e-17 erg/s/cm²/Å. Air's 85 km/s would change the line's sides by a tenth of its height."""
    return 20 + 100 * np.exp(-0.5 * ((vacuum_aa - 6000) / 10) ** 2)


def vacuum_of(air_aa):
    """Edlén's refractive index, which the reader does not use."""
    s2 = (1e4 / air_aa) ** 2
    return air_aa * (1 + 6.4328e-5 + 2.94981e-2 / (146 - s2) + 2.554e-4 / (41 - s2))


FLUX, AIR_FLUX, ERROR = truth(AXIS_AA), truth(vacuum_of(AXIS_AA)), np.full(N_PIXELS, 2.0)
SPOILT = np.where(IS_BAD, 500, FLUX)
JANSKY = 1e-17 * AXIS_AA**2 / 2.99792458e18 * 1e23
LINEAR = {"CRVAL1": 5000.0, "CDELT1": 1.5, "CRPIX1": 1.0}


def read(path, **options):
    return read_spectra(path, ReadOptions.of(**{"columns": None} | options).for_one_file())


def image(data, name=None, **cards):
    hdu = fits.PrimaryHDU(data) if name is None else fits.ImageHDU(data, name=name)
    hdu.header.update({key.replace("__", "-"): value for key, value in cards.items()})
    return hdu


def table(columns, name=None, **cards):
    """`columns` has values, or values and a unit."""
    pairs = {key: each if isinstance(each, tuple) else (each, None) for key, each in columns.items()}
    hdu = fits.BinTableHDU(Table({key: values for key, (values, _) in pairs.items()}), name=name)
    for column, (_, unit) in zip(hdu.columns, pairs.values(), strict=True):
        column.unit = unit
    hdu.header.update(cards)
    return hdu


def plain(cards=None, **columns):
    usual = {"wave": AXIS_AA, "flux": (FLUX * 1e-17, CGS), "err": ERROR * 1e-17}
    kept = {name: each for name, each in (usual | columns).items() if each is not None}
    return [image(None), table(kept, **cards or {})]


def iraf_bands():
    labels = (
        "spectrum - weights variance",
        "raw - weights none",
        "background - fit",
        "sigma - weights variance",
    )
    data = 1e-17 * np.array([AIR_FLUX, AIR_FLUX + 1, AIR_FLUX * 0, ERROR])[:, None]
    cards = {f"BANDID{number}": label for number, label in enumerate(labels, 1)}
    cards |= {"APNUM1": "1 1 2 3", "CUNIT1": "deg", "WAT1_001": "wtype=linear units=angstroms"}
    return [image(data, CRVAL1=5003.0, CD1_1=1.5, CRPIX1=3, BUNIT="erg/cm2/s/A", CTYPE1="LINEAR", **cards)]


def with_errors(flux, error_name="ERR", error=ERROR, **cards):
    return [image(flux, BUNIT="1E-17 erg/cm^2/s/Ang", **cards), image(error, error_name)]


def iraf_multispec():
    halves = [(1, 5000.0), (2, 5000.0 + 1.5 * 600)]
    text = "wtype=multispec " + " ".join(
        f'spec{n} = "{n} {n} 0 {start} 1.5 600 0. 1 2"' for n, start in halves
    )
    cards = {f"WAT2_{n + 1:03}": text[68 * n : 68 * (n + 1)] for n in range(2)}
    cards |= {"WAT0_001": "system=multispec", "WAT1_001": "wtype=multispec label=Wavelength units=angstroms"}
    data = 1e-17 * np.array([AIR_FLUX, ERROR]).reshape(2, 2, 600)
    axes = {"CTYPE1": "MULTISPE", "CTYPE2": "MULTISPE", "CTYPE3": "LINEAR", "WCSDIM": 3}
    return [image(data, BUNIT="erg/cm2/s/A", BANDID1="spectrum", BANDID2="sigma", **axes, **cards)]


def eso():
    unit = "10**(-16)erg.cm**(-2).s**(-1).angstrom**(-1)"
    columns = {"WAVE": (AXIS_AA[None] / 10, "nm"), "QUAL": 256 * IS_BAD[None].astype("i4")}
    columns |= {"FLUX": (np.where(IS_BAD, 9, AIR_FLUX / 10)[None], unit), "ERR": (ERROR[None] / 10, unit)}
    columns |= {"FLUX_REDUCED": (FLUX[None], "adu"), "SNR": FLUX[None]}
    return [image(None, TELESCOP="ESO-VLT-U2", SPEC_RES=5000), table(columns, TUCD1="em.wl;obs.atmos")]


def hst(instrument):
    def rows(values):
        return values.reshape(2, -1)[::-1]

    columns = {"WAVELENGTH": rows(AXIS_AA), "FLUX": rows(SPOILT * 1e-17), "ERROR": rows(ERROR * 1e-17)}
    columns["DQ"] = rows(np.where(IS_BAD, 8, 1024).astype("i2"))
    scalars = "SPORDER NELEM A2CENTER EXTRSIZE MAXSRCH BK1SIZE BK2SIZE BK1OFFST BK2OFFST OFFSET"
    columns |= dict.fromkeys(scalars.split(), np.ones(2))
    primary = image(None, TELESCOP="HST", INSTRUME=instrument, X1DCORR="COMPLETE", NEXTEND=1)
    return [primary, table(columns, "SCI", SDQFLAGS=31743)]


def jwst(*sources):
    columns = {"WAVELENGTH": (AXIS_AA / 1e4, "um"), "FLUX": (SPOILT * JANSKY, "Jy")}
    columns |= {"FLUX_ERROR": (ERROR * JANSKY, "Jy"), "DQ": np.where(IS_BAD, 1, 4).astype("u4")}
    tables = [
        table(columns, "EXTRACT1D", EXTVER=n, SRCTYPE="EXTENDED", SOURCEID=source, SRCRA=source, SRCDEC=2.0)
        for n, source in enumerate(sources, 1)
    ]
    return [image(None, TELESCOP="JWST"), *tables, table({"ASDF_METADATA": [0]}, "ASDF")]


def gama():
    rows = {
        "ROW1": "Spectrum",
        "ROW2": "Error",
        "ROW3": "Spectrum_nocalib",
        "ROW4": "Error_nocalib",
        "ROW5": "Sky",
    }
    axes = {"CRVAL1": 5000.0, "CD1_1": 1.5, "CRPIX1": 1.0, "CTYPE1": "Wavelength", "CUNIT1": "Angstrom"}
    axes |= {"CD2_2": 1.0, "CTYPE2": "LINEAR"}
    data = np.array([AIR_FLUX, ERROR, 7 * AIR_FLUX, 7 * ERROR, FLUX])
    return [image(data, ORIGIN="GAMA", GAMANAME="J1", Z=0.1, NQ=2, **rows, **axes)]


def six_df():
    cards = {"OBSRA": 10.0, "OBSDEC": -5.0, "Z": 0.1, "Z_HELIO": 0.1, "QUALITY": 4, "CUNIT1": "Angstroms"}
    arms = [image(np.ones((3, 99)), f"SPECTRUM {arm}", **LINEAR, **cards) for arm in "VR"]
    spliced = image(np.array([AIR_FLUX, ERROR**2, FLUX, AXIS_AA]), "SPECTRUM VR", **LINEAR, **cards)
    return [image(np.ones((5, 5))), *(image(np.ones((5, 5)), "STAMP") for _ in range(4)), *arms, spliced]


LOG_AA = 10 ** (3.7 + 1e-4 * np.arange(N_PIXELS))
LOG = {"CRVAL1": 3.7, "CD1_1": 1e-4, "DC__FLAG": 1}
LAMOST = {"TELESCOP": "LAMOST", "CLASS": "STAR"}
ONE_ROW = {"FLUX": SPOILT, "IVAR": ERROR**-2, "WAVELENGTH": AXIS_AA, "ANDMASK": 1.0 * IS_BAD, "ORMASK": ERROR}
FILES = {
    "error in its own unit": plain(flux=(FLUX * JANSKY * 1e6, "uJy"), err=(ERROR * JANSKY * 1e3, "mJy")),
    "variance in its own unit": plain(err=None, variance=((ERROR * JANSKY) ** 2, "Jy2")),
    "inverse variance": plain(err=None, inverse_variance=(ERROR**-2, "1e34 erg-2 s2 cm4 Angstrom2")),
    "unit in the header": plain({"BUNIT": "10^-17 ergs/s/cm^2/Angs"}, flux=FLUX, err=ERROR),
    "units in the names": plain(
        wave=None, flux=None, err=None, wave_um=AXIS_AA / 1e4, flux_Jy=FLUX * JANSKY, err_Jy=ERROR * JANSKY
    ),
    "frequencies": plain(wave=(2.99792458e18 / AXIS_AA, "Hz")),
    "air by keyword": plain({"VACUUM": False}, flux=AIR_FLUX * 1e-17),
    "air by name": plain(wave=None, wave_air=AXIS_AA, flux=AIR_FLUX * 1e-17),
    "rest frame by name": plain({"Z": 0.25}, wave=None, rest_wavelength=AXIS_AA / 1.25),
    "rest frame beside observed": plain(rest_wavelength=AXIS_AA / 1.25),
    "SDSS's columns on another scale": plain(
        wave=None, err=None, loglam=np.log10(AXIS_AA), ivar=1e34 / ERROR**2
    ),
    "flags: DQ": plain(flux=SPOILT * 1e-17, DQ=IS_BAD * 4),
    "flags: good": plain(flux=SPOILT * 1e-17, gpm=~IS_BAD),
    "flags: SDSS's": plain(flux=SPOILT * 1e-17, and_mask=np.where(IS_BAD, 1 << 24, 1 << 16)),
    "flags: ESO": eso(),
    "flags: COS": hst("COS"),
    "flags: STIS": hst("STIS"),
    "flags: JWST": jwst(7),
    "flags: image": [*with_errors(SPOILT, **LINEAR, CTYPE1="WAVE"), image(IS_BAD.astype("i2"), "DQ")],
    "flags: LAMOST DR8": [image(None, **LAMOST), table({k: v[None] for k, v in ONE_ROW.items()}, "COADD")],
    "LAMOST DR1": [
        image(
            np.array([truth(LOG_AA), ERROR**-2, ERROR, 0 * ERROR, ERROR]), COEFF0=3.7, COEFF1=1e-4, **LAMOST
        )
    ],
    "IRAF bands": iraf_bands(),
    "IRAF logarithmic": with_errors(truth(vacuum_of(LOG_AA)), **LOG),
    "IRAF multispec": iraf_multispec(),
    "image in nm": with_errors(
        AIR_FLUX, "STAT", ERROR**2, CRVAL1=500, CDELT1=0.15, CUNIT1="nm", CTYPE1="AWAV"
    ),
    "standard logarithmic": with_errors(
        truth(LOG_AA), CRVAL1=LOG_AA[0], CDELT1=LOG_AA[0] * np.log(10) * 1e-4, CTYPE1="WAVE-LOG"
    ),
    "image of wavelengths": [*with_errors(FLUX, VACUUM=True), image(AXIS_AA, "WAVELENGTH")],
    "GAMA": gama(),
    "6dF": six_df(),
}


def write(folder, hdus, name="a.fits"):
    fits.HDUList(hdus).writeto(folder / name, overwrite=True)
    return folder / name


@pytest.mark.parametrize("kind", FILES)
def test_what_a_file_states_is_applied(tmp_path, kind):
    [spectrum] = read(write(tmp_path, FILES[kind]))
    is_good = ~IS_BAD if kind.startswith("flags") else np.full(N_PIXELS, True)
    np.testing.assert_array_equal(spectrum.ivar > 0, is_good)
    np.testing.assert_allclose(spectrum.flux[is_good], truth(spectrum.wavelength_aa)[is_good], rtol=2e-3)
    np.testing.assert_allclose(spectrum.ivar[is_good], 1 / 4, rtol=2e-3)
    assert spectrum.flux_calibration == ("relative" if "LAMOST" in kind or kind == "6dF" else "absolute")
    assert (spectrum.is_flux_calibrated, spectrum.has_estimated_errors) == (kind != "6dF", False)


def test_what_headers_say_of_the_target(tmp_path):
    [insecure], [resolved], [star] = (
        read(write(tmp_path, FILES[k])) for k in ("GAMA", "flags: ESO", "LAMOST DR1")
    )
    assert (insecure.survey, insecure.z, insecure.z_warning) == ("gama", 0.1, 1)
    assert resolved.instrument_sigma_km_s == pytest.approx(25.46, abs=0.01)
    assert (star.survey, star.pipeline_class) == ("lamost", "STAR")
    [placed] = read(write(tmp_path, plain({"RA": " 9:30:00.0", "DEC": "-0:30:00", "Z": "0.25"})))
    assert (placed.ra, placed.dec, placed.z) == (142.5, -0.5, 0.25)


def test_no_spectrum_of_a_file_is_dropped(tmp_path):
    slits = read(write(tmp_path, jwst(7, 9)), ra=1, dec=1)
    assert [(each.spectrum_id, each.ra) for each in slits] == [("a-7", 7), ("a-9", 9)]
    tables = read(write(tmp_path, [*plain(), plain(flux=2e-17 * FLUX)[1]]))
    rows = read(
        write(tmp_path, plain(wave=[AXIS_AA] * 2, flux=1e-17 * np.outer([1, 2], FLUX), err=[ERROR] * 2))
    )
    for spectra in tables, rows:
        assert [(each.spectrum_id, each.flux[0]) for each in spectra] == [("a", 20), ("a-2", 40)]


def test_sdss_v_keeps_its_date_target_and_extinction(tmp_path):
    target = {"MJD": 55555, "CATALOGID": 27021598108587618, "RACAT": 12.0, "DECCAT": 3.0, "EBV": 0.05}
    spall = table({name: [value] for name, value in (target | {"EBV_TYPE": "SFD"}).items()}, "SPALL")
    [spectrum] = read(write(tmp_path, [*spec_file(1.0)[:2], spall]))
    assert (spectrum.mjd, spectrum.target_id, spectrum.ra) == (55555, "27021598108587618", 12)
    assert spectrum.survey_sfd_ebv == 0.05


@pytest.mark.parametrize(
    ("hdus", "cause"),
    [
        (plain(err=(ERROR, "%")), "does not suit the flux's"),
        (plain(flux=(FLUX, CGS)), "no galaxy has"),
        (plain(flux=(FLUX, "MJy/sr")), "cannot be converted"),
        (plain(flux=None, fnu=FLUX), "per hertz"),
        (plain(err=None, rms_total=ERROR), "--column error=rms_total"),
        (plain(mask=~IS_BAD), "--column good=mask"),
        (plain(wave=None, wave_rest=AXIS_AA), "no redshift"),
        (plain(wave=AXIS_AA / 3), "--wavelength-unit"),
        (plain(wave=np.tile(AXIS_AA[:600], 2)), "several spectra"),
        (with_errors(FLUX, **LINEAR, DOPCOR="0.1 all"), "DOPCOR"),
        (with_errors(FLUX, CRVAL1=5000.0), "no step"),
        (with_errors(FLUX, "", **LINEAR), "--column error=extension_1"),
        ([image(FLUX)], "without a wavelength scale"),
        ([image(np.ones((5, 99)), COEFF0=3.6, COEFF1=1e-4)], "--column"),
        ([image(np.ones((640, 99)), COEFF0=3.6, COEFF1=1e-4, PLATEID=1)], "640 rows"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_applied_is_refused_by_name(tmp_path, hdus, cause):
    with pytest.raises(AgndbError, match=cause):
        read(write(tmp_path, hdus))


def test_the_user_names_columns_and_frames(tmp_path):
    rows = np.column_stack([FLUX, AXIS_AA / 1.5, ERROR**2, AIR_FLUX])
    np.savetxt(path := tmp_path / "a.dat", rows, header="z = 0.5")
    columns = {"wavelength": 2, "flux": 4, "variance": 3}
    [spectrum] = read(path, columns=columns, air=True, rest_frame=True, resolution_fwhm_aa=5)
    np.testing.assert_allclose(spectrum.flux, truth(spectrum.wavelength_aa), rtol=2e-3)
    np.testing.assert_allclose(spectrum.ivar, 1 / 4)
    expected = 299792.458 * 5 / 2.35482 / spectrum.wavelength_aa[[0, -1]]
    assert spectrum.instrument_curve_km_s[::23] == pytest.approx(expected)
    [rows] = read(
        write(tmp_path, [image(np.array([ERROR, FLUX]), **LINEAR)]), columns={"flux": 2, "error": 1}
    )
    np.testing.assert_allclose(rows.flux * np.sqrt(rows.ivar), FLUX / 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("comments", "n_columns", "target"),
    [
        ("z = 0.3", 3, {"z": 0.3}),
        ("redshift: 0,3", 2, {"z": 0.3}),
        ("NGC 5548", 2, {}),
        ("wave flux err\nReduced with PypeIt", 3, {}),
        ("ra = 10 00 24\ndec = -02 12 00", 3, {"ra": 150.1, "dec": -2.2}),
    ],
)
def test_a_remark_above_the_rows_is_no_header(tmp_path, comments, n_columns, target):
    rows = np.column_stack([np.arange(4000, 4100), np.random.default_rng(0).normal(9, 1, 100), np.ones(100)])
    np.savetxt(tmp_path / "a.txt", rows[:, :n_columns], header=comments)
    [spectrum] = read(tmp_path / "a.txt")
    assert spectrum.flux == pytest.approx(rows[:, 1])
    assert {name: getattr(spectrum, name) for name in target} == pytest.approx(target)


def test_comments_name_the_columns(tmp_path):
    names = ["Rest-frame wavelength (nm)", "Flux (Jy)", "Observed wavelength (nm)", "Error (mJy)"]
    comments = "\n".join(f"Column {number} : {name}" for number, name in enumerate(names, 1))
    rows = np.column_stack([AXIS_AA / 15, FLUX * JANSKY, AXIS_AA / 10, 1e3 * ERROR * JANSKY])
    np.savetxt(path := tmp_path / "a.dat", rows, header=comments)
    [spectrum] = read(path)
    np.testing.assert_allclose(
        [spectrum.wavelength_aa, spectrum.flux, spectrum.ivar**-0.5], [AXIS_AA, FLUX, ERROR], rtol=1e-6
    )


@pytest.mark.parametrize("seed", range(8))
def test_overlapping_arms_keep_the_flux_the_weight_and_the_step(tmp_path, seed):
    random = np.random.default_rng(seed)
    joint, shift_aa = random.integers(600, 750), random.choice([0, 1]) * random.uniform(-0.75, 0.75)
    arms = [AXIS_AA[: joint + 80], AXIS_AA[joint - 80 :] + shift_aa][:: random.choice([-1, 1])]
    wave = np.concatenate([np.zeros(5), *arms])[:: random.choice([-1, 1])]
    error = random.uniform(1, 2, len(wave))
    [spectrum] = read(write(tmp_path, plain(wave=wave, flux=truth(wave), err=error)))
    assert len(spectrum.flux) == N_PIXELS
    assert spectrum.ivar.sum() == pytest.approx((error[wave > 0] ** -2).sum(), rel=1e-6)
    np.testing.assert_allclose(spectrum.flux, truth(spectrum.wavelength_aa), rtol=2e-3)


def test_errors_come_from_the_scatter_where_there_are_none(tmp_path):
    wave, sigma = np.linspace(4000, 8000, 4000), np.linspace(1, 3, 4000)
    flux = truth(wave) + sigma * np.random.default_rng(0).standard_normal(4000)
    flux[:50] = 0
    [spectrum] = read(write(tmp_path, plain(wave=wave, flux=flux, err=None)))
    ratios = sigma[50:] * np.sqrt(spectrum.ivar[50:])
    assert spectrum.has_estimated_errors
    assert not spectrum.ivar[:50].any()
    assert ratios.reshape(5, -1).mean(axis=1) == pytest.approx(np.ones(5), rel=0.15)


def test_specutils_spectra_go_in_and_come_out(db):
    given = specutils.Spectrum(
        flux=FLUX * JANSKY * units.Jy,
        spectral_axis=AXIS_AA / 10 * units.nm,
        uncertainty=nddata.VarianceUncertainty((ERROR * JANSKY) ** 2),
        mask=IS_BAD,
        redshift=0.25,
    )
    with pytest.raises(AgndbError, match="needs a name"):
        db.ingest_spectra(given)
    db.ingest_spectra({"mine": given}, resolution=2000)
    back = db.specutils_spectrum("mine")
    np.testing.assert_allclose(back.flux.to_value(CGS)[~IS_BAD], 1e-17 * FLUX[~IS_BAD], rtol=1e-6)
    np.testing.assert_allclose(back.uncertainty.array, np.where(IS_BAD, 0, 1 / 4), rtol=1e-6)
    np.testing.assert_array_equal(back.mask, IS_BAD)
    db.ingest_spectra({"again": back})
    query = "select distinct z, round(instrument_sigma_km_s, 2), snr_i, good_ranges_aa from spectra"
    assert [row[:2] for row in db.sql(query).rows()] == [(0.25, 63.66)]


@pytest.mark.parametrize("name", ["error_in_mjy.fits.gz", "dq.fits", "air.fits", "zero_padding.fits.gz"])
def test_real_variants_of_one_spectrum(name):
    [clean], [other] = (read(shared_path(f"cases/spectra/{each}")) for each in ("clean.fits.gz", name))
    last, is_good = slice(-len(other.flux), None), other.ivar > 0
    assert is_good.mean() > 0.97
    np.testing.assert_allclose(other.wavelength_aa, clean.wavelength_aa[last], rtol=1e-6)
    np.testing.assert_allclose(other.flux[is_good], clean.flux[last][is_good], rtol=1e-5)
    np.testing.assert_allclose(other.ivar[is_good], clean.ivar[last][is_good], rtol=1e-5)


def test_desi_gives_its_resolution():
    [spectrum] = read(shared_path("data/desi/coadd-4-80613-thru20210324.fits"))
    curve = spectrum.instrument_curve_km_s
    assert [curve[6], curve[14], curve[22]] == pytest.approx([45, 29, 24], rel=0.12)
