"""Statuses, classes and symbols in words."""

import functools
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection


def meanings() -> dict[str, str]:
    return _wording()["meanings"]


def flag_meanings(connection: Connection, relation: str) -> dict[str, str]:
    return dict(connection.execute(f"select flag, meaning from {relation}").fetchall())


def definitions(labels: Iterable[str]) -> list[str]:
    """A sentence for each symbol that occurs in a figure's labels."""
    text = "\n".join(labels)
    return list(dict.fromkeys(words for symbol, words in _wording()["symbols"].items() if symbol in text))


def typeset(text: str) -> str:
    """A comment or unit of the warehouse, which are in ASCII, with the field's own symbols."""
    for pattern, shown in _wording()["typesetting"].items():
        text = re.sub(pattern, shown, text)
    return text


@functools.cache
def _wording() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
