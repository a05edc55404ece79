"""The `.sql` files, one relation a file.

- `schema/vN/`: the statements that take a warehouse from format N − 1 to N. Once released they never change.
  A file may hold several statements, and runs after the files that it names or whose new tables it uses.
- `macros/` and `views/`: hold no data, and are simply made again when their text changes.
- `steps/`: statements that commands run, with `$parameters`.

A file's opening comment describes its relation, and a comment that ends a line describes the column
which that line defines, with the unit in brackets. A view's other columns keep the description that
they have in the relations which it reads.
"""

import functools
import graphlib
import re
from dataclasses import dataclass
from pathlib import Path

_FOLDER = Path(__file__).parent
_COMMENT = re.compile(r"--.*")
# The name is the alias or last word of a selected expression, or the first word of a table's column.
_VIEW_COLUMN = re.compile(r'^(?!\s*--).*?"?(\w+)"?,? +-- (.+)$', re.MULTILINE)
_TABLE_COLUMN = re.compile(r'^ +"?(\w+)"? .*? -- (.+)$', re.MULTILINE)
_NEW_TABLE = re.compile(r"^((?:-- .*\n)*)create table (\w+) \((.*\n(?: .*\n|\n)*)", re.MULTILINE)
_CHANGED_COLUMN = re.compile(
    r'^alter table (\w+)\s+(?:add column|rename column \S+ to) "?(\w+).*? -- (.+)$', re.MULTILINE
)


@dataclass(frozen=True)
class Definition:
    """One file: the relation, macro or type of the same name."""

    name: str
    text: str
    is_view: bool

    @property
    def description(self) -> str:
        opening = re.match(r"(?:-- .*\n)*", self.text)
        return _as_prose(opening[0]) if opening else ""

    @property
    def column_descriptions(self) -> dict[str, str]:
        """Those that a view or macro gives itself."""
        return dict(_VIEW_COLUMN.findall(self.text))

    @property
    def words(self) -> list[str]:
        """The identifiers and keywords in the statement, in order of first use."""
        return list(dict.fromkeys(re.findall(r"\w+", _COMMENT.sub("", self.text))))


@functools.cache
def step(name: str) -> str:
    return (_FOLDER / "steps" / f"{name}.sql").read_text(encoding="utf-8")


@functools.cache
def macro(name: str) -> str:
    """The statement that creates it."""
    return next((_FOLDER / "macros").rglob(f"{name}.sql")).read_text(encoding="utf-8")


@functools.cache
def migrations() -> list[list[Definition]]:
    """The definitions of format 1, of format 2, and so on."""
    count = len(list((_FOLDER / "schema").glob("v*")))
    return [_definitions(f"schema/v{version}") for version in range(1, count + 1)]


@functools.cache
def derived() -> list[Definition]:
    """The macros and views."""
    return _definitions("macros", "views")


def table_descriptions() -> dict[str, tuple[str, dict[str, str]]]:
    """Each table's description and those of its columns, as the last migration leaves them."""
    tables: dict[str, tuple[str, dict[str, str]]] = {}
    for definition in (each for migration in migrations() for each in migration):
        for opening, name, body in _NEW_TABLE.findall(definition.text):
            tables[name] = _as_prose(opening), dict(_TABLE_COLUMN.findall(body))
        for old, new in re.findall(r"^alter table (\w+) rename to (\w+)", definition.text, re.MULTILINE):
            if new not in {name for _, name, _ in _NEW_TABLE.findall(definition.text)}:
                tables[new] = tables[old]
        for name, column, text in _CHANGED_COLUMN.findall(definition.text):
            tables[name][1][column] = text
    return tables


def _as_prose(comment: str) -> str:
    return " ".join(line[3:] for line in comment.splitlines())


def _definitions(*folders: str) -> list[Definition]:
    """The folders' files, each after those that it mentions."""
    found = {
        file.stem: Definition(file.stem, file.read_text(encoding="utf-8"), is_view=folder == "views")
        for folder in folders
        for file in sorted((_FOLDER / folder).rglob("*.sql"))
    }
    makers = {table: name for name, each in found.items() for _, table, _ in _NEW_TABLE.findall(each.text)}
    makers |= {name: name for name in found}
    needs = {
        name: [makers[word] for word in each.words if makers.get(word, name) != name]
        for name, each in found.items()
    }
    return [found[name] for name in graphlib.TopologicalSorter(needs).static_order()]
