"""Small parts that the review's panes share."""

from __future__ import annotations

from collections.abc import Callable

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QLabel, QPushButton, QShortcut

from ..dock.widgets import button, note


def heading() -> QLabel:
    label = note()
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def key_button(
    text: str, key: str, act: Callable[[], object], tip: str, checkable: bool = False
) -> QPushButton:
    """A button that shows its key, and leaves the arrow keys to the gallery."""
    keys = QKeySequence(key)
    shown = keys.toString(QKeySequence.SequenceFormat.NativeText)
    made = button(f"{text} ({shown})" if key else text, act, tip)
    made.setCheckable(checkable)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    shortcut = QShortcut(keys, made)
    shortcut.setAutoRepeat(False)  # A key held down must not judge the whole queue.
    shortcut.activated.connect(made.click)
    return made
