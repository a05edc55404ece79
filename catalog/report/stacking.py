"""Rearranging a figure of several panels into one column, which a phone can show at a legible size."""

from matplotlib.figure import Figure

from agndb.figures.style import COLUMN_INCHES

_PANEL_INCHES, _MARGIN_INCHES = 2.6, 0.8


def stack(figure: Figure) -> bool:
    """Returns whether it did so. Only a plain grid of panels can be rearranged."""
    panels = figure.axes
    cells = [cell for axes in panels if (cell := axes.get_subplotspec())]
    if len(cells) != len(panels) or len({id(cell.get_gridspec()) for cell in cells}) != 1:
        return False
    # Panels that shared a label with their column or row now need their own.
    x_labels = {
        cell.colspan: text for axes, cell in zip(panels, cells, strict=True) if (text := axes.get_xlabel())
    }
    y_labels = {
        cell.rowspan: text for axes, cell in zip(panels, cells, strict=True) if (text := axes.get_ylabel())
    }
    column = figure.add_gridspec(len(panels), 1)
    for row, (axes, cell) in enumerate(zip(panels, cells, strict=True)):
        axes.set_subplotspec(column[row])
        axes.set_xlabel(axes.get_xlabel() or x_labels.get(cell.colspan, ""), visible=True)
        axes.set_ylabel(axes.get_ylabel() or y_labels.get(cell.rowspan, ""), visible=True)
        axes.tick_params(labelbottom=True, labelleft=True)
    for legend in list(figure.legends):
        handles = [handle for handle in legend.legend_handles if handle]
        labels = [text.get_text() for text in legend.get_texts()]
        legend.remove()
        figure.legend(handles, labels, loc="outside lower center", ncols=2)
    figure.set_size_inches(COLUMN_INCHES, _MARGIN_INCHES + _PANEL_INCHES * len(panels))
    return True
