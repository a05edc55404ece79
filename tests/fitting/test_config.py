"""Settings from a TOML file."""

import re
from pathlib import Path

import pytest

from agndb import AgndbError
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sed.config import choose_settings
from agndb.fitting.sed.marshall.parameters import Priors
from agndb.fitting.sed.marshall.settings import MarshallSettings


def settings_from(tmp_path, text, encoding="utf-8", model="marshall"):
    (tmp_path / "fit.toml").write_text(text, encoding)
    return choose_settings(model, None, tmp_path / "fit.toml", None, {})[0]


def test_a_file_as_people_type_it(tmp_path):
    text = "Error_Floor = 0.1\r\n\r\n[PRIORS]\r\nlog_mass = [9, 12]\r\n[cosmology]\r\nh0 = 67\r\n"
    expected = MarshallSettings(
        error_floor=0.1, priors=Priors(log_mass=(9.0, 12.0)), cosmology=Cosmology(67.0)
    )
    assert settings_from(tmp_path, text, "utf-8-sig") == expected


@pytest.mark.parametrize("model", ["panchromatic", "marshall"])
def test_a_files_prior_replaces_only_that_one_of_a_presets(model):
    def priors(config):
        found = choose_settings(model, "quasars", config, None, {})[0].priors
        return vars(found) if model == "marshall" else dict(found)

    merged, of_preset = priors({"priors": {"log_tau_v": [-1, 0]}}), priors(None)
    assert [name for name in merged if merged[name] != of_preset.get(name)] == ["log_tau_v"]
    assert merged.keys() >= of_preset.keys()


def test_a_prior_on_the_redshift_is_used_without_being_asked_for(tmp_path):
    assert settings_from(tmp_path, "redshift_prior = [[0.1, 1], [2, 1]]").free_redshift == "missing"


def test_the_examples_in_the_docs_are_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "sed-options.md").read_text("utf-8")
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert examples
    for text in examples:
        settings = settings_from(tmp_path, text, model=None)
        assert settings != type(settings)()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("error_flor = 0.1", "nearest are error_floor"),
        ("error_floor = 5", "a fraction of the flux"),
        ("error_floor = '0.1'", "must be a number"),
        ("error_floor = nan", "not nan"),
        ("error_floor = 0,1", "line 1"),
        ("priors = 3", "must be a table"),
        ("[priors]\nlog_mass = [1e9, 1e12]", "log_mass must be a number from 3.0 to 15.0"),
        ("[priors]\nebv = [1, 0]", "must rise"),
        ("[priors]\nebv = 0.1", "square brackets"),
        ("[cosmology]\nH0 = 0.7", "km/s/Mpc"),
        ("[cosmology]\nH0 = 70\nh0 = 67", "twice"),
        ("redshift_prior = [[2, 1], [1, 1]]", "rising"),
        ("epochs = [['hsc_g'], ['hsc_g']]", "only one epoch"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    with pytest.raises(AgndbError, match=f"fit.toml.*{message}"):
        settings_from(tmp_path, text)
