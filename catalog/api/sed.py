"""Fitting SEDs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agndb.api.base import DatabaseBase, listed_ids

if TYPE_CHECKING:
    import polars as pl


class Sed(DatabaseBase):
    def fit_sed(
        self,
        catalog: str = "sample",
        *,
        sources: str | Iterable[object] | None = None,
        model: str | None = None,
        preset: str | None = None,
        engine: str = "native",
        likelihood: str | None = None,
        variability: float | None = None,
        joint: bool = False,
        xrays: bool = False,
        free_redshift: str | None = None,
        config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        seed: int = 0,
        emcee_steps: int | None = None,
        templates: str | os.PathLike[str] | None = None,
        draws: int | None = None,
        draws_of: str | None = None,
        name: str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        time_limit: float | None = None,
    ) -> pl.DataFrame:
        """Fit an AGN and its host to the photometry of each source that lacks a current result.

        The results are in `sed_results`, `sed_fits`, `sed_samples` and `sed_fluxes`. Returns their counts
        by family and status.

        Args:
            catalog: The catalogue's name; by default, the one that `sample` made.
            sources: The ids to fit; by default, all.
            model: "panchromatic", the default, or "marshall" for the model of Marshall et al. 2022.
            preset: "paper" for that model with the paper's own choices; "quasars" for priors that suit
                unobscured AGN of unknown redshift. The other arguments override it.
            engine: "native", or "emcee" for a far slower sampler to check it with.
            likelihood: "flux", the default, or "magnitude".
            variability: The disc's scatter between surveys, in magnitudes at rest 4000 Å; 0 for none.
            joint: Let the host fraction in a source's decomposed spectrum constrain its fit.
            xrays: Let a source's X-ray fluxes constrain its AGN.
            free_redshift: Fit "none", the "uncertain" ones (the default), the "missing" ones too, or "all".
            config: A TOML file, or its contents as a dict, with priors, error floor, cosmology and more.
            seed: With a source's id, this fixes its random numbers.
            emcee_steps: The length of the emcee engine's tempered run.
            templates: "builtin", "paper" or a folder. By default, "paper" only for Marshall et al.'s model.
            draws: How many draws of each fit to keep, from 20 to 1,000, the default.
            draws_of: Of Marshall et al.'s four families, keep the draws of "all" or of the "preferred" one.
            name: Keep the results under this name, apart from those that the views show.
            workers: The most processes to use; by default, one for each core.
            scheduler: The address of a Dask scheduler, whose workers then do the work.
            time_limit: Give up on an object after this many seconds.
        """
        from agndb.fitting.sed.config import choose_settings
        from agndb.jobs.sed.job import SedJob
        from agndb.progress import say

        path = None if config is None or isinstance(config, Mapping) else Path(config).expanduser().absolute()
        template_set = None if templates is None else str(templates)
        options = {
            "engine": engine,
            "likelihood": likelihood,
            "variability_mag": variability,
            "joint": bool(joint),
            "xrays": bool(xrays),
            "free_redshift": free_redshift,
            "seed": seed,
            "emcee_steps": emcee_steps,
            "stored_draws": draws,
            "draws_of": draws_of,
        }
        contents = config if isinstance(config, Mapping) else path
        settings, reason = choose_settings(model, preset, contents, template_set, options)
        if reason and self._progress:
            say(f"{reason} needs the model of Marshall et al. 2022, so this run uses --model marshall.")
        job = SedJob(catalog, settings, listed_ids(sources), {"preset": preset, "config": path}, template_set)
        return self._run(job, name, workers, scheduler, time_limit)

    def fit_population(
        self,
        quantity: str = "log_mass",
        *,
        against: str | None = None,
        catalog: str | None = None,
        members: str | None = None,
        seed: int = 0,
    ) -> pl.DataFrame:
        """Infer each population's mean and intrinsic scatter from its sources' stored draws.

        Returns the new rows of `population_fits`. Their draws are in `population_samples`.

        Args:
            quantity: A parameter, or log_l_bol, alpha_ox, log_l_x or z. Or one of log_mass_bh,
                log_mass_host and log_sigma, which come from the spectra in `black_hole_hosts`.
            against: Another of them, for a linear relation.
            catalog: By default, each that has been fitted.
            members: A relation or query with `catalog`, `source_id` and `population`. By default the
                populations are all, obscured and unobscured.
                For spectra it has `spectrum_id` and `population`.
            seed: Fixes the random numbers.
        """
        from agndb.jobs.population import fit_populations

        return fit_populations(
            self._warehouse, quantity, against, catalog, members, seed=seed, progress=self._progress
        )

    def compare_lines(self) -> pl.DataFrame:
        """Measure line strengths in the spectra of fitted sources, beside what their photometry predicts.

        The results are in `line_comparisons`. Returns their counts by line.
        """
        from agndb.jobs.sed.compare_lines import compare_lines

        return compare_lines(self._warehouse, progress=self._progress)
