"""Each window of the line list, as the parameters and Gaussians that are fitted."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.spectra.quantities.gaussians import EXPECTED, PRECISION, SLOPE, UNITY, UPPER, Gaussians
from agndb.fitting.spectra.quantities.line_list import ListedLine, ListedWindow, Pair
from agndb.fitting.spectra.quantities.rest_frame import (
    DATA_FOLDER,
    FWHM_PER_SIGMA,
    NARROW_LINES_AA,
    joined_ends,
    place_km_s,
    stretches,
)

IRON_FILE = DATA_FOLDER / "iron_lines.csv"
LARGEST_AREA = 1e8
"""In km/s times the window's typical flux: never reached."""
BROAD, OTHER_BROAD, NARROW, IRON = range(4)
"""The parts of a model."""
_WING_SCATTER = np.array([0.7, 300, 250])
"""Of a prior on the wing's strength, velocity and σ, which holds it where the lines are weak."""
_UNBINNED_KM_S, _UNCLIPPED_KM_S = 1100.0, 600.0


@dataclass(frozen=True, eq=False)
class FittedLine:
    listed: ListedLine
    areas: Ints
    """Its free amplitudes. Those of a line with another's profile are that line's."""
    members: Ints
    """The Gaussians whose sum is reported."""


class Window:
    """Velocities are relative to `centre_aa`, and fluxes to the window's typical flux."""

    def __init__(self, listed: ListedWindow) -> None:
        self.listed = listed
        leaders = [line for line in listed.lines if line.kind == "broad" and not line.profile_of]
        self._first = (leaders or listed.lines)[0]
        self.title, self.centre_aa = self._first.label or self._first.name, self._first.centre_aa
        self.centre_km_s = float(place_km_s(self.centre_aa))
        self._parameters: list[tuple[float, float, float]] = [(1, -1e3, 1e3), (-1, -10, 10), (1, 1, 1)]
        self._gaussians: list[tuple[float, float, int, int, int, int]] = []
        self.core = self._motion(1200, 150, listed.narrow_fwhm_km_s)
        """The index of the narrow lines' velocity, which is followed by that of their σ."""
        self.wing = self._parameter(0.3, 0, 5)
        """The index of their wing's strength, which is followed by those of its velocity and σ."""
        self._motion(listed.largest_wing_shift_km_s, 400, listed.wing_fwhm_km_s, -80)
        self._lines: dict[str, FittedLine] = {}
        for line in sorted(listed.lines, key=lambda line: bool(line.profile_of)):
            self._lines[line.name] = getattr(self, f"_add_{line.kind}")(line)
        self.lines = [self._lines[line.name] for line in listed.lines]
        self.narrow_lines = [line for line in self.lines if line.listed.kind == "narrow"]
        self.broad_line = self._lines[leaders[0].name] if leaders else None

        centre_km_s, strength, *indices, self.part = map(np.array, zip(*self._gaussians, strict=True))
        self.gaussians = Gaussians(centre_km_s, strength.astype(float), *indices)
        self.part_indices = np.column_stack(
            [self.gaussians.area, self.gaussians.shift, self.gaussians.shift + 1]
        )
        """For each Gaussian, the indices of its area, velocity and σ."""
        self.part_selectors = np.eye(len(self._parameters))[self.part_indices]
        self.start, *bounds = np.array(self._parameters, float).T.copy()
        self.rules = np.vstack([bounds, np.zeros_like(bounds)])
        self.rules[[EXPECTED, PRECISION], SLOPE] = -1, 3.0**-2
        wing = slice(self.wing, self.wing + 3)
        self.rules[EXPECTED, wing], self.rules[PRECISION, wing] = self.start[wing], _WING_SCATTER**-2
        self.broad = np.add.outer(self.broad_line.areas if self.broad_line else np.arange(0), np.arange(3))
        """For each Gaussian of the first broad line, the indices of its area, velocity and σ."""
        self.narrow_pairs = np.reshape([k for line in self.narrow_lines for k in line.members], (-1, 2))
        """The Gaussians of each narrow line's core and wing."""
        self.narrow_areas = self._areas(line for line in self.narrow_lines if not line.listed.is_optional)
        self.optional_areas = self._areas(line for line in self.narrow_lines if line.listed.is_optional)
        self.agn_areas = self._areas(line for line in self.lines if line.listed.kind != "narrow")
        self.rules[UPPER, self.optional_areas] = 0
        self.ratio_limits = [
            (line.areas, self._lines[line.listed.at_most[0]].areas, line.listed.at_most[1])
            for line in self.narrow_lines
            if line.listed.at_most
        ]
        self.is_amplitude = np.isin(np.arange(len(self.start)), [0, *self.gaussians.area])
        self.has_limit = self.is_amplitude & ~np.isin(np.arange(len(self.start)), self.broad)
        """Whether the parameter keeps its error when it is zero."""
        self.membership = np.array(
            [np.isin(np.arange(len(self.part)), line.members) for line in self.lines], float
        )

        self.narrow_km_s = np.unique(centre_km_s[self.part == NARROW])
        known_km_s = np.append(place_km_s(NARROW_LINES_AA) - self.centre_km_s, self.narrow_km_s)
        self.unbinned_km_s = stretches(self.narrow_km_s, _UNBINNED_KM_S)
        self.unclipped_km_s = stretches(known_km_s if len(self.narrow_areas) else [], _UNCLIPPED_KM_S)
        self.masks_km_s = place_km_s(joined_ends(listed.masks_aa)) - self.centre_km_s

    @staticmethod
    def _areas(lines: Iterable[FittedLine]) -> Ints:
        return np.array([area for line in lines for area in line.areas], np.int64)

    def _parameter(self, start: float, lower: float, upper: float) -> int:
        self._parameters.append((min(max(start, lower), upper), lower, upper))
        return len(self._parameters) - 1

    def _motion(
        self, largest_km_s: float, sigma_km_s: float, fwhm_km_s: Pair, shift_km_s: float = 0.0
    ) -> int:
        shift = self._parameter(shift_km_s, -largest_km_s, largest_km_s)
        self._parameter(sigma_km_s, fwhm_km_s[0] / FWHM_PER_SIGMA, fwhm_km_s[1] / FWHM_PER_SIGMA)
        return shift

    def _add(self, lines: Iterable[Pair], area: int, factor: int, shift: int, part: int) -> list[int]:
        first = len(self._gaussians)
        for line_aa, strength in lines:
            centre_km_s = float(place_km_s(line_aa)) - self.centre_km_s
            self._gaussians.append((centre_km_s, strength, area, factor, shift, part))
        return list(range(first, len(self._gaussians)))

    def _add_narrow(self, line: ListedLine) -> FittedLine:
        areas, members = [], []
        for line_aa in line.wavelength_aa:
            areas.append(self._parameter(0, 0, LARGEST_AREA))
            tied = [(line_aa, 1.0), *(_companions(line) if len(areas) == 1 else ())]
            for factor, shift in (UNITY, self.core), (self.wing, self.wing + 1):
                members.append(self._add(tied, areas[-1], factor, shift, NARROW)[0])
        return FittedLine(line, np.array(areas), np.array(members))

    def _add_broad(self, line: ListedLine) -> FittedLine:
        if line.profile_of:
            areas, factor = self._lines[line.profile_of].areas.tolist(), self._parameter(0.2, 0, 2)
        else:
            areas, factor = [], UNITY
            for _ in range(line.n_gaussians):
                areas.append(self._parameter(0, 0, LARGEST_AREA))
                self._motion(line.largest_shift_km_s, 1500, line.fwhm_km_s)
        tied, part = (
            [(line.centre_aa, 1.0), *_companions(line)],
            BROAD if line is self._first else OTHER_BROAD,
        )
        members = np.array([self._add(tied, area, factor, area + 1, part)[0] for area in areas])
        return FittedLine(line, np.array(areas), members)

    def _add_iron(self, line: ListedLine) -> FittedLine:
        (low_aa, high_aa), (first_aa, last_aa) = self.listed.range_aa, line.wavelength_aa
        lines = [(each, strength) for each, strength in _iron() if 0.99 * low_aa < each < high_aa]
        area, shift = self._parameter(0, 0, LARGEST_AREA), self._motion(1500, 1200, (700, 8250))
        added = self._add(lines, area, UNITY, shift, IRON)
        members = [k for k, (each, _) in zip(added, lines, strict=True) if first_aa < each < last_aa]
        return FittedLine(line, np.array([area]), np.array(members, np.int64))


def _companions(line: ListedLine) -> list[Pair]:
    """With strengths as areas over velocity, rather than fluxes."""
    return [(each, strength * line.wavelength_aa[0] / each) for each, strength in line.companions]


@functools.cache
def _iron() -> Floats:
    """Wavelengths and relative strengths."""
    return np.loadtxt(IRON_FILE, delimiter=",", skiprows=1)
