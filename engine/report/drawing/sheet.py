"""A sheet of paper that remembers what is drawn on it, and can be saved in any of matplotlib's formats.

Lengths are in points, from the top left corner. Text is never read as markup or mathematics.
"""

import io
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from engine import VERSION
from engine.arrays import Floats
from engine.jobs import Job
from engine.parallel import in_parallel
from engine.report.drawing.lettering import FEATURES, Run, Type, runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS_PER_MM = 72 / 25.4
Align = Literal["left", "centre", "right"]
# matplotlib's settings are shared by all threads.
_settings_lock = threading.Lock()


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


@dataclass(frozen=True)
class Ink:
    colour: str = "#000000"
    width: float = 0.6
    dashes: tuple[float, ...] = ()
    opacity: float = 1.0
    clip: Box | None = None


@dataclass(frozen=True)
class _Shape:
    path: Path
    ink: Ink
    filled: bool = False
    marker: tuple[str, float] | None = None


@dataclass(frozen=True)
class _Words:
    x: float
    y: float
    run: Run
    type: Type
    angle: float


@dataclass
class Sheet:
    width: float
    height: float
    shapes: list[_Shape] = field(default_factory=list)
    words: list[_Words] = field(default_factory=list)

    def write(self, x: float, y: float, text: str, type: Type, align: Align = "left", upright: bool = False) -> None:
        """One line, whose middle is at `y`; or, if it is `upright` and reads from the bottom up, at `x`."""
        along = -type.width(text) * {"left": 0, "centre": 0.5, "right": 1}[align]
        across = 0.35 * type.size
        for run in runs(text, type.bold):
            place = (x + across, y - along) if upright else (x + along, y + across)
            if run.text.strip():
                self.words.append(_Words(*place, run, type, 90 if upright else 0))
            along += run.width * type.size

    def write_lines(self, x: float, top: float, lines: Sequence[str], type: Type, align: Align = "left") -> float:
        """Returns where the lines end."""
        for number, line in enumerate(lines):
            self.write(x, top + (number + 0.5) * type.leading, line, type, align)
        return top + len(lines) * type.leading

    def line(self, x: Floats | Sequence[float], y: Floats | Sequence[float], ink: Ink) -> None:
        """NaN lifts the pen."""
        self.shapes.append(_Shape(Path(np.column_stack([x, y])), ink))

    def fill(self, x: Floats | Sequence[float], y: Floats | Sequence[float], ink: Ink) -> None:
        corners = np.column_stack([x, y])
        self.shapes.append(_Shape(Path(np.vstack([corners, corners[:1]]), closed=True), ink, filled=True))

    def fill_box(self, box: Box, ink: Ink) -> None:
        self.fill([box.left, box.right, box.right, box.left], [box.top, box.top, box.bottom, box.bottom], ink)

    def mark(
        self, x: Floats | Sequence[float], y: Floats | Sequence[float], marker: str, size: float, ink: Ink
    ) -> None:
        self.shapes.append(_Shape(Path(np.column_stack([x, y])), ink, True, (marker, size)))

    def image(self, dpi: float) -> Image.Image:
        renderer = RendererAgg(round(self.width * dpi / 72), round(self.height * dpi / 72), dpi)
        paper = Sheet(self.width, self.height)
        paper.fill_box(Box(-9, -9, self.width + 18, self.height + 18), Ink("#ffffff", 0))
        with _settings_lock, matplotlib.rc_context({"text.hinting": "none"}):
            for sheet in (paper, self):
                _Drawing(sheet).draw(renderer)
        return Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB")

    def svg(self) -> bytes:
        stream = io.BytesIO()
        with _settings_lock, matplotlib.rc_context({"svg.fonttype": "none"}):
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            self.figure(shaped=False).savefig(stream, format="svg", metadata=unsigned)
        return stream.getvalue()

    def figure(self, shaped: bool = True) -> "Figure":
        from matplotlib.figure import Figure  # slow to import, and pixels are drawn without it

        figure = Figure((self.width / 72, self.height / 72), dpi=72)
        figure.add_artist(_Drawing(self, shaped))
        return figure


def pngs(sheets: Iterable[Sheet], dpi: float, job: Job) -> Iterator[bytes]:
    """Each is compressed on another core while the next is drawn."""

    def compressed(image: Image.Image) -> bytes:
        stream = io.BytesIO()
        image.save(stream, "png", dpi=(dpi, dpi), compress_type=zlib.Z_RLE)
        return stream.getvalue()

    return in_parallel(compressed, (sheet.image(dpi) for sheet in sheets), job, workers=1)


def pdf(sheets: Sequence[Sheet], title: str, job: Job) -> bytes:
    """Its text is real text, in embedded fonts."""
    from fontTools.ttLib import TTFont
    from matplotlib.backends.backend_pdf import PdfPages

    files = {words.run.face.file for sheet in sheets for words in sheet.words}
    # matplotlib would label a font with PostScript outlines as TrueType, which strict viewers refuse.
    font_type = 42 if all("glyf" in TTFont(file.path, fontNumber=file.face_index, lazy=True) for file in files) else 3
    stream = io.BytesIO()
    with (
        _settings_lock,
        matplotlib.rc_context({"pdf.fonttype": font_type}),
        PdfPages(stream, metadata={"Title": title, "Creator": f"Countwise {VERSION}"}) as pages,
    ):
        for sheet in sheets:
            job.check()
            pages.savefig(sheet.figure())
    return stream.getvalue()


class _Drawing(Artist):
    def __init__(self, sheet: Sheet, shaped: bool = True) -> None:
        """In SVG the text is not `shaped` here, but by the viewer."""
        super().__init__()
        self._sheet = sheet
        self._features = Text(fontfeatures=FEATURES) if shaped else None

    def draw(self, renderer: RendererBase) -> None:
        scale = float(np.asarray(renderer.points_to_pixels(1)))
        to_device = Affine2D().scale(scale, -scale).translate(0, self._sheet.height * scale)
        for shape in self._sheet.shapes:
            _draw_shape(renderer, shape, to_device, scale)
        pen = renderer.new_gc()
        for words in self._sheet.words:
            face, y = words.run.face, words.y if renderer.flipy() else self._sheet.height - words.y
            weight = "bold" if face.bold else "normal"
            font = FontProperties(
                family=[face.family, "sans-serif"], weight=weight, size=words.type.size, fname=face.file
            )
            pen.set_foreground(words.type.colour)
            renderer.draw_text(
                pen, words.x * scale, y * scale, words.run.text, font, words.angle, False, self._features
            )
        pen.restore()


def _draw_shape(renderer: RendererBase, shape: _Shape, to_device: Affine2D, scale: float) -> None:
    ink, pen = shape.ink, renderer.new_gc()
    pen.set_foreground(ink.colour)
    pen.set_alpha(ink.opacity)
    pen.set_linewidth(0 if shape.filled else ink.width)
    pen.set_dashes(0, list(ink.dashes) or None)
    pen.set_snap(False)
    if box := ink.clip:
        pen.set_clip_rectangle(Bbox(to_device.transform([(box.left, box.bottom), (box.right, box.top)])))
    face = to_rgba(ink.colour, ink.opacity) if shape.filled else None
    if shape.marker:
        marker = MarkerStyle(shape.marker[0])
        sized = marker.get_transform() + Affine2D().scale(shape.marker[1] * scale)
        renderer.draw_markers(pen, marker.get_path(), Affine2D(sized.get_matrix()), shape.path, to_device, face)
    else:
        renderer.draw_path(pen, shape.path, to_device, face)
    pen.restore()
