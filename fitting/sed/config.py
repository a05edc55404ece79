"""From options and a TOML file to the settings of one of the two SED models."""

import dataclasses
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from agndb.errors import AgndbError, nearest_names
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.components.table import POWERS_TO_F_NU, TableSettings
from agndb.fitting.sed.marshall.parameters import PARAMETERS, Priors
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.panchromatic.settings import PanchromaticSettings
from agndb.fitting.sed.priors import Prior, flat
from agndb.fitting.sed.settings import require_choice, require_number
from agndb.fitting.templates.sets import has_populations

Settings = MarshallSettings | PanchromaticSettings
MODELS: dict[str, type[Settings]] = {each.model: each for each in (PanchromaticSettings, MarshallSettings)}
PANCHROMATIC, MARSHALL = MODELS

MAX_BYTES = 1_000_000
MAX_COMPONENTS, MAX_PRIOR_ROWS = 8, 1000
_NUMBERS = ("error_floor", "variability_mag", "fibre_host_share", "fibre_host_share_err_dex")
_COSMOLOGY = {"H0": "hubble_km_s_mpc", "Om0": "omega_matter"}
_MARSHALL_PRIORS = ("log_age", "log_tau", "log_l_dust", "emline_type")
_REPLACEABLE = {"host_dust": "host", "torus": "agn"}
"""The components that a table can replace, and their sides."""


def choose_settings(
    model: str | None,
    preset: str | None,
    config: Path | Mapping[str, Any] | None,
    templates: str | None,
    options: Mapping[str, Any],
) -> tuple[Settings, str | None]:
    """The file overrides the preset, and each option that is not None overrides the file.

    Also returns what implied Marshall's model, if that was chosen without being named.
    """
    in_file = read_config(config or {})
    given = in_file | {name: value for name, value in options.items() if value is not None}
    needs = {
        "--preset paper": preset == "paper",
        **{f"A prior on {name}": name in given.get("priors", {}) for name in _MARSHALL_PRIORS},
        "doubled_nebular_lines": "doubled_nebular_lines" in given,
        f"The template set {templates}, whose stars have one metallicity,": templates
        and not has_populations(templates),
    }
    reason = next((what for what, holds in needs.items() if holds), None)
    require_choice("model", chosen := model or (MARSHALL if reason else PANCHROMATIC), tuple(MODELS))
    require_choice("preset", preset or "paper", tuple(MarshallSettings.presets))
    if chosen == MARSHALL:
        if "priors" in given:
            with _naming(config or {}):
                given["priors"] = _marshall_priors(given["priors"], preset)
        return _marshall(preset, given), None if model else reason
    if reason:
        raise AgndbError(f"{reason} is only for --model marshall.")
    # This model has one set of draws, so either choice keeps it.
    require_choice("choice of families' draws", given.pop("draws_of", "all"), ("all", "preferred"))
    if "priors" in given:
        of_preset = dict(PanchromaticSettings.presets.get(preset or "", {}).get("priors", ()))
        if {"log_mass", "log_l3000"} <= given["priors"].keys():  # These two fix the accretion.
            of_preset.pop("log_accretion", None)
        given["priors"] = tuple(sorted((of_preset | given["priors"]).items()))
    return PanchromaticSettings.from_options(preset, **given), None


def recorded_settings(model: str, record: Mapping[str, Any]) -> Settings:
    """A model's settings, from their JSON in `runs`."""

    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    values = {field.name: frozen(record[field.name]) for field in dataclasses.fields(MODELS[model])}
    values["cosmology"] = Cosmology(**values["cosmology"])
    if model == MARSHALL:
        values["priors"] = Priors(**{name: frozen(limits) for name, limits in values["priors"].items()})
        return MarshallSettings(**values)
    values["priors"] = tuple(
        (name, Prior(each["kind"], frozen(each["rows"]))) for name, each in values["priors"]
    )
    values["components"] = tuple(
        TableSettings(**each | {"axes": frozen(each["axes"])}) for each in values["components"]
    )
    return PanchromaticSettings(**values)


