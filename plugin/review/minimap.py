"""A small map that follows the review, and on which points are moved and added."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPointXY,
    QgsRectangle,
)
from qgis.gui import QgsMapCanvas, QgsMapToolEmitPoint, QgsMapToolPan, QgsVertexMarker
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QCheckBox, QPushButton, QShortcut, QVBoxLayout, QWidget

from .. import settings
from ..strings import tr
from .records import Item
from .widgets import button, plain_label, row

_SCALE = 600


class MiniMap(QWidget):
    """Shows the main map's layers. Signals carry longitude and latitude."""

    moved = pyqtSignal(float, float)
    added = pyqtSignal(float, float)

    def __init__(self, main: QgsMapCanvas) -> None:
        super().__init__()
        self._main = main
        self._item: Item | None = None
        self.canvas = QgsMapCanvas()
        self.canvas.setMinimumSize(290, 200)
        self.canvas.enableAntiAliasing(True)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._marker = QgsVertexMarker(self.canvas)
        self._marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self._marker.setColor(QColor("black"))
        self._marker.setIconSize(28)
        self._marker.setPenWidth(2)
        self._pan, self._pick = QgsMapToolPan(self.canvas), QgsMapToolEmitPoint(self.canvas)
        self._pick.canvasClicked.connect(self._picked)

        self.move_point = button(
            tr("Move"),
            "M",
            lambda: self._arm(self.move_point),
            tr("Click the map where this point belongs"),
            checkable=True,
        )
        self.add_point = button(
            tr("Add"),
            "A",
            lambda: self._arm(self.add_point),
            tr("Click the map at a missing ramp that the scan overlooked"),
            checkable=True,
        )
        QShortcut(Qt.Key.Key_Escape, self).activated.connect(lambda: self._arm(None))
        self._hint = plain_label()
        self.follow = QCheckBox(tr("Main map follows"))
        self.follow.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.follow.setChecked(settings.recall("review/follow", "True") == "True")
        self.follow.toggled.connect(lambda on: settings.remember("review/follow", str(on)))

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.canvas, 1)
        layout.addWidget(self._hint)
        layout.addLayout(row(self.move_point, self.add_point))
        layout.addWidget(self.follow)
        main.layersChanged.connect(self._mirror)
        main.destinationCrsChanged.connect(self._mirror)
        self._mirror()
        self._arm(None)

    def display(self, item: Item | None) -> None:
        before, self._item = self._item, item
        self.move_point.setEnabled(item is not None and item.layer != "corners")
        self._marker.setVisible(item is not None)
        if item is None or (before and (before.lon, before.lat) == (item.lon, item.lat)):
            return
        self._arm(None)
        self._centre(item)
        if self.follow.isChecked():
            self._main.setCenter(self._marker.center())
            self._main.refresh()

    def _centre(self, item: Item) -> None:
        centre = self._from_wgs84().transform(QgsPointXY(item.lon, item.lat))
        self._marker.setCenter(centre)
        if self.canvas.extent().isEmpty():
            self.canvas.setExtent(self._from_wgs84().transformBoundingBox(_around(item)))
        self.canvas.setCenter(centre)
        self.canvas.zoomScale(_SCALE)

    def _from_wgs84(self) -> QgsCoordinateTransform:
        shown = self.canvas.mapSettings()
        wgs84 = QgsCoordinateReferenceSystem("EPSG:4326")
        return QgsCoordinateTransform(wgs84, shown.destinationCrs(), shown.transformContext())

    def _mirror(self) -> None:
        self.canvas.setLayers(self._main.layers())
        self.canvas.setDestinationCrs(self._main.mapSettings().destinationCrs())
        if self._item is not None:
            self._centre(self._item)

    def _arm(self, pressed: QPushButton | None) -> None:
        for tool in (self.move_point, self.add_point):
            tool.setChecked(tool is pressed and tool.isChecked())
        armed = pressed is not None and pressed.isChecked()
        self.canvas.setMapTool(self._pick if armed else self._pan)
        self._hint.setText(tr("Click the map, or press Esc.") if armed else " ")

    def _picked(self, point: QgsPointXY, mouse: Qt.MouseButton) -> None:
        signal = self.moved if self.move_point.isChecked() else self.added
        self._arm(None)
        if mouse == Qt.MouseButton.LeftButton:
            place = self._from_wgs84().transform(point, Qgis.TransformDirection.Reverse)
            signal.emit(place.x(), place.y())


def _around(item: Item) -> QgsRectangle:
    return QgsRectangle.fromCenterAndSize(QgsPointXY(item.lon, item.lat), 0.001, 0.001)
