"""Fitting one source from arrays, with no warehouse."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agndb.errors import AgndbError, nearest_names

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import ArrayLike

    from agndb.fitting.arrays import Floats
    from agndb.fitting.sed.panchromatic.posterior import SedPosterior
    from agndb.fitting.sed.panchromatic.records import PanchromaticFit


def fit_source(
    bands: Sequence[str],
    flux_ujy: ArrayLike,
    flux_err_ujy: ArrayLike,
    z: float | None = None,
    *,
    is_limit: ArrayLike = False,
    z_err: float | None = None,
    distance_mpc: float | None = None,
    filters: Mapping[str, str | os.PathLike[str]] | None = None,
    preset: str | None = None,
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    seed: int = 0,
) -> SingleFit:
    """Fit the default model to one source's photometry, which must be corrected for Galactic extinction.

    Args:
        bands: Their names, such as "hsc_g".
        flux_ujy: The flux density in each. NaN marks a band that was not observed. Here and below,
            values that carry an astropy unit are converted.
        flux_err_ujy: Their one-sigma errors.
        z: The redshift.
        is_limit: For each band, whether its flux is an upper limit.
        z_err: The redshift's error. A large one has the redshift fitted.
        distance_mpc: The luminosity distance, if it is known apart from the redshift.
        filters: The file of each band whose curve agndb does not have.
        preset: As for `fit_sed`.
        config: As for `fit_sed`.
        seed: Fixes the random numbers.
    """

    from agndb.fitting.filters import Filter
    from agndb.fitting.sed.config import PANCHROMATIC, choose_settings
    from agndb.fitting.sed.panchromatic.fitter import PanchromaticFitter
    from agndb.fitting.sed.panchromatic.model import PanchromaticModel
    from agndb.fitting.sed.records import EXPLANATIONS, Source
    from agndb.ingest.bands import load_band

    contents = config if config is None or isinstance(config, Mapping) else Path(config).expanduser()
    settings: Any = choose_settings(PANCHROMATIC, preset, contents, None, {"seed": seed})[0]
    own = {name: Path(path) for name, path in (filters or {}).items()}
    curves = [load_band(name, own.get(name)) for name in bands]
    if len(names := [each.name for each in curves]) > len(set(names)):
        raise AgndbError("Each band may be given only once.")
    flux = _numbers("flux_ujy", flux_ujy, "uJy", len(names))
    error = _numbers("flux_err_ujy", flux_err_ujy, "uJy", len(names))
    for name, its_flux, its_error in zip(names, flux, error, strict=True):
        if not (its_error > 0 or math.isnan(its_flux)):
            raise AgndbError(f"{name} needs a positive error, even as a limit. A flux of NaN leaves it out.")
    settings.require_epochs_among(names, "the source")
    z, z_err = _number("z", z, ""), _number("z_err", z_err, "")
    if (distance_mpc := _number("distance_mpc", distance_mpc, "Mpc")) is not None and distance_mpc <= 0:
        raise AgndbError(f"The distance must be positive, not {distance_mpc}.")
    limits = _numbers("is_limit", is_limit, "", len(names)) > 0
    source = Source("source", z, names, flux, error, limits, z_err, distance_mpc=distance_mpc)
    model = PanchromaticModel.load(settings)
    fitter = PanchromaticFitter(
        model,
        {each.name: Filter(each.name, each.wavelength_aa, each.transmission) for each in curves},
        settings,
    )
    if not (fit := fitter.fit(source)).draws:
        raise AgndbError(f"The source cannot be fitted. {EXPLANATIONS[fit.status]}")
    return SingleFit(fit, fitter.posterior(source, fit.summary["z_best"]))


def _numbers(name: str, values: Any, unit: str, count: int) -> Floats:
    """Values that have a unit come out in `unit`, and masked ones as NaN."""
    import numpy as np

    try:
        factor = values.unit.to(unit) if getattr(values, "unit", None) else 1.0
        plain = np.ma.array(np.asarray(values, float), mask=getattr(values, "mask", False))
        return factor * np.broadcast_to(plain.filled(np.nan), count)
    except (TypeError, ValueError) as fault:
        raise AgndbError(f"{name} must be {count} number{'s' * (count > 1)}. {fault}") from fault


def _number(name: str, value: Any, unit: str) -> float | None:
    number = math.nan if value is None else float(_numbers(name, value, unit, 1)[0])
    return None if math.isnan(number) else number


@dataclass(frozen=True, eq=False, repr=False)
class SingleFit:
    """One source's fit, and the model behind it.

    Its methods take parameters by name, each a number or an array. Those left out keep their `best` values.
    """

    _fit: PanchromaticFit
    _posterior: SedPosterior

    def __repr__(self) -> str:
        mass, probability = self.best["log_mass"], self.summary["agn_probability"]
        flags = self.summary["flags"]
        return f"<Fit with log_mass {mass:.2f}, agn_probability {probability:.2f} and flags {flags}>"

    @property
    def summary(self) -> dict[str, Any]:
        """The status, `agn_probability`, `flags`, `is_reliable` and more, as in `sed_fits`."""
        return {"status": self._fit.status, **self._fit.summary}

    @property
    def draws(self) -> pl.DataFrame:
        """1,000 posterior draws of every parameter and quantity."""
        import polars as pl

        return pl.DataFrame(dict(self._fit.draws))

    @property
    def bands(self) -> pl.DataFrame:
        """Each band as it was used, or why it was not, with the best fit's flux density and residual."""
        import polars as pl

        fitted = {"model_ujy": self._fit.fluxes["total_ujy"], "residual": self._fit.fluxes["residual"]}
        given = pl.DataFrame([band._asdict() for band in self._fit.bands]).rename({"name": "band"})
        return given.with_columns(
            pl.Series(name, each).extend_constant(None, len(given) - len(each))
            for name, each in fitted.items()
        )

    @property
    def best(self) -> dict[str, float]:
        """The parameters of a draw that fits well, near the medians."""
        return {name: float(self._fit.draws[name][self._fit.typical]) for name in self._posterior.parameters}

    @property
    def priors(self) -> dict[str, str]:
        return {name: each.prior_in_words for name, each in self._posterior.parameters.items()}

    def spectrum_ujy(self, wavelength_aa: ArrayLike, **parameters: ArrayLike) -> dict[str, Floats]:
        """Each component's flux density, and their `total`, at rising observed wavelengths."""
        import numpy as np

        from agndb.fitting.sed.panchromatic.spectra import spectra_ujy

        posterior = self._posterior
        observed_aa = _numbers("wavelength_aa", wavelength_aa, "Angstrom", np.size(wavelength_aa))
        rest_aa = observed_aa / (1 + posterior.z)
        if not (np.diff(rest_aa, prepend=0) > 0).all():
            raise AgndbError("The wavelengths must be positive, and must rise.")
        point = posterior.completed(self._point(parameters))
        parts = spectra_ujy(posterior.model, point, posterior.z, posterior.cosmology, rest_aa)
        return {
            name: each.T.squeeze()
            for name, each in (parts | {"total": np.sum(list(parts.values()), axis=0)}).items()
        }

    def log_prior(self, **parameters: ArrayLike) -> Floats:
        return self._posterior.log_prior(self._point(parameters)).squeeze()

    def log_likelihood(self, **parameters: ArrayLike) -> Floats:
        return self._posterior.log_likelihood(self._point(parameters)).squeeze()

    def _point(self, parameters: Mapping[str, ArrayLike]) -> dict[str, Floats]:
        import numpy as np

        if unknown := sorted(parameters.keys() - (best := self.best).keys()):
            raise AgndbError(
                f"There is no parameter {unknown[0]!r}. The nearest are {nearest_names(unknown[0], best)}."
            )
        rows = np.broadcast_arrays(
            *(np.array(each, float, ndmin=2) for each in {**best, **parameters}.values())
        )
        return dict(zip(best, rows, strict=True))
