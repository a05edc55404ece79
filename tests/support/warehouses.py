"""Released warehouses, and what they hold."""

import lzma
from pathlib import Path

import duckdb

RELEASED = Path(__file__).parents[1] / "warehouse/released"
FORMATS = sorted(int(file.name.split(".")[0].removeprefix("format-")) for file in RELEASED.glob("*.xz"))


def unpack(version, path):
    path.write_bytes(lzma.decompress((RELEASED / f"format-{version}.duckdb.xz").read_bytes()))
    return path


def contents(path):
    """Each table's rows in their stored order, as a plain DuckDB client reads them."""
    with duckdb.connect(path, read_only=True) as connection:
        tables = connection.execute("select schema_name, table_name from duckdb_tables()").fetchall()
        return {name: connection.sql(f'from {schema}."{name}"').pl() for schema, name in tables}


def differing(found, expected, but=()):
    return {name for name in expected if name not in but and not found[name].equals(expected[name])}
