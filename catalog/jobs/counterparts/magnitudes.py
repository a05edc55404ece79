"""Looking up the candidates' magnitudes and colours, for the priors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agndb import sql
from agndb.errors import AgndbError, nearest_names
from agndb.warehouse import catalogs

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection


def terms_of(connection: Connection, catalog: str, magnitude: str) -> list[str]:
    """A query of `source_id` and `value` for a magnitude, or two for a colour such as `hsc_g-hsc_r`."""
    queries = _queries(connection, catalog)
    by_spelling = {name.lower(): query for name, query in queries.items()}
    splits = [(magnitude[:at], magnitude[at + 1 :]) for at, sign in enumerate(magnitude) if sign == "-"]
    for names in [(magnitude,), *splits]:
        if all(name.strip().lower() in by_spelling for name in names):
            return [by_spelling[name.strip().lower()] for name in names]
    raise AgndbError(
        f"{catalog} has no column or band {magnitude!r}. The nearest are {nearest_names(magnitude, queries)}."
    )


def store_values(connection: Connection, terms: list[str], catalog_no: int, prior_no: int) -> None:
    signed = " union all ".join(
        f"select *, {sign} as sign from ({term})" for sign, term in zip((1, -1), terms, strict=False)
    )
    connection.execute(
        sql.step("counterparts/values").format(terms=signed),
        {"catalog_no": catalog_no, "prior_no": prior_no, "n_terms": len(terms)},
    )


def _queries(connection: Connection, catalog: str) -> dict[str, str]:
    from duckdb import ConstantExpression

    of_catalog = f"catalog = {ConstantExpression(catalog)}"
    queries = {"z": f"select source_id, z as value from sources where {of_catalog}"}
    extras = catalogs.extras_table(catalog)
    if connection.execute("from duckdb_tables() where table_name = ?", [f"extra_{catalog}"]).fetchall():
        for column in connection.sql(f"select * exclude (source_id) from {extras}").columns:
            value = f"try_cast({catalogs.quoted(column)} as double)"
            queries[column] = f"select source_id, {value} as value from {extras}"
    for (band,) in connection.execute("select band from bands where catalog = ?", [catalog]).fetchall():
        queries[band] = (
            "select source_id, 23.9 - 2.5 * log10(flux_ujy) as value from photometry "
            f"where {of_catalog} and band = {ConstantExpression(band)} "
            "and status != 'upper_limit' and flux_ujy > 0"
        )
    return queries
