"""Who said what of the place on show, and when, with the photos from the field."""

from __future__ import annotations

import html
from collections.abc import Sequence

from qgis.PyQt.QtCore import QDateTime, Qt, QUrl
from qgis.PyQt.QtGui import QPixmap
from qgis.PyQt.QtWidgets import QDialog, QLabel, QTextBrowser, QVBoxLayout

from ..engine.launcher import Event
from ..engine.replies import PastAct, decoded
from ..engine.session import Session
from ..maps.words import stage_names, verdict_names
from ..strings import tr

_PHOTO = (900, 620)


class History(QTextBrowser):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._entries: Sequence[PastAct] = []
        self.setPlaceholderText(tr("Verdicts and notes on this place appear here."))
        self.setOpenLinks(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedHeight(7 * self.fontMetrics().lineSpacing())
        self.anchorClicked.connect(self._fetch_photo)

    def display(self, entries: Sequence[PastAct]) -> None:
        if entries != self._entries:
            self._entries = entries
            lines = [_line(number, entry) for number, entry in enumerate(entries)]
            self.setHtml("<br>".join(reversed(lines)))

    def _fetch_photo(self, link: QUrl) -> None:
        photo = self._entries[int(link.fragment())].photo
        self._session.request("photo", self._show_photo, photo=photo)

    def _show_photo(self, reply: Event) -> None:
        dialog, label = QDialog(self.window()), QLabel()
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(tr("Photo from the field"))
        photo = decoded(reply["jpeg"]).scaled(
            *_PHOTO, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        label.setPixmap(QPixmap.fromImage(photo))
        QVBoxLayout(dialog).addWidget(label)
        dialog.show()


def _line(number: int, entry: PastAct) -> str:
    day = QDateTime.fromString(entry.made, Qt.DateFormat.ISODateWithMs).toLocalTime().date()
    head = " · ".join(filter(None, (day.toString(Qt.DateFormat.ISODate), entry.who)))
    actions = {
        "move": tr("Moved"),
        "add": tr("Added"),
        "adopt": tr("Adopted in the plan"),
        "pin": tr("Pinned to a year"),
    }
    said = [
        actions.get(entry.action),
        entry.verdict and verdict_names()[entry.verdict],
        stage_names().get(entry.stage),
        entry.reason,
        entry.note and f"“{entry.note}”",
    ]
    photo = f' <a href="#{number}">' + tr("Photo") + "</a>" if entry.photo else ""
    return f"<b>{html.escape(head)}</b> {html.escape(', '.join(filter(None, said)))}{photo}"
