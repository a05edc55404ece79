"""Colours and labels that the figures and the report share. The colours suit colour-blind readers."""

BLUE, ORANGE, RED, GREEN, PURPLE, SKY, GREY, INK = (
    *("#0072b2", "#e69f00", "#d55e00", "#009e73"),
    *("#cc79a7", "#56b4e9", "#9a9a9a", "#1a1a1a"),
)

_COMPONENT_STYLES = {
    "stars": ("Stars and gas", ORANGE),
    "host_dust": ("Host's dust", PURPLE),
    "disc": ("Disc and lines", BLUE),
    "torus": ("Torus", RED),
    "hot_dust": ("Hot dust", RED),
}
TOTAL_COLOUR = GREEN


def component_style(name: str) -> tuple[str, str]:
    """The label and colour of an SED's component. A user's own goes by its name."""
    return _COMPONENT_STYLES.get(name, (name, SKY))
