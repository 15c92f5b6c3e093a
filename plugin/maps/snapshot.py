"""A finding's picture, cut from the survey without the engine: a map tip cannot wait for one."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.PyQt.QtCore import QBuffer, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen

from .source import select
from .words import credit

ASPECT = 1.6


_BEST_VIEW = """SELECT x, y, band_left, band_top, band_right, band_bottom, jpeg, author, licence,
    substr(captured, 1, 10) AS day
FROM sightings JOIN pictures ON pictures.id = panorama JOIN panoramas ON panoramas.id = panorama
WHERE finding = ? ORDER BY score * (y - 0.5) DESC LIMIT 1"""


@dataclass(frozen=True)
class Snapshot:
    jpeg_base64: str
    credit: str


def ring(painter: QPainter, centre: QPointF, radius: float) -> None:
    """Mark a spot without covering it, visibly on any ground."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, width in (("#000000", 2.0), ("#f0e442", 1.0)):
        painter.setPen(QPen(QColor(colour), width * max(radius / 18, 1.2)))
        painter.drawEllipse(centre, radius, radius * 0.62)


def snapshot(path: str | Path, finding: str, width: int) -> Snapshot | None:
    """The surest and nearest sighting, ringed. None for a point that was placed by hand."""
    rows = select(path, _BEST_VIEW, finding)
    band = QImage.fromData(rows[0]["jpeg"]) if rows else QImage()
    if band.isNull():
        return None
    view = rows[0]
    # A near spot lies low in the picture, and needs a wider view to show its surroundings.
    span = min(
        max(2 * (view["y"] - 0.5), 0.11), (view["band_bottom"] - view["band_top"]) / 2 * ASPECT
    )
    # Pixels of the snapshot in one turn; the sphere is half as high as that.
    turn, height = width / span, round(width / ASPECT)
    band_width = (view["band_right"] - view["band_left"]) * turn
    band_height = (view["band_bottom"] - view["band_top"]) * turn / 2
    below_top = (view["y"] - view["band_top"]) * turn / 2
    top = min(max(height * 0.65 - below_top, height - band_height), 0)
    left = width / 2 - (view["x"] - view["band_left"]) * turn

    picture = QImage(width, height, QImage.Format.Format_RGB32)
    picture.fill(Qt.GlobalColor.darkGray)
    painter = QPainter(picture)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    for seam in (-turn, 0, turn):
        painter.drawImage(QRectF(left + seam, top, band_width, band_height), band)
    ring(painter, QPointF(width / 2, top + below_top), width / 8)
    painter.end()

    file = QBuffer()
    picture.save(file, "JPEG", 85)
    text = bytes(file.data().toBase64()).decode("ascii")
    return Snapshot(text, credit(view["day"], view["author"], view["licence"]))
