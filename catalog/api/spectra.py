"""Ingesting and decomposing spectra."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agndb.api.base import DatabaseBase, listed_ids
from agndb.progress import say

if TYPE_CHECKING:
    import polars as pl

    from agndb.jobs.spectra.ingest import SpectraSummary

FilePath = str | os.PathLike[str]


class Spectra(DatabaseBase):
    def ingest_spectra(
        self,
        paths: FilePath | Iterable[FilePath] | Any = (),
        *,
        redshifts: Any = None,
        z: float | None = None,
        ra: float | None = None,
        dec: float | None = None,
        mw_ebv: float | None = None,
        wavelength_unit: str | None = None,
        flux_unit: str | None = None,
        columns: Mapping[str, str | int] | None = None,
        air: bool | None = None,
        rest_frame: bool | None = None,
        resolution: float | None = None,
        resolution_fwhm_aa: float | None = None,
        replace: bool = False,
        workers: int | None = None,
    ) -> SpectraSummary:
        """Store spectra from surveys, pipelines, FITS images and tables, or from specutils.

        A file that cannot be read is named on standard error and in the summary's `skipped`, and the
        others are kept. An option is for the files that do not state their own value; it replaces a
        file's own only if you give that file alone. A later ingest of a file keeps its options.

        Args:
            paths: Files or folders to search; or specutils `Spectrum` objects, as `{name: spectrum}`.
            redshifts: A file or frame with `z` or `mw_ebv` by `spectrum_id`, by `plate`, `mjd` and `fiber`,
                or by `targetid`. Its values replace the files' own, for spectra ingested now or earlier.
            z, ra, dec: The redshift, and the position in degrees.
            mw_ebv: The Galactic E(B−V) of every spectrum in `paths`.
            wavelength_unit: Such as "nm"; by default Angstrom.
            flux_unit: Such as "1e-17 erg/s/cm2/AA" or "uJy"; "relative" if only the shape is calibrated.
            columns: A name, or a number counting from 1, for any of `wavelength`, `flux`, `error`,
                `variance`, `ivar`, `mask` and `good`. The name "none" means that there is no such column.
            air: Whether the wavelengths are in air, and not in vacuum.
            rest_frame: Whether the wavelengths are in the rest frame, and not as observed.
            resolution: The resolving power, λ/FWHM.
            resolution_fwhm_aa: The instrument's FWHM in observed Å, in place of `resolution`.
            replace: Forget the files' earlier options, and let a file replace another's spectrum of its name.
            workers: The most processes to use; by default, one for each core.
        """
        from agndb.ingest.spectra.options import ReadOptions
        from agndb.jobs.spectra.ingest import ingest_spectra

        options = ReadOptions.of(
            z=z,
            ra=ra,
            dec=dec,
            mw_ebv=mw_ebv,
            wavelength_unit=wavelength_unit,
            flux_unit=flux_unit,
            columns=columns,
            air=air,
            rest_frame=rest_frame,
            resolution=resolution,
            resolution_fwhm_aa=resolution_fwhm_aa,
        )
        summary = ingest_spectra(
            self._warehouse,
            paths,
            options,
            redshifts=redshifts,
            replace=replace,
            workers=workers,
            progress=self._progress,
        )
        for path, cause in summary.skipped.items():
            say(f"Skipped {path}: {cause}")
        return summary

    def fit_spectra(
        self,
        method: str = "all",
        *,
        spectra: str | Iterable[str] | None = None,
        templates: str = "paper",
        cosmology: tuple[float, float] | None = None,
        name: str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        time_limit: float | None = None,
    ) -> pl.DataFrame:
        """Decompose each spectrum that lacks a current result into AGN and host.

        The results are in `decompositions`, `eigencoefficients`, `component_luminosities` and `table2`.
        Returns their counts by method and status.

        Args:
            method: "robust" for the Bayesian one, "paper" for that of Vanden Berk et al. 2006, or "all".
            spectra: The names to fit; by default, all.
            templates: "paper", "builtin", or a folder of the user's own.
            cosmology: H0 in km/s/Mpc and the matter density of a flat universe; by default (70, 0.3).
                The absolute magnitudes follow it, and so does all that `measure` then finds.
            name: Keep the results under this name, apart from those that the views show.
            workers: The most threads to use; by default, one for each core.
            scheduler: The address of a Dask scheduler, whose workers then do the work.
            time_limit: Give up on an object after this many seconds.
        """
        from agndb.fitting.cosmology import Cosmology
        from agndb.jobs.spectra.fit import DecompositionJob

        universe = Cosmology(*map(float, cosmology or ()))
        job = DecompositionJob(method, listed_ids(spectra), str(templates), universe)
        return self._run(job, name, workers, scheduler, time_limit)

    def fit_priors(
        self, output: FilePath, *, templates: str = "paper", overwrite: bool = False
    ) -> dict[str, int]:
        """Train the robust method's priors on the warehouse's galaxies and luminous quasars, and count them.

        Other eigenspectra need this: a template folder's own priors are its file `robust_priors.json`.
        """
        from agndb.jobs.spectra.priors import fit_priors

        return fit_priors(self._warehouse, Path(output), str(templates), overwrite=overwrite)

    def spectrum(self, spectrum_id: str) -> pl.DataFrame:
        """A spectrum as observed: `wavelength_aa`, `flux` in 1e-17 erg/s/cm²/Å, and `ivar`, 0 if bad."""
        from agndb.results.spectra.components import read_spectrum

        return read_spectrum(self._warehouse, spectrum_id)

    def specutils_spectrum(self, spectrum_id: str) -> Any:
        """A spectrum as a specutils `Spectrum`, with its mask, errors and redshift."""
        from agndb.results.spectra.as_specutils import as_specutils

        return as_specutils(self._warehouse, spectrum_id, self.spectrum(spectrum_id))

    def components(self, spectrum_id: str, method: str | None = None) -> pl.DataFrame:
        """A decomposed spectrum, one row a pixel, rebuilt from its coefficients.

        The columns are `wavelength_aa` (observed), `rest_aa`, `flux`, `flux_err`, `agn`, `host`, `model`,
        `residual` and `is_fitted`. Fluxes are in 1e-17 erg/s/cm² per observed Å, without Galactic
        extinction. They are null at bad pixels, and the components beyond their eigenspectra's ends.
        Without a `method`, it is the robust fit if there is one, and otherwise the paper's.
        """
        from agndb.results.spectra.components import rebuild_components

        return rebuild_components(self._warehouse, spectrum_id, method)

    def run_experiments(
        self, *, realisations: int = 1000, seed: int = 0, templates: str = "paper", workers: int | None = None
    ) -> pl.DataFrame:
        """Repeat the simulations of Vanden Berk et al. 2006, §3.2–3.5, and return `experiment_comparison`.

        The results are in `experiment_noiseless`, `experiment_modes`, `experiment_snr` and
        `experiment_coverage`, and every simulated spectrum's fit is in `experiment_trials`.
        """
        from agndb.jobs.spectra.experiments import run_experiments

        return run_experiments(
            self._warehouse,
            realisations=realisations,
            seed=seed,
            template_set=str(templates),
            workers=workers,
            progress=self._progress,
        )
