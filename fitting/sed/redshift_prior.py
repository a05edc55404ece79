"""A source's prior on redshift, and bins that cover it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.sed.records import Source
from agndb.fitting.sed.settings import REDSHIFT_LIMITS, SedSettings

NEGLIGIBLE_ERROR = 0.002  # Of 1 + z. Broad bands cannot tell redshifts this close apart.
GAUSSIAN_REACH = 4.0
NEAREST_SHARE = 0.2  # A nearby source's redshift may fall below the usual limit, to this share of itself.
FIRST_BIN_WIDTH = 0.036
MIN_FIRST_BINS = 6
# For each round, the share of the posterior above which a bin is divided. The first also looks at neighbours.
DIVIDING_SHARES = (0.01, 0.1, 0.15)
_LOW_Z_WEIGHT = 0.1
_GRID_POINTS = 4000


class Bin(NamedTuple):
    low: float
    high: float

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    def thirds(self) -> list["Bin"]:
        first, second = (2 * self.low + self.high) / 3, (self.low + 2 * self.high) / 3
        return [Bin(self.low, first), Bin(first, second), Bin(second, self.high)]


@dataclass(frozen=True, eq=False)
class RedshiftPrior:
    z: Floats
    cumulative: Floats

    @classmethod
    def of(cls, source: Source, settings: SedSettings) -> "RedshiftPrior | None":
        """None if the redshift is not to be fitted."""
        if settings.free_redshift == "all" or (
            settings.free_redshift == "missing" and not source.has_redshift
        ):
            nodes, densities = np.array(settings.redshift_prior).T
            z = np.union1d(nodes, np.geomspace(nodes[0], nodes[-1], _GRID_POINTS))
            return cls._from_density(z, np.interp(z, nodes, densities))
        centre, error = source.z or 0.0, source.z_err or 0.0
        # A source with a host fraction has a spectrum, which confirmed its redshift.
        is_uncertain = error > NEGLIGIBLE_ERROR * (1 + centre) and source.host_fraction is None
        if settings.free_redshift == "none" or not (source.has_redshift and is_uncertain):
            return None
        lowest, highest = min(REDSHIFT_LIMITS[0], NEAREST_SHARE * centre), REDSHIFT_LIMITS[1]
        low, high = np.clip(centre + GAUSSIAN_REACH * np.array([-error, error]), lowest, highest)
        z = np.linspace(low, high, _GRID_POINTS)
        return cls._from_density(z, np.exp(-0.5 * ((z - centre) / error) ** 2)) if low < high else None

    @classmethod
    def _from_density(cls, z: Floats, density: Floats) -> "RedshiftPrior":
        cumulative = np.append(0.0, np.cumsum(np.diff(z) * (density[1:] + density[:-1])))
        return cls(z, cumulative / cumulative[-1])

    @property
    def median(self) -> float:
        return float(np.interp(0.5, self.cumulative, self.z))

    def mass(self, span: Bin) -> float:
        return float(np.ptp(np.interp(span, self.z, self.cumulative)))

    def draw(self, span: Bin, count: int, rng: np.random.Generator) -> Floats:
        low, high = np.interp(span, self.z, self.cumulative)
        return np.interp(rng.uniform(low, high, count), self.cumulative, self.z)

    def first_bins(self) -> list[Bin]:
        """Even in ln(1 + z), as colours change; and finer at low z, where the distance changes fast."""
        stretched = np.log1p(self.z) + _LOW_Z_WEIGHT * np.log(self.z / (1 + self.z))
        count = max(math.ceil(np.ptp(stretched) / FIRST_BIN_WIDTH), MIN_FIRST_BINS)
        edges = np.interp(np.linspace(stretched[0], stretched[-1], count + 1), stretched, self.z).tolist()
        return [span for span in map(Bin, edges[:-1], edges[1:]) if self.mass(span) > 0]


def surveyed(prior: RedshiftPrior, rough_log_evidence: Callable[[float], float]) -> dict[Bin, float]:
    """Bins in order of redshift, with their rough shares of the posterior."""
    log_evidence = {span: rough_log_evidence(span.centre) for span in prior.first_bins()}
    for threshold in (*DIVIDING_SHARES, math.inf):
        shares = shares_of(
            {span: value + math.log(prior.mass(span)) for span, value in sorted(log_evidence.items())}
        )
        nearby = np.array(list(shares.values()))
        if threshold == DIVIDING_SHARES[0]:
            nearby = np.convolve(nearby, [0.2, 1, 0.2])[1:-1]
        for span in (span for span, share in zip(shares, nearby, strict=True) if share > threshold):
            below, middle, above = span.thirds()
            thirds = {each: rough_log_evidence(each.centre) for each in (below, above)}
            thirds[middle] = log_evidence.pop(span)
            log_evidence |= {each: value for each, value in thirds.items() if prior.mass(each) > 0}
    return shares


def shares_of(log_masses: dict[Bin, float]) -> dict[Bin, float]:
    logs = np.nan_to_num(list(log_masses.values()), nan=-np.inf)
    return dict(zip(log_masses, np.exp(logs - np.logaddexp.reduce(logs)).tolist(), strict=True))
