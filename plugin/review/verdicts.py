"""The question, and a button and a key for each answer."""

from __future__ import annotations

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QInputDialog, QVBoxLayout, QWidget

from ..strings import tr
from .records import Item
from .widgets import button, plain_label, row


class VerdictBar(QWidget):
    given = pyqtSignal(str, str)
    """The verdict and its reason."""

    def __init__(self) -> None:
        super().__init__()
        self.reasons: list[str] = []
        self._question = plain_label(bold=True)
        self.buttons = {
            "confirmed": button(
                tr("Yes, confirm"),
                "C",
                lambda: self.given.emit("confirmed", ""),
                tr("The finding is right"),
            ),
            "rejected": button(
                tr("No, reject"),
                "R",
                lambda: self.given.emit("rejected", ""),
                tr("The finding is wrong, and drops out of the programme"),
            ),
            "not_required": button(
                tr("Not required…"),
                "N",
                self._ask_reason,
                tr("There is no ramp, and none is owed here; you will be asked why"),
            ),
            "unsure": button(
                tr("Unsure"),
                "U",
                lambda: self.given.emit("unsure", ""),
                tr("It needs a visit, and stays in the programme"),
            ),
        }
        for answer in self.buttons.values():
            answer.setMinimumHeight(36)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 0)
        layout.addWidget(self._question)
        layout.addLayout(row(*self.buttons.values()))

    def display(self, item: Item | None, ready: bool) -> None:
        seen = item is not None and item.layer == "ramps"
        self._question.setText(
            tr("Is there a ramp at the ring?") if seen else tr("Is a ramp missing at the ring?")
        )
        self.setEnabled(ready)
        self.buttons["not_required"].setEnabled(not seen)

    def _ask_reason(self) -> None:
        dialog = QInputDialog(self.window())
        dialog.setWindowTitle(tr("Not required"))
        dialog.setLabelText(tr("Why is no ramp required here? Choose a reason or type your own."))
        dialog.setComboBoxItems(self.reasons)
        dialog.setComboBoxEditable(True)
        dialog.textValueSelected.connect(self._give_reason)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _give_reason(self, text: str) -> None:
        reason = text.strip()
        if reason:
            self.reasons = [reason, *(other for other in self.reasons if other != reason)]
        self.given.emit("not_required", reason)
