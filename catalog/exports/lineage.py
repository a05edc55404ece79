"""Which stored column each of a query's columns is, from the query's words.

A wrong unit is worse than none, so a name that the query computes anywhere gets no comment.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import duckdb

from agndb.exports.described import Column

_RESPELL = "select json_deserialize_sql(json_serialize_sql(?))"
_NAME = r'("[^"]*"|\w+)'
_SELECTED = rf"(?:select|distinct|,) (?:{_NAME}\.)?{_NAME}"  # s.ra
_AS_SUBQUERY = r" as (?:not )?(?:materialized )?\("
_NEW_NAMES = (
    rf" as {_NAME}\([^()]*\)",  # as t(a, b)
    rf"{_NAME} \([^()]*\){_AS_SUBQUERY}",  # with t (a, b) as
    r"\bunpivot .*? in ",
    rf"{_NAME} :=",  # A struct's field.
)
_STAR = r"(select |distinct |, |\.)(\*|columns\()"


class Lineage:
    def __init__(self, query: str, comments: Mapping[str, Mapping[str, str]]) -> None:
        """`query` is in the standard spelling. `comments` are by relation and column, in lower case."""
        is_traceable = not (_changes_many_columns(query) or _unites_different_columns(query))
        self._read = {
            name: comments[name] for (name,) in _names(_NAME, query) if is_traceable and name in comments
        }
        self._hidden = {name for (name,) in _names(_NAME + _AS_SUBQUERY, query)}
        self._tables = _names(rf"{_NAME}? as {_NAME}", query)
        self._has_star = bool(re.search(_STAR, query))
        # Each is a table, a column and the name that it gets. What is computed has only that name.
        self._items = _names(rf"(?:{_SELECTED})? as {_NAME}", query)
        self._items += [(table, name, name) for table, name in _names(rf"{_SELECTED}(?=, | from )", query)]
        for found in re.finditer("|".join(_NEW_NAMES), query):
            self._items += [("", "", name) for (name,) in _names(_NAME, found[0])]

    def comment_of(self, name: str) -> str:
        """Columns that differ in unit leave the name without one."""
        found = list(self._sources(name.lower(), frozenset()))
        units = {Column.from_comment(name, comment).unit for comment in found}
        return found[0] if len(units) == 1 and all(found) else ""

    def _sources(self, name: str, seen: frozenset[str]) -> Iterator[str]:
        """The comment of each column that may have this name; an empty one for whatever is computed."""
        stored = [columns[name] for columns in self._read.values() if name in columns]
        items = [(table, column) for table, column, alias in self._items if alias == name]
        for table, column in items:
            meant = {relation for relation, alias in self._tables if alias == table} or {table}
            if meant <= self._read.keys() - self._hidden:
                yield from (self._read[relation].get(column, "") for relation in sorted(meant))
            elif column == name:
                yield from stored
            else:
                yield from self._sources(column, seen | {name}) if column and column not in seen else [""]
        if self._has_star or seen or not items:
            yield from stored


def standard_spelling(connection: duckdb.DuckDBPyConnection, select: str) -> str:
    """DuckDB's, in which every alias follows `as`, less any quoted text. Some pivots have none."""
    with suppress(duckdb.Error):
        [(text,)] = connection.execute(_RESPELL, [select]).fetchall()
        return re.sub(r"""("[^"]*")|'[^']*'""", r"\1", text.lower())
    return ""


def _changes_many_columns(query: str) -> bool:
    """An expression of `columns(...)` keeps the names of the columns that it changes."""
    harmless = r"select ([^()]*, )?(columns\([^()]*\)(, | from ))+|order by columns"  # The last is `by all`.
    return "columns(" in re.sub(harmless, "", query)


def _unites_different_columns(query: str) -> bool:
    """A union by position may put another quantity under the first branch's name."""
    selections = set(re.findall(r"\bselect (.*?)(?: from |$)", query))
    is_by_position = re.search(r"\bunion (?!(all )?by name)", query)
    return bool(is_by_position and (len(selections) > 1 or re.search(_STAR, query)))


def _names(pattern: str, text: str) -> list[tuple[str, ...]]:
    """Those of each match, without their quotes."""
    return [tuple(name.strip('"') for name in found.groups("")) for found in re.finditer(pattern, text)]
