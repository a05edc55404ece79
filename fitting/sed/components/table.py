"""A user's own component, interpolated in a grid of templates."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from agndb.errors import AgndbError, nearest_names
from agndb.fitting.arrays import Floats
from agndb.fitting.sampling.interpolation import JoinedLine, multilinear
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA, LOG_WIDTHS, on_grid
from agndb.fitting.sed.components.base import FREQUENCY, LOG_LUMINOSITY_UNIT, ModelError, Point, Scene, exp10
from agndb.fitting.sed.priors import Parameter, flat, normal

MAX_AXES, MAX_TEMPLATES, MAX_BYTES = 6, 30_000, 1 << 30
POWERS_TO_F_NU = {"f_nu": 0, "nu_f_nu": 1, "f_lambda": 2}
SOLAR_LUMINOSITY = 3.828e33 / 10**LOG_LUMINOSITY_UNIT
_POSITION_NODES = 2000


@dataclass(frozen=True)
class TableSettings:
    """One entry of [components] in the settings file."""

    name: str
    file: str
    wavelength: str = "wavelength"
    wavelength_unit: str = "Angstrom"
    flux: str = "flux"
    flux_kind: str = "f_nu"
    axes: tuple[tuple[str, str], ...] = ()
    """Pairs of a parameter's name and its column."""
    side: Literal["host", "agn"] = "agn"
    behind_nuclear_dust: bool = False
    model_error: float = 0.1


class TableComponent:
    """Each template is scaled to unit luminosity, which one more parameter then sets."""

    def __init__(self, settings: TableSettings) -> None:
        self.name, self.side = settings.name, settings.side
        self.model_error: ModelError = ((1e4, settings.model_error),)
        self._is_screened = settings.behind_nuclear_dust
        self._nodes, self._templates = _read_grid(settings)
        over = "L3000" if self.side == "agn" else "the stellar mass, in solar units"
        amplitude = normal(0.2, 0.3) if self.side == "agn" else normal(-1.0, 1.5)
        self.parameters: tuple[Parameter, ...] = (
            Parameter(
                f"log_{self.name}", f"log10 of the luminosity of {self.name} over {over}", amplitude, (-9, 6)
            ),
            *(
                Parameter(name, f"{column} of {self.name}", flat(nodes[0], nodes[-1]), (nodes[0], nodes[-1]))
                for (name, column), nodes in zip(settings.axes, self._nodes, strict=True)
            ),
        )

    def light(self, point: Point, scene: Scene) -> Values:
        amplitude, *axes = self.parameters
        positions = [
            JoinedLine(
                axis.limits,
                np.interp(np.linspace(*axis.limits, _POSITION_NODES), nodes, np.arange(len(nodes))),
            )(point[axis.name])
            for axis, nodes in zip(axes, self._nodes, strict=True)
        ]
        table = scene.channels.of(self._templates).reshape(len(scene.channels), *map(len, self._nodes))
        luminosity = exp10(point[amplitude.name]) * (1 if self.side == "agn" else SOLAR_LUMINOSITY)
        light = (multilinear(table, positions) if axes else table[:, None]) * luminosity
        return light * scene.nuclear_transmission if self._is_screened else light


def _read_grid(settings: TableSettings) -> tuple[list[Floats], Floats]:
    """Each axis's values, and the templates in their order."""
    from astropy import units

    wavelengths, fluxes, *columns = _read_columns(settings)
    fluxes, where = np.atleast_2d(fluxes), f"The templates in {settings.file}"
    try:
        quantity = wavelengths * units.Unit(settings.wavelength_unit)
        wavelengths = getattr(quantity, "physical", quantity).to_value(units.AA, units.spectral())
        wavelengths = np.broadcast_to(wavelengths, fluxes.shape)
    except (ValueError, TypeError) as error:
        raise AgndbError(
            f"{where} need a wavelength or frequency for each flux, and its unit. {error}"
        ) from error
    nodes = [np.unique(column) for column in columns]
    combinations = (
        {*zip(*columns, strict=True)} if all(each.shape == fluxes.shape[:1] for each in columns) else ()
    )
    if not math.prod(map(len, nodes)) == len(fluxes) == (len(combinations) if columns else 1):
        raise AgndbError(
            f"{where} must be a full grid, with one row for each combination of the axes' values. "
            f"There are {len(fluxes):,} rows, and the axes have {[len(each) for each in nodes]} values."
        )
    if len(fluxes) > MAX_TEMPLATES or len(nodes) > MAX_AXES or any(len(each) < 2 for each in nodes):
        raise AgndbError(
            f"{where} may be at most {MAX_TEMPLATES:,}, on at most {MAX_AXES} axes of two or more values."
        )
    if not (np.isfinite([wavelengths, fluxes]).all() and (wavelengths > 0).all() and (fluxes >= 0).all()):
        raise AgndbError(f"{where} must have positive wavelengths, and finite fluxes that are not negative.")
    templates = []
    for row in np.lexsort(columns[::-1]) if columns else [0]:
        at_aa, order = np.unique(wavelengths[row], return_index=True)
        f_nu = fluxes[row, order] * at_aa ** POWERS_TO_F_NU[settings.flux_kind]
        # Coarse templates are smooth in their logarithm, and would bulge if joined by straight lines.
        fine_aa = np.union1d(at_aa, GRID_AA[(at_aa[0] < GRID_AA) & (at_aa[-1] > GRID_AA)])
        fine = np.exp(np.interp(np.log(fine_aa), np.log(at_aa), np.log(f_nu + 1e-20 * f_nu.max() + 1e-300)))
        template = on_grid(fine_aa, fine)
        if not (f_nu.any() and template.any()):
            raise AgndbError(f"{where} must each have some light from 300 Å to 1 cm. Check wavelength_unit.")
        templates.append(template / (template @ (FREQUENCY * LOG_WIDTHS)))
    return nodes, np.array(templates)


def _read_columns(settings: TableSettings) -> list[Floats]:
    from astropy.table import Table

    path = Path(settings.file)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AgndbError(f"{path} is larger than {MAX_BYTES:,} bytes.")
        table: Any = dict(np.load(path)) if path.suffix.lower() == ".npz" else dict(Table.read(path).columns)
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise AgndbError(
            f"{path} cannot be read as a table of templates: {str(error).splitlines()[0]}"
        ) from error
    names = [settings.wavelength, settings.flux, *(column for _, column in settings.axes)]
    if missing := [name for name in names if name not in table]:
        raise AgndbError(
            f"{path} has no column {missing[0]!r}. The nearest are {nearest_names(missing[0], table)}."
        )
    try:
        return [np.ma.filled(np.ma.asarray(table[name], float), np.nan) for name in names]
    except ValueError as error:
        raise AgndbError(f"The columns {', '.join(names)} of {path} must hold numbers.") from error
