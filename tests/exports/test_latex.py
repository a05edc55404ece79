"""Cells as a journal prints them."""

import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agndb.exports.described import Column
from agndb.exports.measurements import Printer, grouped


def printed(**columns):
    rows = pl.DataFrame(columns)
    measurements = grouped([Column(name, "", None) for name in columns], rows.schema)
    return {each.name: Printer(each, rows).cells(rows).to_list() for each in measurements}


@pytest.mark.parametrize(
    ("value", "error", "cell"),
    [
        (11.5412, 0.0523, r"$11.54 \pm 0.05$"),
        (11.5012, 0.0123, r"$11.501 \pm 0.012$"),
        (-0.0004, 0.097, r"$0.00 \pm 0.10$"),
        (3456.7, 231.0, r"$3460 \pm 230$"),
        (-1.2345e-17, 5.1e-19, r"$(-1.23 \pm 0.05) \times 10^{-17}$"),
        (4.321e44, 1.2e43, r"$(4.32 \pm 0.12) \times 10^{44}$"),
        (1.2345678, None, "1.23"),
        (1.2345678, 0.0, "1.23"),
        (float("nan"), 1.0, None),
    ],
)
def test_a_value_is_rounded_to_its_error(value, error, cell):
    cells = printed(fwhm_km_s=[value], fwhm_err_km_s=pl.Series([error], dtype=pl.Float64))
    assert cells == {"fwhm_km_s": [cell]}


def test_percentiles_and_limits_share_a_cell():
    assert printed(
        log_mass_p16=[10.4123, None, None, 9.0],
        log_mass_p50=[10.5345, None, None, 9.0001],
        log_mass_p84=[10.6111, None, None, 9.6],
        log_mass_limit=[None, 9.87654321, None, None],
    ) == {"log_mass": ["$10.53^{+0.08}_{-0.12}$", "$<9.88$", None, "$9.00^{+0.60}_{-0.00}$"]}
    flagged = printed(xray_soft_flux=[1.234e-15, 2e-15], xray_soft_is_limit=[True, False])
    assert flagged == {"xray_soft_flux": [r"$<1.23 \times 10^{-15}$", r"$2.00 \times 10^{-15}$"]}


def test_numbers_without_errors_are_rounded_by_their_kind_unless_they_are_round():
    assert printed(
        ra=[35.123456789, 0.1], z=[1.23456789, 0.5], chi2=[12.3456789, 0.0123456789], mine=[1.2345, -2.5]
    ) == {
        "ra": ["35.12346", "0.10000"],
        "z": ["1.2346", "0.5000"],
        "chi2": ["12.35", "0.0123"],
        "mine": ["1.2345", "$-2.5000$"],
    }


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 1e3), st.integers(-40, 45))
def test_a_cell_reads_back_within_a_fifth_of_its_error(value, error, power):
    value, error = value * 10.0**power, error * 10.0**power
    [cell] = printed(x=[value], x_err=[error])["x"]
    found = re.fullmatch(r"\$\(?(\S+) \\pm ([\d.]+)\)?(?: \\times 10\^\{(.+)\})?\$", cell)
    scale = 10.0 ** int(found[3] or 0)
    assert [float(found[1]) * scale, float(found[2]) * scale] == pytest.approx([value, error], abs=error / 5)


def test_a_table_has_symbols_units_flags_and_its_caption(db, tmp_path, empty_warehouse):
    db.sql(
        "create table t as select 'A_1' as source_id, 9.87654321::double as log_mass_limit, "
        "['a_b', 'c'] as flags;"
        "comment on column t.log_mass_limit is 'Upper limit on λ [dex(solMass)]'"
    )
    db.export("t", path := tmp_path / "a.tex", caption="Masses, to 5%")
    text = path.read_text()
    assert r"\caption{Masses, to 5\%}" in text
    assert r"Source & $\log M_\star$ [$M_\odot$] & Flags \\" in text
    assert r"A\_1 & $<9.88$ & a\_b, c \\" in text
    assert r"Upper limit on $\lambda$." in text
