"""A matplotlib backend that turns figures into PNG pictures for the run's report.

`plt.show()` takes the open figures and closes them, as a window that the user closed would.
Figures still open at the program's end are taken too. Importing this does not load matplotlib.
"""

import io
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from mathvote_executor.run import wire

BACKEND = "_sandbox_figures"

# Each figure as PNG. One that could not be drawn, or that is past the limits, is empty.
_pictures: list[bytes] = []


class BackendLoader:
    """Makes the module BACKEND when matplotlib asks for it. A run cannot read our files."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        vars(module).update(FigureCanvas=FigureCanvasAgg, show=show)


def show(*, block: bool | None = None) -> None:
    """What `plt.show()` calls."""
    pyplot = sys.modules["matplotlib.pyplot"]
    for number in pyplot.get_fignums():
        if len(_pictures) <= wire.FIGURE_LIMIT:
            _pictures.append(_draw(pyplot.figure(number)))
    pyplot.close("all")


def collect() -> list[bytes]:
    """The pictures since the last call, with those of the figures that are open."""
    try:
        show()
    except Exception:
        _pictures.append(b"")
    pictures, _pictures[:] = _pictures[: wire.FIGURE_LIMIT + 1], []
    return pictures


def _draw(figure: Any) -> bytes:
    if len(_pictures) == wire.FIGURE_LIMIT:
        return b""
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    fits = sum(map(len, _pictures)) + picture.tell() <= wire.DATA_LIMIT
    return picture.getvalue() if fits else b""
