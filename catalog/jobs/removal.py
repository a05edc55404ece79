"""`remove`: deleting a catalogue, and what depends on it."""

import polars as pl

from agndb import sql
from agndb.errors import AgndbError
from agndb.warehouse import Warehouse, catalogs, extras, outbox
from agndb.warehouse.results import SED
from agndb.warehouse.runs import finish_run, start_run


def remove_catalog(warehouse: Warehouse, name: str, *, force: bool) -> pl.DataFrame:
    """Returns what depended on it. Without `force`, a catalogue on which anything depends is refused."""
    outbox.take_in(warehouse)
    with warehouse.writing(create=False) as connection:
        own_columns = list(extras.set_aside(connection, name)) if name in catalogs.sizes(connection) else []
        given = {"name": name, "own_columns": own_columns}
        dependents = connection.sql(sql.step("runs/dependents"), params=given).pl()
        if "deleted" not in dependents["outcome"]:  # Or it is a sample that has gone and left its fits.
            catalogs.require(connection, name)
        if len(dependents) and not force:
            listed = "".join(f"\n  {what}, which would be {outcome}" for what, outcome in dependents.rows())
            raise AgndbError(
                f"Nothing was removed, because these depend on {name}:{listed}\n"
                "To remove it all the same, add --force."
            )
        run_id = start_run(connection, "remove", {"name": name})
        catalogs.remove(connection, name)
        connection.execute("create temporary table removed as select ? as catalog", [name])
        connection.execute(sql.step("runs/forget_catalog"))
        SED.delete(connection, "select job_id from sed_jobs semi join removed using (catalog)")
        finish_run(connection, run_id)
    return dependents
