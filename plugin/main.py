"""Joins RampGap to QGIS. The dock is built when it is first wanted, to keep QGIS's start quick."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QCoreApplication, QLocale, Qt, QTranslator
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from . import settings
from .algorithms.provider import Provider
from .maps import tips
from .strings import tr

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .dock.panel import Dock

_MENU = "&RampGap"


class RampGapPlugin:
    def __init__(self, iface: QgisInterface) -> None:
        """Under qgis_process `iface` is None, and only `initProcessing` is called."""
        self._iface = iface
        self._provider: Provider | None = None
        self._action: QAction | None = None
        self.dock: Dock | None = None
        self._translator = QTranslator()
        folder = str(settings.ROOT / "plugin" / "i18n")
        if self._translator.load(QLocale(QgsApplication.locale()), "rampgap", "_", folder):
            QCoreApplication.installTranslator(self._translator)

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        tips.register()
        self._action = QAction(QIcon(str(settings.ICON)), tr("Find missing curb ramps"))
        self._action.setObjectName("rampgap")
        self._action.triggered.connect(self.show_dock)
        self._iface.addToolBarIcon(self._action)
        self._iface.addPluginToMenu(_MENU, self._action)
        self._iface.projectRead.connect(self._reopen)
        self._reopen()

    def unload(self) -> None:
        if self.dock is not None:
            self.dock.shut()
            self._iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
        if self._action is not None:
            self._iface.projectRead.disconnect(self._reopen)
            tips.unregister()
            self._iface.removeToolBarIcon(self._action)
            self._iface.removePluginMenu(_MENU, self._action)
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        QCoreApplication.removeTranslator(self._translator)

    def show_dock(self) -> None:
        if self.dock is None:
            from .dock.panel import Dock

            self.dock = Dock(self._iface)
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.setUserVisible(True)

    def _reopen(self) -> None:
        if settings.project_text(QgsProject.instance(), "survey"):
            self.show_dock()
