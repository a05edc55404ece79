#!/usr/bin/env bash
# Have DuckDB 1.4 and 1.5 read every view of an upgraded warehouse, and count the same values as agndb's DuckDB.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
bin=$checkout/.venv/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cat > count_values.py << 'END'
import duckdb

with duckdb.connect("warehouse.duckdb", read_only=True) as connection:
    views = "select schema_name || '.' || view_name from duckdb_views() where not internal order by all"
    for (view,) in connection.execute(views).fetchall():
        print(view, connection.execute(f"select count(*), count(columns(*)) from {view}").fetchall())
END

# The latest format has rows in the most tables.
fixtures=("$checkout"/tests/warehouse/released/*.xz)
"$bin/python" -c 'import lzma, sys; sys.stdout.buffer.write(lzma.open(sys.argv[1]).read())' "${fixtures[-1]}" \
  > warehouse.duckdb
"$bin/agndb" --quiet --db warehouse.duckdb sql 'select 1' > /dev/null
"$bin/python" count_values.py > expected

# These are the first of each series without faults in table macros and joins that the views would meet.
for version in 1.4.2 1.5.1; do
  "$bin/python" -m pip install -qq --no-compile --target "$version" "duckdb==$version"
  export PYTHONPATH=$scratch/$version
  test "$("$bin/python" -c 'import duckdb; print(duckdb.__version__)')" = "$version"
  "$bin/python" count_values.py | diff expected -
  unset PYTHONPATH
  echo "DuckDB $version read all $(wc -l < expected) views."
done
