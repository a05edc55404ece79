"""A warehouse's source with the default fitter, for the benchmarks that call the model itself."""

import numpy as np

import agndb
from agndb.fitting.filters import Filter
from agndb.fitting.sed.panchromatic.fitter import PanchromaticFitter
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.sed.panchromatic.settings import PanchromaticSettings
from agndb.fitting.sed.records import Source


def fitter_and_source(
    db: agndb.Database, catalog: str, source_id: str, **options: object
) -> tuple[PanchromaticFitter, Source]:
    (filters, source), settings = filters_and_source(db, catalog, source_id), PanchromaticSettings(**options)
    return PanchromaticFitter(PanchromaticModel.load(settings), filters, settings), source


def filters_and_source(db: agndb.Database, catalog: str, source_id: str) -> tuple[dict[str, Filter], Source]:
    rows = db.sql(
        "from photometry join bands using (catalog, band) join sources using (catalog, source_id) "
        "where catalog = ? and source_id = ? and status in ('detected', 'upper_limit') order by band",
        [catalog, source_id],
    )
    curves = rows["band", "wavelength_aa", "transmission"].rows()
    filters = {band: Filter(band, np.array(at_aa), np.array(curve)) for band, at_aa, curve in curves}
    arrays = (
        each.to_numpy() for each in (rows["flux_ujy"], rows["flux_err_ujy"], rows["status"] == "upper_limit")
    )
    source = Source(source_id, rows["z"][0], list(filters), *arrays, distance_mpc=rows["distance_mpc"][0])
    return filters, source
