"""Ties the gallery, the pictures and both maps to one running engine."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsPointXY, QgsProject
from qgis.gui import QgsGui, QgsMapCanvas
from qgis.PyQt.QtCore import QSize, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QCloseEvent
from qgis.PyQt.QtWidgets import QSplitter, QVBoxLayout, QWidget

from .. import settings
from ..engine.launcher import Engine, Event
from ..engine.replies import Item
from ..engine.session import Session
from ..maps.layers import refresh
from ..maps.words import place_name
from ..strings import tr
from ..widgets import column, heading, key_button, note, row
from .footer import Footer
from .gallery import Gallery, standing
from .history import History
from .loader import Loader
from .lookout import Sharpener
from .minimap import MiniMap
from .placing import Placing
from .pointer import MainMap, place_at
from .queues import Queues
from .scribe import Scribe
from .similar import Similar
from .verdicts import VerdictBar
from .viewer import Viewer

_PAUSE_MS = 400
_USUAL_SIZE, _FRAME = QSize(1320, 680), QSize(16, 40)


class ReviewWindow(QWidget):
    changed = pyqtSignal()
    """A change is on disk."""
    paused = pyqtSignal()
    """The reviewer has paused after a change: time for work that can wait."""

    def __init__(
        self, engine: Engine, path: str | Path, canvas: QgsMapCanvas, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Review {name}").format(name=Path(path).stem))
        self._path = path
        self._session = Session(engine, str(path), self)
        self._open()  # The engine starts while the window is built.
        self._loader = Loader(self._session)
        self._shown: Item | None = None
        self._picked: tuple[str, str] | None = None
        """The place last clicked on a map. Neither the review nor the map moves on from it."""
        self._closing = False
        self._build(canvas)
        self._scribe = Scribe(self._session, self.gallery, self._loader)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS, timeout=self._catch_up)
        self.main_map = MainMap(path, canvas, self)
        self._connect()
        self.queue.start()

    @property
    def current(self) -> Item | None:
        return self.gallery.item_at(self.gallery.row)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._save_note()
        if self._scribe.busy and not self._closing:
            self._closing = True
            event.ignore()  # The engine's answer closes the window, and so does a second try.
            return
        self._pause.stop()
        self.queue.stop()
        self._session.close()
        self.main_map.release()
        self.map.canvas.stopRendering()
        refresh(self._path, QgsProject.instance())
        self.paused.emit()

    def _build(self, canvas: QgsMapCanvas) -> None:
        self.gallery, self.viewer = Gallery(self._loader), Viewer(self._session, self._loader)
        self.queue = Queues(self._session, self.gallery, self._path)
        self.verdicts, self.map, self.similar = VerdictBar(), MiniMap(canvas), Similar(self._loader)
        Sharpener(self.viewer.picture, self._path)
        self.placing, self.history = Placing(), History(self._session)
        self.title, self.standing = heading(), note()
        self.summary, self.problem = note(), note()
        self.problem.setStyleSheet("background: #fde3cf; color: black; padding: 6px")
        self.footer = Footer(lambda: self._edit("undo"))
        self.retry = key_button(tr("Reload"), "", self.reload, tr("Load the queue anew"))

        panes = QSplitter()
        panes.setChildrenCollapsible(False)
        panes.setHandleWidth(10)
        panes.addWidget(column(self.queue, self.gallery))
        panes.addWidget(column(self.title, self.standing, self.viewer, self.verdicts))
        panes.addWidget(column(self.map, self.placing, self.history, self.similar))
        panes.widget(1).layout().setSpacing(3)
        panes.widget(1).layout().setStretch(2, 1)
        panes.widget(2).layout().setStretch(0, 1)
        panes.setStretchFactor(1, 1)
        panes.setSizes([270, 710, 290])
        alert = row(self.problem, self.retry)
        alert.layout().setStretch(0, 1)
        layout = QVBoxLayout(self)
        layout.addWidget(alert)
        layout.addWidget(panes, 1)
        layout.addWidget(self.summary)
        layout.addWidget(self.footer)
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() - _FRAME))
        self.gallery.setFocus()
        self.setObjectName("RampGapReview")
        QgsGui.enableAutoGeometryRestore(self)

    def _connect(self) -> None:
        self._scribe.saved.connect(self._saved)
        self._scribe.failed.connect(self._fail)
        self.queue.started.connect(self._queue_started)
        self.queue.listed.connect(self._listed)
        self.gallery.chosen.connect(self._display)
        self.viewer.updated.connect(self._update_controls)
        self.viewer.turned.connect(lambda: self.map.show_camera(self.viewer.active))
        self.viewer.pointed.connect(self._place)
        self.placing.armed.connect(self.viewer.aim)
        self.verdicts.given.connect(self._judge)
        self.verdicts.note.returnPressed.connect(self._save_note)
        self.verdicts.note.returnPressed.connect(self.gallery.setFocus)
        self.footer.renamed.connect(self._open)
        self.footer.who.returnPressed.connect(self.gallery.setFocus)
        self.map.pointer.clicked.connect(self._click_small_map)
        self.main_map.picked.connect(self._pick)
        self.main_map.selected.connect(self._follow_selection)
        self.viewer.aim(False)

    def _open(self) -> None:
        self._session.request("open", self._opened, who=settings.recall("reviewer"))

    def _opened(self, reply: Event) -> None:
        settings.remember("reviewer", reply["who"])  # At first, that of the account.
        self.footer.who.setText(reply["who"])
        self.verdicts.reasons = {
            "not_required": reply["reasons"],
            "replace": reply["replace_reasons"],
        }
        self.footer.display(reply)

    def reload(self) -> None:
        self._loader.forget_all()
        self._open()
        self.queue.start()

    def _queue_started(self) -> None:
        blind = self._loader.blind = self.queue.name == "audit"
        self._picked = None
        self.map.blindfold(blind)
        self.footer.counts.setVisible(not blind)
        self.history.setVisible(not blind)
        self.similar.hide()
        self._say("")
        self._listed("")

    def _listed(self, summary: str) -> None:
        self.summary.setText(summary)
        self.summary.setVisible(bool(summary))
        self._display()

    def _display(self) -> None:
        item, blind = self.current, self._loader.blind
        if self._shown and not (item and item.key == self._shown.key):
            self._save_note()
        self._shown = item
        self.title.setText(place_name(item.streets, item.quadrant) if item else " ")
        facts = [item.why or standing(item, blind), "" if blind else item.item] if item else []
        self.standing.setText(" · ".join(filter(None, facts)) or " ")
        self._loader.focus(item, self.gallery.item_at(self.gallery.row + 1))
        self.placing.display(item, blind)
        self.map.display(item, lead_main=self.isVisible() and not self._is_picked(item))
        remark = tr("Loading…") if self.queue.waiting else tr("Nothing is left in this queue.")
        self.viewer.display(item, "" if self.problem.text() else remark)

    def _update_controls(self) -> None:
        item = self.current
        details = self._loader.details(item) if item and not self._loader.blind else None
        self.similar.display(details.similar if details else [])
        self.history.display(details.history if details else [])
        self.verdicts.display(item, self.queue.name, self.viewer.ready)

    def _pick(self, place: Event) -> None:
        def reveal(reply: Event) -> None:
            item = Item.of(reply)
            self._picked = item.key
            self.gallery.reveal(item)
            self.show()
            self.raise_()
            self.activateWindow()

        if self._loader.blind:  # It was chosen by its symbol, and so is no part of an audit.
            self.queue.choose("unreviewed")
        self._session.request("item", reveal, **place)

    def _is_picked(self, item: Item | None) -> bool:
        return item is not None and item.key == self._picked

    def _follow_selection(self) -> None:
        self.queue.choose("selected")
        self.show()

    def _click_small_map(self, point: QgsPointXY) -> None:
        if self.placing.op:
            self._place(self.map.spot_at(point))
        elif place := place_at(self._path, self.map.canvas, point):
            self._pick(place)

    def _place(self, spot: Event) -> None:
        op, item = self.placing.op, self.current
        self.placing.arm()
        if op == "add":
            self._edit(op, **spot)
        elif op == "move" and item is not None:
            self._edit(op, **item.named, **spot)

    def _judge(self, answer: str, reason: str) -> None:
        if self.current is None or self._scribe.editing:
            return
        self._say("")
        self._pause.stop()
        self._scribe.answer(self.current, answer, reason, self.verdicts.take_note())
        self.footer.undo.setEnabled(True)
        self.gallery.setFocus()
        if not self._is_picked(self.current):
            self.queue.advance(self.gallery.row + 1)

    def _save_note(self) -> None:
        """Also on leaving a place, so that a note is neither lost nor given to the next."""
        if self._shown is not None and (text := self.verdicts.take_note()):
            self._scribe.annotate(self._shown, text)

    def _edit(self, op: str, **fields: object) -> None:
        self._say("")
        self._scribe.edit(op, **fields)

    def _saved(self, reply: Event) -> None:
        self.footer.display(reply)
        self._display()
        self._pause.start()
        self.changed.emit()
        if self._closing and not self._scribe.busy:
            self.close()

    def _catch_up(self) -> None:
        refresh(self._path, QgsProject.instance())
        self.queue.catch_up()
        self.paused.emit()

    def _fail(self, message: str, unsaved_note: str) -> None:
        self._closing = False
        self._say(message)
        if unsaved_note:
            self.verdicts.note.setText(unsaved_note)
        if self.current is None:
            self._display()

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        self.retry.setVisible(bool(problem))
