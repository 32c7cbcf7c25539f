"""matplotlib plots as pictures, and a figure that is quick to draw again."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from neonbook.pictures.palette import STYLE
from neonbook.pictures.panels import embedded
from neonbook.pictures.svg import Picture

_ZOOM = 1.5  # bitmap pixels to each CSS pixel: sharp enough, and quick to encode
_DPI = 96 * _ZOOM


def _picture_of(canvas: FigureCanvasAgg, alt: str) -> Picture:
    bitmap = Image.frombuffer("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
    width, height = canvas.figure.get_size_inches() * 96
    return Picture(embedded(bitmap, width, height), width, height, alt)


def figure_picture(figure: Figure, alt: str = "a plot") -> Picture:
    """Return any matplotlib figure as a picture. Under a control, `Plot` is far quicker."""
    figure.set_dpi(_DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return _picture_of(canvas, alt)


class Plot:
    """One pair of axes in the course's style, made once and drawn on many times.

    Ticks and labels take most of matplotlib's time, so they are drawn again only when the limits,
    scales, ticks or labels change. Set fixed limits, and a redraw costs only its curves.

    Parameters
    ----------
    alt : str
        What the plot shows.
    size : (float, float), optional
        Width and height in CSS pixels.
    **settings
        Passed to `Axes.set`: `xlim`, `xlabel`, `title` and so on.

    Examples
    --------
    >>> plot = Plot("a line", xlim=(0, 1), ylim=(0, 1))
    >>> with plot.redraw() as axes:
    ...     _ = axes.plot([0, 1], [0, 1])
    >>> plot.picture
    <Picture: a line>
    """

    picture: Picture

    def __init__(self, alt: str, size: tuple[float, float] = (440, 260), **settings: Any) -> None:
        self._alt = alt
        with matplotlib.rc_context(STYLE):
            figure = Figure((size[0] / 96, size[1] / 96), dpi=_DPI)
            self._canvas = FigureCanvasAgg(figure)
            # Fixed margins: a layout engine would measure every label on every draw.
            left, bottom, right, top = 58 / size[0], 42 / size[1], 12 / size[0], 24 / size[1]
            self._axes = figure.add_axes((left, bottom, 1 - left - right, 1 - bottom - top))
            self._axes.set(**settings)
        self._backgrounds: dict[tuple, Any] = {}

    @contextmanager
    def redraw(self) -> Iterator[Axes]:
        """Yield the empty axes. What is drawn on them inside the block becomes `picture`."""
        axes = self._axes
        with matplotlib.rc_context(STYLE):
            axes.set_prop_cycle(None)
            try:
                yield axes
                self._paint()
            finally:
                for artist in self._artists():
                    artist.remove()
                axes.containers.clear()
                axes.relim()

    def _artists(self) -> list[Any]:
        axes = self._axes
        legend = [axes.get_legend()] if axes.get_legend() else []
        drawn = [*axes.images, *axes.patches, *axes.collections, *axes.lines, *axes.texts, *legend]
        return sorted(drawn, key=lambda artist: artist.get_zorder())

    def _paint(self) -> None:
        axes, artists = self._axes, self._artists()
        frame = (axes.get_title("left"), axes.get_xlim(), axes.get_ylim(), *self._axis_texts())
        if frame in self._backgrounds:
            self._canvas.restore_region(self._backgrounds[frame])
        else:
            for artist in artists:
                artist.set_visible(False)
            self._canvas.draw()
            recent = dict(list(self._backgrounds.items())[-15:])
            self._backgrounds = recent | {frame: self._canvas.copy_from_bbox(axes.figure.bbox)}
        for artist in artists:
            artist.set_visible(True)
            axes.draw_artist(artist)
        self.picture = _picture_of(self._canvas, self._alt)

    def _axis_texts(self) -> Iterator[Any]:
        for axis in (self._axes.xaxis, self._axes.yaxis):
            ticks = axis.get_majorticklocs()
            labels = axis.get_major_formatter().format_ticks(list(ticks))
            yield axis.get_label_text(), axis.get_scale(), tuple(ticks), tuple(labels)
