"""Keeps what the user entered, in the project and, for a new project to start from, the profile."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgsDateEdit, QgsFileWidget, QgsMapLayerComboBox
from qgis.PyQt.QtCore import QDate, Qt
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from .. import settings


@dataclass(frozen=True)
class _Value:
    """A widget's content as text."""

    get: Callable[[], str]
    set: Callable[[str], Any]
    changed: Any


class Memory:
    def __init__(self, project: QgsProject) -> None:
        self._project = project
        self._restorers: list[Callable[[], None]] = []
        self._restoring = False

    def keep(self, name: str, widget: QWidget, in_profile: bool = True) -> None:
        """Without `in_profile`, the value belongs to this project alone."""
        value = self._value_of(widget)
        default = value.get()

        def store() -> None:
            if not self._restoring:
                settings.keep_in_project(self._project, name, value.get())
                if in_profile:
                    settings.remember(name, value.get())

        def restore() -> None:
            value.set(settings.project_text(self._project, name, settings.recall(name, default)))

        value.changed.connect(store)
        self._restorers.append(restore)

    def restore(self) -> None:
        self._restoring = True
        for restore in self._restorers:
            restore()
        self._restoring = False

    def _value_of(self, widget: Any) -> _Value:
        if isinstance(widget, QgsMapLayerComboBox):
            # Only a choice counts: the box also changes as a project's layers come and go.
            return _Value(
                lambda: widget.currentLayer().id() if widget.currentLayer() else "",
                lambda text: widget.setLayer(self._project.mapLayer(text)),
                widget.activated,
            )
        if isinstance(widget, QComboBox):
            return _Value(
                widget.currentData,
                lambda text: widget.setCurrentIndex(max(widget.findData(text), 0)),
                widget.currentIndexChanged,
            )
        if isinstance(widget, QgsFileWidget):
            return _Value(widget.filePath, widget.setFilePath, widget.fileChanged)
        if isinstance(widget, QgsDateEdit):
            return _Value(
                lambda: widget.date().toString(Qt.DateFormat.ISODate),
                lambda text: widget.setDate(QDate.fromString(text, Qt.DateFormat.ISODate)),
                widget.dateValueChanged,
            )
        return _Value(widget.text, widget.setText, widget.textChanged)
