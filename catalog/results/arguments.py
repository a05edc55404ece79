"""The arguments with which a command would repeat a recorded run's settings."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.fitting.cosmology import DEFAULT_COSMOLOGY, Cosmology
from agndb.fitting.sed.config import MARSHALL, MODELS, choose_settings
from agndb.fitting.templates.sets import BUILTIN, PAPER

_OPTIONS = {
    "preset": "--preset",
    "engine": "--engine",
    "likelihood": "--likelihood",
    "variability_mag": "--variability",
    "free_redshift": "--free-redshift",
    "config": "--config",
    "seed": "--seed",
    "emcee_steps": "--emcee-steps",
    "stored_draws": "--draws",
    "draws_of": "--draws-of",
}


def arguments_of_runs(connection: Connection) -> dict[int, list[str]]:
    runs = connection.execute("select run_id, command, settings::varchar, template_set from runs").fetchall()
    return {
        run_id: _arguments(command, json.loads(settings), str(template_set))
        for run_id, command, settings, template_set in runs
    }


def _arguments(command: str, used: dict[str, Any], template_set: str) -> list[str]:
    if command == "fit sed":
        catalog, options = used["catalog"], sed_options(used, template_set)
        return [*options, "--", catalog] if catalog.startswith("-") else [catalog, *options]
    if command == "fit spectra":
        method = "all" if len(used["methods"]) > 1 else next(iter(used["methods"]))
        return ["--method", method, "--templates", template_set, *cosmology_options(used)]
    if command == "measure":
        return ["--lines", used["lines"]] if "lines" in used else []
    return [str(subject)] if (subject := used.get("name") or used.get("quantity")) else []


def cosmology_options(used: dict[str, Any]) -> list[str]:
    """The option of `fit spectra` that gives a run's cosmology, unless that is the default."""
    method = next(iter(used["methods"].values()))
    given = [method[name] for name in ("hubble_km_s_mpc", "omega_matter") if name in method]
    return [] if Cosmology(*given) == DEFAULT_COSMOLOGY else ["--cosmology", *map(str, given)]


def sed_options(used: dict[str, Any], template_set: str) -> list[str]:
    """The options of `fit sed` that give a run's recorded settings."""
    model = used.get("model", MARSHALL)  # Runs of format 1 name none.
    options = ["--model", model] * (model == MARSHALL and used["preset"] != "paper")
    for name, value in _given(used).items():
        options += [_OPTIONS[name], str(value)]
    options += [f"--{name}" for name in ("joint", "xrays") if used.get(name)]
    return options + ["--templates", template_set] * (
        template_set != (PAPER if model == MARSHALL else BUILTIN)
    )


def can_repeat_sed(connection: Connection, run_id: int) -> bool:
    """Its options give other settings if its file has changed since, or it was given a dict in Python."""
    [(record,)] = connection.execute(
        "select settings::varchar from runs where run_id = ?", [run_id]
    ).fetchall()
    used = json.loads(record)
    options = _given(used) | {name: used.get(name) for name in ("joint", "xrays")}
    preset, config = options.pop("preset", None), options.pop("config", None)
    try:
        settings, _ = choose_settings(
            used.get("model", MARSHALL), preset, config and Path(config), None, options
        )
    except AgndbError:
        return False
    repeated = json.loads(json.dumps(dataclasses.asdict(settings), default=str))
    return all(used.get(name, value) == value for name, value in repeated.items())


def _given(used: dict[str, Any]) -> dict[str, Any]:
    """The settings that need an option, because the model and the preset do not imply them."""
    implied = MODELS[used.get("model", MARSHALL)].from_options(used["preset"])
    return {
        name: used[name]
        for name in _OPTIONS
        if used.get(name) != getattr(implied, name, None) or (used["config"] and name == "variability_mag")
    }
