"""The figure that results give. It has a module of its own, since matplotlib is slow to import."""

from io import BytesIO

from matplotlib.figure import Figure

from ilpmine.report.kit.style import figure_style


class ShownFigure(Figure):
    """A figure that a notebook displays without pyplot, which would keep every one alive."""

    def _repr_png_(self) -> bytes:
        with figure_style(), BytesIO() as picture:
            self.savefig(picture, format="png", dpi=130)
            return picture.getvalue()
