"""The methods of decomposition, with their templates."""

from collections.abc import Sequence

from agndb.errors import AgndbError
from agndb.fitting.cosmology import DEFAULT_COSMOLOGY, Cosmology
from agndb.fitting.filters import Filter
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.spectra.paper import PaperMethod
from agndb.fitting.spectra.results import Method
from agndb.fitting.spectra.robust.method import RobustMethod
from agndb.fitting.templates.panchromatic import locate_panchromatic
from agndb.fitting.templates.sets import BUILTIN, TemplateFiles, has_populations
from agndb.fitting.templates.yip import read_set
from agndb.jobs.spectra.reading import sdss_filters
from agndb.progress import say
from agndb.results.spectra.priors import NoPriorsError, find_priors, read_basis

METHODS = ("robust", "paper")


def chosen_methods(method: str) -> tuple[str, ...]:
    if method not in (*METHODS, "all"):
        raise AgndbError(f"There is no method {method!r}. Give {', '.join(METHODS)} or all.")
    return METHODS if method == "all" else (method,)


def load_methods(
    templates: TemplateFiles, names: Sequence[str] = METHODS, cosmology: Cosmology = DEFAULT_COSMOLOGY
) -> dict[str, Method]:
    """Eigenspectra without priors leave out the robust method, with a message, unless it alone is named."""
    methods: dict[str, Method] = {}
    if "robust" in names:
        try:
            methods["robust"] = load_robust(templates, cosmology)
        except NoPriorsError as error:
            if len(names) == 1:
                raise
            say(f"Only the paper's method is used. {error}")
    if "paper" in names:
        methods["paper"] = PaperMethod(*read_set(templates), _bands(), cosmology)
    return methods


def load_robust(templates: TemplateFiles, cosmology: Cosmology = DEFAULT_COSMOLOGY) -> RobustMethod:
    basis = read_basis(templates)
    priors = find_priors(templates.set_name, basis)
    return RobustMethod(basis, priors, sed_model(templates.set_name), _bands(), cosmology)


def sed_model(template_set: str) -> PanchromaticModel:
    """The default model of `fit sed`, with the set's stars if it has any."""
    files = locate_panchromatic(template_set if has_populations(template_set) else BUILTIN)
    return PanchromaticModel.load(files=files)


def _bands() -> dict[str, Filter]:
    return {name: sdss_filters()[name] for name in "gr"}
