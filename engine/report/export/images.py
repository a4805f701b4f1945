"""One figure as an image, at the size that the analyst chose."""

import io
from collections.abc import Iterable, Iterator
from functools import partial

from engine.jobs import Job
from engine.messages import UserError
from engine.report.drawing.figures import Panels
from engine.report.drawing.sheet import POINTS_PER_MM, Sheet, pngs
from engine.report.export.contents import Block, Figure, blocks_of
from engine.report.export.report import Look, Report

MOST_PIXELS = 120_000_000


def figure_sheet(report: Report) -> Sheet:
    figure, look = blocks_of(report)[0], report.look
    if not isinstance(figure, Figure):
        raise UserError("not_a_figure", "This format holds one figure. Choose Export beside the figure that you want.")
    panels, width = Panels(figure.plots, figure.across), look.width * POINTS_PER_MM
    height = look.height * POINTS_PER_MM or panels.height_for(width) + 22
    return panels.sheet(width, height, look.greyscale, figure.title if look.titled else "", report.warning)


def pixels(report: Report, job: Job, kind: str = "png") -> bytes:
    """With no transparency, which journals refuse."""
    sheet, dpi, stream = figure_sheet(report), report.look.dpi, io.BytesIO()
    if sheet.width * sheet.height * (dpi / 72) ** 2 > MOST_PIXELS:
        text = f"That would be more than {MOST_PIXELS // 10**6} million pixels. Choose a smaller size or fewer dpi."
        raise UserError("image_too_large", text)
    image = sheet.image(dpi).convert("L" if report.look.greyscale else "RGB")
    image.save(stream, kind, dpi=(dpi, dpi), compression="tiff_lzw" if kind == "tiff" else None)
    return stream.getvalue()


tiff = partial(pixels, kind="tiff")


def svg(report: Report, job: Job) -> bytes:
    return figure_sheet(report).svg()


def pictures(blocks: Iterable[Block], width: float, tallest: float, look: Look, job: Job) -> Iterator[bytes]:
    """The figures of a document, which gives them their captions, in order and as PNG."""
    figures = (Panels(block.plots, block.across) for block in blocks if isinstance(block, Figure))
    sheets = (panels.sheet(width, min(panels.height_for(width), tallest), look.greyscale) for panels in figures)
    return pngs(sheets, look.dpi, job)
