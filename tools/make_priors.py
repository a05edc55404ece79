"""Write docs/priors.md and its figure from the default SED model's own declarations."""

from pathlib import Path

from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.sed.panchromatic.settings import PanchromaticSettings

DOCS = Path(__file__).parents[1] / "docs"
INTRODUCTION = """\
# The default model's priors

These are the parameters of [the default SED model](sed-model.md). Each name is also its key under
`[priors]` in a [settings file](sed-options.md#priors). N(mean, deviation) is a Gaussian. Terms that follow a
distribution move it with redshift or with another parameter. The view `sed_priors` lists the priors of your
own fits, and `agndb plot priors` draws them.

![Each parameter's prior at redshifts 0.1 and 2](images/priors.png)

| Part | Parameter | Meaning | Prior | Limits |
|---|---|---|---|---|"""


def model() -> PanchromaticModel:
    return PanchromaticModel.load(PanchromaticSettings(xrays=True))


def page() -> str:
    rows = [
        f"| {part} | `{each.name}` | {each.meaning}{f' [{each.unit}]' * bool(each.unit)} "
        f"| {each.prior_in_words} "
        f"| {each.limits[0]:g} to {each.limits[1]:g} |"
        for part, each in model().declared()
    ]
    return "\n".join([INTRODUCTION, *rows, ""])


if __name__ == "__main__":
    from agndb.figures.priors import priors_of
    from agndb.figures.style import save, styled

    (DOCS / "priors.md").write_text(page(), encoding="utf-8")
    with styled():
        save(priors_of(model()), DOCS / "images/priors.png", overwrite=True, dpi=130)
