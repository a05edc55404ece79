"""What a table leaves open, and the mapping file in which the user can answer it."""

import json
import textwrap
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from agndb.errors import AgndbError
from agndb.ingest.mapping import BandMapping, TableMapping

_MOST_SHOWN = 6


@dataclass(frozen=True)
class Question:
    text: str
    columns: Sequence[str] = ()
    """Those whose lines in the mapping file hold a guess."""
    quantities: Mapping[str, str] = field(default_factory=dict)
    """Guesses that only the mapping file makes: columns by quantity."""
    units: Mapping[str, str] = field(default_factory=dict)


class OpenQuestionsError(AgndbError):
    """The table cannot be read without a guess."""

    def __init__(self, questions: Sequence[Question], draft: str) -> None:
        texts = [question.text for question in questions]
        more = [f"There are {len(texts) - _MOST_SHOWN} more questions."] * (len(texts) > _MOST_SHOWN)
        super().__init__("\n".join([*texts[:_MOST_SHOWN], *more]))
        self.draft = draft
        """A mapping file with the questions, and a guess for each where there is one."""

    def with_draft_saved(self, folder: Path, catalog_name: str) -> AgndbError:
        """A file that is there is never replaced, for the user may have edited it."""
        stem = "".join(each if each.isalnum() or each in "-_" else "_" for each in catalog_name)[:100]
        paths = (folder / f"{stem}{f'-{number}' * (number > 1)}.map.toml" for number in count(1))
        content = self.draft.encode()
        try:
            path = next(each for each in paths if not each.exists() or each.read_bytes() == content)
            path.write_bytes(content)
        except OSError as error:
            return AgndbError(f"{self}\nA mapping with the guesses cannot be written: {error.strerror}.")
        return AgndbError(f"{self}\nThe guesses are in {path}. Check them, and add --map {path}")


def few(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def draft_mapping(
    questions: Sequence[Question],
    stated: TableMapping,
    quantities: Mapping[str, str],
    bands: Mapping[str, BandMapping],
) -> str:
    """TOML that says all that is known or guessed about a table."""
    guessed = {column for question in questions for column in question.columns}

    def line(key: str, value: object, *, is_guess: bool = False) -> str:
        return f"{_key(key)} = {_value(value)}" + "  # GUESS" * is_guess

    lines = ['# Check each line marked GUESS, and replace each "?" or delete its line.', "#"]
    for question in questions:
        printable = "".join(each if each.isprintable() else " " for each in question.text)
        lines += textwrap.wrap(
            printable, 110, initial_indent="# - ", subsequent_indent="#   ", break_long_words=False
        )
    options = {key: getattr(stated, key) for key in ("unit", "limit_sigma", "nulls", "ignore", "trust_units")}
    lines += ["", *(line(key, value) for key, value in options.items() if value)]
    lines += [] if stated.dereddened is None else [line("dereddened", stated.dereddened)]
    absent = {quantity: "" for quantity, column in stated.columns.items() if not column}
    for section, known, guesses in (
        ("columns", absent | dict(quantities), ChainMap(*(dict(each.quantities) for each in questions))),
        ("units", dict(stated.units), ChainMap(*(dict(each.units) for each in questions))),
    ):
        lines += ["", f"[{section}]"] if known or guesses else []
        for key, value in (known | dict(guesses)).items():
            lines.append(line(key, value, is_guess=key in guesses or value in guessed))
    lines += ["", "[bands]"]
    for name, band in bands.items():
        first = band.measurements[0]
        keys: dict[str, object] = {}
        for key in ("column", "error", "limit", "flag"):
            names = [getattr(each, key) or "" for each in band.measurements]
            keys[key] = names[0] if len(names) == 1 else any(names) and names
        curve = band.filter and (
            str(Path(band.filter).absolute()) if Path(band.filter).is_file() else band.filter
        )
        keys |= {
            "limit_sigma": first.limit_sigma,
            "unit": band.unit,
            "filter": curve,
            "ab_offset": band.ab_offset,
        }
        lines.append(
            line(name, {key: value for key, value in keys.items() if value}, is_guess=first.column in guessed)
        )
    return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _value(name)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
