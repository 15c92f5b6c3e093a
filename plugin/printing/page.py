"""Places text and maps on the pages of a print layout, in millimeters.

Layouts are not thread safe: all of this package runs on the main thread.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from secrets import token_hex
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsFeedback,
    QgsLayout,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemScaleBar,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsMapLayer,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QLocale, QRectF, Qt
from qgis.PyQt.QtGui import QFontMetricsF

from ..engine.process import CancelledError
from ..maps.layers import add_survey, role_of, survey_layers
from ..maps.source import WGS84, MapError, utm_at
from ..maps.symbols import text_format
from ..strings import tr

MARGIN = 12.0
Box = tuple[float, float, float, float]
"""Left, top, width and height."""


def _in_america() -> bool:
    return QLocale.system().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem


def page_size() -> tuple[float, float]:
    """The short and the long side of Letter or A4, whichever is usual where the computer is."""
    return (215.9, 279.4) if _in_america() else (210.0, 297.0)


def own_project(path: str | Path) -> tuple[QgsProject, dict[str, QgsVectorLayer]]:
    """A project of the survey alone, as RampGap styles it, and its layers."""
    project = QgsProject()
    add_survey(path, project)
    return project, survey_layers(path, project)


def stacked(own: Sequence[QgsMapLayer], background: Sequence[QgsMapLayer]) -> list[QgsMapLayer]:
    """From the top down. The survey's streets and coverage must not hide a school or a bus stop."""
    ground = [layer for layer in own if role_of(layer) in ("streets", "reach")]
    points = [
        layer
        for layer in background
        if isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Point
    ]
    findings = [layer for layer in own if layer not in ground]
    return [*findings, *points, *ground, *(layer for layer in background if layer not in points)]


def as_text(text: str) -> str:
    """A label would run whatever stands between [% and %] in a street's name."""
    return text.replace("[%", "[% '[' %]%")


class LayoutPage:
    """Adds a page to the layout."""

    def __init__(self, layout: QgsLayout, landscape: bool) -> None:
        self.layout = layout
        self.number = layout.pageCollection().pageCount()
        short, long = page_size()
        width, height = (long, short) if landscape else (short, long)
        page = QgsLayoutItemPage(layout)
        page.setPageSize(QgsLayoutSize(width, height))
        layout.pageCollection().addPage(page)
        self.width, self.height = width - 2 * MARGIN, height - 2 * MARGIN

    def place(self, item: Any, box: Box) -> Any:
        """The box is measured from the page's margin."""
        if item.scene() is None:
            self.layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(*box[2:]))
        item.attemptMove(QgsLayoutPoint(box[0] + MARGIN, box[1] + MARGIN), page=self.number)
        return item

    def text(
        self, text: str, box: Box, size: float = 9, bold: bool = False, right: bool = False
    ) -> QgsLayoutItemLabel:
        label = QgsLayoutItemLabel(self.layout)
        label.setText(as_text(text))
        label.setTextFormat(text_format(size, bold))
        label.setHAlign(Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft)
        return self.place(label, box)

    def paragraph(
        self, text: str, left: float, top: float, width: float, size: int = 9, bold: bool = False
    ) -> float:
        """Place text in a box as high as it needs, and return that height."""
        # Measured large, since small type is hinted to the screen's pixels.
        font = text_format(size, bold).font()
        font.setPixelSize(size * 10)
        pixels_a_mm = 10 * 72 / 25.4
        room = QRectF(0, 0, width * 0.97 * pixels_a_mm, 0)
        needed = QFontMetricsF(font).boundingRect(room, int(Qt.TextFlag.TextWordWrap), text)
        height = needed.height() / pixels_a_mm + 1
        self.text(text, (left, top, width, height), size, bold)
        return height

    def map(
        self, layers: Sequence[QgsMapLayer], extent: QgsRectangle, box: Box
    ) -> QgsLayoutItemMap:
        """North is up and the scale is true, whatever the project's own CRS. `extent` is WGS 84."""
        utm = utm_at(extent.center())
        item = self.place(QgsLayoutItemMap(self.layout), box)
        item.setCrs(utm)
        item.setLayers(list(layers))
        item.setKeepLayerSet(True)
        item.setFrameEnabled(True)
        item.zoomToExtent(
            QgsCoordinateTransform(WGS84, utm, self.layout.project()).transformBoundingBox(extent)
        )
        self._scale_bar(item, (box[0] + 2, box[1] + box[3] - 13, 50, 11))
        north = self.text("▲\n" + tr("N"), (box[0] + box[2] - 9, box[1] + 2, 7, 10), 10, bold=True)
        north.setHAlign(Qt.AlignmentFlag.AlignHCenter)
        return item

    def _scale_bar(self, of: QgsLayoutItemMap, box: Box) -> None:
        units = Qgis.DistanceUnit
        if _in_america():
            unit, name = (units.Miles, tr("mi")) if of.scale() > 70_000 else (units.Feet, tr("ft"))
        else:
            unit, name = (
                (units.Kilometers, tr("km")) if of.scale() > 50_000 else (units.Meters, tr("m"))
            )
        bar = QgsLayoutItemScaleBar(self.layout)
        bar.setLinkedMap(of)
        bar.setStyle("Line Ticks Up")
        bar.setUnits(unit)
        bar.setUnitLabel(name)
        bar.setTextFormat(text_format(8))
        bar.setHeight(1.5)
        bar.setLabelBarSpace(1)
        bar.setNumberOfSegmentsLeft(0)
        bar.setNumberOfSegments(2)
        bar.setSegmentSizeMode(type(bar.segmentSizeMode())(1))  # Fit the width; 3.40 renamed it.
        bar.setMinimumBarWidth(25)
        bar.setMaximumBarWidth(55)
        bar.setBackgroundEnabled(True)
        self.place(bar, box).resizeToMinimumWidth()


def write_pdf(
    out: str | Path,
    export: Callable[[str, QgsLayoutExporter.PdfExportSettings], object],
    feedback: QgsFeedback | None,
) -> None:
    """Export beside the file and then replace it, so that a failure leaves the old one whole."""
    settings = QgsLayoutExporter.PdfExportSettings()
    settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText  # for search and screen readers
    settings.appendGeoreference = settings.exportMetadata = False
    settings.dpi = 200
    # Not in a temporary folder: on Windows the file would keep that folder's owner-only rights.
    # The name is short, so that its path is within Windows's limit if the file's own is.
    draft = Path(out).with_name(f".{token_hex(3)}.pdf")
    try:
        with ExitStack() as tidying:
            draft.touch()
            tidying.callback(draft.unlink, missing_ok=True)
            result = export(str(draft), settings)
            if feedback is not None and feedback.isCanceled():
                raise CancelledError
            if result != QgsLayoutExporter.ExportResult.Success or not _is_whole(draft):
                raise MapError(
                    tr("QGIS could not make {path}. Check that the disk has room.").format(path=out)
                )
            draft.replace(out)
    except OSError as error:
        raise MapError(
            tr("{path} cannot be written ({reason}). Close it, or choose another place.").format(
                path=out, reason=error.strerror
            )
        ) from error


def _is_whole(pdf: Path) -> bool:
    """Qt reports success even if the disk filled up on the way."""
    with pdf.open("rb") as file:
        file.seek(max(pdf.stat().st_size - 32, 0))
        return b"%%EOF" in file.read()
