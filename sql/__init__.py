"""The `.sql` files, one relation a file.

- `schema/vN/`: the statements that take a warehouse from format N − 1 to N. Once released they never change.
  A file may hold several statements, and runs after the files that it names or whose new tables it uses.
- `macros/` and `views/`: hold no data, and are simply made again when their text changes.
- `steps/`: statements that commands run, with `$parameters`.
- `relations.toml`: the topics, and what is kept in the schema `internal`. The files name no schema.

A file's opening comment describes its relation, and a comment that ends a line describes the column
which that line defines, with the unit in brackets. A view's other columns keep the description that
they have in the relations which it reads.
"""

import functools
import graphlib
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
_COMMENT = re.compile(r"--.*")
# The name is the alias or last word of a selected expression, or the first word of a table's column.
_VIEW_COLUMN = r'(?m)^(?!\s*--).*?"?(\w+)"?,? +-- (.+)$'
_TABLE_COLUMN = r'(?m)^ +"?(\w+)"? .*? -- (.+)$'
_TABLE_CHANGE = r"""(?mx)
    ^(?P<opening>(?:--\ .*\n)*)create\ table\ (?P<new>\w+)\ \((?P<body>.*\n(?:\ .*\n|\n)*)
    | ^drop\ table\ (?P<dropped>\w+)
    | ^alter\ table\ (?P<altered>\w+)\s+(?:
        rename\ to\ (?P<renamed>\w+)
        | (?:add\ column|rename\ column\ \S+\ to)\ "?(?P<column>\w+).*?\ --\ (?P<meaning>.+)$
    )"""
_RELATION = r"(?i)\b((?:from|join|create table|create or replace view)\s+)(\w+)\b(?![.(])"


@dataclass(frozen=True)
class Definition:
    """One file: a step of a migration, or the view or macro of the same name."""

    name: str
    text: str
    is_view: bool
    folder: str = ""

    @property
    def description(self) -> str:
        opening = re.match(r"(?:-- .*\n)*", self.text)
        return _as_prose(opening[0]) if opening else ""

    @property
    def column_descriptions(self) -> dict[str, str]:
        """Those that a view or macro gives itself."""
        return dict(re.findall(_VIEW_COLUMN, self.text))

    @property
    def words(self) -> list[str]:
        """The identifiers and keywords in the statement, in order of first use."""
        return list(dict.fromkeys(re.findall(r"\w+", _COMMENT.sub("", self.text))))

    @property
    def qualified_text(self) -> str:
        """With `internal.` before those names, since other clients do not search that schema."""
        return re.sub(_RELATION, lambda found: found[1] + qualified(found[2]), self.text)


@dataclass
class StoredTable:
    description: str
    folder: str
    column_descriptions: dict[str, str]


@functools.cache
def step(name: str) -> str:
    return (_FOLDER / "steps" / f"{name}.sql").read_text(encoding="utf-8")


@functools.cache
def macro(name: str) -> str:
    """The statement that creates it."""
    return next((_FOLDER / "macros").rglob(f"{name}.sql")).read_text(encoding="utf-8")


@functools.cache
def format_version() -> int:
    return len(list((_FOLDER / "schema").glob("v*")))


@functools.cache
def checksum() -> str:
    """Of all that defines a warehouse. Every command needs it, so nothing is parsed."""
    files = [_FOLDER / "relations.toml"]
    for top in ("schema", "macros", "views"):
        files += [
            Path(folder, name)
            for folder, _, names in sorted(os.walk(_FOLDER / top))
            for name in sorted(names)
            if name.endswith(".sql")
        ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@functools.cache
def migrations() -> list[list[Definition]]:
    """The definitions of format 1, of format 2, and so on."""
    return [_definitions(f"schema/v{version}") for version in range(1, format_version() + 1)]


@functools.cache
def derived() -> list[Definition]:
    """The macros and views."""
    return _definitions("macros", "views")


@functools.cache
def layout() -> dict[str, Any]:
    """The contents of `relations.toml`."""
    import tomllib

    return tomllib.loads((_FOLDER / "relations.toml").read_text(encoding="utf-8"))


def qualified(name: str) -> str:
    return f"internal.{name}" if name in layout()["internal"] else name


def tables(version: int | None = None) -> dict[str, StoredTable]:
    """The tables of a format, by default the latest."""
    found: dict[str, StoredTable] = {}
    for definition in (each for migration in migrations()[:version] for each in migration):
        for change in re.finditer(_TABLE_CHANGE, definition.text):
            if name := change["new"]:
                columns = dict(re.findall(_TABLE_COLUMN, change["body"]))
                found[name] = StoredTable(_as_prose(change["opening"]), definition.folder, columns)
            elif name := change["dropped"]:
                found.pop(name, None)
            elif name := change["renamed"]:
                found[name] = found.pop(change["altered"], StoredTable("", definition.folder, {}))
            else:
                found[change["altered"]].column_descriptions[change["column"]] = change["meaning"]
    return found


def _as_prose(comment: str) -> str:
    return " ".join(line[3:] for line in comment.splitlines())


def _definitions(*folders: str) -> list[Definition]:
    """The folders' files, each after those that it mentions."""
    found = {
        file.stem: Definition(file.stem, file.read_text("utf-8"), folder == "views", file.parent.name)
        for folder in folders
        for file in sorted((_FOLDER / folder).rglob("*.sql"))
    }
    makers = {
        table: name for name, each in found.items() for table in re.findall(r"create table (\w+)", each.text)
    }
    makers |= {name: name for name in found}
    needs = {
        name: [makers[word] for word in each.words if makers.get(word, name) != name]
        for name, each in found.items()
    }
    return [found[name] for name in graphlib.TopologicalSorter(needs).static_order()]
