"""The stored fits of the lines, as curves to draw."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from agndb.fitting.spectra.quantities.drawings import WindowCurves, WindowModel, spectrum_curves
from agndb.fitting.spectra.quantities.starlight import Starlight
from agndb.results.spectra.measurement_inputs import read_rest_frame

_MEASURED = """
    select spectrum_id, method, data_checksum, z, ebv, measure_key, starlight
    from measurement_inputs join measured_hosts using (measure_key)
    where spectrum_id in (select unnest(?::varchar[])) and method = coalesce(?, method)
"""
_WINDOWS = f"""
    select measure_key, {", ".join(each.name for each in fields(WindowModel))} from measured_windows
    where measure_key in (select unnest(?::ubigint[])) order by start_aa
"""


def read_line_fits(
    connection: Connection, spectrum_ids: Sequence[str], method: str | None = None
) -> dict[tuple[str, str], list[WindowCurves]]:
    """By spectrum and method, from blue to red. Measurements by agndb 0.1.0 have no stored fits."""
    measured = connection.sql(_MEASURED, params=[list(spectrum_ids), method]).pl()
    models: dict[int, list[WindowModel]] = {}
    for key, *columns in connection.execute(_WINDOWS, [measured["measure_key"].to_list()]).fetchall():
        models.setdefault(key, []).append(WindowModel(*columns))
    pixels = read_rest_frame(connection, measured)
    rows = measured.select("spectrum_id", "method", "measure_key", "starlight").iter_rows()
    return {
        (name, method): spectrum_curves(
            models[key], *pixels[name], Starlight.unpacked(np.array(stars)) if stars else None
        )
        for name, method, key, stars in rows
        if key in models
    }
