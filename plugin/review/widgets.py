"""Small parts that the review's panes share."""

from __future__ import annotations

from collections.abc import Callable

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QShortcut, QVBoxLayout, QWidget


def plain_label(text: str = "", bold: bool = False) -> QLabel:
    """Never reads markup into a street's name."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    font = label.font()
    font.setBold(bold)
    label.setFont(font)
    return label


def button(
    text: str, key: str, act: Callable[[], object], tip: str, checkable: bool = False
) -> QPushButton:
    """A button that shows its key, and leaves the arrow keys to the gallery."""
    keys = QKeySequence(key)
    shown = keys.toString(QKeySequence.SequenceFormat.NativeText)
    made = QPushButton(f"{text} ({shown})" if key else text)
    made.setToolTip(tip)
    made.setCheckable(checkable)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: act())
    shortcut = QShortcut(keys, made)
    shortcut.setAutoRepeat(False)  # A key held down must not judge the whole queue.
    shortcut.activated.connect(made.click)
    return made


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def column(*widgets: QWidget) -> QWidget:
    pane = QWidget()
    layout = QVBoxLayout(pane)
    layout.setContentsMargins(2, 0, 2, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return pane