def _marshall(preset: str | None, given: dict[str, Any]) -> MarshallSettings:
    for name, what in (("xrays", "--xrays"), ("components", "[components]")):
        if given.pop(name, None):
            raise AgndbError(f"{what} is only for the default model, and not for Marshall et al.'s.")
    return MarshallSettings.from_options(preset, **given)


def _marshall_priors(given: Mapping[str, Prior], preset: str | None) -> Priors:
    priors = _known("[priors] of --model marshall", given, PARAMETERS)
    ranges = {name: (prior.rows[0][0], prior.rows[-1][0]) for name, prior in priors.items()}
    if shaped := [name for name, prior in priors.items() if prior != flat(*ranges[name])]:
        raise AgndbError(f"Marshall et al.'s priors are flat, so {shaped[0]} must be two numbers.")
    merged = dataclasses.replace(MarshallSettings.from_options(preset).priors, **ranges)
    return MarshallSettings(priors=merged).priors  # Which checks their limits.


def read_config(config: Path | Mapping[str, Any]) -> dict[str, Any]:
    """The options that a file, or its contents as a dict, sets. Its `priors` are by name."""
    with _naming(config):
        if isinstance(config, Mapping):
            return _options(config, Path.cwd())
        return _options(_load(config), config.parent)


@contextmanager
def _naming(config: Path | Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except (AgndbError, OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        where = "the settings" if isinstance(config, Mapping) else config
        raise AgndbError(f"In {where}: {error}") from error


def _load(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise AgndbError(f"a settings file has at most {MAX_BYTES:,} bytes.")
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def _options(contents: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    tables = "priors", "cosmology", "components"
    given = _known(
        "the file", contents, (*_NUMBERS, "doubled_nebular_lines", "epochs", "redshift_prior", *tables)
    )
    cosmology = _known("[cosmology]", given.get("cosmology", {}), _COSMOLOGY)
    if len(components := _known("[components]", given.get("components", {}))) > MAX_COMPONENTS:
        raise AgndbError(f"there may be at most {MAX_COMPONENTS} components.")
    options: dict[str, Any] = {name: _number(name, given[name]) for name in _NUMBERS if name in given} | {
        "doubled_nebular_lines": _truth("doubled_nebular_lines", given.get("doubled_nebular_lines", False)),
        "cosmology": Cosmology(
            **{_COSMOLOGY[name]: _number(name, value) for name, value in cosmology.items()}
        ),
        "priors": {
            name: _prior(name, each) for name, each in _known("[priors]", given.get("priors", {})).items()
        },
        "components": tuple(_component(name, each, folder) for name, each in components.items()),
        "epochs": tuple(
            tuple(str(band).strip() for band in _list("each of the epochs", epoch))
            for epoch in _list("epochs", given.get("epochs", []))
        ),
        "redshift_prior": tuple(
            _numbers("each entry of redshift_prior", pair, 2)
            for pair in _list("redshift_prior", given.get("redshift_prior", []))
        ),
    }
    options = {name: value for name, value in options.items() if name in given}
    MarshallSettings(
        **{name: value for name, value in options.items() if name not in ("priors", "components")}
    )
    return options


def _prior(name: str, value: Any) -> Prior:
    """Two limits, or a table with one of `normal`, `log_normal` and `table`."""
    if not isinstance(value, Mapping):
        low, high = _numbers(name, value, 2)
        value = {"table": [[low, 1], [high, 1]]}
    if len(kinds := _known(f"the prior on {name}", value, ("normal", "log_normal", "table"))) != 1:
        raise AgndbError(f"the prior on {name} must be one of normal, log_normal and table.")
    [(kind, listed)] = kinds.items()
    if not 0 < len(_list(name, listed)) <= MAX_PRIOR_ROWS:
        raise AgndbError(f"the prior on {name} must have from 1 to {MAX_PRIOR_ROWS:,} entries.")
    if kind != "table" and not isinstance(listed[0], list | tuple):
        listed = [[1, *_numbers(f"the mean and deviation of {name}", listed, 2)]]
    rows = tuple(
        _numbers(f"each entry of the prior on {name}", row, 2 if kind == "table" else 3) for row in listed
    )
    if kind == "table":
        if len(rows) < 2 or any(a[0] >= b[0] for a, b in pairwise(rows)) or min(row[1] for row in rows) < 0:
            raise AgndbError(f"the prior on {name} must rise from low to high, with no negative density.")
    elif any(weight <= 0 or deviation <= 0 for weight, _, deviation in rows):
        raise AgndbError(f"the weights and deviations of the prior on {name} must be positive.")
    return Prior(kind, rows)  # type: ignore[arg-type]


def _component(name: str, table: Any, folder: Path) -> TableSettings:
    where = f"[components.{name}]"
    given = _known(where, table, [field.name for field in dataclasses.fields(TableSettings)[1:]])
    axes = _known(f"the axes of {where}", given.get("axes", {}))
    if name in ("stars", "disc"):
        raise AgndbError(
            f"a table can replace {' or '.join(_REPLACEABLE)}, but not {name}. Give it another name."
        )
    if odd := [each for each in (name, *axes) if not (each.isascii() and each.isidentifier())]:
        raise AgndbError(f"{odd[0]!r} must be made of letters, digits and underscores.")
    if "file" not in given:
        raise AgndbError(f"{where} needs a file.")
    values = {key: str(value) for key, value in given.items()} | {
        "file": str((folder / Path(str(given["file"])).expanduser()).absolute()),
        "axes": tuple((axis, str(column)) for axis, column in axes.items()),
        "side": str(given.get("side", _REPLACEABLE.get(name, "agn"))).lower(),
        "behind_nuclear_dust": _truth("behind_nuclear_dust", given.get("behind_nuclear_dust", False)),
        "model_error": _number("model_error", given.get("model_error", TableSettings.model_error)),
    }
    component = TableSettings(name, **values)  # type: ignore[arg-type]
    require_choice("side", component.side, (_REPLACEABLE[name],) if name in _REPLACEABLE else ("agn", "host"))
    require_choice("kind of flux", component.flux_kind, tuple(POWERS_TO_F_NU))
    require_number("model error, a fraction of the light,", component.model_error, 0, 1)
    if name == "host_dust" and component.behind_nuclear_dust:
        raise AgndbError("the host's dust cannot lie behind the nucleus's.")
    return component


def _known(where: str, table: Any, names: Iterable[str] | None = None) -> dict[str, Any]:
    """The table's values under their proper names, by default in lower case, however they were typed."""
    if not isinstance(table, Mapping):
        raise AgndbError(f"{where} must be a table of names and values.")
    proper = {
        name.lower(): name for name in ((str(key).lower() for key in table) if names is None else names)
    }
    values = {}
    for key, value in table.items():
        if (name := proper.get(str(key).lower())) is None:
            raise AgndbError(
                f"{where} has no setting {key!r}. The nearest are {nearest_names(key, proper.values())}."
            )
        if name in values:
            raise AgndbError(f"{name} is given twice.")
        values[name] = value
    return values


def _list(name: str, value: Any) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise AgndbError(f"{name} must be a list in square brackets, not {value!r}.")
    return list(value)


def _numbers(name: str, value: Any, count: int) -> tuple[float, ...]:
    if len(listed := _list(name, value)) != count:
        raise AgndbError(f"{name} must be {('two', 'three')[count - 2]} numbers, not {value!r}.")
    return tuple(_number(name, each) for each in listed)


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise AgndbError(f"{name} must be a number, not {value!r}.")
    return float(value)


def _truth(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise AgndbError(f"{name} must be true or false, not {value!r}.")
    return value
