"""Ingesting and decomposing spectra."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agndb.api.base import DatabaseBase
from agndb.progress import say

if TYPE_CHECKING:
    import polars as pl

    from agndb.jobs.spectra.ingest import SpectraSummary

FilePath = str | os.PathLike[str]


class Spectra(DatabaseBase):
    def ingest_spectra(
        self,
        paths: FilePath | Iterable[FilePath] = (),
        *,
        redshifts: Any = None,
        z: float | None = None,
        ra: float | None = None,
        dec: float | None = None,
        mw_ebv: float | None = None,
        wavelength_unit: str | None = None,
        flux_unit: str | None = None,
        replace: bool = False,
        workers: int | None = None,
    ) -> SpectraSummary:
        """Store SDSS spec and spSpec files, DESI coadds, and tables of wavelength, flux and error.

        A file that cannot be read is named on standard error and in the summary's `skipped`, and the
        others are kept.

        Args:
            paths: Files, or folders to search.
            redshifts: A file or frame with `z` or `mw_ebv` by `spectrum_id`, by `plate`, `mjd` and `fiber`,
                or by `targetid`. Its values replace the files' own, for spectra ingested now or earlier.
            z, ra, dec, mw_ebv: Values for every spectrum in `paths`. Positions are in degrees.
            wavelength_unit: That of plain tables; by default the file's, or Angstrom.
            flux_unit: That of plain tables, such as "1e-17 erg/s/cm2/AA" or "uJy"; by default the file's.
            replace: Let a plain table replace a spectrum of its name that came from another file.
            workers: The most processes to use; by default, one for each core.
        """
        from agndb.ingest.spectra.options import ReadOptions
        from agndb.jobs.spectra.ingest import ingest_spectra

        summary = ingest_spectra(
            self._warehouse,
            [paths] if isinstance(paths, str | os.PathLike) else list(paths),
            ReadOptions(z, ra, dec, mw_ebv, wavelength_unit, flux_unit),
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
            name: Keep the results under this name, apart from those that the views show.
            workers: The most threads to use; by default, one for each core.
            scheduler: The address of a Dask scheduler, whose workers then do the work.
            time_limit: The seconds after which a worker is taken to hang on an object.
        """
        from agndb.jobs.spectra.fit import DecompositionJob

        if spectra is not None:
            spectra = [spectra] if isinstance(spectra, str) else [str(each) for each in spectra]
        job = DecompositionJob(method, spectra, str(templates))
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
        from agndb.jobs.spectra.components import read_spectrum

        return read_spectrum(self._warehouse, spectrum_id)

    def components(self, spectrum_id: str, method: str | None = None) -> pl.DataFrame:
        """A decomposed spectrum, one row a pixel, rebuilt from its coefficients.

        The columns are `wavelength_aa` (observed), `rest_aa`, `flux`, `flux_err`, `agn`, `host`, `model`,
        `residual` and `is_fitted`. Fluxes are in 1e-17 erg/s/cm² per observed Å, without Galactic
        extinction. They are null at bad pixels, and the components beyond their eigenspectra's ends.
        Without a `method`, it is the robust fit if there is one, and otherwise the paper's.
        """
        from agndb.jobs.spectra.components import rebuild_components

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
