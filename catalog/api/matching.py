"""Cross-matching catalogues and selecting the sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from agndb.api.base import DatabaseBase

if TYPE_CHECKING:
    from agndb.jobs.counterparts.search import CounterpartSummary
    from agndb.jobs.match import MatchSummary
    from agndb.jobs.sample import SampleSummary


class Matching(DatabaseBase):
    def match(self, left: str, right: str, radius_arcsec: float) -> MatchSummary:
        """Find the sources of `right` around each of `left`, in place of any earlier match of the two.

        Every pair goes into the table `neighbours`, and the view `matches` shows each source's nearest.
        """
        from agndb.jobs.match import cross_match

        return cross_match(self._warehouse, left, right, radius_arcsec)

    def counterparts(
        self,
        left: str,
        right: str | Sequence[str],
        radius_arcsec: float,
        *,
        errors_arcsec: Mapping[str, float] | None = None,
        area_deg2: float | None = None,
        completeness: float | None = None,
        magnitudes: Mapping[str, str | Sequence[str]] | None = None,
    ) -> CounterpartSummary:
        """Find the counterparts of `left` in one or more catalogues, in place of any found earlier.

        The candidates and their probabilities go into the table `counterparts`.

        errors_arcsec: for a catalogue, one position error to use instead of each source's `pos_err`.
        area_deg2: the area that the searched catalogues cover. By default their density is measured
            around each source.
        completeness: NWAY's prior completeness. By default it is fitted.
        magnitudes: for a searched catalogue, the columns, bands or colours ("hsc_g-hsc_r") that get priors.
        """
        from agndb.jobs.counterparts.search import find_counterparts
        from agndb.jobs.counterparts.settings import CounterpartSettings

        priors = [(name, each) for name, given in (magnitudes or {}).items() for each in _names(given) or ()]
        settings = CounterpartSettings(
            left=left,
            rights=list(_names(right) or ()),
            radius_arcsec=float(radius_arcsec),
            errors_arcsec={name: float(error) for name, error in (errors_arcsec or {}).items()},
            area_deg2=area_deg2,
            completeness=completeness,
            magnitudes=list(dict.fromkeys(priors)),
        )
        return find_counterparts(self._warehouse, settings)

    def sample(
        self,
        *,
        parent: str | None = None,
        photometry: Sequence[str] | None = None,
        redshifts: Sequence[str] | None = None,
        neighbours: str | None = None,
        quasars: str | None = None,
        bands: Sequence[str] | None = None,
        min_z: float = 0.7,
        blend_radius_arcsec: float = 2.0,
        min_bands: int | None = None,
        match_radius_arcsec: float = 1.0,
        z_tolerance: float = 0.01,
        require_quasar: bool = False,
        use_counterparts: bool = True,
        min_p_any: float | None = None,
        min_p_i: float | None = None,
    ) -> SampleSummary:
        """Apply the cuts of Marshall et al. 2022, §2, and store the result as the catalogue `sample`.

        parent: the catalogue to select from; by default XMM-SERVS, the one that has counterparts, or your
            only table.
        photometry: catalogues in order of priority; by default HSC, VIDEO, SWIRE and SERVS. The parent is
            always among them.
        redshifts: further lists in order of priority. Unless they are listed, the parent comes first and the
            quasar catalogue last.
        neighbours: the catalogue for the blend cut; by default HSC.
        quasars: by default DR16Q. With `require_quasar`, a source must be in it.
        bands: by default the paper's ten for XMM-SERVS, and all for another parent.
        min_bands: by default ten, or all where there are fewer.
        z_tolerance: two redshifts conflict if they differ by more than this times 1 + z.
        use_counterparts: if `counterparts` has been run for the parent, take the positions, photometry and
            redshifts of the best ones.
        min_p_any, min_p_i: the least probabilities of such a counterpart; by default 0.8 and 0.5.
        """
        from agndb.jobs.sample import select_sample
        from agndb.jobs.sample_inputs import SampleSettings

        settings = SampleSettings(
            parent=parent,
            photometry=_names(photometry),
            redshifts=_names(redshifts),
            neighbours=neighbours,
            quasars=quasars,
            bands=_names(bands),
            min_z=min_z,
            blend_radius_arcsec=blend_radius_arcsec,
            min_bands=min_bands,
            match_radius_arcsec=match_radius_arcsec,
            z_tolerance=z_tolerance,
            require_quasar=require_quasar,
            use_counterparts=use_counterparts,
            min_p_any=min_p_any,
            min_p_i=min_p_i,
        )
        return select_sample(self._warehouse, settings)


def _names(names: Sequence[str] | None) -> Sequence[str] | None:
    return [names] if isinstance(names, str) else names
