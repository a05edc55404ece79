"""Which stored column each of a query's columns is, from the query's words.

A wrong unit is worse than none, so a name that the query defines anywhere gets no comment, unless it is
only another name for a column.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping

import duckdb

from agndb.exports.described import Column

Comments = Mapping[str, Mapping[str, str]]
"""By relation and column, in lower case."""

_ENDS_OF_ITEMS = (",", "from", ")", ";", "")


class Lineage:
    def __init__(self, query: str, comments: Comments) -> None:
        self._query, self._comments = query.encode(), comments
        tokens = duckdb.tokenize(query)
        stops = [start for start, _ in tokens[1:]] + [len(self._query)]
        self._spans = [
            (start, stop)
            for (start, kind), stop in zip(tokens, stops, strict=True)
            if kind != duckdb.token_type.comment
        ]
        words = [self._query[start:stop].decode().strip().lower() for start, stop in self._spans]
        self._words = [word.strip('"') for word in words] + [""] * 4  # So that every word has neighbours.
        self._places = defaultdict(list)
        for place, word in enumerate(self._words[: len(words)]):
            self._places[word.strip("'")].append(place)
        self._relations = [word for word in dict.fromkeys(self._words) if word in comments]
        self._item_starts = set(self._starts_of_selected_items())
        starred = (self._start_of_reference(place) for place in self._places["*"] + self._places["columns"])
        has_bare_from = len(self._places["from"]) > len(self._places["select"])
        self._has_star = has_bare_from or not self._item_starts.isdisjoint(starred)
        self._is_traceable = not (self._changes_many_columns() or self._unites_different_columns())

    def comment_of(self, name: str) -> str:
        """Columns that differ in unit leave the name without one."""
        found = list(self._sources(name.lower(), frozenset())) if self._is_traceable else []
        units = {Column.from_comment(name, comment).unit for comment in found}
        return found[0] if len(units) == 1 and all(found) else ""

    def _sources(self, name: str, seen: frozenset[str]) -> Iterator[str]:
        """The comment of each column that may have this name; an empty one for whatever is computed."""
        words, is_used = self._words, False
        for place in self._places[name]:
            if (original := self._renamed_column(place)) is not None:
                if (relation := self._qualifier(original)) is not None:
                    yield self._comments[relation].get(words[original], "")
                elif words[original] == name:
                    is_used = True
                else:
                    yield from [""] if name in seen else self._sources(words[original], seen | {name})
            elif not self._is_reference(place):
                yield ""
            elif (relation := self._qualifier(place)) is None:
                is_used = True
            elif self._start_of_reference(place) in self._item_starts and words[place + 1] in _ENDS_OF_ITEMS:
                yield self._comments[relation].get(name, "")
        if is_used or self._has_star or not self._places[name]:
            yield from (
                self._comments[each][name] for each in self._relations if name in self._comments[each]
            )

    def _renamed_column(self, alias: int) -> int | None:
        """The column's place, if this word ends a selected item such as `s.ra as x`."""
        column = alias - 2 if self._words[alias - 1] == "as" else alias - 1
        is_bare = self._start_of_reference(column) in self._item_starts and self._words[column] != "."
        return column if is_bare and self._words[column].isidentifier() else None

    def _start_of_reference(self, place: int) -> int:
        return place - 2 if self._words[place - 1] == "." else place

    def _qualifier(self, place: int) -> str | None:
        """The stored relation for which the word before a dot stands, if it is one throughout the query."""
        if self._words[place - 1] != ".":
            return None
        words, alias = self._words, self._words[place - 2]
        meant = {
            alias if words[each - 1] in ("from", "join", ",") else words[each - 1 - (words[each - 1] == "as")]
            for each in self._places[alias]
            if words[each + 1] != "."
        }
        return meant.pop() if len(meant) == 1 and meant <= self._comments.keys() else None

    def _is_reference(self, place: int) -> bool:
        """Whether the word uses a name, and does not define it: only then could a number stand there."""
        words = self._words
        if words[place - 1] == ".":
            return True
        if place in self._item_starts and words[place + 1] != ":":
            return True
        opening = place - 1
        while words[opening] == "," and opening > 1:
            opening -= 2
        if words[opening] == "(" and words[opening - 1] in ("using", "exclude"):
            return True
        start, stop = self._spans[place]
        try:
            duckdb.extract_statements((self._query[:start] + b" 0.5 " + self._query[stop:]).decode())
        except duckdb.ParserException:
            return False
        return words[place + 1] != ":"

    def _starts_of_selected_items(self) -> Iterator[int]:
        is_selecting = [False]  # For each open bracket.
        for place, word in enumerate(self._words):
            if word in ("(", "[", "{"):
                is_selecting.append(False)
            elif word in (")", "]", "}") and len(is_selecting) > 1:
                is_selecting.pop()
            elif word in ("select", "from", "where", "group", "order"):
                is_selecting[-1] = word == "select"
            if is_selecting[-1] and word in ("select", ","):
                yield place + 1 + (self._words[place + 1] == "distinct")

    def _changes_many_columns(self) -> bool:
        """An expression of `columns(...)` keeps the names of the columns that it changes."""
        return any(
            place not in self._item_starts or self._words[place + 4] not in _ENDS_OF_ITEMS
            for place in self._places["columns"]
        )

    def _unites_different_columns(self) -> bool:
        """A union by position may put another quantity under the first branch's name."""
        if all("name" in self._words[place + 2 : place + 4] for place in self._places["union"]):
            return False
        lists = [
            tuple(itertools.takewhile(lambda word: word not in ("from", "union"), self._words[place:]))
            for place in self._places["select"]
        ]
        return len(lists) <= len(self._places["union"]) or len(set(lists)) > 1 or "*" in lists[0]
