"""Choosing a table's bands: those that the user names, then plain names, then surveys' own columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from agndb.ingest.band_columns import BandColumns, guess_bands, looks_like_photometry
from agndb.ingest.bands import nearest_bands, nicknamed_band, resembles_a_band
from agndb.ingest.conventions import Program
from agndb.ingest.mapping import UNANSWERED, BandMapping, Measurement
from agndb.ingest.questions import Question, few
from agndb.ingest.tables import Table, cells


@dataclass
class BandChoice:
    table: Table
    names: BandColumns
    of_surveys: Sequence[tuple[str, BandMapping]]
    program: Program
    bands: dict[str, BandMapping] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def take_stated(self, name: str, band: BandMapping, *, shares_column: bool = False) -> None:
        """A survey's column keeps its error, flag and convention, whatever the user calls its band.

        Only if a northern and a southern band share it does each take only its own sources.
        """
        first, *others = band.measurements
        usual = [
            (each, found) for each, found in self.of_surveys if found.measurements[0].column == first.column
        ]
        convention = self.program.convention
        if usual:
            found = dict(usual).get(name, usual[0][1])
            theirs = found.measurements[0]
            first = replace(first, error=first.error or theirs.error, flag=first.flag or theirs.flag)
            convention = found.convention if shares_column else replace(found.convention, is_northern=None)
        self.bands[name] = replace(band, measurements=[first, *others], convention=convention)

    def take_recognised(self, excluding: Collection[str]) -> None:
        of_surveys = [each for each in self.of_surveys if each[1].measurements[0].column not in excluding]
        conventional = {band.measurements[0].column: band.measurements[0] for _, band in of_surveys}
        errors = {each.error for each in conventional.values()}
        found = {
            each.column: each for each in self.names.measurements(excluding) if each.column not in errors
        }
        others = []
        for each in (found | conventional).values():
            if self.names.band_of(each.column) and (
                each.column not in conventional or self.names.named_by_user(each.column)
            ):
                self._take_by_name(each)
            elif each.column not in conventional:
                others.append(each)
        spare = self._take_surveys(of_surveys)
        not_bands = re.compile(self.program.not_bands)
        unknown = []
        for each in others:
            band = self.names.likely_band_of(each)
            if not_bands.fullmatch(each.column) or (band in self.bands and self.bands[band].convention.name):
                spare.append(each.column)
            elif band:
                self._take_by_name(each)
            else:
                unknown.append(each)
        spare += self._ask_about(unknown, is_survey=bool(of_surveys))
        place = {name: index for index, name in enumerate(self.table.columns)}
        self.bands = dict(sorted(self.bands.items(), key=lambda each: place[each[1].measurements[0].column]))
        self._ask_about_flags(excluding)
        used = {name for band in self.bands.values() for each in band.measurements for name in each.columns}
        if spare := [name for name in dict.fromkeys(spare) if name not in used]:
            self.notes.append(
                f"These have errors, but are not taken as bands: {few(spare)}. Use --map to choose."
            )
        passed = {*excluding, *used, *spare}
        self._note_overlooked([name for name in self.table.columns if name not in passed])

    def _take_by_name(self, measurement: Measurement) -> None:
        name = self.names.likely_band_of(measurement) or measurement.column
        if earlier := self.bands.get(name):
            self.questions.append(
                Question(
                    f"{self.table.origin} has {name} twice, as {earlier.measurements[0].column!r} and "
                    f"{measurement.column!r}. Leave one out with --ignore.",
                    [earlier.measurements[0].column],
                )
            )
        elif self.names.named_by_user(measurement.column):
            self.take_stated(name, BandMapping([measurement]))
        else:
            self.bands[name] = BandMapping(
                [measurement], convention=self.program.convention, is_recognised=True
            )

    def _take_surveys(self, of_surveys: Sequence[tuple[str, BandMapping]]) -> list[str]:
        """Returns the columns whose band was already there. One column is never two surveys' band."""
        survey_of = {band.measurements[0].column: "" for band in self.bands.values()}
        spare = []
        for name, band in of_surveys:
            column, survey = band.measurements[0].column, band.convention.name
            if name in self.bands or survey_of.setdefault(column, survey) != survey:
                spare.append(column)
            else:
                self.bands[name] = band
        return spare

    def _ask_about(self, unknown: Sequence[Measurement], *, is_survey: bool) -> list[str]:
        """Returns those that are let pass: a survey's own table has errors on many things besides bands."""
        guesses = guess_bands([each.column for each in unknown])
        passed = [
            column
            for column, band in guesses.items()
            if band in self.bands and self.bands[band].convention.name
        ]
        guesses = {column: band for column, band in guesses.items() if column not in passed}
        unknown = [each for each in unknown if each.column not in passed]
        if guesses:
            first, likeliest = next(iter(guesses.items()))
            noun = "filters are" if len(guesses) > 1 else "filter is"
            self.questions.append(
                Question(
                    f"{self.table.origin}: which {noun} {few(guesses)}? "
                    f"The likeliest: {few(guesses.values())}. Say --filter '{first}={likeliest}' and so on.",
                    list(guesses),
                )
            )
        asked: list[str] = []
        for each in unknown:
            band = guesses.get(each.column)
            if band is None and is_survey and not resembles_a_band(each.column):
                passed.append(each.column)
                continue
            if band is None:
                asked.append(each.column)
            is_named = band is not None and band not in self.bands
            self.bands[band if band and is_named else each.column] = BandMapping(
                [each],
                filter=None if is_named else band or UNANSWERED,
                convention=self.program.convention,
                is_recognised=True,
            )
        if asked:
            first, *others = asked
            self.questions.append(
                Question(
                    f"{self.table.origin}: {first!r} has errors beside it, but is no known band. "
                    f"The nearest are {nearest_bands(first)}. Say --filter '{first}=NAME_OR_FILE' or "
                    f"--ignore '{first}'.{f' Also unknown: {few(others)}.' * bool(others)}",
                    asked,
                )
            )
        return passed

    def _ask_about_flags(self, excluding: Collection[str]) -> None:
        """What a flag means is the catalogue's own affair, unless it is never set."""
        flags = {
            name: flag
            for name, band in self.bands.items()
            if not band.convention.name or band.convention.is_program
            if (flag := self.names.flag_beside(band.measurements[0].column)) and flag not in excluding
        }
        raised: set[str] = set()
        for batch in self.table.batches(flags.values()) if flags else ():
            raised |= {column.name for column in batch if cells.is_flagged(column).any()}
        flags = {name: flag for name, flag in flags.items() if flag in raised}
        for name, flag in flags.items():
            self.bands[name] = replace(
                self.bands[name], measurements=[replace(self.bands[name].measurements[0], flag=flag)]
            )
        if flags:
            self.questions.append(
                Question(
                    f"{self.table.origin}: some values are flagged in {few(flags.values())}. "
                    "Should they be left out? The mapping does so. To use them all, say "
                    f"--ignore '{next(iter(flags.values()))}' and so on.",
                    [self.bands[name].measurements[0].column for name in flags],
                )
            )

    def _note_overlooked(self, columns: Sequence[str]) -> None:
        similar = [name for name in columns if looks_like_photometry(name, self.table.units.get(name))]
        if self.bands:
            nicknamed = [name for name in similar if nicknamed_band(name) not in (None, *self.bands)]
            similar = [*nicknamed, *guess_bands(similar)]
        if similar:
            finding = (
                "These look like photometry, but are no bands"
                if self.bands
                else "No band was found, though these look like photometry"
            )
            self.notes.append(
                f"{finding}: {few(similar)}. To fit one, give it a column of errors and say "
                f"--filter '{similar[0]}=FILTER', or use --map."
            )
